"""The smooth activations, each written once in terms of the elementary functions.

>>> float(Activation("sigmoid")(np.zeros(()))), str(Activation("elu", (0.5,)))
(0.5, 'elu(0.5)')
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from flint import arb, arb_series

from foldproof.arguments import one_of
from foldproof.errors import InputError
from foldproof.numbers.functions import Apply, Arithmetic, column
from foldproof.numbers.interval import Floats, quietly

REACH, TAIL = 40, 2.0**-50
"""Beyond ±REACH, an activation with no period is within TAIL of its asymptote, in its value and in
its first two derivatives."""


class _Row(NamedTuple):
    definition: Callable[..., Any]
    """From the arithmetic, the argument and any constants. It is analytic on each side of 0."""
    slopes: tuple[float, float] = (0, 0)
    """Those of its asymptotes, on the left and on the right."""
    period: float = 0.0
    constants: tuple[tuple[float, float], ...] = ()
    """The range of each constant that a file may give."""


def _sigmoid(f: Apply, z: Any) -> Any:
    return f("exp", -f("relu", -z)) / (1 + f("exp", -f("abs", z)))  # no exponent is positive


def _softplus(f: Apply, z: Any, threshold: Any = None) -> Any:
    """Past a `threshold` it jumps to z, as in PyTorch. `Activation` sees to that."""
    return f("relu", z) + f("log", 1 + f("exp", -f("abs", z)))


def _elu(f: Apply, z: Any, alpha: Any = 1) -> Any:
    return f("relu", z) + alpha * (f("exp", -f("relu", -z)) - 1)


def _gelu(f: Apply, z: Any, times: Any = 1, over: Any = None) -> Any:
    """Files multiply by a float near 1/√2, or divide by one near √2."""
    over = f("sqrt", f("number", 2)) if over is None else over
    return z / 2 * (1 + f("erf", z * times / over))


def _gelu_tanh(f: Apply, z: Any, scale: Any = None, cubic: Any = None) -> Any:
    """z·(1 + tanh u)/2, where u = scale·(z + cubic·z³)."""
    if scale is None:
        scale, cubic = f("sqrt", 2 / f("pi")), f("number", 44715) / 10**6
    return z * _sigmoid(f, 2 * scale * (z + cubic * z * z * z))


ACTIVATIONS = {
    "identity": _Row(lambda f, z: z, (1, 1)),
    "tanh": _Row(lambda f, z: f("tanh", z)),
    "erf": _Row(lambda f, z: f("erf", z)),
    "sin": _Row(lambda f, z: f("sin", z), period=math.tau),
    "cos": _Row(lambda f, z: f("cos", z), period=math.tau),
    "sigmoid": _Row(_sigmoid),
    "silu": _Row(lambda f, z: z * _sigmoid(f, z), (0, 1)),
    "softplus": _Row(_softplus, (0, 1), constants=((0, 1e300),)),
    "elu": _Row(_elu, (0, 1), constants=((-16, 16),)),
    "gelu": _Row(_gelu, (0, 1), constants=((0.7, 1), (1, 1.42))),
    "gelu_tanh": _Row(_gelu_tanh, (0, 1), constants=((0.79, 0.81), (0.044, 0.045))),
}


@dataclass(frozen=True)
class Activation:
    """A smooth activation by its name. `constants` are the floats with which a file spells it.

    They are α for "elu", the threshold for "softplus", the factor and the divisor inside the erf of
    "gelu", and the scale and the cubic term inside the tanh of "gelu_tanh".
    """

    name: str
    constants: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        ranges = ACTIVATIONS[one_of("activation", self.name, ACTIVATIONS)].constants
        object.__setattr__(self, "constants", tuple(map(float, self.constants)))
        inside = [lo <= x <= hi for x, (lo, hi) in zip(self.constants, ranges, strict=False)]
        if self.constants and (len(self.constants) != len(ranges) or not all(inside)):
            wanted = " and ".join(f"one from {lo} to {hi}" for lo, hi in ranges) or "none"
            raise InputError(f"the activation {self} has unusual constants; give {wanted}")

    def __str__(self) -> str:
        return (
            f"{self.name}({', '.join(map(str, self.constants))})" if self.constants else self.name
        )

    @property
    def threshold(self) -> float:
        """Past this, the value is z itself."""
        return self.constants[0] if self.name == "softplus" and self.constants else math.inf

    @property
    def jump(self) -> float:
        """A bound on what the threshold changes."""
        return 1.001 * math.exp(-min(self.threshold, 700)) if self.threshold < math.inf else 0.0

    @property
    def kink(self) -> float:
        """By how much the slope rises at 0."""
        return 1 - self.constants[0] if self.name == "elu" and self.constants else 0.0

    @property
    def steepest(self) -> float:
        """A bound on the slope, but for the jump. GELU's is 1.129."""
        return 1.14 * max(1.0, abs(1 - self.kink))

    @quietly
    def __call__(self, z: Floats) -> Floats:
        """The values in float64."""
        return np.where(z > self.threshold, z, self._in(_FLOATS, z))

    def ball(self, z: arb) -> arb:
        """Enclose the value, at the current precision."""
        y = self._in(_BALLS, z)
        if self.threshold == math.inf or z <= self.threshold:
            return y
        return z if z > self.threshold else y.union(z)

    def series(self, z: arb, terms: int) -> list[arb]:
        """Enclose the Taylor coefficients on a ball, on the side of 0 that its centre is on.

        The threshold is left out. Arb gives no more terms than `flint.ctx.cap`.
        """
        found = self._in(_SERIES, arb_series([z, 1], prec=terms))
        return [found[n] for n in range(terms)]

    def _in(self, arithmetic: Arithmetic, z: Any) -> Any:
        def apply(name: str, *operands: Any) -> Any:
            return arithmetic[name](*operands)

        constants = map(arithmetic["number"], self.constants)
        return ACTIVATIONS[self.name].definition(apply, z, *constants)


IDENTITY = Activation("identity")
"""For a unit that only carries a value past a smooth layer."""


def _tanh_series(z: arb_series) -> arb_series:
    sign = 1 if z[0].mid() > 0 else -1
    return sign * (2 / (1 + (-2 * sign * z).exp()) - 1)


_FLOATS: Arithmetic = {
    **column("floats"),
    "number": float,
    "pi": lambda: math.pi,
    "abs": np.abs,
    "relu": lambda z: np.maximum(z, 0.0),
}
_BALLS = column("balls") | {"number": arb, "pi": arb.pi, "abs": abs, "relu": lambda z: z.max(0)}
_SERIES: Arithmetic = {
    **_BALLS,
    **{name: getattr(arb_series, name) for name in ("exp", "log", "sin", "cos", "erf")},
    "tanh": _tanh_series,
    "abs": lambda z: z if z[0].mid() > 0 else -z,
    "relu": lambda z: z if z[0].mid() > 0 else 0 * z,
}
