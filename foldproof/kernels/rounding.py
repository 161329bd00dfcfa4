"""How far a kernel's float values may be from its true ones."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from foldproof.kernels.evaluation import CallableKernel, Kernel
from foldproof.numbers.interval import Floats, quietly


@dataclass(frozen=True)
class Rounding:
    """Each entry of a Gram matrix may be off by `relative` times the largest one, plus `floor`.

    For a formula or a network this only steers the search, and balls decide. A Python function has
    no exact value to fall back on, so there it is an assumption, which the verdict states.
    """

    kernel: Kernel
    clip: Callable[[Floats], Floats]
    """Moves points into the domain."""
    relative: float
    floor: float
    largest: float

    @classmethod
    @quietly
    def of(cls, kernel: Kernel, clip: Callable[[Floats], Floats], sample: Floats) -> Rounding:
        """From the kernel's values at ordinary points."""
        finite = np.abs(sample[np.isfinite(sample)])
        typical = float(np.median(finite)) if finite.size else 0.0
        # The floor is for differences such as cosh(x·y) − 1, whose error is not relative.
        if not isinstance(kernel, CallableKernel):
            relative, floor = 1e-14, 1e-15 * typical
        elif np.array_equal(finite, finite.astype(np.float32)):
            relative, floor = 1e-4, 1e-4 * typical + 1e-6
        else:
            relative, floor = 1e-7, 1e-7 * typical + 1e-12
        return cls(kernel, clip, relative, floor, float(finite.max(initial=0)))

    def slack(self, gram: Floats) -> float:
        return self.relative * float(np.abs(gram).max()) + self.floor

    @quietly
    def allowance(self, points: Floats) -> float:
        """What to add to the radius of each ball: nothing, unless it is a Python function's."""
        if not isinstance(self.kernel, CallableKernel):
            return 0.0
        gram = self.kernel.values(points, points)
        total = self.slack(gram) + 4 * self._roughness(points, gram)
        return total if np.isfinite(total) else np.inf

    def _roughness(self, points: Floats, gram: Floats) -> float:
        """The noise in the values here, for a function that is noisier than assumed.

        A tiny move redraws the rounding errors, and a second difference removes the true change.
        Values that do not move at all may be rounded coarsely, so the step grows until they do, and
        then the whole jump counts. Few points get many moves, lest their errors cancel by luck.
        """
        count = max(3, 96 // len(points))
        ways = np.random.default_rng(0).normal(size=(count, *points.shape)) * np.abs(points).max()
        for step in 1e-6 * 4.0 ** np.arange(10):
            moved = (self.clip(points + step * way) for way in (*ways, *-ways))
            changes = np.array([self.kernel.values(x, x) - gram for x in moved])
            if changes.any():
                noise = changes[:count] + changes[count:] if step == 1e-6 else changes
                # nan is the edge of the function's domain, and no noise.
                rough = float(np.nan_to_num(np.abs(noise)).max())
                # A jump as large as the kernel itself is no rounding, but part of it.
                return rough if step == 1e-6 or rough < self.largest / 100 else 0.0
        return 0.0
