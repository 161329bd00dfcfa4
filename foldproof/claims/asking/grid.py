"""Values that a caller gives to parameters, in place of those that the claims come with."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from foldproof.arguments import positive, whole
from foldproof.claims.stating.claim import Statement
from foldproof.claims.stating.parameters import Parameter
from foldproof.errors import InputError

_SPELLINGS = {
    "d": ("d",),
    "radius": ("radius", "R"),
    "delta": ("delta", "δ"),
    "profile": ("profile",),
    "lipschitz": ("lipschitz", "L"),
}
"""The options that all commands share, and the names of the parameters that each one sets."""


class Grid:
    """For each name, a value or a list of them."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        several = list | tuple | range | np.ndarray
        self._values = {n: list(x) if isinstance(x, several) else [x] for n, x in given.items()}
        for name, values in self._values.items():
            if not values:
                raise InputError(f"the grid has no value for {name}; give at least one")

    def of(self, claim: Statement) -> dict[str, list[Any]]:
        """The values for this claim's parameters."""
        return {
            axis.name: [_read(axis, name, x) for x in values]
            for name, values in self._values.items()
            if (axis := _taker(claim, name))
        }

    @property
    def is_plain(self) -> bool:
        """Whether every value is text or a number, which can be sent between processes."""
        return all(isinstance(x, str | Real) for values in self._values.values() for x in values)

    def unused(self, claim: Statement) -> list[str]:
        return [name for name in self._values if not _taker(claim, name)]

    def require_takers(self, claims: Iterable[Statement]) -> None:
        """Refuse a misspelt name. One shared option may go unused, but it must still be valid."""
        for name, values in self._values.items():
            if any(_taker(claim, name) for claim in claims):
                continue
            if name not in _SPELLINGS:
                known = {a.name: 0 for c in claims for a in c.settable}
                raise InputError(
                    f"no claim here has the parameter {name!r}; "
                    f"choose from {', '.join(known) or 'none'}"
                )
            for x in values if name != "profile" else ():
                (whole if name == "d" else positive)(x, name)


def _taker(claim: Statement, name: str) -> Parameter | None:
    axes = {axis.name: axis for axis in claim.settable}
    return next((axes[n] for n in _SPELLINGS.get(name, (name,)) if n in axes), None)


def _read(axis: Parameter, name: str, given: Any) -> Any:
    """A value that cannot be of the symbol's kind is bad input, where others are only skipped."""
    if axis.symbol.is_integer and axis.symbol.is_positive:
        whole(given, name)
    elif axis.symbol.is_positive:
        positive(given, name)
    return axis.read(given)
