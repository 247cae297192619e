"""Convolution and correlation, against NumPy's and SciPy's."""

import itertools
from functools import partial

import ndgpu as nd
import numpy as np
import pytest
import scipy.signal
from helpers import arrays, assert_close, assert_same, measured, random_array, sample

MODES = ["full", "same", "valid"]
NAMES = ["convolve", "correlate"]


def test_vectors_as_in_numpy(device):
    lengths = [(9, 4), (4, 9), (9, 3), (3, 8), (4, 6), (5, 5), (1, 1), (3000, 101)]
    for name, mode, pair in sample(device, itertools.product(NAMES, MODES, lengths), 4):
        a, v = (random_array(it, "complex128", it) for it in pair)
        expected = getattr(np, name)(a, v[::-1], mode)
        assert_close(
            getattr(nd, name)(*arrays(a, v[::-1]), mode), expected, 64, 1, (name, mode, pair)
        )


def test_any_rank_and_strides_as_in_scipy(device):
    shapes = [
        ((9, 8), (3, 4)),
        ((2, 3), (5, 6)),
        ((6, 5, 7), (2, 3, 3)),
        ((300, 400), (7, 7)),
        ((401, 300), (3, 2)),
        ((20_001,), (9,)),
        ((7,), (2,)),
    ]
    for name, mode, pair, step in sample(
        device, itertools.product(NAMES, MODES, shapes, [1, 2]), 5
    ):
        a, b = (random_array(it, "int32", len(it)) for it in pair)
        expected = getattr(scipy.signal, name)(a, b, mode, "direct")[
            (slice(None, None, step),) * a.ndim
        ]
        actual = getattr(nd.signal, name)(*arrays(a, b), mode, strides=step)
        assert_same(actual, expected, (name, mode, pair, step))


def test_channels_are_summed(device):
    shapes = [
        ((2, 3, 20), (4, 3, 5)),
        ((4, 8, 17, 16), (12, 8, 3, 3)),
        ((2, 5, 6, 7), (3, 2, 2, 3, 2)),
    ]
    for name, mode, pair, step in sample(
        device, itertools.product(NAMES, MODES, shapes, [1, 3]), 4
    ):
        x, w = (random_array(it, "float64") for it in pair)
        rank = w.ndim - 2
        images = x.reshape(-1, *x.shape[-rank - 1 :])
        slide = partial(getattr(scipy.signal, name), mode=mode)
        sums = np.array([[sum(map(slide, image, bank)) for bank in w] for image in images])
        expected = sums.reshape(*x.shape[: -rank - 1], *sums.shape[1:])[
            (..., *[slice(None, None, step)] * rank)
        ]
        actual = getattr(nd.signal, name)(*arrays(x, w), mode, strides=step, channels=True)
        assert_close(actual, expected, 64, 1, (name, mode, pair, step))


def test_a_convolution_can_be_added_in_place(device):
    image, kernel = random_array((403, 300), "int32"), random_array((5, 5), "int32")
    total = nd.asarray(image[4:, 4:])
    total += nd.signal.convolve(*arrays(image, kernel), "valid")
    assert_same(total, image[4:, 4:] + scipy.signal.convolve(image, kernel, "valid", "direct"))


def test_windows_are_never_stored(device):
    image, kernel = arrays(random_array((500, 500)), random_array((7, 7)))
    with measured() as rise:
        nd.eval(nd.signal.convolve2d(image, kernel, "same"))
    assert rise["peak_bytes"] < 2.5 * image.nbytes


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: nd.convolve([], [1]), "must not be empty"),
        (lambda x: nd.convolve(x, [1]), "at most 1 axes"),
        (lambda x: nd.signal.convolve(x, x.T, "valid"), "must fit in"),
        (lambda x: nd.signal.convolve(x, x, "wrap"), "mode 'wrap'"),
        (lambda x: nd.signal.correlate(x, x, strides=0), "must be positive"),
        (lambda x: nd.signal.correlate(x, x[None, :1], channels=True), "out, in, space"),
    ],
)
def test_bad_operands_are_named(cpu, call, message):
    with pytest.raises(ValueError, match=message):
        call(nd.ones((2, 3)))
