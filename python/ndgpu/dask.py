"""Arrays as Dask's chunks, and a cluster with a worker for each device.

Importing this module is what teaches Dask about them.
"""

import copy
import logging
from collections.abc import Sequence
from typing import Any

import dask.array
import dask.base
import dask.sizeof
import dask.utils
from dask.array import dispatch

import ndgpu as nd

__all__ = ["cluster"]


def _sizeof(x: nd.Array) -> int:
    """A worker asks as each task returns. Left pending, a result would hold on to its inputs."""
    nd.eval(x)
    return x.nbytes


def _scrambled(bits: nd.Array) -> nd.Array:
    """SplitMix64's last step, in which each bit flips half of the others."""
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB
    return bits ^ (bits >> 31)


def _digest(x: nd.Array) -> list[nd.Array]:
    """128 bits that depend on each element and its place, worked out on the device."""
    if x.dtype.kind == "c":
        return _digest(x.real) + _digest(x.imag)
    bits = x.view(f"u{x.itemsize}").astype(nd.uint64)
    places = nd.arange(x.size, dtype=nd.uint64, device=x.device).reshape(x.shape)
    first = _scrambled(bits ^ _scrambled(places + 0x9E3779B97F4A7C15))
    return [first.sum(), _scrambled(first + places).sum()]


def _token(x: nd.Array) -> tuple[Any, ...]:
    return "ndgpu", x.device.name, x.dtype.name, x.shape, *map(int, _digest(x))


dask.array.register_chunk_type(nd.Array)
dispatch.concatenate_lookup.register(nd.Array, nd.concat)
dispatch.einsum_lookup.register(nd.Array, nd.einsum)
dispatch.empty_lookup.register(nd.Array, nd.empty)
dispatch.tensordot_lookup.register(nd.Array, nd.tensordot)
dask.sizeof.sizeof.register(nd.Array, _sizeof)
dask.base.normalize_token.register(nd.Array, _token)


def cluster(
    devices: Sequence[nd.Device | str] | None = None,
    *,
    memory_limit: int | str | None = None,
    threads_per_worker: int = 1,
    **options: Any,
) -> Any:
    """Starts a `distributed` cluster on this machine, with a worker process for each device.

    By default those are the CUDA devices, else the OpenCL GPUs, else the default device. A worker
    moves chunks from its device to disk beyond half of `memory_limit`. The other
    options are `distributed.Nanny`'s.
    """
    import distributed

    chosen = _usual_devices() if devices is None else [nd.Device(str(it)) for it in devices]
    if not chosen:
        raise ValueError("cluster: the list of devices is empty")
    config = copy.deepcopy(dask.config.config)
    dask.config.set(_COUNTING_CHUNKS_ALONE, config)
    workers = {}
    for number, device in enumerate(chosen):
        # Workers share a device that is named twice, and the host's memory with everything else.
        room = int(device.memory_bytes * (0.9 if device.is_gpu else 0.6)) // chosen.count(device)
        limit = room if memory_limit is None else dask.utils.parse_bytes(memory_limit)
        settings = {
            "nthreads": threads_per_worker,
            "memory_limit": limit,
            "env": {"NDGPU_DEVICE": device.name},
            "config": config,
            "preload": [__name__],
            "silence_logs": logging.WARNING,
            "host": _LOOPBACK,
            "dashboard_address": f"{_LOOPBACK}:0",
        }
        workers[f"{device}#{number}"] = {"cls": distributed.Nanny, "options": settings | options}
    scheduler = {"host": _LOOPBACK, "dashboard_address": f"{_LOOPBACK}:0"}
    with dask.config.set(_COUNTING_CHUNKS_ALONE):
        return distributed.SpecCluster(
            workers,
            {"cls": distributed.Scheduler, "options": scheduler},
            silence_logs=logging.WARNING,
        )


_LOOPBACK = "127.0.0.1"
# A process's own size says nothing of its device's memory.
_COUNTING_CHUNKS_ALONE = {
    "distributed.worker.memory.target": 0.5,
    "distributed.worker.memory.spill": False,
    "distributed.worker.memory.pause": False,
    "distributed.worker.memory.terminate": False,
}


def _usual_devices() -> list[nd.Device]:
    gpus = [it for it in nd.devices() if it.is_gpu]
    return [it for it in gpus if it.name.startswith("cuda")] or gpus or [nd.default_device()]
