"""What makes ndgpu stand in for NumPy: protocols, files, and saying what is missing."""

import copy
import inspect
import math
import pickle

import ndgpu as nd
import numpy as np
import pytest
from helpers import DTYPES, assert_same, random_array


def test_a_single_element_stands_in_for_a_numpy_scalar(device):
    count, share = nd.arange(5)[3], nd.asarray([2.5])[0]
    assert ("abcdef"[count], "abcdef"[:count], list(range(count))) == ("d", "abc", [0, 1, 2])
    assert {3: "found"}[count] == "found"
    assert (f"{share:.2f}", "%d" % count, math.floor(share), round(share)) == ("2.50", "3", 2, 2)  # noqa: UP031
    assert nd.isscalar(share)
    assert nd.roll(nd.zeros(count), count).shape == (3,)
    with pytest.raises(TypeError, match="hash"):
        hash(nd.zeros(1))


@pytest.mark.parametrize("dtype", DTYPES)
def test_pickles_and_copies_are_whole_and_independent(cpu, dtype):
    host = random_array((3, 4), dtype)
    x = nd.asarray(host).T
    twins = pickle.loads(pickle.dumps(x)), copy.copy(x), copy.deepcopy([x])[0]
    x[...] = 0
    for twin in twins:
        assert_same(twin, host.T)


@pytest.mark.parametrize("save", [nd.savez, nd.savez_compressed])
def test_archives_pass_to_numpy_and_back(device, tmp_path, save):
    host = random_array((3, 4))
    save(tmp_path / "my data", nd.asarray(host), labels=[1, 2])
    with np.load(tmp_path / "my data.npz") as theirs, nd.load(tmp_path / "my data.npz") as ours:
        assert list(ours) == list(theirs) == ["labels", "arr_0"]
        assert_same(ours["arr_0"], theirs["arr_0"])
        assert_same(ours["arr_0"], host)


def test_an_archive_that_cannot_be_written_leaves_the_old_one(cpu, tmp_path):
    nd.savez(tmp_path / "a.npz", x=[1])
    with pytest.raises(IndexError):
        nd.savez(tmp_path / "a.npz", x=[2], y=nd.ones(2)[nd.asarray([5])])
    with nd.load(tmp_path / "a.npz") as archive:
        assert archive["x"].tolist() == [1]
    assert len(list(tmp_path.iterdir())) == 1


def test_text_files_go_through_numpy(cpu, tmp_path):
    nd.savetxt(tmp_path / "a.csv", nd.eye(2), delimiter=",")
    assert_same(nd.loadtxt(tmp_path / "a.csv", delimiter=","), np.eye(2))


def test_what_is_not_supported_says_so(cpu):
    with pytest.raises(AttributeError, match=r"ndgpu\.busday_count is not supported"):
        _ = nd.busday_count
    with pytest.raises(AttributeError, match=r"ndgpu\.random\.zipf is not supported"):
        _ = nd.random.zipf
    with pytest.raises(ValueError, match="mode 'wobble' is not supported"):
        nd.pad([1], 1, "wobble")
    with pytest.raises(ValueError, match="divide='raise' is not supported"):
        nd.errstate(divide="raise")
    with pytest.raises(TypeError, match="order"):
        nd.sort([1], order="name")


def test_patches_and_inflation(device):
    host = np.arange(20).reshape(4, 5)
    patches = [host[row : row + 2, column : column + 3] for row in (0, 2) for column in (0, 1, 2)]
    assert_same(nd.extract_patches(host, (2, 3), (2, 1)), np.array(patches))
    assert nd.inflate([[1, 2], [3, 4]], (2, 3)).tolist() == [[1, 0, 0, 2], [0] * 4, [3, 0, 0, 4]]


def test_a_list_that_holds_itself_is_refused(cpu):
    endless = []
    endless += [[endless], [endless]]
    with pytest.raises(ValueError, match="nested deeper"):
        nd.asarray(endless)


def test_functions_and_methods_show_their_parameters():
    x = nd.ones(2, device="cpu")
    assert str(inspect.signature(nd.fft.fft)) == "(a, n=None, axis=-1, norm=None, *, out=None)"
    assert str(inspect.signature(x.to_device)) == "(device, *, stream=None)"
    assert str(inspect.signature(nd.Array.to_device)) == "(self, device, *, stream=None)"
    for name, member in [*vars(nd._core).items(), *vars(nd.Array).items()]:
        if len(getattr(member, "__nb_signature__", ())) == 1:
            assert member.__signature__ is not None, name
    with pytest.raises(ValueError, match="stream is not supported"):
        x.to_device("cpu", stream=1)
