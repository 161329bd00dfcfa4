"""Ridges: the variables at which a network bends, and affine forms in their hinges.

Units of a layer whose inputs are multiples of one quantity t, plus constants, bend along parallel
creases. Such a t is a ridge. Each of those units is an affine form in t and in hinges
relu(t − knot), and each ridge is an affine form in earlier ridges and their hinges.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import reduce
from itertools import pairwise
from typing import NamedTuple

from flint import fmpq, fmpq_poly

from foldproof.certificates.methods.telescope.polynomials import TaylorModel
from foldproof.numbers.spans import ONE, ZERO, Span, polynomial_range

CLIP = fmpq(1, 8)
"""A knot within this share of an end of the span is taken for a clip, and not for a tooth."""

Part = dict[int, fmpq]
"""A function of one ridge t: the coefficient of t at key 0, and of hinge number j at key j ≥ 1."""


class Piecewise(NamedTuple):
    """The function that is pieces[i] from cuts[i] to cuts[i + 1]."""

    cuts: list[fmpq]
    pieces: list[fmpq_poly]

    def stretches(self) -> Iterator[tuple[fmpq_poly, fmpq, fmpq]]:
        return zip(self.pieces, self.cuts, self.cuts[1:], strict=False)

    def minus(self, p: fmpq_poly) -> Piecewise:
        return Piecewise(self.cuts, [piece - p for piece in self.pieces])

    def derivative(self) -> Piecewise:
        return Piecewise(self.cuts, [piece.derivative() for piece in self.pieces])

    def range(self) -> Span:
        return reduce(Span.hull, (polynomial_range(*stretch) for stretch in self.stretches()))


class Form(NamedTuple):
    """A constant, plus a function of each of some ridges."""

    parts: dict[Ridge, Part]
    constant: fmpq = ZERO

    @classmethod
    def of(cls, ridge: Ridge, hinge: int = 0) -> Form:
        return cls({ridge: {hinge: ONE}})

    @classmethod
    def sum(cls, terms: Iterable[tuple[fmpq, Form]], constant: fmpq = ZERO) -> Form:
        """constant + Σ weight·form."""
        parts: dict[Ridge, Part] = {}
        for weight, form in terms:
            constant += weight * form.constant
            add_parts(parts, weight, form.parts)
        nonzero = {r: {j: c for j, c in part.items() if c} for r, part in parts.items()}
        return cls({r: part for r, part in nonzero.items() if part}, constant)

    def range(self) -> Span:
        """As if the ridges were independent, so exact for a function of one."""
        spans = (ridge.range(part) for ridge, part in self.parts.items())
        return sum(spans, Span(self.constant, self.constant))

    def sizes(self) -> dict[tuple[Ridge, int], fmpq]:
        """How far each term can move, whatever scale the units were given."""
        return {
            (ridge, j): abs(c) * (ridge.span.hi - ridge.knots[j - 1] if j else ridge.span.width)
            for ridge, part in self.parts.items()
            for j, c in part.items()
        }


def add_parts(total: dict[Ridge, Part], weight: fmpq, parts: dict[Ridge, Part]) -> None:
    for ridge, part in parts.items():
        mine = total.setdefault(ridge, {})
        for j, c in part.items():
            mine[j] = mine.get(j, ZERO) + weight * c


@dataclass(eq=False)
class Ridge:
    """A function of the inputs that stays in `span`. Its knots are added as units are read."""

    number: int
    """Later ridges have higher numbers, and the inputs have the first."""
    span: Span
    definition: Form | None = None
    """None for an input, and for a slip."""
    parent: Ridge | None = None
    """The one ridge that this is a function of, apart from negligible terms."""
    model: TaylorModel | None = None
    slip: tuple[Form, ...] = ()
    """A slip is what a unit gains because it is not exactly a function of its ridge. It is no
    steeper than these forms together."""
    knots: list[fmpq] = field(default_factory=list)

    def hinge(self, knot: fmpq) -> int:
        """The number of the hinge relu(t − knot), for a knot inside the span."""
        if knot not in self.knots:
            self.knots.append(knot)
        return self.knots.index(knot) + 1

    def function(self, part: Part) -> Piecewise:
        """A part, cut at all the knots that the ridge has now."""
        cuts, pieces = [self.span.lo], [fmpq_poly([ZERO, part.get(0, ZERO)])]
        for j in sorted(range(len(self.knots)), key=self.knots.__getitem__):
            knot, c = self.knots[j], part.get(j + 1)
            cuts.append(knot)
            pieces.append(pieces[-1] + fmpq_poly([-c * knot, c]) if c else pieces[-1])
        return Piecewise([*cuts, self.span.hi], pieces)

    def range(self, part: Part) -> Span:
        return self.function(part).range() if any(part) else self.span * part[0]

    @property
    def only_clips(self) -> bool:
        lo, hi, margin = self.span.lo, self.span.hi, CLIP * self.span.width
        return not any(lo + margin <= knot <= hi - margin for knot in self.knots)

    def widest_gap(self) -> fmpq:
        """The longest stretch without a knot."""
        return max(b - a for a, b in pairwise(self.function({}).cuts))
