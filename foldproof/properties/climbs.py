"""Look for inputs with a high excess, by many random climbs at once."""

from __future__ import annotations

import numpy as np

from foldproof.numbers.budget import Budget
from foldproof.numbers.interval import Floats
from foldproof.properties.excess import Excess

_STEPS = 40
_MANY_INPUTS = 10
"""With more, a random direction seldom leads up, so the steps follow the slopes."""


class Climbs:
    """The highest point so far. It is also the `Goal` of a search on boxes, and that goal is 0."""

    def __init__(self, excess: Excess, budget: Budget) -> None:
        self.excess, self.budget, self.point, self.value = excess, budget, excess.whole.mid, -np.inf
        self._rng, self._samples = np.random.default_rng(0), 256
        floats = max(excess.table.size, excess.kernel.stages.width)
        self._most = int(np.clip(2**21 // floats, 1, 4096))
        self.consider(np.vstack([self.point, self._sample(64)]))

    def consider(self, hints: Floats) -> None:
        for start in range(0, len(hints), self._most):
            self._values(self._inside(hints[start : start + self._most]))

    def goal(self, *, fine: bool = False) -> float:
        return 0.0

    def goal_given(self, hints: Floats) -> float:
        return 0.0

    def climb(self, enough: float = 0.0) -> None:
        """Go on from the highest point, and from the highest sixteenth of some new ones."""
        excess, rng = self.excess, self._rng
        guided = len(excess.free) > _MANY_INPUTS
        points = np.vstack([self.point, self._sample(self._samples)])
        values, self._samples = self._values(points), min(2 * self._samples, self._most)
        best = np.argsort(-values)[: 4 if guided else 1 + len(points) // 16]
        points, values = points[best], values[best]
        for _ in range(_STEPS):
            if self.value > enough or self.budget.spent:
                return
            if guided:
                steps = excess.uphill(points) * 10 ** rng.uniform(-2, 0.3, (len(points), 1))
                steps *= rng.random(points.shape)
            else:
                steps = rng.normal(size=points.shape) * 10 ** rng.uniform(-3, -0.3, points.shape)
            moved = self._inside(points + steps * (excess.whole.hi - excess.whole.mid))
            found = self._values(moved)
            points[found > values], values = moved[found > values], np.maximum(found, values)

    def _sample(self, count: int) -> Floats:
        """They are drawn from a wider box, so that many land on the faces, as extremes do."""
        whole = self.excess.whole
        spots = self._rng.uniform(-1.3, 1.3, (min(count, self._most), len(whole.lo)))
        return self._inside(whole.mid + spots * (whole.hi - whole.mid))

    def _inside(self, points: Floats) -> Floats:
        return np.clip(points, self.excess.whole.lo, self.excess.whole.hi)

    def _values(self, points: Floats) -> Floats:
        values = self.excess.at(points)
        if values.max() > self.value:
            self.point, self.value = points[values.argmax()].copy(), float(values.max())
        return values
