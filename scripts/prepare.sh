#!/usr/bin/env bash
# Installs what a job (run, bench, test, soak, lint or wheel) needs and this machine lacks, then builds.
# A failed install is an error. Only run and bench, and any job under NDGPU_TEST_OFFLINE=1, go on
# without what the build does not need.
set -euo pipefail
cd "$(dirname "$0")/.."
job=$1
[[ $job == test || $job == soak || $job == lint ]] && with_tests=ON || with_tests=OFF

# Called when the install of packages that the build does not need has failed.
continue_without() {
  if [[ $job != run && $job != bench && ${NDGPU_TEST_OFFLINE:-} != 1 ]]; then
    echo "Cannot install $*. On an offline host, set NDGPU_TEST_OFFLINE=1 to go on" >&2
    exit 1
  fi
  echo "Going on without $*"
}

missing=()
# need PACKAGE COMMAND...: the Debian package is wanted if the command fails.
need() { "${@:2}" &>/dev/null || missing+=("$1"); }
has_header() { echo "#include <$1>" | c++ -E -x c++ -; }

need g++ command -v c++
need python3-venv python3 -c "import ensurepip"
need python3-dev python3 -c "import sysconfig; open(sysconfig.get_path('include') + '/Python.h')"
if [[ $with_tests == ON && ! -e build/tests/cpp/public_tests ]]; then
  need libgtest-dev has_header gtest/gtest.h
  need opencl-c-headers has_header CL/cl.h
fi
[[ $job == run || $job == wheel ]] || need libeigen3-dev test -e /usr/include/eigen3/Eigen/Core
if [[ $job == soak && -z ${CLANG:-} ]]; then
  need clang-22 command -v clang++-22
  need libclang-rt-22-dev dpkg -s libclang-rt-22-dev
