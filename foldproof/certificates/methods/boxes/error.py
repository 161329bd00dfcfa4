"""Bound |network − target| on many boxes, and say across which side to split each."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foldproof.certificates.methods.boxes.kernel import Kernel
from foldproof.certificates.methods.boxes.stages import Stages
from foldproof.certificates.methods.boxes.target import coordinates, enclose_target, room_in_ball
from foldproof.certificates.problem import Problem
from foldproof.numbers.affine import Affine, radius_about
from foldproof.numbers.interval import Floats, Indices, Interval, quietly
from foldproof.targets import Formula

_HINTS = 8


class Bounds(NamedTuple):
    upper: Floats
    axis: Indices
    """The side to split, or −1 where no split would lower the bound."""
    hints: Floats
    """A few points, as rows, at which the error may be large."""


@dataclass(frozen=True, eq=False)
class Error:
    """The error of a problem, as a function that can be bounded on boxes."""

    problem: Problem
    formula: Formula | None
    radii: dict[int, float]
    """Half the length of each side of the domain that is not fixed."""
    kernel: Kernel
    gap: float
    """How far the true network can be from the stored one. The driver adds it to an error."""

    @classmethod
    def of(cls, problem: Problem, stages: Stages) -> Error:
        whole = Interval.between(problem.sides)
        radii = {i: whole.hi[i] / 2 - whole.lo[i] / 2 for i in problem.free.tolist()}
        gap = 0.0 if problem.measure == "error" else problem.deviation
        formula = problem.target.formula(problem.d)
        return cls(problem, formula, radii, Kernel(stages), gap)

    def model(self, boxes: Interval) -> Affine:
        """Enclose network − target, or its ratio to the target, on boxes of shape (inputs, n)."""
        centre, free = boxes.mid, [*self.radii]
        radius = radius_about(boxes, centre)
        widths = {i: radius[i] / whole for i, whole in self.radii.items()}
        middle, slack, *rest, _ = self.kernel.enclose(centre, radius)
        if self.gap:
            slack = np.nextafter(slack + self.gap, np.inf)
        slopes, blame = (dict(zip(free, part, strict=False)) for part in (rest, rest[len(free) :]))
        x = coordinates(centre, radius, widths)
        f = enclose_target(self.problem.target, self.formula, x, boxes, widths)
        # The slopes cancel before the width is taken, and that is what makes the bound tight.
        error = Affine(middle, slopes, slack, blame) - f
        return error / f if self.problem.is_relative else error

    @quietly
    def on(self, boxes: Interval) -> Bounds:
        """The boxes have shape (inputs, n)."""
        centre, free, domain = boxes.mid, [*self.radii], self.problem.domain
        radius = radius_about(boxes, centre)
        widths = {i: radius[i] / whole for i, whole in self.radii.items()}
        error = self.model(boxes)
        if domain.sphere is None:
            worst, way = error, np.copysign(1.0, error.centre)
            upper = np.fmin(error.size * (1 + 2.0**-51), np.inf)
        else:
            room = room_in_ball(coordinates(centre, radius, widths), *domain.sphere)
            above, below = within(error, room), within(-error, room)
            way = np.where(above.top > below.top, 1.0, -1.0)
            worst = above.where(way > 0, below)
            # Across the rim even a linear error is overrated, since its corner may lie outside.
            rim = ~(room.centre > room.spread)
            for i in free:
                worst.blame[i] += rim * np.abs(error.slopes[i]) * widths[i] / 4
            upper = np.where(domain.meets(Interval(boxes.lo.T, boxes.hi.T)), worst.top, 0.0)

        # Try the boxes whose linear part rises highest, at the centre and at the highest corner.
        best = np.argpartition(worst.slack - upper, min(_HINTS, len(upper) - 1))[:_HINTS]
        corners = centre[:, best]
        for i in free:
            corners[i] += (
                np.sign(way[best] * np.nan_to_num(error.slopes[i][best])) * radius[i, best]
            )

        blames = np.array([worst.blame[i] for i in free]).reshape(len(free), len(upper))
        total = blames.sum(axis=0)
        known = np.isfinite(total + upper)
        if not known.all():
            blames = np.where(known, blames, np.reshape([*widths.values()], blames.shape))
        blames *= ((boxes.lo < centre) & (centre < boxes.hi))[free]
        # Slack that no side is blamed for is rounding.
        idle = np.where(known & (total < worst.slack / 2), np.inf, 0.0)
        axis = np.array([-1, *free])[np.vstack([idle, blames]).argmax(axis=0)]
        return Bounds(upper, axis, np.hstack([corners, centre[:, best]]).T)


def within(f: Affine, room: Affine) -> Affine:
    """f + μ·room with the best μ ≥ 0. It is at least f where room ≥ 0, and falls off outside.

    Its top is convex in μ, and bends wherever one of its slopes passes zero.
    """
    tilts = np.array([*room.slopes.values()])
    turns = np.fmax(-np.array([f.slopes[i] for i in room.slopes]) / tilts, 0.0)
    order = turns.argsort(axis=0)
    start = room.centre + 2 * room.slack - room.spread
    rates = start + 2 * np.take_along_axis(np.abs(tilts), order, 0).cumsum(axis=0)
    mu = np.where(rates >= 0, np.take_along_axis(turns, order, 0), np.inf).min(axis=0)
    raised = f + room * mu
    return raised.where(raised.top < f.top, f)
