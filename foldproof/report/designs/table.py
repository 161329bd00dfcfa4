"""`design_table`: read the request, gather the designs, and make a row of each."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import groupby, product
from typing import TYPE_CHECKING, Any

import numpy as np

from foldproof import targets
from foldproof.arguments import Real, one_of, positive, rational, read_seconds, whole
from foldproof.claims import Claim, all_sources
from foldproof.claims.asking.addresses import requests
from foldproof.claims.asking.grid import Grid
from foldproof.constructions.request import DEFAULT_PROFILE
from foldproof.display import Table
from foldproof.errors import InputError, TooLargeError
from foldproof.files import AnyPath
from foldproof.numbers.exact import decimal
from foldproof.report.designs.entrants import Entered, entrants
from foldproof.report.designs.known import known, names
from foldproof.report.designs.layout import is_own, label, laid_out, place
from foldproof.report.designs.task import KINDS, LOWER, QUANTITIES, Design, Row, Task
from foldproof.report.jobs import Progress, run_all
from foldproof.targets import ProfileLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAPER_KINDS = ("shallow", "radial", "norm")
MAX_CASES = 100_000
_FINEST = Fraction(1, 10**200)


class DesignTable(Table):
    """A `Table` of designs at equal error, which also gives its plots and its sources."""

    warnings: tuple[str, ...]
    """What was left out or not settled. They are for the author, and in no rendering."""
    _designs: Entered
    _finest: Fraction
    _max_depth: int | None

    def figure(self, quantity: str = "neurons") -> Figure:
        """Two plots: `quantity` against the error, and depth against neurons (see `depths`)."""
        from foldproof.report.designs.plots import figure

        return figure(self.rows, self.depths.rows, _quantity(quantity))

    @cached_property
    def depths(self) -> Table:
        """At the smallest error, each design's fewest neurons under ever lower limits on depth."""
        rows = []
        for designs in self._designs.values():
            found = [row for x in designs.items() if x[0] != LOWER for row in self._shallower(*x)]
            layers = {row["layers"] for row in found if row["status"] != "formula"} - {0}
            rows += found
            for n in sorted(layers, reverse=True) if LOWER in designs else ():
                rows.append(_row(LOWER, designs[LOWER], self._finest, n) | {"layers": n})
        return Table(rows, **laid_out(rows)) if rows else Table([])

    def _shallower(self, name: str, design: Design) -> Iterator[Row]:
        """The rows end before one with over ten times the neurons of the first."""
        row = _row(name, design, self._finest, self._max_depth)
        most = 10 * (row["neurons"] or 0)
        while row["status"] != "skipped" and row["neurons"] <= most:
            yield row
            if row["layers"] <= 1 or row["status"] == "formula":
                return
            row = _row(name, design, self._finest, row["layers"] - 1, most)

    def bibtex(self) -> str:
        """An entry for each paper that a row cites."""
        return bibtex(dict.fromkeys(row["source"] for row in self.rows if row["source"]))


def bibtex(sources: Iterable[str]) -> str:
    return "\n".join(f"{all_sources()[id].citation.bibtex()}\n" for id in sources)


