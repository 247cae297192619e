#!/usr/bin/env bash
# With "wheel", builds an sdist and a manylinux wheel in dist/. With "test-wheel", then installs the
# wheel, and the last commit by its git URL, each in a clean environment, and tries them.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD
python=$checkout/.venv/bin/python
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# Builds in different temporary folders then share what they compile.
if command -v ccache >/dev/null; then
  export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$scratch CCACHE_NOHASHDIR=1
fi
export TMPDIR=$scratch PIP_DISABLE_PIP_VERSION_CHECK=1

# The wheel carries the parts of libstdc++ that older systems lack. All of it would be a second C++
# runtime, whose count of exceptions in flight would disagree with that of users' extension modules.
c++ -O2 -fPIC -c scripts/call_terminate.cpp -o "$scratch/call_terminate.o"
ar x --output "$scratch" "$(c++ -print-file-name=libstdc++.a)" \
  atomic.o string-inst.o wstring-inst.o format-inst.o floating_to_chars.o
# std::format converts bfloat16 through libgcc.
ar x --output "$scratch" "$(c++ -print-libgcc-file-name)" extendbfsf2.o sfp-exceptions.o
ar rcs "$scratch/newer.a" "$scratch"/*.o
"$python" -m build --outdir "$scratch/built" \
  -C "cmake.define.CMAKE_CXX_STANDARD_LIBRARIES=$scratch/newer.a -Wl,--exclude-libs,newer.a"
rm -rf dist
# The OpenCL loader is the system's, like any driver.
PATH=$checkout/.venv/bin:$PATH "$python" -m auditwheel repair --exclude libOpenCL.so.1 \
  --wheel-dir dist "$scratch"/built/*.whl
cp "$scratch"/built/*.tar.gz dist
ls -l dist
[[ $1 == test-wheel ]] || exit 0

(($(stat -c %s dist/*.whl) < 25000000)) || { echo "The wheel is over 25 MB" >&2; exit 1; }
cd "$scratch"
cp "$checkout/examples/quantize.py" "$checkout/tests/installed.py" .
for source in "$checkout"/dist/*.whl "git+file://$checkout"; do
  "$python" -m venv --clear clean
  clean/bin/pip install --quiet "$source" pillow scikit-learn "dask[array]"
  clean/bin/python quantize.py
  clean/bin/python installed.py
  clean/bin/ndgpu doctor
done
