"""Writes random programs that NumPy and ndgpu must run alike.

A program has views, aliasing, writes in place, dropped handles and reads in between. Its arithmetic
is exact, or rounded once, so results compare equal whatever the order of a sum.
"""

import math
import random

import numpy as np
from running_programs import new_scope

DTYPES = ["int8", "int32", "int32", "int64", "uint16", "float16", "float32", "float32", "float64"]
LARGEST = 1 << 21
# The planner and the schedules change their minds with size. Each row: extents, and the programs
# in a quick test.
SIZES = {
    "tiny": ([1, 2, 3, 4, 5, 8], 1500),
    "medium": ([4, 16, 17, 33, 64, 100], 700),
    "large": ([16, 260, 515, 1024], 120),
    "long": ([2, 3, 8, 20001, 70000, 300000], 120),
}


def stays_in_range(x, y):
    """One integer can be updated through a float, whose cast back is undefined out of range."""
    if x.dtype.kind not in "iu" or np.result_type(x, y).kind != "f":
        return True
    limits = np.iinfo(x.dtype)
    return all(limits.min <= it < limits.max for it in (float(x) + float(y), float(x) * float(y)))


class Writer:
    """Runs each statement on NumPy as it is written, to learn its result's shape."""

    def __init__(self, seed, extents):
        self.random = random.Random(seed)
        self.extents = self.random.choices(extents, k=2)
        self.scope = new_scope(np)
        self.lines = []
        self.names = []
        self.kinds = {
            self.create: 2, self.view: 5, self.unary: 2, self.binary: 6, self.outer: 1,
            self.select: 1, self.reduce: 3, self.normalise: 1, self.assign: 3, self.update: 3,
            self.stencil: 1, self.masked: 0.5, self.drop: 5, self.observe: 0.7,
            self.gather: 2, self.scatter: 1.5, self.order: 1.5, self.join: 0.5, self.pun: 0.5,
            self.product: 2, self.lend: 0.3, self.switch: 0.7, self.replay: 0.7, self.snippet: 0.7,
            self.bump: 0.7, self.shift: 0.7, self.fail: 0.5, self.copy_rounded: 0.7,
        }  # fmt: skip

    def write(self, length):
        while len(self.lines) < length:
            kinds = self.kinds if self.names else {self.create: 1}
            self.random.choices(list(kinds), list(kinds.values()))[0]()
        for _ in range(len(self.names) * self.random.randrange(3) // 3):
            self.drop()
        return self.lines

    def emit(self, line):
        try:
            exec(line, self.scope)
        except (TypeError, ValueError, IndexError, OverflowError):
            return False
        self.lines.append(line)
        return True

    def define(self, expression):
        name = f"v{len(self.lines)}"
        if not self.emit(f"{name} = {expression}"):
            return
        # A reduction of an empty array can be far larger than it.
        if math.prod(max(it, 1) for it in np.shape(self.scope[name])) > 4 * LARGEST:
            self.emit(f"del {name}")
        else:
            self.names.append(name)

    def choose(self, *options):
        return self.random.choice(options)

    def pick(self):
        name = self.random.choice(self.names[-3:] if self.random.random() < 0.6 else self.names)
        return name, self.scope[name]

    def partner(self, shape):
        """An expression that broadcasts to `shape`."""
        for _ in range(6):
            name, x = self.pick()
            if self.random.random() < 0.3:
                name, x = f"{name}.T", x.T
            wanted = shape[len(shape) - x.ndim :]
            if x.ndim > len(shape) or any(
                1 < a < b or a < min(b, 1) for a, b in zip(x.shape, wanted, strict=True)
            ):
                continue
            parts = [self.window(a, b) for a, b in zip(x.shape, wanted, strict=True)]
            return name if set(parts) <= {":"} else f"{name}[{', '.join(parts)}]"
        return self.choose("2", "3", "-1", "0.5")

    def window(self, extent, wanted):
        if extent in (1, wanted):
            return self.choose(":", ":", ":", "::-1")
        start = self.random.randint(0, extent - wanted)
        return f"{start}:{start + wanted}"

    def key(self, x):
        parts = []
        for extent in x.shape:
            position = str(self.random.randrange(-extent, max(extent, 1)))
            slices = (":", ":", ":", "1:", ":-1", "1:-1", "::2", "1::3", "::-1", f"{position}:")
            parts.append(self.choose(position, "None, :", *slices))
        return ", ".join([*parts, "..."] if not parts or self.random.random() < 0.2 else parts)

    def create(self):
        shape = tuple(
            self.random.choices([*self.extents, 1, 3], [4, 4, 1, 1], k=self.choose(1, 2, 2, 3))
        )
        dtype = repr(self.random.choice(DTYPES))
        if np.prod(shape) <= LARGEST:
            loaded = f"data({shape}, {dtype}, {len(self.lines)})"
            ramp = f"(xp.arange({np.prod(shape)}) % 11).astype({dtype}).reshape({shape})"
            self.define(self.choose(loaded, loaded, loaded, ramp, f"xp.ones({shape}, {dtype})"))

    def view(self):
        name, x = self.pick()
        order = tuple(self.random.sample(range(x.ndim), x.ndim))
        sliced = f"{name}[{self.key(x)}]"
        reshaped = f"{name}.reshape({self.choose(-1, x.shape[::-1], (*x.shape[:-2], -1))})"
        stretched = f"xp.broadcast_to({name}, {(2, *x.shape)})" if x.size < LARGEST // 2 else name
        if 0 < x.ndim < 6:
            self.define(
                self.choose(
                    sliced, sliced, sliced, f"{name}.transpose({order})", reshaped, stretched
                )
            )

    def unary(self):
        name, x = self.pick()
        cast = (
            self.choose("float32", "float64", "bool")
            if x.dtype.kind == "f"
            else self.random.choice(DTYPES)
        )
        self.define(
            self.choose(f"-{name}", f"abs({name})", f"{name}.copy()", f"{name}.astype({cast!r})")
        )

    def combine(self, a, b):
        a, b = self.random.sample([a, b], 2)
        return self.choose(
            f"{a} + {b}", f"{a} - {b}", f"{a} * {b}", f"xp.maximum({a}, {b})", f"{a} < {b}"
        )

    def binary(self):
        name, x = self.pick()
        self.define(self.combine(name, self.partner(x.shape)))

    def outer(self):
        (a, x), (b, y) = self.pick(), self.pick()
        if x.ndim == 1 and x.size * y.size <= LARGEST:
            self.define(self.combine(f"{a}[:{', None' * y.ndim}]", b))
        elif x.ndim == 2 and x.size * len(x) <= LARGEST:
            self.define(self.combine(f"{a}[:, None]", a))

    def select(self):
        name, x = self.pick()
        other = self.partner(x.shape)
        if other != "-1" or x.dtype.kind != "u":  # Older NumPy wraps that, and newer refuses it.
            self.define(f"xp.where({name} > 1, {other}, {name})")

    def picks(self, x):
        """A key with an array of indices, which may repeat, on one axis."""
        axis = self.random.randrange(x.ndim)
        indices = f"data({self.choose(*self.extents, 2)}, 'int32', {len(self.lines)})"
        return ":, " * axis + f"{indices} * 7919 % {max(x.shape[axis], 1)} - {self.choose(0, 1)}"

    def can_pick(self, x):
        """NumPy allocates the result even where the axis is empty, and so has no valid index."""
        extents = [max(it, 1) for it in x.shape]
        return x.ndim and math.prod(extents) // min(extents) * max(self.extents) <= LARGEST

    def gather(self):
        name, x = self.pick()
        if self.can_pick(x):
            rolled = f"xp.roll({name}, {self.random.randint(-9, 9)}, -1)"
            picked = self.choose(f"{name}[{self.picks(x)}]", rolled, f"{name}[{name} > 1]")
            self.define(f"{picked}.copy()")

    def scatter(self):
        name, x = self.pick()
        if x.flags.writeable and self.can_pick(x):
            value = f"source({name}[{self.picks(x)}])"
            statement = f"{name}[{self.picks(x)}] {self.choose('=', '+=')} {value}"
            onto_itself = f"xp.add.at({name}, [0, -1, 0], source({name}[:1]))"
            self.emit(self.choose(statement, onto_itself))

    def shift(self):
        """Overwrites rows from windows that start at the same place and reach back."""
        name, x = self.pick()
        if x.ndim and len(x) > 2 and x.size < LARGEST:
            windows = f"xp.lib.stride_tricks.sliding_window_view({name}, 3, 0)[..., ::-1]"
            self.emit(f"{name}[2:] = {windows}.max(-1)")

    def order(self):
        name, x = self.pick()
        axis = self.random.randrange(-1, max(x.ndim, 1))
        results = [
            f"xp.cumsum({name} > 0, {axis})",
            f"xp.maximum.accumulate({name}, {axis})",
            f"xp.sort({name}, {axis}, stable=True)",  # NumPy's default misorders some float16.
            f"xp.argsort({name}, {axis}, stable=True)",
        ]
        if x.ndim:
            self.define(f"{self.choose(*results)}.copy()")

    def product(self):
        (a, x), (b, y) = self.pick(), self.pick()
        if not x.ndim or not y.ndim:
            return
        if np.result_type(x, y).kind == "f" or self.random.random() < 0.3:
            a, b = (f"({it} > 0).astype('float32')" for it in (a, b))
        first, second = self.random.randrange(x.ndim), self.random.randrange(y.ndim)
        extents = [max(it, 1) for it in x.shape + y.shape]
        terms = math.prod(extents) // extents[first]
        fits = terms <= 16 * LARGEST and terms // extents[first] <= LARGEST
        if x.shape[first] == y.shape[second] and fits:
            self.define(f"xp.tensordot({a}, {b}, ({first}, {second})){self.choose('', ' + 1')}")

    def lend(self):
        self.emit(f"loan = {self.choose('None', f'lend({self.pick()[0]})')}")

    def switch(self):
        self.emit(f"use_stream({self.random.randrange(3)})")

    def replay(self):
        name, x = self.pick()
        if x.ndim and x.flags.writeable and x.dtype != bool:
            for _ in range(self.choose(1, 2, 5)):
                self.define(f"captured({name})")

    def snippet(self):
        name, x = self.pick()
        if x.ndim and x.dtype in ("int32", "int64", "float32", "float64"):
            self.define(f"negated_plus({name}, {name}[::-1]).copy()")

    def bump(self):
        name, x = self.pick()
        if x.ndim and x.flags.writeable and x.dtype in ("int32", "int64", "float32", "float64"):
            self.emit(f"bump({name})")

    def fail(self):
        name, x = self.pick()
        if x.ndim and x.size and x.flags.writeable:
            self.emit(f"inject_failure({name}, {self.choose('allocation', 'gather', 'scatter')!r})")

    def copy_rounded(self):
        name, x = self.pick()
        if x.ndim and 0 < x.size <= LARGEST // 8:
            kind = self.choose("product", "product", "sum", "outer sum", "map")
            self.emit(f"keep_copies({name}, {kind!r}, {self.choose(False, True)})")

    def join(self):
        name, x = self.pick()
        if x.size < LARGEST // 2:
            self.define(f"xp.concatenate([{name}, {name}[::-1] * 2], {self.choose(0, -1)}).copy()")

    def pun(self):
        name, x = self.pick()
        if x.dtype.kind in "iu" and x.ndim and x.flags.c_contiguous:
            dtype = self.choose("int8", f"int{8 * x.itemsize}", f"uint{8 * x.itemsize}")
            self.define(f"{name}.view({dtype!r})")
            if self.random.random() < 0.5:
                flat, count = f"{name}.reshape(-1)", x.size // self.choose(1, 3, 3)
                self.emit(f"{flat}[:{count}] = {flat}.view('int8')[:{count}] & 7")

    def reduction(self, name, x, keepdims):
        axis = self.random.randrange(-1, max(x.ndim, 1))
        function = self.choose("sum", "sum", "sum", "max", "min", "argmax", "argmin", "any")
        axes = self.choose(axis, axis, axis, None, axis if "arg" in function else (0, -1))
        if function == "sum" and x.dtype.kind == "f":
            name = f"({name} > 0).astype('float32')"
        return f"{name}.{function}(axis={axes}, keepdims={keepdims})"

    def reduce(self):
        name, x = self.pick()
        if x.ndim > 0:
            self.define(self.reduction(name, x, self.choose(False, False, True)))

    def normalise(self):
        name, x = self.pick()
        if x.ndim > 0:
            self.define(self.combine(name, self.reduction(name, x, True)))

    def target(self):
        name, x = self.pick()
        key = self.choose("...", self.key(x), self.key(x))
        try:
            return (f"{name}[{key}]", eval(f"{name}[{key}]", self.scope)) if x.ndim else (None, x)
        except IndexError:
            return None, x

    def assign(self):
        target, x = self.target()
        value = self.partner(x.shape)
        if (
            target
            and np.can_cast(np.asarray(eval(value, self.scope)).dtype, x.dtype, "same_kind")
            and value != "-1"
        ):
            self.emit(f"{target} = source({value})")

    def update(self):
        target, x = self.choose(self.target, self.pick)()
        value, other = self.partner(x.shape), self.partner(x.shape)
        if target and (x.ndim or stays_in_range(x, eval(value, self.scope))):
            self.emit(
                self.choose(
                    f"{target} += {value}",
                    f"{target} *= {value}",
                    f"xp.subtract({value}, {other}, out={target})" if x.ndim else f"{target} -= 1",
                )
            )

    def stencil(self):
        name, x = self.pick()
        shifts = [", ".join(self.choose(":-2", "1:-1", "2:") for _ in x.shape) for _ in range(2)]
        interior = ", ".join(["1:-1"] * x.ndim)
        lent = self.lend in self.kinds and self.random.random() < 0.3 and x.ndim > 0
        opening = f"with exclusive({name}): " if lent and self.emit(f"loan = lend({name})") else ""
        for _ in range(self.choose(1, 1, 3) if x.ndim else 0):
            self.emit(f"{opening}{name}[{interior}] = {name}[{shifts[0]}] - {name}[{shifts[1]}]")

    def masked(self):
        name, x = self.pick()
        if x.ndim > 0:
            self.emit(f"{name}[{name} > 2] = 1")

    def drop(self):
        if len(self.names) > 1:
            name = self.random.choice(self.names[:-1])
            self.names.remove(name)
            self.emit(f"del {name}")

    def observe(self):
        self.emit(f"{self.choose('read', 'launch')}({self.pick()[0]})")


class PlainWriter(Writer):
    """Keeps to what a GPU can mostly interpret: float32, two axes, and whole-array reductions."""

    def __init__(self, seed, extents):
        super().__init__(seed, extents)
        for kind in (
            self.gather,
            self.scatter,
            self.order,
            self.join,
            self.pun,
            self.product,
            self.lend,
            self.switch,
            self.replay,
            self.snippet,
            self.bump,
            self.shift,
            self.fail,
            self.copy_rounded,
        ):
            del self.kinds[kind]

    def create(self):
        shape = tuple(self.random.choices(self.extents, k=self.choose(1, 2)))
        self.define(f"data({shape}, 'float32', {len(self.lines)})")

    def unary(self):
        name, _ = self.pick()
        self.define(self.choose(f"-{name}", f"abs({name})", f"{name}.copy()"))

    def reduction(self, name, x, keepdims):
        return f"{name}.{self.choose('max', 'min')}(keepdims={keepdims})"

    def define(self, expression):
        super().define(f"({expression}).astype('float32')" if "<" in expression else expression)
        if self.names and self.scope[self.names[-1]].ndim > 2:
            self.emit(f"del {self.names.pop()}")


def make_accumulation_loop(seed):
    """A loop with no reads, whose stored temporaries add up to far more than the memory budget."""
    generator = random.Random(seed)
    row_count = generator.choice([1 << 16, 3 << 15])
    terms = [
        "xp.cumsum(x + i, 0)",
        "(x + i) @ y",
        "xp.maximum.accumulate(x - i, 1)",
        "(x * i)[indices]",
        "xp.concatenate([x[i:], x[:i]])",
        f"xp.cumsum(x[: {row_count} * (i + 9) // 33], 1).max(0)",
        "xp.asarray(host) * i",
    ]
    term = " + ".join(generator.sample(terms, generator.choice([1, 2])))
    return [
        f"x, y = data(({row_count}, 64), 'float32', 1) % 2, data((64, 64), 'float32', 2)",
        f"host, indices = x.__array__().copy(), xp.arange({row_count})[::-1]",
        "v1 = xp.zeros_like(x)",
        f"for i in range(24): {generator.choice(['v1 +=', 'v1 = v1 +', 'v1[:] ='])} {term}",
    ]
