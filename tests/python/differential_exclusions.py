"""The calls that the differential test does not compare, and the refusals that it accepts.

Each rule gives its reason. None may hide a wrong value that NumPy specifies.
"""

import re
from math import prod

import numpy as np

FLOAT_LITERAL = re.compile(r"-?\b(?:\d+\.\d+(?:e[-+]\d+)?|inf|nan)\b")


def list_arrays(value):
    if isinstance(value, list):
        return [array for it in value for array in list_arrays(it)]
    return [value] if isinstance(value, np.ndarray) else []


def may_cast_out_of_range(trial):
    """Whether a float operand is outside an integer dtype that the call may cast it to.

    That is undefined in C, and so in NumPy, which warns only about some such casts.
    """
    floats = [float(it) for it in FLOAT_LITERAL.findall(trial.format_program())]
    if trial.result_without_out.dtype.kind == "f":
        floats += trial.result_without_out.ravel().tolist()
    dtypes = re.findall(r"'(u?int\d+)'", trial.call)
    dtypes += [
        it.dtype
        for it in list_arrays(trial.expected.host_result)
        if it.dtype != "int64" or "out=" in trial.call
    ]
    if trial.expected.result is None:  # It writes to an operand.
        dtypes += [it.dtype for it in trial.expected.host_variables]
    limits = [np.iinfo(it) for it in dtypes if np.dtype(it).kind in "iu"]
    return any(not it.min <= value <= it.max for it in limits for value in floats)


def matches_program(pattern):
    return lambda trial: re.search(pattern, trial.format_program(), re.DOTALL)


def has_narrower_integer_output(trial):
    dtype = trial.expected.host_result.dtype
    return dtype.kind in "biu" and not np.can_cast(trial.result_without_out.dtype, dtype)


def matches_result(predicate):
    return lambda trial: predicate(trial.expected.host_result)


def has_integer_loop(trial):
    result = trial.result_without_out if "out=" in trial.call else trial.expected.host_result
    return result.dtype.kind in "iu"


def may_overflow_at(trial):
    """`ufunc.at` casts float results without a warning. Those out of range give the minimum."""
    destination = trial.expected.host_variables[0]
    if destination.dtype.kind not in "iu":
        return False
    if destination.dtype == "uint64" and matches_program(r"-\d")(trial):
        return True
    return np.iinfo(destination.dtype).min in destination and matches_program(r"\d{10}")(trial)


has_non_finite_operand = matches_program(r"\b(inf|nan)\b")
has_large_integer = matches_program(r"\b\d{17,}\b")

# Each rule is a pattern for the call's text, and perhaps a further condition.
UNSPECIFIED = [
    # Casts of floats that an integer dtype cannot hold. The reciprocal of 0 is one.
    (r"", may_cast_out_of_range),
    (r"\.at\(", may_overflow_at),
    (r"reciprocal", has_integer_loop,
        matches_program(r"\b(0|False)\b|dtype=|range")),
    # A cast to an integer exposes the last bit of `pow`.
    (r"(log|geom)space.*dtype='(u?int|bool)",),
    # Rounding errors grow at each step.
    (r"pow\.accumulate", lambda trial: max(trial.shape) > 2),
    # Where an infinity arises, and which outputs it makes NaN, depends on the algorithm.
    (r"(sum|prod|mean|var|std|reduce|accumulate|trace)\(.*dtype='float16'",
        matches_result(lambda it: not np.isfinite(it).all())),
    (r"reduce.*out=", matches_result(lambda it: it.dtype == "float16" and np.isinf(it).any())),
    (r"fft\.\w*fft[2n]?\(|averaged_inverted_cdf|geomspace", has_non_finite_operand),
    # The period makes a NaN of an infinite `xp`, which is then not increasing.
    (r"interp.*period", has_non_finite_operand),
    # An unstable sort numbers the NaNs that stay distinct.
    (r"unique_inverse|return_inverse=True.*equal_nan=False", has_non_finite_operand),
    # Intermediate results may or may not pass through `out`, according to NumPy's buffering.
    (r"(min|max|mean|median|var|std|tile|reduce|accumulate)\(.*out=", has_narrower_integer_output),
    (r"reduce.*dtype=.*out=", matches_result(lambda it: it.dtype.kind in "biu")),
    (r"nan(mean|var|std).*dtype='(u?int|bool).*out=",),
]  # fmt: skip

