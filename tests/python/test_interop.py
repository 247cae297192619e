"""Exchange by the drivers' own handles, and the scope in which shared arrays fuse."""

import gc
import sys

import ndgpu as nd
import numpy as np
import pytest
from helpers import assert_same, measured, random_array, run_python, slow_add
from requirements import import_required

# NVIDIA's compiler has remarks on PyOpenCL's own kernels.
pytestmark = pytest.mark.filterwarnings("ignore:Non-empty compiler output")


@pytest.fixture
def opencl(device):
    if not device.name.startswith("opencl"):
        pytest.skip("hardware: needs OpenCL")
    import_required("pyopencl.array")
    return sys.modules["pyopencl"]


class InterfaceOnly:
    def __init__(self, array, **changes):
        self.array = array
        self.__cuda_array_interface__ = array.__cuda_array_interface__ | changes


def test_shared_arrays_fuse_in_an_exclusive_scope(device):
    x = nd.asarray(np.arange(200_000.0))
    _loan = x.__dlpack__(max_version=(1, 0))
    with measured() as inside, nd.exclusive(x, x[1:]):
        x[...] = (x + 1) * 2 - x
    with measured() as after:
        x + 1
    assert (inside["launches"], after["launches"]) == (1, 1)
    assert_same(x, np.arange(200_000.0) + 2)


def test_an_exclusive_scope_ends_with_all_its_work_done(cpu):
    host = np.arange(1024.0)
    x = nd.from_dlpack(host)
    with pytest.raises(KeyError), nd.exclusive(x):
        recipe, element = x[:, None] - x, x[3]
        x[1:] += x[:-1]
        del x
        raise KeyError
    assert host[:4].tolist() == [0, 1, 3, 5]
    host[:] = -1
    assert (float(recipe[5, 2]), float(element)) == (3, 3)


def test_two_imports_of_one_memory_cannot_both_be_exclusive(cpu):
    host = np.arange(8.0)
    first, second, both = (nd.from_dlpack(it) for it in (host[:4], host[4:], host[3:5]))
    with nd.exclusive(first, second):
        first += second
    with pytest.raises(ValueError, match="overlap"), nd.exclusive(first, both):
        pass
    first += 1
    assert host[:4].tolist() == [5, 7, 9, 11]


def test_pyopencl_works_on_our_memory(opencl):
    x = nd.arange(12, dtype="float32").reshape(3, 4) + 1
    row = nd.to_pyopencl(x[1:])[1]
    row *= 2
    assert x[2].tolist() == [18, 20, 22, 24]
    x += 1
    assert nd.from_pyopencl(row).device == x.device
    del x
    assert row.get().tolist() == [19, 21, 23, 25]


def test_an_array_fuses_again_once_pyopencl_lets_go(opencl):
    x = nd.arange(100.0)
    nd.to_pyopencl(x)
    gc.collect()
    with measured() as rise:
        x + 1
    assert rise["launches"] == 0


def test_we_work_on_pyopencls_memory_and_queue(opencl, device):
    context = opencl.Context([opencl.Device.from_int_ptr(nd.native_handles(device)[0])])
    queue = opencl.CommandQueue(context)
    host = random_array((7, 5), "int32") % 100
    theirs = opencl.array.to_device(queue, host)
    theirs += 1
    ours = nd.from_pyopencl(theirs[::-2, 1:])
    assert ours.device != device
    assert nd.native_handles(ours.device.name)[1:] == (context.int_ptr, queue.int_ptr)
    ours *= 3
    host += 1
    host[::-2, 1:] *= 3
    np.testing.assert_array_equal(theirs.get(), host)
    del theirs, queue, context
    assert ours.sum(0).tolist() == host[::-2, 1:].sum(0).tolist()


def test_unfit_opencl_memory_is_refused(opencl, device):
    ours = nd.to_pyopencl(nd.ones(4, "float32"))
    other = opencl.Buffer(opencl.Context(ours.context.devices), opencl.mem_flags.READ_WRITE, 64)
    for shape, data, offset, message in [
        (4, other, 0, "another context"),
        (1 << 20, ours.base_data, 0, "span"),
        (1, ours.base_data, 2, "aligned"),
    ]:
        with pytest.raises(BufferError, match=message):
            nd.from_pyopencl(opencl.array.Array(ours.queue, shape, "f4", data=data, offset=offset))
    with pytest.raises(BufferError, match="read-only"):
        nd.to_pyopencl(nd.broadcast_to(nd.ones(1), 3))
    with pytest.raises(ValueError, match="is on cpu"):
        nd.to_pyopencl(nd.ones(1, device="cpu"))


