"""Memory that is shared with other libraries."""

import ctypes
import gc
import sys

import ndgpu as nd
import numpy as np
import pytest
from helpers import DTYPES, assert_same, measured, random_array
from requirements import import_required


class Foreign:
    """Offers an array as a library would that knows only DLPack 0.x."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


@pytest.mark.parametrize("dtype", [it for it in DTYPES if it != "bfloat16"])
def test_numpy_shares_strided_memory_both_ways(cpu, dtype):
    host = random_array((6, 5), dtype)
    for offer in (host[::-2, 1:].T, Foreign(host[::-2, 1:].T)):
        x = nd.from_dlpack(offer)
        assert_same(x, host[::-2, 1:].T)
        assert np.shares_memory(np.from_dlpack(x), host)
    x = nd.asarray(host)
    np.testing.assert_array_equal(np.from_dlpack(x[1:, ::-1]), host[1:, ::-1])
    np.testing.assert_array_equal(np.from_dlpack(Foreign(x.T)), host.T)


def test_work_on_shared_memory_is_never_put_off(cpu):
    host = np.arange(4.0)
    x = nd.asarray(host, copy=False)
    before, first = x + 1, float(x[0])
    host[0] = 10
    assert (before.tolist(), first, float(x[0])) == ([1, 2, 3, 4], 0, 10)
    x *= 2
    assert host.tolist() == [20, 2, 4, 6]


def test_an_export_first_runs_what_reads_it(cpu):
    x = nd.asarray(np.arange(1024.0))
    recipe, element = x[:, None] - x, float(x[3])
    nd.synchronize()
    host = np.asarray(x, copy=False)
    host[:] = -1
    del host
    assert (float(recipe[5, 2]), element, float(x[3])) == (3, 3, -1)


def test_a_shared_buffer_is_never_swapped(cpu):
    host = random_array(1 << 17)
    expected = host.copy()
    for u in (nd.from_dlpack(host), expected):
        u[1:-1] = u[2:] - u[:-2]
        u[...] = u[::-1] + 1
    np.testing.assert_array_equal(host, expected)


def test_two_imports_of_one_memory_overlap_as_views_do(cpu):
    host = np.arange(100_000)
    nd.from_dlpack(host)[1:] = nd.from_dlpack(host)[:-1]
    np.testing.assert_array_equal(host[1:], np.arange(99_999))


def test_shared_indices_are_checked_each_time(cpu):
    indices = nd.arange(3)
    host = np.from_dlpack(indices)
    x = nd.ones(3)
    assert x[indices].tolist() == [1, 1, 1]
    host[1] = 1 << 40
    del host
    with pytest.raises(IndexError):
        x[indices].tolist()


def test_either_side_may_be_freed_first(cpu):
    host = np.arange(5)
    count = sys.getrefcount(host)
    view = nd.from_dlpack(host)[1:]
    assert sys.getrefcount(host) == count + 1
    del view
    assert sys.getrefcount(host) == count
    gc.collect()
    with measured() as rise:
        lent = np.from_dlpack(nd.arange(1000))
        gc.collect()
        assert lent[-1] == 999
        nd.arange(1000).__dlpack__()
        del lent
    assert rise["bytes_in_use"] == 0


def test_an_array_fuses_again_once_its_last_export_dies(device):
    x = nd.arange(100.0)
    capsule = x.__dlpack__(max_version=(1, 0))
    with measured() as shared:
        x + 1
    del capsule
    with measured() as private:
        x + 1
    assert (shared["launches"], private["launches"]) == (1, 0)


def test_read_only_memory_stays_so(cpu):
    host = np.arange(3)
    host.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        nd.from_dlpack(host)[0] = 1
    stretched = nd.broadcast_to(nd.ones(1), 3)
    assert not np.from_dlpack(stretched).flags.writeable
    with pytest.raises(BufferError, match="read-only"):
        stretched.__dlpack__()


def test_copies_and_moves_are_made_only_if_allowed(device):
    host = np.arange(3.0)
    moved = nd.from_dlpack(host, device=device, copy=True)
    host[0] = 9
    assert (moved.device, np.from_dlpack(moved, device="cpu").tolist()) == (device, [0, 1, 2])
    if device != "cpu":
        with pytest.raises(BufferError, match="needs a copy"):
            nd.from_dlpack(host, device=device, copy=False)


@pytest.mark.parametrize("peer", ["torch", "cupy"])
def test_cuda_libraries_see_finished_values(device, peer):
    if not device.name.startswith("cuda"):
        pytest.skip("hardware: needs CUDA")
    xp = import_required(peer)
    theirs = xp.from_dlpack(nd.zeros(1 << 26, "float32"))
    for _ in range(20):
        theirs += 1
    ours = nd.from_dlpack(theirs[3:])
    for _ in range(20):
        ours += 1
    assert (float(theirs[2]), float(theirs[3:].min())) == (20, 40)
    stream = xp.cuda.Stream(**{"non_blocking": True} if peer == "cupy" else {})
    with stream:
        slow = nd.sort(nd.arange(1 << 26)[::-1])
        assert int(xp.from_dlpack(slow)[-1]) == (1 << 26) - 1


def test_the_table_of_c_functions_exchanges_arrays(device):
    api = ctypes.pythonapi
    get_pointer = ctypes.PYFUNCTYPE(
        ctypes.POINTER(ctypes.c_void_p), ctypes.py_object, ctypes.c_char_p
    )
    table = get_pointer(("PyCapsule_GetPointer", api))(
        nd.Array.__dlpack_c_exchange_api__, b"dlpack_exchange_api"
    )

    def call(entry, *arguments):
        result = ctypes.c_void_p()
        function = ctypes.PYFUNCTYPE(ctypes.c_int, *map(type, arguments), ctypes.c_void_p)
        assert function(table[entry])(*arguments, ctypes.byref(result)) == 0
        return result

    def as_array(tensor):
        return ctypes.cast(call(4, tensor), ctypes.py_object).value

    x = nd.arange(6.0).reshape(2, 3).T
    tensor = call(3, ctypes.py_object(x))
    made = ctypes.c_void_p()
    allocate = ctypes.PYFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 4)(table[2])
    assert allocate(tensor.value + 32, ctypes.byref(made), None, None) == 0
    assert_same(as_array(made), np.zeros((3, 2)))
    as_array(tensor)[0, 1] = -1
    assert x[0].tolist() == [0, -1]
    with nd.Stream() as stream:
        assert (call(6, *map(ctypes.c_int32, x.__dlpack_device__())).value or 0) == stream.handle
    with pytest.raises(TypeError, match="not an ndgpu array"):
        call(3, ctypes.py_object(3))


def test_another_librarys_table_is_used(cuda, cpu):
    """PyTorch is installed only beside a GPU, since its wheel brings 3 GB of CUDA libraries."""
    torch = import_required("torch")
    theirs = torch.arange(4.0)
    nd.from_dlpack(theirs[1::2])[...] = -1
    assert theirs.tolist() == [0, -1, 2, -1]
