"""One n-dimensional array for CUDA, OpenCL and the CPU. NumPy-style code runs as fused kernels."""

import typing as _typing
from importlib import import_module as _import_module

import numpy as _numpy

from ndgpu import _methods as _methods
from ndgpu import _signatures as _signatures
from ndgpu import fft as fft
from ndgpu import lib as lib
from ndgpu import linalg as linalg
from ndgpu import random as random
from ndgpu import signal as signal
from ndgpu import special as special
from ndgpu._arguments import *  # noqa: F403
from ndgpu._capture import capture as capture
from ndgpu._core import *  # noqa: F403
from ndgpu._core import _version
from ndgpu._dtypes import *  # noqa: F403
from ndgpu._einsum import *  # noqa: F403
from ndgpu._files import *  # noqa: F403
from ndgpu._float_errors import *  # noqa: F403
from ndgpu._index_tricks import *  # noqa: F403
from ndgpu._inquiry import *  # noqa: F403
from ndgpu._inquiry import __array_api_version__ as __array_api_version__
from ndgpu._inquiry import __array_namespace_info__ as __array_namespace_info__
from ndgpu._inspection import *  # noqa: F403
from ndgpu._missing import missing as _no_such_name
from ndgpu._numpy_names import *  # noqa: F403
from ndgpu._occupancy import *  # noqa: F403
from ndgpu._products import *  # noqa: F403
from ndgpu._scopes import device as device
from ndgpu._scopes import exclusive as exclusive
from ndgpu._scopes import fusion as fusion
from ndgpu._scopes import interpreting as interpreting
from ndgpu._sharing import from_pyopencl as from_pyopencl
from ndgpu._sharing import to_pyopencl as to_pyopencl

__version__ = _version

if _typing.TYPE_CHECKING:
    from ml_dtypes import bfloat16 as bfloat16
else:

    def __getattr__(name: str) -> object:
        """Gives the names that are slow to import."""
        if name in ("testing", "typing"):
            return getattr(_numpy, name)
        if name == "bfloat16":
            return _import_module("ml_dtypes").bfloat16
        if name == "dask":
            return _import_module("ndgpu.dask")
        raise _no_such_name(__name__, _numpy, name)
