"""einsum and the products that go through the same contraction."""

import itertools
import random

import ndgpu as nd
import numpy as np
import pytest
from helpers import (
    COMPLEXES,
    DTYPES,
    REALS,
    arrays,
    assert_close,
    assert_same,
    measured,
    random_array,
    sample,
)


def small_numbers(shape, dtype, seed=0):
    """Whole numbers, whose sums of products are exact in any order."""
    parts = np.random.default_rng(seed).integers(-1, 2, (2, *shape))
    return np.asarray(parts[0] + 1j * parts[1] if dtype in COMPLEXES else parts[0]).astype(dtype)


def exactly(function, *hosts):
    """16-bit floats are added up in float32."""
    dtype = hosts[0].dtype
    if dtype.name not in REALS[:2]:
        return function(*hosts)
    return function(*(it.astype("float32") for it in hosts)).astype(dtype)


def in_random_layout(chance, shape, dtype):
    """The same strided view of a NumPy array and of an ndgpu one."""
    order = chance.sample(range(len(shape)), len(shape))
    steps = [chance.choice([1] * 10 + [2, -1]) for _ in shape]
    extras = [chance.choice([0, 0, 0, 1, 4]) for _ in shape]
    stored = [
        shape[axis] * abs(step) + more
        for axis, step, more in zip(order, steps, extras, strict=True)
    ]
    host = small_numbers(stored, dtype, chance.randrange(1000))
    key = (*(slice(more, None) for more in extras), ...)
    stepped = (*(slice(None, None, step) for step in steps), ...)
    return [
        it[key][stepped].transpose(np.argsort(order).tolist()) for it in (host, nd.asarray(host))
    ]


def random_einsum(seed):
    chance = random.Random(seed)
    large = seed % 2 == 0
    letters = "abcdeF"[: chance.randint(3, 6 if not large else 5)]
    extents = {
        it: chance.choice([1, 2, 3, 5, 0] if not large else [3, 9, 12, 24, 37, 40, 72])
        for it in letters
    }
    while np.prod(list(extents.values())) > 4e6:
        extents[chance.choice(letters)] = 4
    draw = chance.sample if large else lambda pool, count: chance.choices(pool, k=count)
    count = 2 if large else chance.randint(1, 4)
    terms = [
        "".join(draw(letters, chance.randint(2 * large, len(letters) - 1))) for _ in range(count)
    ]
    used = sorted(set("".join(terms)))
    kept = [it for it in used if chance.random() < (0.9 if "".join(terms).count(it) == 1 else 0.25)]
    output = "".join(chance.sample(kept, len(kept)))
    shapes = [[extents[it] for it in term] for term in terms]
    if not large and chance.random() < 0.4:
        terms, output = [f"...{it}" for it in terms], f"{output}..."
        shapes = [[*chance.choice([(), (3,), (1,), (2, 1), (2, 3)]), *it] for it in shapes]
    subscripts = ",".join(terms) + ("" if chance.random() < 0.2 else f"->{output}")
    dtype = chance.choice(DTYPES + ["float32", "float64"] * 5)
    if dtype in REALS[:2] and (large or count > 2):
        dtype = "float32"  # Or a sum on the way would be rounded.
    return subscripts, [in_random_layout(chance, it, dtype) for it in shapes], chance.choice("KKC")


def test_random_subscripts_layouts_and_dtypes_agree_with_numpy(device):
    for seed in sample(device, range(1500), 24):
        subscripts, pairs, order = random_einsum(seed)
        hosts, ours = zip(*pairs, strict=True)
        expected = exactly(lambda *it: np.einsum(subscripts, *it), *hosts)  # noqa: B023
        assert_same(nd.einsum(subscripts, *ours, order=order), expected, (seed, subscripts))


SIZES = [
    (70, 90, 50),
    (1001, 37, 24),
    (24, 20, 2000),
    (12, 40_000, 9),
    (33, 33, 33),
    (300, 3, 200),
    (400, 450, 420),
]


def test_products_of_every_dtype_size_and_transposition(device):
    cases = itertools.product(DTYPES, SIZES, "CF", "CF")
    for dtype, (m, k, n), first, second in sample(device, cases, 8):
        a = np.asarray(small_numbers((m, k), dtype), order=first)
        b = np.asarray(small_numbers((k, n), dtype, 1), order=second)
        x, y = arrays(a, b)
        product = x @ y
        assert product.flags.c_contiguous
        assert_same(product, exactly(np.matmul, a, b), (dtype, m, k, n, first, second))


def test_batches_vectors_and_a_matrix_with_itself(device):
    shapes = [
        ((5, 40, 50), (5, 50, 60)), ((3, 1, 40, 50), (4, 50, 60)), ((6, 40, 50), (50, 60)),
        ((40, 50), (6, 50, 60)), ((2100, 2100), (2100,)), ((2100,), (2100, 2100)),
        ((65_536, 3, 3), (65_536, 3, 1)), ((9000, 4, 4), (9000, 4, 4)), ((2, 0), (0, 2)),
        ((300, 20, 20), (300, 20, 20)), ((3, 1, 200, 210), (4, 210, 220)),
        ((50,), (50,)), ((0, 40, 40), (40, 40)),
    ]  # fmt: skip
    for (first, second), dtype in sample(
        device, itertools.product(shapes, ["float32", "complex128"]), 8
    ):
        a, b = small_numbers(first, dtype), small_numbers(second, dtype, 1)
        nd.eval(nd.full(np.matmul(a, b).shape, np.nan, dtype))  # What recycled memory then holds.
        assert_same(nd.matmul(*arrays(a, b)), a @ b, (first, second, dtype))
    a = small_numbers((90, 70), "float32")
    x = nd.asarray(a)
    assert_same(x.T @ x, a.T @ a)
    assert_same(x[1:] @ x[1:].T, a[1:] @ a[1:].T)
    square = x[:70].copy()
    assert_same(nd.matmul(square, square, out=square), a[:70] @ a[:70])


