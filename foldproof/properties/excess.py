"""Bound how far a property can be exceeded on boxes, and say across which side to split each.

The excess of a condition is its left side, that of a case is the least among its conditions, and
that of a property is the greatest among its cases. No input with a negative excess is a witness.
"""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from itertools import chain

import numpy as np

from foldproof.certificates.methods.boxes.error import Bounds, within
from foldproof.certificates.methods.boxes.kernel import Kernel
from foldproof.network import Network
from foldproof.numbers.affine import EPSILON, Affine, radius_about
from foldproof.numbers.elementary import TINY
from foldproof.numbers.exact import round_up
from foldproof.numbers.interval import Floats, Indices, Interval, quietly
from foldproof.properties.conditions import Case
from foldproof.properties.readout import Terms, matrix_of

Readouts = Callable[[tuple[Terms, ...], tuple[int, ...]], tuple[Network, Kernel]]
"""`read_out` for some sums, and its kernel for some free inputs."""

_HINTS = 8
_SLOPES = 0.25
"""How much a slope counts beside the blame, in the choice of a side."""
_MANY = 512
"""So many boxes at once show a long search, in which it pays to combine conditions."""


class Excess:
    """The excess of some cases, for inputs in the box `whole`."""

    def __init__(self, cases: list[Case], whole: Interval, readouts: Readouts) -> None:
        d, self.whole = len(whole.lo), whole
        self.free = np.flatnonzero(np.nextafter(whole.lo, np.inf) < whole.hi)
        # A case with no condition holds everywhere, as 1 ≥ 0 does.
        rows = [[(c.terms, c.constant) for c in case] or [((), Fraction(1))] for case in cases]
        number = {row: n for n, row in enumerate(dict.fromkeys(chain(*rows)))}
        width = max(map(len, rows))
        self.table = np.array([np.resize([number[row] for row in case], width) for case in rows])
        """The conditions of each case. Some are repeated, to fill its row."""

        on_outputs = [tuple((i - d, w) for i, w in terms if i >= d) for terms, _ in number]
        sums = {terms: n for n, terms in enumerate(dict.fromkeys(on_outputs))}
        self.sum_of = np.array([sums[terms] for terms in on_outputs])
        self._read = np.array([*map(bool, on_outputs)])
        self.network, self.kernel = readouts(tuple(sums), tuple(self.free.tolist()))
        on_inputs = matrix_of([tuple(x for x in terms if x[0] < d) for terms, _ in number], d)
        self.weights = on_inputs.middle
        self.constants = np.array([[round_up(constant)] for _, constant in number])
        # The constant is rounded up, and `doubt` covers the weights that are no floats.
        doubt = self.network.deviation(whole.magnitude)[self.sum_of]
        if on_inputs.radius is not None:
            doubt = doubt + on_inputs.radius @ whole.magnitude
        self.doubt = doubt[:, None]
        self.cleared: list[Interval] = []
        """Boxes that are known to hold no witness."""
        floats = self.table.size * (3 + 2 * len(self.free))
        self.batch = min(self.kernel.batch, 2**21 // floats)

    @quietly
    def at(self, points: Floats) -> Floats:
        """The excess at points, given as rows, in plain floats."""
        outputs = points.T
        if self.network.smooth:
            outputs = self.network(points).reshape(len(points), -1).T
        else:  # the stages are dense where that is quicker
            for stage in self.kernel.stages.layers:
                outputs = stage.weights @ outputs + stage.bias[:, None]
                outputs = np.maximum(outputs, 0) if stage.relu else outputs
        values = outputs[self.sum_of] + self.weights @ points.T + self.constants
        return np.fmax(values[self.table].min(axis=1).max(axis=0), -np.inf)

    @quietly
    def on(self, boxes: Interval) -> Bounds:
        """For boxes of shape (inputs, n). A bound is strict, so 0 rules out every witness."""
        centre, k = boxes.mid, len(self.free)
        radius, each = radius_about(boxes, centre), np.arange(centre.shape[1])
        forms, tops = self._conditions(centre, radius)
        uppers = tops[self.table].min(axis=1)
        if k and self.table.shape[1] > 1 and (self.weights.nnz or len(each) >= _MANY):
            uppers = np.fmin(uppers, self._combined(forms, tops))
        upper, case = uppers.max(axis=0), self.table[uppers.argmax(axis=0)].T
        for box in self.cleared:
            upper[((box.lo[:, None] <= boxes.lo) & (boxes.hi <= box.hi[:, None])).all(axis=0)] = 0

        # From here on, arrays run over the conditions of the highest case, and then the boxes.
        forms, tops = forms[case, :, each], tops[case, each]
        best = np.argsort(-forms[..., 0].min(axis=0))[:_HINTS]
        corners, slopes = centre[:, best], forms[tops.argmin(axis=0)[best], best, 2 : 2 + k]
        corners[self.free] += np.sign(np.nan_to_num(slopes)).T * radius[self.free][:, best]
        return Bounds(
            upper, self._axis(boxes, forms, tops), np.hstack([corners, centre[:, best]]).T
        )

    @quietly
    def uphill(self, points: Floats) -> Floats:
        """At each point, the sign of the excess's slope along each input."""
        radius = 1e-9 * radius_about(self.whole, self.whole.mid)[:, None] * np.ones(len(points))
        forms, tops = self._conditions(points.T, radius)
        each, signs = np.arange(len(points)), np.zeros_like(points)
        case = self.table[tops[self.table].min(axis=1).argmax(axis=0)].T
        least = case[tops[case, each].argmin(axis=0), each]
        signs[:, self.free] = np.sign(np.nan_to_num(forms[least, 2 : 2 + len(self.free), each]))
        return signs

    def _conditions(self, centre: Floats, radius: Floats) -> tuple[Floats, Floats]:
        """Each condition is at most an affine form, whose fields are as in `zonotope.enclose`, and
        less than a number. The sums here have at most d + 8 terms, which add up to `size`."""
        (d, n), k = centre.shape, len(self.free)
        found = self.kernel.enclose(centre, radius).reshape(-1, 3 + 2 * k, n)[self.sum_of]
        forms, plain, kappa = found[:, :-1], found[:, -1], (d + 8) * 2 * EPSILON
        offset, loose = self.constants, self.doubt + kappa * np.abs(self.constants) + TINY
        reach = 0.0
        if self.weights.nnz:
            sizes, fixed = abs(self.weights), radius.copy()
            fixed[self.free] = 0
            offset, reach = offset + self.weights @ centre, sizes @ radius
            loose = loose + sizes @ (fixed + kappa * (np.abs(centre) + radius))
        size = np.abs(forms[:, : 2 + k]).sum(axis=1) + loose
        forms[:, 0] += offset
        forms[:, 1] += loose + kappa * size
        if self.weights.nnz:
            forms[:, 2 : 2 + k] += (
                self.weights[:, self.free].toarray()[..., None] * radius[self.free]
            )
        top = forms[:, 0] + forms[:, 1] + np.abs(forms[:, 2 : 2 + k]).sum(axis=1)
        plain = plain + offset + reach + loose + kappa * (np.abs(plain) + loose)
        return forms, np.fmin(np.fmin(top, plain), np.inf)

    def _axis(self, boxes: Interval, forms: Floats, tops: Floats) -> Indices:
        """The conditions that are nearest to failing on a whole box have most say in its split."""
        slopes, blames = np.split(np.abs(forms[..., 2:]), 2, axis=2)
        spread = forms[..., 1] + slopes.sum(axis=2) + TINY
        say = np.fmax(1 - tops / (2 * spread), 1e-3) ** 2 / spread
        scores = (say[..., None] * (blames + _SLOPES * slopes)).sum(axis=0).T
        shares = np.nan_to_num(scores / scores.sum(axis=0))
        sides, whole = boxes[self.free], self.whole[self.free, None]
        shares += 1e-3 * (sides.hi - sides.lo) / (whole.hi - whole.lo)
        shares *= (sides.lo < sides.mid) & (sides.mid < sides.hi)
        return np.array([-1, *self.free])[np.vstack([np.zeros(tops.shape[1]), shares]).argmax(0)]

    def _combined(self, forms: Floats, tops: Floats) -> Floats:
        """Where a case holds, so does any sum of its conditions with weights that are not negative.

        That sum follows a slanted wall, which the boxes cannot. It starts with the lowest of those
        that the network is in, and each next term is the one that fails most at its highest corner.
        """
        cases, k = self.table[..., None], len(self.free)
        each, mine = np.arange(tops.shape[1]), forms[self.table]

        def affine(places: Indices) -> Affine:
            picked = forms[np.take_along_axis(cases, places[:, None], 1)[:, 0], :, each]
            centre, slack, *slopes = np.moveaxis(picked[..., : 2 + k], 2, 0)
            return Affine(centre, dict(enumerate(slopes)), slack, {})

        total = affine(np.where(self._read[cases], tops[self.table], np.inf).argmin(axis=1))
        for _ in range(min(self.table.shape[1] - 1, 3)):
            corner = np.sign(np.stack([*total.slopes.values()], axis=1))[:, None]
            there = mine[:, :, 0] + mine[:, :, 1] + (mine[:, :, 2 : 2 + k] * corner).sum(axis=2)
            total = within(total, affine(there.argmin(axis=1)))
        return total.top + TINY
