#!/usr/bin/env bash
# usage: with_opencl_driver.sh pocl|intel|rusticl COMMAND...
# Runs a command with that driver as the only OpenCL platform, and as the default device. Each runs
# kernels on the CPU, and is fetched into build/drivers when it is first used.
set -euo pipefail
scripts=$(realpath "$(dirname "$0")")
prefix=$(dirname "$scripts")/build/drivers/$1
export NDGPU_DEVICE=opencl:0
unset OCL_ICD_FILENAMES

use_conda_package() {
  export OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors
  [[ -d $OCL_ICD_VENDORS ]] || micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$1"
}

case $1 in
  pocl) use_conda_package pocl-cpu=7.1 ;;
  intel) use_conda_package intel-opencl-rt ;;
  rusticl)
    "$scripts/unpack_debian_packages.sh" "$prefix" trixie mesa-opencl-icd
    export OCL_ICD_VENDORS=$prefix/vendors RUSTICL_ENABLE=llvmpipe RUSTICL_FEATURES=fp64
    mkdir -p "$OCL_ICD_VENDORS"
    cp "$prefix/root/etc/OpenCL/vendors/rusticl.icd" "$OCL_ICD_VENDORS"
    # It needs Debian 13's glibc, and files at fixed paths, so a private mount namespace has the
    # packages laid over /usr.
    ((EUID == 0)) && namespaces=(--mount) || namespaces=(--mount --map-root-user)
    exec unshare "${namespaces[@]}" \
      sh -c 'mount -t overlay overlay -o "lowerdir=$0/root/usr:/usr" /usr && exec "$@"' "$prefix" "${@:2}"
    ;;
  *) echo "Unknown driver '$1': choose pocl, intel or rusticl" >&2; exit 2 ;;
esac
exec "${@:2}"