def test_only_cuda_arrays_have_its_interface(device):
    assert hasattr(nd.ones(2), "__cuda_array_interface__") == device.name.startswith("cuda")


def test_the_cuda_interface_shares_both_ways_in_stream_order(cuda):
    cupy = import_required("cupy")
    stream = cupy.cuda.Stream(non_blocking=True)  # The producer must keep it alive.
    with stream:
        theirs = cupy.zeros(1 << 26, "float32")
        for _ in range(50):
            theirs += 1
        offer = InterfaceOnly(theirs[5::2])
    ours, copied = nd.asarray(offer, copy=False), nd.asarray(offer)
    del offer
    ours += 1
    assert (float(copied.min()), float(copied.max()), float(theirs[5::2].min())) == (50, 50, 51)
    ordered = cupy.asarray(InterfaceOnly(nd.sort(nd.arange(1 << 26)[::-1])[1::3]))
    assert int(ordered[-1]) == (1 << 26) - 3
    with pytest.raises(ValueError, match="read-only"):
        nd.asarray(InterfaceOnly(theirs, data=(theirs.data.ptr, True)), copy=False)[0] = 1
    assert nd.asarray(InterfaceOnly(theirs[:0])).shape == (0,)


@pytest.mark.parametrize("peer", ["torch", "cupy"])
def test_asarray_copies_another_librarys_cuda_array(cuda, peer):
    theirs = import_required(peer).from_dlpack(nd.arange(3))
    ours = nd.asarray(theirs)
    theirs += 1
    assert ours.tolist() == [0, 1, 2]


def test_numba_shares_both_ways(cuda):
    numba = import_required("numba.cuda")
    if not numba.is_available():
        pytest.skip("Numba finds no CUDA")
    ordered = numba.as_cuda_array(nd.sort(nd.arange(1 << 26)[::-1]))
    assert ordered[-3:].copy_to_host().tolist() == list(range(1 << 26)[-3:])
    theirs = numba.to_device(np.arange(5.0), stream=numba.stream())
    nd.asarray(theirs, copy=False)[1::2] = -1
    assert theirs.copy_to_host(stream=0).tolist() == [0, -1, 2, -1, 4]


def test_jax_shares_both_ways(cuda, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jnp = import_required("jax.numpy")
    theirs = jnp.from_dlpack(nd.sort(nd.arange(1 << 26, dtype="int32")[::-1]))
    ours = nd.from_dlpack(jnp.sort(-theirs))
    del theirs
    assert (int(ours[0]), int(ours[-1])) == (1 - (1 << 26), 0)


def test_jax_and_numba_wait_for_a_slow_producer(cuda, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jnp, numba = import_required("jax.numpy"), import_required("numba.cuda")
    for read in [
        lambda x: int(jnp.from_dlpack(x).sum()),
        lambda x: numba.as_cuda_array(x).copy_to_host().sum(),
    ] * 2:
        x = nd.ones(8, "uint32")
        with nd.Stream():
            slow_add(x, x)
        assert read(x) == 16


def test_pytorchs_slow_stream_comes_first(cuda):
    torch = import_required("torch")
    assert int(nd.from_dlpack(torch.ones(8, device="cuda")).sum()) == 8
    with torch.cuda.stream(torch.cuda.Stream()):
        theirs = torch.zeros(8, device="cuda")
        torch.cuda._sleep(50_000_000)
        theirs += 2
        assert int(nd.from_dlpack(theirs).sum()) == 16
    with pytest.raises((BufferError, RuntimeError)):
        nd.from_dlpack(torch.ones(2, dtype=torch.complex64).conj())


def test_another_process_opens_an_array_by_its_handle(cuda, device):
    x = nd.arange(24, dtype="int16").reshape(4, 6)
    handle = nd.to_ipc_handle(x[::-2, 1:])
    code = f"x = nd.from_ipc_handle({handle!r}); x += 100; print(x.dtype, x.shape, x[0, 0])"
    assert run_python(code, NDGPU_DEVICE=device) == "int16 (2, 5) 119"
    assert x[:, 1].tolist() == [1, 107, 13, 119]
    with pytest.raises(RuntimeError, match="another process"):
        nd.from_ipc_handle(handle)


def test_only_cuda_has_ipc_handles(cpu):
    with pytest.raises(BufferError, match="only CUDA"):
        nd.to_ipc_handle(nd.ones(2))
    for wrong in [b"", b"x" * 104, b"ndgpuIP1" + b"\xff" * 96]:
        with pytest.raises(ValueError, match="not from to_ipc_handle"):
            nd.from_ipc_handle(wrong)
