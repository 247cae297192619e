"""Finds every public function, and derives random calls of it from its parameters' names.

A new function needs nothing here unless it has a new optional parameter, which goes in
`BY_PARAMETER`, or no counterpart in NumPy or SciPy, which goes in `REFERENCES`.
"""

import inspect
import math
from dataclasses import dataclass

import ndgpu as nd
import numpy as np
from differential_operands import DTYPES, OperandSource

# By their names in a call's source text.
MODULES = {
    "xp": nd,
    "xp.linalg": nd.linalg,
    "xp.fft": nd.fft,
    "xp.lib.stride_tricks": nd.lib.stride_tricks,
    "special": nd.special,
    "signal": nd.signal,
}

# They handle devices, files, settings and other libraries, and compute no values.
EXCLUDED = """
    adopt_opencl_queue advise capture checking copy_async default_device device devices doctor
    einsum_path empty_pinned empty_unified errstate eval exclusive explain from_dlpack
    from_ipc_handle from_pyopencl frombuffer fromfile fusion genfromtxt host_view interpreting
    is_unified load loadtxt native_handles occupancy prefetch profile replay reset_peak_bytes
    resources save savez savez_compressed savetxt set_default_device set_fusion set_interpreting
    seterr stats synchronize take_findings timeit to_device to_ipc_handle to_numpy to_pyopencl
    tofile
"""
# NumPy lacks the first, and the others return no array.
EXCLUDED_GENERATOR_METHODS = {"bits", "shuffle", "spawn"}
# Submodules import these for their own use.
IMPORTED_NAMES = {"asarray", "missing", "ndim", "shape", "size"}


def choose_from(*options):
    return lambda source: repr(source.choice(options))


def draw_dtype(source):
    return repr(source.choice(DTYPES))


def draw_first(source):
    return source.draw_operand(source.shape, source.dtype)


def draw_destination(source):
    return source.draw_array(is_output=True)


def draw_list(source, draw_item=None, count=None):
    draw_item = draw_item or (lambda: source.draw_operand(source.shape))
    items = "".join(f"{draw_item()}, " for _ in range(count or source.randint(1, 3)))
    return source.choice([f"[{items}]", f"({items})"])


def draw_arrays(source):
    return source.draw_array() if source.draw_bool(0.15) else draw_list(source)


def draw_any_axes(source):
    return source.choice([source.draw_axis] * 3 + [source.draw_axes, lambda: "None"])()


def draw_vector(source, **options):
    return source.draw_operand((source.draw_extent(),), **options)


def draw_increasing(source, count):
    """Values in strictly ascending order."""
    dtype = source.draw_related_dtype()
    values = np.unique(np.array(source.draw_values(4 * count, dtype), dtype))
    values = values[values == values].tolist()
    if len(values) < count:
        return f"range({count})"
    values = [values[it] for it in sorted(source.sample(range(len(values)), count))]
    return source.format_operand(values, (count,), dtype, is_exact=True)


def draw_bins(source):
    if source.draw_bool():
        return source.draw_integer(1, 6)
    return draw_increasing(source, source.randint(2, 5))


def draw_range(source):
    return source.choice(
        ["(0, 4)", "[-1.5, 2.25]", "(1, 1)", "np.float32([0.1, 5])", "(-100, 127)"]
    )


def draw_fractions(scale):
    def draw(source):
        shape = source.choice([(), (), (1,), (3,), (2, 2)])
        dtype = source.choice(["float64", "float64", "float32", "int64"])
        options = [0, 1] if dtype == "int64" else [0.0, 0.125, 0.25, 0.5, 0.75, 1.0]
        values = [source.choice(options) * scale for _ in range(math.prod(shape))]
        return source.format_operand(values, shape, dtype)

    return draw


def draw_new_shape(source):
    shape = source.sample(source.shape, len(source.shape))
    options = [shape, [-1], [1, *shape], [*shape[:1], -1], [math.prod(shape)]]
    return source.format_sequence(source.choice(options))


def draw_shape(source):
    return source.format_sequence(source.draw_shape()) if source.draw_bool(0.8) else "3"


