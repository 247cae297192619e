"""Many short rows, which the CPU takes several to a block, or whose columns it keeps."""

import itertools

import ndgpu as nd
import numpy as np
from helpers import arrays, assert_same, random_array, sample

SHAPES = [(4099, 2), (1000, 3), (333, 7), (5000, 16), (257, 32), (601, 100), (131, 127), (16, 128)]
LAYOUTS = {
    "contiguous": lambda it: it[0],
    "a window": lambda it: it[0, 1:, 1:],
    "reversed": lambda it: it[0, ::-1, ::-1],
    "transposed": lambda it: it[0].reshape(it.shape[:0:-1]).T,
    "interleaved": lambda it: it.reshape(*it.shape[1:], 3)[..., 1],
    "a batch": lambda it: it[:, 1:],
}


def cases(device):
    """Whole numbers, whose sums are exact in any order."""
    for case in sample(device, itertools.product(SHAPES, LAYOUTS, ["int8", "float64"]), 2):
        shape, layout, dtype = case
        yield case, random_array((3, *shape), "int8").astype(dtype), LAYOUTS[layout]


def test_rows_and_columns_broadcast_into_any_layout(device):
    def program(whole, view):
        x = view(whole)
        row, column = x[..., :1, :].copy(), x[..., :1].copy()
        results = x * (row + 1) - column, x + (column * 3), x > row
        x[...] = x * row + column
        filled = whole.copy()
        view(filled)[...] = row * 2
        return *results, whole, filled

    for case, host, view in cases(device):
        actual = program(nd.asarray(host, copy=True), view)
        for pair in zip(actual, program(host, view), strict=True):
            assert_same(*pair, case)


def test_columns_fold_in_any_layout(device):
    def program(x):
        centred = x - x.min(-2, keepdims=True)
        weighted = x * x[..., :1]
        return (centred * centred).sum(-2), centred, weighted.max(-2) + 1, (x > -100).all(-2)

    for case, host, view in cases(device):
        for pair in zip(program(view(nd.asarray(host))), program(view(host)), strict=True):
            assert_same(*pair, case)


def test_coordinates_that_are_read_again_and_again(device):
    def program(xp, points, centres, matrices):
        nearest = ((points[:, None] - centres) ** 2).sum(2).argmin(1)
        windows = xp.stack([points[1:], points[:-1]])[:, :, None]
        return nearest, abs(windows - centres).sum(3).min(2), matrices @ matrices[::-1]

    for count, width in sample(device, itertools.product([300, 20_011], [2, 3, 5, 16]), 1):
        shapes = [(count, width), (9, width), (count, width, width)]
        hosts = [random_array(it, "int8", seed).astype("float32") for seed, it in enumerate(shapes)]
        for pair in zip(program(nd, *arrays(*hosts)), program(np, *hosts), strict=True):
            assert_same(*pair, (count, width))
