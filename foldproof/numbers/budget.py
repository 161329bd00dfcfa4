"""How long a search for a maximum may work, and when it has done enough."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NoReturn

from foldproof.numbers.exact import round_down

WITHIN = 1.001
"""The ratio of the upper bound to the lower at which an enclosure counts as tight."""


class GiveUpError(Exception):
    """A method is out of time, or out of the range of floats, and has no partial answer."""


def give_up(*_: Any) -> NoReturn:
    """Stands for an operation that a method's arithmetic lacks."""
    raise GiveUpError


@dataclass(frozen=True)
class Budget:
    """A deadline, and the question that is to be settled by then."""

    deadline: float = math.inf
    limit: float | Fraction | None = None
    """A bound that is to be certified or refuted."""
    within: float = WITHIN
    """The ratio to reach. It is infinite if only the limit matters."""
    lower: float = 0.0
    """A value that is already known to be reached."""
    report: Callable[[Any], None] = lambda enclosure: None
    """A long method calls it now and then, with what it would return if it had to stop."""
    interrupted: Callable[[], bool] = lambda: False
    """Asked at each look at the clock. It may first wait, while other methods take their turns."""

    @classmethod
    def of(
        cls, seconds: float, limit: float | Fraction | None = None, within: float = WITHIN
    ) -> Budget:
        return cls(time.monotonic() + seconds, limit, within)

    @property
    def seconds(self) -> float:
        """The time that is left."""
        return self.deadline - time.monotonic()

    @property
    def spent(self) -> bool:
        return self.interrupted() or self.seconds <= 0

    def check(self) -> None:
        if self.spent:
            raise GiveUpError

    def share(self, fraction: float) -> Budget:
        """The same question, with a part of the time that is left."""
        now = time.monotonic()
        return replace(self, deadline=now + ((self.deadline - now) * fraction if fraction else 0))

    def enough(self, lower: float) -> float:
        """The upper bound at which a region needs no more work, once `lower` is reached."""
        lower = max(lower, self.lower)
        tight = lower * self.within if self.within < math.inf else math.inf
        if self.limit is None or lower > self.limit:
            return tight
        return min(tight, round_down(self.limit))
