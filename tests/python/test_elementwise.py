"""Every elementwise function, on every dtype, against NumPy."""

import itertools
import operator

import ndgpu as nd
import numpy as np
import pytest
from helpers import (
    COMPLEXES,
    DTYPES,
    INTEGERS,
    REALS,
    arrays,
    assert_close,
    assert_same,
    comparable,
    hard_values,
    random_array,
    sample,
)

ROUNDED = """acos acosh asin asinh atan atanh cos cosh exp expm1 log log10 log1p log2 sin sinh tan
    tanh atan2 hypot logaddexp pow""".split()
UNARY = (
    ROUNDED[:18]
    + """abs bitwise_invert ceil conj floor imag isfinite isinf isnan logical_not
    negative positive real reciprocal round sign signbit sqrt square trunc""".split()
)
BINARY = (
    ROUNDED[18:]
    + """add bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift
    bitwise_xor copysign divide equal floor_divide greater greater_equal less less_equal logical_and
    logical_or logical_xor maximum minimum multiply nextafter not_equal remainder
    subtract""".split()
)


def reference(name, *inputs):
    """NumPy's result. Its float32 loops stand in for bfloat16's, which another package supplies."""
    function = np.copy if name == "positive" else getattr(np, name)
    if name == "nextafter" or inputs[0].dtype != "bfloat16":
        return function(*inputs)
    result = function(*map(comparable, inputs))
    return result if result.dtype == bool else result.astype("bfloat16")


def check(name, actual, expected):
    if actual.dtype.name in COMPLEXES or name in ROUNDED or name == "abs":
        finite = np.isfinite(expected) if actual.dtype.name in COMPLEXES else np.True_
        floor = name == "logaddexp" or actual.dtype.name in COMPLEXES
        assert_close(nd.where(finite, actual, expected), expected, 16, floor, name)
        return
    assert_same(actual, expected, name)
    if actual.dtype.name in REALS and name not in ("maximum", "minimum", "nextafter"):
        zeros = expected == 0
        signs = np.signbit(comparable(actual)[zeros])
        assert (signs == np.signbit(comparable(expected)[zeros])).all(), name


def check_all(names, *inputs):
    """Records all of the functions before reading any, so that they share kernels."""
    results = {}
    for name in names:
        hosts = list(inputs)
        if name == "pow" and inputs[0].dtype.kind == "i":
            hosts[1] = np.maximum(hosts[1], 0)
        if name == "reciprocal" and inputs[0].dtype.kind in "biu":
            hosts[0] = hosts[0][hosts[0] != 0]
        try:
            expected = reference(name, *hosts)
        except TypeError:
            with pytest.raises(TypeError, match=name):
                getattr(nd, name)(*arrays(*hosts))
        else:
            results[name] = getattr(nd, name)(*arrays(*hosts)), expected
    for name, (actual, expected) in results.items():
        check(name, actual, expected)


@pytest.mark.parametrize("dtype", DTYPES)
def test_unary_functions_on_hard_values(device, dtype):
    check_all(UNARY, hard_values(dtype))


@pytest.mark.parametrize("dtype", DTYPES)
def test_binary_functions_on_every_pair_of_hard_values(device, dtype):
    values = hard_values(dtype)
    check_all(BINARY, values.repeat(len(values)), np.tile(values, len(values)))


def test_mixed_dtypes_promote_as_in_numpy(device):
    plain = [dtype for dtype in DTYPES if dtype != "bfloat16"]
    for first, second in sample(device, itertools.product(plain, plain), 4):
        inputs = random_array(50, first, 1), random_array(50, second, 2)
        check_all([name for name in BINARY if name != "pow"], *inputs)


def test_bfloat16_promotes_as_in_numpy(cpu):
    for other in DTYPES:
        a, b = random_array(9, "bfloat16"), random_array(9, other)
        assert_same(nd.asarray(a) + nd.asarray(b), a + b, other)


