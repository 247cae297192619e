"""Prints docs/numpy-names.md, from the NumPy and the ndgpu that are installed."""

import textwrap

import ndgpu as nd
import numpy as np


def section(title: str, theirs: object, ours: object, names: list[str] | None = None) -> None:
    public = sorted((it for it in names or dir(theirs) if not it.startswith("_")), key=str.lower)
    print(f"\n## {title}")
    for label, wanted in ("Present", True), ("Absent", False):
        chosen = [f"`{it}`" for it in public if hasattr(ours, it) == wanted]
        print("\n" + textwrap.fill(f"**{label} ({len(chosen)}):** {', '.join(chosen)}", 100))


print("# NumPy's names\n")
print(
    f"Which names of NumPy {np.__version__} ndgpu has. "
    "`python scripts/list_names.py` prints this page."
)
section("`numpy`", np, nd, np.__all__)
section("`numpy.ndarray`", np.ndarray, nd.eye(1, device="cpu"))
section("`numpy.ufunc`", np.ufunc, nd.ufunc)
section("`numpy.linalg`", np.linalg, nd.linalg, np.linalg.__all__)
section("`numpy.fft`", np.fft, nd.fft, np.fft.__all__)
section("`numpy.random.Generator`", np.random.Generator, nd.random.Generator)
section("`numpy.random`", np.random, nd.random, np.random.__all__)
