"""DRKNRegressor with its defaults against a tuned SVR, on the same random 70/30 splits.

    python scripts/benchmark_regression.py [NAME]... [--data-dir DIR] [--splits 5]

Copies stay on one side of each split and fold. The SVR is Gaussian, on standardised features and
targets, with C, γ and ε from a grid search by 3-fold cross-validation on the training rows.
"""

import argparse

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import load_diabetes, make_friedman1
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from foldproof.drkn import DRKNRegressor
from foldproof.drkn.data.splits import grouped, held_out
from foldproof.drkn.reproduction import downloads

NAMES = "friedman1", "friedman1-noise", "diabetes", "redwine", "whitewine"
# γ is in units of 1/d. The wines are noisy, and too large for LIBSVM at a high C.
WIDE = {
    "C": [0.3, 1, 3, 10, 30, 100, 1000],
    "gamma": [0.03, 0.1, 0.3, 1],
    "epsilon": [0.01, 0.1, 0.4],
}
WINES = {"C": [0.3, 1, 3, 10], "gamma": [0.1, 0.3, 1, 3], "epsilon": [0.1, 0.4]}


def read(name, data_dir):
    if name.startswith("friedman1"):
        return make_friedman1(1000, noise=float(name.endswith("noise")), random_state=0)
    if name == "diabetes":
        return load_diabetes(return_X_y=True)
    data = downloads.read(name, downloads.locate(name, data_dir))
    return data.X, data.y.astype(float)


def tuned_svr(X, y, groups, grid):
    grid = grid | {"gamma": np.array(grid["gamma"]) / X.shape[1]}
    pipeline = make_pipeline(StandardScaler(), SVR())
    search = GridSearchCV(
        TransformedTargetRegressor(pipeline, transformer=StandardScaler()),
        {f"regressor__svr__{name}": values for name, values in grid.items()},
        scoring="neg_mean_squared_error",
        cv=GroupKFold(3),
    )
    return search.fit(X, y, groups=groups)


def errors(X, y, grid, seed):
    """Those of the SVR, of our start and of the DRKN, on one split."""
    groups = grouped(X)
    test = held_out(np.zeros(len(y)), groups, round(0.3 * len(y)), np.random.RandomState(seed))
    drkn = DRKNRegressor(random_state=seed).fit(X[~test], y[~test])
    models = tuned_svr(X[~test], y[~test], groups[~test], grid), drkn.start_, drkn
    return [root_mean_squared_error(y[test], model.predict(X[test])) for model in models]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES, help=", ".join(NAMES))
    parser.add_argument("--data-dir", help="Where the wines are. Else they are downloaded.")
    parser.add_argument("--splits", type=int, default=5)
    options = parser.parse_args()
    print("| Root mean square error | Tuned SVR | Our start | DRKN | DRKN minus SVR |")
    for name in options.names:
        X, y = read(name, options.data_dir)
        grid = WINES if name.endswith("wine") else WIDE
        found = np.array([errors(X, y, grid, seed) for seed in range(options.splits)])
        gaps = found[:, 2] - found[:, 0]
        means = " | ".join(f"{mean:#.3g}" for mean in found.mean(axis=0))
        print(f"| {name} | {means} | {gaps.mean():+.3f} ± {gaps.std(ddof=1):.3f} |", flush=True)


if __name__ == "__main__":
    main()
