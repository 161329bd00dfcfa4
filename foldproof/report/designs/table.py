"""`design_table`: read the request, gather the designs, and make a row of each."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import groupby, product
from typing import TYPE_CHECKING, Any

from foldproof.arguments import Real, one_of, positive, rational, read_seconds, whole
from foldproof.claims import Claim, all_sources
from foldproof.claims.asking.addresses import requests
from foldproof.claims.asking.grid import Grid
from foldproof.display import Table
from foldproof.errors import InputError, TooLargeError
from foldproof.files import AnyPath
from foldproof.numbers.exact import decimal
from foldproof.report.comparison import MAX_CASES, axis_values
from foldproof.report.designs.known import LOWER, Design, known
from foldproof.report.designs.layout import label, laid_out, place
from foldproof.report.designs.own import entrants
from foldproof.report.designs.task import KINDS, Task
from foldproof.report.jobs import Progress, run_all
from foldproof.report.sizes import Row

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PLOTTED = ("neurons", "weights", "layers", "width", "max_weight")
_FINEST = Fraction(1, 10**200)


class DesignTable(Table):
    """A `Table` of designs at equal error, which also gives its plots and its sources."""

    warnings: tuple[str, ...]
    """What was left out or not settled. They are for the author, and in no rendering."""
    _designs: Sequence[tuple[Task, Design]]
    _error: Fraction
    _max_depth: int | None

    def figure(self, quantity: str = "neurons") -> Figure:
        """Two plots: `quantity` against the error, and depth against neurons (see `depths`)."""
        from foldproof.report.designs.plots import figure

        shown = one_of("quantity", quantity.replace("-", "_"), PLOTTED)
        return figure(self.rows, self.depths.rows, shown)

    @cached_property
    def depths(self) -> Table:
        """At the smallest error, each design's fewest neurons under ever lower limits on depth."""
        rows = []
        for _, group in groupby(self._designs, lambda pair: pair[0]):
            designs = [design for _, design in group]
            found = [row for x in designs if x.name != LOWER for row in self._shallower(x)]
            limits = sorted(
                {row["layers"] for row in found if row["status"] != "formula"} - {0}, reverse=True
            )
            floors = (x for x in designs if x.name == LOWER)
            rows += found + [x.row(self._error, n) | {"layers": n} for x in floors for n in limits]
        shown = laid_out(rows, self._designs[0][0], self._max_depth) if rows else {}
        return Table(rows, **shown)

    def _shallower(self, design: Design) -> Iterator[Row]:
        """The rows end before one with over ten times the neurons of the first."""
        row = design.row(self._error, self._max_depth)
        most = 10 * int(row["neurons"] or 0)
        while row["status"] != "skipped" and row["neurons"] <= most:
            yield row
            if row["layers"] <= 1 or row["status"] == "formula":
                return
            row = design.row(self._error, row["layers"] - 1, most)

    def bibtex(self) -> str:
        """An entry for each paper that a row comes from."""
        sources = dict.fromkeys(row["source"] for row in self.rows if row["source"])
        return "".join(f"{all_sources()[id].citation.bibtex()}\n\n" for id in sources)[:-1]


