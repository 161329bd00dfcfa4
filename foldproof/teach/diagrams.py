"""Wiring diagrams, read from the weights: one fold, the tree, and the DRKN. And saving them."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.typing import ColorType

from foldproof.arguments import Real, whole
from foldproof.constructions import build
from foldproof.display.style import (
    BLUE,
    FORMATS,
    GREEN,
    GREY,
    INK,
    PURPLE,
    VERMILION,
    look,
    new_figure,
    save_figure,
)
from foldproof.errors import InputError
from foldproof.files import AnyPath, make_folder
from foldproof.network import Network
from foldproof.teach import anatomy
from foldproof.teach.folding import FRONT, folding_figure, save_animation

if TYPE_CHECKING:
    from foldproof.drkn import Model

Place = tuple[float, float]

_NEURONS = {"$v_+$": BLUE, "$v_-$": VERMILION, "$u_+$": GREEN, "$u_-$": PURPLE}
"""The lesson's names for the paper's x₊, x₋, y₊ and y₋: v is across the line, and u along it."""
MOST_TREE_INPUTS, MOST_DRKN_INPUTS, SHOWN_CENTRES = 32, 8, 3


@look()
def fold_figure(angle: Real = 30) -> Figure:
    """Lemma 2's network for the line at `angle` degrees, with its weights: the paper's Figure 2."""
    into, out_of = (x.weights.toarray() for x in build("fold", angle=angle).layers)
    figure, axes = _canvas(9, 4.8, (-0.4, 8.4), (-0.95, 3.9))
    for i, (name, colour) in enumerate(_NEURONS.items()):
        neuron = (4.0, 3.3 - 1.2 * i)
        for j, y in enumerate((2.7, 0.3)):
            for end, weight in (((0.0, y), into[i, j]), ((8.0, y), out_of[j, i])):
                if weight:
                    _wire(axes, end, neuron, colour, f"{weight:.2f}", share=0.77)
        _node(axes, neuron, name, "circle", edge=colour, size=16)
    for name, y in zip("xy", (2.7, 0.3), strict=True):
        _node(axes, (0, y), f"${name}$", "circle", size=16)
        _node(axes, (8, y), f"${name}$′", "circle", size=16)
    for x, text in ((0, "inputs"), (4, "ReLU units"), (8, "sum units")):
        axes.text(x, -0.9, text, ha="center", color=GREY, size=12)
    lx, ly = into[2]
    axes.set_title(anatomy.signed(f"The fold about the line through ({lx:.2f}, {ly:.2f})"), size=13)
    return figure


@look()
def tree_figure(d: int = 8, folds: int = 5) -> Figure:
    """Lemma 4's tree on d inputs: the paper's Figure 3. A dashed box is a value that waits."""
    inputs = whole(d, "d", 2, MOST_TREE_INPUTS)
    network = build("norm", d=inputs, folds=whole(folds, "folds", 2, 64))
    depth = len(anatomy.levels(network))
    figure, axes = _canvas(
        max(5.5, 0.85 * inputs), 1.5 + depth, (-0.6, inputs - 0.4), (-depth - 1.2, 0.4)
    )
    leaves = [(float(i), 0.0) for i in range(inputs)]
    for i, leaf in enumerate(leaves, start=1):
        _node(axes, leaf, f"$x_{{{i}}}$", "circle")
    root = _tree(axes, network, leaves, [f"{folds} folds"] * depth)
    end = (root[0], root[1] - 0.9)
    _wire(axes, root, end)
    _node(axes, end, "$g(x)$ ≈ ‖$x$‖", "square", edge="none", size=13)
    size = network.size
    axes.set_title(f"d = {inputs}: {size.neurons:,} neurons in {size.layers} layers", size=13)
    return figure


@look()
def drkn_figure(model: Model | None = None) -> Figure:
    """The score of one class in a DRKN: the paper's Figure 4. Equal labels share their weights.

    Given a fitted classifier's `model_`, it shows that kernel, with the three centres that weigh
    most in the last class. Otherwise the kernel is Theorem 1's Gaussian network on 4 inputs.
    """
    if model is None:
        kernel = build("radial", d=4, error=0.05, profile="gaussian", design="tight")
        weights = [rf"$\alpha_{i + 1}$" for i in range(SHOWN_CENTRES)]
        title = "One kernel network, used once for each support vector"
    elif not hasattr(model, "kernel_network"):
        raise InputError(f"a {type(model).__name__} is no DRKN model; give the classifier's model_")
    else:
        kernel, alphas = model.kernel_network(), model.coefficients[:, -1]
        weights = [f"{x:.3g}" for x in alphas[np.argsort(-np.abs(alphas))[:SHOWN_CENTRES]]]
        title = f"The {len(weights)} heaviest of {len(alphas):,} centres"
    d = whole(kernel.inputs, "features", 2, MOST_DRKN_INPUTS)
    depth, stride = len(anatomy.levels(kernel)), d + 0.5
    span = stride * (len(weights) - 1) + d - 1
    figure, axes = _canvas(
        max(7, 0.85 * (span + 1)), depth + 4, (-0.7, span + 0.7), (-depth - 2.7, 1.9)
    )
    inputs = [(span / 2 + 1.5 * (j - (d - 1) / 2), 1.5) for j in range(d)]
    total = (span / 2, -depth - 2.3)
    for i, weight in enumerate(weights):
        leaves = [(stride * i + j, 0.0) for j in range(d)]
        for j, (source, leaf) in enumerate(zip(inputs, leaves, strict=True), start=1):
            _wire(axes, source, leaf, "#B9B9B9")
            _node(axes, leaf, f"$V_{{{i + 1}{j}}} - x_{j}$", "round", size=9.5)
        root = _tree(axes, kernel, leaves, [f"block {name}" for name in "ABC"[:depth]])
        profile = (root[0], root[1] - 1)
        _wire(axes, root, profile)
        _node(axes, profile, f"profile, {kernel.layers[-2].outputs} knots", "round", edge=BLUE)
        _wire(axes, profile, total, INK, weight, share=0.52)
    for j, place in enumerate(inputs, start=1):
        _node(axes, place, f"$x_{j}$", "circle")
    _node(axes, total, r"score $= b + \Sigma$", "round", size=13)
    axes.set_title(f"{title} ({kernel.size.neurons:,} neurons each)", size=13)
    return figure


def save_figures(directory: AnyPath) -> list[Path]:
    """Write the four figures as SVG, PDF and PNG, and folding.gif. Returns the files."""
    folder = make_folder(directory)
    saved = []
    for draw in (folding_figure, fold_figure, tree_figure, drkn_figure):
        figure, name = draw(), draw.__name__.removesuffix("_figure")
        for suffix in FORMATS:
            saved.append(folder / f"{name}.{suffix}")
            save_figure(figure, saved[-1])
    save_animation(folder / "folding.gif")
    return [*saved, folder / "folding.gif"]


def _tree(axes: Axes, network: Network, leaves: Sequence[Place], labels: Sequence[str]) -> Place:
    """Hang the network's blocks below its leaves, and return the place of the root."""
    row = leaves
    for level, label in zip(anatomy.levels(network), labels, strict=True):
        groups = [[row[child] for child in children] for children in level.children]
        row = [(sum(x for x, _ in group) / len(group), group[0][1] - 1) for group in groups]
        for group, place in zip(groups, row, strict=True):
            for child in group:
                _wire(axes, child, place)
            if len(group) == 2:
                _node(axes, place, label, "round", fill=FRONT)
            else:
                _node(axes, place, "waits", "round", edge=GREY, line="--")
    return row[0]


def _canvas(width: float, height: float, xs: Place, ys: Place) -> tuple[Figure, Axes]:
    figure = new_figure(width, height)
    axes = figure.add_subplot(xlim=xs, ylim=ys)
    axes.set_axis_off()
    return figure, axes


def _node(
    axes: Axes,
    place: Place,
    text: str,
    shape: str,
    *,
    edge: ColorType = INK,
    fill: ColorType = "white",
    line: str = "-",
    size: float = 12,
) -> None:
    box = {"boxstyle": f"{shape},pad=0.35", "fc": fill, "ec": edge, "ls": line, "lw": 1.4}
    axes.text(*place, text, ha="center", va="center", size=size, bbox=box, zorder=3)


def _wire(
    axes: Axes, a: Place, b: Place, colour: ColorType = GREY, label: str = "", share: float = 0.5
) -> None:
    axes.plot(*zip(a, b, strict=True), color=colour, linewidth=1.3, zorder=1)
    if label:
        x, y = (start + share * (end - start) for start, end in zip(a, b, strict=True))
        box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none"}
        axes.text(
            x, y, anatomy.signed(label), ha="center", va="center", size=11, color=colour, bbox=box
        )
