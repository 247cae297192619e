"""Array programs as a NumPy user writes them, for any array namespace `xp`."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from checks import EXACT, LONG_SUM, SHORT_CHAIN, agrees, widen

Function = Callable[..., Any]
Specs = list[tuple[tuple[int, ...], str]]

F, D = "float32", "float64"
N = 1 << 26


@dataclass(frozen=True)
class Program:
    function: Function
    specs: Specs
    """The shape and dtype of each input."""
    target: float
    """Microseconds a call on an H100."""
    epsilons: int
    """The bound on each element's error, as `agrees` takes it."""
    is_tie: Function | None
    """Takes the inputs, the result and the indices at which it differs, and excuses each or not."""

    def expected(self, inputs: list[Any]) -> tuple[Any, ...]:
        """NumPy's results. Unless they must be exact, they are computed in double precision."""
        if self.epsilons == EXACT:
            return as_tuple(self.function(np, *[it.copy() for it in inputs]))
        results = as_tuple(self.function(np, *map(widen, inputs)))
        return tuple(it.astype(inputs[0].dtype) if it.dtype.kind == "f" else it for it in results)

    def is_right(self, inputs: list[Any], results: Any, expected: tuple[Any, ...]) -> bool:
        """Whether every element of `results` agrees with `expected`."""
        for result, reference in zip(as_tuple(results), expected, strict=True):
            actual = np.asarray(result)
            is_tie = self.is_tie and partial(self.is_tie, *inputs, actual)
            if not agrees(actual, np.asarray(reference), self.epsilons, is_tie=is_tie):
                return False
        return True

    def inputs(self, scale: float = 1, dtype: str | None = None) -> list[Any]:
        """Uniform in [0.5, 1.5), with about `scale` times the usual number of elements."""
        long_axes = max(sum(extent > 64 for extent in shape) for shape, _ in self.specs)
        factor = scale ** (1 / long_axes)
        random = np.random.default_rng(0)
        inputs = []
        for shape, own in self.specs:
            extents = [max(round(it * factor), 4) if it > 64 else it for it in shape]
            inputs.append(random.random(extents, np.dtype(dtype or own)) + 0.5)
        return inputs


PROGRAMS: dict[str, Program] = {}


def program(
    specs: Specs, target: float, epsilons: int = SHORT_CHAIN, is_tie: Function | None = None
) -> Callable[[Function], Function]:
    def add(function: Function) -> Function:
        PROGRAMS[function.__name__] = Program(function, specs, target, epsilons, is_tie)
        return function

    return add


def put(x: Any, index: Any, value: Any) -> Any:
    if hasattr(x, "at"):
        return x.at[index].set(value)
    x[index] = value
    return x


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


@program([((N,), F)], target=190, epsilons=EXACT)
def paper_a_plus_1(xp: Any, a: Any) -> Any:
    return a + 1


@program([((N,), F)] * 2, target=278, epsilons=EXACT)
def paper_2a_3b(xp: Any, a: Any, b: Any) -> Any:
    return 2 * a + 3 * b


@program([((N,), F)] * 2, target=278)
def paper_square(xp: Any, a: Any, b: Any) -> Any:
    return a**2 + b**2 + 2 * a * b


@program([((N,), F)] * 2, target=278)
def paper_pow10(xp: Any, a: Any, b: Any) -> Any:
    return 2 * a + b**10


@program([((128, 128, 64, 128), F)] * 2, target=278, epsilons=EXACT)
def paper_strided_4d(xp: Any, a: Any, b: Any) -> Any:
    return 2 * a[:-1:2] + 3 * b[1::2]


