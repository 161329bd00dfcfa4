"""Enclose a network over many boxes, in NumPy. `compiled` does the same, one box at a time.

**Forms.** On a box, every unit lies within its `slack` of centre + Σ a[i]·η[i]. The symbols η[i]
lie in [−1, 1], and at any one point they are the same for all units, so that they cancel. The first
symbols are the box's coordinates. A plain interval for each unit is carried alongside.

**A ReLU** of z in [lo, hi], with lo ≤ 0 ≤ hi: for any rate in [0, 1], relu(z) − rate·z lies in
[0, 2h], where 2h = max(−rate·lo, (1 − rate)·hi). So relu(z) = rate·z + h + h·η with a new symbol η.
The chord's rate makes h least. Once the symbols run out, h joins the slack.

**A smooth activation** is rate·z + offset + h·η + doubt, where `relaxation` finds those four
numbers for the unit's range. The doubt joins the slack.

**Twins.** A ReLU's slope is ½ ± ½, so if |z′ − z| ≤ m then relu(z′) = relu(z) + (z′ − z)/2 + m/2·η.
That keeps the difference of two close networks as small as the difference of their weights. Where
only one twin changes sign it takes the other's rate, for the same reason. If z′ is close to −z, the
first rule serves for relu(z′) = z′ + relu(−z′).

**Rounding.** Let u = 2⁻⁵³, and let a unit's size be the sum of the absolute values in its form,
slack included. A ReLU's few roundings move the form by less than 8u·size. A layer with m inputs,
added up in any order, is off by at most (m + 1)·u·1.01·(|W|·size + |b|), over all coefficients
together. `Stages.rounding` is κ ≥ 2u·(m + symbols + 16). So the next slack, |W|·(slack + κ·size) +
κ·|b|, covers both, with room for its own rounding and for that of the size. Intervals go the same
way, and each range is widened by κ·size. TINY, added before and after each product, covers
underflow. An end that overflows becomes infinite, and so does the slack of what uses it, or nan.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from foldproof.certificates.methods.boxes.stages import Stages
from foldproof.numbers.elementary import TINY
from foldproof.numbers.interval import Flags, Floats, Indices, Interval, quietly

_FLOATS_AT_ONCE, _IN_CACHE = 2**21, 2**12


class _Born(NamedTuple):
    """A layer's new symbols, as arrays of shape (symbols, boxes). Each has the coefficient `half`
    in one unit, and the coefficient `copy` in that unit's twin."""

    units: Indices
    half: Floats
    twins: Indices
    copy: Floats
    shares: Floats
    """Along a third axis, how much of the unit's spread comes from each older symbol."""
    short: Flags
    """The boxes on which the symbols ran out."""


