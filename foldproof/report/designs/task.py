"""What the designs of a table approximate, and the row that one network makes."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import Any

import numpy as np

from foldproof.certificates import Certificate, certify, error_at
from foldproof.certificates.posing import problems
from foldproof.errors import InputError
from foldproof.network import Network, largest_weight
from foldproof.numbers.exact import json_down, json_up
from foldproof.numbers.interval import Floats
from foldproof.targets import Ball, Box, Domain, Profile, Space
from foldproof.targets.target import input_names

Row = dict[str, Any]
Design = Callable[[Fraction, int | None, float], Row]
"""Gives the row of its smallest network for an accuracy and a limit on the layers.

The third argument is the most neurons that the caller has a use for.
"""

LOWER = "lower-bound"
QUANTITIES = ("layers", "width", "neurons", "weights", "shared_weights", "max_weight")
_KEYS = (
    "kind", "d", "radius", "delta", "error", "profile", "lipschitz", "domain", "max_depth",
    "design", "source", "parameters", *QUANTITIES, "paper_convention_weights", "lower", "upper",
    "status", "order_only", "exact", "built_for", "note",
)  # fmt: skip


@dataclass(frozen=True)
class Kind:
    """A function that several designs approximate."""

    name: str
    """As a reader sees it, with {} for the side of a cube."""
    options: tuple[str, ...]
    """The arguments of `design_table` that say more of it."""
    dimensions: tuple[int, ...] = (2, 16, 64)
    """The numbers of inputs that a table shows unless it is told others."""
    lows: tuple[int | None, ...] = (None,)
    """The domains, the usual one first: a for the cube [a, 1]^d, and None for a ball or ℝ^d."""
    unlisted: tuple[str, ...] = ("shared_weights",)
    """The quantities that get no column unless they are asked for."""
    target: str = ""
    """As `certify` takes it. Without one, the target is the profile."""
    values: Callable[[Floats], Floats] = np.asarray


_OF_PAPER = ("d", "radius", "delta", "profile", "lipschitz")
_RADIAL = Kind("f(‖x‖) on ℝ^d", _OF_PAPER, unlisted=("width", "max_weight"))
KINDS = {
    "square": Kind("x² on {}", ("box",), (1,), (0,), target="x^2", values=lambda x: x[:, 0] ** 2),
    "product": Kind("xy on {}²", ("box",), (2,), (0, -1), target="x*y", values=lambda x: x.prod(1)),
    "max": Kind(
        "max(x) on {}^d", ("d", "box"), (5, 16), (None, 0, -1), target="max",
        values=lambda x: x.max(1),
    ),
    "norm": Kind(
        "‖x‖ on the ball of radius R", _OF_PAPER, unlisted=(), target="norm",
        values=lambda x: np.linalg.norm(x, axis=1),
    ),
    "shallow": _RADIAL,
    "radial": _RADIAL,
}  # fmt: skip


def subject(kind: str, domain: str) -> str:
    """A function and its domain, in words that suit every d and every radius."""
    side = domain.removeprefix("all of ").partition("^")[0]
    return KINDS[kind].name.format(side.replace("-", "−"))


@dataclass(frozen=True)
class Task:
    """One function on one domain, and how much may be spent on a certificate."""

    kind: str
    d: int
    low: int | None
    radius: Fraction | None
    profile: Profile | None
    by_delta: bool
    """Whether an accuracy is the paper's δ. If not, it is the error."""
    max_neurons: int
    time_limit: float

    @property
    def domain(self) -> Domain:
        if self.low is not None:
            return Box(*[(self.low, 1)] * self.d)
        return Ball(self.radius) if self.radius and not self.profile else Space()

    @property
    def formula(self) -> str:
        """The target, written as a member of a class of functions is."""
        names = "xy"[: self.d] if self.d <= 2 else input_names(self.d)
        squares = " + ".join(f"{x}^2" for x in names)
        spelled = {"max": f"max({', '.join(names)})", "norm": f"sqrt({squares})"}
        return spelled.get(self.kind, KINDS[self.kind].target)

    def objection(self, **question: Any) -> str | None:
        """How the arguments of a claim's `certify` differ from this task, if they do."""
        first, *others = problems(**question)
        kind, d, domain = KINDS[self.kind], first.network.inputs, first.domain
        if others:
            return f"its network has {len(others) + 1} outputs, not one; pick one with output="
        # The certificate is always for this task's target, so points are enough to tell them apart.
        sides = domain.sides_in(d)
        lows, highs = np.clip(np.array(sides, float), -9, 9).T
        points = domain.clamp(np.random.default_rng(0).uniform(lows, highs, (64, d)))
        if (d != self.d and "d" not in kind.options) or not np.allclose(
            first.target.at_points(points), kind.values(points), 1e-12, 1e-12
        ):
            return f"its target is {first.target.describe(d)}, not {kind.name.split()[0]}"
        if d != self.d:
            return f"its network has {d} inputs, not {self.d}; call their number d, or set --d"
        if (sides, domain.sphere) != (self.domain.sides_in(d), self.domain.sphere):
            return f"its domain is {domain}, not {self.domain}"
        return None

    def lies_in(self, domain: Domain) -> bool:
        """Whether its domain is that one, or a box within it."""
        if self.low is None or domain.sphere:
            return domain == self.domain
        return all(lo <= self.low and hi >= 1 for lo, hi in domain.sides_in(self.d))

    def glance(self, network: Network) -> float:
        """A rigorous lower bound on the error, from a few points. It saves most certificates."""
        kind = KINDS[self.kind]
        worst = np.abs(network(self._points) - kind.values(self._points)).argmax()
        return error_at(network, kind.target, self._points[worst])[0]

    def certify(self, network: Network, error: Fraction) -> Certificate:
        asked = partial(
            certify, network, self.profile or KINDS[self.kind].target, domain=self.domain,
            max_error=error, time_limit=self.time_limit,
        )  # fmt: skip
        # Nearly every square and product is made of teeth, for which this method is the quickest.
        if self.kind in ("square", "product"):
            with suppress(InputError):
                if (found := asked(method="telescope")).verdict(error) != "undecided":
                    return found
        return asked()

    def row(self, accuracy: Fraction, **known: Any) -> Row:
        """A row with every key, of which those that are not `known` are empty."""
        place = {
            "kind": self.kind,
            "d": self.d,
            "radius": self.radius and float(self.radius),
            "delta": float(accuracy) if self.by_delta else None,
            "error": float(accuracy),
            "profile": self.profile and self.profile.name,
            "lipschitz": self.profile and float(self.profile.lipschitz),
            "domain": str(self.domain),
        }
        return dict.fromkeys(_KEYS) | place | known

    @cached_property
    def _points(self) -> Floats:
        domain = self.domain if self.domain.bounded else Ball(1)
        points = domain.uniform(self.d, 32, np.random.default_rng(0))
        return np.array([domain.inside(x) for x in points], float)


def measured(network: Network, certificate: Certificate | None, error: Fraction) -> Row:
    """What a row says of a network's matrices and, if it has a certificate, of its error."""
    sizes = asdict(network.size) | {"max_weight": json_up(largest_weight(network)[1])}
    if not certificate:
        return sizes | {"exact": True, "status": "not built"}
    verdict = certificate.verdict(error)
    return sizes | {
        "exact": True,
        "lower": json_down(certificate.lower),
        "upper": json_up(certificate.upper),
        "status": str(verdict),
        # Once the error is met, advice on a narrower enclosure is of no use.
        "note": None if verdict == "certified" else " ".join(certificate.notes) or None,
    }