fi
install_missing() {
  ((${#missing[@]})) || return 0
  echo "Installing system packages: ${missing[*]}"
  ((EUID == 0)) && as_root=() || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq -o Acquire::Retries=0 -o Acquire::http::Timeout=10 &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}"
}
install_missing

# ndgpu builds without these; `ndgpu doctor` says what the libraries are for.
if [[ ! -e build/build.ninja || $with_tests == ON ]]; then
  missing=()
  need pocl-opencl-icd test -e /etc/OpenCL/vendors/pocl.icd
  need libclblast-dev has_header clblast_c.h
  need libvkfft-dev test -e /usr/include/vkFFT.h
  need ocl-icd-opencl-dev test -e "$(c++ -print-file-name=libOpenCL.so)"
  need libfftw3-dev has_header fftw3.h
  need ccache command -v ccache
  if [[ $with_tests == ON ]]; then
    need pkg-config command -v pkg-config
    need rustc command -v rustc
    need oclgrind command -v oclgrind
    need openmpi-bin command -v mpiexec
  fi
  if ! install_missing; then
    continue_without "${missing[@]}"
  elif ((${#missing[@]})); then
    needs_configure=yes
  fi
fi

if [[ ! -e .venv/ready ]]; then
  echo "Making a virtual environment in .venv"
  python3 -m venv .venv
  site=$(.venv/bin/python -c "import sysconfig; print(sysconfig.get_path('purelib'))")
  # It sees the build, then the packages of the Python that made it, such as the benchmark's peers.
  echo "$PWD/build/python" >"$site/ndgpu.pth"
  python3 -c "import site; print(*site.getsitepackages(), sep='\n')" >>"$site/ndgpu.pth"
  touch .venv/ready
fi
export PATH=$PWD/.venv/bin:$PATH

wanted=("numpy>=2" "ml_dtypes>=0.5" "nanobind>=3.1" pillow scikit-learn)
cmake -P <(head -n 1 CMakeLists.txt) &>/dev/null || wanted+=("cmake>=4.4")
command -v ninja >/dev/null || wanted+=(ninja)
[[ -e $(c++ -print-file-name=libopenblas.so.0) ]] || wanted+=(scipy-openblas32)
toolkit=${CUDA_HOME:-/usr/local/cuda}
if [[ ! -e $toolkit/include/nvrtc.h ]] && [[ $with_tests == ON || -e /dev/nvidiactl ]]; then
  wanted+=("cuda-toolkit[nvrtc,cudart,nvjitlink,cublas,cusolver,cufft,crt,cccl]==13.*")
  wheels=yes
fi
[[ $with_tests == ON ]] && wanted+=("pytest>=8.4" pytest-xdist)
[[ $job == wheel ]] && wanted+=(build auditwheel patchelf)
[[ $job == lint ]] && wanted+=("clang-format==23.*" "clang-tidy==23.*" "ruff==0.17.*" "mypy==2.*")
install_with_pip() { python -m pip install --quiet --disable-pip-version-check "$@"; }
if ! grep -qxF -- "${wanted[*]}" .venv/ready; then
  echo "Installing those of these Python packages that are missing: ${wanted[*]}"
  install_with_pip "${wanted[@]}"
  echo "${wanted[*]}" >>.venv/ready
fi
[[ $job != wheel ]] || exit 0

# install_for_tests RECORD PACKAGES PIP_OPTION...: the file RECORD lists the installs that succeeded.
install_for_tests() {
  local record=$1 packages
  read -ra packages <<<"$2"
  ! grep -sqxF -- "$2" "$record" || return 0
  echo "Installing for the tests, if missing: $2"
  [[ ${NDGPU_TEST_OFFLINE:-} != 1 ]] || local -x PIP_RETRIES=0
  if install_with_pip "${packages[@]}" "${@:3}"; then echo "$2" >>"$record"; else continue_without "$2"; fi
}
if [[ $with_tests == ON ]]; then
  peers=(matplotlib pandas xarray einops opt_einsum "dask[array,distributed]" mpi4py pyopencl)
  [[ ! -e /dev/nvidiactl ]] || peers+=(cupy-cuda13x torch "jax[cuda13]" numba-cuda)
  # One at a time, so that an offline host still gets those that it has a copy of.
  for package in "${peers[@]}"; do install_for_tests .venv/ready "$package"; done
  # These stay out of the environment, where the library would take them for its own: DLPack's and
  # NCCL's headers, and NVRTC for older cards.
  packages=(apache-tvm-ffi nvidia-cuda-nvrtc-cu11 nvidia-cuda-nvrtc-cu12)
  [[ -e $toolkit/include/nccl.h ]] || has_header nccl.h &>/dev/null || packages+=(nvidia-nccl-cu13)
  install_for_tests build/test-packages/ready "${packages[*]}" --no-deps --upgrade --target build/test-packages
fi
if [[ -n ${wheels:-} ]]; then
  toolkit=$(python -c "import nvidia.cu13 as it; print(it.__path__[0])")
  # The library looks for NVIDIA's wheels beside its own package.
  mkdir -p build/python
  ln -sfn "$(dirname "$toolkit")" build/python/nvidia
fi

if [[ ! -e build/build.ninja || -n ${needs_configure:-} ]] || [[ $with_tests == ON && ! -e build/CTestTestfile.cmake ]] ||
  { [[ $job == bench ]] && ! grep -q time_language_model build/build.ninja; }; then
  echo "Configuring the build"
  cmake -S . -B build -G Ninja --log-level=WARNING -DNDGPU_PYTHON=ON -DNDGPU_TESTS=$with_tests \
    -DPython_EXECUTABLE="$PWD/.venv/bin/python" -DNDGPU_CUDA_TOOLKIT="$toolkit" -Wno-unused-cli \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$(command -v ccache || true)"
fi
case $job in
  run) targets=(_core_stub) ;;
  bench) targets=(_core_stub sweep_native time_native time_language_model time_eigen) ;;
  *) targets=(all sweep_native time_native language_model) ;;
esac
cmake --build build --parallel "$(nproc)" --target "${targets[@]}"
