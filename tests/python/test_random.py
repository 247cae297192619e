"""Random arrays: the published bits, the same on every device, and the right distributions."""

import pickle

import ndgpu as nd
import numpy as np
import pytest
from helpers import assert_same, measured, sample
from scipy import stats

COUNT = 40_000
# A method, its arguments, and SciPy's distribution.
DISTRIBUTIONS = [
    ("uniform", (-1, 3), stats.uniform(-1, 4)),
    ("normal", (2, 3), stats.norm(2, 3)),
    ("lognormal", (0, 0.5), stats.lognorm(0.5)),
    ("exponential", (2,), stats.expon(0, 2)),
    ("chisquare", (3,), stats.chi2(3)),
    ("integers", (-3, 11), stats.randint(-3, 11)),
    *[("gamma", (it, 2), stats.gamma(it, 0, 2)) for it in (0.05, 1, 2.5, 1e6)],
    *[("beta", it, stats.beta(*it)) for it in [(0.3, 0.5), (2, 70)]],
    *[("poisson", (it,), stats.poisson(it)) for it in (0.2, 9.9, 10, 300, 1e10)],
    *[("binomial", it, stats.binom(*it)) for it in [(9, 0.3), (20, 0.5), (500, 0.9), (10**9, 0.2)]],
]


def philox(counter, key):
    """Philox4x32-10, as its paper gives it."""
    (a, b, c, d), (k0, k1) = counter, key
    for _ in range(10):
        first, second = 0xD2511F53 * a, 0xCD9E8D57 * c
        a, b, c, d = (second >> 32) ^ b ^ k0, second % 2**32, (first >> 32) ^ d ^ k1, first % 2**32
        k0, k1 = (k0 + 0x9E3779B9) % 2**32, (k1 + 0xBB67AE85) % 2**32
    return [a, b, c, d]


def test_the_reference_gives_the_published_vectors():
    assert philox([0] * 4, [0] * 2) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    assert philox([2**32 - 1] * 4, [2**32 - 1] * 2) == [
        0x408F276D,
        0x41C83B0E,
        0xA20BC7C6,
        0x6D5451FD,
    ]
    pi = [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344], [0xA4093822, 0x299F31D0]
    assert philox(*pi) == [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]


@pytest.mark.parametrize("count", [7, 70_003])
def test_the_stream_is_philox(device, count):
    def bits(dtype):
        return nd.random.Generator(nd.random.Philox(5 << 32 | 9, 2**32 - 1, 0)).bits(count, dtype)

    blocks = np.arange(2**32 - 1, 2**32 + count, dtype="uint64")
    words = np.stack(philox([blocks % 2**32, blocks >> 32, 0 * blocks, 0 * blocks], [9, 5]), 1)
    assert_same(bits("uint32"), words.astype("uint32").ravel()[:count])
    assert_same(bits("uint32")[3:] + 0, words.astype("uint32").ravel()[3:count])
    assert_same(bits("uint64"), words.astype("uint32").view("uint64").ravel()[:count])


def test_a_seed_gives_the_same_integers_and_uniforms_on_every_device(device):
    def draws():
        rng = nd.random.default_rng(42)
        return (
            rng.random(70_000),
            rng.random(99, "float32"),
            rng.uniform(1, 4, 99),
            rng.integers(3 << 62, size=99, dtype="uint64"),
            rng.permutation(99),
        )

    with nd.device("cpu"):
        expected = [it.to_numpy() for it in draws()]
    for pair in zip(draws(), expected, strict=True):
        assert_same(*pair)


def test_samples_follow_their_distributions(device):
    rng = nd.random.default_rng(1)
    for name, arguments, exact in sample(device, DISTRIBUTIONS, 6):
        drawn = getattr(rng, name)(*arguments, COUNT).to_numpy()
        edges = np.unique(exact.ppf(np.linspace(0.01, 0.99, 30)))
        counts = np.bincount(np.searchsorted(edges, drawn), minlength=len(edges) + 1)
        chances = np.diff(exact.cdf(edges), prepend=0, append=1)
        assert not counts[chances == 0].any()
        fit = stats.chisquare(counts[chances > 0], COUNT * chances[chances > 0])
        assert fit.pvalue > 1e-4, (name, arguments)


def test_wide_ranges_of_integers_have_no_bias(device):
    drawn = nd.random.default_rng(0).integers(3 << 62, size=COUNT, dtype="uint64").to_numpy()
    assert stats.chisquare(np.bincount((drawn % 3).astype(int))).pvalue > 1e-4


def test_choices_and_shuffles(device):
    rng = nd.random.default_rng(2)
    counts = nd.bincount(rng.choice(4, COUNT, p=[0.1, 0, 0.6, 0.3])).to_numpy()
    assert counts[1] == 0
    assert stats.chisquare(counts[[0, 2, 3]], [4000, 24000, 12000]).pvalue > 1e-4
    assert sorted(rng.choice([5, 6, 7], 2, False, [0.5, 0, 0.5]).tolist()) == [5, 7]
    assert len(set(rng.choice(50, 50, replace=False).tolist())) == 50
    rows = nd.arange(100).reshape(50, 2)
    rng.shuffle(rows)
    assert rows.tolist() != sorted(rows.tolist()) == np.arange(100).reshape(50, 2).tolist()


def test_streams_can_be_repeated_copied_and_split(cpu):
    nd.random.seed(3)
    first = nd.random.rand(2, 3).tolist()
    nd.random.seed(3)
    assert nd.random.rand(2, 3).tolist() == first != nd.random.rand(2, 3).tolist()
    rng = nd.random.default_rng([1, 2**70])
    twin = pickle.loads(pickle.dumps(rng))
    assert rng.random().item() == twin.random().item()
    streams = [rng, *rng.spawn(2), *rng.spawn(1)]
    assert abs(np.corrcoef([it.random(COUNT) for it in streams]) - np.eye(4)).max() < 0.02


@pytest.mark.parametrize(
    "call",
    """normal(0,-1) poisson([1,-1]) binomial(3,2) integers(3,3) integers(300,dtype='int8')
    beta(0,1) choice(3,4,False) choice(2,p=[1,1]) normal([1,2],1,3)""".split(),
)
def test_bad_parameters_are_refused(cpu, call):
    with pytest.raises(ValueError, match=call.split("(")[0] + "|broadcast"):
        eval("nd.random.default_rng(0)." + call)


def test_a_monte_carlo_estimate_stores_no_samples(device):
    rng = nd.random.default_rng(0)
    with measured() as rise:
        x, y = rng.random(2_000_000), rng.random(2_000_000)
        estimate = 4 * float(nd.mean(x * x + y * y < 1))
    assert estimate == pytest.approx(np.pi, abs=0.005)
    assert rise["peak_bytes"] < 100_000


@pytest.mark.parametrize(("dtype", "error"), [("float32", 1e-5), ("float64", 1e-14)])
def test_normal_samples_agree_with_the_cpus_and_neighbours_are_independent(device, dtype, error):
    ours, theirs = (
        nd.random.default_rng(1).standard_normal(400_000, dtype, device=it).to_numpy()
        for it in (device, "cpu")
    )
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=error)
    for power in (1, 2):
        assert abs(np.corrcoef(ours.reshape(-1, 2).T ** power)[0, 1]) < 0.01
