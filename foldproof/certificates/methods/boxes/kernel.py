"""Enclose a network in NumPy at first, and in compiled code once there is enough work."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module

from foldproof.certificates.methods.boxes import zonotope
from foldproof.certificates.methods.boxes.stages import Stages
from foldproof.numbers.budget import Budget
from foldproof.numbers.interval import Floats

_COMPILED = "foldproof.certificates.methods.boxes.compiled"
# Work is counted as in `Stages.cost`. NumPy does about 4e10 in a second.
_WORTH_COMPILING = 1e10
"""Loading the compiled code takes about as long as this."""
_SECONDS_TO_COMPILE = 5.0
_BATCH_WORK = 2**33


class Kernel:
    """`enclose` is `zonotope.enclose` for these stages, or its compiled equal."""

    def __init__(self, stages: Stages) -> None:
        self.stages, self._may_compile = stages, stages.dense
        self.enclose: Callable[[Floats, Floats], Floats] = partial(zonotope.enclose, stages)
        inputs = stages.layers[0].weights.shape[1]
        self.batch = min(_BATCH_WORK // stages.cost, 2**20 // inputs, 2**13)
        """The most boxes between two looks at the clock."""

    def speed_up(self, boxes: int, budget: Budget) -> None:
        """Compile if so many boxes are worth it, Numba is there, and the time left allows it."""
        loaded = _COMPILED in sys.modules
        if self._may_compile and (loaded or boxes * self.stages.cost > _WORTH_COMPILING):
            self._may_compile = False
            if loaded or budget.seconds >= _SECONDS_TO_COMPILE:
                # The second means that Numba has nowhere to keep its cache.
                with suppress(ImportError, RuntimeError):
                    self.enclose = import_module(_COMPILED).prepare(self.stages)
