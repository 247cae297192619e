"""Indexing, the functions that change a layout, and writing through them."""

import copy
import itertools

import ndgpu as nd
import numpy as np
import pytest
from helpers import assert_same, random_array


def test_every_slice_selects_what_python_does(cpu):
    x, bounds = nd.arange(6), [None, -(2**70), -7, -6, -2, 0, 3, 6, 2**70]
    for key in itertools.product(bounds, bounds, [None, 1, 2, 7, -1, -4, 2**70]):
        assert x[slice(*key)].tolist() == list(range(6))[slice(*key)], key


VIEWS = [
    "x[1]", "x[:, None, ::-2]", "x[..., -1]", "x[None, 1, ..., None]", "x[0, 1, 2, ...]", "x[()]",
    "x[np.int64(1), xp.asarray([2])[0]]", "x.T", "x.mT", "x.transpose(1, 0, 2)",
    "xp.swapaxes(x, 0, -1)", "xp.permute_dims(x, (2, 0, -2))", "x.reshape(-1, 4)",
    "x.T.reshape(6, 4)", "x[:, ::2].reshape(2, 2, 2, 2)", "x[..., ::2].reshape(-1)",
    "x[..., ::2].ravel()", "x.ravel()", "x.flatten()", "xp.expand_dims(x, (0, -1))",
    "x[:1, :, :1].squeeze()", "xp.squeeze(x[:1, :1], axis=1)", "x.real", "x.astype(x.dtype)",
    "x.copy()", "x.astype(x.dtype, copy=False)", "xp.asarray(x)", "xp.array(x)", "copy.deepcopy(x)",
]  # fmt: skip


@pytest.mark.parametrize("expression", VIEWS)
def test_a_write_reaches_the_base_exactly_when_it_does_in_numpy(cpu, expression):
    def run(xp):
        x = xp.arange(24).reshape(2, 3, 4)
        y = eval(expression, {"x": x, "xp": xp, "np": np, "copy": copy})
        y += 100
        return x, y

    for actual, expected in zip(run(nd), run(np), strict=True):
        assert_same(actual, expected)


def test_results_keep_their_operands_memory_order(cpu):
    host = random_array((3, 4, 5)).transpose(2, 0, 1)
    for make in (lambda x: x, lambda x: x + 1, lambda x: x.astype("int8"), lambda x: x.sum(axis=1)):
        assert make(nd.asarray(host)).strides == make(host).strides


def test_64_axes_work_and_65_are_refused(device):
    host = random_array((2,) * 8).reshape((2,) * 8 + (1,) * 56)
    assert_same(nd.asarray(host).T + nd.asarray(host), host.T + host)
    with pytest.raises(ValueError, match="at most 64 axes"):
        nd.asarray(host)[None]


def test_assignment_broadcasts_and_casts(device):
    def run(xp):
        x = xp.zeros((4, 5), "int16")
        x[0] = 2.7
        x[1:, ::2] = [1, 2, 3]
        x[:, 1] = xp.arange(4.5, 8.5)[None]
        x[-1, -1] = xp.sum(x)
        x[x > 6] = -1
        x[np.array([False, True, False, False])] = xp.arange(5)
        return x

    assert_same(run(nd), run(np))


def test_iteration_goes_over_the_first_axis(cpu):
    assert [[int(it) for it in row] for row in nd.arange(4).reshape(2, 2)] == [[0, 1], [2, 3]]


@pytest.mark.parametrize(
    ("statement", "error", "message"),
    [
        ("x[2]", IndexError, "2 is out of bounds for axis 0 with size 2"),
        ("x[0, -4] = 1", IndexError, "-4 is out of bounds for axis 1"),
        ("x[2**70]", IndexError, "index-sized"),
        ("x[0, 0, 0]", IndexError, "too many"),
        ("x[..., ...]", IndexError, "one ellipsis"),
        ("x[1.0]", IndexError, "not float"),
        ("x[::0]", ValueError, "step cannot be zero"),
        ("x[0] = [1, 2]", ValueError, r"assign: shape \(2,\)"),
        ("x[0] = 1j", TypeError, "complex"),
        ("x[x[0] > 0] = 1", IndexError, r"mask of shape \(3,\)"),
        ("x.sum()[...] = 1", TypeError, "immutable"),
        ("del x[0]", ValueError, "cannot be deleted"),
        ("x.reshape(4, -1)", ValueError, r"6 elements.*\(4, -1\)"),
        ("nd.reshape(x.T, 6, copy=False)", ValueError, "needs a copy"),
        ("x.transpose(0, 0)", ValueError, "repeats"),
        ("x.squeeze(0)", ValueError, "does not have size 1"),
        ("nd.broadcast_to(x, (3, 3))", ValueError, "does not broadcast"),
        ("iter(x.sum())", TypeError, "0-d"),
    ],
)
def test_bad_keys_and_shapes_are_refused(cpu, statement, error, message):
    with pytest.raises(error, match=message):
        exec(statement, {"x": nd.ones((2, 3)), "nd": nd})
