"""Libraries written for any array give NumPy's results on these, and leave them on the device."""

import importlib

import ndgpu as nd
import numpy as np
import pytest
from helpers import random_array
from requirements import import_required


def assert_agrees(device, actual, expected):
    if isinstance(expected, tuple | list):
        for pair in zip(actual, expected, strict=True):
            assert_agrees(device, *pair)
        return
    if np.ndim(expected) > 0:
        assert isinstance(actual, nd.Array)
        assert (actual.device, actual.dtype) == (device, expected.dtype)
    np.testing.assert_allclose(np.asarray(actual), expected, 1e-7, 1e-8)


def compare(device, call, names, **hosts):
    expected = eval(call, names | hosts | {"xp": np})
    given = {name: nd.asarray(it) for name, it in hosts.items()}
    assert_agrees(device, eval(call, names | given | {"xp": nd}), expected)


def names_in(package, *modules):
    import_required(package)
    found = (importlib.import_module(f"{package}.{it}") for it in modules)
    return {name: getattr(it, name) for it in found for name in dir(it) if name[0] != "_"}


SCIKIT_LEARN = [
    "PCA(3, svd_solver='full').fit_transform(x)",
    "PCA(3, svd_solver='covariance_eigh', whiten=True).fit(x).transform(x)",
    "PCA(3, svd_solver='randomized', power_iteration_normalizer='QR', random_state=0)"
    ".fit(x).components_",
    "PCA(svd_solver='full').fit(x).score(x)",
    "Ridge(solver='svd').fit(x, y).predict(x)",
    "RidgeClassifier(solver='svd').fit(x, c).predict(x)",
    "LinearDiscriminantAnalysis().fit(x, c).predict_proba(x)",
    "LinearDiscriminantAnalysis().fit(x, c).score(x, c)",
    "StandardScaler().fit_transform(x)",
    "MinMaxScaler(clip=True).fit_transform(x)",
    "MaxAbsScaler().fit_transform(x)",
    "Normalizer().fit_transform(x), Binarizer(threshold=2).fit_transform(x)",
    "KernelCenterer().fit_transform(linear_kernel(x / 1000))",
    "rbf_kernel(x / 100), polynomial_kernel(x / 1000), sigmoid_kernel(x / 1000)",
    "cosine_similarity(x), euclidean_distances(x[:50], x[50:]), chi2_kernel(x / 1000)",
    "laplacian_kernel(x / 100), paired_euclidean_distances(x, x * 2)",
    "r2_score(y, x[:, 0]), mean_squared_error(y, x[:, 0]), mean_absolute_error(y, x[:, 0])",
    "accuracy_score(c, c[::-1]), f1_score(c, c[::-1], average='macro', zero_division=0)",
    "confusion_matrix(c, c[::-1])",
    "train_test_split(x, c, random_state=0)",
]


@pytest.mark.parametrize("call", SCIKIT_LEARN)
def test_scikit_learn(device, call):
    names = names_in(
        "sklearn", "datasets", "decomposition", "discriminant_analysis", "linear_model", "metrics",
        "metrics.pairwise", "model_selection", "preprocessing",
    )  # fmt: skip
    table, classes = names["load_wine"](return_X_y=True)
    with importlib.import_module("sklearn").config_context(array_api_dispatch=True):
        compare(device, call, names, x=table[:, 1:], y=table[:, 0], c=classes)


SCIPY = [
    "fft.fft(x), fft.irfft2(fft.rfft2(x)), fft.fftshift(x)",
    "fft.fftn(x, norm='ortho'), fft.hfft(x)",
    "special.erf(x), special.gammaln(x + 2), special.expit(x), special.ndtr(x), special.i0e(x)",
    "special.logsumexp(x, axis=1), special.softmax(x, axis=0), special.log_softmax(x)",
    "special.xlogy(x, x + 2), special.entr(x), special.betainc(x + 2, x + 3, abs(x))",
    "stats.zscore(x), stats.skew(x), stats.kurtosis(x), stats.sem(x), stats.gmean(x + 2)",
    "stats.moment(x, 3), stats.entropy(abs(x)), stats.variation(x + 2), stats.tmean(x, (0, 1))",
    "tuple(stats.ttest_ind(x, x * x)), tuple(stats.ttest_1samp(x, 0.0))",
    "tuple(stats.pearsonr(x, x * x, axis=1)), stats.describe(x).variance",
    "tuple(stats.pearsonr(x[0], x[1])), tuple(stats.f_oneway(*x[:3])), tuple(stats.wilcoxon(x[0]))",
    "stats.rankdata(x, axis=1), stats.quantile(x, 0.3)",
    "signal.fftconvolve(x, x[:3, :3], 'same'), signal.oaconvolve(x[0], x[1, :4])",
    "signal.hilbert(x), signal.resample(x, 20, axis=1)",
    "signal.windows.hann(9, xp=xp), signal.firwin(9, xp.asarray([0.3]))",
]


@pytest.mark.parametrize("call", SCIPY)
def test_scipy(device, call):
    modules = ["fft", "signal", "special", "stats"]
    names = {it: import_required(f"scipy.{it}") for it in modules}
    compare(device, call, names, x=random_array((12, 30), "float64"))


@pytest.mark.parametrize(
    "call",
    [
        "rearrange(x, 'a (b c) d -> (d a) c b', c=2), repeat(x, 'a b d -> a b k d', k=2)",
        "reduce(x, 'a (b c) d -> a b', 'mean', c=2), reduce(x, '... d -> d', 'max')",
        "unpack(*pack([x, x[:, 0]], 'a * d'), 'a * d')",
    ],
)
def test_einops(device, call):
    compare(device, call, names_in("einops", "array_api"), x=random_array((3, 4, 5), "float64"))


@pytest.mark.parametrize(
    "call",
    [
        "contract('abc,dbc,dea,e->a', x, x, x[:, :, :3], x[0, :, 0])",
        "contract_expression('abc,dbc->da', x.shape, x.shape)(x, x)",
    ],
)
def test_opt_einsum(device, call):
    names = vars(import_required("opt_einsum"))
    compare(device, call, dict(names), x=random_array((3, 4, 5), "float64"))


XARRAY = [
    "(a - a.mean('t')) / a.std('t')",
    "a.sum('t') + a.max('t') * a.min('t') + a.median('t') + a.prod('t') + a.var('t')",
    "a.fillna(0).cumsum('t') + a.count('t') + a.argmax('t')",
    "a.pad(t=(1, 2), mode='edge').pad(s=1).shift(t=1).roll(s=1)",
    "xr.dot(a.fillna(0), a.fillna(1), dim='t')",
    "a.rolling(t=3, min_periods=1).mean()",
    "a.coarsen(t=2).mean().diff('s')",
    "a.groupby('kind').mean()",
    "a.weighted(abs(a).fillna(0)).mean('t')",
    "xr.concat([a.sel(t=[20, 0]), a.isel(t=slice(1, 3))], 't').T",
    "np.exp(a.where(a > 0, 0).clip(0, 0.5)).stack(both=['s', 't'])",
    "a.quantile(0.25, 't')",
]


@pytest.mark.parametrize("call", XARRAY)
def test_xarray(device, call):
    xr = import_required("xarray")
    host = random_array((6, 4), "float64")
    host[2, 1] = np.nan
    coordinates = {"t": np.arange(6) * 10, "kind": ("t", [0, 1, 0, 1, 1, 0])}
    compare(
        device,
        f"(lambda a: {call})(xr.DataArray(x, coordinates, ['t', 's'])).data",
        {"xr": xr, "np": np, "coordinates": coordinates},
        x=host,
    )
