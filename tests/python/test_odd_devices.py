"""OpenCL devices with narrow limits, and drivers that fail, both made by tests/odd_device.c."""

import functools
from pathlib import Path

import ndgpu as nd
import pytest
from helpers import run_python
from requirements import import_required

LAYER = Path(nd._core.__file__).parents[2] / "tests" / "cpp" / "libodd_device.so"
START = f"""
import ctypes, sys, pytest
sys.path.insert(0, {str(Path(__file__).parent)!r})
layer = ctypes.CDLL({str(LAYER)!r})
def counter(name):
    return ctypes.c_long.in_dll(layer, name)
"""


@functools.cache
def loader_takes_layers(device):
    code = "nd.default_device(); print(open('/proc/self/maps').read())"
    return LAYER.name in run_python(code, OPENCL_LAYERS=LAYER, NDGPU_DEVICE=device)


@pytest.fixture
def on_layer(device):
    if not device.name.startswith("opencl"):
        pytest.skip("hardware: needs OpenCL")
    if not LAYER.exists():
        pytest.skip("needs the layer that the C++ tests build")

    def run(code, **settings):
        usual = {"OPENCL_LAYERS": LAYER, "NDGPU_DEVICE": device, "NDGPU_CACHE_DIR": "/dev/null"}
        return run_python(code, START, **usual | settings)

    if not loader_takes_layers(device.name):
        pytest.skip("this OpenCL loader ignores layers, as the CUDA toolkit's does")
    return run


@pytest.mark.parametrize(
    "limits",
    [
        {"ODD_GPU": 1, "ODD_GROUP": 256, "ODD_LOCAL_BYTES": 16 << 10, "ODD_NO_FP64": 1},
        {"ODD_GPU": 1, "ODD_GROUP": 64, "ODD_LOCAL_BYTES": 16 << 10, "ODD_PARAMETER_BYTES": 256},
    ],
    ids=["256 items and no fp64", "64 items and 256 bytes"],
)
def test_every_kind_of_kernel_is_right_within_narrow_limits(on_layer, limits):
    code = "import skeletons; skeletons.main(150_001, 268)"
    assert on_layer(code, **limits).endswith("kinds of kernel agree")


def test_what_a_device_cannot_do_is_refused_with_the_cause(on_layer):
    code = """
        assert nd.ones(3).dtype == nd.arange(3).mean().dtype == "float32"
        with pytest.raises(TypeError, match="has no float64; use float32"):
            nd.ones(3, "float64")
        x = nd.arange(1 << 20, dtype="int32")
        assert (x % 2).sum() == 1 << 19
        with pytest.raises(MemoryError, match="the largest array on this device is 100000 bytes"):
            np.asarray(x)
        assert nd.asarray(np.ones(100_000, "int8")).sum() == 100_000
    """
    on_layer(code, ODD_NO_FP64=1, ODD_BUFFER_BYTES=100_000)


@pytest.mark.parametrize("kind", ["allocations", "compiles", "launches"])
def test_each_call_that_fails_in_turn_loses_only_its_own_results(on_layer, kind):
    code = f"""
        import itertools
        from pyopencl import CommandQueue, array as cl

        def work(xp, x, y, results):
            results["grid"] = x[:, None] - x[:300]
            y[1:] += y[:-1]
            results["sums"] = xp.cumsum(x * 2)
            results["picked"] = results["sums"][xp.argsort(-x)] + results["grid"].max(1) + y
            results["total"] = (results["picked"] > 99).sum()

        host = np.arange(5000, dtype="int32")
        expected = {{"y": host.copy()}}
        work(np, host, expected["y"], expected)
        left = counter("{kind}_left")
        context = nd.to_pyopencl(nd.ones(1)).context
        for turn in itertools.count(1):
            # Another queue is another device, which has nothing cached.
            nd.set_default_device(nd.from_pyopencl(cl.empty(CommandQueue(context), 1, "i")).device)
            x, y = nd.asarray(host), nd.asarray(host)
            results, failures = {{"y": y}}, 0
            left.value = turn
            try:
                work(nd, x, y, results)
                nd.synchronize()
            except (MemoryError, RuntimeError) as error:
                assert "cannot" in str(error), error
                failures += 1
            left.value = 0
            for name, it in results.items():
                outcomes = []
                for _ in range(2):
                    try:
                        outcomes.append(np.array_equal(np.asarray(it), expected[name]))
                    except (MemoryError, RuntimeError):
                        outcomes.append(None)
                if name == "y" and failures and outcomes == [False, False]:
                    assert np.array_equal(np.asarray(y), host), turn  # Its update was skipped.
                    continue
                lost = [None, None] * failures * (name != "y")
                assert outcomes in ([True, True], lost), (turn, name, outcomes)
            assert np.array_equal(np.asarray(x), host)
            results = {{"y": x.copy()}}
            work(nd, x, results["y"], results)
            assert results["total"] == expected["total"]
            del x, y, it, results
            nd.synchronize()
            assert nd.stats()["bytes_in_use"] == 0, turn
            if not failures:
                break
        print(turn > 2)
    """
    import_required("pyopencl")
    assert on_layer(code) == "True"


