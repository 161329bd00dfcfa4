"""A rigorous enclosure of a network's worst error."""

from __future__ import annotations

import html
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from flint import fmpz

from foldproof import __version__
from foldproof.arguments import Real, rational
from foldproof.certificates.margins import Margin, moved
from foldproof.certificates.problem import Problem
from foldproof.errors import InputError
from foldproof.network import Network
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import (
    decimal_down,
    decimal_up,
    json_down,
    json_up,
    round_down,
    round_up,
    to_fmpq,
)
from foldproof.numbers.interval import Floats
from foldproof.targets import Domain, Target
from foldproof.targets.domain import Point
from foldproof.verdict import Verdict

SIGNED = ("min_output", "max_output")
"""The measures that can be negative."""
_OF_THE_NETWORK = (*SIGNED, "lipschitz", "max_weight")
_INTEGRAL_OR_RATIO = ("l2_error", "relative_error")


@dataclass(frozen=True, eq=False)
class Certificate:
    """lower ≤ sup |network − target| ≤ upper on the domain, for the exact stored weights.

    With several outputs, the bounds are on the worst of them, and `outputs` has each one's. Where
    `measure` is not "error", they are on that measure.
    """

    lower: float
    upper: float
    """Infinite if no finite bound is known."""
    witness: Point = field(repr=False)
    """A point of the domain whose error is at least `lower`: floats, unless no float will do."""
    method: str
    """What gave `upper`, or "none"."""
    notes: tuple[str, ...]
    exact: Fraction | None = field(repr=False)
    """The supremum itself, where a rational point was shown to reach the upper bound."""
    _problem: Problem = field(repr=False)
    _: KW_ONLY
    measure: str = field(default="error", repr=False)
    evidence: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """What the method found on its way, as plain data."""
    as_deployed: bool = field(default=False, repr=False)
    """Whether `verdict` is on an ONNX file as it runs, and not on exact arithmetic."""
    _margin: Margin | None = field(default=None, repr=False)
    """If None, it is worked out when first needed."""
    _seconds: float = field(default=math.inf, repr=False)
    """What was left of the time limit for that."""
    _below: float | None = field(default=None, repr=False)
    """The margin of `lower`, if it has one of its own."""
    _upper: float | Fraction | None = field(default=None, repr=False)
    """The upper bound before it was rounded to a float."""
    _parts: tuple[Certificate, ...] = field(default=(), repr=False)

    @classmethod
    def worst(cls, outputs: Sequence[Certificate]) -> Certificate:
        """The certificate of the largest of several quantities; for `min_output`, the least."""
        if len(outputs) == 1:
            return outputs[0]
        if outputs[0].measure == "min_output":
            first = top = min(outputs, key=lambda c: c.exact_upper)
            lower, noted = min(c.lower for c in outputs), outputs
            sure = all((c.exact or c.lower) >= top.exact_upper for c in outputs)
        else:
            first = max(outputs, key=lambda c: c.lower)
            top = max(outputs, key=lambda c: c.exact_upper)
            lower, noted = first.lower, [first, top, *(c for c in outputs if c.assumptions)]
            sure = first.exact == top.exact_upper
        return replace(
            first,
            lower=lower,
            upper=top.upper,
            method=top.method,
            notes=tuple(dict.fromkeys(note for c in noted for note in c.notes)),
            exact=first.exact if sure else None,
            evidence=top.evidence,
            as_deployed=any(c.as_deployed for c in outputs),
            _upper=top.exact_upper,
            _parts=tuple(outputs),
        )

    def noting(self, note: str) -> Certificate:
        """The same certificate with one more note."""
        return replace(self, notes=(*self.notes, note))

    @property
    def outputs(self) -> tuple[Certificate, ...]:
        """The certificate of each output that was asked about."""
        return self._parts or (self,)

    @property
    def output(self) -> int:
        """The output that the witness is for, counted from 1."""
        return self._problem.output

    @property
    def target(self) -> Target | Network:
        return self._problem.pair[1] if self._problem.pair else self._problem.target

    @property
    def domain(self) -> Domain:
        return self._problem.domain

    @property
    def function(self) -> str:
        """The target in full, with nothing left to a name or a default."""
        return self._problem.name or self._problem.target.describe(self._problem.d)

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What the upper bound takes on trust. With any, nothing is certified."""
        found = (c._problem.target.assumption for c in self.outputs)
        return tuple(dict.fromkeys(filter(None, found)))

    @property
    def rounding(self) -> float:
        """How far evaluation in floats can move network − target, on `rounding_domain`."""
        return max(c._known_margin.rounding for c in self.outputs)

    @property
    def deployed_upper(self) -> float:
        """`upper` with a runtime's rounding in it, that of the input too. Infinite if unknown."""
        ends = (moved(c.exact_upper, c._known_margin.measure) for c in self.outputs)
        return round_up(min(ends) if self.measure == "min_output" else max(ends))

    @property
    def deployed_assumes(self) -> tuple[str, ...]:
        """What the deployed bounds take a runtime to do, where ONNX promises nothing."""
        networks = (x for c in self.outputs for x in c._problem.pair or [c._problem.network])
        return tuple(dict.fromkeys(text for x in networks if x.source for text in x.source.assumes))

    @property
    def deployed_lower(self) -> float:
        """What is left of `lower` however a runtime rounds."""
        ends = [
            moved(c.lower, -(c._known_margin.measure if c._below is None else c._below))
            for c in self.outputs
        ]
        lower = round_down(min(ends) if self.measure == "min_output" else max(ends))
        return lower if self.measure in SIGNED else max(0.0, lower)

    @cached_property
    def _known_margin(self) -> Margin:
        return self._margin or Margin.of(self._problem, Budget.of(self._seconds))

    @property
    def rounding_domain(self) -> Domain:
        """Where `rounding` holds. Rounding grows with the input, so that is never all of space."""
        return min((c._problem for c in self.outputs), key=lambda p: p.reach).region

    def difference(self, points: Floats) -> Floats:
        """network − target at the rows of `points`, in float64. It proves nothing."""
        return self._problem.network(points) - self._problem.target.at_points(points)

    def verdict(self, limit: Real) -> Verdict:
        """Is the error at most `limit` everywhere? A bound taken on trust certifies nothing.

        If `as_deployed`, either answer holds however a runtime rounds.
        """
        bound = exact_limit(limit, self.measure)
        lower: float | Fraction = self.lower
        if self.as_deployed:
            lower = self.deployed_lower
        elif self.exact is not None and self.measure != "error":
            lower = self.exact
        if lower > bound:
            return Verdict.REFUTED
        upper = self.deployed_upper if self.as_deployed else self.exact_upper
        return Verdict.CERTIFIED if upper <= bound and not self.assumptions else Verdict.UNDECIDED

    def as_dict(self) -> dict[str, Any]:
        """Plain data for JSON, with None for an infinite bound."""
        return (
            self._bounds()
            | provenance(self._network)
            | {
                "arithmetic": "deployed" if self.as_deployed else "exact",
                "measure": self.measure,
                "rounding": json_up(self.rounding),
                "rounding_domain": str(self.rounding_domain),
                "deployed_assumes": list(self.deployed_assumes),
                "dtype": self._network.dtype,
                "domain": str(self.domain),
                "assumptions": list(self.assumptions),
                "notes": list(self.notes),
                "outputs": [part._bounds() for part in self.outputs],
            }
        )

    def rows(self) -> list[tuple[str, str]]:
        """Labels and texts for people, with the bounds rounded outward."""
        rows, worst = self._question_rows(), self.enclosure
        if self._problem.whole is not None and self._problem.whole.outputs > 1:
            worst += f", at output {self.output}"
        rows.append(("worst error" if self.measure == "error" else self.measure, worst))
        if 0 < len(self._exact_text) < 60:
            rows.append(("exactly", self._exact_text))
        if self.witness:
            more = ", …" if len(self.witness) > 8 else ""
            rows.append(("witness", f"({point_text(self.witness[:8], ', ')}{more})"))
        rows += [("method", self.method), *self._rounding_rows()]
        return rows + [("note", note) for note in self.notes]

    def _question_rows(self) -> list[tuple[str, str]]:
        rows, targeted = [("domain", str(self.domain))], self.measure not in _OF_THE_NETWORK
        for part in self._parts:
            against = f" against {part.function}" if targeted else ""
            rows.append((f"output {part.output}", part.enclosure + against))
        if self._parts:
            return rows
        if not targeted:
            return [] if self.measure == "max_weight" else rows
        rows = [("target", f"{self._target_name} on {self.domain}")]
        if self._target_name not in ("norm", self.function):
            rows.append(("function", self.function))
        return rows

    @property
    def enclosure(self) -> str:
        """The two bounds as text, rounded outward."""
        upper = decimal_up(self.upper, 9) if math.isfinite(self.upper) else "∞"
        lower = decimal_down(self.lower, 9) if math.isfinite(self.lower) else "−∞"
        return f"between {lower} and {upper}"

    def __str__(self) -> str:
        return "\n".join(f"{label:<17} {text}" for label, text in self.rows())

    def _repr_html_(self) -> str:
        cell = '<{0} style="text-align: left">{1}</{0}>'.format
        rows = (cell("th", label) + cell("td", html.escape(text)) for label, text in self.rows())
        return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"

    def _rounding_rows(self) -> list[tuple[str, str]]:
        is_file = any(c._margin for c in self.outputs)
        if self.measure not in ("error", *SIGNED) and not (
            is_file and self.measure in _INTEGRAL_OR_RATIO
        ):
            return []
        dtypes = sorted({dtype for c in self.outputs for dtype in c._known_margin.dtypes})
        rounding = total = "no bound known"
        if self.rounding < math.inf:
            rounding = f"at most {decimal_up(self.rounding, 2)} on {self.rounding_domain}"
        rows = [(f"{'/'.join(dtypes)} rounding", rounding)]
        if not is_file:
            return rows
        if self.deployed_upper < math.inf:
            total = f"at most {decimal_up(self.deployed_upper, 9)}"
            if self.measure == "min_output" and self.deployed_lower > -math.inf:
                total = f"at least {decimal_down(self.deployed_lower, 9)}, and {total}"
        return [*rows, ("as deployed", total), *(("assuming", x) for x in self.deployed_assumes)]

    def _bounds(self) -> dict[str, Any]:
        return {
            "lower": json_down(self.lower),
            "upper": json_up(self.upper),
            "deployed_lower": json_down(self.deployed_lower),
            "deployed_upper": json_up(self.deployed_upper),
            "witness": [float(x) for x in self.witness],
            "at": point_text(self.witness),
            "output": self.output,
            "method": self.method,
            "exact": self._exact_text or None,
            "target": self._target_name,
            "function": self.function,
        }

    @property
    def _network(self) -> Network:
        return self._problem.pair[0] if self._problem.pair else self._problem.network

    @property
    def _target_name(self) -> str:
        return self._problem.name or str(self._problem.target)

    @property
    def exact_upper(self) -> float | Fraction:
        """`upper` before it was rounded to a float."""
        return self.upper if self._upper is None else self._upper

    @property
    def _exact_text(self) -> str:
        # Python refuses to print an integer of more than 4300 digits, and FLINT does not.
        return "" if self.exact is None else str(to_fmpq(self.exact))


