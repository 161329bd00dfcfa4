"""The set on which a kernel is checked by default."""

from __future__ import annotations

import math
from fractions import Fraction

import numpy as np

from foldproof.arguments import Real
from foldproof.kernels.domains import DomainLike, inner_ends, read_domain
from foldproof.numbers.interval import Floats
from foldproof.targets import Box


class Region(Box):
    """[low, high]^d in any dimension d, as a box with one side. None stands for an infinite end.

    >>> Region(0).describe(2), Region().describe(1)
    ('[0, ∞)^2', 'ℝ')
    """

    def __init__(self, low: Real | None = None, high: Real | None = None) -> None:
        super().__init__((-math.inf if low is None else low, math.inf if high is None else high))

    @classmethod
    def read(cls, value: DomainLike, name: str = "domain") -> Region:
        """From "all", from text such as "0,inf", or from a pair."""
        return cls(*read_domain(value, 1, name).sides[0])

    @property
    def low(self) -> Fraction | None:
        return None if math.isinf(end := self.sides[0][0]) else end

    @property
    def high(self) -> Fraction | None:
        return None if math.isinf(end := self.sides[0][1]) else end

    @property
    def ends(self) -> tuple[float, float]:
        """The outermost floats that lie inside."""
        low, high = inner_ends(self)
        return low.item(), high.item()

    @property
    def nonnegative(self) -> bool:
        return self.ends[0] >= 0

    def clip(self, points: Floats) -> Floats:
        return np.clip(points, *self.ends)

    def describe(self, d: int) -> str:
        return str(read_domain(self, d))
