"""Arrays as indices: races, errors that wait for the device, and launches."""

import ndgpu as nd
import numpy as np
import pytest
from helpers import DTYPES, arrays, assert_close, assert_same, measured, random_array, sample


def test_narrow_indices_reach_far_elements(either_way):
    x = nd.arange(129 * 256).reshape(129, 256)
    assert x[nd.asarray([128], "int16"), nd.asarray([1], "int8")].tolist() == [32769]


@pytest.mark.parametrize("count", [4, 1_000_000])
def test_the_last_write_wins(either_way, count):
    places, values = np.arange(count) * 7 % 13 - 6, random_array(count)
    expected = np.zeros(13, "float32")
    expected[places] = values
    x = nd.zeros(13, "float32")
    x[nd.asarray(places)] = nd.asarray(values)
    assert_same(x, expected)


def test_a_repeated_index_adds_once_in_place_and_each_time_with_at(either_way):
    a, b = nd.zeros((2, 2), "int32")
    a[[0, 1, 1]] += 1
    nd.add.at(b, [0, 1, 1], 1)
    assert (a.tolist(), b.tolist()) == ([1, 1], [1, 2])


def test_at_loses_no_update_in_any_dtype(device):
    places = np.arange(30_000) % 1000
    for dtype in sample(device, DTYPES, 4):
        for name in ["add"] if "complex" in dtype else ["add", "maximum", "fmin"]:
            # The sums stay below 256, where 16-bit floats are exact in any order.
            values = (random_array(30_000, "int8") % 8).astype(dtype)
            x, expected = nd.zeros(1000, dtype), np.zeros(1000, dtype)
            getattr(nd, name).at(x, nd.asarray(places), nd.asarray(values))
            getattr(np, name).at(expected, places, values)
            assert_same(x, expected, (name, dtype))


def test_subnormals_survive_being_scattered(device):
    x = nd.zeros(1, "float32")
    nd.add.at(x, [0, 0], 2.0**-140)
    assert x.item() == 2.0**-139


def test_a_scatter_reads_its_own_array_as_it_was(either_way):
    host = np.random.default_rng(0).permutation(1_000_000)
    x = nd.asarray(host)
    x[x] = x[::-1]
    host[host.copy()] = host[::-1].copy()
    assert_same(x, host)


@pytest.mark.parametrize("key", [[13], np.array([0, -11]), ([0], [0]), [1.5], [True]], ids=str)
def test_a_bad_index_from_the_host_is_refused_by_the_call(cpu, key):
    x = nd.arange(10)
    with pytest.raises(IndexError):
        x[key]
    with pytest.raises(IndexError):
        x[key] = 0


def test_a_bad_index_on_the_device_spoils_just_what_depends_on_it(either_way):
    x, good, bad = arrays(np.arange(10), [1, 2], [2, 13])
    spoilt, fine = nd.concat([x[bad] + 1, x]), x[good] + 1
    message = "index: 13 is out of bounds for axis 0 with size 10"
    with pytest.raises(IndexError, match=message):
        nd.synchronize()
    for result in (lambda: spoilt, lambda: spoilt, spoilt.sum, lambda: x[spoilt]):
        with pytest.raises(IndexError, match=message):
            result().tolist()
    assert fine.tolist() == [2, 3]
    assert x[good * 2].tolist() == [2, 4]


@pytest.mark.parametrize("statement", ["x[i] = -1", "x[:2] = x[i]", "x[1:3] += x[i] * 2"])
def test_a_bad_index_on_the_device_changes_nothing(either_way, statement):
    x, i = arrays(np.arange(10), [2, -(2**40)])
    with pytest.raises(IndexError, match=str(-(2**40))):
        exec(statement, {"x": x, "i": i})
    nd.synchronize()
    assert_same(x, np.arange(10))


def test_indices_are_checked_again_once_they_change(device):
    x, i = arrays(np.arange(10), [1, 2])
    assert x[i].tolist() == [1, 2]
    i += 8
    with pytest.raises(IndexError, match="10 is out"):
        x[i].tolist()


