"""Random distributions at the limits of the parameters that NumPy accepts."""

import ndgpu as nd
import numpy as np
import pytest
from helpers import assert_same, measured, sample
from scipy import stats

SAMPLE_COUNT = 4000
MIN_P_VALUE = 1e-4


@pytest.fixture
def rng(device):
    return nd.random.default_rng(0)


@pytest.mark.parametrize(
    ("a", "b"), [(1e-50, 1), (1, 1e-50), (1e-50, 3e-50), (3e-320, 1e-320), (5e-324, 5e-324)]
)
def test_beta_of_tiny_shapes_is_a_bernoulli_variable(rng, a, b):
    values = np.asarray(rng.beta(a, b, SAMPLE_COUNT))
    assert np.isin(values, [0, 1]).all()
    assert stats.binomtest(int(values.sum()), SAMPLE_COUNT, a / (a + b)).pvalue > MIN_P_VALUE


def test_beta_of_huge_shapes_is_its_mean(rng):
    np.testing.assert_allclose(np.asarray(rng.beta(1e300, 3e300, SAMPLE_COUNT)), 0.25, 1e-15)


def test_tiny_shapes_give_zero_and_nan_parameters_give_nan(rng):
    assert float(rng.chisquare(1e-50)) == float(rng.gamma(1e-50)) == 0
    values = rng.normal(0, np.nan), rng.gamma(np.nan), rng.beta(np.nan, 1), rng.chisquare(np.nan)
    assert np.isnan([float(it) for it in values]).all()


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [
        (0, 2**64, "uint64"),
        (2**63, 2**64, "uint64"),
        (-(2**63), 2**63, "int64"),
        (0, 1e18, "int64"),
    ],
)
def test_integers_span_a_whole_dtype(rng, low, high, dtype):
    for start in (low, nd.asarray([low], dtype)):
        values = np.asarray(rng.integers(start, high, SAMPLE_COUNT, dtype))
        assert values.dtype == dtype
        assert stats.kstest(values / 1, stats.uniform(low, high - low).cdf).pvalue > MIN_P_VALUE


def test_integers_take_unsigned_and_float_bounds(rng):
    top = np.uint64([2**64 - 1, 2**63])
    assert_same(rng.integers(top, top, dtype="uint64", endpoint=True), top)
    assert set(rng.integers(2.7, 4.9, 100).tolist()) == {2, 3}
    assert set(rng.integers([-2.7], 0, 100).tolist()) == {-2, -1}
    assert_same(rng.integers(0, size=0), np.zeros(0, "int64"))


@pytest.mark.parametrize(
    ("low", "high", "options"),
    [
        (0, 2**64 + 1, {"dtype": "uint64"}),
        (0, 2**64, {"dtype": "uint64", "endpoint": True}),
        (0, 2**64, {}),
        (2**70, 5, {}),
        (-(2**63) - 1, 0, {}),
        (np.nan, 5, {}),
        ([0], np.uint64([2**63 + 1]), {}),
        ([-1], 5, {"dtype": "uint64"}),
        ([0, np.nan], 5, {}),
    ],
)
def test_integers_reject_bounds_outside_the_dtype(rng, low, high, options):
    with pytest.raises(ValueError, match="integers"):
        rng.integers(low, high, **options)


def test_counts_reach_the_limit_of_int64(rng):
    assert int(rng.binomial(2**63 - 1, 1.0)) == 2**63 - 1
    for values, mean, variance in [
        (rng.poisson(9.2e18, SAMPLE_COUNT), 92 * 10**17, 9.2e18),
        (rng.binomial(2**63 - 1, 0.75, SAMPLE_COUNT), 3 * 2**61, 3 * 2**59),
    ]:
        scores = (np.asarray(values) - mean) / variance**0.5
        assert stats.kstest(scores, "norm").pvalue > MIN_P_VALUE


def test_uniform_rejects_a_range_that_overflows(rng):
    with pytest.raises(OverflowError, match="uniform"):
        rng.uniform(-1e308, 1e308)


@pytest.mark.parametrize("population", [10**9, 2**63 - 1])
def test_a_small_sample_of_a_large_population_takes_little_memory(rng, population):
    with measured() as counters:
        values = rng.choice(population, 5, replace=False).tolist()
    assert counters["peak_bytes"] < 2**20
    assert len(set(values)) == 5
    assert all(0 <= it < population for it in values)
    assert values == nd.random.default_rng(0).choice(population, 5, False, device="cpu").tolist()


def test_a_sample_without_replacement_is_distinct_uniform_and_unordered(rng):
    population, count = 4800, 300  # About nine draws of each sample are repeats.
    samples = np.array([rng.choice(population, count, False).tolist() for _ in range(100)])
    assert all(len(set(it)) == count for it in samples)
    for part in (samples, samples[:, :10], samples[:, -10:]):
        assert stats.chisquare(np.bincount(part.ravel() // 480)).pvalue > MIN_P_VALUE


def test_choice_prefers_a_tiny_probability_to_zero(rng):
    assert rng.choice(3, 2, False, [0, 1e-320, 1], shuffle=False).tolist() == [2, 1]


def test_out_gives_the_size(device):
    methods = [("random",), ("standard_normal",), ("standard_exponential",), ("standard_gamma", 2)]
    for name, *parameters in sample(device, methods, 1):
        out = nd.zeros(3)
        assert getattr(nd.random.default_rng(0), name)(*parameters, out=out) is out
        assert_same(out, np.asarray(getattr(nd.random.default_rng(0), name)(*parameters, 3)))
