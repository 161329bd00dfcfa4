"""What a method is, and what it hands back."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from foldproof.certificates.problem import Problem
from foldproof.numbers.budget import Budget


@dataclass(frozen=True)
class Enclosure:
    """A rigorous upper bound on a measure, and points where it seems to be reached.

    The points are only hints: a certificate's lower bound comes from evaluating the network there.
    """

    upper: float | Fraction
    """A Fraction can settle a limit that the error attains."""
    points: Sequence[Any] = ()
    """Each is an array of floats, or a sequence of Fractions."""
    evidence: Mapping[str, Any] = field(default_factory=dict)
    """How the bound came about, as plain data."""
    good_within: float = 1.0
    """Once upper/lower is below this, no later method is likely to do better."""
    lower: float | Fraction | None = None
    """A proved lower bound that no evaluation gives, as of an integral. A point is its witness."""


@dataclass(frozen=True)
class Method:
    """One way to bound a measure. `enclose` may still decline, by None or by GiveUpError."""

    name: str
    enclose: Callable[[Problem, Budget], Enclosure | None]
    applies: Callable[[Problem], bool] = lambda problem: True
    """A cheap test. Where it fails, `enclose` is not called."""
    exact: bool = False
    """Whether it can settle a limit that the error attains."""
    rational: bool = False
    """Whether it reads the true weights where all are rational, and not the stored floats."""
    early: Callable[[Problem], bool] = lambda problem: True
    """Where this fails, the method is likely to be slow, and its turns are late and short."""
    delay: int = 1
    """Where it is not early: the turns that the early methods have before its first."""
    favoured: Callable[[Problem], bool] = lambda problem: False
    """Where this holds, no later method is likely to do as well, and its turns are long."""
    smooth: bool = False
    """Whether it knows smooth activations. No other method is shown a network that has one."""
