"""How each quantity of one instance is set beside its bound."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
import sympy

from foldproof import certificates
from foldproof.certificates.measures import MEASURES
from foldproof.certificates.posing import problems
from foldproof.certificates.problem import Problem
from foldproof.claims.family.family import Example
from foldproof.claims.instances import float_doubt
from foldproof.claims.instances.records import Basis, Comparison
from foldproof.claims.stating.claim import SIZES, Claim
from foldproof.claims.stating.measures import promise_of
from foldproof.claims.stating.over_inputs import Joined
from foldproof.claims.stating.values import Values, is_function, resolved
from foldproof.errors import InputError
from foldproof.network import Network
from foldproof.network.weights import looks_rounded
from foldproof.numbers.budget import WITHIN
from foldproof.numbers.symbolic import as_sympy, ends, expression, value
from foldproof.targets import NAMED, Ball, Box, profile
from foldproof.targets.domain import Point
from foldproof.verdict import Verdict

_SEARCH_FIRST = 100_000
"""With so many stored weights, a search that refutes saves a slow certificate."""
_OF_SLOPES = ("lipschitz", "slope_error", "max_weight")
"""The measures that rounding can change by far more than it changes any output."""
_ROUNDED = (
    "The rounding of floats can explain the miss in {}; write each number exactly, "
    "as in 1/N for a parameter N, or sympy.Rational(1, 6)."
)
_INEXACT = "Some weights are no floats, so {} is not known exactly."


@dataclass
class Trial:
    """One network of a claim, and what measuring it has turned up beside the comparisons."""

    claim: Claim
    values: Values
    member: Example
    time_limit: float = 0
    at: Point | None = None
    notes: list[str] = field(default_factory=list)
    subject: str | None = None
    """The target and the domain, in words."""
    worst: Point | None = None
    """The input with the largest error found."""
    witness: Point | None = None
    """An input that breaks a bound."""

    @property
    def network(self) -> Network:
        assert self.member.network is not None
        return self.member.network

    @cached_property
    def question(self) -> dict[str, Any]:
        """The arguments of `certify`. Where text leaves a radius open, it is the parameter R."""
        _, target, domain = self.member
        radius: Any = self.values.get("R", self.values.get("radius"))

        def read(entry: Any) -> Any:
            text = entry.strip() if isinstance(entry, str) and radius is not None else ""
            scaled = text.partition(":")[0] in NAMED or re.search(r"\bR\b(?!\.)", text)
            return profile(text, radius) if scaled else entry

        if not (isinstance(domain, str) or hasattr(domain, "contains")):
            raise InputError(f"the domain is {domain!r}; give a Ball, a Box or Space()")
        if isinstance(target, Joined):
            target = target.on(self.network.inputs)
        if isinstance(domain, Box):
            domain = domain.power(self.network.inputs)  # their number may be a parameter
        if self.claim.target is None:
            target = ["0"] * (1 if self.claim.output else self.network.outputs)
        return {
            "network": self.network,
            "target": [*map(read, target)] if isinstance(target, list | tuple) else read(target),
            "domain": Ball(radius) if radius is not None and domain == "ball" else domain,
            "output": self.claim.output,
        }

    @cached_property
    def problems(self) -> list[Problem]:
        """One for each output. Reading them checks that target, domain and network fit."""
        asked, d = problems(**self.question), self.network.inputs
        functions = [x.name or x.target.describe(d) for x in asked]
        self.subject = f"{', '.join(functions)} on {asked[0].domain}"
        for f in filter(None, (x.target.radial for x in asked)):
            # A radial target fits any dimension, so nothing else would notice the wrong one.
            if self.values.get("d", d) != d:
                raise InputError(
                    f"the network has {d} inputs, not d; if d is no dimension, rename it"
                )
            bounded = asked[0].domain.bounded
            if f.radius and bounded and f.radius < asked[0].domain.radii(d)[1]:
                self.notes.append(f"The domain reaches past the profile: it is {f.describe(d)}.")
        return asked

    def limit(self, name: str) -> Fraction:
        """The value of a bound, or the float below it if that is not rational."""
        claimed = value(self.claim.bounds[name].formula, self.values)
        return claimed if isinstance(claimed, Fraction) else Fraction(ends(claimed)[0])

    def is_capped(self, name: str) -> bool:
        """Whether a large value can break the bound, and a limit tells `certify` when to stop."""
        return self.claim.bounds[name].relation in ("≤", "<", "=") and self.limit(name) >= 0

    def compare(self, name: str, lower: Any, upper: Any) -> Comparison:
        return beside_bound(self.claim, self.values, name, lower, upper)

    def doubt(self, comparison: Comparison, *why: str) -> Comparison:
        """Leave a comparison undecided, and note why."""
        self.notes += why
        return replace(comparison, verdict=Verdict.UNDECIDED)


def compared(trial: Trial, name: str) -> Comparison:
    """One of the claim's bounds, at one instance."""
    if name in trial.claim.measures:
        return _own_measure(trial, name)
    if name in SIZES:
        return _size(trial, name)
    return _pieces(trial) if name == "pieces" else _enclosed(trial, name)


