"""Checks of an installed package, which scripts/wheel.sh runs in a clean environment."""

import sys
from pathlib import Path

import dask.sizeof

assert "ndgpu" not in sys.modules, "Dask's entry point imported the package"

import ndgpu as nd  # noqa: E402

package = Path(nd.__file__).parent
assert package.is_relative_to(sys.prefix)
assert dask.sizeof.sizeof(nd.ones(1000, "float32")) == 4000
for name in ["py.typed", "_core.pyi", "include/ndgpu/ndgpu.h"]:
    assert (package / name).exists(), name
for name in ["VkFFT", "nanobind", "robin_map"]:
    assert "Copyright" in (package / "licenses" / f"LICENSE.{name}").read_text(), name
assert str(package / "openblas") in nd.doctor()
assert nd.linalg.solve(2 * nd.eye(2), nd.ones(2)).tolist() == [0.5, 0.5]
