"""What a certificate asks of the function that a network should approximate."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

from flint import arb

from foldproof.numbers.budget import Budget
from foldproof.numbers.interval import Floats
from foldproof.numbers.jet import Jet
from foldproof.targets.domain import Domain
from foldproof.targets.formula import Formula


@runtime_checkable
class Target(Protocol):
    """A real function of the inputs: a Function or a Profile."""

    @property
    def assumption(self) -> str | None:
        """What its enclosures take on trust. With one, nothing is certified."""

    @property
    def radial(self) -> Any:
        """The Profile f if the target is f(‖x‖), and otherwise None."""

    def on(self, domain: Domain, d: int, budget: Budget | None = None) -> Target:
        """The target, checked to fit a domain in ℝ^d and to be defined all over it.

        Where it is 0/0 and has a limit, the result takes that limit. What is not shown within
        the budget becomes an assumption.
        """

    def formula(self, d: int) -> Formula | None:
        """The target in x1 to xd, if it has a formula. That is undefined at a 0/0 point."""

    def at_points(self, points: Floats) -> Floats:
        """The values in float64, at the rows of `points`."""

    def at_exact(self, point: Sequence[Any]) -> arb:
        """Enclose the value at one exact point, at the current precision."""

    def on_boxes(self, coordinates: Sequence[Jet]) -> Jet:
        """Enclose the values and the slopes over arrays of boxes."""

    def describe(self, d: int) -> str:
        """The function in full, with nothing left to a name or a default."""


def input_names(d: int) -> list[str]:
    return [f"x{i}" for i in range(1, d + 1)]
