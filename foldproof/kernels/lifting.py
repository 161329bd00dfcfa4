"""The explicit feature map of the polynomial kernel (1 + x·y)^p."""

from __future__ import annotations

import math
from collections import Counter
from dataclasses import dataclass
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
import sympy
from flint import fmpz_mpoly_ctx
from numpy.typing import ArrayLike

from foldproof.arguments import Real, whole
from foldproof.display.formulas import latex
from foldproof.errors import InputError, TooLargeError
from foldproof.kernels.descriptions import dimension
from foldproof.kernels.domains import as_points
from foldproof.numbers.interval import Floats
from foldproof.verdict import Verdict

MAX_POWER = 100
MAX_FEATURES = 40_000
_MAX_CELLS = 3_000_000
"""The limit on features × dimension, which is the size of the proof."""


@dataclass(frozen=True)
class FeatureMap:
    """φ with φ(x)·φ(y) = (1 + x·y)^power. `verdict` is on that identity."""

    d: int
    power: int
    variables: tuple[Any, ...]
    features: tuple[Any, ...]
    verdict: Verdict

    @property
    def count(self) -> int:
        """How many features were made. It equals C(d + power, power)."""
        return len(self.features)

    def __call__(self, X: ArrayLike) -> Floats:
        """The features of each row, in float64."""
        points = as_points(X)
        if points.shape[1] != self.d:
            raise InputError(f"points have {points.shape[1]} columns; give {self.d}")
        columns = []
        for weight, exponents in (_monomial(f, self.variables) for f in self.features):
            columns.append(float(weight) * np.prod(points ** np.array(exponents), axis=1))
        return np.stack(columns, axis=1)

    def as_dict(self) -> dict[str, Any]:
        return {
            "d": self.d,
            "power": self.power,
            "count": self.count,
            "binomial": math.comb(self.d + self.power, self.power),
            "features": [str(feature) for feature in self.features],
            "verdict": str(self.verdict),
        }

    def _repr_latex_(self) -> str:
        entries = [latex(f) for f in self.features[:40]] + [r"\ldots"] * (self.count > 40)
        return rf"$\varphi(x) = \left({', '.join(entries)}\right)$"


def features(d: Real = 1, power: Real = 2) -> FeatureMap:
    """One feature for each monomial of degree at most `power`: it, times √(its multinomial).

    >>> lifted = features(d=1, power=2)
    >>> lifted.features, str(lifted.verdict)
    ((1, sqrt(2)*x1, x1**2), 'proved')
    """
    n, p = dimension(d), whole(power, "power", least=0, most=MAX_POWER)
    count = math.comb(n + p, p)
    if count > MAX_FEATURES or count * n > _MAX_CELLS:
        size = f"{count:,}" if count < 10**15 else f"about 1e{len(str(count)) - 1}"
        raise TooLargeError(
            f"there are C({n + p}, {p}) = {size} features, too many to write "
            "out; use a smaller d or power"
        )
    x = sympy.symbols(f"x1:{n + 1}", real=True)
    factors, entries = (sympy.S.One, *x), []
    for choice in combinations_with_replacement(range(n + 1), p):
        ways = math.factorial(p) // math.prod(map(math.factorial, Counter(choice).values()))
        entries.append(sympy.Mul(sympy.sqrt(ways), *(factors[i] for i in choice)))
    holds = is_feature_map(entries, x, p)
    return FeatureMap(n, p, x, tuple(entries), Verdict.PROVED if holds else Verdict.REFUTED)


def is_feature_map(entries: Any, x: Any, power: int) -> bool:
    """Multiply out φ(x)·φ(y) and (1 + x·y)^power over the integers, and compare them.

    A monomial feature gives a monomial in z_i = x_i·y_i, so both sides are polynomials in z.
    """
    ring = fmpz_mpoly_ctx.get(("z", len(x)))
    terms: Counter[tuple[int, ...]] = Counter()
    for weight, exponents in (_monomial(entry, x) for entry in entries):
        if not (weight**2).is_Integer:
            return False
        terms[exponents] += int(weight**2)
    return bool(ring.from_dict(dict(terms)) == (1 + sum(ring.gens())) ** power)


def _monomial(entry: Any, x: Any) -> tuple[Any, tuple[int, ...]]:
    weight, rest = entry.as_independent(*entry.free_symbols, as_Add=False)
    powers = rest.as_powers_dict() if entry.free_symbols else {}
    return (weight if powers else entry), tuple(int(powers.get(v, 0)) for v in x)
