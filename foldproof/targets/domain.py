"""The sets over which an error is measured."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
from flint import ctx

from foldproof.arguments import Real, positive, rational
from foldproof.errors import InputError
from foldproof.numbers.exact import BITS, ball, decimal, round_down, round_up, to_fraction
from foldproof.numbers.interval import Flags, Floats, Interval, quietly
from foldproof.targets.parser import parse

Side = tuple[Any, Any]
"""The two ends of an interval. Each is a Fraction, or an infinite float."""
Point = tuple[float | Fraction, ...]
"""A float is read as the exact binary number that it is."""


@runtime_checkable
class Domain(Protocol):
    """A closed convex set of inputs: a Ball, a Box or Space."""

    @property
    def bounded(self) -> bool: ...

    @property
    def sphere(self) -> tuple[tuple[Fraction, ...], Fraction] | None:
        """The centre and radius of a ball; () is the origin. Other domains fill their sides."""

    @property
    def inner(self) -> tuple[Side, ...]:
        """If an end is irrational, sides just within the domain. `sides_in` is just beyond it."""

    def sides_in(self, d: int) -> tuple[Side, ...]:
        """The least box around the domain in ℝ^d. A domain of another dimension is refused."""

    def radii(self, d: int) -> Side:
        """Bounds on ‖x‖ in the domain, which are exact for a ball about the origin."""

    def contains(self, point: Sequence[Any]) -> bool:
        """Decided exactly."""

    def meets(self, boxes: Interval) -> Flags:
        """False only for those of the boxes, of shape (n, d), that miss the domain."""

    def clamp(self, points: Floats) -> Floats:
        """The nearest points of the domain, up to rounding."""

    def inside(self, point: Floats) -> Point:
        """A point near this one that lies in the domain exactly: floats, if there are any."""

    def uniform(self, d: int, count: int, rng: np.random.Generator) -> Floats:
        """Points drawn uniformly from a bounded domain."""


@dataclass(frozen=True, init=False)
class Ball:
    """The points with ‖x − centre‖ ≤ radius. About the origin, it fits any number of inputs."""

    radius: Fraction
    centre: tuple[Fraction, ...]

    bounded = True
    inner = ()

    def __init__(self, radius: Real = 1, centre: Sequence[Real] | None = None) -> None:
        if centre is not None and not _is_list(centre):
            raise InputError(f"centre={centre!r} is no point; give one number for each input")
        at = () if centre is None else tuple(rational(x, "centre") for x in centre)
        exact = radius if _is_symbolic(radius) else positive(radius, "radius")
        object.__setattr__(self, "radius", exact)
        object.__setattr__(self, "centre", at)

    @property
    def sphere(self) -> tuple[tuple[Fraction, ...], Fraction]:
        return self.centre if any(self.centre) else (), self.radius

    def sides_in(self, d: int) -> tuple[Side, ...]:
        if self.centre and len(self.centre) != d:
            raise InputError(
                f"the centre has {len(self.centre)} coordinates and the network {d} inputs; "
                "match them"
            )
        sides = tuple((c - self.radius, c + self.radius) for c in self.centre)
        return sides or ((-self.radius, self.radius),) * d

    def radii(self, d: int) -> Side:
        near, far = _length(self.centre)
        return max(near - self.radius, Fraction(0)), far + self.radius

    def contains(self, point: Sequence[Any]) -> bool:
        offsets = [*map(to_fraction, point)]
        if self.centre:
            offsets = [x - c for x, c in zip(offsets, self.centre, strict=True)]
        return sum(x**2 for x in offsets) <= self.radius**2

    def meets(self, boxes: Interval) -> Flags:
        return ((boxes - self._centre) ** 2).sum().sqrt().lo <= round_up(self.radius)

    @quietly
    def clamp(self, points: Floats) -> Floats:
        offsets = np.nan_to_num(points) - self._centre.mid
        lengths = np.hypot.reduce(np.abs(offsets), axis=-1, keepdims=True)
        return self._centre.mid + offsets * np.fmin(1.0, round_down(self.radius) / lengths)

    def inside(self, point: Floats) -> Point:
        point = self.clamp(point)
        for step in range(-53, 0, 2):
            if self.contains(point.tolist()):
                return tuple((point + 0.0).tolist())
            point = self._centre.mid + (point - self._centre.mid) * (1 - math.ldexp(1, step))
        return self.centre or (0.0,) * len(point)

    def uniform(self, d: int, count: int, rng: np.random.Generator) -> Floats:
        x = rng.normal(size=(count, d))
        lengths = np.linalg.norm(x, axis=1, keepdims=True)
        x = x * round_up(self.radius) * rng.random((count, 1)) ** (1 / d) / lengths
        return x + self._centre.mid

    @cached_property
    def _centre(self) -> Interval:
        return Interval.join(Interval.around(c)[None] for c in self.centre or (0,))

    def __str__(self) -> str:
        about = f" about ({', '.join(map(decimal, self.centre))})" if any(self.centre) else ""
        return f"the ball of radius {_text(self.radius)}{about}"


@dataclass(frozen=True, init=False)
class Box:
    """A product of closed intervals: Box((0, 1)) is an interval, Box((0, 1), (0, 1)) a square.

    A side such as (2, 2) fixes its input. An end may be infinite, or a formula such as "pi/2".
    """

    sides: tuple[Side, ...]
    inner: tuple[Side, ...] = field(default=(), repr=False)
    _written: tuple[Side, ...] = field(default=(), repr=False, compare=False)

    sphere = None

    def __init__(self, *sides: tuple[Real, Real]) -> None:
        if not sides or any(not _is_list(side) or len(side) != 2 for side in sides):
            raise InputError("a box takes one (low, high) pair for each input, as in Box((0, 1))")
        ends = [(_End.of(lo, "low", "-inf"), _End.of(hi, "high", "inf")) for lo, hi in sides]
        exact = tuple((lo.below, hi.above) for lo, hi in ends)
        inner = tuple((lo.above, hi.below) for lo, hi in ends)
        known = [side for side in exact if not any(map(_is_symbolic, side))]
        if any(lo > hi for lo, hi in known):
            raise InputError("a side of the box is empty; give its low end first")
        if any(1e301 < abs(end) < math.inf for side in known for end in side):
            raise InputError("a side of the box is out of range; keep it within ±1e300")
        if any(a != b and b[0] >= b[1] for a, b in zip(exact, inner, strict=True)):
            raise InputError(
                "no witness can lie on a side that is fixed at an irrational number; give a decimal"
            )
        object.__setattr__(self, "sides", exact)
        object.__setattr__(self, "inner", inner if inner != exact else ())
        object.__setattr__(self, "_written", tuple((lo.shown, hi.shown) for lo, hi in ends))

    @property
    def exact_sides(self) -> tuple[Side, ...]:
        """With a SymPy formula for each irrational end, which `sides` rounds outwards."""

        def exact(end: Any) -> Any:
            return parse(end, ()).sympy() if isinstance(end, str) else end

        return tuple((exact(low), exact(high)) for low, high in self._written or self.sides)

    def power(self, d: int) -> Box:
        """The cube of d inputs, if this box has one side."""
        if len(self.sides) > 1:
            return self
        cube = object.__new__(Box)
        for name in ("sides", "inner", "_written"):
            object.__setattr__(cube, name, getattr(self, name) * d)
        return cube

    @classmethod
    def at(cls, point: Sequence[Fraction]) -> Box:
        """The box that holds one point alone."""
        box = object.__new__(cls)
        object.__setattr__(box, "sides", tuple((x, x) for x in point))
        return box

    @cached_property
    def bounded(self) -> bool:
        return all(-math.inf < lo and hi < math.inf for lo, hi in self.sides)

    def sides_in(self, d: int) -> tuple[Side, ...]:
        if len(self.sides) != d:
            raise InputError(
                f"the box has {len(self.sides)} sides and the network {d} inputs; match them"
            )
        return self.sides

    def radii(self, d: int) -> Side:
        near = _length([max(lo, -hi, Fraction(0)) for lo, hi in self.sides])[0]
        return near, _length([max(-a, b) for a, b in self.sides])[1] if self.bounded else math.inf

    def contains(self, point: Sequence[Any]) -> bool:
        return all(
            lo <= to_fraction(x) <= hi
            for x, (lo, hi) in zip(point, self.inner or self.sides, strict=True)
        )

    def meets(self, boxes: Interval) -> Flags:
        overlap = (boxes.lo <= self._floats.hi) & (boxes.hi >= self._floats.lo)
        return np.asarray(overlap.all(axis=-1))

    def clamp(self, points: Floats) -> Floats:
        return np.clip(np.nan_to_num(points), self._floats.lo, self._floats.hi)

    def inside(self, point: Floats) -> Point:
        lows, highs = self._floats_within
        near = (np.clip(np.nan_to_num(point), lows, highs) + 0.0).tolist()
        sides = zip(near, lows <= highs, self.inner or self.sides, strict=True)
        return tuple(x if holds_floats else lo for x, holds_floats, (lo, _) in sides)

    def uniform(self, d: int, count: int, rng: np.random.Generator) -> Floats:
        return rng.uniform(self._floats.lo, self._floats.hi, size=(count, d))

    @cached_property
    def _floats(self) -> Interval:
        return Interval.between(self.sides)

    @cached_property
    def _floats_within(self) -> Floats:
        """The least float of each side, then the greatest. They cross if it holds none."""
        return np.array([(round_up(lo), round_down(hi)) for lo, hi in self.inner or self.sides]).T

    def __str__(self) -> str:
        sides = [_interval_text(*side) for side in self._written or self.sides]
        same = len(set(sides)) == 1 < len(sides)
        return f"{sides[0]}^{len(sides)}" if same else " × ".join(sides)


@dataclass(frozen=True)
class Space:
    """All of ℝ^d."""

    bounded = False
    inner = ()
    sphere = None

    def sides_in(self, d: int) -> tuple[Side, ...]:
        return ((-math.inf, math.inf),) * d

    def radii(self, d: int) -> Side:
        return Fraction(0), math.inf

    def contains(self, point: Sequence[Any]) -> bool:
        return True

    def meets(self, boxes: Interval) -> Flags:
        return np.ones(len(boxes.lo), bool)

    def clamp(self, points: Floats) -> Floats:
        return np.nan_to_num(points)

    def inside(self, point: Floats) -> Point:
        return tuple((self.clamp(point) + 0.0).tolist())

    def uniform(self, d: int, count: int, rng: np.random.Generator) -> Floats:
        raise InputError("no point of all of space is uniformly random; give a ball or a box")

    def __str__(self) -> str:
        return "all of ℝ^d"


def _is_symbolic(value: Any) -> bool:
    """A proof for all parameters makes domains from SymPy symbols, and reads only their fields."""
    return bool(getattr(value, "free_symbols", None))


def _text(value: Any) -> str:
    return str(value) if isinstance(value, str) or _is_symbolic(value) else decimal(value)


def _is_list(value: Any) -> bool:
    return isinstance(value, tuple | list) or np.ndim(value) == 1


class _End(NamedTuple):
    """An end of a side, between two exact numbers that are equal unless it is irrational."""

    below: Any
    above: Any
    shown: Any

    @classmethod
    def of(cls, value: Real, name: str, infinity: str) -> _End:
        if _is_symbolic(value):
            return cls(value, value, value)
        if str(value).strip() == infinity:
            return cls(*[float(infinity)] * 3)
        if getattr(value, "is_irrational", False):  # of SymPy's
            value = str(value).replace("E", "e")
        if not isinstance(value, str):
            return cls(*[rational(value, name)] * 3)
        with suppress(InputError):
            return cls(*[rational(value, name)] * 3)
        try:
            formula = parse(value, ())
        except InputError as error:
            raise InputError(f"the {name} end of a side is not a number; {error}") from None
        if (exact := formula.rational()) is not None:
            return cls(exact, exact, exact)
        with ctx.workprec(BITS):
            around = formula.ball()
            if not (around.rad() < 2.0**-100 * max(abs(around.mid()), 1) and abs(around) < 1e301):
                raise InputError(f"{name}={value} cannot be worked out to 30 digits; simplify it")
            return cls(
                to_fraction(around.lower()), to_fraction(around.upper()), " ".join(value.split())
            )


def _length(vector: Sequence[Fraction]) -> tuple[Fraction, Fraction]:
    """Rationals on either side of the Euclidean length."""
    if sum(map(bool, vector)) <= 1:
        return (Fraction(max(map(abs, vector), default=0)),) * 2
    with ctx.workprec(BITS):
        length = ball(sum(x**2 for x in vector)).sqrt()
        return to_fraction(length.lower()), to_fraction(length.upper())


def _interval_text(lo: Any, hi: Any) -> str:
    if (lo, hi) == (-math.inf, math.inf):
        return "ℝ"
    low = "(-∞" if lo == -math.inf else f"[{_text(lo)}"
    high = "∞)" if hi == math.inf else f"{_text(hi)}]"
    # An unknown refuses ==, and two numbers that differ may print alike.
    is_point = _text(lo) == _text(hi) if _is_symbolic(lo) or _is_symbolic(hi) else lo == hi
    return f"{{{_text(lo)}}}" if is_point else f"{low}, {high}"
