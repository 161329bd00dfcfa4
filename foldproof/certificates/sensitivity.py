"""How far a runtime can stray from the exact function of an ONNX file, on boxes of inputs.

Each step of the file adds an error δ to its wires. A pass forward encloses every wire on the box,
for the exact function and for every run at once, and so bounds each δ. A pass backward encloses
λ, the rate at which the output follows each wire, with every activation taken at the slope of its
chord between the exact and the computed value. Then computed − exact = Σ λ·δ, with no term of
higher order. Where the units have known signs, λ is a gradient, in which weights cancel.
A smooth activation adds an error of its own after it, which its step's `accuracy` bounds.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from foldproof.network.source import Program, RuntimeStep
from foldproof.numbers.activations import Activation
from foldproof.numbers.interval import Floats, Indices, Interval, quietly
from foldproof.numbers.relaxation import Tables

_KAPPA = 2.0**-26
"""Covers the rounding of our own float64 sums, which have at most 2²⁴ terms."""
_TINY = 2.0**-400
"""Covers their underflow."""
_MAX_FLOATS = 2**24


class _Bend(NamedTuple):
    """An activation on intervals: it is within `gap` of rate·z + offset there."""

    rate: Floats
    offset: Floats
    gap: Floats
    values: Interval
    chords: Interval
    """The slopes of all its chords."""


def _relu(z: Interval) -> _Bend:
    on, live = z.lo >= 0, z.hi > 0
    rate = np.where(live & ~on, z.hi / (z.hi - z.lo), on)
    half = np.where(live & ~on, np.maximum(-rate * z.lo, (1 - rate) * z.hi) / 2, 0)
    values = Interval(np.maximum(z.lo, 0), np.maximum(z.hi, 0))
    return _Bend(rate, half, half, values, Interval(on.astype(float), (on | live).astype(float)))


def _smooth(f: Activation, z: Interval, error: Floats) -> _Bend:
    """With every run's error in its values."""
    tables = Tables.of([f])
    rate, offset, half, doubt, least, most = tables.relax(z)
    values = Interval(least, most) + Interval(-error, error)
    return _Bend(
        rate, offset, half + doubt + error + _KAPPA * np.abs(offset), values, tables.slopes(z)
    )


