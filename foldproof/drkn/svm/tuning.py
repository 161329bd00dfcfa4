"""Choose an SVM's kernel, feature scales and C, from the rows that are given and no others."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from multiprocessing.pool import ThreadPool
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.metrics.pairwise import laplacian_kernel
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from foldproof.arguments import read_jobs
from foldproof.drkn.data.target_rows import NumberRows, TargetRows
from foldproof.drkn.model.distances import distances, gram
from foldproof.drkn.svm import leave_one_out
from foldproof.drkn.svm.extraction import SVMPlan
from foldproof.drkn.svm.least_squares import CENTRES, LeastSquaresSVM, LeastSquaresSVR
from foldproof.drkn.svm.scalers import Stretch
from foldproof.network.core import Floats

Progress = Callable[[int, int], None]

SVM_ROWS = 5000
"""On more rows than this, the start is a least-squares SVM."""
SEARCH_ROWS, SEARCH_FOLDS = 3000, 3
"""A search uses a sample of the rows, so that it can keep their kernel in memory."""
BEHIND = 3
"""So many standard errors, of the difference on the same rows, put a candidate out of a search."""
C_RANGE, GAMMA_RANGE = (2.0**-1, 2.0**10), (2.0**-4, 2.0**4)
"""The plain search's. γ is in units of 1/d, as standardised rows differ by about 1 a feature."""
NEAR_C, NEAR_GAMMA = (1.0, 32.0), (0.6, 2.4)
"""The ranges around learned scales. Here γ is a factor on them."""
CLASS_RIDGE = 0.1
"""Where the refit of a classifier starts to look for its ridge."""
NEAR_RIDGE = (0.25, 16.0)
"""A regression's range of C, in units of 1/ridge. Its noise can have any size."""


@dataclass(frozen=True, eq=False)
class SVMCandidate:
    """An SVM on standardised features, with the kernel exp(−gamma·Σ_k shares[k]·|Δ_k|^power)."""

    C: float
    gamma: float
    power: int
    shares: Floats | None = None

    @property
    def stretch(self) -> Any:
        return 1.0 if self.shares is None else self.shares ** (1 / self.power)

    @property
    def plan(self) -> SVMPlan:
        """The classifier."""
        return self._plan(SVC(C=self.C, random_state=0))

    def regression_plan(self, miss: float) -> SVMPlan:
        """The SVR that is like a ridge of 1/C, whose residuals have the size `miss`.

        The ridge gives such a row the coefficient miss·C. LIBSVM's `tol` is in the targets' unit.
        """
        return self._plan(SVR(C=self.C * miss, epsilon=0.3 * miss, tol=0.01 * miss))

    def _plan(self, machine: Any) -> SVMPlan:
        if self.power == 2:
            machine.set_params(gamma=self.gamma)
        else:
            machine.set_params(kernel=partial(laplacian_kernel, gamma=self.gamma))
        return SVMPlan(_front(None if self.shares is None else self.stretch), machine)


