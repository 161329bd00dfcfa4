"""Enter a user's claims in a table: find the grid that they fit, or say why there is none."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from foldproof.claims import Claim
from foldproof.claims.asking.addresses import Request
from foldproof.claims.asking.grid import Grid
from foldproof.errors import InputError
from foldproof.report.designs.search import Search
from foldproof.report.designs.task import KINDS, Design, Task, subject

Entered = dict[Task, dict[str, Design]]


def entrants(
    asked: Sequence[Request], choices: Sequence[Sequence[Task]], grid: Grid, *, any_d: bool
) -> tuple[Entered, list[str]]:
    """The first choice of tasks that the claims fit, with their designs for each, and warnings.

    A file may hold claims on other functions too, but one of its claims must fit. With `any_d`,
    a claim for one number of inputs sets that number.
    """
    refusals = []
    for tasks in choices:
        tasks = _at_their_d(asked, tasks, grid) if any_d else tasks
        own: Entered = {task: {} for task in tasks}
        unfit: dict[Request, str] = {}
        for request in asked:
            made = _searches(request, tasks, grid)
            subjects = {search.task.kind for _, search in made if search.fits}
            for name, search in made:
                if search.task.kind in subjects:
                    own[search.task][name] = search.row
            if not subjects:
                unfit[request] = made[0][1].objection if made else "it has no network with a target"
        served = {_origin(request) for request in asked if request not in unfit}
        if not (refused := [r for r in unfit if _origin(r) not in served]):
            return own, [f"{r.claim.id} is left out: {why}" for r, why in unfit.items()]
        refusals.append("; ".join(f"{r.claim.id}: {unfit[r]}" for r in refused))
    places = dict.fromkeys(subject(x.kind, str(x.domain)) for tasks in choices for x in tasks)
    raise InputError(f"the table is for {' or '.join(places)}, and cannot take {refusals[0]}")


def _origin(request: Request) -> object:
    """What was asked for by one argument: a file, or one claim."""
    return request.file.rpartition(".py")[0] if request.file else request


def _searches(request: Request, tasks: Sequence[Task], grid: Grid) -> list[tuple[str, Search]]:
    """One for each task and each builder, with the name of its rows."""
    claim = request.claim
    if not isinstance(claim, Claim) or None in (claim.target, claim.domain):
        return []
    return [
        (f"{claim.id} ({name})" if name else claim.id, Search(task, claim, build, grid.of(claim)))
        for task in tasks
        if not task.profile
        for name, build in claim.builders.items() or [(None, None)]
    ]


def _at_their_d(asked: Sequence[Request], tasks: Sequence[Task], grid: Grid) -> Sequence[Task]:
    free = [task for task in tasks if "d" in KINDS[task.kind].options and not task.profile]
    for request in (x for x in asked if all(axis.name != "d" for axis in x.claim.axes)):
        for _, search in _searches(request, free[:1], grid):
            if d := search.inputs:
                moved = [replace(x, d=d) if "d" in KINDS[x.kind].options else x for x in tasks]
                if any(search.fits for _, search in _searches(request, moved, grid)):
                    return list(dict.fromkeys(moved))
    return tasks
