"""What the differential test compares ndgpu with: NumPy and SciPy, made deterministic.

Where their documentation leaves part of a result unspecified, a reference selects the valid result
that ndgpu gives for short operands, or a normalizer removes that part from both results.
"""

import numpy as np
import scipy.signal
import scipy.special


class Namespace:
    """A module or class with some of its attributes replaced."""

    def __init__(self, base, **replacements):
        self._base = base
        vars(self).update(replacements)

    def __getattr__(self, name):
        return getattr(self._base, name)


class CheckedUfunc(Namespace):
    """NumPy's `at` can crash if `b` does not broadcast to the selection."""

    def __call__(self, *operands, **options):
        return self._base(*operands, **options)

    def at(self, a, indices, b):
        np.broadcast_to(b, np.shape(a[indices]))
        self._base.at(a, indices, b)


def sort_stably(function):
    def call(a, axis=-1, kind=None, stable=True, descending=False, out=None):
        if out is not None or descending:
            raise TypeError("NumPy 2.4 takes neither out nor descending")
        return function(a, axis, kind="stable")

    return call


def partition_by_sorting(partition, sort):
    def call(a, kth, axis=-1):
        partition(a, kth, axis)  # It validates the arguments.
        return sort(a, axis, kind="stable")

    return call


def choose_into(a, choices, mode="raise", out=None):
    """NumPy's `choose` can crash if `out` is not contiguous."""
    result = np.choose(a, choices, mode=mode)
    if out is None:
        return result
    np.copyto(out, result)
    return out


def select_top_k(a, k, axis=-1, mode="largest", sorted=True):
    a, axis = (np.ravel(a), 0) if axis is None else (np.asarray(a), axis)
    if not 0 <= k <= a.shape[axis] or np.isnan(a).any():
        raise ValueError("k must be within the axis, and NaNs are tested separately")
    ranks = np.unique(a, return_inverse=True)[1]
    order = np.argsort(-ranks if mode == "largest" else ranks, axis, kind="stable")
    indices = order.take(range(k), axis)
    return np.take_along_axis(a, indices, axis), indices


def accumulate_with(ufunc):
    return lambda x, axis=None: ufunc.accumulate(x, axis=axis)


def extract_patches(x, patch_shape, steps=None):
    windows = np.lib.stride_tricks.sliding_window_view(x, patch_shape)
    steps = np.reshape([1] * np.ndim(x) if steps is None else steps, np.ndim(x))
    selected = windows[tuple(slice(None, None, it) for it in steps)]
    return np.array(selected.reshape(-1, *selected.shape[np.ndim(x) :]))


def inflate(x, steps):
    x, steps = np.asarray(x), np.reshape(steps, np.ndim(x))
    result = np.zeros(np.maximum((np.array(x.shape, int) - 1) * steps + 1, 0), x.dtype)
    result[tuple(slice(None, None, it) for it in steps)] = x
    return result


def check_uniqueness(function):
    def call(first, second, assume_unique=False, **options):
        if assume_unique and any(np.unique(it).size < np.size(it) for it in (first, second)):
            raise ValueError("with assume_unique, repeated elements give an unspecified result")
        return function(np.asarray(first), np.asarray(second), assume_unique, **options)

    return call


def interpolate(x, xp, fp, left=None, right=None, period=None):
    if period is not None and np.unique(np.asarray(xp, float) % period).size < np.size(xp):
        raise ValueError("the order of points that coincide modulo the period is unspecified")
    return np.interp(x, xp, fp, left, right, period)


def compare_all_pairs(element, test_elements, assume_unique=False, invert=False):
    """`isin`. Some paths of NumPy's compare uint64 with signed integers as floats."""
    return (element[..., None] == test_elements.ravel()).any(-1) != invert


def widen_operands(function, half_dtype="float32"):
    """SciPy's loops for float16 and narrow integers differ by function and by version."""

    def call(*operands, **options):
        typed = [it if isinstance(it, int | float | complex) else np.asarray(it) for it in operands]
        dtype = np.result_type(*typed, 1.0)
        dtype = half_dtype if dtype == "float16" else dtype
        return function(*[np.asarray(it, dtype) for it in typed], **options)

    return call