def draw_regular_matrices(source):
    """Matrices with dominant and distinct diagonal elements, and so well conditioned."""
    rows = source.draw_extent() % 6
    shape = (*source.shape[:-2], rows, rows if source.draw_bool(0.7) else source.randint(1, 4))
    dtype = "int8" if source.dtype == "bool" else source.dtype
    host = np.reshape(source.draw_values(math.prod(shape), dtype, is_moderate=True), shape)
    diagonal = np.arange(min(shape[-2:]))
    host[..., diagonal, diagonal] = 40 + 20 * diagonal
    return source.format_operand(host.ravel().tolist(), shape, dtype, is_exact=True)


def draw_matrices(source):
    """They may be singular."""
    if source.draw_bool():
        return draw_regular_matrices(source)
    return source.draw_operand(source.shape, source.dtype, is_moderate=True)


def draw_weights(source):
    shape = source.shape if source.draw_bool(0.7) else (source.draw_extent(),)
    return source.draw_operand(shape, is_moderate=True)


def draw_counts(source):
    return source.draw_indices((source.draw_extent(),), 4, is_signed=False)


def draw_einsum_arguments(source):
    extents = dict(zip("ijk", [source.draw_extent() for _ in range(3)], strict=True))
    terms = [source.choices("ijk", k=source.randint(0, 3)) for _ in range(source.randint(1, 3))]
    labels = sorted({it for term in terms for it in term})
    output = "->" + "".join(source.sample(labels, source.randint(0, len(labels))))
    subscripts = ",".join(map("".join, terms)) + output * source.draw_bool(0.7)
    shapes = [tuple(extents[it] % 6 for it in term) for term in terms]
    # An infinity in a sum of products gives a NaN or not, according to the order of contraction.
    operands = [source.draw_operand(it, is_moderate=len(terms) > 1) for it in shapes]
    return ", ".join([repr(subscripts), *operands])


def draw_spacings(source):
    count = source.choice([0, 1, 1, len(source.shape)])
    spacings = ["2", "0.5", "np.float32(0.25)", draw_increasing(source, source.draw_extent())]
    return f"*[{', '.join(source.choices(spacings, k=count))}]"


def draw_slice(source):
    start, stop = source.choice([(None, 4), (1, 5), (-1.5, 2), (3, 0), (0, 1)])
    return f"slice({start}, {stop}, {source.choice([None, 2, 0.5, -1, 3j, 1j])})"


def expand(table):
    """Gives each of the names in a key, which spaces separate, its own entry."""
    return {name: value for names, value in table.items() for name in names.split()}


