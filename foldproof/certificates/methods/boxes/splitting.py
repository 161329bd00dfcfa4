"""Split the boxes with the highest bounds, on every core, until none can beat the best point.

Taking the highest first makes the bound fall steadily, but the open boxes may fill the memory. Then
each is split depth first down to a lower bound, and only that bound is kept.
"""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple, Protocol

import numpy as np

from foldproof.arguments import read_jobs
from foldproof.certificates.methods.boxes.error import Bounds
from foldproof.numbers.best_first import BestFirst, halved
from foldproof.numbers.budget import Budget
from foldproof.numbers.interval import Floats, Interval

MAX_FLOATS = 2**24
"""The room for open boxes. Sorting them takes as much again."""
_FEW = 1000
"""So many boxes cost next to nothing, and are spent on a finer enclosure than was asked for."""
_DIVE = 0.6
"""One search in depth brings a bound down to this share of itself."""

Bound = Callable[[Interval], Bounds]
# Boxes are kept as the columns of one array: the low ends, the high ends, and then these two rows.
_AXIS, _UPPER = -2, -1


class Work(NamedTuple):
    """What became of some boxes."""

    open: Floats
    closed: float
    """The highest bound of those that need no more work, or that no split would help."""
    hints: Floats
    visited: int


class Goal(Protocol):
    """What the points found so far say of the bound at which a box needs no more work."""

    budget: Budget

    def consider(self, hints: Floats) -> None: ...

    def goal(self, *, fine: bool = False) -> float: ...

    def goal_given(self, hints: Floats) -> float: ...


class Frontier(BestFirst):
    """The search on boxes, each of which is halved across the side that its bound blames."""

    def __init__(self, bound: Bound, whole: Interval, batch: int, best: Goal) -> None:
        super().__init__(2 * len(whole.lo) + 2)
        self.bound, self.half, self.best = bound, max(batch // 2, 1), best
        self._stopped = threading.Event()
        self._gather([self._visit(np.concatenate([whole.lo, whole.hi, [0, np.inf]])[:, None], 0.0)])

    def narrow(self) -> bool:
        """Work on the highest quarter of the boxes that are still open. False if there are none."""
        goal = max(self.best.goal(fine=self.visited < _FEW), self.closed)
        full = (self.open[_UPPER] > goal).sum() * len(self.open) > MAX_FLOATS
        share, least, most = 32 if full else 4, max(self.half // 8, 1), 128 * self.half
        chosen = self.take(goal, lambda n: min(max(n // share, least), most))
        if not (count := chosen.shape[1]):
            return False
        parts = 1 if 4 * count < self.half else 2 * math.ceil(count / self.half / 2)
        tasks = np.array_split(chosen, min(parts, count), axis=1)
        with self._threads(len(tasks)) as each:
            self._gather([*each(self._dive if full else self._split, tasks, [goal] * len(tasks))])
        return True

    def _gather(self, done: list[Work]) -> None:
        self.open = np.hstack([self.open, *(work.open for work in done)])
        self.closed = max(self.closed, *(work.closed for work in done))
        self.visited += sum(work.visited for work in done)
        self.best.consider(np.vstack([work.hints for work in done]))

    def _visit(self, boxes: Floats, goal: float) -> Work:
        """Bound new boxes, which come with the bounds of their parents."""
        upper, axis, hints = self.bound(Interval(*np.split(boxes[:_AXIS], 2)))
        upper = np.minimum(upper, boxes[_UPPER])
        boxes[_UPPER], boxes[_AXIS] = upper, axis
        still = (upper > goal) & (axis >= 0)
        closed = float(upper[~still].max(initial=0.0))
        return Work(boxes.compress(still, axis=1), closed, hints, len(upper))

    def _split(self, boxes: Floats, goal: float) -> Work:
        d = len(boxes) // 2 - 1
        if self._stopped.is_set() or self.best.budget.spent:
            return Work(boxes, 0.0, np.zeros((0, d)), 0)
        return self._visit(halved(boxes, d, boxes[_AXIS].astype(np.intp)), goal)

    def _dive(self, boxes: Floats, goal: float) -> Work:
        """Lower the bounds of some boxes, and forget the parts that showed it."""
        level = _DIVE * boxes[_UPPER].min()
        level = goal if _DIVE * level < goal else level
        stack, upper, hints, visited = [boxes], 0.0, [], 0
        while stack:
            top = stack.pop()
            while stack and top.shape[1] < self.half:
                top = np.hstack([top, stack.pop()])
            top = top[:, np.argsort(-top[_UPPER])]
            stack += [top[:, self.half :]] * (top.shape[1] > self.half)
            work = self._split(top[:, : self.half], level)
            hints.append(work.hints)
            if not work.visited:
                return Work(boxes, 0.0, np.vstack(hints), visited)
            stack += [work.open] * (work.open.size > 0)
            upper, visited = max(upper, work.closed), visited + work.visited
            level = max(level, self.best.goal_given(work.hints))  # it may be below the maximum
        if upper > level:  # a part that no split helps
            return Work(boxes[:, :0], upper, np.vstack(hints), visited)
        boxes[_UPPER] = np.minimum(boxes[_UPPER], upper)
        return Work(boxes, 0.0, np.vstack(hints), visited)

    @contextmanager
    def _threads(self, tasks: int) -> Iterator[Callable[..., Iterable[Work]]]:
        """A `map`. The tasks share nothing, so the result is the same on any number of cores."""
        if tasks == 1:
            yield map
            return
        with ThreadPoolExecutor(read_jobs(-1)) as pool:
            try:
                yield pool.map
            except BaseException:  # such as Ctrl-C
                self._stopped.set()
                raise
