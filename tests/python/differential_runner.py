"""Runs random calls in ndgpu and in NumPy or SciPy, and reports those whose results differ.

As a script it tries more seeds than the test does: `differential_runner.py --seeds 1 20`.
"""

import argparse
import operator
import re
import sys
import warnings
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch

import ndgpu as nd
import numpy as np
from differential_calls import list_targets
from differential_exclusions import is_documented_refusal, is_excluded
from differential_operands import INTEGERS, OperandSource
from differential_references import REFERENCES, get_normalizer

PRODUCT = {
    "xp": nd,
    "Array": nd.Array,
    "random": nd.random,
    "special": nd.special,
    "signal": nd.signal,
}
COMMON_NAMES = {"np": np, "nan": np.nan, "inf": np.inf, "deque": deque, "operator": operator}
WIDER_FLOATS = {"float16": "float64", "float32": "float64", "complex64": "complex128"}
# NumPy's float result may have lost digits, or have wrapped in an integer intermediate. So an
# element is also accepted if NumPy gives it for operands of these dtypes.
WIDENINGS = [WIDER_FLOATS, WIDER_FLOATS | dict.fromkeys(INTEGERS, "float64")]
ATTEMPTS_PER_CALL = 60
NUMBER_LITERAL = re.compile(r"-?\b\d+(?:\.\d+)?(?:e[-+]\d+)?\b")


def copy_to_host(value):
    """`value`, with NumPy copies of its arrays and lists in place of its other sequences."""
    if isinstance(value, nd.Array | np.ndarray | np.generic):
        return np.array(value, order="C")
    if isinstance(value, np.iinfo | np.finfo):
        return repr(value)
    if isinstance(value, tuple | list | Iterator):
        return [copy_to_host(it) for it in value]
    return value


@dataclass
class Outcome:
    """A call's result, and the operands' base arrays after it."""

    result: object
    variables: dict

    def __post_init__(self):
        self.host_result = copy_to_host(self.result)
        self.host_variables = copy_to_host(list(self.variables.values()))


def evaluate_program(statements, call, namespaces, dtypes=None):
    def make_host_array(values, dtype):
        return np.array(values, dtype).astype((dtypes or {}).get(dtype, dtype))

    def make_array(values, dtype, shape):
        return namespaces["xp"].array(make_host_array(values, dtype).reshape(shape))

    variables = {}
    names = (
        COMMON_NAMES | namespaces | {"make_array": make_array, "make_host_array": make_host_array}
    )
    exec("\n".join(statements), names, variables)
    return Outcome(eval(call, names | variables), variables)


def evaluate_reference(statements, call, dtypes=None):
    """None if the reference rejects the call, or warns that its result is unspecified."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", RuntimeWarning)
        warnings.simplefilter("error", np.exceptions.ComplexWarning)
        warnings.filterwarnings("error", "invalid value encountered in cast")
        try:
            return evaluate_program(statements, call, REFERENCES, dtypes)
        except Exception:
            return None


def get_epsilon(dtype):
    """The relative tolerance for results that are computed in `dtype`."""
    if dtype.kind not in "fc":
        return 0.0
    return float(np.finfo(dtype).eps) * (4 if dtype == "float16" else 64)


def get_magnitude(value):
    """The largest finite magnitude in nested lists of arrays."""
    if isinstance(value, list):
        return max(map(get_magnitude, value), default=0.0)
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "iufc":
        return 0.0
    sizes = abs(value.astype("complex128"))
    return float(sizes[np.isfinite(sizes)].max(initial=0))


@dataclass
class Tolerance:
    """Floats may differ by `epsilon * (abs(expected) + scale)`, or by their dtype's epsilon."""

    epsilon: float
    scale: float

    def match_elements(self, actual, expected):
        if actual.dtype.kind not in "fc":
            return actual == expected
        epsilon = max(self.epsilon, get_epsilon(actual.dtype))
        atol = epsilon * max(self.scale, float(np.finfo(actual.dtype).tiny))
        matches = np.isclose(actual.astype(complex), expected.astype(complex), epsilon, atol, True)
        if actual.dtype.kind == "c":
            # Beside an infinite part, the other may still differ by rounding.
            matches |= self.match_elements(actual.real, expected.real) & self.match_elements(
                actual.imag, expected.imag
            )
        if actual.dtype.kind == "c" and self.scale:
            # Whether a complex sum of products is infinite or NaN depends on its order.
            matches |= ~np.isfinite(actual) & ~np.isfinite(expected)
        return matches

    def match(self, actual, expected, precise=None):
        """`precise` is the result in double precision, which is accepted for any element too."""
        if isinstance(expected, list):
            if not isinstance(actual, list) or len(actual) != len(expected):
                return False
            is_aligned = isinstance(precise, list) and len(precise) == len(expected)
            return all(map(self.match, actual, expected, precise if is_aligned else expected))
        if isinstance(expected, int | float | complex) or isinstance(actual, int | float | complex):
            actual, expected = np.asarray(actual), np.asarray(expected)
        if not isinstance(expected, np.ndarray):
            return actual == expected
        if not isinstance(actual, np.ndarray):
            return False
        if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
            return False
        matches = self.match_elements(actual, expected)
        if (
            np.shape(precise) == expected.shape
            and expected.dtype.kind in "fc"
            and precise is not None
        ):
            matches |= self.match_elements(actual, np.asarray(precise).astype(expected.dtype))
        return bool(matches.all())


