"""The last layer h of a lean network, its "head": fitted in floats, then proved in intervals.

The layers before it hand over one number s, from which ‖x‖ is known only within a window. So h(s)
must be within ε of f on the whole window. That is a corridor, narrow where f is steep.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from foldproof.constructions.lean.links import fewest_links
from foldproof.constructions.splines import Spline
from foldproof.errors import TooLargeError
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import decimal, round_down, round_up
from foldproof.numbers.interval import Floats, Interval
from foldproof.numbers.jet import Jet
from foldproof.numbers.maximise import BoxEstimate, maximise
from foldproof.targets import Profile

_COARSE, _FINE = 2.0**-4, 2.0**-10
"""How closely the corridor is sampled, as a share of the error."""
_MAX_SAMPLES = 2**20
_MAX_CELLS = 2**22

Samples = tuple[Floats, Floats]
"""Rising places, and a row of values at them for each of some curves."""


@dataclass(frozen=True)
class Window:
    """What s says of the radius: near(s) ≤ min(‖x‖, R) ≤ far(s), with both cut off at R.

    Both are continuous and never fall. s is at least `start`, and near(s) ≥ R from `end` on.
    """

    near: Callable[[Jet], Jet]
    far: Callable[[Jet], Jet]
    start: float
    end: float

    def radii(self, s: Floats) -> tuple[Floats, Floats]:
        return self.near(Jet.constant(s)).value.lo, self.far(Jet.constant(s)).value.hi


def scaled(f: Profile, error: Fraction) -> Window:
    """The window for s within a factor 1 ± error of ‖x‖."""
    low, high = Interval.around(1 / (1 + error)), Interval.around(1 / (1 - error))
    start, end = round_down(f.span[0]), round_up(f.span[1] * (1 + error))
    return Window(lambda s: s * low, lambda s: s * high, start, end)


class Fitter:
    """Heads for one profile and one error. They leave a `margin` of it, so that proofs close."""

    def __init__(self, f: Profile, error: Fraction, margin: float) -> None:
        self.f, self.error = f, error
        self.tolerance = float(error) * (1 - margin)
        self.nodes = np.linspace(float(f.span[0]), float(f.span[1]), 257)
        self._learn(self.nodes)

    def is_flat(self) -> bool:
        """Whether the constant f(R) is proved to be enough."""
        level = self.f(self.nodes[-1:])
        span = Interval(*np.array([[round_down(self.f.span[0])], [round_up(self.f.span[1])]]))
        return np.abs(self.values - level).max() <= self.tolerance and not len(
            self._unproved(lambda r, _: self.f.jet(r) - level, span)
        )

    def spread(self, window: Window) -> float:
        """The share of the error that the window uses up where it is worst."""
        _, (low, high) = self._sampled(window)
        return float((high - low).max()) / (2 * self.tolerance)

    def units(self, window: Window) -> float:
        """About how many units the head needs. It is infinite if there is no such head."""
        coarse = self._corridor(window, self._sampled(window), _COARSE)
        spline = self._fit(coarse)
        if spline and len(spline.alphas) < 32:  # here a single unit matters
            fine = self._corridor(window, coarse, _FINE)
            if len(fine[0]) > len(coarse[0]):
                spline = self._fit(fine)
        return len(spline.alphas) if spline else np.inf

    def proved(self, window: Window) -> Spline | None:
        """A head whose stored weights are proved to meet the error, or None if none fits."""
        for _ in range(12):
            spline = self._fit(self._corridor(window, self._sampled(window), _FINE))
            missed = self._misses(spline, window) if spline else ()
            if not len(missed):
                return spline
            self._learn(np.asarray(missed))  # a feature of f that the samples passed over
        raise self.refusal()

    def refusal(self) -> TooLargeError:
        callable_ = ", or give f as a formula" if self.f.assumption else ""
        return TooLargeError(
            f"an error of {decimal(self.error, 6)} is finer than lean can fit and prove for the "
            f"profile {self.f} in float64; ask for a larger one{callable_}"
        )

    def _learn(self, radii: Floats) -> None:
        inside = np.clip(radii, self.nodes[0], self.nodes[-1])
        nodes = np.union1d(self.nodes, inside)
        samples = nodes, self.f(nodes)[None]
        self.nodes, (self.values,) = self._refined(lambda r: (self.f(r),), samples, _COARSE)

    def _sampled(self, window: Window) -> Samples:
        """The extremes of f, at each s at which an end of the window is near a node of f."""
        ruler = window.start + (1.25 * window.end - window.start) * np.linspace(0, 1, 513) ** 2
        ends = [np.interp(self.nodes, radii, ruler) for radii in window.radii(ruler)]
        s = np.unique(np.concatenate([ruler[[0, -1]], *ends]))
        return s, np.array(self._extremes(window, s))

    def _extremes(self, window: Window, s: Floats) -> tuple[Floats, Floats]:
        """The least and the greatest value of f on each window."""
        near, far = window.radii(s)
        ends = self.f(near), self.f(far)
        low, high = np.minimum(*ends), np.maximum(*ends)
        first, last = np.searchsorted(self.nodes, near), np.searchsorted(self.nodes, far)
        if len(wide := np.flatnonzero(last > first)):
            cuts = np.column_stack([first[wide], last[wide]]).ravel()
            values = np.append(self.values, 0.0)
            low[wide] = np.minimum(low[wide], np.minimum.reduceat(values, cuts)[::2])
            high[wide] = np.maximum(high[wide], np.maximum.reduceat(values, cuts)[::2])
        return low, high

    def _corridor(self, window: Window, samples: Samples, fineness: float) -> Samples:
        return self._refined(lambda s: self._extremes(window, s), samples, fineness)

    def _fit(self, corridor: Samples) -> Spline | None:
        s, (low, high) = corridor
        floor, ceiling = high - self.tolerance, low + self.tolerance
        if (floor > ceiling).any():
            return None
        # Walk in from far away, where the network must be exactly f(R).
        back, heights = fewest_links(-s[::-1], floor[::-1], ceiling[::-1], self.values[-1])
        knots, once = np.unique(-back, return_index=True)
        return Spline.through(knots, heights[once], mirrored=not self.f.signed)

    def _refined(
        self, curves: Callable[[Floats], tuple[Floats, ...]], samples: Samples, fineness: float
    ) -> Samples:
        """Halve cells until the chords miss the curves by that share of the error at most."""
        xs, ys = samples
        open_ = np.arange(len(xs) - 1)
        while len(open_):
            middles = xs[open_] / 2 + xs[open_ + 1] / 2
            values = np.array(curves(middles))
            missed = np.abs(values - (ys[:, open_] + ys[:, open_ + 1]) / 2).max(axis=0)
            split = missed > fineness * self.tolerance
            split &= (xs[open_] < middles) & (middles < xs[open_ + 1])
            at = open_[split] + 1
            xs, ys = np.insert(xs, at, middles[split]), np.insert(ys, at, values[:, split], axis=1)
            open_ = np.add.outer(at + np.arange(len(at)), [-1, 0]).ravel()
            if len(xs) > _MAX_SAMPLES:
                raise self.refusal()
        return xs, ys

    def _misses(self, head: Spline, window: Window) -> Floats:
        """Radii at which the error is not proved. For a fixed radius, h is extreme at an end of
        the range of s or at a knot. So the two edges of the window and the knots are enough.
        """
        knots, heights, slopes = head.knots, head.heights(), head.stored_slopes()
        links, missed = Interval(knots[:-1], knots[1:]), []
        for edge in (window.near, window.far):

            def along(s: Jet, i: np.ndarray, edge: Callable[[Jet], Jet] = edge) -> Jet:
                return (s - knots[i + 1]) * slopes[i] + heights[i + 1] - self.f.jet(edge(s))

            missed.append(edge(Jet.constant(self._unproved(along, links))).value.mid)
        near, far = window.radii(knots)
        far[-1] = max(far[-1], round_up(self.f.span[1]))  # h keeps its last value
        missed.append(self._unproved(lambda r, i: self.f.jet(r) - heights[i], Interval(near, far)))
        return np.concatenate(missed)

    def _unproved(self, gap: Callable[[Jet, np.ndarray], Jet], cells: Interval) -> Floats:
        """Prove |gap(x, i)| ≤ error on every cell i, or return points at which that is false."""
        limit = round_down(self.error)

        def estimate(boxes: Interval, owners: np.ndarray) -> BoxEstimate:
            # One point a cell, and not `mean_value`'s three: f may be a slow Python function.
            x = boxes[:, 0]
            whole, centre = gap(Jet.variables([x])[0], owners), gap(Jet.constant(x.mid), owners)
            enclosure = whole.value.meet(centre.value + whole.slope() * (x - x.mid))
            return BoxEstimate(enclosure.magnitude, boxes.mid, abs(centre.value))

        found = maximise(
            estimate,
            cells[:, None],
            Budget(),
            enough=lambda best: limit if best <= limit else 1.01 * best,
            max_boxes=_MAX_CELLS,
        )
        if not ((missed := found.values > limit).any() or (found.upper <= limit).all()):
            raise self.refusal()
        return found.points[missed, 0]
