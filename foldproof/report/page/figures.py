"""The report's figures, drawn from its tables. Lines differ in shape as well as in colour."""

from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle

from foldproof.display import Table, style
from foldproof.display.escapes import one_line
from foldproof.display.style import WIDTH, look, new_figure
from foldproof.numbers.exact import decimal, decimal_up
from foldproof.report.designs import plots
from foldproof.report.designs.layout import NETWORKS, times
from foldproof.report.page.studies import CIRCLE_FOLDS, RIVALS, SAMPLES

Tables = Mapping[str, Table]

_DESIGNS: dict[str, dict[str, Any]] = {
    "formula": {"color": style.INK, "linestyle": "--", "linewidth": 1.1, "zorder": 3},
    "paper": {"color": style.ORANGE, "marker": "s"},
    "tight": {"color": style.BLUE, "marker": "^"},
    "lean": {"color": style.GREEN, "marker": "o"},
    "lower-bound": {"color": style.GREY, "linestyle": ":"},
}
_LABELS = {"formula": "the paper's formula", "lower-bound": "lower bound (norm only, no biases)"}


def _select(table: Table, *keys: str, **wanted: Any) -> list[np.ndarray]:
    """Some columns of the rows that match, as floats. What is missing is nan, and is not drawn."""
    rows = [row for row in table.rows if all(row[key] == x for key, x in wanted.items())]
    return [np.array([row[key] for row in rows], dtype=float) for key in keys]


def _legend(figure: Figure, axes: Axes, columns: int) -> None:
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=columns)


@look()
def sizes(tables: Tables) -> Figure:
    """Neurons against d, R and the error, for each network and design."""
    figure = new_figure(WIDTH, 7)
    grid = figure.subplots(3, 3, sharex="col")
    labels = {"d": "inputs d", "radius": "radius R", "error": "guaranteed error"}
    for column, (key, label) in enumerate(labels.items()):
        table = tables[f"against-{key}"]
        for axes, (kind, name) in zip(grid[:, column], NETWORKS.items(), strict=True):
            for design, line in _DESIGNS.items():
                x, y = _select(table, key, "neurons", kind=kind, design=design)
                axes.loglog(x, y, label=_LABELS.get(design, design), **line)
            axes.grid()
            axes.minorticks_off()
            if not column:
                axes.set_ylabel(f"{name}\nneurons, counted")
        letters = {"d": "d", "radius": "R", "error": "error"}
        held = [f"{letters[k]} = {decimal(table.rows[0][k])}" for k in letters if k != key]
        grid[0, column].set_title(", ".join(held))
        grid[-1, column].set_xlabel(label)
    # Shallow and deep share one scale, so that they can be compared by eye.
    for rows in (grid[:2], grid[2:]):
        top = max(axes.get_ylim()[1] for axes in rows.flat)
        for axes in rows.flat:
            axes.set_ylim(1, top)
            axes.tick_params(labelleft=axes in grid[:, 0])
    _legend(figure, grid[-1, 0], 3)
    return figure


@look()
def plane(tables: Tables) -> Figure:
    """How many times larger the shallow network is than the deep one."""
    table, figure = tables["plane"], new_figure(WIDTH, 6.8)
    ds, errors = (list(dict.fromkeys(row[key] for row in table.rows)) for key in ("d", "error"))
    colours = LinearSegmentedColormap.from_list("", [style.ORANGE, "white", style.SKY])
    # A phone shows one column of panels at a time, so each panel has its own ticks.
    grid = figure.subplots(3, 2)
    cells = product(("formula", "tight", "lean"), ("neurons", "shared_weights"))
    for axes, (design, quantity) in zip(grid.flat, cells, strict=True):
        shallow, deep = (
            _select(table, quantity, kind=kind, design=design)[0].reshape(len(ds), len(errors)).T
            for kind in RIVALS
        )
        ratios = shallow / deep
        image = axes.pcolormesh(ratios, cmap=colours, norm=LogNorm(0.1, 10), edgecolors="white")
        for (i, j), ratio in np.ndenumerate(ratios):
            label = times(shallow.item(i, j), deep.item(i, j)) if math.isfinite(ratio) else "–"
            axes.text(j + 0.5, i + 0.5, label, ha="center", va="center")
            if ratio < 1:
                axes.add_patch(Rectangle((j + 0.05, i + 0.05), 0.9, 0.9, fill=False, linewidth=1))
        axes.set_xticks(np.arange(len(ds)) + 0.5, map(str, ds))
        axes.set_yticks(np.arange(len(errors)) + 0.5, map(decimal, errors))
        basis = design if design == "formula" else f"{design}, counted"
        axes.set_title(f"{quantity.replace('_', ' ')}: {basis}")
        axes.set(xlabel="inputs d", ylabel="guaranteed error")
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    bar = figure.colorbar(image, ax=grid, location="bottom", extend="both", shrink=0.6, aspect=35)
    bar.set_ticks([0.1, 1, 10], labels=["0.1: shallow is smaller", "1", "10: deep is smaller"])
    bar.minorticks_off()
    bar.set_label("shallow ÷ deep")
    return figure


