"""Random operands for the differential test, as source text that NumPy and ndgpu both evaluate."""

import math
import random

import numpy as np

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
REALS = ["float16", "float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
# Real floats and int64 are the most used, so they are drawn most often.
DTYPES = ["bool", *INTEGERS, *REALS, *COMPLEXES, "int64", "uint64", "float32", *["float64"] * 3]
# Squares of these overflow, and short sums do so only in float16.
LARGE_MAGNITUDES = {"float16": 2.0**12, "float32": 2.0**100, "float64": 2.0**600}


def format_number(value):
    if isinstance(value, complex):
        return f"complex({value.real!r}, {value.imag!r})"
    return repr(value)


def format_nested(values, shape, brackets="[]"):
    """The literal of nested lists or tuples that hold `values` in C order."""
    if not shape:
        return format_number(values[0])
    step = len(values) // max(shape[0], 1)
    items = [format_nested(values[i * step :][:step], shape[1:], brackets) for i in range(shape[0])]
    return brackets[0] + "".join(f"{it}, " for it in items).rstrip() + brackets[1]


class OperandSource(random.Random):
    """Draws the operands of one call. Most share `shape` and `dtype`, so that they fit together.

    Each array is a view of a variable that `statements` defines, so writes to it can be checked.
    """

    def __init__(self, seed):
        super().__init__(seed)
        self.statements = []
        self.shape = self.draw_shape()
        self.dtype = self.choice(DTYPES)

    def draw_bool(self, probability=0.5):
        return self.random() < probability

    def draw_shape(self):
        if self.draw_bool(0.06):
            return (self.randint(66, 80),)  # Some functions change algorithm above 64 elements.
        rank = self.choice([0, 1, 1, 1, 2, 2, 2, 3])
        extents = [0, *[1] * 2, *[2, 3, 4, 5] * 4]
        if self.draw_bool(0.4):
            return (self.choice(extents),) * rank
        return tuple(self.choice(extents) for _ in range(rank))

    def draw_related_shape(self):
        """The call's shape, one that broadcasts to it, or an unrelated one."""
        kind = self.random()
        if kind < 0.55:
            return self.shape
        if kind < 0.85:
            suffix = self.shape[self.randint(0, len(self.shape)) :]
            return tuple(1 if self.draw_bool(0.2) else it for it in suffix)
        return self.draw_shape()

    def draw_related_dtype(self):
        return self.dtype if self.draw_bool() else self.choice(DTYPES)

    def draw_extent(self):
        return self.choice(self.shape or (1,))

    def draw_values(self, count, dtype, is_moderate=False):
        """Small multiples of 1/4, whose sums are exact, and unless `is_moderate` special values."""
        kind = 1 if is_moderate else self.random()
        if dtype == "bool":
            return [self.draw_bool() for _ in range(count)]
        if dtype in COMPLEXES:
            parts = self.draw_values(2 * count, "float32", is_moderate=True)
            values = [complex(*it) for it in zip(parts[::2], parts[1::2], strict=True)]
            special = [complex(math.nan, 1), complex(1, math.nan), 0j]
            return self.mix_values(values, special) if kind < 0.2 else values
        if dtype in REALS:
            values = [self.randint(-16, 24) / 4 for _ in range(count)]
            if kind < 0.3:
                return self.mix_values(values, [math.nan, math.inf, -math.inf, 0.0, -0.0])
            return [it * LARGE_MAGNITUDES[dtype] for it in values] if kind < 0.36 else values
        limits = np.iinfo(dtype)
        values = [self.randint(max(limits.min, -4), 7) for _ in range(count)]
        if kind < 0.35:
            near = [limits.max - 2, limits.max // 2 + 1, limits.min + 2, limits.max // 8]
            return self.mix_values(values, [it + step for it in near for step in range(-2, 3)], 0.7)
        return values

    def mix_values(self, values, special, probability=0.3):
        return [self.choice(special) if self.draw_bool(probability) else it for it in values]

    def define_array(self, values, shape, dtype, is_output=False):
        """A view of these values. Unless `is_output`, it may instead broadcast some of them."""
        host = np.array(values, dtype).reshape(shape)
        name = f"x{len(self.statements)}"
        kind = self.random() if host.ndim else 1
        if kind < 0.15:
            order = self.sample(range(host.ndim), host.ndim)
            host, view = host.transpose(order), f"{name}.transpose({np.argsort(order).tolist()})"
        elif kind < 0.22:
            host, view = host[::-1], f"{name}[::-1]"
        elif kind < 0.3:
            host, view = host.repeat(2, -1), f"{name}[..., 1::2]"
        elif kind < 0.36 and host.size and not is_output:
            axis = self.randrange(host.ndim)
            host, view = host.take([0], axis), f"xp.broadcast_to({name}, {shape})"
        else:
            view = f"{name}[()]" if host.ndim == 0 and not is_output and self.draw_bool() else name
        literal = format_nested(host.ravel().tolist(), (host.size,))
        self.statements.append(f"{name} = make_array({literal}, '{dtype}', {host.shape})")
        return view

    def format_operand(self, values, shape, dtype, is_exact=False):
        """An array, or another object that NumPy converts to one. `is_exact` forbids broadcasts."""
        if self.draw_bool(0.75 if shape else 0.4) or 0 in shape[:-1]:
            return self.define_array(values, shape, dtype, is_exact)
        as_list, as_tuple = format_nested(values, shape), format_nested(values, shape, "()")
        forms = [as_list, as_list, as_tuple, f"make_host_array({as_list}, '{dtype}')[()]"]
        if len(shape) == 1:
            forms.append(f"deque({as_list})")
        if len(shape) == 1 and dtype == "int64":
            forms.append(f"range({shape[0]})")
        return self.choice(forms)

    def draw_operand(self, shape=None, dtype=None, is_moderate=False):
        shape = self.draw_related_shape() if shape is None else shape
        dtype = dtype or self.draw_related_dtype()
        values = self.draw_values(math.prod(shape), dtype, is_moderate)
        return self.format_operand(values, shape, dtype)

    def draw_array(self, shape=None, dtype=None, is_output=False):
        shape = self.shape if shape is None else shape
        dtype = dtype or self.dtype
        return self.define_array(self.draw_values(math.prod(shape), dtype), shape, dtype, is_output)

    def draw_mask(self, shape=None):
        return self.draw_operand(shape, "bool" if self.draw_bool(0.85) else None)

    def draw_indices(self, shape=None, extent=None, is_signed=True):
        """Integers of any dtype that are mostly below `extent`, or sometimes a mask."""
        extent = self.draw_extent() if extent is None else extent
        if self.draw_bool(0.15):
            return self.draw_operand((extent,) if shape is None else shape, "bool")
        if shape is None:
            shape = self.choice([(), (1,), (2,), (4,), (0,), (2, 2), self.shape])
        dtype = self.choice([*INTEGERS, "int64", "int64"])
        low = -extent if is_signed and dtype.startswith("i") else 0
        high = extent + 3 if self.draw_bool(0.15) else max(extent - 1, 0)
        values = [self.randint(low, high) for _ in range(math.prod(shape))]
        return self.format_operand(values, shape, dtype)

    def draw_integer(self, low, high):
        value = self.randint(low, high)
        return self.choice([*[f"{value}"] * 6, f"np.int8({value})", f"xp.asarray({value})[()]"])

    def draw_integers(self, low, high, count=None):
        """One integer, or a sequence of them."""
        if count is None and self.draw_bool(0.4):
            return self.draw_integer(low, high)
        count = self.choice([len(self.shape), 1, 2]) if count is None else count
        return self.format_sequence([self.randint(low, high) for _ in range(count)])

    def format_sequence(self, integers):
        forms = [f"{tuple(integers)}"] * 3 + [
            f"{list(integers)}",
            f"np.array({list(integers)}, int)",
        ]
        return self.choice(forms)

    def draw_axis(self):
        rank = max(len(self.shape), 1)
        return self.draw_integer(-rank, rank - 1)

    def draw_axes(self, count=None):
        rank = len(self.shape)
        count = self.randint(0, rank) if count is None else min(count, rank)
        return str(tuple(it - rank * self.draw_bool(0.3) for it in self.sample(range(rank), count)))

    def draw_scalar(self):
        return self.draw_operand(())

    def draw_key(self):
        """A subscript for an array of the call's shape."""
        if self.draw_bool(0.15):
            return self.draw_operand(self.shape[: self.randint(0, len(self.shape))], "bool")
        parts = []
        for extent in self.shape[: self.randint(1, 3)]:
            bounds = [self.choice([None, self.randint(-6, 6)]) for _ in range(2)]
            part = f"slice({bounds[0]}, {bounds[1]}, {self.choice([None, None, 2, -1, -2])})"
            kind = self.random()
            if kind < 0.7:
                part = self.draw_indices(extent=extent) if kind < 0.5 else self.draw_integer(-2, 1)
            parts += [part, self.choice(["None", "..."])] if self.draw_bool(0.15) else [part]
        return f"({''.join(f'{it}, ' for it in parts)})"
