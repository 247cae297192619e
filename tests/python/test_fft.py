"""Fourier transforms, against NumPy's in double precision."""

import itertools
import locale

import ndgpu as nd
import numpy as np
import pytest
from helpers import assert_close, assert_same, random_array, sample


@pytest.fixture(autouse=True)
def library(request):
    if "opencl" in request.node.name and "VkFFT: missing" in nd.doctor():
        pytest.skip("VkFFT was not there when ndgpu was built")


def check(name, host, *arguments):
    if name.startswith(("rfft", "ihfft")):
        host = host.real
    x = nd.asarray(host)
    function = getattr(np.fft, name)
    expected = function(host.astype(np.result_type(host, 1.0, "float64")), *arguments)
    expected = expected.astype(function(host, *arguments).dtype)
    scale = float(np.abs(expected).max(initial=0))
    assert_close(
        getattr(nd.fft, name)(x, *arguments),
        expected,
        32,
        scale,
        (name, host.shape, host.dtype, arguments),
    )
    assert_same(x, host)


def test_one_axis_of_any_length(device):
    names = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
    lines = [
        ((8,), None, -1), ((7,), 12, 0), ((3, 10), 5, 1), ((6, 4), None, 0), ((2, 9, 3), 17, 1),
        ((4,), 1, 0), ((3,), 2, 0), ((0, 4), None, 1), ((1009,), None, 0), ((2, 1 << 15), None, 1),
    ]  # fmt: skip
    dtypes = ["complex64", "complex128", "int16"]
    cases = itertools.product(names, lines, dtypes, [None, "ortho", "forward"])
    for name, (shape, n, axis), dtype, norm in sample(device, cases, 10):
        check(name, random_array(shape, dtype), n, axis, norm)


def test_several_axes(device):
    blocks = [
        ((6, 8), None, None), ((5, 7), (4, 9), (0, 1)), ((3, 4, 6), None, (2, 0)),
        ((4, 3, 5), None, None), ((2, 3, 4, 5), None, None), ((4, 1, 6), None, None),
        ((4, 5), None, (1, 0, 1)), ((3, 6, 5), (-1, 4), (1, 2)),
    ]  # fmt: skip
    cases = itertools.product(
        ["fftn", "ifftn", "rfftn", "irfftn"], blocks, ["complex64", "complex128"]
    )
    for name, (shape, s, axes), dtype in sample(device, cases, 6):
        if axes != (1, 0, 1) or "r" not in name:
            check(name, random_array(shape[::-1], dtype).T, s, axes)
            check(name, random_array(shape, dtype), s, axes, "ortho")
    for name in sample(device, ["fft2", "ifft2", "rfft2", "irfft2"], 1):
        check(name, random_array((2, 4, 6), "complex128"))


def test_transforms_leave_the_locale_alone(device):
    before = locale.setlocale(locale.LC_ALL)
    check("fft", random_array(30, "complex64"))
    assert locale.setlocale(locale.LC_ALL) == before


def test_frequencies_and_shifts(device):
    for n in (1, 6, 7):
        assert_same(nd.fft.fftfreq(n, 0.3), np.fft.fftfreq(n, 0.3))
        assert_same(nd.fft.rfftfreq(n), np.fft.rfftfreq(n))
    host = random_array((5, 4))
    assert_same(nd.fft.fftshift(nd.asarray(host)), np.fft.fftshift(host))
    assert_same(nd.fft.ifftshift(nd.asarray(host), 0), np.fft.ifftshift(host, 0))


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda x: nd.fft.fft(x, 0), ValueError, "length 0"),
        (lambda x: nd.fft.irfft(x[:1]), ValueError, "length 0"),
        (lambda x: nd.fft.fft(x, norm="unit"), ValueError, "norm 'unit'"),
        (lambda x: nd.fft.rfft(x * 1j), TypeError, "real numbers"),
        (lambda x: nd.fft.fft2(x), IndexError, "axis -2"),
    ],
)
def test_bad_arguments_are_named(cpu, call, kind, message):
    with pytest.raises(kind, match=message):
        call(nd.ones(4))