@pytest.mark.parametrize(
    "scalar",
    [True, 3, 2.5, 1j, np.int8(3), np.uint64(3), np.float32(2.5), np.float64(2.5)],
    ids=repr,
)
def test_scalars_promote_as_in_numpy(cpu, scalar):
    for dtype in set(DTYPES) - {"bfloat16"}:
        x = random_array(7, dtype)
        assert_same(nd.asarray(x) + scalar, x + scalar, dtype)
        assert_same(scalar * nd.asarray(x), scalar * x, dtype)
        assert nd.result_type(nd.asarray(x), scalar) == np.result_type(x, scalar)


def test_casts_between_every_two_dtypes(device):
    for source in sample(device, DTYPES, 5):
        host = random_array(200, source)
        host = abs(host * 100).astype(source) if source in REALS + COMPLEXES else host
        results = {target: nd.asarray(host).astype(target) for target in DTYPES}
        for target, actual in results.items():
            keeps_parts = target in COMPLEXES or target == "bool"
            assert_same(
                actual,
                (host if keeps_parts else comparable(host).real).astype(target),
                (source, target),
            )


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_every_16_bit_float_widens_and_every_tie_rounds_to_even(device, dtype):
    every = np.arange(1 << 16, dtype="uint16").view(dtype)
    wide = every.astype("float32")
    assert_same(nd.asarray(every).astype("float32"), wide)
    ties = wide[:-1] / 2 + wide[1:] / 2
    near = np.concatenate([ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
    assert_same(nd.asarray(near).astype(dtype), near.astype(dtype))


def test_float64_rounds_to_float16_once(device):
    just_above_a_tie = np.array([1 + 2.0**-11 + 2.0**-40])
    assert nd.asarray(just_above_a_tie).astype("float16").item() == 1 + 2.0**-10


def test_signed_and_unsigned_64_bit_integers_compare_exactly(device):
    a, b = hard_values("int64")[:, None], np.append(hard_values("uint64"), np.uint64(2**63 - 1))
    for compare in (operator.lt, operator.eq, operator.ge):
        assert_same(compare(*arrays(a, b)), compare(a, b))
        assert_same(compare(*arrays(b, a)), compare(b, a))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_comparing_with_an_integer_out_of_range_is_exact(cpu, dtype):
    x = hard_values(dtype)
    for bound, name in itertools.product([-1, 300, 2**63, -(2**70), 2**70], ["lt", "ne", "ge"]):
        assert_same(
            getattr(operator, name)(nd.asarray(x), bound), getattr(operator, name)(x, bound)
        )


@pytest.mark.parametrize(
    "name",
    "add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift lt le eq ne gt ge".split(),
)
def test_operators_take_arrays_numbers_and_lists_on_either_side(cpu, name):
    apply, a, b = getattr(operator, name), np.array([5, 6, 7]), np.array([1, 2, 3])
    for x, y in [arrays(a, b), (nd.asarray(a), b), (a, nd.asarray(b)), (a.tolist(), nd.asarray(b))]:
        assert_same(apply(x, y), apply(a, b))
    assert_same(apply(nd.asarray(a), 2), apply(a, 2))
    assert_same(apply(2, nd.asarray(a)), apply(2, a))
    if (in_place := getattr(operator, "i" + name.rstrip("_"), None)) and name != "truediv":
        x = nd.asarray(a)
        assert in_place(x, nd.asarray(b)) is x
        assert_same(x, apply(a, b))


def test_unary_operators_and_divmod(cpu):
    host = np.array([-7, 0, 5])
    for apply in (
        operator.neg,
        operator.pos,
        operator.invert,
        abs,
        lambda x: divmod(x, 3)[0],
        lambda x: divmod(x, 3)[1],
    ):
        assert_same(apply(nd.asarray(host)), apply(host))


def test_where_and_clip_broadcast(device):
    x, low = random_array((5, 7)), random_array(7, seed=1)
    a, b = arrays(x, low)
    results = [
        nd.where(a > 0, a, b),
        nd.where(b, 1, a),
        nd.clip(a, b, 0.5),
        a.clip(max=0),
        a.clip(0),
    ]
    expected = [
        np.where(x > 0, x, low),
        np.where(low, 1, x),
        np.clip(x, low, 0.5),
        x.clip(max=0),
        x.clip(0),
    ]
    for actual, wanted in zip(results, expected, strict=True):
        assert_same(actual, wanted)


def test_out_is_written_cast_and_returned(device):
    x, out = random_array(6), nd.zeros((2, 12))
    view = out[:, ::2]
    assert nd.multiply(nd.asarray(x), 3, out=view) is view
    expected = np.zeros((2, 12))
    expected[:, ::2] = x * 3
    assert_same(out, expected)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: nd.ones((3, 4)) + nd.ones(5), ValueError, r"add: shapes \(3, 4\) and \(5,\)"),
        (lambda: nd.ones(3, "uint8") + 256, OverflowError, "add: 256 is out of bounds for uint8"),
        (lambda: nd.add(nd.ones(3), 1, out=nd.ones(3, "int32")), TypeError, "float64.*int32"),
        (lambda: nd.add(nd.ones(3), 1, out=nd.ones(2)), ValueError, r"\(3,\).*\(2,\)"),
        (lambda: nd.add(nd.ones(3), 1, out=np.ones(3)), TypeError, "out: .*ndarray"),
        (lambda: nd.arange(3) ** -1, ValueError, "pow: integers.*negative"),
        (lambda: 2 ** nd.asarray([1, -1]), ValueError, "pow: integers.*negative"),
        (lambda: nd.ones(3) + "a", TypeError, "unsupported operand"),
        (lambda: nd.sin("a"), TypeError, "dtype: str"),
        (lambda: bool(nd.ones(2)), ValueError, r"bool: .*\(2,\)"),
    ],
)
def test_bad_operands_are_refused_by_the_call(cpu, call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_exact_functions_match_numpy_at_every_magnitude(dtype):
    random = np.random.default_rng(0)
    a, b = random.integers(0, 256, (2, 80_000), "uint8").view(dtype)
    near = (b * random.integers(-999, 999, len(b))).astype(dtype)
    powers = random.integers(-2200, 2200, len(a), "int32") // (8 if dtype == "float32" else 1)
    x, y, multiples, exponents = map(nd.asarray, (a, b, near, powers))
    np.testing.assert_array_equal(nd.ldexp(x, exponents), np.ldexp(a, powers))
    for actual, expected in zip(nd.frexp(x), np.frexp(a), strict=True):
        np.testing.assert_array_equal(actual[nd.isfinite(x)], expected[np.isfinite(a)])
    np.testing.assert_array_equal(nd.fmod(x, y), np.fmod(a, b))
    np.testing.assert_array_equal(nd.fmod(multiples, y), np.fmod(near, b))
    assert_same(x // y, a // b)
    assert_same(multiples // y, near // b)


@pytest.mark.parametrize("dtype", ["int8", "int32", "uint32", "int64", "uint64"])
@pytest.mark.parametrize("bits", [7, 31, 52, 54, 64])
def test_integer_division_is_exact_at_every_magnitude(dtype, bits):
    random, limits = np.random.default_rng(0), np.iinfo(dtype)
    low, high = max(-(2**bits), limits.min), min(2**bits, limits.max)
    a, b = random.integers(low, high, (2, 5000), dtype, endpoint=True)
    b = (b >> random.integers(0, limits.bits, len(b)).astype(dtype)) | 1
    a[:2], b[:2] = (low, high), np.array(-1).astype(dtype)
    for actual, expected in zip(divmod(nd.asarray(a), nd.asarray(b)), divmod(a, b), strict=True):
        np.testing.assert_array_equal(actual, expected)
