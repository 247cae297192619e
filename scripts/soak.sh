#!/usr/bin/env bash
# The long trials. Its arguments choose among them; by default it runs all that suit the machine.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH=$PWD/.venv/bin:$PATH
[[ $(command -v ccache) ]] && export CMAKE_CXX_COMPILER_LAUNCHER=ccache
clang=${CLANG:-clang++-22}
devices() { python -c "import ndgpu; print(*ndgpu.devices())"; }

programs() {
  for device in $(devices); do
    case $device in cpu) count=1000000 ;; cuda*) count=2000 ;; *) count=5000 ;; esac
    python tests/python/soak_programs.py "$device" $count
  done
}

differential() { python tests/python/differential_runner.py --seeds 1 5; }

teeth() { python scripts/remove_hazard_rules.py; }

size() { python -m pytest -s tests/python/soak_size.py; }

# instrumented FOLDER COMPILER FLAGS TARGET...
instrumented() {
  cmake -S . -B "build/$1" -G Ninja --log-level=WARNING -DNDGPU_TESTS=ON -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_CXX_COMPILER="$2" -DCMAKE_CXX_FLAGS="-O1 -g1 -fno-sanitize-recover=all $3" \
    -DNDGPU_CUDA_TOOLKIT="$(sed -n 's/^NDGPU_CUDA_TOOLKIT:PATH=//p' build/CMakeCache.txt)"
  cmake --build "build/$1" --parallel "$(nproc)" --target "${@:4}"
  # Where the system has no OpenBLAS, the library looks for one beside itself.
  ln -sfn ../../python/ndgpu/openblas "build/$1/src/openblas"
}
with_addresses() {
  local library=--gcc-install-dir=$(dirname "$(c++ -print-libgcc-file-name)")
  instrumented address "$clang" "$library -fsanitize=address,undefined,fuzzer-no-link -shared-libsan" "$@"
  export LD_LIBRARY_PATH=$("$clang" -print-runtime-dir) LSAN_OPTIONS=suppressions=$PWD/tests/leaks.txt
}

addresses() {
  with_addresses public_tests internal_tests
  build/address/tests/cpp/public_tests --gtest_brief=1
  build/address/tests/cpp/internal_tests --gtest_brief=1
}

fuzz() {
  with_addresses fuzz_parsers
  cd build/address
  mkdir -p corpus
  printf "{'descr': '<i4', 'fortran_order': False, 'shape': (2, 3), }" >corpus/header
  printf '3c...ij,jk->...ik' >corpus/subscripts
  ASAN_OPTIONS=verify_asan_link_order=0 \
    tests/cpp/fuzz_parsers -max_total_time="${FUZZ_SECONDS:-600}" -max_len=300 corpus 2>&1 | tail -n 40
}

threads() {
  instrumented thread c++ -fsanitize=thread public_tests
  # The drivers' own threads are not instrumented, so it would not see how they keep order.
  OCL_ICD_VENDORS=/dev/null CUDA_VISIBLE_DEVICES='' OPENBLAS_NUM_THREADS=1 NDGPU_THREADS=4 \
    build/thread/tests/cpp/public_tests --gtest_brief=1
}

kernels() {
  local log=build/oclgrind.log
  mkdir -p build/vendors
  oclgrind() { python -c "from ndgpu import _oclgrind as it; print(it.$1)"; }
  oclgrind "find_driver()" >build/vendors/oclgrind.icd
  # Oclgrind's compiler crashes when several threads call it.
  OCL_ICD_VENDORS=build/vendors OCLGRIND_DATA_RACES=1 OCLGRIND_LOG=$log NDGPU_THREADS=1 \
    OCLGRIND_BUILD_OPTIONS=$(oclgrind BUILD_OPTIONS) NDGPU_DEVICE=opencl:0 NDGPU_CACHE_DIR=/dev/null \
    python tests/python/skeletons.py 70001 100
  [[ ! -s $log ]] || { head -n 50 $log; false; }
  [[ $(devices) != cuda* ]] || for tool in memcheck racecheck; do
    NDGPU_DEVICE=cuda:0 compute-sanitizer --tool $tool --error-exitcode 1 \
      python tests/python/skeletons.py 150001 268
  done
}

# run_suite_on DRIVER PYTEST_OPTION...: the tests' OpenCL cases, and the program that has every kind of kernel.
run_suite_on() {
  scripts/with_opencl_driver.sh "$1" python tests/python/skeletons.py 150001 268
  scripts/with_opencl_driver.sh "$1" python -m pytest --numprocesses=auto --device opencl:0 -k opencl:0 "${@:2}"
}
pocl() { run_suite_on pocl; }
intel() { run_suite_on intel; }
# llvmpipe flushes subnormals, has an inexact float64 library, and has no 64-bit atomics.
rusticl() {
  run_suite_on rusticl \
    --deselect=tests/python/test_elementwise.py::test_unary_functions_on_hard_values \
    --deselect=tests/python/test_elementwise.py::test_binary_functions_on_every_pair_of_hard_values \
    --deselect=tests/python/test_kernels.py::"test_atomics_return_what_was_there[opencl:0-"{uint64,float64}]
}

cross_compile() { scripts/cross_compile.sh; }

(($#)) || set -- programs differential teeth size addresses fuzz threads kernels cross_compile pocl intel rusticl
for trial in "$@"; do
  echo "== $trial"
  ("$trial")
done
