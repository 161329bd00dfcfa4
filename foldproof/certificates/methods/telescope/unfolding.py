"""Read a network on a box, layer by layer, into ridges. Nothing but the weights is used."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from flint import fmpq
from scipy import sparse

from foldproof.certificates.geometry.creases import rational_layers
from foldproof.certificates.methods.telescope.polynomials import Variables
from foldproof.certificates.methods.telescope.ridges import CLIP, Form, Ridge
from foldproof.certificates.methods.telescope.telescoping import Telescope
from foldproof.network import Network
from foldproof.numbers.budget import Budget
from foldproof.numbers.spans import ONE, ZERO, Span

TOLERANCES = (fmpq(1, 2**46), fmpq(1, 2**18), fmpq(1, 2**5))
"""How far from parallel the creases of one ridge may be: after rounding to float64, after rounding
to float32, and after a weight was changed."""

_MAX_RIDGES = 12
"""A form in more ridges becomes a ridge itself, so that running sums stay short."""
_HAIR = fmpq(1, 2**20)
"""A sum that can fall below zero by just this share of its range is not meant to be clipped."""


class _Unit(NamedTuple):
    """A unit's input is rate·t + offset + stray, for the t of its group."""

    rate: fmpq
    offset: fmpq
    stray: Form

    @property
    def knot(self) -> fmpq:
        return -self.offset / self.rate


class Unfolding:
    """The output of a network of one output, as an affine form in ridges."""

    def __init__(
        self,
        network: Network,
        sides: Sequence[tuple[Fraction, Fraction]],
        budget: Budget,
        tolerance: fmpq = TOLERANCES[0],
    ) -> None:
        spans = [Span.of(*side) for side in sides]
        self.variables = Variables(spans, bits=128 + 2 * network.size.layers)
        self.telescope = Telescope(self.variables, tolerance, budget)
        self.ridges = [
            Ridge(i, span, model=self.variables.input(i)) for i, span in enumerate(spans)
        ]
        self.nearest_miss = ONE
        """The least tolerance that would have joined two more creases."""
        forms = [Form.of(r) if r.span.width else Form({}, r.span.lo) for r in self.ridges]
        for layer, onward in zip(rational_layers(network), _onward(network), strict=True):
            before, forms = forms, []
            for weights, bias in layer.rows:
                budget.check()
                forms.append(Form.sum([(w, before[i]) for w, i in weights], bias))
            if layer.relu:
                forms = self._rectified(forms, onward)
        (self.output,) = forms

    def _rectified(self, forms: list[Form], onward: sparse.csc_array) -> list[Form]:
        result = [Form({}, max(form.constant, ZERO)) for form in forms]
        for group in self._groups(forms):
            rectified = self._rectified_group([forms[i] for i in group], onward, group)
            for i, form in zip(group, rectified, strict=True):
                result[i] = form
        return result

    def _groups(self, forms: list[Form]) -> list[list[int]]:
        """The forms that are not constant, with nearly parallel ones together."""
        groups: list[list[int]] = []
        holding: dict[tuple[Ridge, int], list[list[int]]] = {}
        for i, form in enumerate(forms):
            if not (sizes := form.sizes()):
                continue
            largest, total = max(sizes, key=sizes.__getitem__), sum(sizes.values())
            for group in holding.get(largest, ()):
                self.telescope.budget.check()
                miss = sum(_relative(form, forms[group[0]], largest).stray.sizes().values()) / total
                if miss <= self.telescope.tolerance:
                    group.append(i)
                    break
                self.nearest_miss = min(self.nearest_miss, miss)
            else:
                groups.append([i])
                for term, size in sizes.items():
                    if 2 * size >= sizes[largest]:
                        holding.setdefault(term, []).append(groups[-1])
        return groups

    def _rectified_group(
        self, members: list[Form], onward: sparse.csc_array, group: list[int]
    ) -> list[Form]:
        # The member that bends nearest the middle serves as t, so its crease is exact.
        def off_centre(form: Form) -> fmpq:
            span = form.range()
            return abs(span.mid) / span.width

        t = min(members, key=off_centre) if len(members) > 1 else members[0]
        units = [_relative(form, t) for form in members]
        span, parent = t.range(), self._parent(t)
        passing = not parent and _cancel(units, span, onward, group)
        if not (parent or passing) and any(span.lo < unit.knot < span.hi for unit in units):
            if len(members) == 1 and (carried := self._carried(t)):
                return [carried]
            span = span.meet(self.telescope.between(t))
        knots = [unit.knot for unit in units if span.lo < unit.knot < span.hi]
        if knots or self._is_long(t):
            ridge = self._ridge(t, span, [] if passing else knots, parent)
            if ridge.definition is not t:
                units = [_relative(form, Form.of(ridge)) for form in members]
            t, span = Form.of(ridge), ridge.span
        if not span.width:
            t = Form({}, span.lo)
        return [self._rectified_unit(unit, t, span) for unit in units]

    def _carried(self, t: Form) -> Form | None:
        """relu(t), if t is a running sum that can hardly be negative.

        Let t = a + s, where s holds the slips. Then relu(t) = a + max(s, −a), so one slip serves
        however many layers the sum passes.
        """
        a = Form({r: part for r, part in t.parts.items() if not r.slip}, t.constant)
        s = Form({r: part for r, part in t.parts.items() if r.slip})
        span, slips = a.range(), s.range()
        # Once the steps of the sum are smaller than its slips, a sharper floor gains nothing.
        if -span.lo > 2 * slips.hi:
            span = Span(max(span.lo, self.telescope.floor(a)), span.hi)
        if -span.lo > _HAIR * span.width:
            model, floor = self.telescope.model(a), span.lo
            span = span.meet(model.range)
            # A clip that is meant takes off the whole error, which no floor sees.
            room = span.width / 256 if span.lo == floor else min(model.error.width, span.width) / 16
            if -span.lo > room:
                return None
        if self._is_long(a):
            a = Form.of(self._ridge(a, span, [], None))
        if span.lo + slips.lo >= 0:
            return Form.sum([(ONE, a), (ONE, s)])
        slip = self._slip(Span(slips.lo, max(slips.hi, -span.lo)), a, s)
        return Form.sum([(ONE, a), (ONE, slip)])

    def _rectified_unit(self, unit: _Unit, t: Form, span: Span) -> Form:
        """relu(z + stray) = relu(z) + slip, where the slip lies between 0 and the stray."""
        values, stray = span * unit.rate + unit.offset, unit.stray.range().hull(Span())
        terms, offset = [], ZERO
        if values.lo >= 0 or (values.hi > 0 and unit.rate < 0):
            terms, offset = [(unit.rate, t)], unit.offset
        if values.lo < 0 < values.hi:
            (ridge,) = t.parts
            terms.append((abs(unit.rate), Form.of(ridge, ridge.hinge(unit.knot))))
        if stray.magnitude and values.hi + stray.hi > 0:
            # Where just one of the two is on, the slip is as steep as the whole unit.
            crease = () if values.lo + stray.lo >= 0 else (Form.sum([(unit.rate, t)]),)
            terms.append((ONE, self._slip(stray, unit.stray, *crease)))
        return Form.sum(terms, offset)

    def _slip(self, span: Span, *steepness: Form) -> Form:
        span = span.hull(Span()).shortened(self.variables.bits)
        self.ridges.append(Ridge(len(self.ridges), span, slip=steepness))
        return Form.of(self.ridges[-1])

    def _ridge(self, t: Form, span: Span, knots: list[fmpq], parent: Ridge | None) -> Ridge:
        """The ridge that t is an affine function of, or else a new one."""
        if parent and len(t.parts) == 1 and not any(t.parts[parent]):
            return parent
        ridge = Ridge(len(self.ridges), span, t, parent)
        room = max((min(k - span.lo, span.hi - k) for k in knots), default=ZERO)
        if room > self.telescope.tolerance * span.width and (
            not parent or room < CLIP * span.width
        ):
            model = self.telescope.model(t)
            ridge.span = span.meet(model.range)
            # A polynomial that says little more than the span would only grow, head after head.
            vague = 4 * model.error.width > ridge.span.width
            ridge.model = (self.variables.constant(ridge.span) if vague else model).named()
        ridge.span = ridge.span.shortened(self.variables.bits)
        self.ridges.append(ridge)
        return ridge

    def _parent(self, t: Form) -> Ridge | None:
        """A running sum also hangs almost wholly on one ridge, but it does not bend there."""
        sizes = {r: r.range(part).width for r, part in t.parts.items() if not r.slip}
        main = max(sizes, key=sizes.__getitem__, default=None)
        if main is None or not (main.model or main.parent):
            return None
        alone = sum(sizes.values()) - sizes[main] <= self.telescope.tolerance * sizes[main]
        return main if len(sizes) == 1 or (alone and any(t.parts[main])) else None

    def _is_long(self, t: Form) -> bool:
        heights = (c.height_bits() for part in t.parts.values() for c in part.values())
        return len(t.parts) > _MAX_RIDGES or max(heights, default=0) > 4 * self.variables.bits