@look()
def errors(tables: Tables) -> Figure:
    """The error that was asked for, the certified one, and what sampling sees."""
    figure = new_figure(WIDTH, 3)
    # The paper's errors are so far below the others that they need a scale of their own.
    panels = figure.subplots(1, 3)
    for axes, design in zip(panels, ("paper", "tight", "lean"), strict=True):
        keys = "claimed", "upper", f"sampled_{SAMPLES[-1]}"
        claimed, certified, sampled = _select(tables["errors"], *keys, design=design)
        axes.loglog(claimed, claimed, label="claimed", **_DESIGNS["formula"])
        axes.loglog(claimed, certified, label="certified", color=style.BLUE, marker="o")
        label = f"worst of {SAMPLES[-1]:,} samples"
        axes.loglog(claimed, sampled, "x", label=label, color=style.VERMILION, zorder=4)
        axes.set(xlabel="claimed error", title=design)
        axes.grid()
        axes.minorticks_off()
    panels[2].sharey(panels[1])
    panels[0].set_ylabel("error")
    _legend(figure, panels[0], 3)
    return figure


@look()
def circle(tables: Tables) -> Figure:
    """The signed error around the unit circle."""
    figure = new_figure(WIDTH, 3.8)
    panels = figure.subplots(2, sharex=True, sharey=True)
    for axes, design in zip(panels, ("paper", "lean"), strict=True):
        keys = "degrees", "error", "upper", "neurons"
        degrees, error, upper, neurons = _select(tables["circle"], *keys, design=design)
        axes.axhline(0, color=style.GREY, linewidth=0.6)
        axes.plot(degrees, error, color=style.BLUE, label="the network")
        for side, label in ((1, "± certified error"), (-1, None)):
            axes.axhline(side * upper[0], color=style.INK, linestyle=":", linewidth=1, label=label)
        title = f"{design}: {neurons[0]:.0f} neurons, error at most {decimal_up(upper[0], 3)}"
        axes.set(title=title, ylabel="g(x) − ‖x‖")
    printed = math.cos(math.pi / 2**CIRCLE_FOLDS) - 1
    label = f"what Eq. 24 to 26 claim for {CIRCLE_FOLDS} folds"
    panels[0].axhline(printed, color=style.VERMILION, linestyle="--", linewidth=1.2, label=label)
    panels[1].set(xlabel="direction of x (degrees)", xlim=(0, 360), xticks=range(0, 361, 45))
    _legend(figure, panels[0], 3)
    return figure


@look()
def sampling(tables: Tables) -> Figure:
    """The share of the true worst error that random points find."""
    figure = new_figure(WIDTH, 3)
    axes = figure.subplots()
    d, certified = _select(tables["sampling"], "d", "upper")
    axes.axhline(100, label="the certificate", **_DESIGNS["formula"])
    for n, colour, marker in zip(SAMPLES[::-1], (style.BLUE, style.VERMILION), "os", strict=True):
        (sampled,) = _select(tables["sampling"], f"sampled_{n}")
        share = 100 * sampled / certified
        axes.semilogx(d, share, color=colour, marker=marker, label=f"{n:,} random points")
    axes.set_xticks(d, [f"{x:.0f}" for x in d])
    axes.set(xlabel="inputs d", ylabel="share of the worst error (%)", ylim=(0, 105))
    axes.minorticks_off()
    axes.grid()
    _legend(figure, axes, 3)
    return figure


_MARKS: dict[str, dict[str, Any]] = {
    "certified": {"marker": "o", "color": style.BLUE, "markerfacecolor": "none"},
    "undecided": {"marker": "s", "color": style.ORANGE},
    "refuted": {"marker": "X", "color": style.VERMILION, "markersize": 7},
}


def ratios(claims: Table) -> dict[str, list[tuple[float, str]]]:
    """For each bound, found ÷ claimed and the verdict, wherever a log axis can show them."""
    found: dict[str, list[tuple[float, str]]] = {}
    for row in claims.rows:
        if (row.get("ratio") or 0) > 0 and row["relation"] != "O":
            name = f"{row['claim']}: {row['quantity'].replace('_', ' ')}"
            name += "" if row["basis"] == "rigorous" else f" ({row['basis']})"
            found.setdefault(name, []).append((row["ratio"], row["verdict"]))
    return found


@look()
def slack(tables: Tables, name: str = "slack") -> Figure:
    """How near each instance in a `claim_table` comes to each of its bounds."""
    bounds = ratios(tables[name])
    figure = new_figure(WIDTH, 1.1 + 0.19 * len(bounds))
    axes = figure.subplots()
    for i, points in enumerate(bounds.values()):
        for ratio, verdict in points:
            axes.semilogx(ratio, i, **_MARKS[verdict])
    axes.axvline(1, **_DESIGNS["formula"])
    names = [one_line(x if len(x) <= 48 else f"{x[:28]}…{x[-19:]}") for x in bounds]
    axes.set_yticks(range(len(bounds)), names, parse_math=False)
    low, high = axes.get_xlim()
    axes.set(
        xlabel="found ÷ claimed",
        xlim=(min(low, 0.09), max(high, 1.5)),
        ylim=(len(bounds) - 0.5, -0.5),
    )
    axes.minorticks_off()
    axes.grid()
    seen = {verdict for points in bounds.values() for _, verdict in points}
    handles = [
        Line2D([], [], linestyle="", label=v, **mark) for v, mark in _MARKS.items() if v in seen
    ]
    handles.append(Line2D([], [], label="the claimed bound", **_DESIGNS["formula"]))
    figure.legend(handles=handles, loc="outside upper center", ncols=len(handles))
    return figure


def designs(tables: Tables) -> Figure:
    return plots.figure(tables["product"].rows, tables["product-depths"].rows, "neurons")


FROM_TABLES = {f.__name__: f for f in (slack, sizes, plane, errors, circle, sampling, designs)}
