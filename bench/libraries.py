"""ndgpu and its peers behind one small interface."""

import functools
import importlib
import importlib.util
import os
import types
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import ndgpu as nd
import numpy as np
from programs import Function
from timing import median_seconds

PEERS = ["numpy", "cupy", "torch", "torch.compile", "jax.jit"]
TORCH_NAMES = {
    "max": "amax", "min": "amin", "power": "pow", "equal": "eq", "invert": "bitwise_not",
    "left_shift": "bitwise_left_shift", "right_shift": "bitwise_right_shift", "rint": "round",
    "fabs": "abs", "copy": "clone", "repeat": "repeat_interleave", "array_equal": "equal",
    "take_along_axis": "take_along_dim", "expand_dims": "unsqueeze", "permute_dims": "permute",
    "array_split": "tensor_split", "unstack": "unbind", "broadcast_arrays": "broadcast_tensors",
}  # fmt: skip


@dataclass(frozen=True, eq=False)
class Library:
    name: str
    xp: Any
    upload: Callable[[Any], Any]
    download: Callable[[Any], Any] = np.asarray
    wait: Callable[[Any], object] = lambda results: None
    """Waits for everything so far, of which `results` were the last."""
    prepare: Callable[[Function], Function] = lambda function: function
    """Gives what to call in place of a function of arrays: it must launch all of its results."""
    peak_bytes: Callable[[], int] = lambda: 0
    free_memory: Callable[[], object] = lambda: None
    scipy: Callable[[str], Any] = lambda name: importlib.import_module(f"scipy.{name}")
    """Gives its counterpart of one of SciPy's modules."""
    translate: Callable[[str], str] = lambda call: call
    """Rewrites an expression that is written for NumPy, as `xp`."""


def launching(function: Function) -> Function:
    def call(*inputs: Any) -> Any:
        results = function(*inputs)
        if type(results) is nd.Array:
            nd.eval(results)
        elif type(results) is not bool:
            nd.eval(*results)
        return results

    return call


def open_ndgpu(device: str) -> Library:
    return Library(
        device,
        nd,
        lambda host: nd.asarray(host, device=device),
        np.asarray,
        lambda _: nd.synchronize(),
        launching,
        lambda: nd.stats()["peak_bytes"],
        scipy=lambda name: getattr(nd, name),
    )


def open_cupy() -> Library:
    cupy = importlib.import_module("cupy")
    return Library(
        "cupy",
        cupy,
        cupy.asarray,
        cupy.asnumpy,
        lambda _: cupy.cuda.Device().synchronize(),
        peak_bytes=cupy.get_default_memory_pool().total_bytes,
        free_memory=cupy.get_default_memory_pool().free_all_blocks,
        scipy=lambda name: importlib.import_module(f"cupyx.scipy.{name}"),
    )


def open_torch(name: str) -> Library:
    torch = importlib.import_module("torch")
    gpu = torch.cuda.is_available()
    device = "cuda" if gpu else "cpu"
    names = vars(torch) | {name: getattr(torch, own) for name, own in TORCH_NAMES.items()}
    for it in ["zeros", "ones", "full", "empty", "arange", "linspace", "logspace", "eye"]:
        names[it] = functools.partial(names[it], device=device)
    for it in ["var", "std"]:
        names[it] = functools.partial(names[it], correction=0)
    del names["conj"], names["positive"]  # They give back their operand, where NumPy's copy it.
    names["sort"] = lambda x, axis: torch.sort(x, axis).values
    names["argsort"] = lambda x, axis=-1, stable=False: torch.argsort(x, dim=axis, stable=stable)
    names["nonzero"] = functools.partial(torch.nonzero, as_tuple=True)

    def prepare(function: Function) -> Function:
        if name == "torch":
            return function
        torch.compiler.reset()  # Or it stops compiling after eight variants of one function.
        compiled: Function = torch.compile(function, dynamic=False)
        return compiled

    return Library(
        name,
        types.SimpleNamespace(**names),
        lambda host: torch.tensor(host, device=device),
        lambda array: array.resolve_conj().cpu().numpy(),
        lambda _: gpu and torch.cuda.synchronize(),
        prepare,
        free_memory=torch.cuda.empty_cache,
        scipy=lambda name: getattr(torch, name),
    )


def open_jax() -> Library:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jax = importlib.import_module("jax")
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_default_matmul_precision", "highest")
    return Library(
        "jax.jit",
        jax.numpy,
        jax.numpy.asarray,
        wait=jax.block_until_ready,
        prepare=jax.jit,
        scipy=lambda name: importlib.import_module(f"jax.scipy.{name}"),
    )


def open_numexpr() -> Library:
    return Library(
        "numexpr",
        importlib.import_module("numexpr"),
        np.array,
        translate=lambda call: f"xp.evaluate({call.replace('xp.', '')!r})",
    )


@functools.cache
def _open(name: str) -> Library:
    if name == "numpy":
        return Library(name, np, np.array)
    if name.startswith("torch"):
        return open_torch(name)
    others = {"cupy": open_cupy, "jax.jit": open_jax, "numexpr": open_numexpr}
    return others[name]() if name in others else open_ndgpu(name)


def open_library(name: str) -> Library:
    """A peer by its name, or ndgpu by the name of a device, which becomes the default."""
    library = _open(name)
    if library.xp is nd:
        nd.set_default_device(name)
    return library


def usual_libraries(peers: list[str]) -> list[str]:
    """ndgpu on each GPU, or else on the CPU, then those of `peers` that are installed."""
    devices = [device.name for device in nd.devices() if device.is_gpu] or ["cpu"]
    return devices + [name for name in peers if importlib.util.find_spec(name.split(".")[0])]


def empty_caches(folder: str) -> dict[str, str]:
    """An environment in which ndgpu, its peers and the drivers keep their kernels in `folder`."""
    names = ["NDGPU_CACHE_DIR", "CUPY_CACHE_DIR", "CUDA_CACHE_PATH", "POCL_CACHE_DIR"]
    return os.environ | {name: f"{folder}/{name}" for name in names}


def seconds_per_call(
    library: Library, call: Function, *inputs: Any, batch_seconds: float = 0.04
) -> float:
    return median_seconds(call, inputs, library.wait, batch_seconds)


def print_row(*cells: object) -> None:
    """A row of a Markdown table."""
    texts = [
        f"{it:,.{0 if it >= 100 else 1 if it >= 1 else 3}f}" if isinstance(it, float) else str(it)
        for it in cells
    ]
    print(f"| {texts[0]:<22} |", *(f"{text:>9} |" for text in texts[1:]), flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(*names)
    print("|---" + "|--:" * (len(names) - 1) + "|")
