"""Single-precision factorisations, which NumPy computes in double precision and then rounds."""

import ndgpu as nd
import numpy as np
import pytest
from helpers import assert_close, assert_same, random_array, sample
from scipy.linalg import hilbert

SINGLE_DTYPES = ["float32", "complex64"]

# Vectors are compared by magnitude, since their signs are arbitrary.
CALLS = {
    "solve": lambda xp, a: xp.linalg.solve(a, a[0] * 0 + 1),
    "inv": lambda xp, a: xp.linalg.inv(a),
    "det": lambda xp, a: xp.linalg.det(a),
    "slogdet": lambda xp, a: xp.linalg.slogdet(a)[1],
    "cholesky": lambda xp, a: xp.linalg.cholesky(a).diagonal(),
    "qr": lambda xp, a: abs(xp.linalg.qr(a)[1].diagonal()),
    "eigvalsh": lambda xp, a: xp.linalg.eigvalsh(a),
    "eigh": lambda xp, a: abs(xp.linalg.eigh(a)[1]),
    "eigvals": lambda xp, a: xp.sort(abs(xp.linalg.eigvals(a))),
    "eig": lambda xp, a: xp.sort(abs(xp.linalg.eig(a)[1][0])),
    "svdvals": lambda xp, a: xp.linalg.svdvals(a),
    "svd": lambda xp, a: abs(xp.linalg.svd(a)[0]),
    "lstsq": lambda xp, a: xp.linalg.lstsq(a, a[0] * 0 + 1)[0],
    "pinv": lambda xp, a: xp.linalg.pinv(a),
    "cond": lambda xp, a: xp.linalg.cond(a),
    "cond_1": lambda xp, a: xp.linalg.cond(a, 1),
    "cond_nuc": lambda xp, a: xp.linalg.cond(a, "nuc"),
    "norm": lambda xp, a: xp.linalg.norm(a, -2),
    "matrix_power": lambda xp, a: xp.linalg.matrix_power(a, -1),
}


@pytest.mark.parametrize("name", CALLS)
def test_an_ill_conditioned_matrix_gives_numpys_digits(device, name):
    for dtype in sample(device, SINGLE_DTYPES, 1):
        a = hilbert(6).astype(dtype)
        assert_close(CALLS[name](nd, nd.asarray(a)), CALLS[name](np, a), 16, note=dtype)


def make_low_rank_matrix(shape, rank, dtype):
    """Its elements are small integers, so its rank is exact in single precision."""
    generator = np.random.default_rng(0)
    left = generator.integers(-3, 4, (shape[0], rank))
    return (left @ generator.integers(-3, 4, (rank, shape[1]))).astype(dtype)


@pytest.mark.parametrize("dtype", SINGLE_DTYPES)
def test_pinv_of_a_singular_matrix_ignores_rounding_noise(device, dtype):
    assert_close(nd.linalg.pinv(nd.ones((3, 3), dtype)), np.full((3, 3), 1 / 9, dtype))


@pytest.mark.parametrize("shape", [(5, 4), (40, 40), (70, 90), (5000, 4)])
def test_the_rank_of_a_singular_matrix_is_exact_at_any_size(device, shape):
    a = make_low_rank_matrix(shape, 3, "float32")
    b = random_array(shape[0])
    assert int(nd.linalg.matrix_rank(a, rtol=1e-12)) == 3
    expected = np.linalg.pinv(a, 1e-12)
    assert_close(nd.linalg.pinv(a, 1e-12), expected, 16, abs(expected).max())
    solution, residuals, rank, _ = nd.linalg.lstsq(a, b, 1e-12)
    expected = np.linalg.lstsq(a, b, 1e-12)[0]
    assert_close(solution, expected, 16, abs(expected).max())
    assert (int(rank), residuals.shape, residuals.dtype) == (3, (0,), "float32")


def test_small_singular_values_of_a_tall_matrix_keep_their_digits(device):
    left, right = (np.linalg.qr(random_array((it, 4), "float64"))[0] for it in (5000, 4))
    a = ((left * np.geomspace(1, 2e-7, 4)) @ right).astype("float32")
    assert_close(nd.linalg.svdvals(a), np.linalg.svdvals(a), 16)


def test_det_does_not_overflow_between_factors(device):
    a = np.diag(np.float32([1e30, 1e30, 1e-30, 3e-30]))
    assert_close(nd.linalg.det(a), np.linalg.det(a), 1)


@pytest.mark.parametrize("rcond", [None, -1, 0, 0.5, 1, 2])
def test_lstsq_reads_rcond_as_lapack_does(device, rcond):
    a, b = np.diag(np.float32([1, 1e-3, 1e-9, 1e-20])), np.ones(4, "float32")
    solution, _, rank, _ = nd.linalg.lstsq(a, b, rcond)
    expected = np.linalg.lstsq(a, b, rcond)
    assert int(rank) == expected[2]
    assert_close(solution, expected[0], 4, 1)


def test_an_integer_operand_makes_the_result_double(device):
    a, b = np.int8([[3, 1], [1, 2]]), np.float32([1, 1])
    assert_close(nd.linalg.solve(a, b), np.linalg.solve(a, b))
    assert_close(nd.linalg.lstsq(a, b)[0], np.linalg.lstsq(a, b)[0], 32)


@pytest.mark.parametrize("p", [1, -1, np.inf, "fro"])
def test_cond_is_infinite_for_a_singular_matrix_and_nan_for_a_nan(device, p):
    a = np.array([[[1, 2], [2, 4]], [[0, 0], [0, 0]], [[np.nan, 1], [1, 1]], [[2, 0], [0, 1]]])
    assert_close(nd.linalg.cond(a, p), np.linalg.cond(a, p))


def test_matrix_rank_does_not_take_hermitian_for_rtol(device):
    assert_same(nd.linalg.matrix_rank(nd.eye(3), None, rtol=0.5), np.int64(3))
    with pytest.raises(TypeError, match="positional"):
        nd.linalg.matrix_rank(nd.eye(3), None, True)
