"""Turn what a user types for a target into one."""

from __future__ import annotations

from foldproof.arguments import Real, one_of, read_radius
from foldproof.errors import InputError
from foldproof.numbers.budget import Budget
from foldproof.targets.domain import Domain
from foldproof.targets.formula import Formula
from foldproof.targets.function import INPUT, Function
from foldproof.targets.parser import parse
from foldproof.targets.profiles import NAMED, NORM, Profile, ProfileLike, is_name, profile
from foldproof.targets.target import Target

TargetLike = ProfileLike | Target


def read_target(target: TargetLike, radius: Real = 1, *, signed: bool = False) -> Target:
    """Read "norm", a profile's name, a formula in r, or a formula in the inputs.

    >>> read_target("norm") is NORM, type(read_target("x1*x2")).__name__
    (True, 'Function')
    """
    if isinstance(target, str):
        text = target.strip()
        # Decided before parsing, so that a slip in a formula in x is not blamed on the x.
        if INPUT.search(text):
            return Function(text)
        if text == "norm":
            return NORM
        if is_name(text):
            one_of("target", text, ("norm", *NAMED))
    elif isinstance(target, Target):
        return target
    return profile(target, radius, signed=signed)


def target_on(
    target: TargetLike,
    domain: Domain,
    d: int,
    radius: Real | None = None,
    signed: bool = False,
    budget: Budget | None = None,
) -> Target:
    """Read a target for a domain in ℝ^d. With no `radius`, a formula in r means what it says.

    A profile keeps its end value beyond its radius. A default radius must not cut a formula off.
    """
    text = target.strip() if isinstance(target, str) else ""
    if radius is None and domain.sphere and not domain.sphere[0]:
        radius = domain.sphere[1]
    named = text.partition(":")[0] in ("norm", *NAMED) or is_name(text)
    if text and not named and not INPUT.search(text):
        rule = parse(text, ("r", "R"))
        if not rule.variables:
            return Function(rule).on(domain, d, budget)
        if radius is None and "R" not in rule.variables:
            f = Profile(text, rule, None, signed).on(domain, d, budget)
            if domain.bounded or not _constant_beyond_one(f):
                return f
        elif radius is None and domain.radii(d)[1] > 1:
            raise InputError(
                f"the formula {text} uses R, which {domain} does not settle; write R as a number, "
                "or make a profile that keeps its value beyond R (--radius, without --centre)"
            )
        end = read_radius(1 if radius is None else radius)
        target = Profile(text, rule.substitute(R=Formula.number(end)), end, signed).checked(budget)
    return read_target(target, 1 if radius is None else radius, signed=signed).on(domain, d, budget)


def _constant_beyond_one(f: Profile) -> bool:
    """Then f is its own profile of radius 1, whose error can be bounded on all of space."""
    import sympy

    t = sympy.Symbol("t", nonnegative=True)
    rule = parse(f.name)
    ends = [1 + t, -1 - t] if f.signed else [1 + t]
    return f.assumption is None and all(rule.sympy(r=r).is_number for r in ends)
