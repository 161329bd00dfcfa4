"""Write an affine form in ridges as a polynomial in the inputs, plus small residuals.

The last ridge t enters the form through a piecewise quadratic φ(t). Take the parabola q through
three of its points, and keep φ − q as a residual, whose range is known exactly. If t is a function
of one earlier ridge, q(t) is piecewise quadratic in that ridge, and joins its φ. Otherwise t gets
its own polynomial, which is put into q. And so on, back to the inputs.

Every step is an identity whatever q is, so the result is sound for any weights. For Yarotsky's
square and its relatives, each φ but the last is exactly a parabola, so one residual is left.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

from flint import fmpq, fmpq_poly

from foldproof.certificates.methods.telescope.polynomials import TaylorModel, Variables
from foldproof.certificates.methods.telescope.ridges import (
    CLIP,
    Form,
    Part,
    Piecewise,
    Ridge,
    add_parts,
)
from foldproof.numbers.budget import Budget
from foldproof.numbers.spans import ONE, ZERO, Span, shortened

_SMALL = fmpq(1, 2**10)
"""Terms below this share of a polynomial's error are not worth keeping apart."""
_NOTHING = fmpq_poly([])


class Residual(NamedTuple):
    """function(ridge), which lies in `span`."""

    ridge: Ridge
    function: Piecewise
    span: Span


class Drift(NamedTuple):
    """q(t) − q(t − stray), where `stray` is what the ridge t has beside its parent."""

    ridge: Ridge
    q: fmpq_poly
    stray: Form
    span: Span


@dataclass
class Decomposition:
    """form = constant + Σ q(head) + Σ residuals + Σ drifts + Σ clipped."""

    constant: fmpq
    heads: list[tuple[Ridge, fmpq_poly]] = field(default_factory=list)
    residuals: list[Residual] = field(default_factory=list)
    drifts: list[Drift] = field(default_factory=list)
    clipped: list[TaylorModel] = field(default_factory=list)


@dataclass
class Telescope:
    """The expansions of the forms of one network, which share their error symbols."""

    variables: Variables
    tolerance: fmpq
    """A relative size that is put down to rounding. It affects sharpness, never soundness."""
    budget: Budget
    _symbols: dict[Ridge, list[tuple[Piecewise, TaylorModel]]] = field(default_factory=dict)

    def expand(self, form: Form, *, concave: bool = False, clips: bool = False) -> Decomposition:
        """`concave` suits an upper bound: chords replace convex parabolas, and no head is left."""
        result = Decomposition(form.constant)
        linear: dict[Ridge, Part] = {}
        curved: dict[Ridge, list[list[fmpq_poly]]] = {}
        add_parts(linear, ONE, form.parts)
        while linear:
            self.budget.check()
            ridge = max(linear, key=attrgetter("number"))
            phi = ridge.function(linear.pop(ridge))
            for pieces in curved.pop(ridge, ()):
                phi = Piecewise(phi.cuts, [a + b for a, b in zip(phi.pieces, pieces, strict=True)])
            q = _NOTHING if ridge.slip else self._fit(ridge, phi, concave)
            if any(piece != q for piece in phi.pieces):
                left = phi.minus(q)
                residual = Residual(ridge, left, left.range().shortened(self.variables.bits))
                if clips and (clipped := _clipped(residual, q)):
                    result.clipped.append(clipped)
                    continue
                result.residuals.append(residual)

            if q.degree() < 1:
                result.constant += q[0]
            elif ridge.definition and q.degree() == 1:
                result.constant += q(ridge.definition.constant)
                add_parts(linear, q[1], ridge.definition.parts)
            elif ridge.definition and (parent := ridge.parent):
                parts, constant = ridge.definition
                inner = parent.function(parts[parent]).pieces
                curved.setdefault(parent, []).append([q(piece + constant) for piece in inner])
                linear.setdefault(parent, {})
                if len(parts) > 1:
                    result.drifts.append(_drift(ridge, q, self.variables.bits))
            else:
                result.heads.append((ridge, q))
        return result

    def ceiling(self, form: Form) -> fmpq:
        """An upper bound that is exact where the teeth can only lower the form."""
        expansion = self.expand(form, concave=True)
        spans = [term.span for term in expansion.residuals + expansion.drifts]
        return sum((span.hi for span in spans), expansion.constant)

    def floor(self, form: Form) -> fmpq:
        return -self.ceiling(Form.sum([(-ONE, form)]))

    def between(self, form: Form) -> Span:
        return form.range().meet(Span(self.floor(form), self.ceiling(form)))

    def model(self, form: Form) -> TaylorModel:
        """The form as a polynomial in the inputs and in error symbols."""
        expansion, constant = self.expand(form, clips=True), self.variables.constant
        total = sum(expansion.clipped, constant(expansion.constant))
        for ridge, q in expansion.heads:
            assert ridge.model
            total += ridge.model.put_into(q.coeffs())
        small = _SMALL * sum((r.span.magnitude for r in expansion.residuals), ZERO)
        rest = sum((drift.span for drift in expansion.drifts), Span())
        for residual in expansion.residuals:
            if residual.span.width > small:
                total += self._symbol(residual)
            else:
                rest += residual.span
        total += constant(rest)
        return total.pruned(_SMALL * total.error.magnitude)

    def _fit(self, ridge: Ridge, phi: Piecewise, concave: bool) -> fmpq_poly:
        """The part of φ that is handed on."""
        q, a, b = _parabola(ridge, phi)
        if concave and ridge.model and not ridge.parent:
            slopes = phi.derivative().range()
            if not ridge.definition or slopes.width > self.tolerance * slopes.magnitude:
                return _NOTHING
        if q.degree() == 2:
            flat = abs(q[2]) * (b - a) <= self.tolerance * abs(q[1] + q[2] * (a + b))
            welcome = (ridge.parent and q[2] < 0) if concave else (ridge.parent or ridge.model)
            if flat or not welcome:
                q -= q[2] * fmpq_poly([a * b, -a - b, ONE])
        if max(q.numer().height_bits(), q.denom().bit_length()) > 40:
            return fmpq_poly([shortened(c, self.variables.bits) for c in q.coeffs()])
        return q

    def _symbol(self, residual: Residual) -> TaylorModel:
        """An error symbol for a residual; the old one, if it is nearly a multiple of one seen."""
        ridge, mine, span = residual
        known = self._symbols.setdefault(ridge, [])
        for theirs, symbol in known:
            if theirs.cuts == mine.cuts:
                for sign in (ONE, -ONE):
                    factor = shortened(sign * span.width / symbol.range.width, self.variables.bits)
                    pairs = zip(mine.pieces, theirs.pieces, strict=True)
                    rest = Piecewise(mine.cuts, [a - factor * b for a, b in pairs]).range()
                    if rest.magnitude <= span.width / 16:
                        return symbol.times(factor) + self.variables.constant(rest)
        known.append((mine, self.variables.symbol(span)))
        return known[-1][1]


