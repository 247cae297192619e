"""`str` and `repr` give NumPy's text."""

import ndgpu as nd
import numpy as np
import pytest
from helpers import COMPLEXES, DTYPES, REALS, hard_values, measured, random_array

SHAPES = [
    (),
    (0,),
    (0, 3),
    (1,),
    (40,),
    (3, 30),
    (2, 3, 4),
    (2, 1, 2, 9),
    (1001,),
    (50, 50),
    (7, 5, 40),
]


def check(host):
    assert str(nd.asarray(host)) == str(host)
    assert repr(nd.asarray(host)) == repr(host).replace(
        "dtype(bfloat16)", "bfloat16"
    )  # Older NumPy.


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_and_shape(cpu, dtype):
    for shape in SHAPES:
        check(random_array(shape, dtype))
    check(hard_values(dtype))
    for value in hard_values(dtype):
        check(np.asarray(value))


@pytest.mark.parametrize("dtype", REALS + COMPLEXES)
def test_notation_and_digits_follow_the_values(cpu, dtype):
    rng = np.random.default_rng(0)
    for _ in range(400):
        values = rng.normal(size=(2, 3)).round(rng.integers(1, 12)) * 10.0 ** rng.integers(-6, 18)
        values[rng.random((2, 3)) < 0.05] = rng.choice([np.nan, np.inf, -np.inf, 0, 1e-120])
        host = (values.T.copy().view(complex)[:, 0] if dtype in COMPLEXES else values).astype(dtype)
        check(host)
        check(np.asarray(host.flat[0]))


def test_only_the_edges_of_a_large_array_are_fetched(device):
    host = random_array((2000, 2000))
    x = nd.asarray(host)
    with measured() as rise:
        assert repr(x.T) == repr(host.T)
    assert rise["peak_bytes"] < 4096


def test_numpys_print_options_are_followed(cpu):
    x = nd.asarray([1 / 3, 2e-9])
    with nd.printoptions(precision=2, suppress=True):
        assert (str(x), repr(x)) == ("[0.33 0.  ]", "array([0.33, 0.  ])")
