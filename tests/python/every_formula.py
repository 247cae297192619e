"""Launches every ufunc and every way to scatter, for each dtype that the default device has.

It is a program so that scripts/cross_compile.sh can collect the kernels that it compiles.
"""

import contextlib

import ndgpu as nd
from helpers import DTYPES
from scatters import check_scatter


def launch_ufuncs(dtype):
    x = nd.ones(100, dtype)
    nd.eval(x)
    results = []
    for ufunc in [*vars(nd).values(), *vars(nd.special).values()]:
        if isinstance(ufunc, nd.ufunc):
            with contextlib.suppress(TypeError):  # It is not defined for this dtype.
                results.append(ufunc(*[x] * ufunc.nin))
    assert results
    nd.synchronize()


def main():
    nd.set_interpreting(False)
    for dtype in DTYPES:
        if nd.default_device().has_float64 or dtype not in ("float64", "complex128"):
            launch_ufuncs(dtype)
            check_scatter("add", dtype, 1000, 100_000)
            check_scatter("multiply", dtype, 13, 300)


if __name__ == "__main__":
    main()