@program([((N // 2,), D)] * 3, target=520, epsilons=LONG_SUM)
def black_scholes(xp: Any, s: Any, k: Any, t: Any) -> Any:
    def cnd(d: Any) -> Any:
        q = 1 / (1 + 0.2316419 * xp.abs(d))
        w = (
            0.3989422804
            * xp.exp(-0.5 * d * d)
            * q
            * (
                0.31938153
                + q * (-0.356563782 + q * (1.781477937 + q * (-1.821255978 + q * 1.330274429)))
            )
        )
        return xp.where(d > 0, 1 - w, w)

    root = xp.sqrt(t)
    d1 = (xp.log(s / k) + 0.065 * t) / (0.3 * root)
    c1, c2, e = cnd(d1), cnd(d1 - 0.3 * root), k * xp.exp(-0.02 * t)
    return s * c1 - e * c2, e * (1 - c2) - s * (1 - c1)


@program([((N,), F)] * 2, target=345)
def haversine(xp: Any, lat: Any, lon: Any) -> Any:
    h = xp.sin((lat - 0.7) / 2) ** 2 + math.cos(0.7) * xp.cos(lat) * xp.sin((lon - 1.1) / 2) ** 2
    return 12742 * xp.atan2(xp.sqrt(h), xp.sqrt(1 - h))


@program([((16384, 4096), F)], target=190, epsilons=LONG_SUM)
def softmax(xp: Any, x: Any) -> Any:
    e = xp.exp(x - xp.max(x, axis=1, keepdims=True))
    return e / xp.sum(e, axis=1, keepdims=True)


@program([((65536, 1024), F), ((1024,), F), ((1024,), F)], target=190, epsilons=LONG_SUM)
def layer_norm(xp: Any, x: Any, g: Any, b: Any) -> Any:
    c = x - xp.mean(x, axis=1, keepdims=True)
    return c / xp.sqrt(xp.mean(c * c, axis=1, keepdims=True) + 1e-5) * g + b


@program([((N // 32, 32), F)], target=390, epsilons=LONG_SUM)
def standardize_columns(xp: Any, x: Any) -> Any:
    c = x - xp.mean(x, axis=0)
    return c / xp.sqrt(xp.mean(c * c, axis=0))


@program([((N,), F)] * 2, target=187, epsilons=LONG_SUM)
def rms_error(xp: Any, a: Any, b: Any) -> Any:
    return xp.sqrt(xp.mean((a - b) ** 2))


@program([((4096, 4096), D)], target=1000, epsilons=EXACT)
def jacobi_10_steps(xp: Any, u: Any) -> Any:
    for _ in range(10):
        u = put(
            u,
            (slice(1, -1), slice(1, -1)),
            0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]),
        )
    return u


def is_nearest_within_rounding(x: Any, c: Any, labels: Any, rows: Any) -> Any:
    """For each of `rows`, whether rounding could make its label's centre the nearest."""
    distances = np.sum((widen(x[rows, None, :]) - widen(c)) ** 2, axis=2)
    bound = distances.min(axis=1, keepdims=True) * (1 + x.shape[1] * float(np.finfo(x.dtype).eps))
    return np.any((distances <= bound) & (labels[rows, None] == np.arange(len(c))), axis=1)


@program([((500_000, 16), F), ((64, 16), F)], target=100, is_tie=is_nearest_within_rounding)
def kmeans_assign(xp: Any, x: Any, c: Any) -> Any:
    return xp.argmin(xp.sum((x[:, None, :] - c[None, :, :]) ** 2, axis=2), axis=1)


@program([((8192, 3), F), ((8192,), F)], target=120, epsilons=LONG_SUM)
def nbody(xp: Any, p: Any, m: Any) -> Any:
    d = p[None, :, :] - p[:, None, :]
    r2 = xp.sum(d * d, axis=2) + 1e-3
    return xp.sum(d * (m[None, :] / (r2 * xp.sqrt(r2)))[:, :, None], axis=1)


@program([((2048, 2048), F)] * 2, target=150, epsilons=EXACT)
def mandelbrot_32(xp: Any, a: Any, b: Any) -> Any:
    cr, ci = a * 2 - 2.5, b * 2 - 2
    x, y, n = cr, ci, xp.zeros_like(cr)
    for _ in range(32):
        alive = x * x + y * y < 4
        x, y = xp.where(alive, x * x - y * y + cr, x), xp.where(alive, 2 * x * y + ci, y)
        n = xp.where(alive, n + 1, n)
    return n


@program(
    [((256, 256), F), ((256, 784), F), ((784, 256), F), ((256, 256), F)],
    target=70,
    epsilons=LONG_SUM,
)
def mlp_step(xp: Any, y: Any, x: Any, w1: Any, w2: Any) -> Any:
    h = xp.tanh(x @ w1 * 1e-3)
    z = h @ w2 * 1e-2
    e = xp.exp(z - xp.max(z, axis=1, keepdims=True))
    dz = (e / xp.sum(e, axis=1, keepdims=True) - y) / 256
    dh = (dz @ w2.T) * (1 - h * h)
    return w1 - 0.1 * (x.T @ dh), w2 - 0.1 * (h.T @ dz)


@program([((1024,), F)] * 3, target=95, epsilons=EXACT)
def small_lorenz_20(xp: Any, x: Any, y: Any, z: Any) -> Any:
    for _ in range(20):
        x, y, z = (
            x + 0.01 * (10 * (y - x)),
            y + 0.01 * (x * (28 - z) - y),
            z + 0.01 * (x * y - 2.667 * z),
        )
    return x, y, z


@program([((1024,), F)] * 2, target=4.2, epsilons=EXACT)
def small_add(xp: Any, a: Any, b: Any) -> Any:
    return a + b


@program([((8192, 8192), F)] * 2, target=285, epsilons=EXACT)
def add_transposed(xp: Any, a: Any, b: Any) -> Any:
    return a + b.T


@program([((N,), F)], target=95, epsilons=LONG_SUM)
def sum_all(xp: Any, a: Any) -> Any:
    return xp.sum(a)


@program([((8192, 8192), F)], target=98, epsilons=LONG_SUM)
def sum_axis0(xp: Any, a: Any) -> Any:
    return xp.sum(a, axis=0)


@program([((N // 4, 4), F)], target=117)
def sum_short_rows(xp: Any, a: Any) -> Any:
    return xp.sum(a, axis=1)


@program([((256, 512, 512), F)], target=96, epsilons=EXACT)
def argmax_middle(xp: Any, a: Any) -> Any:
    return xp.argmax(a, axis=1)


@program([((N,), F)], target=275, epsilons=LONG_SUM)
def cumsum(xp: Any, a: Any) -> Any:
    return xp.cumsum(a, axis=0)


@program([((8192, 8192), F)], target=240, epsilons=LONG_SUM)
def cumsum_axis0(xp: Any, a: Any) -> Any:
    return xp.cumsum(a, axis=0)


@program([((N,), F)], target=1750, epsilons=EXACT)
def sort(xp: Any, a: Any) -> Any:
    return xp.sort(a, axis=0)


@program([((65536, 1024), F)], target=1000, epsilons=EXACT)
def sort_rows(xp: Any, a: Any) -> Any:
    return xp.sort(a, axis=1)


@program([((8192, 8192), F)] * 2, target=21400, epsilons=LONG_SUM)
def matmul_f32(xp: Any, a: Any, b: Any) -> Any:
    return a @ b


@program([((8192, 8192), D)] * 2, target=19400, epsilons=LONG_SUM)
def matmul_f64(xp: Any, a: Any, b: Any) -> Any:
    return a @ b


def einsum(xp: Any, subscripts: str, a: Any, b: Any) -> Any:
    """NumPy's reaches BLAS only if it is told to optimise."""
    return np.einsum(subscripts, a, b, optimize=True) if xp is np else xp.einsum(subscripts, a, b)


@program([((384, 384, 384), F), ((384, 24), F)], target=140)
def einsum_bda_dc_abc(xp: Any, a: Any, b: Any) -> Any:
    return einsum(xp, "bda,dc->abc", a, b)


@program([((96, 84, 84, 96), F), ((84, 24), F)], target=180)
def einsum_dbea_ec_abcd(xp: Any, a: Any, b: Any) -> Any:
    return einsum(xp, "dbea,ec->abcd", a, b)


@program([((72, 72, 72, 72), D)] * 2, target=5400, epsilons=LONG_SUM)
def einsum_aebf_dfce_abcd(xp: Any, a: Any, b: Any) -> Any:
    return einsum(xp, "aebf,dfce->abcd", a, b)


@program([((1 << 21, 4, 4), F)] * 2, target=142)
def matmul_batched_4x4(xp: Any, a: Any, b: Any) -> Any:
    return a @ b