# How to draw an argument, by "function.parameter" or else by "parameter". A required parameter
# that is in neither form is an array.
BY_PARAMETER = expand({
    "axis": draw_any_axes,
    "axis1 axis2 axisa axisb axisc choice.axis permutation.axis": OperandSource.draw_axis,
    "axes": lambda it: it.draw_axes(it.choice([None, 2, len(it.shape)])),
    "source destination": lambda it: it.draw_axes(2) if it.shape[1:] else it.draw_axis(),
    "dtype to from_ can_cast.from_": draw_dtype,
    "order": choose_from("C", "F", "A", "K", "f", None),
    "casting": choose_from("no", "equiv", "safe", "same_kind", "unsafe"),
    "copy": choose_from(True, False, None),
    "where": lambda it: it.draw_operand(dtype="bool"),
    "mask condition": OperandSource.draw_mask,
    "initial fill.value default nan posinf neginf left right": OperandSource.draw_scalar,
    "a_min a_max min max prepend append b y x": OperandSource.draw_operand,
    "digitize.right": choose_from(True, False),
    "shape new_shape dimensions": draw_shape,
    "reshape.shape": draw_new_shape,
    "broadcast_to.shape": lambda it: it.format_sequence((*[2] * it.randint(0, 1), *it.shape)),
    "unravel_index.shape dims": lambda it: it.draw_integers(4, 6, 2),
    "broadcast_shapes.shapes": lambda it: f"{it.shape}, {it.draw_related_shape()}",
    "as_strided.shape": choose_from((1,), (1, 1), ()),
    "strides": choose_from((0,), (0, 0)),
    "k offset decimals": lambda it: it.draw_integer(-3, 3),
    "N M n num minlength ndmin ndim ddof correction tril_indices.m triu_indices.m":
        lambda it: it.draw_integer(0, 5),
    "matrix_power.n": lambda it: it.draw_integer(-2, 4),
    "edge_order": choose_from(1, 2),
    "shift kth": lambda it: it.draw_integers(-3, 3),
    "reps": lambda it: it.draw_integers(0, 3),
    "s window_shape patch_shape steps": lambda it: it.draw_integers(1, 4),
    "arrays tup keys choices": draw_arrays,
    "arys args xi operands": lambda it: "*" + draw_list(it, it.draw_operand),
    "ix_.args": lambda it: "*" + draw_list(it, it.draw_indices),
    "block.arrays": lambda it: str(
        [["{}"] * it.randint(1, 2)] * it.randint(1, 2)).replace("'", "").format(
        *[it.draw_operand(it.shape) for _ in range(4)]),
    "condlist": lambda it: draw_list(it, it.draw_mask, 2),
    "choicelist": lambda it: draw_list(it, it.draw_operand, 2),
    "multi_index": lambda it: draw_list(it, lambda: it.draw_indices(it.shape, 4, False), 2),
    "indices ind": OperandSource.draw_indices,
    "delete.obj insert.obj":
        lambda it: it.draw_indices() if it.draw_bool(0.8) else "slice(1, None, 2)",
    "take_along_axis.indices put_along_axis.indices": lambda it: it.draw_indices(it.shape),
    "choose.a choose.self": lambda it: it.draw_indices(it.shape, 2, False),
    "bincount.x": lambda it: it.draw_indices(it.shape, 9, False),
    "ary": OperandSource.draw_array,  # NumPy takes the wrong extent from a nested list.
    "indices_or_sections": lambda it: it.draw_integers(-1, 4),
    "repeats": lambda it: draw_counts(it) if it.draw_bool() else it.draw_integer(0, 3),
    "compress.condition": lambda it: it.draw_mask((it.draw_extent(),)),
    "put.a put.self put_along_axis.arr putmask.a place.arr fill_diagonal.a dst at.a":
        draw_destination,
    "at.indices key": OperandSource.draw_key,
    "mode": choose_from("raise", "wrap", "clip"),
    "convolve.mode correlate.mode convolve2d.mode": choose_from("full", "same", "valid"),
    "convolve.method correlate.method": choose_from("direct"),
    "qr.mode": choose_from("reduced", "complete", "r"),
    "top_k.mode": choose_from("largest", "smallest"),
    "pad.mode": choose_from(*"""constant edge wrap reflect symmetric linear_ramp maximum minimum
        mean median""".split()),
    "pad_width": choose_from(1, 7, (2, 0), ((1, 3),), ((0, 1), (2, 6)), [[1], [2]], 0),
    "constant_values end_values": lambda it: it.draw_operand(it.choice([(), (2,)])),
    "method": choose_from(*"""linear lower higher nearest midpoint inverted_cdf hazen weibull
        averaged_inverted_cdf closest_observation interpolated_inverted_cdf median_unbiased
        normal_unbiased""".split()),
    "quantile.q nanquantile.q": draw_fractions(1),
    "percentile.q nanpercentile.q": draw_fractions(100),
    "zeta.q": OperandSource.draw_operand,
    "polygamma.n": lambda it: it.draw_indices(it.draw_related_shape(), 4, False),
    "kind": choose_from("stable", "mergesort", "quicksort"),
    "isdtype.kind": choose_from("integral", "real floating", "numeric", ("bool", "signed integer")),
    "isdtype.dtype": lambda it: f"np.dtype({draw_dtype(it)})",
    "side": choose_from("left", "right"),
    "searchsorted.a searchsorted.self": lambda it: draw_increasing(it, it.draw_extent()),
    "sorter": lambda it: f"xp.arange({it.draw_extent()})",
    "interp.xp": lambda it: draw_increasing(it, it.draw_extent()),
    "interp.fp polyval.p": draw_vector,
    "bins": draw_bins,
    "digitize.bins": lambda it: f"xp.asarray({draw_bins(it)})[::{it.choice([1, -1])}]",
    "range": draw_range,
    "histogram2d.range": choose_from([(0, 4), (-1.5, 2.25)], ((1, 1), (-100, 127))),
    "weights": draw_weights,
    "fweights aweights": draw_counts,
    "start stop": lambda it: it.draw_operand(it.choice([(), (), (), (2,), (3, 1)])),
    "arange.start arange.stop": choose_from(-3, 0, 7, 2.5, np.int16(200), np.float32(4), True),
    "step": choose_from(1, 2, -1, 0.25, -1.5, np.int8(3)),
    "base d dx period discont": choose_from(2, 3, 4, 0.5, 6.0),
    "rtol atol": choose_from(0, 0.3, 1e-3),
    "tol rcond matrix_rank.rtol pinv.rtol": choose_from(0.3, 1e-3),
    "ord cond.p": choose_from(None, 0, 1, 2, -1, -2, 3, 0.5, np.inf, -np.inf, "fro", "nuc"),
    "matrix_norm.ord": choose_from(1, 2, -1, -2, np.inf, -np.inf, "fro", "nuc"),
    "vector_norm.ord": choose_from(0, 1, 2, -1, 3, 0.5, np.inf, -np.inf),
    "norm": choose_from(None, "forward", "backward", "ortho"),
    "UPLO": choose_from("L", "U", "l"),
    "indexing": choose_from("xy", "ij"),
    "tensordot.axes": choose_from(0, 1, 2, (0, 0), (-1, 0), ([0, 1], [1, 0]), [[0], [-1]]),
    "einsum.operands": draw_einsum_arguments,
    "optimize": choose_from(False, True, "greedy"),
    "varargs": draw_spacings,
    "func1d": lambda it: it.choice(["xp.sum", "xp.cumsum", "xp.diag", "lambda line: line[:1] * 2"]),
    "function": lambda it: "lambda *indices: sum(indices) * 2",
    "iter": lambda it: f"iter(range({it.draw_extent()}))",
    "slices": lambda it: draw_slice(it) + f", {draw_slice(it)}" * it.randint(0, 1),
    "parts": lambda it: f"{it.draw_operand()}, {it.choice([draw_slice, draw_first])(it)}",
    "cholesky.a cond.x det.a eig.a eigvals.a inv.a matrix_power.a slogdet.a solve.a":
        draw_regular_matrices,
    "eigh.a eigvalsh.a lstsq.a pinv.a matrix_rank.A qr.a svd.a svdvals.x": draw_matrices,
    "solve.b lstsq.b": lambda it: it.draw_operand(is_moderate=True),
    "multi_dot.arrays": lambda it: draw_list(it, lambda: it.draw_operand(it.shape, None, True)),
    "low high loc scale mean sigma lam df gamma.shape standard_gamma.shape":
        OperandSource.draw_operand,
    "size": lambda it: it.choice([str(it.shape), it.draw_integer(0, 3), "None"]),
    "binomial.n": lambda it: it.draw_indices(it.draw_related_shape(), 9, False),
    "binomial.p": draw_fractions(1),
    "choice.p": lambda it: f"xp.full({it.draw_extent()}, 1 / {max(it.draw_extent(), 1)})",
    "cross.a cross.b": lambda it: it.draw_operand((*it.draw_related_shape()[1:], 3)),
})  # fmt: skip