NUMPY_DEFECTS = [
    # With AVX-512 these reductions combine the first element with each of the others.
    (r"(arctan2|pow)\.reduce", lambda trial: prod(trial.shape) + ("initial" in trial.call) > 2),
    # Some of its paths compare uint64 with signed integers as floats, and others exactly.
    (r"intersect1d|setdiff1d", has_large_integer),
    # It writes wrong values to a strided `out`, or to one that is larger than the operand.
    (r"(is(nan|inf|finite)|signbit|vecmat|matvec)\(.*out=x\d+[.[]|fft\..* s=.*out=",),
    # It ignores `out`, or `dtype` and `order` where the result is a view.
    (r"(hfft|ifft2|irfft2)\(.*out=|einsum\('[^,]*',.*(dtype|order)=",),
    # If there is nothing to compute, it returns the operand itself.
    (r"fft[2n]\(", lambda trial: not trial.shape or "axes=()" in trial.call),
    (r"\.diff\(.*\bn=[^,]*0|matrix_power\(.*\b1\)?(\[\(\)\])?, \)",),
    (r"lexsort", matches_result(lambda it: it.ndim == 0)),
    # The dtype is an accident: of an empty list, an integer `q`, a Python integer that is taken as
    # float16, or a first slice of NaNs.
    (r"(dot|inner)\(.*((?<![\w\]])\[\]|(?<!\[)\(\)|range\(0)|ldexp\(-?\d+,",),
    (r"quantile.*ed_inverted_cdf", matches_result(lambda it: it.dtype.kind != "f")),
    (r"nanquantile|nanpercentile", matches_result(lambda it: np.isnan(it.flat[:1]).all())),
    (r"concat.*axis=None", lambda trial: not trial.shape),
    # A Python number overflows to float16 before the comparison.
    (r"close", matches_program(r"float16"), matches_program(r"\d{5}|e\+")),
    # Unlike `minimum`, to which it is documented as equal, it can ignore a NaN imaginary part.
    (r"clip", matches_program(r"complex\(1.0, nan")),
    # BLAS skips a product with the scalar 0, whatever the other factor.
    (r"dot|inner", has_non_finite_operand, matches_result(lambda it: not it.any())),
    # It reads past a `b` that broadcasts against the indices.
    (r"\.at\(.*\.\.\., \)",),
    # The result of an empty operand loses the axes of `q`, or has an integer dtype.
    (r"nanquantile|nanpercentile|bincount.*weights", lambda trial: 0 in trial.shape),
    (r"pinv", matches_result(lambda it: it.size == 0)),
    # SciPy's series overflows to NaN for a huge exponent, where the sum is 0.
    (r"zeta.*q=", matches_program(r"\binf\b|e\+|\d{4}")),
]  # fmt: skip


def is_excluded(trial):
    return any(
        re.search(pattern, trial.call) and all(applies(trial) for applies in conditions)
        for pattern, *conditions in UNSPECIFIED + NUMPY_DEFECTS
    )


# A pattern for the call's text, and one for the error that ndgpu may raise instead of a result.
REFUSALS = [
    (r"", r"not supported"),
    # A scalar that the array's dtype cannot hold, which NumPy wraps in some functions.
    (r"", r"OverflowError.* is out of bounds for "),
    # NumPy truncates into such an output, after some terms or after all of them.
    (r"out=", r"TypeError.*cannot cast the (\w+ )?result"),
    (r"\.at\(", r"TypeError.*the complex\d+ result of \w+ cannot be stored"),
    # NumPy casts these arguments although they lose their values.
    (r"initial=", r"TypeError.*a complex number cannot be stored"),
    (r"dtype='bool'.*unsafe", r"TypeError.*not defined for"),
    (r"einsum.*optimize", r"TypeError.*cannot cast an operand"),
    # The special functions are real.
    (r"special\.", r"TypeError.*not defined for complex"),
    # NumPy accepts these as one axis only because of how it calls its own functions.
    (
        r"axis=\((-?\d,)?\)|(accumulate|cross).*axis=None",
        r"TypeError.*cannot be interpreted as an integer",
    ),
    (r"squeeze", r"AxisError.* for 0 axes"),
    # NumPy takes None for a flag, ignores strides, returns NaN or writes to its own array here.
    (r"astype.*copy=None", r"TypeError"),
    (r"view", r"ValueError.*whole elements"),
    (r"norm", r"LinAlgError.*an infinity or a NaN"),
    (r"nan_to_num", r"TypeError.*must be an ndgpu array"),
    # NumPy skips its checks for these empty operands.
    (r"convolve2d|interp|insert|cov", r"ValueError.*(\(0,|, 0\)|weights must be)"),
    (r"setitem.*flat", r"IndexError"),
    (r"\[|setitem|\.at\(", r"IndexError.*has no elements to index"),
    (r"integers.*size=", r"ValueError.*broadcast"),
    (r"permutation", r"ValueError.*, not -\d"),
    (r"where=(deque\()?(\[\]|\(\))", r"TypeError.*must be a bool mask"),
    (r"as_strided", r"ValueError.*the 0 bytes"),
    (r"fftfreq", r"ValueError.*length 0"),
]


def is_documented_refusal(call, error):
    return any(re.search(pattern, call) and re.search(it, repr(error)) for pattern, it in REFUSALS)
