"""The report's page on the atlas: each entry's verdict, and the lean designs beside the field."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import Any

from foldproof.claims import Audit, Result, all_sources
from foldproof.claims.stating.parameters import is_number
from foldproof.display import Column, Table
from foldproof.display.escapes import joined, typeset
from foldproof.display.formulas import prose
from foldproof.numbers.exact import decimal, decimal_down
from foldproof.report.claims import badge
from foldproof.report.designs.layout import label, laid_out, times
from foldproof.report.designs.table import design_table
from foldproof.report.page.cards import Cards
from foldproof.report.page.parts import Exhibit, Picture, Section

ERRORS = ("1e-3", "1e-6", "1e-9")
DEPTH_ERROR, DEPTH = "1e-6", 3
"""Where the designs are also compared under a limit on depth."""

_ERROR_NAMES = ("error", "slope_error", "relative_error")


def _entries(audit: Audit) -> Table:
    """Each entry's verdict, with our bound beside the quoted one."""
    keys = {c.id: x.citation.key for x in all_sources().values() if x.after for c in x.claims}
    rows, cells, link = [], [], Cards(audit).link
    for result in (result for result in audit if result.id in keys):
        name = next((name for name in _ERROR_NAMES if name in result.bounds), "")
        ours, quoted = result.bounds.get(name, ""), result.bounds.get(f"our_{name}_bound", "")
        reached = _reached(result, name)
        covered = result.setting.get("parameters", "")
        rows.append(
            {"id": result.id, "verdict": result.label, "title": result.title, "parameters": covered}
            | _split(ours, "relation", "bound")
            | _split(quoted, "quoted_relation", "quoted")
            | {"reached": reached}
        )
        says = joined(filter(None, [prose(result.title), covered]), "; for ")
        cited = joined([link(result.id), typeset("", latex=rf" \cite{{{keys[result.id]}}}")])
        cells.append((cited, badge(result.label), says, ours, quoted, reached))
    return Table(
        rows,
        "The entries of the atlas",
        columns=("claim", "verdict", "it says", "our bound", "quoted", Column("reached", True)),
        cells=cells,
        notes=(
            "The bounds are on the error, or on the kind of error that the claim names. Quoted is "
            "the bound that the paper is known for; it was not compared with the paper's text.",
            "Reached is the least share of our bound that the error attains at some input, over "
            "the instances checked, and for a class at the worst function that was tried. At 1 the "
            "constant is sharp, to within a millionth.",
        ),
        label="tab:atlas",
    )


def _reached(result: Result, quantity: str) -> str | None:
    """The least share of a bound that is attained. Of a class, the worst member counts."""
    shares: dict[tuple[Any, ...], list[float]] = defaultdict(list)
    for instance in result.instances:
        numbers = tuple(filter(is_number, instance.parameters.values()))
        for c in (c for c in instance.comparisons if c.quantity == quantity and c.claimed):
            shares[numbers].append(c.lower / c.claimed)
    # A witness's coordinates are rounded, and a bound may leave room for rounded weights.
    return decimal_down(min(map(max, shares.values())) + 1e-6, 3) if shares else None


def _split(bound: str, *keys: str) -> dict[str, str]:
    """A bound's relation and its formula. With a hyphen, a spreadsheet would run the formula."""
    relation, _, formula = bound.replace("-", "−").partition(" ")
    return dict(zip(keys, (relation, formula), strict=True))


def designs(kind: str) -> Table:
    """A plain table, since a study is sent between processes."""
    rows = design_table(kind, ERRORS).rows
    return Table(rows, **laid_out(rows))


def shallow() -> Table:
    tables = (design_table(kind, DEPTH_ERROR, max_depth=DEPTH) for kind in ("square", "product"))
    return Table([row for table in tables for row in table.rows])


def depths() -> Table:
    return design_table("product", DEPTH_ERROR).depths


STUDIES: dict[str, Callable[[], Table]] = {
    "square": lambda: designs("square"),
    "product": lambda: designs("product"),
    "shallow": shallow,
    "product-depths": depths,
}


def section(tables: Mapping[str, Table], audit: Audit) -> Section:
    entries = _entries(audit)
    verdicts = [row["verdict"] for row in entries.rows]
    tally = ", ".join(f"{verdicts.count(x)} {x}" for x in dict.fromkeys(sorted(verdicts)[::-1]))
    opening = (
        "Each entry is our own construction after the idea of a paper, so no verdict here is about "
        f"a paper's text. Of {len(verdicts)} claims, the verdicts are: {tally}. "
        "Each id leads to its card."
    )
    parts = (
        opening,
        Exhibit("atlas", entries),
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
    return Section("atlas", "Atlas", parts)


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
            yield [kind, decimal(error), depth or "any", label(best), *sizes, times(*sizes[:2])]

    counts = ("its neurons", "lean", "lower bound", "entry / lean")
    return Table(
        lines(),
        "Neurons of the lean square and product, beside the best entry",
        columns=("function", "error", "layers", "best entry", *(Column(x, True) for x in counts)),
        notes=(
            "Every network is certified, and each entry is our own construction after its source. "
            "Layers is the most that a network may have.",
            "Lean centres its error on 0. The entries do not, which costs a square a factor of 2 "
            "in its error.",
        ),
        label="tab:lean",
    )