# They are ndgpu's own, or select memory and not values.
IGNORED_PARAMETERS = {"device", "channels", "convolve.strides", "correlate.strides", "kwargs"}
IGNORED_PARAMETERS |= {"apply_along_axis.args"}

# The parameters of functions whose signatures do not give them.
SIGNATURES = {
    "where": lambda condition, x, y: None,
    "fromiter": lambda iter, dtype: None,
    "item": lambda self: None,
    "transpose": lambda a, axes=None: None,
    "ufunc1": lambda x, /, out=None, where=None, dtype=None, casting=None: None,
    "ufunc2": lambda x1, x2, /, out=None, where=None, dtype=None, casting=None: None,
    "at": lambda a, indices, b, /: None,
}

BINARY_OPERATORS = "+ - * / // % ** & | ^ << >> @".split()
COMPARISONS = "== != < <= > >=".split()
# Python's syntax on arrays. The fields are drawn as parameters of these names are.
EXPRESSIONS = [
    *(f"({{self}}) {it} ({{b}})" for it in BINARY_OPERATORS + COMPARISONS),
    *(f"({{b}}) {it} ({{self}})" for it in BINARY_OPERATORS + COMPARISONS),
    *(f"operator.i{it}({{dst}}, {{b}})" for it in """add sub mul truediv floordiv mod pow and or xor
        lshift rshift matmul""".split()),
    *(f"{it}({{self}})" for it in "- + ~ abs bool int float complex len list".split()),
    *(f"{{self}}.{it}" for it in "T mT real imag shape ndim size nbytes dtype".split()),
    "divmod({self}, {b})", "({initial}) in {self}", "{self}[{key}]", "{self}.flat[{indices}]",
    "operator.setitem({dst}, {key}, {b})", "operator.setitem({dst}.flat, {indices}, {b})",
    "xp.where({condition})", "xp.mgrid[{slices}]", "xp.ogrid[{slices}]", "xp.r_[{parts}]",
    "xp.c_[{parts}]",
]  # fmt: skip


