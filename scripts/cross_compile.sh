#!/usr/bin/env bash
# Compiles generated OpenCL kernels to machine code for AMD's GPUs and Intel Arc, with no such GPU.
# The sources are those that the tests build on PoCL, disguised by tests/odd_device.c as each GPU.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH=$PWD/.venv/bin:$PATH
prefix=$PWD/build/drivers/compilers
scripts/unpack_debian_packages.sh "$prefix" bookworm clang-15 lld-15 rocm-device-libs intel-opencl-icd
libraries=$prefix/root/usr/lib/x86_64-linux-gnu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# collect_sources NAME SETTING... COMMAND...: saves each program that is built in $scratch/NAME.
collect_sources() {
  mkdir -p "$scratch/$1"
  env OPENCL_LAYERS="$PWD/build/tests/cpp/libodd_device.so" ODD_SOURCE_DIRECTORY="$scratch/$1" \
    NDGPU_CACHE_DIR="$scratch/$1.cache" NDGPU_DEVICE=opencl:0 ODD_GPU=1 "${@:2}"
}

# compile_sources NAME COMMAND...: runs the command on each source, which stands for {}.
compile_sources() {
  local sources=("$scratch/$1"/*.cl)
  printf '%s\n' "${sources[@]}" | LD_LIBRARY_PATH=$libraries xargs -P "$(nproc)" -I {} "${@:2}"
  echo "${#sources[@]} kernels compile"
}

collect_sources amd ODD_GROUP=256 python tests/python/skeletons.py 150001 268
collect_sources amd ODD_GROUP=256 python tests/python/every_formula.py
for processor in gfx90a gfx1030; do
  echo -n "AMD $processor: "
  compile_sources amd "$prefix/root/usr/lib/llvm-15/bin/clang" -target amdgcn-amd-amdhsa -mcpu=$processor \
    --rocm-device-lib-path="$libraries/amdgcn/bitcode" -cl-std=CL1.2 -O2 -w \
    -cl-fp32-correctly-rounded-divide-sqrt {} -o {}.out
done

arc=(ODD_GROUP=1024 ODD_NO_FP64=1 ODD_INEXACT_DIVISION=1)
collect_sources arc "${arc[@]}" python tests/python/skeletons.py 150001 268
collect_sources arc "${arc[@]}" python tests/python/every_formula.py
echo -n "Intel Arc: "
compile_sources arc "$prefix/root/usr/bin/ocloc" compile -q -device acm-g10 -options -w -file {} -out_dir "$scratch/out"