def enclose(stages: Stages, centre: Floats, radius: Floats) -> Floats:
    """The outputs on the boxes centre ± radius, of shape (inputs, n).

    Each output in turn has these rows in the result. First come the fields of an `Affine`: the
    centre, the slack, the slope along each free input, and the blame of each, which is nan where
    the symbols ran out. Last comes the top of its plain interval.
    """
    step = max(1, _FLOATS_AT_ONCE // (stages.width * stages.rows))
    parts = [slice(i, i + step) for i in range(0, centre.shape[1], step)]
    return np.concatenate([_enclose(stages, centre[:, i], radius[:, i]) for i in parts], axis=1)


@quietly
def _enclose(stages: Stages, centre: Floats, radius: Floats) -> Floats:
    (d, n), k, kappa = centre.shape, len(stages.free), stages.rounding
    forms = np.zeros((d, 1 + k, n))
    forms[:, 0], forms[stages.free, 1 + np.arange(k)] = centre, radius[stages.free]
    rounding = kappa * (np.abs(centre) + radius) + TINY
    mid, reach, slack = centre, radius + rounding, radius + rounding
    slack[stages.free] = rounding[stages.free]
    births: list[_Born] = []
    born = None

    for stage in stages.layers:
        forms, bias = _sums(stage.weights, forms, born), stage.bias[:, None]
        forms[:, 0] += bias
        floor = kappa * np.abs(bias) + TINY
        slack, reach = stage.sizes @ slack + floor, stage.sizes @ reach + floor
        mid = stage.weights @ mid + bias

        spread, step = slack.copy(), max(1, _IN_CACHE // max(slack.size, 1))
        for row in range(1, forms.shape[1], step):
            part = np.abs(forms[:, row : row + step])
            spread += part.sum(axis=1) if step > 1 else part[:, 0]
        size = np.abs(forms[:, 0]) + spread
        spread, reach = spread + kappa * size, reach + kappa * (np.abs(mid) + reach)
        lo = np.fmax(np.fmax(forms[:, 0] - spread, mid - reach), -np.inf)
        hi = np.fmin(np.fmin(forms[:, 0] + spread, mid + reach), np.inf)
        if stage.relu:
            below, lo, hi = np.maximum(-lo, 0), np.maximum(lo, 0), np.maximum(hi, 0)
            slack, born = _relu(stages, stage.twins, forms, slack, spread, below, hi)
            births.append(born)
        elif stage.smooth:
            rate, offset, half, doubt, lo, hi = stage.smooth.relax(Interval(lo, hi))
            size = np.abs(rate) * (np.abs(forms[:, 0]) + spread) + np.abs(offset) + half
            slack = np.abs(rate) * slack + doubt + kappa * (size + doubt) + TINY
            born, _ = _new_symbols(stages, forms, spread, half, slack)
            births.append(born)
            forms *= rate[:, None]
            forms[:, 0] += offset
        else:
            slack, born = slack + kappa * size + TINY, None
        mid = (lo + hi) / 2
        reach = (hi - lo) / 2 + kappa * (np.abs(lo) + np.abs(hi)) + TINY

    owed = np.abs(forms)
    total = (owed[:, 1 + k :].sum(axis=1) + slack) * (1 + kappa)
    # A symbol's part of the slack is owed to the older symbols that move its unit.
    owed[:, : 1 + k] = 0
    for born in reversed(births):
        count, _, older = born.shares.shape
        parts = owed[:, 1 + older : 1 + older + count]
        owed[:, 1 : 1 + older] += np.einsum("osn,snr->orn", parts, born.shares)
        owed[:, :, born.short] = np.nan
    fields = forms[:, :1], total[:, None], forms[:, 1 : 1 + k], owed[:, 1 : 1 + k]
    return np.concatenate([*fields, hi[:, None]], axis=1).reshape(-1, n)


def _relu(
    stages: Stages, twins: Indices, forms: Floats, slack: Floats, spread: Floats,
    below: Floats, above: Floats,
) -> tuple[Floats, _Born]:  # fmt: skip
    """Apply a ReLU in place to forms that lie in [−below, above]. Return the slack that results."""
    kappa = stages.rounding
    rate = above / (above + below + TINY)
    for one, other in (twins.T[:2], twins.T[1::-1]):
        steady = (below[other] == 0) | (above[other] == 0)
        alone = steady & (below[one] > 0) & (above[one] > 0)
        rate[one] = np.where(alone, rate[other], rate[one])
    half = np.fmax(rate * below, (1 - rate) * above) / 2
    after = rate * slack + kappa * (rate * (np.abs(forms[:, 0]) + spread) + 2 * half) + TINY

    born, count = _new_symbols(stages, forms, spread, half, after)
    named = (half > 0) & (forms.shape[1] + count <= stages.rows)
    pairs, box = np.nonzero(named[twins[:, :2]].all(axis=1))
    first, second, sign = twins[pairs].T
    own, mirrored = forms[second, :, box], sign < 0
    step = (sign[:, None] * own - forms[first, :, box]) / 2
    doubt = (slack[first, box] + slack[second, box]) / 2
    apart = (np.abs(step).sum(axis=1) + doubt) * (1 + kappa)
    step += mirrored[:, None] * own
    doubt += mirrored * (slack[second, box] + kappa * (np.abs(own[:, 0]) + spread[second, box]))

    forms *= rate[:, None]
    forms[:, 0] += half
    forms[second, :, box] = forms[first, :, box] + step
    after[second, box] = after[first, box] + doubt + 2 * kappa * apart
    slot = count[first, box] - 1, box
    born.twins[slot], born.copy[slot] = second, half[first, box]
    born.half[count[second, box] - 1, box] = apart
    return after, born


def _new_symbols(
    stages: Stages, forms: Floats, spread: Floats, half: Floats, after: Floats
) -> tuple[_Born, Indices]:
    """One for each unit that bends, and their running count. Past the last, h joins `after`."""
    _, rows, n = forms.shape
    count = np.cumsum(half > 0, axis=0, dtype=np.intp)
    named = (half > 0) & (rows + count <= stages.rows)
    short = (rows + count[-1:] > stages.rows).any(axis=0)
    if short.any():
        after += half * ~named
    units, boxes = np.nonzero(named)
    slots = count[units, boxes] - 1
    shape = slots.max(initial=-1) + 1, n
    zeros: Any = [np.zeros(shape, kind) for kind in (int, float, int, float)]
    born = _Born._make([*zeros, np.zeros((*shape, rows - 1)), short])
    born.units[slots, boxes], born.half[slots, boxes] = units, half[units, boxes]
    born.shares[slots, boxes] = np.abs(forms[units, 1:, boxes]) / spread[units, boxes, None]
    return born, count


def _sums(weights: Any, forms: Floats, born: _Born | None) -> Floats:
    """W·forms, with a row more for each new symbol."""
    width, rows, n = forms.shape
    sums = np.empty((weights.shape[0], rows + (len(born.units) if born else 0), n))
    sums[:, :rows] = (weights @ forms.reshape(width, rows * n)).reshape(-1, rows, n)
    if born:
        np.multiply(_columns(weights, born.units), born.half, out=sums[:, rows:])
        if born.copy.any():
            sums[:, rows:] += _columns(weights, born.twins) * born.copy
    return sums


def _columns(weights: Any, units: Indices) -> Floats:
    if sparse.issparse(weights):
        return weights[:, units.ravel()].toarray().reshape(weights.shape[0], *units.shape)
    return weights.take(units, axis=1)
