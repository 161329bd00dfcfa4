"""Look for points on which a kernel is not positive semidefinite, and shrink them to a few."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import scipy

from foldproof.kernels import vectors
from foldproof.kernels.domains import inner_ends
from foldproof.kernels.evaluation import CallableKernel, Kernel, NetworkKernel
from foldproof.kernels.refutation import shapes
from foldproof.kernels.refutation.witness import Noise, Witness, asymmetry, negative_form
from foldproof.kernels.special_functions import in_floats, is_elementary
from foldproof.numbers.budget import Budget
from foldproof.numbers.interval import Floats, quietly
from foldproof.targets import Box

_CLEAR = 1e-4
"""Shrinking keeps the margin below −_CLEAR where it can, so that floats replay the witness."""
_MAX_FREE = 800
"""The most coordinates that one descent moves."""
_WORK = 4e9
"""Roughly the most operations to spend on one shape, over all its sizes and places."""


class Eigenpair(NamedTuple):
    """The lowest eigenvector c on some points. A negative `margin` is more than rounding."""

    margin: float
    points: Floats
    c: Floats


class PointSearch:
    """One search, with its clock and its record of what it has seen."""

    def __init__(
        self, kernel: Kernel, box: Box, seed: int, seconds: float, given: Floats | None = None
    ) -> None:
        self.kernel, self.d = kernel, len(box.sides)
        self.low, self.high = inner_ends(box)
        self.random = np.random.default_rng(seed)
        self.budget = Budget.of(seconds)
        self.radial = kernel.radial(self.d)
        self.sets, self.lowest = 0, math.inf
        self.origin = self.clip(np.zeros(self.d))
        self.unit = min(1.0, float((self.high - self.low).min()) / 4)
        self.probe = self._ordinary_points() if given is None else given[:25]
        sample = kernel.values(self.probe, self.probe)
        self.rounding = Noise.of(kernel, self.clip, sample)
        self.undefined: list[Floats] = []
        self._note_undefined(self.probe, sample)

    def clip(self, points: Floats) -> Floats:
        return np.clip(points, self.low, self.high)

    @cached_property
    def punctured(self) -> bool:
        """Whether the origin is left out: an angle between x and y has no value there."""
        formula, zero = self.kernel.scalar(self.d), np.zeros((1, self.d))
        if formula is None or vectors.XX not in formula.variables or self.origin.any():
            return False
        return not np.isfinite(self.kernel.values(zero, zero)).all()

    @property
    def has_frequencies(self) -> bool:
        """Whether the Fourier transform has a say: any finite set must fit in the box."""
        wide = np.isinf(self.high - self.low).all()
        return bool(wide and self.radial is not None and is_elementary(self.radial))

    def _note_undefined(self, points: Floats, gram: Floats) -> None:
        # Overflow gives nan too, as in ∞ − ∞. Balls do not overflow, so `check` asks them.
        counts = points.any(axis=1) | (not self.punctured)
        pairs = np.argwhere(~np.isfinite(gram) & np.outer(counts, counts))
        if len(self.undefined) < 50:
            self.undefined += [points[pair] for pair in pairs[: 1 if self.undefined else 5]]

    def _ordinary_points(self) -> Floats:
        """The origin, then a centre near it, then points within two units of that."""
        centre = np.clip(0.0, self.low + 2 * self.unit, self.high - 2 * self.unit)
        steps = np.array([0, 1, -1, 2, -2, 0.5, -0.5])[:, None] * np.eye(1, self.d)
        scatter = self.random.uniform(-2, 2, (17, self.d)) / np.sqrt(self.d)
        around = centre + self.unit * np.vstack([steps, scatter])
        return self.clip(np.vstack([self.origin, around]))

    @property
    def late(self) -> bool:
        return self.budget.spent

    @quietly
    def trial(self, points: Floats, *, screen: bool = False) -> Eigenpair:
        """With `screen`, a set that neither fails nor sets a record is not analysed."""
        gram = self.kernel.values(points, points)
        top = float(np.abs(gram).max())
        if not 1e-250 < top < 1e250:
            self._note_undefined(points, gram)
            return Eigenpair(math.inf, points, np.ones(len(points)))
        self.sets += 1
        gram, slack = (gram + gram.T) / (2 * top), self.rounding.slack(gram) / top
        if screen and _exceeds(gram, max(min(self.lowest, 2.0), -slack)):
            return Eigenpair(math.inf, points, np.ones(len(points)))
        value, c = _lowest(gram)
        self.lowest = min(self.lowest, value)
        return Eigenpair(value + slack * np.abs(c).sum() ** 2, points, c)

    def asymmetry(self) -> Witness | None:
        if self.radial is not None:
            return None
        for scale in (1, 1 / 8, 8, 1 / 256, 256):
            points = self.clip(self.origin + scale * (self.probe - self.origin))
            for x in (self.clip(points.round(1)), points):
                gram = self.kernel.values(x, x)
                if found := asymmetry(self.kernel, x, gram, self.rounding):
                    return found
        return None

    def structured(self, progress: Callable[[int, int], None] | None = None) -> Witness | None:
        """Try each shape at many sizes and places, the smallest shape first."""
        length, every = self._length(), shapes.shapes(self.d, self.random)
        for done, shape in enumerate(every):
            if progress is not None:
                progress(done, len(every))
            if found := self._fitted(shape, length):
                return found
        return None

    def large_grid(self) -> Witness | None:
        """The last resort, for a dip in the spectrum that no small set resolves."""
        return self._fitted(shapes.grid(10, 3), self._length()) if self.d >= 3 else None

    def _fitted(self, shape: Floats, length: float) -> Witness | None:
        trials: list[Eigenpair] = []
        for points in self._placements(shape, length):
            # Ordinary sizes come first, and make the plainer witness.
            if self.late or (trials and trials[-1].margin < -10 * _CLEAR):
                break
            trials.append(self.trial(points, screen=True))
        trials.sort(key=lambda trial: trial.margin)
        for trial in trials[:3]:
            if trial.margin < 0 and (found := self.confirm(trial, move=True)):
                return found
        return None

    def optimised(self) -> Witness | None:
        """Descend on the lowest eigenvalue, from random points."""
        length = self._length()
        for n, spread in ((n, s) for n in (2, 3, 5, 8, 16, 32) for s in (0.5, 1, 2, 4)):
            if self.late or n * n * self.kernel.cost(self.d) * 1000 > _WORK:
                break
            k = min(self.d, _MAX_FREE // n)
            points = np.pad(self.random.normal(size=(n, k)), ((0, 0), (0, self.d - k)))
            points *= spread * length / np.sqrt(k)
            trial = self._descend(self.trial(self.clip(self.probe[1] + points)))
            if trial.margin < 0 and (found := self.confirm(trial, move=True)):
                return found
        return None

    def confirm(self, trial: Eigenpair, *, move: bool) -> Witness | None:
        """Shrink a trial and decide it. Without `move`, the witness is a subset of its points."""
        # Shrinking is dear, and a noisy function offers many trials that are only noise.
        sampled = isinstance(self.kernel, CallableKernel)
        if sampled and not negative_form(self.kernel, trial.points, trial.c, self.rounding):
            return None
        small = self._shrink(trial, move)
        goal = small.margin / 2
        if move:
            digits = -math.floor(math.log10(np.abs(small.points).max() or 1))
            rounded = (self.clip(small.points.round(digits + k) + 0.0) for k in range(12))
            small = next((t for t in map(self.trial, rounded) if t.margin < goal), small)
        gram, c = self.kernel.values(small.points, small.points), small.c
        c = c / c[np.abs(c).argmax()]
        for short in (*(c.round(k) + 0.0 for k in range(12)), c):
            if short is c or short @ gram @ short < 0.9 * (c @ gram @ c):
                used = short != 0
                points, short = small.points[used], short[used]
                if found := negative_form(self.kernel, points, short, self.rounding):
                    return found
                if not sampled:
                    break
        return negative_form(self.kernel, trial.points, trial.c, self.rounding) if sampled else None

    @quietly
    def _length(self) -> float:
        """The distance over which the kernel changes by half, if it levels off; else the unit."""
        radii = np.append(0, np.exp2(np.arange(-120, 121) / 2))
        way = 1 if self.high[0] > 0 else -1
        far = self.clip(self.origin + way * radii[:, None] * np.eye(1, self.d))
        row = self.kernel.values(self.origin[None], far)[0]
        # Measured from just off the diagonal, past any white noise.
        reached = 1 + np.flatnonzero(np.abs(row[1:] - row[1]) > abs(row[1]) / 2)
        return float(radii[reached[0]]) if row[0] and reached.size else self.unit

    def _placements(self, shape: Floats, length: float) -> Iterator[Floats]:
        n = len(shape)
        shape = np.pad(shape, ((0, 0), (0, self.d - shape.shape[1])))
        base = 2.0 ** round(math.log2(length))
        near = 8 if n <= 100 else 4
        sizes = [base * 2 ** (k / near) for k in range(-3 * near, 2 * near + 1)]
        if n <= 30:
            sizes += [base * 2.0**k for k in range(-20, 21) if not -3 <= k <= 2]
        sizes.sort(key=lambda size: abs(math.log(size / base)))
        moving = self.radial is None and not isinstance(self.kernel, NetworkKernel)
        corner, low, high = shape - shape.min(axis=0), self.low, self.high

        def places(size: float) -> Iterator[Floats]:
            from_top = np.where(high < math.inf, high - size * corner, size * shape)
            yield np.where(low > -math.inf, low + size * corner, from_top)
            if moving and n <= 30:
                ahead = np.eye(1, self.d)
                yield self.origin + size * (corner + ahead)
                yield self.origin - size * (corner + ahead)
                yield self.probe[self.random.integers(len(self.probe))] + size * shape
                if np.isfinite(high - low).all():
                    yield from_top

        budget = int(_WORK / (n * n * self.kernel.cost(self.d)))
        every = (points for size in sizes for points in places(size))
        inside = (x for x in every if (low <= x).all() and (x <= high).all())
        yield from (x for _, x in zip(range(budget), inside, strict=False))

    def _shrink(self, trial: Eigenpair, move: bool) -> Eigenpair:
        """Drop the points that matter least, and let the others move to make up for them."""
        if move and trial.margin > -_CLEAR:
            trial = self._descend(trial)
        goal = max(-_CLEAR, trial.margin / 2)

        def without(dropped: Any) -> Eigenpair:
            return self.trial(np.delete(trial.points, dropped, axis=0))

        batch = len(trial.points) // 2
        while len(trial.points) > 1 and not self.late:
            batch = max(1, min(batch, len(trial.points) // 2))
            order = np.argsort(np.abs(trial.c), kind="stable")
            best = without(order[:batch])
            if best.margin > goal and batch == 1 and len(order) <= 100:
                best = min(map(without, order[:12, None]), key=lambda t: t.margin)
            if best.margin > goal and move:
                best = self._descend(best)
            if best.margin <= goal:
                trial = best
            elif batch == 1:
                break
            else:
                batch //= 2
        return trial

    @quietly
    def _descend(self, start: Eigenpair) -> Eigenpair:
        """L-BFGS on the lowest eigenvalue, whose derivative is that of cᵀKc with c held fixed."""
        n, kernel = len(start.points), self.kernel
        active = np.flatnonzero(np.ptp(start.points, axis=0))
        if not 0 < n * active.size <= _MAX_FREE or start.margin == math.inf:
            return start
        if self.radial is None and n * n * active.size * kernel.cost(self.d) * 400 > _WORK:
            return start
        size = float(np.ptp(start.points, axis=0).max())
        top, step = np.abs(kernel.values(start.points, start.points)).max(), 1e-5 * size

        def placed(z: Floats) -> Floats:
            points = start.points.copy()
            points[:, active] += size * z.reshape(n, -1)
            return self.clip(points)

        def change(x: Floats, k: int) -> Floats:
            """Of k(x, ·) over two steps along an axis, from points inside the domain."""
            move = step * np.eye(1, self.d, k)
            ahead, behind = self.clip(x + move), self.clip(x - move)
            stretch = 2 * step / (ahead - behind)[:, k, None]
            return (kernel.values(ahead, x) - kernel.values(behind, x)) * stretch

        def objective(z: Floats) -> tuple[float, Floats]:
            x = placed(z)
            gram = kernel.values(x, x) / top
            if self.late or not np.isfinite(gram).all():
                return 1.0, np.zeros_like(z)
            value, c = _lowest(gram)
            if self.radial is not None:
                r = scipy.spatial.distance.cdist(x, x)
                rate = in_floats(self.radial, r=r + step) - in_floats(self.radial, r=abs(r - step))
                pull = np.nan_to_num(np.outer(c, c) * rate / r, posinf=0, neginf=0)
                slope = (pull.sum(axis=1)[:, None] * x - pull @ x)[:, active]
            else:
                slope = np.nan_to_num(np.array([c * (change(x, k) @ c) for k in active.tolist()]).T)
            return value, slope.ravel() * size / (step * top)

        zero = np.zeros(n * active.size)
        options = {"maxfun": 80, "maxiter": 60, "gtol": 1e-12, "ftol": 1e-12}
        bounds = scipy.optimize.Bounds(zero - 1, zero + 1)
        end = scipy.optimize.minimize(objective, zero, jac=True, bounds=bounds, options=options)
        return min(start, self.trial(placed(end.x)), key=lambda trial: trial.margin)


def _exceeds(gram: Floats, level: float) -> bool:
    """Whether every eigenvalue is above the level. Cholesky tells far sooner than `_lowest`."""
    return bool(scipy.linalg.lapack.dpotrf(gram - level * np.eye(len(gram)), clean=False)[1] == 0)


def _lowest(gram: Floats) -> tuple[float, Floats]:
    values, vectors = scipy.linalg.eigh(gram + gram.T, subset_by_index=(0, 0), check_finite=False)
    if not len(values):  # LAPACK can miss a single eigenvalue inside a large cluster
        values, vectors = scipy.linalg.eigh(gram + gram.T, driver="evd")
    return float(values[0]) / 2, vectors[:, 0]