def test_hundreds_of_checks_may_pass_without_a_read(device):
    x, i = arrays(np.arange(7) * 3 % 7, np.arange(7))
    for _ in range(200):
        i = x[i] + 0
    assert i.tolist() == [it * pow(3, 200, 7) % 7 for it in range(7)]


def test_a_gather_by_known_indices_fuses_into_one_kernel(device):
    host, places = random_array(100_003), random_array(70_001, "int64") * 997
    x, i = arrays(host, places)
    x[i].tolist()
    with measured() as rise:
        y = x[i] * 2 + nd.roll(x, 5)[:70_001]
        nd.eval(y)
    assert rise["launches"] == 1
    assert_same(y, host[places] * 2 + np.roll(host, 5)[:70_001])


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_values_on_the_edges_of_bins_go_where_numpy_puts_them(device, dtype):
    for low, high in [(1, 99), (-37, 63), (5, 5)]:
        host = (np.arange(low, high + 1) / 100).astype(dtype)
        for bins in (7, 49, 98, 100):
            for ours, theirs in zip(
                nd.histogram(host, bins), np.histogram(host, bins), strict=True
            ):
                assert_same(ours, theirs)


def test_large_selections_and_histograms(device):
    host = random_array(300_001)
    x = nd.asarray(host)
    assert_same(x[x > 0.3], host[host > 0.3])
    assert_same(nd.histogram(x, 37)[0], np.histogram(host, 37)[0])
    assert_close(nd.bincount((x > 0) * 2, x), np.bincount((host > 0) * 2, host), 1e4)
    assert_same(nd.unique(nd.round(x, 3)), np.unique(np.round(host, 3)))


@pytest.mark.parametrize(
    ("shape", "strides"),
    [((4,), (24,)), ((2,), (-8,)), ((2**40, 2), (2**40, 8)), ((2,), (4,)), ((2,), ())],
)
def test_as_strided_stays_inside_the_storage(cpu, shape, strides):
    with pytest.raises(ValueError, match="as_strided"):
        nd.lib.stride_tricks.as_strided(nd.zeros(9), shape, strides)


@pytest.mark.parametrize("method", ["", None, "median"])
def test_quantile_refuses_an_unknown_method(cpu, method):
    with pytest.raises(ValueError, match="quantile: method"):
        nd.quantile(nd.arange(4.0), 0.4, method=method)


def random_key(random, shape):
    key, axis = [], 0
    while axis < len(shape) and random.random() < 0.9:
        extent = shape[axis]
        size = [(), (2,), (3, 1), (1, 2)][random.integers(4)]
        covered = random.integers(1, len(shape) - axis + 1)
        part, taken = [
            (int(random.integers(extent)), 1),
            (slice(None, None, [1, -1, 2][random.integers(3)]), 1),
            (random.integers(-extent, extent, size), 1),
            (random.integers(-extent, extent, size or 2).tolist(), 1),
            (random.random(shape[axis : axis + covered]) < 0.3, covered),
            (None, 0),
            (bool(random.integers(2)), 0),
            (..., covered - 1),
        ][random.integers(8)]
        key.append(part)
        axis += taken
    return tuple(key)


def test_random_keys_read_and_write_as_in_numpy(device):
    for seed in sample(device, range(3000), 15):
        random = np.random.default_rng(seed)
        host = np.arange(120).reshape(2, 3, 4, 5)
        order = random.permutation(4).tolist()
        x, host = nd.asarray(host).transpose(order), host.transpose(order)
        key = random_key(random, host.shape)
        try:
            expected = host[key].copy()
        except IndexError:
            with pytest.raises(IndexError):
                x[key]
            continue
        assert_same(x[key], expected, key)
        values = -np.arange(expected.size).reshape(expected.shape)
        x[key] = host[key] = values
        assert_same(x, host, key)


def test_a_mask_gives_a_value_object_another_value_and_writes_nothing(device):
    x = nd.arange(3.0)
    element = x[1]
    doubled = element * 2
    element[element > 0] = 5
    element[element > 9] = 6
    assert (element, doubled, x.tolist()) == (5, 2, [0, 1, 2])
    with pytest.raises(TypeError, match="immutable"):
        element[...] = 1