def design_table(
    kind: str | Iterable[str] = PAPER_KINDS,
    error: Real | Iterable[Real] | None = None,
    *,
    claims: Claim | AnyPath | Iterable[Claim | AnyPath] = (),
    d: Real | Iterable[Real] | None = None,
    radius: Real | Iterable[Real] | None = None,
    box: Sequence[Real] | None = None,
    delta: Real | Iterable[Real] | None = None,
    profile: ProfileLike | Iterable[ProfileLike] | None = None,
    lipschitz: Real | None = None,
    design: str | Iterable[str] | None = None,
    max_depth: Real | None = None,
    quantity: str | None = None,
    grid: Mapping[str, Any] | None = None,
    max_neurons: Real = 100_000,
    time_limit: Real = 60,
    jobs: Real = 1,
    progress: Progress = None,
) -> DesignTable:
    """For each `error`, the smallest network of each design that is certified to meet it.

    `kind` is "square" (on [0, 1]), "product" (on [0, 1]², or [−1, 1]² with `box=(-1, 1)`), "max"
    (on ℝ^d, or on one of those boxes), "norm" (on the ball of a `radius`), or "shallow" or "radial"
    (a `profile` of ‖x‖, on ℝ^d). The last three also take the paper's `delta` for the error.
    `claims`, or files of them, add your own designs, and `grid` gives their parameters other
    values. `design` picks some of the known ones. A `quantity`, such as "neurons", is shown alone,
    with the designs side by side. Networks of over `max_neurons` are counted, not certified.

    >>> table = design_table("square", 1e-6, design=["yarotsky", "lean", "lower-bound"])
    >>> [(row["parameters"], row["neurons"], row["status"]) for row in table.rows]
    [('m = 9', 27, 'certified'), (None, 20, 'certified'), (None, 11, 'lower bound')]
    """
    kinds = _values("kind", kind, lambda x, name: one_of(name, x, KINDS))
    _refuse_unused(kinds, d, radius=radius, box=box, profile=profile, lipschitz=lipschitz)
    accuracies = _accuracies(kinds, error, delta)
    quantity = None if quantity is None else _quantity(quantity)
    depth = None if max_depth is None else whole(max_depth, "max_depth")
    how = delta is not None, whole(max_neurons, "max_neurons", 0), read_seconds(time_limit)
    asked, values = requests(_listed(claims)), Grid(grid or {})
    values.require_takers([request.claim for request in asked])

    radii = _values("radius", 1 if radius is None else radius, positive)
    rules = _values("profile", DEFAULT_PROFILE if profile is None else profile, lambda x, _: x)
    sizes = {k: _dimensions(k, d) for k in kinds}
    if sum(map(len, sizes.values())) * len(radii) * len(rules) * len(accuracies) > MAX_CASES:
        raise TooLargeError(f"the grid has more than {MAX_CASES:,} points; give fewer values")
    profiles = {r: [targets.profile(x, r, lipschitz=lipschitz) for x in rules] for r in radii}

    def tasks(low: int | None) -> Iterator[Task]:
        for n, r in product(dict.fromkeys(n for k in kinds for n in sizes[k]), radii):
            for f, k in product((*profiles[r], None), kinds):
                lows, has_radius = KINDS[k].lows, "radius" in KINDS[k].options
                if n in sizes[k] and bool(KINDS[k].target) == (f is None):
                    yield Task(
                        k, n, low if low in lows else lows[0], r if has_radius else None, f, *how
                    )

    choices = [list(dict.fromkeys(tasks(low))) for low in _lows(kinds, box)]
    own, warnings = entrants(asked, choices, values, any_d=d is None)
    designs = _gathered(own, design)

    work = [(task, name, x) for task, named in designs.items() for name, x in named.items()]
    jobs = 1 if asked else jobs  # a user's functions cannot be sent to another process
    found = run_all([partial(_rows, *x[1:], accuracies, depth) for x in work], jobs, progress)
    rows = []
    for _, run in groupby(zip(work, found, strict=True), lambda x: (x[0][0].d, x[0][0].radius)):
        rows += [row for at_error in zip(*(x for _, x in run), strict=True) for row in at_error]

    table = DesignTable(rows, **laid_out(rows, quantity))
    warnings += _warnings(rows)
    vars(table).update(
        warnings=tuple(warnings), _designs=designs, _finest=min(accuracies), _max_depth=depth
    )
    return table


def size_table(
    *, design: str | Iterable[str] = ("formula", "paper", "tight", "lean", LOWER), **options: Any
) -> DesignTable:
    """`design_table` for Lemma 1, Theorem 1 and Lemma 4, without the designs of other papers.

    >>> table = size_table(kind="norm", d=16, error=1e-3, design=["tight", "lower-bound"])
    >>> [(row["neurons"], row["status"]) for row in table.rows]
    [(540, 'certified'), (67, 'lower bound')]
    """
    return design_table(design=design, **options)


def _row(
    name: str, design: Design, accuracy: Fraction, max_depth: int | None, most: float = math.inf
) -> Row:
    return design(accuracy, max_depth, most) | {"design": name, "max_depth": max_depth}


def _rows(name: str, design: Design, accuracies: list[Fraction], depth: int | None) -> list[Row]:
    return [_row(name, design, accuracy, depth) for accuracy in accuracies]


