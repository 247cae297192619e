"""What exchange needs beyond DLPack: CUDA's array interface, PyOpenCL, and a guard for MPI."""

import ctypes
import functools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from ndgpu import _core
from ndgpu._core import Array

_DEFAULT_STREAM = 1


def _in_elements(operation: str, strides: Sequence[int] | None, dtype: Any) -> list[int] | None:
    """The strides, once it is known that the elements can be shared."""
    if not dtype.isnative:
        raise BufferError(f"{operation}: the bytes of {dtype.str} are in the wrong order")
    if strides is None:
        return None
    size = dtype.itemsize
    if any(it % size for it in strides):
        raise BufferError(f"{operation}: strides {strides} are not multiples of {size} bytes")
    return [it // size for it in strides]


@functools.cache
def _is_mpi_blind_to_cuda(module: str) -> bool:
    ask = getattr(ctypes.CDLL(module), "MPIX_Query_cuda_support", None)
    return ask is not None and ask() == 0


def refuse_what_mpi_cannot_reach(device: _core.Device) -> None:
    """mpi4py asks for DLPack with `stream=-1`, and would crash on these."""
    mpi = getattr(sys.modules.get("mpi4py.MPI"), "__file__", None)
    if device.name.startswith("opencl"):
        reason = "OpenCL's memory has no address"
    elif mpi and _is_mpi_blind_to_cuda(mpi):
        reason = "this MPI was built without CUDA"
    else:
        return
    raise BufferError(
        f"__dlpack__: MPI cannot reach {device}, since {reason}; pass it an array from "
        "nd.empty_unified, or one on the CPU"
    )


def cuda_array_interface(x: Array) -> dict[str, Any]:
    """Version 3. It cannot tell when the consumer has finished, so the array stays shared."""
    if not x.device.name.startswith("cuda") or x.dtype.kind == "V":
        raise AttributeError(f"__cuda_array_interface__: not for {x.dtype} on {x.device.name}")
    return {
        "version": 3,
        "shape": x.shape,
        "typestr": x.dtype.str,
        "strides": None if x.flags.c_contiguous else x.strides,
        "data": (_core._share_for_good(x) if x.size else 0, not x.flags.writeable),
        "stream": _DEFAULT_STREAM,
    }


def from_cuda_array_interface(owner: Any) -> Array:
    """A shared array over the object's memory, which it keeps alive."""
    if hasattr(owner, "__dlpack__"):  # Some leave the stream out of the older interface.
        return _core.from_dlpack(owner)
    it = owner.__cuda_array_interface__
    if it.get("mask") is not None:
        raise BufferError("asarray: masked arrays are not supported")
    (pointer, read_only), dtype = it["data"], np.dtype(it["typestr"])
    device = _core._cuda_device_of(pointer) if pointer else _core.Device("cuda")
    strides = _in_elements("asarray", it.get("strides"), dtype)
    stream = it.get("stream") or _DEFAULT_STREAM
    return _core._wrap(
        owner, pointer, 0, it["shape"], strides, dtype, device, not read_only, stream
    )


def from_pyopencl(array: Any) -> Array:
    """A shared array over a PyOpenCL array's memory, on the device that works on its queue."""
    if array.queue is None:
        raise ValueError("from_pyopencl: the array has no queue; give it one with with_queue")
    if array.size and not hasattr(array.base_data, "int_ptr"):
        raise BufferError("from_pyopencl: shared virtual memory is not supported")
    array.finish()
    device = _core.adopt_opencl_queue(array.queue.int_ptr)
    handle = array.base_data.int_ptr if array.size else 0
    strides = _in_elements("from_pyopencl", array.strides, array.dtype)
    return _core._wrap(
        array,
        handle,
        array.offset,
        array.shape,
        strides,
        array.dtype,
        device,
        True,
        _DEFAULT_STREAM,
    )


def to_pyopencl(x: Array) -> Any:
    """A PyOpenCL array on the same memory and queue. `x` is shared while it or a view lives."""
    import pyopencl.array

    _, context, queue = _core.native_handles(x.device)
    if not context:
        raise ValueError(f"to_pyopencl: the array is on {x.device.name}; move it with to_device")
    if not x.flags.writeable:
        raise BufferError("to_pyopencl: PyOpenCL has no read-only arrays; copy it first")
    theirs = pyopencl.CommandQueue.from_int_ptr(queue)
    if x.size == 0:
        return pyopencl.array.Array(theirs, x.shape, x.dtype)
    loan = _core._Loan(x)
    buffer: Any = pyopencl.Buffer.from_int_ptr(loan.handle)
    buffer.ndgpu_loan = loan
    return pyopencl.array.Array(
        theirs, x.shape, x.dtype, data=buffer, offset=loan.byte_offset, strides=x.strides
    )