def plain(
    rows: TargetRows,
    power: int,
    trials: int,
    rng: np.random.RandomState,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> SVMCandidate:
    """The best C and γ of a random search, with every feature on the same scale."""
    sample = _sample(_standardised(rows), rng)
    Cs, gammas = _draw(C_RANGE, trials, rng), _draw(GAMMA_RANGE, trials, rng) / rows.X.shape[1]
    candidates = [SVMCandidate(float(C), float(g), power) for C, g in zip(Cs, gammas, strict=True)]
    return _best(candidates, sample, n_jobs, progress)


def learned(
    rows: TargetRows,
    powers: Sequence[int],
    trials: int,
    rng: np.random.RandomState,
    *,
    apart: bool,
    large: bool,
    centres: int | None,
    n_jobs: int | None,
    progress: Progress,
) -> tuple[SVMPlan, float]:
    """Learn scales for each kernel, and search near them. A `large` set takes them as they are.

    With the plan comes a ridge that suits its kernel.
    """
    numbers = isinstance(rows, NumberRows)
    rows, seed = _standardised(rows), rng.randint(2**31)
    learn = partial(leave_one_out.learn_scales, rows, seed=seed, apart=apart)
    metrics = sorted(interruptible(learn, powers, n_jobs), key=lambda metric: metric.loss)
    if large:
        best = metrics[0]
        # The ridge was learned on small batches. Thousands of centres need far less on classes.
        size = best.ridge if numbers else max(best.ridge / 30, 0.01)
        kind = LeastSquaresSVR if numbers else LeastSquaresSVM
        machine = kind(best.power, size, centres or CENTRES, seed)
        return SVMPlan(_front(best.gammas ** (1 / best.power)), machine), size

    candidates = []
    others = (len(metrics) - 1) * trials // 4  # the kernel with the lower loss gets the rest
    for metric, count in zip(metrics, (trials - others, others), strict=False):
        # A candidate trusts the learned scales fully, or goes part of the way back to equal ones.
        Cs = _draw(NEAR_RIDGE, count, rng) / metric.ridge if numbers else _draw(NEAR_C, count, rng)
        draws = Cs, _draw(NEAR_GAMMA, count, rng), np.linspace(1, 0, count)
        for C, factor, trust in zip(*draws, strict=True):
            shares = metric.gammas ** min(1, 1.5 * trust)
            gamma = float(factor * metric.gammas.mean())
            candidates.append(SVMCandidate(float(C), gamma, metric.power, shares / shares.mean()))
    sample = rows.sample(SEARCH_ROWS, rng)

    def loss(candidate: SVMCandidate) -> float:
        """Ridge regression stands in for the SVM. It is quicker, and its loss is less noisy."""
        x = sample.X * candidate.stretch * candidate.gamma ** (1 / candidate.power)
        return leave_one_out.left_out_loss(gram(x, x, candidate.power), sample, 1 / candidate.C)

    losses = []
    for found in interruptible(loss, candidates, n_jobs):
        losses.append(found)
        progress(len(losses), len(candidates))
    chosen = candidates[np.argmin(losses)]
    if numbers:
        miss = 2 * rows.spread * np.sqrt(min(losses) + 1e-12)
        return chosen.regression_plan(float(miss)), 1 / chosen.C
    return chosen.plan, CLASS_RIDGE


def interruptible(job: Callable[[Any], Any], items: Iterable[Any], n_jobs: int | None) -> Iterator:
    """`map` on other threads. LIBSVM cannot hear Ctrl-C, so the main thread must be free to."""
    with ThreadPool(read_jobs(n_jobs)) as pool:  # on leaving, it waits for no job
        yield from pool.imap(job, items)


def _front(stretch: Floats | None) -> list[tuple[str, Any]]:
    steps: list[tuple[str, Any]] = [("standardscaler", StandardScaler())]
    if stretch is not None:
        steps.append(("scales", Stretch(stretch)))
    return steps


def _standardised(rows: TargetRows) -> TargetRows:
    scaler = StandardScaler().set_output(transform="default")
    return replace(rows, X=scaler.fit_transform(rows.X))


def _sample(rows: TargetRows, rng: np.random.RandomState) -> TargetRows:
    """Random rows in order of class, so that every third group makes a stratified fold."""
    sample = rows.sample(SEARCH_ROWS, rng)
    return sample[np.argsort(sample.targets, kind="stable")]


def _draw(ends: tuple[float, float], count: int, rng: np.random.RandomState) -> Floats:
    """Evenly in the logarithm: one from each of `count` equal parts of the range."""
    low, high = ends
    return low * (high / low) ** ((rng.permutation(count) + rng.uniform(size=count)) / count)


def _best(
    candidates: list[SVMCandidate], rows: TargetRows, n_jobs: int | None, progress: Progress | None
) -> SVMCandidate:
    """The one with the fewest cross-validated errors. A tie goes to the lower C, the smoother.

    The candidates race: after each fold, those that are clearly behind the leader drop out.
    """
    racing = sorted(candidates, key=lambda candidate: candidate.C)
    parts = pd.factorize(rows.groups)[0] % SEARCH_FOLDS
    errors = np.zeros((len(racing), len(rows)))
    for part in range(parts.max() + 1):
        seen, held = rows[parts != part], rows[parts == part]
        inner, cross = (distances(each.X, seen.X, racing[0].power) for each in (seen, held))
        answers = interruptible(partial(_one_vs_rest, inner, seen, cross), racing, n_jobs)
        for done, found in enumerate(answers):
            errors[done, parts == part] = held.votes * (found != held.targets)
            if progress:
                progress(part * len(racing) + done + 1, SEARCH_FOLDS * len(racing))
        gaps = errors - errors[errors.sum(axis=1).argmin()]
        close = gaps.sum(axis=1) <= BEHIND * np.linalg.norm(gaps, axis=1)
        racing, errors = list(compress(racing, close)), errors[close]
    return racing[errors.sum(axis=1).argmin()]


def _one_vs_rest(inner: Floats, rows: TargetRows, cross: Floats, candidate: SVMCandidate) -> Any:
    """Fit on rows whose distances are `inner`, and label those that are `cross` from them."""
    classes = np.unique(rows.targets)
    if len(classes) == 1:
        return classes[0]
    svc = SVC(C=candidate.C, kernel="precomputed", random_state=0)
    inner, cross = np.exp(-candidate.gamma * inner), np.exp(-candidate.gamma * cross)

    def scores(name: int) -> Floats:
        svc.fit(inner, rows.targets == name, rows.weights)
        return cross[:, svc.support_] @ svc.dual_coef_[0] + svc.intercept_

    with config_context(assume_finite=True):
        if len(classes) == 2:
            return classes[(scores(classes[1]) > 0).astype(int)]
        return classes[np.argmax([scores(name) for name in classes], axis=0)]