def provenance(network: Network) -> dict[str, Any]:
    """For JSON: the file that was read, if any, and the release that read it."""
    source = network.source
    return {
        "file": source and source.name,
        "sha256": source and source.sha256,
        "data_sha256": dict(source.data_sha256) if source else {},
        "version": __version__,
    }


def point_text(point: Point, separator: str = ",") -> str:
    """Coordinates that `read_point` reads back exactly: floats in full, and the others as p/q."""
    return separator.join(
        repr(x) if isinstance(x, float) else f"{fmpz(x.numerator)}/{fmpz(x.denominator)}"
        for x in point
    )


def read_point(coordinates: Sequence[str]) -> Point:
    """A decimal means the nearest float64, and p/q that very fraction.

    >>> read_point(["0.5", "-1/3"])
    (0.5, Fraction(-1, 3))
    """

    def read(text: str) -> float | Fraction:
        top, slash, bottom = text.strip().partition("/")
        with suppress(ValueError, ZeroDivisionError):
            if slash:
                return Fraction(int(fmpz(top)), int(fmpz(bottom)))
            if math.isfinite(float(top)):
                return float(top)
        raise InputError(f"the coordinate {text[:40]!r} is no finite number; write 0.25 or 1/3")

    return tuple(map(read, coordinates))


def exact_limit(limit: Real, measure: str = "error") -> Fraction:
    """A float may mean its decimal digits (0.1) or its binary value (2**-30): allow the larger."""
    bound = rational(limit, "max_error")
    if bound < 0 and measure not in SIGNED:
        raise InputError(f"max_error={limit} is negative; give 0 or more")
    return max(bound, Fraction(limit)) if isinstance(limit, float) else bound