def test_a_lost_device_says_so_at_every_read(on_layer):
    code = """
        x = nd.asarray(np.arange(9)) + 1
        nd.eval(x)
        counter("waits_left").value = 1
        for read in [nd.synchronize, x.tolist, x.sum().item, nd.Event().synchronize] * 2:
            with pytest.raises(RuntimeError, match="The device is lost"):
                read()
        print(nd.ones(3, device="cpu").sum())
    """
    assert on_layer(code) == "3.0"


@pytest.mark.parametrize(
    "change", [{"ODD_NEWER": 1}, {"POCL_EXTRA_BUILD_FLAGS": "-cl-fast-relaxed-math"}], ids=str
)
def test_a_new_compiler_does_not_take_the_old_ones_kernels(on_layer, tmp_path, change):
    code = "print(nd.arange(4).sum().item(), *map(nd.stats().get, ['compiles', 'disk_hits']))"
    runs = [on_layer(code, NDGPU_CACHE_DIR=tmp_path, **it) for it in (change, {}, change)]
    assert runs == ["6 1 0", "6 1 0", "6 0 1"]


def test_scatters_need_no_64_bit_atomics(on_layer):
    code = """
        from helpers import assert_same
        from scatters import check_scatter
        check_scatter("add", "int64", 13, 100_000)
        for ufunc, dtype in [("add", "uint64"), ("add", "float64"), ("maximum", "int64")]:
            check_scatter(ufunc, dtype, 1000, 40_000)
        host = np.arange(50) % 7
        assert_same(nd.bincount(nd.asarray(host)), np.bincount(host))
        assert_same(nd.repeat(nd.asarray(host), nd.asarray(host)), np.repeat(host, host))
        assert_same(nd.histogram(nd.asarray(host), 3)[0], np.histogram(host, 3)[0])
        with pytest.raises(RuntimeError, match="no 64-bit atomics"):
            nd.Kernel("KERNEL count(GLOBAL i64* x) { ATOMIC_ADD(x, 1); }")(nd.zeros(1, "int64"))
    """
    on_layer(code, ODD_NO_INT64_ATOMICS=1)


def test_division_and_sqrt_have_numpys_bits_without_the_drivers_rounding(on_layer, tmp_path):
    code = """
        from helpers import assert_same, hard_values
        bits = np.random.default_rng(0).integers(0, 1 << 32, (2, 200_000), "uint32")
        grid = np.meshgrid(*[hard_values("float32")] * 2)
        x, y = np.hstack([bits.view("float32"), np.reshape(grid, (2, -1))])
        np.seterr(all="ignore")
        assert_same(nd.asarray(x) / nd.asarray(y), x / y)
        assert_same(nd.sqrt(nd.asarray(x)), np.sqrt(x))
    """
    on_layer(code, ODD_INEXACT_DIVISION=1, ODD_SOURCE_DIRECTORY=tmp_path)
    assert any("#define SOFTWARE_ROUNDING" in it.read_text() for it in tmp_path.iterdir())


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("ODD_OPENCL_1_1", "too old.*rusticl"), ("ODD_MISCOMPILES", "self-test.*wrong results")],
)
def test_a_broken_driver_is_refused_with_the_cause(on_layer, device, fault, cause):
    code = f"""
        import re
        assert not nd.default_device().name.startswith("opencl")
        assert "{device}" not in [it.name for it in nd.devices()]
        assert re.search("cannot be used: .*{cause}", nd.doctor())
        with pytest.raises(RuntimeError, match="{cause}"):
            nd.ones(3, device="{device}")
    """
    on_layer(code, NDGPU_DEVICE="", ODD_GPU=1, **{fault: 1})


def test_a_gpu_that_flushes_subnormals_is_not_the_default(on_layer):
    code = "print(nd.default_device().name[:6], 'may flush float32 subnormals' in nd.doctor())"
    settings = {"NDGPU_DEVICE": "", "CUDA_VISIBLE_DEVICES": "-1", "ODD_GPU": 1}
    assert on_layer(code, ODD_NO_SUBNORMALS=1, **settings) == "cpu True"


def test_the_self_test_runs_once_for_each_driver_version(on_layer, tmp_path):
    code = "nd.default_device(); print(counter('launches_left').value)"
    runs = [on_layer(code, NDGPU_CACHE_DIR=tmp_path, **it) for it in ({}, {}, {"ODD_NEWER": 1})]
    assert runs == ["-1", "0", "-1"]
