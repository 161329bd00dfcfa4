"""The layers of a lean tree. A stage is one layer of ReLU units and the sum units after it.

Stars. Take n unit vectors a at equal angles, for an odd n, and let ω = π/2n. They sum to zero, so
Σ σ(a·x) = ½ Σ |a·x|, with the symmetry of a regular 2n-gon. So A = 2 sin ω·Σ σ(a·x) is r·cos ψ,
where ψ in [0, ω] is the angle from x to the nearest multiple of 2ω. The star turned by a right
angle gives B = r·cos(ω − ψ), and (B − A cos ω)/sin ω is r·sin ψ.

Wedge. The input's angle is in [0, nφ], at most a quadrant, so two units carry x and y. Unit j is
the distance t past the crease at jφ. There the image has reached an edge of [0, φ], and adding 2t
times that edge's inward normal reflects it. So each part is mapped isometrically onto [0, φ].

Corner. A wedge on a whole quadrant, with one carrying unit in place of two. Since σ(t) = t + σ(−t),
turning a crease's unit round changes only the linear term, which the carrying units supply. Write
the point as a complex number z. Part j is mapped by Fⱼ, and for an odd j, Fⱼ(z) = z̄·exp(i(j + 1)φ).
Turn the units 2 to k, where k = 1 + 2n/3. The linear term becomes F₀ − F₁ + Fₖ, and because
(k − 1)φ = π/3, that is z + z̄·exp(2iγ) = 2(a·z)·a, for the unit vector a at γ = π/3 + φ. It depends
on a·z alone, which is not negative on the quadrant, so one unit carries it.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

import numpy as np
from flint import arb, ctx

from foldproof.network.core import Block
from foldproof.network.outline import ADD, SPLIT, WIRE
from foldproof.network.weights import direction
from foldproof.numbers.exact import BITS, ball, nearest, to_fmpq

Form = Literal["wait", "absolute", "quadrant", "stars", "polygon", "wedge", "corner", "readout"]


@dataclass(frozen=True)
class TreeStage:
    """With n = `parts`, its `form` is one of:

    wait      carries a value that is not negative
    absolute  |x| of one coordinate
    quadrant  folds the plane into a quadrant
    stars     folds the plane into a wedge of π/2n, for odd n ≥ 3
    polygon   the norm whose unit circle is a regular 2n-gon, for odd n ≥ 3
    wedge     folds the wedge of π/(2·before) into n equal parts
    corner    folds a quadrant into n equal parts, for n = 6, 9, 12, …
    readout   cuts that wedge into n parts, and gives the coordinate along each one's bisector
    """

    form: Form
    parts: int = 1
    before: int = 1
    gain: Fraction = Fraction(1)
    """A factor on the output of a polygon or a readout."""

    @property
    def neurons(self) -> int:
        n = self.parts
        counts = {"absolute": 2, "quadrant": 4, "stars": 2 * n, "wedge": n + 1}
        return counts.get(self.form, n)

    @property
    def weights(self) -> int:
        n = self.parts
        if self.form in ("wedge", "corner"):
            return 3 * n + 1 + n // 2
        counts = {"stars": 7 * n - 2, "polygon": 3 * n - 1, "readout": 3 * n}
        return counts.get(self.form, 2 * self.neurons)

    def merged(self, x: int, y: int, both: int) -> tuple[int, tuple[int, int, int]]:
        """Its connections with sum units merged, given the units behind x, y and the two together.

        Also those three numbers for its own outputs.
        """
        n = self.parts
        match self.form:
            case "quadrant":
                return 2 * x + 2 * y, (2, 2, 4)
            case "stars":
                return x + y + (2 * n - 2) * both, (n, 2 * n, 2 * n)
            case "wedge":
                return x + y + (n - 1) * both, (1 + n // 2, n, n + 1)
            case "corner":
                return n * both, (1 + n // 2, n, n)
            case "polygon":
                return x + (n - 1) * both, (n, 0, n)
        return self.neurons * both, (self.neurons, 0, self.neurons)

    def blocks(self) -> tuple[Block, Block]:
        """The ReLU units and the sum units. Each weight is correctly rounded."""
        n = self.parts
        match self.form:
            case "wait":
                return WIRE, WIRE
            case "absolute":
                return SPLIT, ADD
            case "quadrant":
                return Block(np.kron(np.eye(2), [[1], [-1]])), Block(np.kron(np.eye(2), [[1, 1]]))
            case "polygon":
                return Block(_star(n)), Block([[self._twice_sine(Fraction(1, 2 * n))] * n])
            case "stars":
                cosine, sine = direction(Fraction(1, 2 * n))
                star = _star(n)
                sums = [[2 * sine] * n + [0.0] * n, [-2 * cosine] * n + [2.0] * n]
                return Block(star + [(-y, x) for x, y in star]), Block(sums)
        part = Fraction(1, 2 * self.before * n)
        creases = [(-y, x) for x, y in (direction(j * part) for j in range(1, n))]
        if self.form == "readout":
            sums = [[float(self.gain)] + [self._twice_sine(part / 2)] * (n - 1)]
            return Block([direction(part / 2), *creases]), Block(sums)
        cosine, sine = direction(part)
        turns = [(2 * sine, -2 * cosine) if j % 2 else (0.0, 2.0) for j in range(1, n)]
        if self.form == "corner":
            turned = slice(1, 1 + 2 * n // 3)
            creases[turned] = [(-x, -y) for x, y in creases[turned]]
            x, y = direction(Fraction(1, 3) + part)
            return Block([(x, y), *creases]), Block(np.transpose([(2 * x, 2 * y), *turns]))
        return Block([(1, 0), (0, 1), *creases]), Block(np.transpose([(1, 0), (0, 1), *turns]))

    def _twice_sine(self, half_turns: Fraction) -> float:
        with ctx.workprec(BITS):
            return nearest(2 * ball(self.gain) * arb.sin_pi_fmpq(to_fmpq(half_turns)))


def _star(n: int) -> list[list[float]]:
    return [direction(Fraction(2 * j, n)) for j in range(n)]
