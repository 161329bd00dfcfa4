"""Mercer's condition: is a kernel symmetric and positive semidefinite?"""

from __future__ import annotations

import math
import shlex
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from foldproof.arguments import Real, rational, read_seconds, whole
from foldproof.errors import InputError
from foldproof.files import AnyPath
from foldproof.kernels import descriptions
from foldproof.kernels.admissibility import Admissibility, shortened
from foldproof.kernels.deciding import (
    at_frequency,
    at_points,
    domain_name,
    how_many,
    on_domain,
    on_points,
)
from foldproof.kernels.descriptions import KernelLike
from foldproof.kernels.domains import LINE, DomainLike, read_domain, read_points
from foldproof.kernels.evaluation import Kernel
from foldproof.kernels.proof.setting import Setting
from foldproof.kernels.refutation.point_search import PointSearch
from foldproof.kernels.refutation.shapes import WIDEST
from foldproof.numbers.interval import Floats
from foldproof.targets import Box
from foldproof.verdict import Verdict


def check(
    kernel: KernelLike,
    d: Real | None = None,
    *,
    points: ArrayLike | AnyPath | None = None,
    domain: DomainLike | None = None,
    seed: int = 0,
    time_limit: Real = 60,
    progress: Callable[[int, int], None] | None = None,
    at: Any = None,
    coefficients: Any = None,
    frequency: Real | None = None,
) -> Admissibility:
    """Decide whether a kernel is symmetric and positive semidefinite in dimension d.

    `domain` is "all", a Box, or the range (low, high) of every coordinate. It is "all" by default,
    but (0, inf) for a formula with min(x, y) in it. With `points`, an array or a file with one
    point a row, the question is about their Gram matrix alone.

    To check a witness in place of searching, give its points as `at` with its `coefficients`, or
    give its `frequency`. A point may leave out its trailing zeros.

    >>> str(check("gaussian", 54).verdict), str(check("max(1 - r, 0)", 1).verdict)
    ('proved', 'proved')
    >>> check("abs(x - y)")
    abs(x - y) on ℝ: refuted
    k(x, y) = r
    not positive semidefinite: cᵀKc lies in [-2, -2] on these 2 points
      c = 1        at -1
      c = -1       at 0
    replay: foldproof mercer check 'abs(x - y)' --d 1 --at=-1 --at=0 --coefficients=1,-1
    """
    given = None if points is None else read_points(points)
    size = None if d is None else descriptions.dimension(d)
    if sum(x is not None for x in (given, at, frequency)) > 1:
        raise InputError("points, at and frequency each say where to look; give one of them")
    if at is None and coefficients is not None:
        raise InputError("coefficients belong to the points of a witness; give those too (--at)")
    if given is not None:
        if size not in (None, given.shape[1]):
            raise InputError(f"d={d}, but the points have {given.shape[1]} columns; leave d out")
        if domain is not None:
            raise InputError("points and a domain each say where to look; give one of them")
        size = descriptions.dimension(given.shape[1])
    if at is not None:
        at = _padded(at, size)
        size = descriptions.dimension(at.shape[1])
    if size is None and len(sides := getattr(domain, "sides", ())) > 1:
        size = descriptions.dimension(len(sides))
    k = descriptions.kernel(kernel, d=size)
    is_chosen, size = bool(size or k.d), size or k.d or k.least_dimension
    k.require_dimension(size)
    box = read_domain(k.domain if domain is None else domain, size)
    if given is not None:
        choices = (read_domain(x, size) for x in (k.domain, (0, math.inf), "all"))
        holding = [b for b in choices if b.contains(given.min(0)) and b.contains(given.max(0))]
        box = min(holding, key=_is_space)
    # Distances are all that a radial kernel sees, so dimensions that no shape uses are left out.
    fewer = given is None and at is None and _is_space(box) and k.radial(size)
    room = Box(*box.sides[:WIDEST]) if fewer else box
    search = PointSearch(k, room, whole(seed, "seed", least=0), read_seconds(time_limit), given)

    formula, setting = k.scalar(size), Setting(box.sides, search.punctured)
    base = Admissibility(
        kernel=k.name,
        formula=None if formula is None else shortened(str(formula), 200),
        d=size,
        domain=domain_name(setting) if given is None else f"the {how_many(len(given))} given",
        verdict=Verdict.UNDECIDED,
        reason="",
    )
    if given is not None:
        found = on_points(base, search, setting, given)
    elif at is not None:
        found = at_points(base, search, at, coefficients)
    elif frequency is not None:
        found = at_frequency(base, search, float(rational(frequency, "frequency")))
    else:
        found = on_domain(base, search, setting, progress)

    notes = [*found.notes, *k.notes(size)]
    if given is None and domain is None and not _is_space(box):
        notes.append(f"this kernel is read on {box}, unless another domain is given")
    if found.verdict == Verdict.PROVED and not is_chosen:
        notes.append(f"this is for d = {size}; a kernel can fail in more dimensions (--d)")
    found = replace(found, notes=tuple(notes))
    if found.verdict != Verdict.REFUTED or k.source is None:
        return found
    question = _question(k, box)
    replay = shlex.join([*question, *found.witness_options()])
    searched = given is None and at is None and not search.late and len(set(box.sides)) == 1
    again = shlex.join([*question, f"--seed={seed}", "--time-limit=inf"])
    return replace(found, replay=replay, repeat=again if searched and len(replay) > 2000 else None)


def _question(k: Kernel, box: Box) -> list[str]:
    """The words of the command that asks about this kernel and domain."""
    words = ["foldproof", "mercer", "check", str(k.source), "--d", str(len(box.sides))]
    if box == read_domain(k.domain, len(box.sides)):
        return words
    # The command line gives all coordinates one range, so take the least that holds them.
    lows, highs = zip(*box.sides, strict=True)
    return [*words, f"--domain={min(lows)},{max(highs)}"]


def _padded(points: Any, d: int | None) -> Floats:
    rows = [np.ravel(point).tolist() for point in (points if np.iterable(points) else [points])]
    longest = max(map(len, rows), default=1)
    if longest > (d or longest):
        raise InputError(f"d={d}, but a point has {longest} coordinates; match them")
    return read_points([row + [0] * ((d or longest) - len(row)) for row in rows])


def _is_space(box: Box) -> bool:
    return all(side == LINE for side in box.sides)
