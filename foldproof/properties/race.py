"""Settle a property on one box of inputs: bounds, climbs and exact arithmetic take turns."""

from __future__ import annotations

import math
import time
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import numpy as np

from foldproof.certificates.methods.boxes.splitting import Frontier
from foldproof.network import Network
from foldproof.numbers.budget import Budget, GiveUpError
from foldproof.numbers.interval import Floats, Interval
from foldproof.properties import ties
from foldproof.properties.climbs import Climbs
from foldproof.properties.conditions import Property, Region
from foldproof.properties.excess import Excess, Readouts
from foldproof.properties.witness import Witness, witness_near

_KINKS, _FEW_KINKS = 40, 6
"""The most ReLUs of unknown sign that Z3 gets: on the whole box, and around one point."""
_TIE, _SAFE = 1e-9, 1e-5
"""Shares of the constants: an excess that floats cannot tell from 0, and one that float32 can."""


class Race:
    """It is `over` once it has a witness, or `upper` is 0, or nothing is left to try."""

    def __init__(
        self, network: Network, wanted: Property, region: Region, readouts: Readouts, budget: Budget
    ) -> None:
        self.network, self.wanted, self.region, self.budget = network, wanted, region, budget
        self.excess = Excess(region.cases, Interval.between(region.sides), readouts)
        self.excess.kernel.speed_up(0, budget)
        self.climbs = Climbs(self.excess, budget)
        self.witness: Witness | None = None
        self.boxes, self._checked, self._stuck = 0, -math.inf, False
        self._seconds = {"split": 0.0, "climb": 0.0, "decide": 0.0}
        self._exact, self._try_whole = ties.can_decide(network, _KINKS), True
        self._equation = region.has_equation
        self._scale = 1 + float(np.abs(self.excess.constants).max())
        self._start()

    @property
    def upper(self) -> float:
        """The excess is below this. It is 0 once there can be no witness."""
        return self._frontier.upper

    @property
    def over(self) -> bool:
        return self.witness is not None or self.upper <= 0 or self._stuck

    def run(self, seconds: float) -> None:
        """Work for about so long, or until it is over."""
        end, spent = time.monotonic() + seconds, self._seconds
        turns = {"split": self._split, "climb": self.climbs.climb, "decide": self._decide}
        self._check()
        while not (self.over or self.budget.spent or time.monotonic() > end):
            # Each has its share of the time. Most races end before the later two have started.
            due = {"split": spent["split"], "climb": 0.02 + 4 * spent["climb"]}
            if self._exact:
                tied = self.climbs.value > -_TIE * self._scale
                due["decide"] = spent["decide"] if tied else 0.3 + 10 * spent["decide"]
            turn, start = min(due, key=due.__getitem__), time.monotonic()
            turns[turn]()
            self._check()
            spent[turn] += time.monotonic() - start
            self.excess.kernel.speed_up(self.boxes, self.budget)

    def _start(self) -> None:
        self._frontier = Frontier(self.excess.on, self.excess.whole, self.excess.batch, self.climbs)
        self.boxes += 1

    def _split(self) -> None:
        before, more = self._frontier.visited, self._frontier.narrow()
        self.boxes += self._frontier.visited - before
        if not more:  # a box is too small to split, and only exact arithmetic can clear it
            self._stuck = not (self._exact and self._decide())
            if not self.over:
                self._start()

    def _check(self) -> None:
        """Try the highest point. If rounding could undo it, climb to a safer one first."""
        climbs = self.climbs
        if self.witness or not climbs.value > self._checked:
            return
        if 0 < climbs.value < _SAFE * self._scale:
            climbs.climb(enough=_SAFE * self._scale)
        self._checked = climbs.value
        if climbs.value > -_TIE * self._scale:
            self.witness = self._witness(climbs.point)
        if self.witness is None and self._equation and abs(climbs.value) < self._scale:
            # No float need lie on an equation, and the excess says how far off this one can be.
            reach = 4 * abs(climbs.value) + _TIE * self._scale
            with suppress(GiveUpError):
                if point := ties.snapped(self.region, climbs.point, reach, self.budget):
                    self.witness = self._witness(point)

    def _witness(self, point: Floats | list[Fraction]) -> Witness | None:
        return witness_near(self.network, self.wanted, self.region, point)

    def _decide(self) -> bool:
        """Decide the largest box that Z3 can take, around the highest point or open box."""
        whole, point, boxes = self.excess.whole, self.climbs.point, self._frontier.open
        if any(((box.lo <= point) & (point <= box.hi)).all() for box in self.excess.cleared):
            if not boxes.size:
                return False
            point = Interval(*np.split(boxes[:-2, boxes[-1].argmax()], 2)).mid
        deadline = time.monotonic() + max(1.0, self._seconds["split"])
        budget = replace(self.budget, deadline=min(deadline, self.budget.deadline))
        for step in range(0 if self._try_whole else 1, 20):
            reach = (whole.hi - whole.lo) * 8.0**-step
            box = Interval(point - reach, point + reach).meet(whole) if step else whole
            try:
                kinks = _FEW_KINKS if step else _KINKS
                found = ties.decide(self.network, self.region, box, kinks, budget)
            except ties.TooManyKinksError:
                continue
            except GiveUpError:
                self._try_whole = step > 0  # a small box comes before the next, longer try
                return False
            self._try_whole = True
            if found is not None:
                self.witness = self._witness(found)
            else:
                self.excess.cleared.append(box)
                if not step:
                    self._start()
            return True
        return False
