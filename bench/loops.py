"""Scripts that are loops, for any array namespace `xp`. Each is a generator that yields its state
after every step, so the caller decides how long it runs."""

import itertools
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

Upload = Callable[[Any], Any]
Steps = Iterator[Any]

# A grid's interior, and the same region moved one cell east, west, north and south.
C, E, W, N, S = (
    np.s_[1:-1, 1:-1],
    np.s_[1:-1, 2:],
    np.s_[1:-1, :-2],
    np.s_[2:, 1:-1],
    np.s_[:-2, 1:-1],
)


def uniform(*shape: int) -> Any:
    return np.random.default_rng(shape).random(shape) + 0.5


def cavity_flow(xp: Any, upload: Upload, side: int) -> Steps:
    """Incompressible flow in a box with a moving lid: 38 sliced statements a step."""
    u, v, p, source = (upload(0.01 * uniform(side, side)) for _ in range(4))
    h, dt, viscosity = 1.0, 0.05, 0.5

    def advanced(f: Any, pressure_drop: Any) -> Any:
        carried = u[C] * (f[C] - f[W]) + v[C] * (f[C] - f[S])
        spread = f[E] + f[W] + f[N] + f[S] - 4 * f[C]
        return f[C] - dt / h * (carried + 0.5 * pressure_drop) + viscosity * dt / h**2 * spread

    while True:
        dudx, dvdy = (u[E] - u[W]) * (0.5 / h), (v[N] - v[S]) * (0.5 / h)
        shear = (u[N] - u[S]) * (v[E] - v[W]) * (0.5 / h**2)
        source[C] = (dudx + dvdy) / dt - dudx**2 - shear - dvdy**2
        del dudx, dvdy, shear
        for _ in range(5):
            p[C] = 0.25 * (p[E] + p[W] + p[N] + p[S] - h**2 * source[C])
            p[:, -1] = p[:, -2]
            p[0, :] = p[1, :]
            p[:, 0] = p[:, 1]
            p[-1, :] = 0
        u[C], v[C] = advanced(u, p[E] - p[W]), advanced(v, p[N] - p[S])
        for f, lid in (u, 1), (v, 0):
            f[0, :] = 0
            f[:, 0] = 0
            f[:, -1] = 0
            f[-1, :] = lid
        u[0, 0] = 0
        v[0, 0] = 0
        yield u


def conjugate_gradients(xp: Any, upload: Upload, side: int) -> Steps:
    """Poisson's equation on a square, with no matrix. It starts again once it has converged."""
    right = upload(np.pad(uniform(side, side), 1))
    product = xp.zeros_like(right)
    while True:
        x, r, p = xp.zeros_like(right), right * 1, right * 1
        size = xp.sum(r * r)
        while float(size) > 1e-12:
            product[C] = 4 * p[C] - p[E] - p[W] - p[N] - p[S]
            alpha = size / xp.sum(p * product)
            x += alpha * p
            r -= alpha * product
            size, previous = xp.sum(r * r), size
            p = r + size / previous * p
            yield x


def dominant_matrix(side: int) -> Any:
    return uniform(side, side + 1) + side * np.eye(side, side + 1)


def eliminate_by_columns(xp: Any, upload: Upload, side: int) -> Steps:
    """Gaussian elimination of a column at a time, then back substitution."""
    matrix = upload(dominant_matrix(side))
    while True:
        a = matrix * 1
        for k in range(side - 1):
            a[k + 1 :, k:] -= (a[k + 1 :, k] / a[k, k])[:, None] * a[k, k:]
        x = xp.zeros_like(a[0, :-1])
        for k in reversed(range(side)):
            x[k] = (a[k, -1] - xp.sum(a[k, k + 1 : -1] * x[k + 1 :])) / a[k, k]
        yield x


def eliminate_by_rows(xp: Any, upload: Upload, side: int) -> Steps:
    matrix = upload(dominant_matrix(side))
    while True:
        a = matrix * 1
        for k in range(side):
            for i in range(k + 1, side):
                a[i, k:] -= a[i, k] / a[k, k] * a[k, k:]
        yield a


def tridiagonal_solve(xp: Any, upload: Upload, length: int) -> Steps:
    """The Thomas algorithm, an element at a time."""
    lower, diagonal, upper, right = map(upload, uniform(4, length) + np.c_[[0, 4, 0, 0]])
    while True:
        d, x = diagonal * 1, right * 1
        for i in range(1, length):
            factor = lower[i] / d[i - 1]
            d[i] -= factor * upper[i - 1]
            x[i] -= factor * x[i - 1]
        x[-1] /= d[-1]
        for i in reversed(range(length - 1)):
            x[i] = (x[i] - upper[i] * x[i + 1]) / d[i]
        yield x


def random_expressions(xp: Any, upload: Upload, length: int) -> Steps:
    """A new expression of 4 to 12 operations at every step, of which one element is read."""
    inputs = [upload(it) for it in uniform(3, length)]
    choose = random.Random(0)
    unary = [xp.sin, xp.cos, xp.tanh, xp.abs, xp.square, lambda a: -a, lambda a: a * 0.5]
    binary = [xp.add, xp.subtract, xp.multiply, xp.maximum, xp.minimum, xp.hypot]

    def expression(operations: int) -> Any:
        if operations == 0:
            return choose.choice(inputs)
        if choose.random() < 0.4:
            return choose.choice(unary)(expression(operations - 1))
        left = choose.randrange(operations)
        return choose.choice(binary)(expression(left), expression(operations - 1 - left))

    while True:
        result = expression(choose.randint(4, 12))
        float(result[0])
        yield result


def changing_sizes(xp: Any, upload: Upload, largest: int) -> Steps:
    """One function, which is one kernel, on a new shape at every step."""
    data = upload(uniform(largest * largest))
    choose = random.Random(0)
    for _ in itertools.count():
        rows, columns = choose.randint(2, largest), choose.randint(2, largest)
        x = data[: rows * columns].reshape(rows, columns)
        centred = x - xp.mean(x, axis=1, keepdims=True)
        result = xp.tanh(centred) * 2
        del centred
        float(result[0, 0])
        yield result
