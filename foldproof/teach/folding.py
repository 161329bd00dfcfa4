"""The disc closing into a wedge, as a row of pictures and as an animation."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from foldproof.arguments import whole
from foldproof.certificates import certify
from foldproof.constructions import build
from foldproof.display.style import BLUE, FAINT, GREY, INK, VERMILION, look, new_figure
from foldproof.errors import InputError
from foldproof.files import AnyPath, replacing
from foldproof.network import Network
from foldproof.network.core import Floats
from foldproof.numbers.exact import decimal_up
from foldproof.teach import anatomy

FRONT, BACK = "#F8E6BD", "#EDC36B"
"""The two sides of the folded sheet."""
MOST_FOLDS = 8
_POINT = np.array([-0.45, -0.7])
_FRAMES = 9


@look()
def folding_figure(folds: int = 4) -> Figure:
    """The disc before and after each of Lemma 3's folds, with one point followed through them.

    It shows what the paper's Figure 1 does. The darker half is the next to be turned over.
    """
    count = whole(folds, "folds", 1, MOST_FOLDS)
    figure = new_figure(2.1 * (count + 1), 2.5)
    point = _POINT
    networks = anatomy.fold_sequence(count + 1)
    for done, (axes, network) in enumerate(
        zip(figure.subplots(1, count + 1), networks, strict=True)
    ):
        _sheet(axes, network, done, point, turned=0, creased=done < count)
        axes.set_title(_caption(done), fontsize=12)
        point = network(point)
    return figure


def save_animation(path: AnyPath, folds: int = 5) -> None:
    """Write a GIF: the disc folds up, and the network's level set closes in on the circle."""
    count = whole(folds, "folds", 1, MOST_FOLDS)
    if Path(path).suffix.lower() != ".gif":
        raise InputError(f"the animation is a GIF, but the file is {path}; end its name in .gif")
    with replacing(path) as file, look():
        frames, durations = zip(*_frames(count), strict=True)
        # One palette for all frames lets the file store only what changes.
        sample = Image.fromarray(np.vstack([frames[3], frames[-_FRAMES], frames[-1]]))
        palette = sample.quantize(48, Image.Quantize.MAXCOVERAGE, kmeans=1)
        first, *rest = (
            Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE)
            for frame in frames
        )
        first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)


def _frames(count: int) -> Iterator[tuple[Floats, int]]:
    """Each picture, and its time on screen in milliseconds."""
    figure = Figure(figsize=(7.2, 3.6), dpi=100)
    canvas = FigureCanvasAgg(figure)
    left, right = (figure.add_axes((x, 0.01, 0.5, 0.86)) for x in (0.0, 0.5))
    point = _POINT
    for done, network in enumerate(anatomy.fold_sequence(count + 1)):
        right.clear()
        _level_set(right, done)
        for frame in range(_FRAMES if done < count else 1):
            for drawn in (*left.lines, *left.patches):
                drawn.remove()
            turned = (1 - np.cos(np.pi * frame / _FRAMES)) / 2
            _sheet(left, network, done, point, turned=turned, creased=done < count)
            left.set_title(_caption(done), fontsize=14)
            canvas.draw()
            pause = 2500 if done == count else 900
            yield np.array(canvas.buffer_rgba())[..., :3], 60 if frame else pause
        point = network(point)


def _sheet(
    axes: Axes, fold: Network, done: int, point: Floats, *, turned: float, creased: bool
) -> None:
    """The wedge after `done` folds. The next one, `fold`, is `turned` from 0 (flat) to 1 (done)."""

    def moved(points: Floats) -> Floats:
        return (1 - turned) * points + turned * fold(points)

    wedge = 2 * np.pi / 2**done
    _frame(axes)
    edge: dict[str, Any] = {"edgecolor": GREY, "linewidth": 0.8}
    if creased:
        axes.fill(*_sector(0, wedge / 2).T, facecolor=FRONT, **edge)
        axes.fill(*moved(_sector(wedge / 2, wedge)).T, facecolor=BACK, **edge)
        axes.plot(*np.outer([-1.15, 1.15], anatomy.along(fold)).T, "--", color=VERMILION)
    else:
        axes.fill(*_sector(0, wedge).T, facecolor=FRONT, **edge)
    axes.plot(*np.outer([0, 1], moved(point)).T, color=INK, linewidth=1.2)
    axes.plot(*moved(point), "o", color=INK, markersize=7)


def _level_set(axes: Axes, folds: int) -> None:
    """The disc with its creases, and the polygon on which the network gives 1."""
    _frame(axes)
    if not folds:
        axes.set_title("Where is the length 1?", fontsize=14)
    wedge = 2 * np.pi / 2**folds
    for i in range(2**folds):
        axes.fill(*_sector(i * wedge, (i + 1) * wedge).T, facecolor=(FRONT, BACK)[i % 2])
    axes.plot(*_arc(0, 2 * np.pi).T, color=GREY, linewidth=0.8)
    if folds:
        network, circle = build("norm", d=2, folds=folds), _arc(0, 2 * np.pi, 1024)
        values = network(circle)[:, None]
        axes.plot(*(circle / np.where(values > 0.1, values, np.nan)).T, color=BLUE, linewidth=2.5)
        error = decimal_up(certify(network).upper, 3)
        axes.set_title(f"{network.size.neurons} ReLUs: error ≤ {error}", fontsize=14)
        axes.text(0, -1.12, "where the network gives 1", color=BLUE, ha="center", va="top", size=11)


def _frame(axes: Axes) -> None:
    axes.plot(*_arc(0, 2 * np.pi).T, color=FAINT, linewidth=1, zorder=0)
    axes.set(xlim=(-1.2, 1.2), ylim=(-1.28, 1.12), aspect="equal")
    axes.set_axis_off()


def _caption(done: int) -> str:
    return f"{done} fold{'s' * (done > 1)}: {360 / 2**done:.4g}°" if done else "The unit disc"


def _arc(first: float, last: float, cells: int = 96) -> Floats:
    angles = np.linspace(first, last, cells + 1)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def _sector(first: float, last: float) -> Floats:
    return np.vstack([[0, 0], _arc(first, last)])
