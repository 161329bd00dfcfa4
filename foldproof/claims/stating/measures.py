"""What a user vouches for in a measure that is a Python function.

foldproof cannot see whether a function computes its quantity or only samples the network, and a
mean of samples may err either way. So a bare function decides nothing.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, Literal

Promise = Literal["exact", "maximum"]


def exact_measure(function: Callable[..., Any]) -> Callable[..., Any]:
    """Vouch that a measure is computed, and not sampled, so that it can certify and refute."""
    return _promised(function, "exact")


def sampled_max(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a measure as the largest of some sampled values, so that the true value is no smaller.

    It can then refute an upper bound, though never certify one.
    """
    return _promised(function, "maximum")


def promise_of(function: Any) -> Promise | None:
    return getattr(function, "promise", None)


def _promised(function: Callable[..., Any], promise: Promise) -> Callable[..., Any]:
    @wraps(function)
    def measure(*args: Any, **values: Any) -> Any:
        return function(*args, **values)

    vars(measure)["promise"] = promise
    return measure
