"""Maps, reductions and scans by users' snippets."""

import ndgpu as nd
import numpy as np
import pytest
from helpers import arrays, assert_close, assert_same, measured, random_array

GAP = nd.ElementwiseKernel("T x, T y", "T z", "z = (x - y) * (x - y)", "gap")
NORM = nd.ReductionKernel("T x", "T y", "x * x", "a + b", "y = sqrt(a)", 0, "norm")
FILL = nd.ScanKernel("T x", "T y", "x", "b != 0 ? b : a", 0, "fill")


def test_a_map_broadcasts_over_any_strides(compiling, either_way):
    a, b = random_array((300, 301)), random_array((1, 600))
    x, y = arrays(a, b)
    assert_same(GAP(x.T, y[:, ::-2]), (a.T - b[:, ::-2]) ** 2)
    assert_same(GAP(x[0], 2), (a[0] - 2) ** 2)
    assert_same(GAP(nd.arange(3), [0.5]), np.array([0.25, 0.25, 2.25]))
    assert GAP(x[:0], 1).shape == (0, 301)


def test_snippets_fuse_with_their_neighbours(compiling):
    a = random_array((200, 500))
    x = nd.asarray(a)
    with measured() as rise:
        y = x / NORM(GAP(x + 1, x * 3) + 2, axis=1, keepdims=True)
        nd.eval(y)
    assert rise["launches"] == 1
    assert_close(y, a / np.linalg.norm((a + 1 - a * 3) ** 2 + 2, axis=1, keepdims=True), 16)
    with measured() as rise:
        nd.eval(GAP(x, x[0]) @ x[:24].T * 2)
    assert rise["peak_bytes"] < 2 * a.nbytes


def test_many_inputs_and_outputs_are_one_kernel(compiling):
    kernel = nd.ElementwiseKernel(
        "T a, T b, T c, int8 d, float64 e", "T sum, bool odd, float16 half_",
        "sum = a + b + c + d; odd = (i & 1) * 256; half_ = e / 3",
    )  # fmt: skip
    x = nd.arange(6, dtype="int32").reshape(3, 2).T
    nd.eval(x)
    with measured() as rise:
        nd.eval(*(results := kernel(x, x, 10, True, 1.0)))
    assert rise["launches"] == 1
    assert_same(results[0], np.asarray(x) * 2 + 11)
    assert results[1].tolist() == [[False, True, False], [True, False, True]]
    assert_same(results[2], np.full((2, 3), 1 / 3, "float16"))


def test_outputs_that_are_given_start_as_they_are(compiling):
    x = nd.arange(100_000)
    nd.ElementwiseKernel("T x", "T y", "if (x % 2) y += x")(x[:-1], x[1:])
    host = np.arange(100_000)
    host[1:] += host[:-1] * (host[:-1] % 2)
    assert_same(x, host)
    assert nd.ElementwiseKernel("", "int32 y", "y = i * i")(shape=3).tolist() == [0, 1, 4]


def test_preambles_do_not_meet_when_kernels_fuse(compiling):
    def scaling(by):
        preamble = f"""#define BY {by}
        typedef struct {{ T by; }} Scale;
        TABLE float table[] = {{BY, 0}};
        FN T scaled(T x) {{ Scale it = {{table[0]}}; return it.by * x; }}"""
        return nd.ElementwiseKernel("T x", "T y", "y = scaled(x)", preamble=preamble)

    assert scaling(2)(scaling(3)(nd.arange(3)) * 1.0).tolist() == [0, 6, 12]


def test_a_snippet_sees_only_real_elements(compiling):
    """The loop is bounded, but would count to its bound on the padding past the last element."""
    steps = nd.ElementwiseKernel(
        "int32 x", "int32 n", "while (x != 1 && n < 1000) { x = x % 2 ? 3 * x + 1 : x / 2; ++n; }"
    )
    assert int(steps(nd.asarray(np.full(70_001, 27, "int32"))).sum()) == 111 * 70_001


def test_halves_compute_in_float32_and_complex_numbers_by_formulas(compiling):
    ratio = nd.ElementwiseKernel("T x", "T y", "y = x * x / x")
    assert ratio(nd.asarray([300], "float16")).tolist() == [300]
    z = random_array(5, "complex64")
    total = nd.ReductionKernel("T x", "T y", "CALL(T, conj)(x)", "CALL(T, add)(a, b)", "y = a", 0)
    assert_close(total(nd.asarray(z)), z.conj().sum(), floor=1)


@pytest.mark.parametrize("axis", [None, 0, 1, (0, 2)])
def test_a_reduction_takes_any_axes(compiling, axis):
    host = random_array((3, 50_001, 2), "float64")
    assert_close(NORM(nd.asarray(host), axis=axis), np.sqrt((host**2).sum(axis)), 64)


def test_a_reduction_of_nothing_is_its_identity(compiling):
    gcd = nd.ReductionKernel("T x, T k", "T y", "x * k", "CALL(T, gcd)(a, b)", "y = a + 1", 0)
    assert gcd(nd.asarray([[12, 18], [5, 0]]), 2, axis=1).tolist() == [13, 11]
    assert int(gcd(nd.zeros(0, "int64"), 2)) == 1


@pytest.mark.parametrize(
    ("shape", "axis"), [((300_001,), 0), ((70, 1003), 1), ((5000, 6), 0), ((4, 1), 1)]
)
def test_a_scan_takes_its_terms_in_order(compiling, shape, axis):
    rng = np.random.default_rng(0)
    host = rng.integers(1, 1000, shape, "int32") * (rng.random(shape) < 0.02)
    places = np.indices(shape)[axis] * (host != 0)
    expected = np.take_along_axis(host, np.maximum.accumulate(places, axis), axis)
    assert_same(FILL(nd.asarray(host), axis=axis), expected)


def test_a_scan_solves_a_recurrence(compiling):
    step = nd.ScanKernel(
        "float64 k, float64 c", "complex128 y", "make_complex128(k, c)",
        "make_complex128(a.re * b.re, a.im * b.re + b.im)", 1,
    )  # fmt: skip
    terms, state, expected = random_array(3000, "float64"), 0, []
    for term in terms:
        expected.append(state := 0.9 * state + term)
    assert_close(step(0.9, nd.asarray(terms)).imag, np.array(expected), 64, floor=1)


def test_a_mistake_is_the_error_of_its_own_call(compiling):
    x = nd.arange(3.0)
    pending = x + 1
    with pytest.raises(RuntimeError, match=r"(?s)typo: does not compile .* line 2:\s+y = oops"):
        nd.ElementwiseKernel("T x", "T y", "y = x;\ny = oops", "typo")(x)
    for call, error, message in [
        (lambda: GAP(x), TypeError, "gap: takes 2 inputs"),
        (lambda: GAP(x, nd.ones(2)), ValueError, r"shapes \(3,\) and \(2,\)"),
        (lambda: GAP(x, x, nd.arange(3)), TypeError, "cannot cast"),
        (lambda: nd.ElementwiseKernel("int32 x", "int32 y", "")(x), TypeError, "x takes int32"),
        (lambda: nd.ElementwiseKernel("T x", "U y", "")(x), TypeError, "what U is"),
        (lambda: nd.ElementwiseKernel("raw T x", "T y", ""), TypeError, "the type of x"),
        (lambda: nd.ElementwiseKernel("T x", "T y", "", 'a"b'), ValueError, "not a C identifier"),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert pending.tolist() == [1, 2, 3]