def compute_zeta(x, q=None, out=None):
    return widen_operands(scipy.special.zeta)(*([x] if q is None else [x, q]), out=out)


# In SciPy's array API mode, which other tests turn on, the public names are not the ufuncs.
SPECIAL_FUNCTIONS = {
    name: widen_operands(it)
    for name, it in vars(scipy.special._ufuncs).items()
    if isinstance(it, np.ufunc)
}

REFERENCES = {
    "xp": Namespace(
        np,
        **{name: CheckedUfunc(it) for name, it in vars(np).items() if isinstance(it, np.ufunc)},
        argpartition=partition_by_sorting(np.argpartition, np.argsort),
        argsort=sort_stably(np.argsort),
        choose=choose_into,
        cumulative_max=accumulate_with(np.maximum),
        cumulative_min=accumulate_with(np.minimum),
        empty=np.zeros,
        empty_like=np.zeros_like,
        extract_patches=extract_patches,
        fix=np.trunc,  # NumPy 2.5 deprecates it in favour of this.
        i0=widen_operands(np.i0),
        inflate=inflate,
        interp=interpolate,
        intersect1d=check_uniqueness(np.intersect1d),
        isin=check_uniqueness(compare_all_pairs),
        partition=partition_by_sorting(np.partition, np.sort),
        setdiff1d=check_uniqueness(np.setdiff1d),
        setxor1d=check_uniqueness(np.setxor1d),
        top_k=select_top_k,
        union1d=lambda ar1, ar2: np.union1d(np.asarray(ar1), np.asarray(ar2)),
        unique_values=lambda x: np.sort(np.unique_values(x)),
    ),
    "Array": Namespace(
        np.ndarray,
        argpartition=partition_by_sorting(np.argpartition, np.argsort),
        argsort=sort_stably(np.argsort),
        choose=choose_into,
        partition=partition_by_sorting(np.partition, np.ndarray.sort),
    ),
    "special": Namespace(
        scipy.special,
        **SPECIAL_FUNCTIONS,
        digamma=SPECIAL_FUNCTIONS["psi"],
        lgamma=SPECIAL_FUNCTIONS["gammaln"],
        log_softmax=widen_operands(scipy.special.log_softmax, "float16"),
        polygamma=lambda n, x: scipy.special.polygamma(
            *[np.asarray(it) * np.float64(1) for it in (n, x)]
        ),
        rsqrt=widen_operands(lambda x: 1 / np.sqrt(x), "float16"),
        sigmoid=SPECIAL_FUNCTIONS["expit"],
        softmax=widen_operands(scipy.special.softmax, "float16"),
        zeta=compute_zeta,
    ),
    "random": np.random,
    "signal": scipy.signal,
}


def multiply_factors(left, diagonal, right):
    count = diagonal.shape[-1]
    return (left[..., :count] * diagonal[..., None, :]) @ right[..., :count, :]


def normalize_eigenvalues(values):
    """Their order is unspecified, and NumPy before 2.5 gives real ones a real dtype."""
    return np.sort(values.real), np.sort(values.imag)


def normalize_eig(result):
    values, vectors = result
    return *normalize_eigenvalues(values), multiply_factors(
        vectors, values, np.linalg.inv(vectors)
    ).real


def normalize_eigh(result):
    return result[0], multiply_factors(result[1], result[0], result[1].conj().mT)


def normalize_svd(result):
    if isinstance(result, np.ndarray):
        return result
    return result[1], multiply_factors(*result), [it.shape for it in result]


def normalize_qr(result):
    return abs(result) if isinstance(result, np.ndarray) else (np.matmul(*result), result[0].shape)


# The signs and the order of factors are unspecified, so their products are compared.
NORMALIZERS = {
    "xp.linalg.eig": normalize_eig,
    "xp.linalg.eigh": normalize_eigh,
    "xp.linalg.eigvals": normalize_eigenvalues,
    "xp.linalg.qr": normalize_qr,
    "xp.linalg.svd": normalize_svd,
}


def normalize_random(result):
    """The numbers are not NumPy's, and a single one is a Python number there."""
    return np.zeros_like(result) if np.ndim(result) else 0


def get_normalizer(text):
    if text.startswith("random."):
        return normalize_random
    return NORMALIZERS.get(text, lambda it: it)
