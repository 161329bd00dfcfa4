"""A theorem has exact weights and a network rounded ones. What can that difference explain?

These rules only ever turn a refutation into `undecided`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from foldproof.certificates.geometry.polyline import Polyline
from foldproof.certificates.rounding import rounding_error
from foldproof.network import Network
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import to_fmpq
from foldproof.targets import Domain


def explains_error(gap: Fraction, limit: Fraction, network: Network, at: Sequence[float]) -> bool:
    """Whether the error at an input may miss its limit by `gap` through rounding alone."""
    radius = math.hypot(*map(float, at))
    with np.errstate(all="ignore"):
        output = np.nan_to_num(np.abs(network([float(x) for x in at])).max())
    size = max(Fraction(1), limit, Fraction(min(radius, 1e308)), Fraction(output))
    # However loose the bound on rounding is, it is not blamed for more than half the digits.
    small = 0 < gap <= Fraction(math.sqrt(np.finfo(network.dtype).eps)) * size
    return small and gap <= rounding_error(network, radius)


def explains_measure(found: Any, claimed: float, network: Network | None) -> bool:
    """Whether a measure that was computed in floats agrees with its bound to their precision."""
    grain = max(
        _grain(network), 256 * float(np.finfo(np.float32).eps) * (type(found) is np.float32)
    )
    # Beside a bound of zero, the scale is that of the weights which should have cancelled.
    blocks = network.blocks if network is not None and claimed == 0 else ()
    scale = max((np.abs(block.weights.data).max(initial=0) for block in blocks), default=0)
    return math.isclose(found, claimed, rel_tol=grain, abs_tol=grain * scale)


def faint_weights(network: Network) -> int:
    """The connections that may be zeros in exact numbers, as cos(π/2) = 6e-17 is."""
    sizes = [(abs(block.weights.data), n) for layer in network.layers for block, n in layer.blocks]
    return sum(n * int((x < _grain(network) * x.max(initial=0)).sum()) for x, n in sizes)


def clear_pieces(network: Network, domain: Domain) -> int:
    """The linear pieces, without the slivers and faint bends that rounded weights leave."""
    line, grain = Polyline.of(network, Budget()), _grain(network)
    knots, slopes = line.knots, line.slopes
    if domain.bounded:
        (side,) = domain.sides_in(1)
        low, high = map(to_fmpq, side)
        start, stop = np.searchsorted(knots, low, "right"), np.searchsorted(knots, high)
        edges = np.array([low, *knots[start:stop], high], dtype=float)
        slopes = slopes[start : stop + 1]
    else:
        edges = np.array([-math.inf, *knots, math.inf], dtype=float)
    reach = np.abs(edges[np.isfinite(edges)]).max(initial=0)
    kept = slopes[np.diff(edges) > grain * reach].astype(float)
    return 1 + int((np.abs(np.diff(kept)) > grain * np.abs(kept).max(initial=0)).sum())


def _grain(network: Network | None) -> float:
    """The relative effect of a few hundred roundings."""
    return 256 * float(np.finfo(float if network is None else network.dtype).eps)
