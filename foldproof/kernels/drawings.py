"""Pictures of an expansion and of XOR."""

from __future__ import annotations

from typing import Any

import numpy as np
import sympy
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from foldproof.display.formulas import latex
from foldproof.display.style import BLUE, GREEN, PALETTE, PURPLE, VERMILION, look, new_figure


@look()
def expansion_figure(expansion: Any) -> Figure:
    """See `Expansion.figure`."""
    figure = new_figure(11, 3.5)
    spectrum, curves, errors = figure.subplots(1, 3)
    figure.suptitle(f"{expansion.kernel[:90]},  {expansion.measure}", parse_math=False)
    values = expansion.eigenvalues
    j = np.arange(1, len(values) + 1)

    for sign, marker, colour, label in ((1, "o", BLUE, "λ > 0"), (-1, "v", VERMILION, "λ < 0")):
        if (chosen := sign * values > 0).any():
            spectrum.semilogy(j[chosen], sign * values[chosen], marker, color=colour, label=label)
    spectrum.set(title="Eigenvalues", xlabel="j", ylabel="|λ$_j$|", xlim=(0.5, len(j) + 0.5))

    x = np.linspace(expansion.span[0], expansion.span[1], 400)
    drawn = expansion.eigenfunctions(x).T[values != 0]
    for n, curve, colour in zip(j, drawn, PALETTE[:5], strict=False):
        curves.plot(x, curve, color=colour, label=f"φ$_{n}$")
    curves.set(title="Eigenfunctions", xlabel="x")

    if values.any():
        for error, style, colour, label in (
            (expansion.sampled_errors, "s-", VERMILION, "largest on a grid"),
            (expansion.l2_errors, "o-", BLUE, "L²"),
        ):
            errors.semilogy(
                np.where(error > 0, error, np.nan), style, color=colour, label=label, ms=4
            )
        for axes in (spectrum, errors):
            axes.legend(frameon=True)
        curves.legend(
            ncols=5, loc="lower center", fontsize="small", columnspacing=0.8, handlelength=1
        )
        curves.margins(y=0.15)
    errors.set(title="Error of the truncated expansion", xlabel="terms")
    for axes in (spectrum, errors):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


@look()
def xor_figure(xor: Any) -> Figure:
    """See `Xor.figure`."""
    figure = new_figure(11, 3.7)
    plane, lifted, shares = figure.subplots(1, 3)
    points, labels = np.array(xor.points), np.array(xor.labels)
    variables = sorted(xor.decision.free_symbols, key=str)

    grid = np.mgrid[-2:2:201j, -2:2:201j]
    values = sympy.lambdify(variables, xor.decision)(*grid)
    plane.contourf(*grid, values, [-np.inf, 0, np.inf], colors=[VERMILION, BLUE], alpha=0.12)
    plane.contour(*grid, values, [-1, 0, 1], colors="k", linestyles=["--", "-", "--"], linewidths=1)
    title = f"In the plane: $f(x) = {latex(xor.decision)}$"
    plane.set(title=title, xlabel="$x_1$", ylabel="$x_2$", xticks=[-1, 0, 1], yticks=[-1, 0, 1])

    # w lies along one feature, so that feature and any other show the whole margin.
    up = int(np.abs(np.array(xor.weights, dtype=float)).argmax())
    pair = xor.features[1], xor.features[up]
    images = np.array(sympy.lambdify(variables, pair)(*points.T)).T
    level = float(-xor.bias / xor.weights[up])
    for side, colour in ((-1, VERMILION), (1, BLUE)):
        way = side * np.sign(float(xor.weights[up]))
        lifted.axhspan(level, 2.5 * way, color=colour, alpha=0.12, linewidth=0)
        lifted.axhline(level + way * float(xor.margin), color="k", linestyle="--", linewidth=1)
        for axes, xy in ((plane, points), (lifted, images)):
            marker = "o" if side > 0 else "s"
            axes.plot(
                *xy[labels == side].T,
                marker,
                color=colour,
                ms=10,
                label=f"label {side:+}".replace("-", "−"),
            )
    lifted.axhline(level, color="k", linewidth=1, label="hyperplane")
    xlabel, ylabel = (f"${latex(feature)}$" for feature in pair)
    lifted.set(xlim=(-2.5, 2.5), ylim=(-2.5, 2.5), xlabel=xlabel, ylabel=ylabel)
    lifted.set_title(f"Lifted (2 of {len(xor.features)} features): margin ${latex(xor.margin)}$")
    lifted.legend(loc="upper center", ncols=3, frameon=True, fontsize="small", columnspacing=0.8)

    for curve, colour in zip(xor.cover, (GREEN, PURPLE), strict=True):
        name = f"{curve.features} features"
        shares.plot(
            curve.points, np.array(curve.formula, float), color=colour, label=f"{name}: formula"
        )
        shares.plot(curve.points, curve.measured, "o", color=colour, label=f"{name}: measured")
    shares.set(title="Cover's theorem", xlabel="points", ylabel="share of labellings separable")
    shares.set_xticks(xor.cover[0].points)
    shares.legend(fontsize="small")
    return figure
