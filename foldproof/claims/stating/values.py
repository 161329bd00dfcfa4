"""The parts of a claim are formulas or functions. Here they meet the values of the parameters."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import sympy

from foldproof.errors import TooLargeError
from foldproof.network import Network
from foldproof.network.stand_ins import QuestionError, Whole
from foldproof.targets import Target

Values = Mapping[str, Any]
"""The parameters of one instance, by name."""


def is_function(part: Any) -> bool:
    """Whether a part of a claim is to be called. Symbols, networks and targets may be callable."""
    formula = isinstance(part, sympy.Basic | sympy.FunctionClass)
    return callable(part) and not formula and not isinstance(part, Network | Target)


def resolved(part: Any, values: Values) -> Any:
    """What a function returns for the parameters that it names. Any other part stays."""
    return part(**_named(part, values)) if is_function(part) else part


def resolved_exactly(part: Any, values: Values) -> Any:
    """Likewise, with whole numbers for which 1/N and 5**-m are exact."""
    wholes = {name: Whole(x) for name, x in values.items() if type(x) is int}
    try:
        return resolved(part, {**values, **wholes})
    except (TooLargeError, QuestionError):
        raise
    except Exception:  # such as np.sin(1 / N), which takes no Fraction
        if not wholes:
            raise
    return resolved(part, values)


def _named(function: Callable[..., Any], values: Values) -> dict[str, Any]:
    wanted = inspect.signature(function).parameters
    everything = any(p.kind is p.VAR_KEYWORD for p in wanted.values())
    return {name: x for name, x in values.items() if everything or name in wanted}
