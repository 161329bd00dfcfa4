"""Profiles: the functions f of one variable for which a network approximates f(‖x‖)."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from flint import arb
from numpy.typing import ArrayLike

from foldproof.arguments import Real, one_of, rational, read_radius, whole
from foldproof.errors import InputError
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import ball, decimal, to_fraction
from foldproof.numbers.interval import EVERYTHING, Floats, Interval, quietly
from foldproof.numbers.jet import Jet
from foldproof.targets.definedness import Examined, examine
from foldproof.targets.domain import Domain, Side
from foldproof.targets.formula import Formula, power
from foldproof.targets.lipschitz import check_lipschitz, largest_slope
from foldproof.targets.parser import balanced, parse
from foldproof.targets.target import input_names

NAMED = {
    "tent": "R - r",
    "wendland": "(1 - r/R)^4 * (4*r/R + 1)",
    "gaussian": "exp(-(3.4*r/R)^2) - exp(-3.4^2)",
    "cosine": "(1 + cos(pi*r/R))/2",
    "zigzag": "R/n * tri(n*r/R)",
}
"""Each is zero at r = R. `zigzag` has slope ±1 and n = 8 teeth; `zigzag:20` has 20."""


@dataclass(frozen=True)
class Profile:
    """f on [0, radius], keeping its end value beyond. As a target it stands for x ↦ f(‖x‖).

    A `signed` profile is Lemma 5's: f on [−radius, radius], standing for x ↦ f(x) on the line.
    Make one with `profile`. One that has no radius, such as NORM, follows its rule for every r.
    """

    name: str
    rule: Formula | Callable[[float], float]
    radius: Fraction | None
    signed: bool = False
    given_lipschitz: Fraction | None = field(default=None, repr=False)
    _reached: Side | None = field(default=None, repr=False, compare=False)
    """For a profile with no radius, the range of r in the domain."""
    _deadline: float = field(default=math.inf, repr=False, compare=False)
    """For showing that the rule is defined."""

    @property
    def span(self) -> tuple[Fraction, Fraction]:
        """The interval on which the rule applies."""
        if self.radius is None:
            raise InputError("the norm grows without end, so it is no profile; use the formula r")
        return -self.radius if self.signed else Fraction(0), self.radius

    @cached_property
    def lipschitz(self) -> Fraction:
        """L: as given, or else worked out and rounded up to six digits."""
        return largest_slope(self) if self.given_lipschitz is None else self.given_lipschitz

    @property
    def assumption(self) -> str | None:
        """What enclosures take on trust. A formula needs nothing, once it is shown defined."""
        if isinstance(self.rule, Formula):
            return self._examined.assumption
        return f"the callable {self.name} is {decimal(self.lipschitz)}-Lipschitz"

    @quietly
    def __call__(self, r: ArrayLike) -> Floats:
        """f(r) in float64."""
        r = np.asarray(r, dtype=float)
        if self.radius is not None:
            r = np.clip(r, float(self.span[0]), float(self.span[1]))
        if isinstance(self.rule, Formula):
            return self._examined.formula(r=r)
        try:
            return np.array([float(self.rule(x)) for x in r.ravel().tolist()]).reshape(r.shape)
        except (ArithmeticError, TypeError, ValueError) as error:
            raise InputError(
                f"the profile {self.name} failed: {error}; it must map a float to one"
            ) from error

    def ball(self, r: Any) -> arb:
        """Enclose f at an exact number or a ball, at the current precision."""
        r = ball(r)
        if self.radius is not None:
            r = r.max(ball(self.span[0])).min(ball(self.span[1]))
        if isinstance(self.rule, Formula):
            return self._examined.formula.ball(r=r)
        near = float(r)
        return arb(float(self(near))) + arb(0, (ball(self.lipschitz) * abs(r - near)).upper())

    def jet(self, r: Jet) -> Jet:
        """Enclose f and its slopes over arrays of intervals."""
        if self.radius is not None:
            lo, hi = (Jet.constant(Interval.around(end)) for end in self.span)
            r = r.max(lo).min(hi)
        if isinstance(self.rule, Formula):
            return self._examined.formula.jet(r=r)
        slope = Interval.around(self.lipschitz).hull(Interval.around(-self.lipschitz))
        mid = r.value.mid
        value = (self(mid) + slope * (r.value - mid)).where(np.isfinite(self(mid)), EVERYTHING)
        return Jet(value, {axis: slope * inner for axis, inner in r.slopes.items()})

    @property
    def radial(self) -> Profile:
        return self

    def on(self, domain: Domain, d: int, budget: Budget | None = None) -> Profile:
        """The target on a domain in ℝ^d, checked to fit it and to be defined all over it."""
        if self.signed and d > 1:
            raise InputError(
                f"a signed profile takes one input and the network has {d}; drop 'signed'"
            )
        if self.radius is not None or self == NORM:
            return self
        return self.checked(budget, domain.sides_in(1)[0] if self.signed else domain.radii(d))

    def checked(self, budget: Budget | None, reached: Side | None = None) -> Profile:
        """The profile, refused if it is found undefined within the budget."""
        return _checked(replace(self, _reached=reached, _deadline=(budget or Budget()).deadline))

    def formula(self, d: int) -> Formula | None:
        """The target in x1 to xd."""
        if not isinstance(self.rule, Formula):
            return None
        if d == 1:
            r = parse("x1" if self.signed else "abs(x1)", ["x1"])
        else:
            squares = [power(Formula.variable(name), 2) for name in input_names(d)]
            r = Formula("sqrt", (balanced("+", squares),))
        if self.radius is not None:
            lo, hi = map(Formula.number, self.span)
            r = Formula("min", (Formula("max", (r, lo)) if self.signed else r, hi))
        return self.rule.substitute(r=r)

    def describe(self, d: int) -> str:
        """The function in full: its rule, what r is, and where the rule ends."""
        rule, remark = self.name, ""
        if isinstance(self.rule, Formula):
            rule, remark = str(self.rule), self._examined.remark
        r = "x" if self.signed else "|x|" if d == 1 else "‖x‖"
        if self.radius is not None:
            end = decimal(self.radius)
            r = f"min(max({r}, -{end}), {end})" if self.signed else f"min({r}, {end})"
        return f"{rule} at r = {r}{remark}"

    @cached_property
    def _examined(self) -> Examined:
        assert isinstance(self.rule, Formula)
        reached = self._reached if self.radius is None else self.span
        if reached is None:
            return Examined(self.rule)
        return examine(self.rule, {"r": reached}, f"the profile {self}", Budget(self._deadline))

    def at_points(self, points: Floats) -> Floats:
        """The target in float64, at the rows of `points`."""
        return self(points[:, 0] if self.signed else np.hypot.reduce(np.abs(points), axis=1))

    def at_exact(self, point: Sequence[Any]) -> arb:
        """Enclose the target at one exact point, at the current precision."""
        exact = [*map(to_fraction, point)]
        if len(exact) == 1:
            return self.ball(exact[0] if self.signed else abs(exact[0]))
        return self.ball(ball(sum(x**2 for x in exact)).sqrt())

    def on_boxes(self, coordinates: Sequence[Jet]) -> Jet:
        """Enclose the target and its slopes over arrays of boxes."""
        if len(coordinates) == 1:
            return self.jet(coordinates[0] if self.signed else abs(coordinates[0]))
        return self.jet(Jet.norm(coordinates))

    def __str__(self) -> str:
        return self.name


NORM = Profile("norm", Formula.variable("r"), None, given_lipschitz=Fraction(1))
"""The target x ↦ ‖x‖."""

ProfileLike = str | Profile | Callable[[float], float]


def is_name(text: str) -> bool:
    """Whether text is a word that can only be a name, and no formula in r."""
    return text.isidentifier() and text not in ("r", "R", "pi", "e")


def profile(
    rule: ProfileLike, radius: Real = 1, *, lipschitz: Real | None = None, signed: bool = False
) -> Profile:
    """A profile from a name in NAMED, a formula in r (and R), or a Python function of one float.

    `signed` puts it on [−R, R]; a named profile is then mirrored. A `lipschitz` that is too small
    is refused with two points that show it. A callable can only be sampled, so it needs one.

    >>> f = profile("wendland", radius=2)
    >>> float(f(1.0)), float(f(5.0)), float(f.lipschitz)
    (0.1875, 0.0, 1.05469)
    """
    exact = read_radius(radius)
    given = None if lipschitz is None else rational(lipschitz, "lipschitz")
    if given is not None and given < 0:
        raise InputError(f"lipschitz={lipschitz} is negative; give 0 or more")
    if isinstance(rule, Profile):
        if (rule.radius, rule.signed) != (exact, signed):
            raise InputError(
                f"the profile {rule} was made for another interval; "
                f"make it with radius={decimal(exact)}, signed={signed}"
            )
        return (
            rule if given is None else _checked(Profile(rule.name, rule.rule, exact, signed, given))
        )
    if isinstance(rule, str):
        return _from_text(rule.strip(), exact, signed, given)
    if not callable(rule):
        raise InputError(f"{rule!r} is no profile; give a name, a formula in r or a function")
    if given is None:
        raise InputError(
            "a Python function can only be sampled, which proves no L; write a formula, or for a "
            "function f of r = ‖x‖ give foldproof.profile(f, radius, lipschitz=L)"
        )
    return _checked(Profile(getattr(rule, "__name__", "callable"), rule, exact, signed, given))


@lru_cache(maxsize=256)
def _from_text(text: str, radius: Fraction, signed: bool, given: Fraction | None) -> Profile:
    name, _, teeth = text.partition(":")
    if name == "zigzag" or is_name(text):
        formula = parse(NAMED[one_of("profile", name, NAMED)], ("r", "R", "n")).substitute(
            n=Formula.number(Fraction(whole(teeth or 8, "the number of teeth"))),
            r=parse("abs(r)" if signed else "r"),
        )
    else:
        formula = parse(text, ("r", "R"))
    return _checked(
        Profile(text, formula.substitute(R=Formula.number(radius)), radius, signed, given)
    )


def _checked(f: Profile) -> Profile:
    """Refuse a profile that is undefined somewhere, or steeper than its given L."""
    radii = np.linspace(float(f.span[0]), float(f.radius), 257) if f.radius else np.zeros(0)
    # Evaluating a formula examines it. Floats alone can fail by rounding, as at the rim of a root.
    for r in radii[~(np.abs(f(radii)) < 1e300)]:
        if not isinstance(f.rule, Formula) or not abs(f.ball(r)) < 1e300:
            raise InputError(
                f"the profile {f} is infinite or undefined near r = {decimal(r, 6)}; "
                "it must be finite, so change it or the radius"
            )
    if f.given_lipschitz is not None:
        check_lipschitz(f, f.given_lipschitz)
    return f