def design_table(
    kind: str,
    error: Real | Iterable[Real] | None = None,
    *,
    claims: Claim | AnyPath | Iterable[Claim | AnyPath] = (),
    d: Real | Iterable[Real] | None = None,
    radius: Real | Iterable[Real] | None = None,
    box: Sequence[Real] | None = None,
    design: str | Iterable[str] | None = None,
    max_depth: Real | None = None,
    grid: Mapping[str, Any] | None = None,
    max_neurons: Real = 100_000,
    time_limit: Real = 60,
    jobs: Real = 1,
    progress: Progress = None,
) -> DesignTable:
    """For each `error`, the smallest network of each design that is certified to meet it.

    `kind` is "square" (on [0, 1]), "product" (on [0, 1]², or [−1, 1]² with `box=(-1, 1)`), "max"
    (on ℝ^d, or on one of those boxes) or "norm" (on the ball of a `radius`). `claims`, or files of
    them, add your own designs, and `grid` gives their parameters other values. `design` picks some
    of the known ones. Networks of over `max_neurons` neurons are counted, not certified.

    >>> table = design_table("square", 1e-6, design=["yarotsky", "lean", "lower-bound"])
    >>> [(row["parameters"], row["neurons"], row["status"]) for row in table.rows]
    [('m = 9', 27, 'certified'), (None, 20, 'certified'), (None, 11, 'lower bound')]
    """
    kind = one_of("kind", kind, KINDS)
    exact = kind == "max"
    default = 0 if exact else "0.01"
    errors = axis_values(
        "error", default if error is None else error, _error if exact else positive
    )
    if not KINDS[kind].has_d and min(errors) < _FINEST:
        raise TooLargeError("an error below 1e-200 needs weights that float64 does not hold")
    depth = None if max_depth is None else whole(max_depth, "max_depth")
    limits = whole(max_neurons, "max_neurons", 0), read_seconds(time_limit)
    single = isinstance(claims, str) or not isinstance(claims, Iterable)
    asked = requests([claims] if single else claims)  # type: ignore[arg-type]
    values = Grid(grid or {})
    values.require_takers([request.claim for request in asked])

    choices = [
        [Task(kind, n, low, r, *limits) for n, r in product(dimensions, _radii(kind, radius))]
        for dimensions in [_dimensions(kind, d)]
        for low in _lows(kind, box)
    ]
    if len(choices[0]) * len(errors) > MAX_CASES:
        raise TooLargeError(f"the grid has more than {MAX_CASES:,} points; give fewer values")
    tasks, own, warnings = entrants(asked, choices, values, any_d=d is None)
    designs = _gathered(tasks, own, design)

    work = [partial(_rows, x, errors, depth) for _, x in designs]
    # A user's functions cannot be sent to another process.
    found = run_all(work, 1 if asked else jobs, progress)
    by_task = groupby(zip(designs, found, strict=True), lambda pair: pair[0][0])
    rows = [
        row for _, run in by_task for at in zip(*(x for _, x in run), strict=True) for row in at
    ]

    table = DesignTable(rows, **laid_out(rows, tasks[0], depth))
    warnings += [_warning(row) for row in rows if _is_worth_a_warning(row, own)]
    vars(table).update(
        warnings=tuple(warnings), _designs=designs, _error=min(errors), _max_depth=depth
    )
    return table


def _rows(design: Design, errors: Sequence[Fraction], max_depth: int | None) -> list[Row]:
    return [design.row(error, max_depth) for error in errors]


def _gathered(
    tasks: Sequence[Task], own: Mapping[Task, Sequence[Design]], wanted: str | Iterable[str] | None
) -> list[tuple[Task, Design]]:
    """For each task the known designs that are wanted, with the user's before the lower bound."""
    ours = {task: known(task) for task in tasks}
    names = dict.fromkeys(x.name for designs in ours.values() for x in designs)
    for taken in names.keys() & {x.name for designs in own.values() for x in designs}:
        raise InputError(f"the table has a design called {taken}; give your claim another id")
    picked = (
        names if wanted is None else axis_values("design", wanted, lambda x, n: one_of(n, x, names))
    )
    return [
        (task, x)
        for task, designs in ours.items()
        for x in sorted(
            [*(x for name in picked for x in designs if x.name == name), *own[task]],
            key=lambda x: x.name == LOWER and (wanted is None or bool(own[task])),
        )
    ]


def _is_worth_a_warning(row: Row, own: Mapping[Task, Sequence[Design]]) -> bool:
    is_own = any(x.name == row["design"] for designs in own.values() for x in designs)
    doubt = row["status"] == "undecided" or "undecided" in (row["note"] or "")
    return doubt or (is_own and row["status"] == "skipped")


def _warning(row: Row) -> str:
    where = ", ".join(f"{name} = {x}" for name, x in place(row).items())
    return f"{label(row)} at {where}: {row['note'] or row['status']}"


def _error(value: Real, name: str) -> Fraction:
    return Fraction(0) if rational(value, name) == 0 else positive(value, name)


def _dimensions(kind: str, d: Any) -> Sequence[int]:
    usual = KINDS[kind].dimensions
    found = usual if d is None else axis_values("d", d, whole)
    if not KINDS[kind].has_d and tuple(found) != usual:
        raise InputError(f"a {kind} always has d = {usual[0]}; leave d out")
    return found


def _radii(kind: str, radius: Any) -> Sequence[Fraction]:
    if radius is not None and kind != "norm":
        raise InputError(f"a radius is for the norm, not for the {kind}; leave it out")
    return axis_values("radius", 1 if radius is None else radius, positive)


def _lows(kind: str, box: Sequence[Real] | None) -> Sequence[int | None]:
    """The domains that the table may be on. Without a box, the user's claims choose among them."""
    lows = KINDS[kind].lows
    if box is None:
        return lows
    ends = [rational(x, "box") for x in box]
    if len(ends) != 2 or ends[0] not in lows or ends[1] != 1:
        boxes = " or ".join(f"{low},1" for low in lows if low is not None)
        way_out = f"give {boxes}" if boxes else "give a radius"
        raise InputError(
            f"the {kind} has no table on the box {','.join(map(decimal, ends))}; {way_out}"
        )
    return [int(ends[0])]
