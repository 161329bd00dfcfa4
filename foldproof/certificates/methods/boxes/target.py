"""Enclose a target over many boxes, as an affine function of the box's coordinates."""

from __future__ import annotations

import threading
from collections.abc import Container, Sequence
from fractions import Fraction

import numpy as np

from foldproof.numbers.affine import Affine, radius_about
from foldproof.numbers.interval import Floats, Interval
from foldproof.numbers.jet import Jet
from foldproof.targets.formula import AFFINE, Formula
from foldproof.targets.target import Target, input_names

_ONE_AT_A_TIME = threading.Lock()
"""Jets may call Arb, whose precision is global, or a user's own function."""


def coordinates(centre: Floats, radius: Floats, free: Container[int]) -> list[Affine]:
    """The inputs on boxes of shape (inputs, n). One that is not free has no slope."""
    return [
        Affine.variable(i, c, r) if i in free else Affine(c, {}, r, {})
        for i, (c, r) in enumerate(zip(centre, radius, strict=True))
    ]


def room_in_ball(x: Sequence[Affine], centre: Sequence[Fraction], radius: Fraction) -> Affine:
    """R² − ‖x − centre‖², which is not negative in the ball."""
    offsets = [a - Interval.around(c) for a, c in zip(x, centre, strict=False)] or x
    return -(_total([a**2 for a in offsets]) - Interval.around(radius**2))


def _total(terms: Sequence[Affine]) -> Affine:
    """Added in pairs, since each sum takes time for all its slopes."""
    half = len(terms) // 2
    return _total(terms[:half]) + _total(terms[half:]) if half else terms[0]


def enclose_target(
    target: Target,
    formula: Formula | None,
    x: Sequence[Affine],
    boxes: Interval,
    widths: dict[int, Floats],
) -> Affine:
    """By its formula in the coordinates x, and by jets where that is poor, as at a 0/0 point.

    `widths` has, for each side that can be split, its length as a share of the domain's.
    """
    if formula is None:
        return _by_jets(target, boxes, widths)
    f = formula.evaluate(AFFINE, dict(zip(input_names(len(x)), x, strict=True)))
    poor = np.broadcast_to(~(f.slack < 0.75 * f.size + 1e-290), boxes.lo.shape[1])
    if not poor.any():
        return f
    rough = _by_jets(target, boxes[:, poor], {i: width[poor] for i, width in widths.items()})
    rough = rough[np.cumsum(poor) - 1]
    return rough.where(poor & ~(f.slack <= rough.slack), f)


def _by_jets(target: Target, boxes: Interval, widths: dict[int, Floats]) -> Affine:
    """The mean value theorem, or the plain range where that is narrower."""
    centre, shape = boxes.mid, boxes.lo.shape[1:]
    radius = radius_about(boxes, centre)
    with _ONE_AT_A_TIME:
        jet = target.on_boxes(Jet.variables([*map(Interval, boxes.lo, boxes.hi)]))
        rest = target.on_boxes([*map(Jet.constant, centre)]).value.broadcast(shape)
    slopes, blame = {}, {}
    for i in jet.slopes:
        rise = jet.slope(i) * radius[i]
        if i in widths:
            slopes[i], rise = rise.mid, rise - rise.mid
            blame[i] = rise.magnitude
        rest = rest + Interval(-rise.magnitude, rise.magnitude)
    line, flat = Affine.constant(rest), Affine.constant(jet.value.broadcast(shape))
    total = sum(widths[i] for i in blame)
    flat.blame = {i: flat.slack * widths[i] / total for i in blame}
    return Affine(line.centre, slopes, line.slack, blame).where(line.slack < flat.slack, flat)
