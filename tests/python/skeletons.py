"""Runs each kind of kernel once on the default device, and compares it with NumPy.

It is a program so that it can run under a sanitizer, or on a device with odd limits.
"""

import sys

import ndgpu as nd
import numpy as np

# `v` is a long vector, `m` a matrix, `k` small integers, and `f` a small filter. Their values are
# small integers, so that sums are exact in any order.
CALLS = [
    "v * 2 + v[::-1]",
    "m + m.T",
    "m[1:-1, 1:-1] + m[2:, 1:-1] + m[:-2, 1:-1] + m[1:-1, 2:]",
    "sum(v[it : it + 50] * it for it in range(40))",
    "v.sum()",
    "v.argmax()",
    "m.sum(0)",
    "m - m.max(1, keepdims=True)",
    "m.reshape(-1, 4).sum(1)",
    "((m[:, None, :3] - m[:9, :3]) ** 2).sum(-1).argmin(1)",
    "m[::-1].reshape(4, -1, len(m))[:, :, :5].transpose(2, 0, 1)[:, :, ::2].min((0, 2))",
    "xp.cumsum(v)",
    "xp.cumsum(m, 0)",
    "xp.cumsum(m, 1)",
    "xp.sort(v)",
    "xp.argsort(v, stable=True)",
    "xp.sort(m, 1)",
    "xp.sort(v + 1j * v[::-1])",
    "v[k]",
    "v[v > 0]",
    "xp.bincount(k)",
    "scattered(xp.add.at, v.copy(), k, 1)",
    "scattered(type(v).__setitem__, v.copy(), k, v)",
    "xp.einsum('ij,kj->ik', m + 1, m[:, ::-1])",
    "xp.einsum('ij,jk->ik', m.astype('int32'), m.astype('int32'))",
    "m.reshape(-1, 4, 4) @ m.reshape(-1, 4, 4)",
    "m @ m[0]",
    "xp.convolve(v, f)",
    "xp.median(v)",
    "xp.concatenate([v[it : it + 3] for it in range(60)])",
]


def scattered(update, target, *arguments):
    update(target, *arguments)
    return target


def main(length, side):
    draw = np.random.default_rng(0).integers
    hosts = {"v": length, "m": (side, side), "f": 7}
    hosts = {name: draw(-9, 10, shape).astype("float32") for name, shape in hosts.items()}
    hosts["k"] = draw(0, 50, length)
    ours = {name: nd.asarray(it) for name, it in hosts.items()}
    for interpreted, call in [(False, it) for it in CALLS] + [(True, "f * 2 + (f + 1).sum()")]:
        with nd.interpreting(interpreted):
            actual = np.asarray(eval(call, {"xp": nd, "scattered": scattered, **ours}))
        expected = eval(call, {"xp": np, "scattered": scattered, **hosts})
        np.testing.assert_array_equal(actual, expected, call, strict=True)
    print(f"{len(CALLS) + 1} kinds of kernel agree")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
