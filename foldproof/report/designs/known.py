"""The designs that foldproof knows for a task, and the lower bounds."""

from __future__ import annotations

import math
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any

from foldproof import constructions
from foldproof.claims import Claim, all_sources
from foldproof.constructions import count, lean_product, lean_square, plan
from foldproof.constructions.classic import total_error
from foldproof.constructions.request import read
from foldproof.errors import InputError, TooLargeError
from foldproof.report.designs.search import Search
from foldproof.report.designs.task import KINDS, LOWER, QUANTITIES, Design, Row, Task, measured


def names(kind: str) -> list[str]:
    """The known designs: the paper's, the field's by age, ours, and last the lower bound."""
    sources = sorted(all_sources().values(), key=lambda source: source.citation.year or 0)
    of_paper = ["formula", "paper", "tight"] if "delta" in KINDS[kind].options else []
    ours = [] if kind == "max" else ["lean"]
    return [*of_paper, *(x.id for x in sources if kind in x.tables), *ours, LOWER]


def known(task: Task, name: str) -> Design | None:
    """One of those designs, unless it is for another d or domain, or is not known for this one."""
    if name == LOWER:
        unknown = task.profile or (task.kind == "max" and (task.low is not None or task.d == 1))
        return None if unknown else partial(_lower_bound, task)
    if name == "formula":
        return partial(_formula, task)
    if name in constructions.DESIGNS:
        return partial(_planned, task, name) if task.radius else partial(_lean, task)
    source = all_sources()[name]
    design = source.tables[task.kind]
    (claim,) = (x for x in source.claims if x.id == design.claim and isinstance(x, Claim))
    claim = replace(claim, parameters={**claim.parameters, **design.parameters})
    search = Search(task, claim, next(iter(claim.builders.values())), {}, source.id)
    return search.row if search.fits or not search.is_for_another_task else None


def _options(task: Task, accuracy: Fraction) -> Any:
    """The task as `plan` and `count` take it."""
    name = "delta" if task.by_delta else "error"
    return {"d": task.d, "radius": task.radius, "profile": task.profile, name: accuracy}


def _error(task: Task, accuracy: Fraction) -> Fraction:
    lipschitz = task.profile.lipschitz if task.profile else Fraction(0)
    return total_error(read(task.kind, **_options(task, accuracy)), lipschitz) or accuracy


def _formula(task: Task, accuracy: Fraction, max_depth: int | None, most: float) -> Row:
    # Any design brings the paper's formulas, and tight is planned soonest.
    counted = count(task.kind, design="tight", **_options(task, accuracy))
    return task.row(
        accuracy,
        error=float(_error(task, accuracy)),
        source="paper",
        **{q: math.ceil(x) for q, x in counted.paper_values.items() if q in QUANTITIES},
        status="formula",
        order_only=" ".join(q for q in QUANTITIES if q in counted.order_only) or None,
        note=" and ".join(counted.sources),
    )


def _planned(task: Task, name: str, accuracy: Fraction, max_depth: int | None, most: float) -> Row:
    """The sizes of a plan and, if it is small enough to build, the certificate of its network."""
    error, is_lean = _error(task, accuracy), name == "lean"
    row = task.row(accuracy, error=float(error), source=None if is_lean else "paper")
    options = _options(task, accuracy) | {"max_depth": max_depth if is_lean else None}
    try:
        planned = plan(task.kind, design=name, **options)
    except InputError as limit:
        if not (max_depth or isinstance(limit, TooLargeError)):
            raise
        return row | {"status": "skipped", "note": str(limit)}
    if max_depth and planned.size.layers > max_depth:
        return row | {"status": "skipped", "note": f"it needs more layers than {max_depth}"}
    row |= {name: size for name, size in planned.sizes.items() if name in row}
    row |= {"exact": planned.exact, "status": "not built", "note": planned.obstacle}
    if not task.max_neurons or planned.size.neurons > min(task.max_neurons, most):
        return row
    try:
        network = planned.build()
    except TooLargeError as limit:
        return row | {"note": str(limit)}
    return row | measured(network, task.certify(network, error), error)


def _lean(task: Task, error: Fraction, max_depth: int | None, most: float) -> Row:
    build: Any = lean_square if task.kind == "square" else partial(lean_product, low=task.low or 0)
    try:
        network = build(error, max_depth=max_depth)
    except TooLargeError as limit:
        return task.row(error, status="skipped", note=str(limit))
    small = network.size.neurons <= min(task.max_neurons, most)
    certificate = task.certify(network, error) if small else None
    return task.row(error, **measured(network, certificate, error))


def _lower_bound(task: Task, error: Fraction, max_depth: int | None, most: float) -> Row:
    holds_for = "any ReLU network without skip connections"
    if task.radius:
        least = constructions.lower_bound(task.d, error, task.radius)
        holds_for = constructions.LOWER_BOUND_HYPOTHESES
    elif task.kind == "max":
        # With d neurons or fewer in its first layer, a network is constant along some ray on which
        # the maximum is unbounded: one in the kernel, or in the open cone where all are off.
        least, holds_for = task.d + 1, f"{holds_for} whose error on ℝ^d is finite"
    else:
        least = constructions.square_lower_bound(error, max_depth=max_depth)
    return task.row(error, neurons=least, status="lower bound", note=f"for {holds_for}")