class Sensitivity:
    """The bound for one output. `free` are the inputs that vary across a box."""

    def __init__(self, program: Program, output: int, free: Indices) -> None:
        self.steps, self.output = program.steps, program.outputs[output]
        self.wires = program.steps[-1].wires.stop
        # Past the memory for a slope along each input, plain intervals remain.
        self.free = free if self.wires * len(free) <= _MAX_FLOATS else free[:0]
        self.matrices = [[_dense(m) for m in (s.weights, s.sizes, s.lifts)] for s in self.steps]
        floats = self.wires * (len(self.free) + 10)
        self.batch = int(np.clip(_MAX_FLOATS // 8 // floats, 1, 256))
        """The boxes to take at once."""
        self.cost = 16 * floats + sum(s.sizes.nnz for s in self.steps) * (len(self.free) + 10)
        """The work on one box, roughly, in multiplications."""

    @quietly
    def on(self, boxes: Interval) -> Floats:
        """A bound on |computed − exact| for each box of shape (n, inputs), or infinity."""
        errors, late, chords = self._forward(boxes)
        rate, slack = np.zeros((2, self.wires, len(boxes.lo)))
        rate[self.output], total = 1, np.zeros(len(boxes.lo))
        backward = zip(self.steps[::-1], self.matrices[::-1], chords[::-1], strict=True)
        for step, (weights, sizes, _), slopes in backward:
            mine, loose = rate[step.wires], slack[step.wires]
            if step.accuracy:
                total += ((np.abs(mine) + loose) * late[step.wires]).sum(axis=0) * (1 + _KAPPA)
            if slopes is not None:
                loose = loose * slopes.magnitude + np.abs(mine) * _radius(slopes)
                mine = mine * slopes.mid
            loose = (loose + _KAPPA * np.abs(mine)) * (1 + _KAPPA) + _TINY
            total += ((np.abs(mine) + loose) * errors[step.wires]).sum(axis=0)
            slack[step.sources] += sizes.T @ loose + _KAPPA * np.abs(rate[step.sources])
            if step.radius is not None:
                slack[step.sources] += step.radius.T @ np.abs(mine)
            rate[step.sources] += weights.T @ mine
        return np.where(np.isnan(total), np.inf, total * (1 + _KAPPA))

    def _forward(self, boxes: Interval) -> tuple[Floats, Floats, list[Interval | None]]:
        """Each wire's δ, which is infinite if it may overflow, its activation's error and chords.

        A wire lies within `slack` of its form: a centre, and a slope for each free input scaled to
        [−1, 1]. It also lies within `radius` of `middle`.
        """
        n, first = len(boxes.lo), self.steps[0].wires.start
        forms = np.zeros((self.wires, 1 + len(self.free), n))
        slack, middle, radius, mass, peak, errors, late = np.zeros((7, self.wires, n))
        given = Interval(*(np.vstack([np.ones(n), end.T]) for end in (boxes.lo, boxes.hi)))
        forms[:first, 0] = middle[:first] = given.mid
        slack[:first] = radius[:first] = _radius(given)
        mass[:first], peak[:first] = given.magnitude, np.maximum(given.magnitude, 1)
        forms[self.free + 1, np.arange(len(self.free)) + 1] = slack[self.free + 1]
        slack[self.free + 1] = 0

        chords: list[Interval | None] = []
        for step, (weights, sizes, lifts) in zip(self.steps, self.matrices, strict=True):
            old, new = step.sources, step.wires
            mass[new], peak[new] = sizes @ mass[old], lifts @ peak[old]
            errors[new] = _error(step, mass, peak)
            read = forms[old]
            form = (weights @ read.reshape(len(old), -1)).reshape(-1, *read.shape[1:])
            loose = sizes @ (slack[old] + _KAPPA * _extent(read, slack[old])) + errors[new]
            spread = _extent(form[:, 1:], loose) * (1 + _KAPPA)
            reach = sizes @ (radius[old] * (1 + _KAPPA) + _KAPPA * mass[old]) + errors[new]
            centre = weights @ middle[old]
            z = Interval(
                np.fmax(form[:, 0] - spread, centre - reach),
                np.fmin(form[:, 0] + spread, centre + reach),
            )
            bend = _relu(z) if step.activation == "relu" else None
            if isinstance(f := step.activation, Activation):
                late[new] = step.accuracy * (1 + z.magnitude) + f.jump * (z.hi > f.threshold)
                bend = _smooth(f, z, late[new] * (1 + _KAPPA))
            if bend:
                form, z = form * bend.rate[:, None], bend.values
                form[:, 0] += bend.offset
                loose = loose * np.abs(bend.rate) + bend.gap * (1 + _KAPPA)
            chords.append(bend.chords if bend else None)
            forms[new], slack[new], middle[new], radius[new] = form, loose, z.mid, _radius(z)
            if step.rounding is not None:
                mass[new] = z.magnitude
                peak[new] = peak[new] if step.keeps_peak else np.maximum(mass[new], 1)
        return errors, late, chords


def _error(step: RuntimeStep, mass: Floats, peak: Floats) -> Floats:
    relative, underflow = step.rounding or (0.0, 0.0)
    error = np.full_like(mass[step.wires], _TINY)
    if relative:
        error += relative * mass[step.wires] + underflow * peak[step.wires]
    if step.coarseness:
        error += step.coarseness * mass[step.wires].max(axis=0)
    if step.radius is not None:
        error += 2 * (step.radius @ mass[step.sources])
    return np.where(peak[step.wires] * (1 + _KAPPA) < step.largest, error * (1 + _KAPPA), np.inf)


def _extent(forms: Floats, slack: Floats) -> Floats:
    return np.abs(forms).sum(axis=1) + slack


def _radius(x: Interval) -> Floats:
    middle = x.mid
    return np.maximum(x.hi - middle, middle - x.lo) * (1 + _KAPPA)


def _dense(matrix: sparse.csr_array) -> Any:
    """The matrix in the form in which it multiplies faster."""
    return matrix.toarray() if 8 * matrix.nnz > matrix.shape[0] * matrix.shape[1] else matrix
