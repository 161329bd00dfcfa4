"""The two plots of a table of designs: size against error, and depth against neurons."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from foldproof.display.style import GREY, INK, MARKERS, PALETTE, WIDTH, look, new_figure
from foldproof.report.designs.layout import Row, is_own, label, network, place
from foldproof.report.designs.task import LOWER

_DRAWN = ("certified", "not built", "formula", "lower bound")


@look()
def figure(rows: Sequence[Row], depths: Sequence[Row], quantity: str) -> Figure:
    """A pair of plots for each task. `depths` are the rows for the second."""
    rows, depths = ([r for r in x if r["status"] in _DRAWN] for x in (rows, depths))
    grids: list[str] = [*dict.fromkeys(map(_task, rows))] or [""]
    names = list(dict.fromkeys(label(row) for row in rows if row["design"] != LOWER))
    # The markers shrink along the list, so that designs of equal size stay visible.
    styles: dict[str, dict[str, Any]] = {
        name: {"color": colour, "marker": marker, "markersize": 7.5 - 3.5 * i / len(names)}
        for i, (name, colour, marker) in enumerate(zip(names, cycle(PALETTE), cycle(MARKERS)))
    }
    for name, marker in zip(dict.fromkeys(map(label, filter(is_own, rows))), cycle("*XP")):
        styles[name] = {"color": INK, "marker": marker, "markersize": 8, "zorder": 3}
    if any(row["design"] == LOWER for row in rows):
        styles["lower bound"] = {"color": GREY, "linestyle": "--", "marker": "_"}

    drawn = new_figure(WIDTH, 0.8 + 2.6 * len(grids))
    for grid, (left, right) in zip(
        grids, drawn.subplots(len(grids), 2, squeeze=False), strict=True
    ):
        sizes, trades = ([r for r in x if _task(r) == grid] for x in (rows, depths))
        _plot(left, sizes, "error", quantity, styles)
        _plot(right, trades, "neurons", "layers", styles)
        left.set_title(grid, wrap=True, parse_math=False)
        if trades:
            right.set_title(f"Depth against neurons, error = {place(trades[0])['error']}")
    keys = [Line2D([], [], label=name.replace("$", r"\$"), **x) for name, x in styles.items()]
    if any(row["status"] in ("not built", "formula") for row in (*rows, *depths)):
        hollow: dict[str, Any] = {"marker": "o", "markerfacecolor": "white", "linestyle": ""}
        keys.append(Line2D([], [], color=GREY, label="counted, not certified", **hollow))
    drawn.legend(keys, [str(key.get_label()) for key in keys], loc="outside lower center", ncols=3)
    return drawn


def _task(row: Row) -> str:
    """The title of a row's plot."""
    where = (
        f"{name} = {x}" for name, x in place(row).items() if x and name in ("d", "R", "profile")
    )
    return ", ".join([network(row), *where])


def _plot(axes: Axes, rows: Sequence[Row], x: str, y: str, styles: Mapping[str, Any]) -> None:
    rows = [row for row in rows if row[x] is not None and row[y] is not None]
    for name, style in styles.items():
        mine = sorted((r for r in rows if label(r) == name), key=lambda r: (r[x], -r[y]))
        axes.plot([r[x] for r in mine], [r[y] for r in mine], **style)
        hollow = [r for r in mine if r["status"] in ("not built", "formula")]
        unfilled = style | {"linestyle": "", "markerfacecolor": "white"}
        axes.plot([r[x] for r in hollow], [r[y] for r in hollow], **unfilled)
    axes.set(xlabel=x, ylabel=y.replace("_", " "))
    axes.grid()
    for name, axis, scale in ((x, axes.xaxis, axes.set_xscale), (y, axes.yaxis, axes.set_yscale)):
        values = [row[name] for row in rows] or [0]
        if name == "error" and min(values) > 0:
            scale("log")
            axis.set_inverted(True)
            axis.set_minor_formatter(NullFormatter())
        elif name == "error":
            axis.set_ticks(sorted(set(values)))
        elif name != "layers" and max(values) > 10 * min(values) > 0:
            scale("log")
            wide = max(values) > 100 * min(values)
            axis.set_major_locator(LogLocator(subs=[1] if wide else [1, 2, 5]))
            axis.set_major_formatter(StrMethodFormatter("{x:,g}"))
            axis.set_minor_formatter(NullFormatter())
        else:
            axis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
