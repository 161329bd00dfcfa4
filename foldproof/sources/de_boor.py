"""After de Boor: the broken line through a function at equal steps, in one layer."""

from typing import Any

import sympy

import foldproof as fp
from foldproof.claims import Citation
from foldproof.sources._pieces import EVERY, POSITIVE, UNIT, N, after, entry, f, hat

L, M = sympy.symbols("L M", positive=True)


def interpolant(N: Any, f: Any) -> Any:
    """The sum of the hats at 0, 1/N, …, 1, each as high as f is there."""
    return fp.series(lambda i: fp.scale(hat(N, i), f(i / N)), N + 1)


_SIZES = {"layers": 1, "neurons": 3 * N + 3}

SOURCE = after(
    "de-boor",
    Citation(["de Boor, Carl"], "A Practical Guide to Splines", 1978, "Springer"),
    entry(
        "de-boor-1978-lipschitz", "Every L-Lipschitz f on [0, 1], interpolated on N cells",
        parameters={N: EVERY, L: POSITIVE, f: fp.Lipschitz(L)}, build=interpolant,
        target=f, domain=UNIT, bounds={"error": L / (2 * N), **_SIZES},
    ),
    entry(
        "de-boor-1978-smooth", "Every twice differentiable f on [0, 1], interpolated on N cells",
        parameters={N: EVERY, M: POSITIVE, f: fp.Smooth(2, M)}, build=interpolant,
        target=f, domain=UNIT, bounds={"error": M / (8 * N**2), **_SIZES},
    ),
)  # fmt: skip