@dataclass
class Function:
    """`text` is what precedes the arguments. `is_exact` says that no cancellation can occur."""

    text: str
    signature: inspect.Signature
    is_exact: bool = False

    @property
    def name(self):
        return self.text.rpartition(".")[2]

    def draw_argument(self, source, parameter, is_first):
        name = parameter.name
        draw = BY_PARAMETER.get(f"{self.name}.{name}")
        if is_first and self.text.startswith("Array."):
            text = (draw or draw_destination)(source)
            return f"xp.asarray({text})" if draw else text
        is_required = parameter.default is parameter.empty
        if draw is None and is_first and name in ("x", "y"):
            draw = draw_first
        draw = draw or BY_PARAMETER.get(name)
        if draw is None and is_required:
            draw = draw_first if is_first else OperandSource.draw_operand
        if draw is None and isinstance(parameter.default, bool):
            draw = choose_from(True, False)
        assert draw, f"{self.text}: BY_PARAMETER has no entry for the parameter {name!r}"
        return draw(source)

    def draw_call(self, source):
        """The call's text, in which `{out}` stands where an `out` argument can be added."""
        arguments = []
        parameters = self.signature.parameters
        probability = 1.2 / max(sum(it.default is not it.empty for it in parameters.values()), 2)
        for name, parameter in parameters.items():
            if name == "out" or {name, f"{self.name}.{name}"} & IGNORED_PARAMETERS:
                continue
            is_required = parameter.default is parameter.empty
            if is_required or source.draw_bool(probability):
                text = self.draw_argument(source, parameter, not arguments)
                arguments.append(text if is_required else f"{name}={text}")
        suffix = "{out}" if "out" in parameters else ""
        return f"{self.text}({''.join(f'{it}, ' for it in arguments)}{suffix})"


@dataclass
class Expression:
    text: str
    is_exact = False

    def draw_call(self, source):
        class Fields(dict):
            def __missing__(self, name):
                return source.draw_array() if name == "self" else BY_PARAMETER[name](source)

        return self.text.format_map(Fields())


def get_signature(name, function):
    if isinstance(function, nd.ufunc):
        name = f"ufunc{function.nin}"
    return inspect.signature(SIGNATURES.get(name, function))


def list_module_functions(prefix, module):
    seen = set()
    for name in dir(module):
        function = getattr(module, name)
        is_imported = getattr(function, "__module__", "ndgpu").partition(".")[0] != "ndgpu"
        if name.startswith("_") or not callable(function) or inspect.isclass(function):
            continue
        if is_imported or name in EXCLUDED.split() or (prefix != "xp" and name in IMPORTED_NAMES):
            continue
        is_ufunc = isinstance(function, nd.ufunc) and prefix == "xp"
        yield Function(f"{prefix}.{name}", get_signature(name, function), is_ufunc)
        if is_ufunc and function.nin == 2 and function.name not in seen:
            seen.add(function.name)
            for method in ("reduce", "accumulate", "outer", "at"):
                signature = get_signature(method, getattr(function, method))
                yield Function(f"{prefix}.{name}.{method}", signature)


def list_methods():
    for name, method in vars(nd.Array).items():
        if name.startswith("_") or not callable(method) or name in EXCLUDED.split():
            continue
        signature = get_signature(name, method)
        if "kwargs" in signature.parameters:  # It passes its arguments to the function.
            signature = get_signature(name, getattr(nd, name))
        yield Function(f"Array.{name}", signature)


def list_distributions():
    for name in vars(nd.random.Generator):
        if not name.startswith("_") and name not in EXCLUDED_GENERATOR_METHODS:
            signature = inspect.signature(getattr(np.random.default_rng(0), name))
            kept = [it for it in signature.parameters.values() if it.name not in ("method", "out")]
            yield Function(f"random.default_rng(0).{name}", inspect.Signature(kept))


def list_targets():
    """Every function, method and operator, by its text."""
    targets = [*list_methods(), *list_distributions(), *map(Expression, EXPRESSIONS)]
    for prefix, module in MODULES.items():
        targets += list_module_functions(prefix, module)
    return {it.text: it for it in targets}