def _gathered(own: Entered, wanted: str | Iterable[str] | None) -> Entered:
    """For each task the known designs that are wanted, with the user's before the lower bound."""
    offered = {kind: names(kind) for kind in dict.fromkeys(task.kind for task in own)}
    every = dict.fromkeys(name for some in offered.values() for name in some)
    for taken in every.keys() & {name for designs in own.values() for name in designs}:
        raise InputError(f"the table has a design called {taken}; give your claim another id")
    picked = None if wanted is None else _values("design", wanted, lambda x, n: one_of(n, x, every))
    gathered: Entered = {}
    for task, mine in own.items():
        shown = (name for name in picked or offered[task.kind] if name in offered[task.kind])
        gathered[task] = {name: x for name in shown if (x := known(task, name))} | mine
        if mine and LOWER in gathered[task]:
            gathered[task][LOWER] = gathered[task].pop(LOWER)
    if not any(gathered.values()):
        raise InputError(
            f"{', '.join(picked or ())} has no row in this table; ask for more designs"
        )
    return gathered


def _warnings(rows: Sequence[Row]) -> Iterator[str]:
    for row in rows:
        doubt = "undecided" in f"{row['status']} {row['note']}"
        if doubt or (is_own(row) and row["status"] == "skipped"):
            where = ", ".join(f"{name} = {x}" for name, x in place(row).items() if x)
            yield f"{label(row)} at {where}: {row['note'] or row['status']}"


def _listed(given: Any) -> list[Any]:
    return list(given) if np.iterable(given) and not isinstance(given, str) else [given]


def _values(name: str, given: Any, read: Callable[[Any, str], Any]) -> list[Any]:
    """The distinct values of one axis of the grid, in the order given."""
    if not (values := list(dict.fromkeys(read(x, name) for x in _listed(given)))):
        raise InputError(f"the grid has no value for {name}; give at least one")
    return values


def _quantity(name: str) -> str:
    return one_of("quantity", name.replace("-", "_"), QUANTITIES)


def _refuse_unused(kinds: Sequence[str], d: Any, **options: Any) -> None:
    """An option that no kind of the table takes would change nothing."""
    is_usual = d is None or tuple(_values("d", d, whole)) == KINDS[kinds[0]].dimensions
    for name, value in (options | {"d": None if is_usual else d}).items():
        takers = [kind for kind in KINDS if name in KINDS[kind].options]
        if value is not None and not set(kinds) & set(takers):
            raise InputError(
                f"{name} is for the {' or '.join(takers)}, not the {kinds[0]}; leave {name} out"
            )


def _accuracies(kinds: Sequence[str], error: Any, delta: Any) -> list[Fraction]:
    if delta is not None:
        if error is not None:
            raise InputError("delta and error set the same thing; give only one")
        for kind in (kind for kind in kinds if kind not in PAPER_KINDS):
            raise InputError(f"the {kind} has no delta, which is the paper's; give an error")
        return _values("delta", delta, positive)
    if list(kinds) == ["max"]:  # which a network can meet exactly
        given = 0 if error is None else error
        return _values("error", given, lambda x, n: rational(x, n) and positive(x, n))
    errors = _values("error", "0.01" if error is None else error, positive)
    if {"square", "product"} & set(kinds) and min(errors) < _FINEST:
        raise TooLargeError("an error below 1e-200 needs weights that float64 does not hold")
    return errors


def _dimensions(kind: str, d: Any) -> Sequence[int]:
    is_given = d is not None and "d" in KINDS[kind].options
    return _values("d", d, whole) if is_given else KINDS[kind].dimensions


def _lows(kinds: Sequence[str], box: Sequence[Real] | None) -> list[int | None]:
    """The domains that the table may be on. Without a box, the user's claims choose among them."""
    if box is None:
        return [None, *dict.fromkeys(low for kind in kinds for low in KINDS[kind].lows[1:])]
    ends = [rational(x, "box") for x in box]
    for kind in (kind for kind in kinds if "box" in KINDS[kind].options):
        boxes = [[low, 1] for low in KINDS[kind].lows if low is not None]
        if ends not in boxes:
            raise InputError(
                f"the {kind} has no table on the box {','.join(map(decimal, ends))}; "
                f"give {' or '.join(f'{low},1' for low, _ in boxes)}"
            )
    return [int(ends[0])]
