"""The report's page on the atlas: each entry's verdict, and the lean designs beside the field."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import Any

from foldproof.claims import Claim, Result, all_sources, check
from foldproof.claims.stating.parameters import Parameter, shown
from foldproof.display import Column, Table
from foldproof.display.formulas import prose
from foldproof.numbers.exact import decimal, decimal_down
from foldproof.report.designs.layout import label, times
from foldproof.report.designs.table import design_table
from foldproof.report.page.parts import Exhibit, Picture, Section

ERRORS = ("1e-3", "1e-6", "1e-9")
DEPTH_ERROR, DEPTH = "1e-6", 3
"""Where the designs are also compared under a limit on depth."""

_ERROR_NAMES = ("error", "slope_error", "relative_error")


def entries(*names: str) -> Table:
    """Check the entries of some sources, or of all, and set our bounds beside the quoted ones."""
    sources = [x for x in all_sources().values() if (x.id in names if names else x.after)]
    audit = check(*sources)
    rows = [_entry(x, audit[x.id]) for s in sources for x in s.claims if isinstance(x, Claim)]
    return Table(
        rows,
        "The entries of the atlas",
        columns=("claim", "verdict", "it says", "our bound", "quoted", Column("reached", True)),
        cells=(
            (x["id"], x["verdict"], prose(x["title"]), x["bound"], x["quoted"], x["reached"])
            for x in rows
        ),
        notes=(
            "The bounds are on the error, or on the kind of error that the claim names. Quoted is "
            "the bound that the paper is known for; it was not compared with the paper's text.",
            "Reached is the least share of our bound that the error attains at some input, over "
            "the instances checked. At 1 the constant is sharp, to within a millionth.",
        ),
    )


def _entry(claim: Claim, result: Result) -> dict[str, Any]:
    name = next((name for name in _ERROR_NAMES if name in claim.bounds), "")
    found = [c for x in result.instances for c in x.comparisons if c.quantity == name and c.claimed]
    # A witness's coordinates are rounded, and a bound may leave room for rounded weights.
    share = min((c.lower / c.claimed + 1e-6 for c in found), default=None)
    return {
        "id": claim.id,
        "verdict": result.label,
        "title": "; ".join([claim.title, *map(_covered, claim.axes)]),
        "bound": result.bounds.get(name),
        "quoted": result.bounds.get(f"our_{name}_bound"),
        "reached": share and decimal_down(share, 3),
    }


def _covered(axis: Parameter) -> str:
    """The values of a parameter that the verdict is about."""
    if axis.least is not None:
        return f"{axis.name} ≥ {axis.least}"
    values: Any = axis.values
    if isinstance(values, range):
        return f"{axis.name} = {values[0]} to {values[-1]}"
    return f"{axis.name} = {', '.join(map(shown, values))}"


def shallow() -> Table:
    tables = (design_table(kind, DEPTH_ERROR, max_depth=DEPTH) for kind in ("square", "product"))
    return Table([row for table in tables for row in table.rows])


def depths() -> Table:
    return design_table("product", DEPTH_ERROR).depths


STUDIES: dict[str, Callable[[], Table]] = {
    "atlas": entries,
    "square": lambda: design_table("square", ERRORS),
    "product": lambda: design_table("product", ERRORS),
    "shallow": shallow,
    "product-depths": depths,
}


def section(tables: Mapping[str, Table]) -> Section:
    verdicts = [row["verdict"] for row in tables["atlas"].rows]
    tally = ", ".join(f"{verdicts.count(x)} {x}" for x in dict.fromkeys(sorted(verdicts)[::-1]))
    opening = (
        "Each entry is our own construction after the idea of a paper, so no verdict here is about "
        f"a paper's text. Of {len(verdicts)} claims, the verdicts are: {tally}. "
        "For the proof or the instances of one, run: foldproof check ID"
    )
    parts = (
        opening,
        Exhibit("atlas", tables["atlas"]),
        Exhibit("lean", _lean(tables)),
        Picture(
            "designs",
            "The designs for xy on the unit square. On the right, each design is held to ever "
            "fewer layers, for as long as it needs at most ten times its fewest neurons.",
            ("product", "product-depths"),
        ),
        Exhibit("square", tables["square"]),
        Exhibit("product", tables["product"]),
    )
    return Section("atlas", "The atlas", parts)


def _lean(tables: Mapping[str, Table]) -> Table:
    def lines() -> Iterator[list[Any]]:
        rows = (row for name in ("square", "product", "shallow") for row in tables[name].rows)
        for (kind, error, depth), run in groupby(
            rows, lambda row: (row["kind"], row["error"], row["max_depth"])
        ):
            at = {x["design"]: x for x in run if x["status"] in ("certified", "lower bound")}
            lean, floor = at.pop("lean"), at.pop("lower-bound")
            best = min(at.values(), key=lambda row: row["neurons"])
            sizes = [row["neurons"] for row in (best, lean, floor)]
            gain = f"{times(sizes[0], sizes[1])}×"
            yield [kind, decimal(error), depth or "any", label(best), *sizes, gain]

    counts = ("its neurons", "lean", "lower bound", "entry / lean")
    return Table(
        lines(),
        "Neurons of the lean square and product, beside the best entry",
        columns=("function", "error", "layers", "best entry", *(Column(x, True) for x in counts)),
        notes="Every network is certified. Layers is the most that a network may have.",
    )