def _relative(form: Form, t: Form, term: tuple[Ridge, int] | None = None) -> _Unit:
    """The form as a multiple of t, in which their largest common term cancels."""
    if term is None:
        sizes = {(r, j): s for (r, j), s in t.sizes().items() if j in form.parts.get(r, ())}
        term = max(sizes, key=sizes.__getitem__)
    ridge, j = term
    rate = form.parts[ridge][j] / t.parts[ridge][j]
    stray = Form.sum([(ONE, form), (-rate, t)])
    return _Unit(rate, stray.constant, Form(stray.parts))


def _cancel(units: list[_Unit], span: Span, onward: sparse.csc_array, group: list[int]) -> bool:
    """Whether these seem to be t₊ and (−t)₊, read only as their difference, so no range matters."""
    if len(units) != 2 or abs(units[0].knot - units[1].knot) > span.width / 2**16:
        return False
    first, second = (
        onward.data[onward.indptr[i] : onward.indptr[i + 1]] * float(abs(unit.rate))
        for i, unit in zip(group, units, strict=True)
    )
    return first.shape == second.shape and np.allclose(first, -second, rtol=1e-5, atol=0)


def _onward(network: Network) -> list[sparse.csc_array]:
    """For each layer, the matrix from its units to the next ReLUs, or to the output."""
    matrices = [sparse.eye_array(network.outputs, format="csc")]
    for layer in network.layers[:0:-1]:
        onward = (layer.weights if layer.relu else matrices[-1] @ layer.weights).tocsc()
        matrices.append(onward.sorted_indices())
    return matrices[::-1]
