"""Factorisations, checked by NumPy's results or by multiplying their parts back together."""

import itertools

import ndgpu as nd
import numpy as np
import pytest
from helpers import arrays, assert_close, assert_same, random_array, sample

DTYPES = ["float32", "float64", "complex64", "complex128"]
SQUARES = [(1, 1), (5, 5), (40, 40), (2, 3, 4, 4), (3, 70, 70), (0, 3, 3), (0, 0)]
OBLONGS = [(6, 3), (3, 6), (2, 50, 20), (20, 50), (4, 0), (0, 4), (32, 32)]


def cases(device, shapes):
    for shape, dtype in sample(device, itertools.product(shapes, DTYPES), 3):
        yield random_array(shape, dtype)


def adjoint(x):
    return np.conj(np.asarray(x)).mT


def assert_near(actual, expected):
    """Within what a backward stable method leaves on these sizes."""
    expected = np.asarray(expected)
    scale = float(np.abs(expected).max(initial=0))
    assert_close(nd.asarray(actual), expected, 400, scale, (expected.shape, expected.dtype))


def assert_orthonormal(columns):
    gram = adjoint(columns) @ np.asarray(columns)
    assert_near(gram, np.broadcast_to(np.eye(gram.shape[-1], dtype=gram.dtype), gram.shape))


def well_conditioned(a):
    size = a.shape[-1]
    return (a / max(size, 1) ** 0.5 + 3 * np.eye(size)[::-1]).astype(a.dtype)


def test_solve_inverse_and_determinant(device):
    for a in map(well_conditioned, cases(device, SQUARES)):
        b = random_array((*a.shape[:-1], 2), a.dtype.name, 1)
        x, y = arrays(a, b)
        vector = random_array(a.shape[-1], a.dtype.name)
        assert_near(nd.linalg.solve(x, y), np.linalg.solve(a, b))
        assert_near(nd.linalg.solve(x, vector), np.linalg.solve(a, vector))
        assert_near(nd.linalg.inv(x), np.linalg.inv(a))
        assert_near(nd.linalg.det(x), np.linalg.det(a))
        for pair in zip(nd.linalg.slogdet(x), np.linalg.slogdet(a), strict=True):
            assert_near(*pair)
        assert_same(x, a)


def test_cholesky_and_eigh_read_one_triangle(device):
    for root in map(well_conditioned, cases(device, SQUARES)):
        a = root @ adjoint(root)
        junk = np.triu(np.full_like(a, np.nan), 1)
        lower, upper = arrays(a + junk, a + junk.mT)
        assert_near(nd.linalg.cholesky(lower), np.linalg.cholesky(a))
        assert_near(nd.linalg.cholesky(upper, upper=True), np.linalg.cholesky(a, upper=True))
        assert_near(nd.linalg.eigvalsh(lower), np.linalg.eigvalsh(a))
        values, vectors = map(np.asarray, nd.linalg.eigh(upper, "U"))
        assert_near(vectors * values[..., None, :] @ adjoint(vectors), a)
        assert_orthonormal(vectors)


def test_eig(device):
    for a in cases(device, SQUARES):
        values, vectors = map(np.asarray, nd.linalg.eig(nd.asarray(a)))
        assert_near(vectors * values[..., None, :], a @ vectors)
        assert_near(np.linalg.norm(vectors, axis=-2), np.ones_like(values.real))
        assert_near(np.sort(abs(nd.linalg.eigvals(nd.asarray(a)))), np.sort(abs(values)))


def test_qr_and_svd(device):
    for a in cases(device, OBLONGS + SQUARES[:4]):
        x = nd.asarray(a)
        for full in (False, True):
            mode = "complete" if full else "reduced"
            q, r = map(np.asarray, nd.linalg.qr(x, mode))
            assert [q.shape, r.shape] == [it.shape for it in np.linalg.qr(a, mode)]
            assert_near(q @ np.triu(r), a)
            u, s, vh = map(np.asarray, nd.linalg.svd(x, full))
            assert [u.shape, s.shape, vh.shape] == [it.shape for it in np.linalg.svd(a, full)]
            rank = s.shape[-1]
            assert_near(u[..., :rank] * s[..., None, :] @ vh[..., :rank, :], a)
            for columns in (q, u, adjoint(vh)):
                assert_orthonormal(columns)
        assert_near(nd.linalg.svdvals(x), np.linalg.svdvals(a))


