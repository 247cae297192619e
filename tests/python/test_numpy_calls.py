"""The composite functions give NumPy's results."""

import ndgpu as nd
import numpy as np
import pytest
from helpers import assert_close, random_array, sample
from numpy_calls import CALLS, STATEMENTS

METHODS = """linear lower higher nearest midpoint inverted_cdf averaged_inverted_cdf hazen weibull
    closest_observation interpolated_inverted_cdf median_unbiased normal_unbiased""".split()
PAD_MODES = "edge wrap reflect symmetric maximum minimum mean median".split()


def scope(xp):
    m = random_array((4, 5), "float64", 1)
    inputs = {
        "v": random_array(7, "float64"),
        "m": m,
        "x": m.copy(),
        "t": random_array((2, 3, 4), "float64", 2),
        "g": np.where(np.arange(20).reshape(4, 5) % 7 == 1, np.nan, m),
        "z": random_array(7, "complex128", 3),
        "i": np.array([3, 0, 6, 3, 1, 1, 5, 3, 2]),
        "k": random_array((4, 5), "int64", 4) % 7,
        "b": random_array((4, 5), "bool", 5),
    }
    names = {"xp": xp, "np": np, "METHODS": METHODS, "PAD_MODES": PAD_MODES}
    return names | {name: xp.asarray(it) for name, it in inputs.items()}


def parts_of(text):
    return [it.strip() for line in text.strip().splitlines() for it in line.split(";")]


def assert_alike(actual, expected, code):
    if isinstance(expected, list | tuple):
        assert (type(actual), len(actual)) == (type(expected), len(expected)), code
        for pair in zip(actual, expected, strict=True):
            assert_alike(*pair, code)
    elif isinstance(actual, nd.Array):
        assert_close(actual, expected, 64, 1, code)
    else:
        assert not isinstance(expected, np.ndarray), code
        assert actual == expected, code


@pytest.mark.parametrize("family", CALLS)
def test_calls_give_numpys_results(device, either_way, family):
    ours, theirs = scope(nd), scope(np)
    for code in sample(device, parts_of(CALLS[family]), 6):
        assert_alike(eval(code, ours), eval(code, theirs), code)


def test_statements_change_an_array_as_numpys_do(device, either_way):
    for code in sample(device, parts_of(STATEMENTS), 6):
        ours, theirs = scope(nd), scope(np)
        exec(code, ours)
        exec(code, theirs)
        assert_alike(ours["x"], theirs["x"], code)
