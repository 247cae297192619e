"""`.npy` files, to and from NumPy."""

import io
import zipfile

import ndgpu as nd
import numpy as np
import pytest
from helpers import DTYPES, assert_same, random_array


def npy_bytes(array, **options):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, **options)
    return file.getvalue()


def with_header(text):
    return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text.encode() + bytes(16)


@pytest.mark.parametrize("dtype", DTYPES)
def test_numpy_and_ndgpu_read_what_ndgpu_writes(cpu, tmp_path, dtype):
    host = random_array((3, 4, 5), dtype)
    for view in (
        lambda a: a,
        lambda a: a.T,
        lambda a: a[:, ::-2],
        lambda a: a[:0],
        lambda a: a[0, 0, 0],
    ):
        nd.save(tmp_path / "naïve name", view(nd.asarray(host)))
        assert_same(nd.load(tmp_path / "naïve name.npy"), view(host))
        assert_same(nd.load(tmp_path / "naïve name.npy"), np.load(tmp_path / "naïve name.npy"))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("code", ["<f4", ">f8", ">c8", ">i2", "|b1"])
@pytest.mark.parametrize("order", "CF")
def test_every_version_byte_order_and_axis_order_loads(cpu, tmp_path, version, code, order):
    host = random_array((3, 4), np.dtype(code).name)
    (tmp_path / "a.npy").write_bytes(npy_bytes(host.astype(code, order=order), version=version))
    assert_same(nd.load(tmp_path / "a.npy"), host)


def test_a_header_from_another_writer_loads(device, tmp_path):
    (tmp_path / "a.npy").write_bytes(
        with_header('{"shape":(2L,),"descr":"=f8","fortran_order":False}')
    )
    assert_same(nd.load(tmp_path / "a.npy"), np.zeros(2))


@pytest.mark.parametrize(
    ("contents", "error", "message"),
    [
        (b"", ValueError, "does not begin as"),
        (b"PK\3\4 and more", ValueError, "npz"),
        (b"\x93NUMPY\7\0", ValueError, "version is 7"),
        (b"\x93NUMPY\2\0\xff\xff\xff\xff", ValueError, "past the limit"),
        (npy_bytes(np.ones(4))[:40], ValueError, "ends inside its header"),
        (npy_bytes(np.ones(4))[:-1], ValueError, "needs 32 bytes, and it has 31"),
        (npy_bytes(np.array([None])), TypeError, "pickled"),
        (npy_bytes(np.array(["abc"])), TypeError, "'U3'"),
        (npy_bytes(np.zeros(1, "i4,f4")), TypeError, "records"),
        (with_header("{'descr': '<f8', 'shape': (1,)}"), ValueError, "lacks"),
        (
            with_header("{'descr': '<f8', 'fortran_order': False, 'shape': (-1,)}"),
            ValueError,
            "negative",
        ),
        (
            with_header(f"{{'descr': '<f8', 'fortran_order': False, 'shape': ({2**50},)}}"),
            ValueError,
            "cut short",
        ),
        (
            with_header(f"{{'descr': '<f8', 'fortran_order': False, 'shape': {(2**40,) * 2}}}"),
            ValueError,
            "too big",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(cpu, tmp_path, contents, error, message):
    (tmp_path / "bad.npy").write_bytes(contents)
    with pytest.raises(error, match=f"load: .*bad.npy.*{message}"):
        nd.load(tmp_path / "bad.npy")


def test_the_systems_errors_keep_their_types(cpu, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        nd.load(tmp_path / "absent.npy")
    with pytest.raises(FileNotFoundError, match="absent"):
        nd.save(tmp_path / "absent" / "a.npy", nd.ones(2))


def test_a_failed_save_leaves_the_old_file_whole(cpu, tmp_path):
    nd.save(tmp_path / "a.npy", nd.arange(3))
    with pytest.raises(MemoryError):
        nd.save(tmp_path / "a.npy", nd.ones(1 << 55))
    assert nd.load(tmp_path / "a.npy").tolist() == [0, 1, 2]
    assert [path.name for path in tmp_path.iterdir()] == ["a.npy"]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_an_archive_is_trusted_no_more_than_a_file(cpu, tmp_path, method):
    fortran = np.asfortranarray(np.arange(6, dtype=">i2").reshape(2, 3))
    with zipfile.ZipFile(tmp_path / "a.npz", "w", method) as archive:
        with archive.open("lie.npy", "w") as file:
            header = {"descr": "<f8", "fortran_order": False, "shape": (2**31,)}
            np.lib.format.write_array_header_1_0(file, header)
        for name, it in {"objects": np.array([None]), "right": fortran, "none": np.ones(0)}.items():
            with archive.open(f"{name}.npy", "w") as file:
                np.lib.format.write_array(file, it, (3, 0))
    with nd.load(tmp_path / "a.npz") as loaded:
        assert (loaded["right"].tolist(), loaded["none"].shape) == (fortran.tolist(), (0,))
        with pytest.raises(ValueError, match="'lie' is cut short"):
            loaded["lie"]
        with pytest.raises(ValueError, match="Object arrays cannot be loaded"):
            loaded["objects"]