def test_float32_keeps_its_digits_and_float16_adds_in_float32(device):
    a, b = random_array((200, 300)), random_array((300, 100), seed=1)
    assert_close(nd.matmul(*arrays(a, b)), (a.astype("float64") @ b).astype("float32"), 16, 10)
    ones = nd.ones((40, 8192), "float16")
    assert_same(ones @ ones.T, np.full((40, 40), 8192, "float16"))


def test_a_skinny_contraction_takes_in_its_neighbours_and_stores_only_its_result(device):
    a, b, c = (small_numbers(it, "int32") for it in [(60, 36, 100), (36, 24), (24,)])
    x, y, z = arrays(a, b, c)
    with measured() as rise:
        result = nd.maximum(nd.einsum("bda,dc->abc", abs(x) * 3, y) + z, 0)
        nd.eval(result)
    assert_same(result, np.maximum(np.einsum("bda,dc->abc", abs(a) * 3, b) + c, 0))
    assert rise["launches"] == 1
    assert rise["peak_bytes"] < 1.2 * result.nbytes


def test_a_result_may_lie_across_its_factor(device):
    for extent, dtype in sample(device, itertools.product([24, 36, 37], ["float32", "int64"]), 2):
        a, b = small_numbers((extent, 40, 400), dtype), small_numbers((24, 40), dtype)
        result = nd.einsum("adb,cd->cba", *arrays(a, b), order="C")
        assert result.flags.c_contiguous
        assert_same(result, np.einsum("adb,cd->cba", a, b), (extent, dtype))


def test_factors_may_lie_along_different_axes_of_the_sum(device):
    a, b = small_numbers((40, 70, 36), "int32"), small_numbers((66, 36, 40), "int32")
    assert_same(nd.einsum("dac,bcd->ba", *arrays(a, b)), np.einsum("dac,bcd->ba", a, b))


def test_unfused_products_do_not_store_their_terms(device):
    x = nd.asarray(small_numbers((200, 200), "int32"))
    with nd.fusion(False), measured() as rise:
        x @ x
    assert rise["peak_bytes"] < 2 * x.nbytes


def test_diagonals_broadcasts_and_views(device):
    x = nd.arange(16).reshape(2, 2, 4)
    assert nd.einsum("iij->ij", x).tolist() == [[0, 1, 2, 3], [12, 13, 14, 15]]
    assert nd.einsum("...ij,...jk->...ik", nd.ones((1, 3, 4)), nd.ones((2, 4, 5))).shape == (
        2,
        3,
        5,
    )
    assert nd.einsum("ij,jk", nd.ones((2, 1)), nd.ones((3, 2))).tolist() == [[3, 3], [3, 3]]
    nd.einsum("iij->ij", x)[...] = 0
    assert int(x.sum()) == sum(range(4, 12))
    assert nd.einsum(x, [0, ..., 1], x, [0, ..., 1], [1, ...]).shape == (4, 2)


def test_the_path_is_the_cheapest_and_can_be_given(cpu):
    shapes = [(1000, 2), (2, 1000), (1000, 1000), (1000,)]
    hosts = [small_numbers(it, "float64") for it in shapes]
    path, report = nd.einsum_path("ab,bc,cd,d", *hosts)
    assert path == ["einsum_path", (2, 3), (1, 2), (0, 1)]
    assert "operand 2 (1000, 1000) with operand 3 (1000,)" in report
    expected = np.einsum("ab,bc,cd,d", *hosts, optimize=path)
    for optimize in (path, False, "greedy", ["einsum_path", (0,), (0, 1, 2), (0, 1)]):
        assert_same(nd.einsum("ab,bc,cd,d", *hosts, optimize=optimize), expected)
    chain = [small_numbers((3, 3), "float64", it) for it in range(30)]
    letters = "abcdefghijklmnopqrstuvwxyzABCDE"
    subscripts = ",".join(letters[it : it + 2] for it in range(30)) + "->aE"
    assert_same(nd.einsum(subscripts, *chain), np.linalg.multi_dot(chain))


@pytest.mark.parametrize(
    ("subscripts", "message"),
    [
        ("ij,ik->jk,", "must be letters"),
        ("ij", "1 terms for 2 operands"),
        ("ijk,jk", "'ijk' does not match an operand of 2 axes"),
        ("ij,ij", "'i' has sizes 2 and 3"),
        ("ii,jk", "'i' has sizes 2 and 3"),
        ("ij,jk->ii", "repeats 'i'"),
        ("ij,jk->z", "no operand has the output's 'z'"),
        ("i...,jk->ik", "the output needs '...'"),
    ],
)
def test_bad_subscripts_are_named(cpu, subscripts, message):
    with pytest.raises(ValueError, match=message):
        nd.einsum(subscripts, nd.ones((2, 3)), nd.ones((3, 4)))


@pytest.mark.parametrize("subscripts", ["bik,bjk->bij", "bik,bjk->bji"])
def test_a_thin_product_of_factors_that_both_lie_along_the_sum(cpu, subscripts):
    random = np.random.default_rng(0)
    a, b = (random.integers(-9, 10, (2, rows, 37)).astype("float32") for rows in (4099, 21))
    for order in "KC":
        result = nd.einsum(subscripts, nd.asarray(a), nd.asarray(b), order=order)
        np.testing.assert_array_equal(result, np.einsum(subscripts, a, b))
