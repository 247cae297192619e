#!/usr/bin/env bash
# Builds the library, the Python package and the tests with GCC 13, the oldest supported compiler,
# and runs an example. The build is not optimised, which keeps it short.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH=$PWD/.venv/bin:$PATH

flags=-O0
if command -v g++-13 >/dev/null; then
  export CC=gcc-13 CXX=g++-13
else
  prefix=$PWD/build/gcc13/toolchain
  export CC=$prefix/bin/x86_64-conda-linux-gnu-gcc CXX=$prefix/bin/x86_64-conda-linux-gnu-g++
  [[ -e $CXX ]] || micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge gxx_linux-64=13
  # conda-forge's compiler would use a C library of its own, without the system's other headers.
  multiarch=$(c++ -print-multiarch)
  flags+=" --sysroot=/ -B/usr/lib/$multiarch -idirafter /usr/include/$multiarch"
  export LDFLAGS=-Wl,-rpath-link,/usr/lib/$multiarch
fi

CFLAGS=$flags CXXFLAGS=$flags cmake -S . -B build/gcc13 -G Ninja --log-level=WARNING \
  -DCMAKE_BUILD_TYPE=None -DNDGPU_PYTHON=ON -DNDGPU_TESTS=ON -DPython_EXECUTABLE="$PWD/.venv/bin/python" \
  -DNDGPU_CUDA_TOOLKIT="$(sed -n 's/^NDGPU_CUDA_TOOLKIT:PATH=//p' build/CMakeCache.txt)"
cmake --build build/gcc13 --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
ctest --test-dir build/gcc13 --tests-regex example --output-on-failure
