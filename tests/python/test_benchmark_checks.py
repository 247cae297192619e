"""The benchmarks' result check refuses a result in which any element is wrong."""

import numpy as np
import pytest
from checks import agrees
from programs import PROGRAMS, as_tuple


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
@pytest.mark.parametrize(
    "statement", ["x[-200:] = np.nan", "x *= 1.001", "x[-1] *= 1.001", "x[7] = np.inf", "x[0] = 1"]
)
def test_one_wrong_element_is_refused(dtype, statement):
    expected = np.linspace(0.5, 1.5, 300_000).astype(dtype)
    expected[:2] = np.inf, np.nan
    actual = expected.copy()
    actual[2:] *= 1 + 8 * np.finfo(dtype).eps
    assert agrees(actual, expected)
    with np.errstate(invalid="ignore"):
        exec(statement, {"np": np, "x": actual})
    assert not agrees(actual, expected)


def test_the_bound_suits_the_dtype_and_no_large_element_widens_it():
    expected = np.array([1e9, 1, 1, 1])
    assert not agrees(expected * [1, 1, 1, 1 + 1e-10], expected)
    assert not agrees(expected.astype("float32"), expected)
    assert not agrees(np.arange(100_000).clip(1), np.arange(100_000))


@pytest.mark.parametrize("name", PROGRAMS)
def test_each_program_refuses_a_small_error_in_its_largest_element(name):
    program = PROGRAMS[name]
    inputs = program.inputs(scale=0.001)
    expected = program.expected(inputs)
    results = [np.array(it, order="C") for it in as_tuple(expected)]
    assert program.is_right(inputs, tuple(results), expected)
    elements = results[-1].reshape(-1)
    index = abs(elements).argmax()
    elements[index] -= 1 if elements.dtype.kind == "i" else elements[index] * 0.0005
    assert not program.is_right(inputs, tuple(results), expected)


def test_only_a_true_tie_is_excused():
    program = PROGRAMS["kmeans_assign"]
    inputs = [np.zeros((1, 2), "float32"), np.array([[1, 0], [0, 1], [0, 1.001]], "float32")]
    expected = program.expected(inputs)
    verdicts = [program.is_right(inputs, np.array([it]), expected) for it in range(4)]
    assert verdicts == [True, True, False, False]
