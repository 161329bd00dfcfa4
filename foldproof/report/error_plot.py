"""A picture of a certificate: the error on lines, and in a plane, through its witness."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from foldproof.certificates import Certificate
from foldproof.display import style
from foldproof.errors import InputError
from foldproof.numbers.exact import decimal_up
from foldproof.numbers.interval import Floats

_MOST_LINES, _MOST_TRIED = 6, 24


@style.look()
def error_figure(certificate: Certificate) -> Figure:
    """Draw network − target along each input through the witness, and over the main two.

    The curves are float64 samples. Only the dashed bound is certified.
    """
    if certificate.measure != "error":
        raise InputError(f"the picture shows the error, not {certificate.measure}; leave one out")
    cut = _Slices(certificate)
    tried = np.argsort(-np.abs(cut.witness), kind="stable")[:_MOST_TRIED].tolist()
    lines = {i: cut.line(i) for i in tried if cut.sides[i, 0] < cut.sides[i, 1]} or {0: cut.line(0)}
    ranked = sorted(lines, key=lambda i: -np.ptp(np.nan_to_num(lines[i][1])))[:_MOST_LINES]

    panels = len(ranked) + (len(ranked) > 1)
    columns = 2 if panels == 4 else min(panels, 3)
    rows = math.ceil(panels / columns)
    figure = style.new_figure(style.WIDTH, 0.8 + 2.2 * rows)
    axes = [figure.add_subplot(rows, columns, n + 1) for n in range(panels)]
    peak = float(cut.at(cut.witness[None])[0])
    for n, (plot, i) in enumerate(zip(axes, sorted(ranked), strict=False)):
        plot.axhline(0, color=style.FAINT, zorder=0)
        plot.plot(*lines[i], label="network − target")
        if math.isfinite(certificate.upper):
            name = "bound" if certificate.assumptions else "certified bound"
            if certificate.as_deployed:
                name = "bound before rounding"
            dashed: dict[str, Any] = {"color": style.GREY, "linestyle": "--", "linewidth": 1}
            plot.axhline(
                certificate.upper, label=f"{name} ±{decimal_up(certificate.upper, 4)}", **dashed
            )
            plot.axhline(-certificate.upper, **dashed)
        plot.plot(cut.witness[i], peak, "o", color=style.VERMILION, label="witness", clip_on=False)
        plot.set(xlabel=f"x{i + 1}", ylabel="" if n % columns else "error")
    if len(ranked) > 1:
        _plane(figure, axes[-1], cut, *sorted(ranked[:2]))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    function = certificate.function
    short = function if len(function) <= 60 else f"{function[:60]}…"
    title = f"Error of output {certificate.output} against {short}"
    figure.suptitle(title, parse_math=False, fontsize="medium")
    return figure


def _plane(figure: Figure, plot: Any, cut: _Slices, i: int, j: int) -> None:
    u, v = np.meshgrid(*(np.linspace(lo, hi, 120) for lo, hi in cut.sides[[i, j]]))
    values = np.array([cut.moved({i: a, j: b}) for a, b in zip(u, v, strict=True)])
    top = np.abs(np.nan_to_num(values)).max() or 1
    mesh = plot.pcolormesh(u, v, values, cmap="RdBu_r", vmin=-top, vmax=top, rasterized=True)
    plot.plot(*cut.witness[[i, j]], "o", color=style.VERMILION, mec="white", clip_on=False)
    plot.set(xlabel=f"x{i + 1}", ylabel=f"x{j + 1}")
    figure.colorbar(mesh, ax=plot)


class _Slices:
    """The error where a few coordinates of the witness are moved. It is nan outside the domain."""

    def __init__(self, certificate: Certificate) -> None:
        self.at, self.domain = certificate.difference, certificate.domain
        self.witness = np.array(certificate.witness, dtype=float)
        sides = np.array(certificate.rounding_domain.sides_in(len(self.witness)), dtype=float)
        self.sides = np.stack(
            [np.minimum(sides[:, 0], self.witness), np.maximum(sides[:, 1], self.witness)], axis=1
        )

    def moved(self, coordinates: dict[int, Floats]) -> Floats:
        points = np.tile(self.witness, (len(next(iter(coordinates.values()))), 1))
        for i, values in coordinates.items():
            points[:, i] = values
        inside = np.isclose(self.domain.clamp(points), points, rtol=1e-12, atol=0).all(axis=1)
        return np.where(inside, self.at(points), np.nan)

    def line(self, i: int) -> tuple[Floats, Floats]:
        lo, hi = self.sides[i]
        # Points crowd round the witness, so that a narrow spike shows.
        near = self.witness[i] + np.outer([-1, 0, 1], (hi - lo) * np.geomspace(1e-12, 1e-2, 20))
        x = np.unique(np.append(np.linspace(lo, hi, 600), near).clip(lo, hi))
        return x, self.moved({i: x})