def describe_aliasing(outcome):
    """Which operands change when the result is written to. None if it cannot be written."""
    result = outcome.result
    if not result.flags.writeable:
        return None
    result[...] = np.array(result) == 0
    pairs = zip(outcome.variables.items(), outcome.host_variables, strict=True)
    return [name for (name, it), old in pairs if np.array(it).tobytes() != old.tobytes()]


def describe_order(array):
    return array.flags.c_contiguous, array.flags.f_contiguous


@dataclass
class Trial:
    """One call that the reference accepts."""

    target: object
    shape: tuple
    statements: list
    call: str
    expected: Outcome
    result_without_out: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))

    def find_difference(self, actual):
        expected = self.expected
        normalize = get_normalizer(self.target.text)
        results = [copy_to_host(normalize(it.host_result)) for it in (actual, expected)]
        scale = 0.0
        if not self.target.is_exact:
            scale = get_magnitude([results[1], np.array([1, *self.list_literals()])])
        tolerance = Tolerance(get_epsilon(self.result_without_out.dtype), scale)
        pairs = [[results[0], actual.host_variables], [results[1], expected.host_variables]]
        if not tolerance.match(*pairs) and not any(
            tolerance.match(*pairs, [normalize(wide.host_result), wide.host_variables])
            for it in WIDENINGS
            if (wide := evaluate_reference(self.statements, self.call, it))
        ):
            index = int(tolerance.match(pairs[0][0], pairs[1][0]))
            subject = ["the result", "the operands"][index]
            return f"{subject}: {pairs[0][index]!r}\n  expected: {pairs[1][index]!r}"
        if not isinstance(expected.result, np.ndarray) or expected.result.size == 0:
            return None
        if re.search(r"\border=|contiguous|fortran", self.call):
            orders = describe_order(actual.result), describe_order(expected.result)
            if orders[0] != orders[1]:
                return f"contiguous in C and F order: {orders[0]}, expected {orders[1]}"
        changed = describe_aliasing(actual), describe_aliasing(expected)
        if None not in changed and changed[0] != changed[1]:
            return f"writing to the result changes {changed[0]}, expected {changed[1]}"
        return None

    def list_literals(self):
        return [float(it) for it in NUMBER_LITERAL.findall(self.format_program())]

    def format_program(self):
        used = [it for it in self.statements if re.search(rf"\b{it.split()[0]}\b", self.call)]
        return "\n".join([*used, self.call])


def draw_trial(target, seed):
    """None if the reference rejects the call or leaves its result unspecified."""
    source = OperandSource(seed)
    template = target.draw_call(source)
    call = template.replace("{out}", "")
    expected = evaluate_reference(source.statements, call)
    if expected is None:
        return None
    trial = Trial(target, source.shape, list(source.statements), call, expected)
    result = expected.host_result
    if "{out}" in template and isinstance(result, np.ndarray) and source.draw_bool(0.35):
        dtype = result.dtype.name if source.draw_bool(0.3) else source.draw_related_dtype()
        call = template.replace("{out}", f"out={source.draw_array(result.shape, dtype, True)}")
        if expected := evaluate_reference(source.statements, call):
            trial = Trial(target, source.shape, source.statements, call, expected, result)
    return None if is_excluded(trial) else trial


@dataclass
class Report:
    compared_count: int = 0
    failures: list = field(default_factory=list)


def compare_target(target, seed, call_count):
    """Draws calls until both libraries have evaluated `call_count` of them."""
    report = Report()
    for attempt in range(ATTEMPTS_PER_CALL * max(call_count, 10)):
        if report.compared_count == call_count:
            break
        with np.errstate(all="ignore", invalid="warn"), warnings.catch_warnings(action="ignore"):
            trial = draw_trial(target, f"{seed} {target.text} {attempt}")
            if trial is None:
                continue
            try:
                actual = evaluate_program(trial.statements, trial.call, PRODUCT)
            except Exception as error:
                if is_documented_refusal(trial.call, error):
                    continue
                difference = f"raised {error!r}\n  expected: {trial.expected.host_result!r}"
            else:
                difference = trial.find_difference(actual)
        report.compared_count += 1
        if difference:
            report.failures.append(f"{trial.format_program()}\n  {difference}")
    if report.compared_count < call_count:
        report.failures.append(
            f"{target.text}: only {report.compared_count} of {call_count} calls were compared"
        )
    return report


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(1, 1), metavar=("FIRST", "LAST"))
    parser.add_argument("--calls", type=int, default=40, help="for each function and seed")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--only", nargs="+", default=["*"], help="patterns such as 'xp.linalg.*'")
    options = parser.parse_args()
    compared_count = failure_count = 0
    with nd.device(options.device):
        for text, target in list_targets().items():
            if not any(fnmatch(text, it) for it in options.only):
                continue
            for seed in range(options.seeds[0], options.seeds[1] + 1):
                report = compare_target(target, seed, options.calls)
                compared_count += report.compared_count
                failure_count += len(report.failures)
                for failure in report.failures:
                    print(f"# {text}, seed {seed}\n{failure}\n", flush=True)
    print(f"{compared_count} calls were compared, and {failure_count} failed")
    return int(failure_count > 0 or compared_count == 0)


if __name__ == "__main__":
    sys.exit(main())