def beside_bound(claim: Claim, values: Values, name: str, lower: Any, upper: Any) -> Comparison:
    """A quantity that lies between two numbers or formulas, beside its bound."""
    bound = claim.bounds[name]
    lower = None if lower == -math.inf else _formula(lower)
    upper = None if upper == math.inf else _formula(upper)
    claimed, least = value(bound.formula, values), None if lower is None else value(lower, values)
    known = lower == upper and isinstance(least, Fraction) and least.denominator < 2**200
    return Comparison(
        name,
        bound.relation,
        float(claimed) if max(map(abs, ends(claimed))) < math.inf else sum(ends(claimed)),
        -math.inf if least is None else ends(least)[0],
        math.inf if upper is None else ends(value(upper, values))[1],
        bound.verdict(lower, upper, values),
        least if known else None,
    )


def _formula(x: Any) -> sympy.Expr:
    return x if isinstance(x, sympy.Basic) else as_sympy(Fraction(x))


def _size(trial: Trial, name: str) -> Comparison:
    amount = getattr(trial.network.size, name)
    found = trial.compare(name, amount, amount)
    if found.verdict == "refuted" and name.endswith("weights"):
        clear = amount - float_doubt.faint_weights(trial.network)
        if trial.compare(name, clear, amount).verdict != "refuted":
            return trial.doubt(found, _ROUNDED.format(name))
    return found


def _pieces(trial: Trial) -> Comparison:
    name, domain = "pieces", trial.problems[0].domain
    network = trial.network.output(trial.claim.output - 1) if trial.claim.output else trial.network
    if not network.is_rational:
        return trial.doubt(trial.compare(name, 1, math.inf), _INEXACT.format(name))
    amount = certificates.count_pieces(network, domain, time_limit=trial.time_limit)
    found = trial.compare(name, amount, amount)
    if found.verdict == "refuted" and float_doubt.is_rounded(network):
        clear = float_doubt.clear_pieces(network, domain)
        if trial.compare(name, clear, amount).verdict != "refuted":
            return trial.doubt(found, _ROUNDED.format(name))
    return found


def _own_measure(trial: Trial, name: str) -> Comparison:
    """A quantity that the claim defines, by a formula or by a function of the network."""
    rule, network = trial.claim.measures[name], trial.member.network
    basis, given = _basis(trial.claim, rule), resolved(rule, {**trial.values, "network": network})
    # A float is measured, not written: it is the binary number that it is.
    is_float = isinstance(given, numbers.Real | sympy.Float) and not isinstance(
        given, numbers.Rational
    )
    measured = Fraction(float(given)) if is_float and math.isfinite(given) else given
    amount = expression(measured, f"the measure {name}")
    is_maximum = promise_of(rule) == "maximum"
    found = replace(trial.compare(name, amount, math.inf if is_maximum else amount), basis=basis)
    if basis == "sampled" and not (is_maximum and found.verdict == "refuted"):
        why = "is a sampled maximum, which can only refute" if is_maximum else _UNVOUCHED
        return trial.doubt(replace(found, exact=None), f"The measure {name} {why}.")
    stored_is_true = network is None or network.is_exact
    if not is_function(rule) or (found.verdict != "refuted" and stored_is_true):
        return found

    size = max(abs(found.lower), abs(found.claimed))
    room = float_doubt.grain(type(given) if isinstance(given, np.floating) else float) * size
    room = room if is_float and looks_rounded(float(given)) else 0
    if network is not None and (not stored_is_true or float_doubt.is_rounded(network)):
        for other in float_doubt.nudged(network):
            moved = resolved(rule, {**trial.values, "network": other})
            room = max(room, abs(float(moved) - found.lower))
    if room and abs(found.lower - found.claimed) <= room:
        return trial.doubt(found, (_ROUNDED if stored_is_true else _INEXACT).format(name))
    return found


_UNVOUCHED = (
    "comes from a Python function, which may only sample the network. "
    "Wrap that in exact_measure if it does not, or in sampled_max if it is a maximum of samples"
)


def _basis(claim: Claim, rule: Any) -> Basis:
    """The weakest basis of anything that goes into a measure."""
    if is_function(rule):
        return "trusted" if promise_of(rule) == "exact" else "sampled"
    inner = {_basis(claim, claim.derived[s]) for s in rule.free_symbols & claim.derived.keys()}
    return "sampled" if "sampled" in inner else "trusted" if "trusted" in inner else "rigorous"


@dataclass(frozen=True)
class _Found:
    """An enclosure of a measure, and an input at which it is extreme."""

    lower: float | Fraction
    upper: float | Fraction
    point: Point | None
    why: Sequence[str] = ()
    is_pointwise: bool = False
    """Whether the end that can refute is the value at that input."""


