"""Read a claim as a family of networks for a task: which parameters are fixed, and which vary."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from foldproof.claims import Claim, Reals
from foldproof.claims.asking.addresses import Request
from foldproof.claims.asking.grid import Grid
from foldproof.claims.family.family import Family as Networks
from foldproof.claims.stating.parameters import Parameter, exact
from foldproof.claims.stating.values import is_function
from foldproof.errors import InputError
from foldproof.numbers.exact import decimal
from foldproof.report.designs.search import Family
from foldproof.report.designs.task import KINDS, Task

_ENDLESS = 10**9
_TOLERANCES = ("delta", "δ", "epsilon", "eps", "ε", "error")


def families(
    claim: Claim, task: Task, given: Mapping[str, Sequence[Any]], source: str | None = None
) -> Iterator[Family]:
    """One family for each builder. `given` holds values in the place of the claim's own."""
    placing = inspect.signature(claim.domain).parameters if is_function(claim.domain) else ()
    lists: dict[str, Sequence[Any]] = {}
    ranges: dict[str, Sequence[Any]] = {}
    for axis in claim.axes:
        name = axis.name
        if name in given:
            lists[name] = given[name]
        elif name == "d" and KINDS[task.kind].has_d:
            lists[name] = [task.d]
        elif name in ("R", "radius") and task.kind == "norm":
            lists[name] = [exact(task.radius, name)]
        elif isinstance(axis.values, tuple):
            lists[name] = axis.values
        elif name in placing:  # the domain must be the task's, so only its ends are worth a try
            ends = dict.fromkeys((exact(task.radius, name), 1, 0, -1, task.d))
            lists[name] = [x for x in ends if not axis.objection(x)] or axis.ladder(2)
        else:
            ranges[name] = _rising(axis)
    for design, build in claim.builders.items():
        name = source or (claim.id if design is None else f"{claim.id} ({design})")
        yield Family(name, task, claim, Networks(claim, build), lists, ranges, source)


def _rising(axis: Parameter) -> Sequence[Any]:
    """A range's values, from the smallest network up. A real number is tried at three digits."""
    if not isinstance(axis.values, Reals):
        return axis.values if axis.least is None else range(axis.least, _ENDLESS)
    low, high = map(float, axis.values.tried)
    spread = np.geomspace if low > 0 else np.linspace
    short = (Fraction(decimal(x, 3)) for x in spread(low, high, 4000).tolist())
    values = sorted({*axis.values.tried, *(x for x in short if x in axis.values)})
    # A number that stays below 1 is an accuracy, which costs more as it falls.
    return values[::-1] if high <= 1 or axis.name in _TOLERANCES else values


def entrants(
    asked: Sequence[Request], choices: Sequence[Sequence[Task]], grid: Grid, *, any_d: bool
) -> tuple[Sequence[Task], dict[Task, list[Family]], list[str]]:
    """The first choice of tasks that the claims fit, their families for each task, and warnings.

    A file may hold claims on other functions too, but one of its claims must fit. With `any_d`,
    a claim for one number of inputs sets that number.
    """
    refusals = []
    for tasks in choices:
        tasks = _at_their_d(asked, tasks, grid) if any_d else tasks
        own: dict[Task, list[Family]] = {task: [] for task in tasks}
        unfit: dict[Request, str] = {}
        for request in asked:
            made = _tried(request, tasks, grid)
            if any(family.fits for family in made):
                for family in made:
                    own[family.task].append(family)
            else:
                unfit[request] = made[0].objection if made else "it has no network with a target"
        served = {_origin(request) for request in asked if request not in unfit}
        if not (refused := [r for r in unfit if _origin(r) not in served]):
            return tasks, own, [f"{r.claim.id} is left out: {why}" for r, why in unfit.items()]
        refusals.append("; ".join(f"{r.claim.id}: {unfit[r]}" for r in refused))
    places = " or ".join(tasks[0].place for tasks in choices)
    raise InputError(
        f"the table is for {KINDS[choices[0][0].kind].name} on {places}, "
        f"and cannot take {refusals[0]}"
    )


def _origin(request: Request) -> Any:
    """What was asked for by one argument: a file, or one claim."""
    return request.file.rpartition(".py")[0] if request.file else request


def _tried(request: Request, tasks: Sequence[Task], grid: Grid) -> list[Family]:
    claim = request.claim
    if (
        not isinstance(claim, Claim)
        or claim.target is None
        or claim.domain is None
        or claim.functions
    ):
        return []
    return [family for task in tasks for family in families(claim, task, grid.of(claim))]


def _at_their_d(asked: Sequence[Request], tasks: Sequence[Task], grid: Grid) -> Sequence[Task]:
    for request in asked if KINDS[tasks[0].kind].has_d else ():
        if all(axis.name != "d" for axis in request.claim.axes):
            for family in _tried(request, tasks[:1], grid):
                if not family.fits and family.inputs:
                    moved = list(dict.fromkeys(replace(x, d=family.inputs) for x in tasks))
                    if any(x.fits for x in _tried(request, moved, grid)):
                        return moved
                elif family.fits:
                    return [task for task in tasks if task.d == family.task.d]
    return tasks
