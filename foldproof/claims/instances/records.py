"""What a check records: of one bound, of one instance, and of growth across instances."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any, Literal

from foldproof.display.table import plain
from foldproof.verdict import Verdict

Basis = Literal["rigorous", "trusted", "sampled"]


def weakest(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on all of them together. Nothing checked is undecided."""
    found = set(verdicts) or {Verdict.UNDECIDED}
    ranked = (Verdict.REFUTED, Verdict.UNDECIDED, Verdict.CERTIFIED, Verdict.PROVED)
    return next(verdict for verdict in ranked if verdict in found)


@dataclass(frozen=True)
class Comparison:
    """One claimed bound beside what was found: the quantity lies in [lower, upper]."""

    quantity: str
    relation: str
    claimed: float
    lower: float
    upper: float
    verdict: Verdict
    exact: Fraction | None = None
    """The quantity itself, where it is a known rational."""
    basis: Basis = "rigorous"
    """Whether the value rests on the claim's own function, and whether that may have sampled."""

    @property
    def label(self) -> str:
        """The verdict for a cell of a table, with what it rests on."""
        more = {"rigorous": "", "trusted": ", on trust", "sampled": ", sampled"}[self.basis]
        return ("measured" if self.relation == "O" else str(self.verdict)) + more

    @property
    def found(self) -> float:
        """The end of the enclosure that the verdict rests on."""
        if self.relation == "≥" or (self.verdict == "refuted" and self.upper >= self.claimed):
            return self.upper if self.upper < self.claimed else self.lower
        return self.upper if math.isfinite(self.upper) else self.lower

    @property
    def ratio(self) -> float | None:
        """found / claimed, where the claimed value is positive."""
        return self.found / self.claimed if 0 < self.claimed < math.inf else None

    def as_dict(self) -> dict[str, Any]:
        exact = None if self.exact is None else str(self.exact)
        more = {"exact": exact, "found": self.found, "ratio": self.ratio, "label": self.label}
        return plain(asdict(self) | more)


@dataclass(frozen=True)
class Instance:
    """A claim at one value of its parameters. A skipped one says why in `skipped`."""

    parameters: Mapping[str, Any]
    verdict: Verdict
    comparisons: tuple[Comparison, ...] = ()
    design: str | None = None
    """Which of the claim's builders made the network, if it has several."""
    point: tuple[Any, ...] | None = None
    """An input that breaks a bound, or else one at which the error reaches its `lower`."""
    notes: tuple[str, ...] = ()
    skipped: str | None = None
    target: str | None = None
    """The function and the domain that the error is about."""
    outside: bool = False
    """Whether it is skipped because the claim says nothing of it. Any other leaves it open."""

    def as_dict(self) -> dict[str, Any]:
        # The worst input of an instance that holds is of little use, and has d entries.
        point = self.point if self.verdict != "certified" else None
        bounds = [comparison.as_dict() for comparison in self.comparisons]
        return plain(vars(self) | {"comparisons": bounds, "point": point})


@dataclass(frozen=True)
class Growth:
    """How a quantity and its bound grow as one parameter goes from `start` to `stop`.

    `found` and `claimed` are exponents: slopes on logarithmic axes. They are measured, not proved.
    """

    quantity: str
    parameter: str
    start: float
    stop: float
    found: float
    claimed: float
    fits: bool
