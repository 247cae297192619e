"""Files and buffers other than `.npy`, which NumPy reads and writes on the host."""

import io
import math
import os
from collections.abc import Callable, Iterator, Mapping
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike

from ndgpu import _core
from ndgpu._core import Array, Device

__all__ = [
    "frombuffer", "fromfile", "fromiter", "genfromtxt", "load", "loadtxt", "savetxt", "savez",
    "savez_compressed",
]  # fmt: skip

File = str | os.PathLike[str]


class NpzFile(Mapping[str, Array]):
    """The arrays of an `.npz` archive, each copied to the device when it is asked for."""

    def __init__(self, file: File, device: Device | str | None) -> None:
        self._archive = np.load(file)
        self._device = device or _core.default_device()
        self.files: list[str] = self._archive.files

    def _check_size(self, name: str) -> None:
        """NumPy takes the memory that a header asks for before it reads."""
        archive = self._archive.zip
        member = archive.getinfo(name if name in archive.NameToInfo else f"{name}.npy")
        with archive.open(member) as stream:
            first = np.lib.format.read_magic(stream) == (1, 0)
            formats = np.lib.format
            read = formats.read_array_header_1_0 if first else formats.read_array_header_2_0
            shape, _, dtype = read(stream)
        # Deflate can shrink nothing by more than this.
        most = min(member.file_size, 1032 * os.fstat(archive.fp.fileno()).st_size)
        if not dtype.hasobject and math.prod(shape) * dtype.itemsize > most:
            raise ValueError(f"load: {name!r} is cut short: shape {shape} needs over {most} bytes")

    def __getitem__(self, name: str) -> Array:
        self._check_size(name)
        return _core.asarray(self._archive[name], device=self._device)

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def __enter__(self) -> "NpzFile":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._archive.close()


def load(file: File, *, device: Device | str | None = None) -> Any:
    """Reads an array from a `.npy` file, or a mapping of them from a `.npz` file."""
    import zipfile  # It would add a quarter to the package's import.

    if os.path.isfile(file):
        with open(file, "rb") as stream:
            if stream.read(2) == b"PK" and zipfile.is_zipfile(stream):
                return NpzFile(file, device)
    return _core._load(file, device=device)


def _save_archive(
    file: File, listed: tuple[ArrayLike, ...], named: dict[str, ArrayLike], compresses: bool
) -> None:
    """Builds the archive in memory, so that an array that fails leaves any old file whole."""
    import zipfile

    arrays = {f"arr_{index}": array for index, array in enumerate(listed)}
    if repeated := arrays.keys() & named.keys():
        raise ValueError(f"savez: the keyword {min(repeated)} is the name of a positional array")
    contents = io.BytesIO()
    method = zipfile.ZIP_DEFLATED if compresses else zipfile.ZIP_STORED
    with zipfile.ZipFile(contents, "w", method) as archive:
        for name, array in (named | arrays).items():
            host = np.asanyarray(array)
            if name == "allow_pickle":
                raise TypeError("savez: allow_pickle is not supported; objects are never pickled")
            if host.dtype.name == "bfloat16":
                raise TypeError(
                    f"savez: {name} is bfloat16, which an .npz file cannot name; "
                    "use save, or cast it"
                )
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, host, allow_pickle=False)
    _core._write_file("savez", os.fspath(file).removesuffix(".npz") + ".npz", contents.getvalue())


def savez(file: File, *args: ArrayLike, **kwds: ArrayLike) -> None:
    """Writes an `.npz` archive. The positional arrays are named `arr_0`, `arr_1` and so on."""
    _save_archive(file, args, kwds, compresses=False)


def savez_compressed(file: File, *args: ArrayLike, **kwds: ArrayLike) -> None:
    """As `savez`, with each array compressed."""
    _save_archive(file, args, kwds, compresses=True)


def savetxt(fname: File | IO[Any], X: ArrayLike, *args: Any, **kwargs: Any) -> None:
    """NumPy's `savetxt`. If the array or the format fails, any old file stays whole."""
    import tempfile

    host = np.asarray(X)
    if not isinstance(fname, str | os.PathLike):
        np.savetxt(fname, host, *args, **kwargs)
        return
    with tempfile.TemporaryDirectory() as directory:
        # NumPy takes the compression from the name's suffix.
        temporary_path = os.path.join(directory, os.path.basename(fname))
        np.savetxt(temporary_path, host, *args, **kwargs)
        with open(temporary_path, "rb") as stream:
            _core._write_file("savetxt", fname, stream.read())


def frombuffer(buffer: Any, *args: Any, device: Device | str | None = None, **kwargs: Any) -> Array:
    """NumPy's `frombuffer`, copied to the device.

    The copy of a writable buffer is read-only, since a write would not reach the buffer.
    """
    host = np.frombuffer(buffer, *args, **kwargs)
    array = _core.asarray(host, device=device)
    return _core.broadcast_to(array, array.shape) if host.flags.writeable else array


def _uploading(read: Callable[..., Any]) -> Callable[..., Array]:
    def upload(*args: Any, device: Device | str | None = None, **kwargs: Any) -> Array:
        return _core.asarray(read(*args, **kwargs), device=device)

    upload.__name__ = read.__name__
    upload.__doc__ = f"NumPy's `{read.__name__}`, copied to the device."
    return upload


loadtxt = _uploading(np.loadtxt)
genfromtxt = _uploading(np.genfromtxt)
fromfile = _uploading(np.fromfile)
fromiter = _uploading(np.fromiter)
