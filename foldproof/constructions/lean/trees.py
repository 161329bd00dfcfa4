"""A lean tree for the norm: its size, its error and its layers."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import groupby
from typing import Any

from flint import arb, ctx

from foldproof.constructions.lean.stages import TreeStage
from foldproof.network.core import Layer
from foldproof.network.size import Size
from foldproof.numbers.exact import ball, round_up, to_fmpq, to_fraction

Row = tuple[tuple[TreeStage, int], ...]
"""One layer: stages side by side, each with its number of copies."""

WAIT = TreeStage("wait")
_BITS = 1024  # 1 − c must keep its digits for an error of 1e-100


@dataclass(frozen=True, eq=False)
class Tree:
    """A block of stages on two subtrees, or with no `children` on the coordinates themselves."""

    stages: tuple[TreeStage, ...]
    children: tuple[Tree, ...] = ()

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        """The layers. The subtree that finishes first waits, at one neuron a layer."""
        depth = max((len(child.rows) for child in self.children), default=0)
        padded = [c.rows + (((WAIT, 1),),) * (depth - len(c.rows)) for c in self.children]
        below = [_joined(left + right) for left, right in zip(*padded, strict=True)]
        return (*below, *(((stage, 1),) for stage in self.stages))

    @property
    def size(self) -> Size[int]:
        widths = [sum(stage.neurons * copies for stage, copies in row) for row in self.rows]
        stages = {stage for row in self.rows for stage, _ in row}
        return Size(
            layers=len(widths),
            width=max(widths),
            neurons=sum(widths),
            weights=sum(stage.weights * copies for row in self.rows for stage, copies in row),
            # A waiting unit and its sum unit share one weight.
            shared_weights=sum(stage.weights for stage in stages) - (WAIT in stages),
        )

    @cached_property
    def merged_weights(self) -> int:
        """Connections with sum units merged, without those that read the output."""
        total, behind = 0, []
        for child in self.children:
            waits = len(self.rows) - len(self.stages) - len(child.rows)
            total += child.merged_weights + (child.last_units + waits - 1 if waits else 0)
            behind.append(1 if waits else child.last_units)
        x, y = behind or (1, int(self.stages[0].form != "absolute"))
        units = x, y, x + y
        for stage in self.stages:
            connections, units = stage.merged(*units)
            total += connections
        return total

    @property
    def last_units(self) -> int:
        return self.stages[-1].neurons

    @cached_property
    def lowest(self) -> arb:
        """c, such that c‖x‖ ≤ g(x) ≤ ‖x‖ with exact weights and no gain."""
        last = self.stages[-1]
        if last.form == "absolute":
            return arb(1)
        sectors = 2 * last.parts if last.form == "polygon" else 4 * last.before * last.parts
        with ctx.workprec(_BITS):
            lowest = arb(1)
            for child in self.children:
                lowest = lowest.min(child.lowest)
            return lowest * arb.cos_pi_fmpq(to_fmpq(Fraction(1, sectors)))

    @property
    def ideal_error(self) -> Fraction:
        """|g(x)/‖x‖ − 1| once the error is centred, with exact weights: (1 − c)/(1 + c)."""
        with ctx.workprec(_BITS):
            return Fraction(round_up((1 - self.lowest) / (1 + self.lowest)))

    @cached_property
    def rounding(self) -> Fraction:
        """What rounding the weights can add to it.

        Each weight is off by a factor 1 ± u, for u = 2⁻⁵³. That moves a unit by u·‖input‖, and a
        unit reaches the output through a vector of length 2 at most. So a folding stage of N
        neurons adds 6uN, the final scaling included, and a readout or a polygon adds 16u. The
        exact stages stretch no distance, even just outside their wedges, so these errors only add.
        """
        if self.stages[-1].form == "absolute":
            return Fraction(0)
        own = Fraction(sum(stage.neurons for stage in self.stages[:-1]) + 4, 2**50)
        return own + max((child.rounding for child in self.children), default=0)

    @property
    def error(self) -> Fraction:
        return self.ideal_error + self.rounding

    def centred(self) -> Tree:
        """The tree with its output scaled by 2/(1 + c)."""
        with ctx.workprec(_BITS):
            gain = to_fraction((2 / (1 + ball(self.lowest))).mid())
        return Tree((*self.stages[:-1], replace(self.stages[-1], gain=gain)), self.children)

    def layers(self) -> list[Layer]:
        blocks = {stage: stage.blocks() for stage in {s for row in self.rows for s, _ in row}}
        return [
            Layer(tuple((blocks[stage][half], copies) for stage, copies in row), relu=half == 0)
            for row in self.rows
            for half in (0, 1)
        ]

    @cached_property
    def census(self) -> Counter[tuple[tuple[str, int], ...]]:
        """How many blocks there are of each sort, from the leaves up."""
        own = Counter([tuple((str(stage.form), stage.parts) for stage in self.stages)])
        return sum((child.census for child in self.children), Counter()) + own

    def describe(self) -> dict[str, Any]:
        blocks = [
            {"copies": copies, "stages": [f"{form} {parts}" for form, parts in stages]}
            for stages, copies in self.census.items()
        ]
        waiting = sum(copies for row in self.rows for stage, copies in row if stage == WAIT)
        return {"blocks": blocks, "waiting": waiting}


def _joined(row: Row) -> Row:
    runs = groupby(row, key=lambda entry: entry[0])
    return tuple((stage, sum(copies for _, copies in run)) for stage, run in runs)