def _enclosed(trial: Trial, name: str) -> Comparison:
    """A measure of `certify`."""
    assumed = [x.target.assumption for x in trial.problems if x.target.assumption]
    assumed = assumed if MEASURES[name].needs_target else []
    for found in _enclosures(trial, name):
        comparison = trial.compare(name, found.lower, found.upper)
        trial.worst = found.point if name == "error" else trial.worst
        if comparison.verdict == "certified":
            break
        if comparison.verdict != "refuted":
            continue
        # An extreme value that is too extreme refutes only by its value at the witness.
        is_least = name == "min_output"
        too_low = trial.compare(name, found.lower, math.inf).verdict != "refuted"
        witness = found.point if MEASURES[name].at and too_low == is_least else None
        if witness and not (found.is_pointwise or _breaks(trial, name, witness)):
            found = replace(found, why=["No input was found that breaks the bound."])
        elif assumed and not witness:
            break
        elif _is_rounding(trial, name, found, witness):
            found = replace(found, why=[_ROUNDED.format(name)])
        else:
            trial.witness = trial.witness or witness
            return replace(comparison, basis="trusted") if assumed else comparison
    if assumed:
        why = f"The enclosure assumes that {assumed[0]}; give a formula."
        return trial.doubt(replace(comparison, basis="trusted"), why)
    if comparison.label in ("undecided", "refuted"):
        return trial.doubt(comparison, *found.why)
    return comparison


def _enclosures(trial: Trial, name: str) -> Iterator[_Found]:
    """First from single inputs, which may save a certificate by refuting the bound."""
    if trial.at is not None and MEASURES[name].at:
        yield _at(trial, name, trial.at)
        return
    if name == "error" and trial.is_capped(name):
        if trial.claim.hint:
            hint = tuple(float(x) for x in resolved(trial.claim.hint, trial.values))
            if len(hint) != trial.network.inputs or trial.problems[0].domain.contains(hint):
                yield _at(trial, name, hint)
        if trial.network.size.shared_weights > _SEARCH_FIRST:
            yield _at(trial, name, certificates.search_error(**trial.question)[1])
    yield (found := _certified(trial, name))
    # The steepest piece may be a sliver that rounding left. Look for a real one.
    may_be_a_sliver = name in _OF_SLOPES and found.point and float_doubt.is_rounded(trial.network)
    if may_be_a_sliver and (point := _certified(_blurred(trial), name).point):
        yield replace(_at(trial, name, point), upper=found.upper, why=[_ROUNDED.format(name)])


def _certified(trial: Trial, name: str) -> _Found:
    found = certificates.certify(
        **trial.question,
        measure=name,
        max_error=trial.limit(name) if trial.is_capped(name) else None,
        within=WITHIN,  # tight enough to give the slack
        time_limit=trial.time_limit,
        exact_arithmetic=True,
    )
    why = ["The enclosure leaves the bound open.", *found.notes]
    if found.exact is None:
        lower = max(found.lower, _exact_error(trial, name, found.witness, found.lower))
        return _Found(lower, found.exact_upper, found.witness, why)
    # A method's exact value is one end. It is the other end too if the witness reaches it.
    reached = name != "error" or math.isclose(
        found.lower, found.exact, rel_tol=1e-9, abs_tol=1e-300
    )
    return _Found(found.exact if reached else found.lower, found.exact, found.witness, why)


def _at(trial: Trial, name: str, point: Point) -> _Found:
    lower: float | Fraction
    lower, upper = certificates.error_at(point=point, measure=name, **trial.question)
    why = ["Only the given input was evaluated."]
    if name == "min_output":
        return _Found(-math.inf, upper, point, why, is_pointwise=True)
    lower = max(lower, _exact_error(trial, name, point, lower))
    return _Found(lower, math.inf, point, why, is_pointwise=True)


def _exact_error(trial: Trial, name: str, point: Point, lower: Any) -> float | Fraction:
    """A float cannot show that the error at an input is exactly the bound, or just above it."""
    near = math.isclose(lower, ends(trial.limit(name))[0], rel_tol=1e-12, abs_tol=1e-300)
    if name != "error" or not near or not all(x.network.is_rational for x in trial.problems):
        return lower
    return max(x.exact_error_at(point) or 0 for x in trial.problems)


def _breaks(trial: Trial, name: str, point: Point) -> bool:
    found = _at(trial, name, point)
    return trial.compare(name, found.lower, found.upper).verdict == "refuted"


def _is_rounding(trial: Trial, name: str, found: _Found, witness: Point | None) -> bool:
    """Whether floats in the weights, the target or the domain can explain a miss."""
    limit = trial.limit(name)
    gap = max(found.lower, limit) - min(found.upper, limit)
    asked = [replace(problem, measure=name) for problem in trial.problems]
    if name not in _OF_SLOPES:
        room = max(float_doubt.sway(problem, witness) for problem in asked)
        return 0 < room >= gap
    if gap <= float_doubt.grain() * abs(limit) and any(map(float_doubt.has_rounded_text, asked)):
        return True
    if not float_doubt.is_rounded(trial.network):
        return False
    if witness:
        return not _breaks(_blurred(trial), name, witness)
    again = _certified(_blurred(trial), name)
    return trial.compare(name, again.lower, again.upper).verdict != "refuted"


def _blurred(trial: Trial) -> Trial:
    member = trial.member._replace(network=float_doubt.blurred(trial.network))
    return Trial(trial.claim, trial.values, member, min(trial.time_limit, 5))
