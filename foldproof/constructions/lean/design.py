"""Plans of the `lean` design: split the error between the layers that measure ‖x‖ and the head.

The head is the last layer, which turns that measure into f(‖x‖).
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np

from foldproof.constructions import classic, formulas
from foldproof.constructions.lean import sizes
from foldproof.constructions.lean.fronts import Front, Fronts
from foldproof.constructions.lean.last_layer import Fitter, Window, scaled
from foldproof.constructions.lean.squares import best_shape
from foldproof.constructions.lean.trees import Tree
from foldproof.constructions.plans import Plan, too_fine
from foldproof.constructions.request import Request
from foldproof.constructions.splines import Spline
from foldproof.errors import InputError, TooLargeError
from foldproof.numbers.exact import decimal
from foldproof.targets import NORM, Ball, Space

_FINEST = Fraction(1, 10**100)
_COARSEST = Fraction(1, 2)
_TRIALS, _CLOSE = 32, 5e-4


def plan(request: Request) -> Plan:
    """The plan for a completed request."""
    if request.kind == "fold":
        return classic.plan(request)
    _check_depth(request)
    if request.kind == "norm":
        return _norm(request)
    f = request.target()
    error = classic.total_error(request, f.lipschitz)
    assert error
    if error < (abs(Fraction(float(f(0.0)))) + f.lipschitz * f.span[1]) / 2**38:
        raise TooLargeError(too_fine(error))
    # The error of a sum of squares is the harder one to enclose from the weights alone.
    fitter = Fitter(f, error, 2.0**-7 if request.kind == "shallow" else 2.0**-8)
    if fitter.is_flat():
        return classic.constant_plan(request, f, float(fitter.values[-1]), error)
    if request.kind == "profile":
        head = fitter.proved(scaled(f, Fraction(0)))
        assert head
        return _with_head(request, fitter, head, list, {}, {})
    return (_radial if sizes.has_tree(request) else _shallow)(request, fitter)


def _check_depth(request: Request) -> None:
    least = {"profile": 1, "shallow": 2}.get(request.kind) or _levels(request) + request.has_profile
    if request.max_depth and request.max_depth < least:
        other = ", or shallow, which has 2" if least > 2 else ""
        raise InputError(
            f"max_depth={request.max_depth} is too small: {request.kind} needs {least} layers at "
            f"d = {request.d}; use {least} or more{other}"
        )


def _levels(request: Request) -> int:
    assert request.d
    return max(1, (request.d - 1).bit_length())


def _trees(request: Request, error: float, least_share: float) -> Front:
    """The trees within a relative error, from the most accurate to the cheapest."""
    assert request.d
    cap = request.max_depth and request.max_depth - request.has_profile
    if request.minimise == "depth" or request.kind == "shallow":
        cap = _levels(request)
    budget = 2 * math.atanh(error) * (1 - 1e-12)
    search = Fronts(request.d, budget, request.minimise == "weights", None, least_share)
    front = search.front()
    return replace(search, max_depth=cap).front() if cap and front.depth.max() > cap else front


def _norm(request: Request) -> Plan:
    error, radius = request.error or request.delta, request.radius
    assert error and radius
    if error < radius * _FINEST:
        raise TooLargeError(
            f"lean searches down to an error of 1e-100·R, not {decimal(error, 6)}; use design tight"
        )
    allowed = min(error / radius, _COARSEST)

    def cheapest(relative: Fraction) -> Tree:
        front = _trees(request, float(relative), 1 / 8)
        return front.tree(len(front.loss) - 1)

    tree = cheapest(allowed)
    if tree.error > allowed > 2 * tree.rounding:
        tree = cheapest(allowed - tree.rounding * Fraction(3, 2))
    tree = tree.centred()
    return sizes.counted(
        request,
        sizes.of_tree(tree),
        error=error,
        target=NORM,
        domain=Ball(radius),
        shape=tree.describe(),
        _layers=tree.layers,
        _refusal=too_fine(error) if tree.error > allowed else None,
    )


def _radial(request: Request, fitter: Fitter) -> Plan:
    f = fitter.f
    start = float(fitter.error / max(f.lipschitz * f.span[1], 2 * fitter.error))
    widest = _widest(fitter, lambda x: scaled(f, Fraction(x)), start, float(_COARSEST))
    front = _trees(request, widest, min(1 / 8, 4 / len(fitter.nodes)))
    tree = cache(lambda i: front.tree(i).centred())
    price = 2 if request.minimise == "weights" else 1
    choice = _split(
        len(front.loss),
        lambda i: front.cost[i],
        lambda i: price * fitter.units(scaled(f, tree(i).error)),
    )
    for i in range(choice, -1, -1):
        if head := fitter.proved(scaled(f, tree(i).error)):
            best = tree(i)
            letters = sizes.of_tree(best)
            return _with_head(request, fitter, head, best.layers, best.describe(), letters)
    raise fitter.refusal()


def _shallow(request: Request, fitter: Fitter) -> Plan:
    assert request.d
    d, shape = request.d, best_shape(request.d, fitter)
    widest = _widest(fitter, lambda x: replace(shape, scale=x).window(), shape.scale, 1.0)
    options = [replace(shape, scale=x) for x in widest * np.geomspace(1 / 16, 1, 1000)]
    choice = _split(
        len(options), lambda i: d * options[i].units, lambda i: fitter.units(options[i].window())
    )
    for i in range(choice, -1, -10):
        squares = options[i].tightened()
        if not squares.is_proved():
            break
        if head := fitter.proved(squares.window()):
            chosen = {"square_units": squares.units}
            letters = {formulas.w: squares.units}
            return _with_head(request, fitter, head, squares.layers, chosen, letters)
    raise fitter.refusal()


def _widest(fitter: Fitter, window: Callable[[float], Window], x: float, most: float) -> float:
    """A little more than the largest x whose window leaves room for a head."""
    for _ in range(6):
        x /= max(fitter.spread(window(x)), x / most, 1 / 16)
    return min(1.01 * x, most)


def _split(options: int, first: Callable[[int], float], head: Callable[[int], float]) -> int:
    """The i that makes first(i) + head(i) least, where the one falls and the other rises.

    No i in [low, high] beats first(high) + head(low), so ranges are halved, the most hopeful first.
    """
    head = cache(head)
    best, ranges = (first(0) + head(0), 0), [(0.0, 0, options - 1)]
    for _ in range(_TRIALS):
        if not ranges or ranges[0][0] >= best[0] * (1 - _CLOSE):
            break
        _, low, high = heapq.heappop(ranges)
        middle = (low + high + 1) // 2
        best = min(best, (first(middle) + head(middle), middle))
        for a, b in ((low, middle - 1), (middle, high)):
            if a < b:
                heapq.heappush(ranges, (first(b) + head(a), a, b))
    return best[1]


def _with_head(
    request: Request,
    fitter: Fitter,
    head: Spline,
    stage: Callable[[], list[Any]],
    shape: dict[str, Any],
    letters: dict[Any, int],
) -> Plan:
    units = len(head.alphas)
    return sizes.counted(
        request,
        letters | {formulas.m: units, formulas.z: head.straight},
        error=fitter.error,
        target=fitter.f,
        domain=Space(),
        shape=shape | {"units": units},
        _layers=lambda: [*stage(), *head.network().layers],
    )
