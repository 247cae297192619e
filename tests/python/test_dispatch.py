"""NumPy's own functions keep these arrays on their device, and other libraries accept them."""

import ndgpu as nd
import numpy as np
import pytest
from helpers import assert_close, assert_same, measured, random_array
from requirements import import_required

CALLS = [
    "np.sin(x) + np.float32(2) * x",
    "host * x - host @ x.T @ host",
    "np.add.reduce(x, 1)",
    "np.maximum.accumulate(x)",
    "np.add(x, host, out=np.zeros_like(x), where=x > 0)",
    "np.divmod(x, 0.25)[0]",
    "np.concatenate([x, host], 1)",
    "np.where(x > 0, x, 0)",
    "np.sum(a=x, axis=0, dtype='float32', out=None, keepdims=True)",
    "np.median(x, 1, None, False, True)",
    "np.take(x, [2, 0], 1, None, 'clip')",
    "np.nansum(x, 0, None, np.empty_like(x[0], subok=False))",
    "np.einsum('ij,kj', x, x)",
    "np.linalg.norm(x, axis=1)",
    "np.fft.irfft(np.fft.rfft(x))",
    "np.lib.stride_tricks.sliding_window_view(x, 2, 1)",
    "np.zeros_like(x, shape=(2, 1), order='F')",
    "np.arange(3, like=x) + np.ones(np.ndim(x) + np.iscomplexobj(x) + 1, int, like=x)",
    "np.clip(x, a_min=0, a_max=None)",
    "np.reshape(x, np.shape(x)[::-1], order='F')",
]


@pytest.mark.parametrize("call", CALLS)
def test_numpys_functions_stay_on_the_device(device, call):
    host = random_array((3, 4))
    x = nd.asarray(host)
    with nd.device("cpu"):
        result = eval(call, {"np": np, "x": x, "host": host})
    assert result.device == device
    assert_close(result, eval(call, {"np": np, "x": host, "host": host}), floor=1)


def test_they_fuse(device):
    x = nd.asarray(random_array(100))
    with measured() as rise:
        nd.eval(np.exp(np.sin(x)) * np.float32(2))
    assert rise["launches"] == 1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("np.trim_zeros(x)", "numpy.trim_zeros is not supported"),
        ("np.bitwise_count(x)", "bitwise_count is not supported"),
        ("np.add.reduceat(x, [0])", "add.reduceat is not supported"),
        ("np.add(x, 1, out=np.arange(3))", "out: must be an ndgpu array"),
        ("np.median(x, overwrite_input=True)", "overwrite_input"),
    ],
)
def test_what_is_lacking_raises_rather_than_copies(cpu, call, cause):
    with pytest.raises(TypeError, match=cause):
        eval(call, {"np": np, "x": nd.arange(3)})


def test_another_librarys_array_gets_its_turn(cpu):
    class Other:
        def __array_ufunc__(self, *_, **__):
            return "theirs"

        __array_function__ = __array_ufunc__

    x = nd.arange(3)
    assert np.add(x, Other()) == np.concatenate([x, Other()]) == "theirs"


def test_scipys_ufuncs_are_found_too(device):
    special = import_required("scipy.special._ufuncs")
    host = random_array(5)
    assert_close(special.erf(nd.asarray(host)), special.erf(host))


def test_matplotlib_draws_an_array_as_it_draws_numpys(device):
    figures = import_required("matplotlib.figure")
    backend = import_required("matplotlib.backends.backend_agg")

    def picture(x):
        figure = figures.Figure()
        a, b, c, d, e, f = figure.subplots(2, 3).flat
        a.plot(x[0], x[1])
        a.plot(x)
        a.axhline(x.mean())
        b.scatter(x[0], x[1], c=x[2], s=abs(x[3]) * 50)
        figure.colorbar(c.imshow(x, vmin=x.min()))
        d.hist(x.ravel())
        d.bar(x[0], x[1])
        e.pcolormesh(x)
        e.contour(x)
        f.errorbar(x[0], x[1], abs(x[2]))
        f.fill_between(x[0], x[1])
        f.boxplot(x[0])
        canvas = backend.FigureCanvasAgg(figure)
        canvas.draw()
        return bytes(canvas.buffer_rgba())

    host = random_array((4, 8), "float64")
    assert picture(nd.asarray(host)) == picture(host)


def test_pandas_takes_an_array(device):
    pd = import_required("pandas")

    def table(x):
        frame = pd.DataFrame(x, columns=list("abc"))
        frame["d"] = x[:, 0]
        return pd.concat([frame, pd.Series(x[:, 1]), pd.DataFrame({"e": x[:, 2]})], axis=1)

    host = random_array((4, 3))
    pd.testing.assert_frame_equal(table(nd.asarray(host)), table(host))
    assert_same(nd.asarray(table(host)), table(host).to_numpy())
