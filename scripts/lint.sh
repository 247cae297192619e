#!/usr/bin/env bash
# With "lint", checks every source file; with "format", rewrites them in the project's style.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH=$PWD/.venv/bin:$PATH
files() { git ls-files -z --cached --others --exclude-standard "$@"; }
native=('*.c' '*.h' '*.cpp' '*.hpp' '*.cu' '*.cl')

if [[ $1 == format ]]; then
  files "${native[@]}" | xargs -0 clang-format -i
  ruff check --select I --fix --quiet
  ruff format
  exit
fi
set -x
files "${native[@]}" | xargs -0 clang-format --dry-run --Werror
ruff format --check
ruff check
mypy --strict -p ndgpu
mypy --strict bench examples
# Eigen would include OpenMP's header, which clang-tidy's wheel lacks.
files '*.c' '*.cpp' |
  xargs -0 -n 4 -P "$(nproc)" clang-tidy -p build --quiet --extra-arg=-DEIGEN_DONT_PARALLELIZE \
    --extra-arg=--gcc-install-dir="$(dirname "$(c++ -print-libgcc-file-name)")"
