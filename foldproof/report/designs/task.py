"""What the designs of a table approximate, and the row that one network makes."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np

from foldproof.certificates import Certificate, certify, error_at
from foldproof.certificates.posing import problems
from foldproof.errors import InputError
from foldproof.network import Network
from foldproof.numbers.interval import Floats
from foldproof.report.sizes import Row, blank
from foldproof.targets import Ball, Box, Domain, Space


@dataclass(frozen=True)
class Kind:
    """A function that many papers approximate."""

    target: str
    """As `certify` takes it."""
    name: str
    """As a reader sees it."""
    values: Callable[[Floats], Floats]
    dimensions: tuple[int, ...]
    """The numbers of inputs that a table shows unless it is told others."""
    lows: tuple[int | None, ...]
    """The domains, the usual one first: a for the cube [a, 1]^d, and None for a ball or ℝ^d."""

    @property
    def has_d(self) -> bool:
        return len(self.dimensions) > 1


KINDS = {
    "square": Kind("x^2", "x²", lambda x: x[:, 0] ** 2, (1,), (0,)),
    "product": Kind("x*y", "xy", lambda x: x.prod(axis=1), (2,), (0, -1)),
    "max": Kind("max", "max(x)", lambda x: x.max(axis=1), (5, 16), (None, 0, -1)),
    "norm": Kind("norm", "‖x‖", lambda x: np.linalg.norm(x, axis=1), (2, 16, 64), (None,)),
}


@dataclass(frozen=True)
class Task:
    """One function on one domain, and how much may be spent on a certificate."""

    kind: str
    d: int
    low: int | None
    radius: Fraction
    max_neurons: int
    time_limit: float

    @property
    def domain(self) -> Domain:
        if self.low is not None:
            return Box(*[(self.low, 1)] * self.d)
        return Ball(self.radius) if self.kind == "norm" else Space()

    @property
    def place(self) -> str:
        """The domain in words that suit every d and every radius."""
        power = "^d" if KINDS[self.kind].has_d else "²" * (self.d - 1)
        if self.low is not None:
            return f"[{self.low}, 1]{power}".replace("-", "−")
        return "the ball of radius R" if self.kind == "norm" else f"ℝ{power}"

    def objection(self, **question: Any) -> str | None:
        """How the arguments of a claim's `certify` differ from this task, if they do."""
        first, *others = problems(**question)
        d, domain = first.network.inputs, first.domain
        if others:
            return f"its network has {len(others) + 1} outputs, not one; pick one with output="
        # The certificate is always for this task's target, so points are enough to tell them apart.
        sides = np.clip(np.array(domain.sides_in(d), float), -9, 9)
        points = domain.clamp(np.random.default_rng(0).uniform(sides[:, 0], sides[:, 1], (64, d)))
        if (d != self.d and not KINDS[self.kind].has_d) or not np.allclose(
            first.target.at_points(points), KINDS[self.kind].values(points), 1e-12, 1e-12
        ):
            return f"its target is {first.target.describe(d)}, not {KINDS[self.kind].name}"
        if d != self.d:
            return f"its network has {d} inputs, not {self.d}; call their number d, or set --d"
        if (domain.sides_in(d), domain.sphere) != (self.domain.sides_in(d), self.domain.sphere):
            return f"its domain is {domain}, not {self.domain}"
        return None

    def glance(self, network: Network) -> float:
        """A rigorous lower bound on the error, from a few points. It saves most certificates."""
        kind = KINDS[self.kind]
        worst = np.abs(network(self._points) - kind.values(self._points)).argmax()
        return error_at(network, kind.target, self._points[worst])[0]

    def certify(self, network: Network, error: Fraction) -> Certificate:
        asked = partial(
            certify, network, KINDS[self.kind].target, domain=self.domain, max_error=error,
            time_limit=self.time_limit,
        )  # fmt: skip
        # Nearly every square and product is made of teeth, for which this method is the quickest.
        if not KINDS[self.kind].has_d:
            with suppress(InputError):
                if (found := asked(method="telescope")).verdict(error) != "undecided":
                    return found
        return asked()

    def row(self, design: str, error: Fraction, **known: Any) -> Row:
        """A row with every key, of which those that are not `known` are empty."""
        radius = self.radius if self.kind == "norm" else None
        more = {"domain": str(self.domain), "parameters": None, "source": None}
        return blank(self.kind, self.d, radius, error, design) | more | known

    @cached_property
    def _points(self) -> Floats:
        domain = self.domain if self.domain.bounded else Ball(1)
        points = domain.uniform(self.d, 32, np.random.default_rng(0))
        return np.array([domain.inside(x) for x in points], float)