def _parabola(ridge: Ridge, phi: Piecewise) -> tuple[fmpq_poly, fmpq, fmpq]:
    """The parabola through φ at a tooth and at one gap to either side of it; and those two places.

    Where the span holds only a part of a gap, φ is continued, as it would be on a larger domain.
    """
    cuts = phi.cuts
    middle, width = (cuts[0] + cuts[-1]) / 2, cuts[-1] - cuts[0]
    room = [width / 2 - abs(cut - middle) for cut in cuts]
    tooth = max(range(len(cuts)), key=room.__getitem__)
    # In a chain of folds, a knot near an end is a tooth unless it is very near.
    chained = ridge.parent and (ridge.parent.parent or not ridge.parent.only_clips)
    if room[tooth] < (_SMALL**2 if chained else CLIP) * width:
        i = max(range(len(phi.pieces)), key=lambda i: cuts[i + 1] - cuts[i])
        return phi.pieces[i], cuts[i], cuts[i + 1]
    knot, near = cuts[tooth], _SMALL**2 * width
    left = max(i for i, cut in enumerate(cuts) if i == 0 or cut < knot - near)
    right = min(i for i, cut in enumerate(cuts) if i == len(cuts) - 1 or cut > knot + near)
    gap = max(knot - cuts[left], cuts[right] - knot)
    a, b, before, after = knot - gap, knot + gap, phi.pieces[left], phi.pieces[right - 1]
    if before == after:
        return before, a, b
    u, v, w = before(a), phi.pieces[tooth](knot), after(b)
    slope, bend = (w - u) / (2 * gap), (u - 2 * v + w) / (2 * gap * gap)
    return fmpq_poly([v - knot * (slope - bend * knot), slope - 2 * bend * knot, bend]), a, b


def _drift(ridge: Ridge, q: fmpq_poly, bits: int) -> Drift:
    """By the mean value theorem."""
    assert ridge.definition
    stray = Form({r: part for r, part in ridge.definition.parts.items() if r is not ridge.parent})
    moved = stray.range()
    between = ridge.span.hull(ridge.span - moved)
    return Drift(ridge, q, stray, (moved * (between * (2 * q[2]) + q[1])).shortened(bits))


def _clipped(residual: Residual, q: fmpq_poly) -> TaylorModel | None:
    """Clipping t = ideal + e to the range of `ideal` cannot enlarge e: bound the two together.

    The sum q'·e + residual(t) is linear on polygons of the plane (t, e), so their corners bound it.
    """
    ridge, left, span = residual
    if not (ridge.model and ridge.definition and span.width and q.degree() == 1):
        return None
    if any(piece.degree() > 1 for piece in left.pieces):
        return None
    ideal, error, values = ridge.model.ideal_range, ridge.model.error, []
    corners = [u + e for u in (ideal.lo, ideal.hi) for e in (error.lo, error.hi)]
    for piece, lo, hi in left.stretches():
        for t in (lo, hi, *(t for t in corners if lo < t < hi)):
            possible = error.meet(-(ideal - t))
            if possible.lo <= possible.hi:
                values += [piece(t) + q[1] * e for e in (possible.lo, possible.hi)]
    together = Span.around(values)
    if 16 * together.width > 15 * (span + error * q[1]).width:
        return None
    return ridge.model.ideal.put_into(q.coeffs()) + ridge.model.variables.constant(together)
