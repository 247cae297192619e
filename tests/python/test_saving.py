"""Saving writes the file that a path names, and a save that fails leaves the old contents."""

import gzip
import io
import os
import stat
import threading

import ndgpu as nd
import numpy as np
import pytest
from helpers import run_python

# For each suffix, how to write an array and how to read its contents back.
FORMATS = {
    "npy": (nd.save, np.load),
    "npz": (nd.savez, lambda file: np.load(file)["arr_0"]),
    "txt": (nd.savetxt, np.loadtxt),
}


def read_values(suffix, contents):
    return FORMATS[suffix][1](io.BytesIO(contents)).tolist()


@pytest.mark.parametrize(
    ("suffix", "save"),
    [
        ("npy", nd.save),
        ("npy", np.save),
        ("npz", nd.savez_compressed),
        ("npz", np.savez),
        ("npz", lambda path, x: np.savez_compressed(path, first=nd.ones(1), second=[x])),
        ("txt", nd.savetxt),
        ("txt", np.savetxt),
        ("txt", lambda path, x: nd.savetxt(path, [x, x])),
        ("bin", lambda path, x: x.tofile(path)),
    ],
)
def test_an_array_that_fails_leaves_the_old_file(device, tmp_path, suffix, save):
    path = tmp_path / f"data.{suffix}"
    path.write_text("old")
    with pytest.raises(IndexError):
        save(path, nd.arange(3.0)[nd.arange(2) + 8])
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_format_that_fails_leaves_the_old_file(cpu, tmp_path):
    path = tmp_path / "data.txt"
    path.write_text("old")
    with pytest.raises(ValueError, match="1D or 2D"):
        nd.savetxt(path, nd.ones((1, 1, 1)))
    assert path.read_text() == "old"


def test_savetxt_takes_open_files_and_compresses_by_suffix(cpu, tmp_path):
    stream = io.StringIO()
    np.savetxt(stream, nd.arange(2), "%d", header="title")
    nd.savetxt(tmp_path / "data.gz", nd.arange(2), fmt="%d", header="title")
    text = gzip.decompress((tmp_path / "data.gz").read_bytes()).decode()
    assert stream.getvalue() == text == "# title\n0\n1\n"


@pytest.mark.parametrize("suffix", FORMATS)
class TestDestinations:
    def test_a_dangling_link_is_followed(self, cpu, tmp_path, suffix):
        link, target = tmp_path / f"link.{suffix}", tmp_path / "target"
        link.symlink_to("second link")
        (tmp_path / "second link").symlink_to(target)
        FORMATS[suffix][0](link, nd.arange(2))
        assert (link.is_symlink(), read_values(suffix, target.read_bytes())) == (True, [0, 1])

    def test_every_hard_link_gets_the_contents(self, cpu, tmp_path, suffix):
        path, other = tmp_path / f"data.{suffix}", tmp_path / "other"
        path.touch()
        other.hardlink_to(path)
        for size in (1000, 2):
            FORMATS[suffix][0](path, nd.arange(size))
            assert read_values(suffix, other.read_bytes()) == list(range(size))

    def test_a_fifo_is_written_to(self, cpu, tmp_path, suffix):
        path, received = tmp_path / f"pipe.{suffix}", []
        os.mkfifo(path)
        reader = threading.Thread(target=lambda: received.append(path.read_bytes()), daemon=True)
        reader.start()
        FORMATS[suffix][0](path, nd.arange(2))
        reader.join(60)
        assert (path.is_fifo(), read_values(suffix, received[0])) == (True, [0, 1])

    def test_the_owner_group_and_mode_are_kept(self, cpu, tmp_path, suffix):
        path = tmp_path / f"data.{suffix}"
        path.touch()
        # Only root can give a file away; anyone else can choose among their own groups.
        is_root = os.geteuid() == 0
        owner = (12345, 54321) if is_root else (os.geteuid(), max([os.getegid(), *os.getgroups()]))
        os.chown(path, *owner)
        path.chmod(0o646)
        FORMATS[suffix][0](path, nd.arange(2))
        status = path.stat()
        assert (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == (*owner, 0o646)
        assert read_values(suffix, path.read_bytes()) == [0, 1]


@pytest.mark.parametrize("link_count", [1, 2])
def test_a_write_that_finds_no_room_leaves_the_old_file(tmp_path, link_count):
    path = tmp_path / "data.npy"
    path.write_text("old")
    if link_count == 2:
        (tmp_path / "other").hardlink_to(path)
    code = f"""
        import errno, resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        try:
            nd.save({str(path)!r}, nd.ones(1000))
        except OSError as error:
            print(errno.errorcode[error.errno])
    """
    assert run_python(code, NDGPU_DEVICE="cpu") == "EFBIG"
    assert (path.read_text(), len(list(tmp_path.iterdir()))) == ("old", link_count)


def test_a_path_to_an_open_descriptor_is_not_replaced(cpu, tmp_path):
    with open(tmp_path / "output", "w+") as stream:
        nd.savetxt(f"/dev/fd/{stream.fileno()}", nd.arange(2), "%d")
        assert stream.read() == "0\n1\n"


def test_an_archive_holds_only_its_arrays_and_no_pickle(cpu, tmp_path):
    nd.savez(tmp_path / "data", nd.ones(1), x=[1])
    with np.load(tmp_path / "data.npz") as archive:
        assert archive.files == ["x", "arr_0"]
    with pytest.raises(ValueError, match="Object arrays"):
        nd.savez(tmp_path / "data", x=[None])
    with pytest.raises(ValueError, match="arr_0"):
        nd.savez(tmp_path / "data", [1], arr_0=[2])