def test_extreme_scales_and_low_ranks(device):
    a = np.outer([1, 2, 3, 4], [1, 2, 3, 4]).astype("float32")
    for scale in (0, 1e-30, 1e30):
        u, s, _ = nd.linalg.svd(nd.asarray(a * scale))
        assert_near(s, np.float32([30 * scale, 0, 0, 0]))
        assert_orthonormal(u)
        assert_near(nd.linalg.eigvalsh(nd.asarray(a * scale)), np.float32([0, 0, 0, 30 * scale]))
    assert_near(nd.linalg.det(nd.diag([1e200, 1e200, 1e-200, -1e-200])), -1.0)
    assert [float(it) for it in (nd.linalg.det(a), *nd.linalg.slogdet(a))] == [0, 0, -np.inf]


def test_no_limit_on_the_batch_shows(device):
    root = well_conditioned(random_array((70_000, 2, 2)))
    a = root @ root.mT
    x = nd.asarray(a)
    for name in ("inv", "cholesky", "eigvalsh", "svdvals"):
        assert_near(getattr(nd.linalg, name)(x), getattr(np.linalg, name)(a))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nd.linalg.inv(nd.ones((3, 3))), "inv: the matrix is singular"),
        (lambda: nd.linalg.inv(nd.ones((40, 40))), "inv: the matrix is singular"),
        (lambda: nd.linalg.solve([np.eye(2), np.ones((2, 2))], [1, 2]), "matrix 1 of the stack"),
        (lambda: nd.linalg.cholesky(-nd.eye(3)), "not positive definite"),
        (lambda: nd.linalg.cholesky(-nd.ones((2, 3, 3))), "not positive definite"),
        (lambda: nd.linalg.svd(nd.full((3, 3), np.nan)), "NaN"),
        (lambda: nd.linalg.eig(nd.full((3, 3), np.inf)), "infinity"),
        (lambda: nd.linalg.det(nd.ones((2, 3))), r"square matrices.*\(2, 3\)"),
        (lambda: nd.linalg.qr(nd.ones(3)), "needs matrices"),
    ],
)
def test_failures_raise_numpys_error_from_the_call(device, call, message):
    with pytest.raises(np.linalg.LinAlgError, match=message):
        call()


@pytest.mark.parametrize(
    ("dtype", "condition", "scale"),
    [
        ("float32", 1, 1), ("float32", 2.9e4, 1e30), ("float32", 5e6, 1), ("float32", 1e9, 1),
        ("float64", 2.9e4, 1), ("float64", 1e14, 1), ("float64", 9, 1e200), ("float64", 9, 1e-160),
        ("complex64", 100, 1), ("complex128", 100, 1),
    ],
)  # fmt: skip
@pytest.mark.parametrize("shape", [(5000, 6), (40, 40)], ids=["tall", "square"])
def test_an_svd_is_accurate_however_it_is_conditioned(device, dtype, condition, scale, shape):
    wide, side = np.result_type(dtype, float).name, shape[1]
    left, right = (np.linalg.qr(random_array((it, side), wide))[0] for it in shape)
    a = ((left * np.geomspace(scale, scale / condition, side)) @ right).astype(dtype)
    u, s, vh = (np.asarray(it) for it in nd.linalg.svd(nd.asarray(a), full_matrices=False))
    assert u.dtype == vh.dtype == dtype
    error = 100 * np.finfo(dtype).eps
    np.testing.assert_allclose(s, np.linalg.svdvals(a.astype(wide)), 0, error * scale)
    np.testing.assert_allclose(np.asarray(nd.linalg.svdvals(a.T)), s, 0, error * scale)
    np.testing.assert_allclose((u * s) @ vh, a, 0, error * scale)
    for vectors in (u, vh):
        np.testing.assert_allclose(vectors.conj().T.astype(wide) @ vectors, np.eye(side), 0, error)
