"""Times scikit-learn's array API code on each library's arrays."""

import argparse
import os
import statistics
from collections.abc import Callable
from typing import Any

os.environ["SCIPY_ARRAY_API"] = "1"

import ndgpu as nd
import numpy as np
import sklearn
from checks import ITERATIVE, agrees, widen
from libraries import (
    Library,
    open_library,
    print_header,
    print_row,
    seconds_per_call,
    usual_libraries,
)
from sklearn import metrics, preprocessing
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge
from sklearn.metrics import pairwise

# Each takes the table, a number for each row, and a class for each row.
JOBS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "PCA": lambda x, y, c: PCA(8).fit_transform(x),
    "PCA, full SVD": lambda x, y, c: PCA(8, svd_solver="full").fit_transform(x),
    "Ridge": lambda x, y, c: Ridge(solver="svd").fit(x, y).predict(x),
    "LDA": lambda x, y, c: LinearDiscriminantAnalysis().fit(x, c).predict_proba(x),
    "StandardScaler": lambda x, y, c: preprocessing.StandardScaler().fit_transform(x),
    "MinMaxScaler": lambda x, y, c: preprocessing.MinMaxScaler().fit_transform(x),
    "MaxAbsScaler": lambda x, y, c: preprocessing.MaxAbsScaler().fit_transform(x),
    "Normalizer": lambda x, y, c: preprocessing.Normalizer().fit_transform(x),
    "rbf_kernel": lambda x, y, c: pairwise.rbf_kernel(x, x[:100]),
    "polynomial_kernel": lambda x, y, c: pairwise.polynomial_kernel(x, x[:100]),
    "cosine_similarity": lambda x, y, c: pairwise.cosine_similarity(x, x[:100]),
    "r2_score": lambda x, y, c: metrics.r2_score(y, x[:, 0]),
    "mean_squared_error": lambda x, y, c: metrics.mean_squared_error(x, x * x),
    "accuracy_score": lambda x, y, c: metrics.accuracy_score(c, c // 2),
}


def make_inputs(rows: int) -> list[Any]:
    generator = np.random.default_rng(0)
    classes = generator.integers(5, size=rows)
    table = generator.standard_normal((rows, 50), np.float32) * np.linspace(1, 3, 50, dtype="f")
    table[:, 0] += classes
    return [table, table[:, :9].sum(1) + generator.standard_normal(rows, np.float32), classes]


def measure(library: Library, job: Callable[..., Any], inputs: list[Any]) -> tuple[float, Any]:
    """Milliseconds, and the result on the host."""
    result = job(*inputs)
    if not getattr(result, "ndim", 0):
        return 1e3 * seconds_per_call(library, job, *inputs), np.float32(float(result))
    host = library.download(result)
    return 1e3 * seconds_per_call(library, library.prepare(job), *inputs), host


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--libraries", nargs="+", help="ndgpu devices, cupy, torch or numpy")
    parser.add_argument("--rows", type=int, default=10**6)
    options = parser.parse_args()
    names = options.libraries or usual_libraries(["cupy", "torch"])
    libraries = [open_library(it) for it in names]
    sklearn.set_config(array_api_dispatch=True)
    hosts = make_inputs(options.rows)
    inputs = [[library.upload(it) for it in hosts] for library in libraries]
    print_header("milliseconds a call", *names, "ratio")
    ratios = []
    wrong: list[str] = []
    for title, job in JOBS.items():
        times, results = zip(*map(measure, libraries, [job] * len(names), inputs), strict=True)
        expected = np.asarray(job(*map(widen, hosts)), np.float32)
        wrong += [
            f"{title} on {library.name}"
            for library, result in zip(libraries, results, strict=True)
            if library.xp is nd and not agrees(np.asarray(result), expected, ITERATIVE)
        ]
        ratios.append(min(times[1:], default=times[0]) / times[0])
        print_row(title, *times, ratios[-1])
    print(f"{names[0]} is {statistics.geometric_mean(ratios):.2f} times as fast as the best other")
    if wrong:
        raise SystemExit(f"These results differ from NumPy's: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
