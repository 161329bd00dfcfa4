"""The parts of a claim are formulas or functions. Here they meet the values of the parameters."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import sympy

from foldproof.claims.stating.measures import watched
from foldproof.network import Network
from foldproof.targets import Target


def is_function(part: Any) -> bool:
    """Whether a part of a claim is to be called. Symbols, networks and targets may be callable."""
    return callable(part) and not isinstance(part, sympy.Basic | Network | Target)


@dataclass(frozen=True)
class Values:
    """The parameters of one instance by name, and the `Comparison.basis` of each derived one."""

    point: dict[str, Any]
    bases: dict[str, str] = field(default_factory=dict)

    def resolve(self, part: Any) -> Any:
        """What a function returns for the parameters that it names. Any other part stays."""
        return part(**self._named(part)) if is_function(part) else part

    def apply(self, rule: Any, *, watch: bool = True, **more: Any) -> tuple[Any, Any]:
        """Like `resolve`, and also the weakest basis of anything that went into the result."""
        if is_function(rule):
            used: Any = self._named(rule, **more)
            amount, sampled = watched(rule, used) if watch else (rule(**used), False)
            bases = {"sampled" if sampled else "trusted"}
        else:
            amount, used, bases = rule, [s.name for s in rule.free_symbols], set()
        bases |= {self.bases.get(name, "") for name in used}
        return amount, next((b for b in ("sampled", "trusted") if b in bases), "rigorous")

    def _named(self, function: Callable[..., Any], **more: Any) -> dict[str, Any]:
        wanted = inspect.signature(function).parameters
        everything = any(p.kind is p.VAR_KEYWORD for p in wanted.values())
        return {name: x for name, x in (self.point | more).items() if everything or name in wanted}
