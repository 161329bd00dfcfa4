"""The look that all our figures share, and saving them so that equal figures give equal bytes.

Nothing here uses pyplot or a backend, and the caller's Matplotlib settings are left as they were.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from foldproof.arguments import one_of
from foldproof.files import AnyPath, replacing

WIDTH = 7.2
"""Inches: the width of a printed page, so that the type of a figure keeps its size there."""

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PURPLE, SKY = "#CC79A7", "#56B4E9"
INK, GREY, FAINT = "#1A1A1A", "#6E6E6E", "#E3E3E3"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, INK)
MARKERS = "os^Dv<>"
"""One for each colour of the palette, so that lines also differ when printed in grey."""

# Dates and version numbers would make each saved file differ from the last.
_METADATA: dict[str, dict[str, Any]] = {
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None, "Creator": None, "Producer": None},
    "png": {"Software": None},
}
FORMATS = tuple(_METADATA)

_SETTINGS = {
    "axes.edgecolor": GREY,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9.5,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "image.cmap": "cividis",
    "legend.frameon": False,
    "lines.linewidth": 1.6,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.hashsalt": "foldproof",
    "text.color": INK,
}


@contextmanager
def look() -> Iterator[None]:
    """Draw in our style, whatever the user's settings. `@look()` decorates a function too."""
    with matplotlib.style.context(["default", _SETTINGS]):
        yield


class _Figure(Figure):
    def _repr_png_(self) -> bytes:
        # Jupyter shows a plain Figure only after pyplot has been used.
        return render(self, "png", dpi=110)


def new_figure(width: float, height: float) -> Figure:
    """An empty figure, in inches, that lays itself out. Call it inside `look()`."""
    return _Figure(figsize=(width, height), layout="constrained")


def render(figure: Figure, format: str, *, dpi: int = 200) -> bytes:
    """A figure as the contents of an SVG, PDF or PNG file."""
    metadata = _METADATA[one_of("figure format", format, FORMATS)]
    file = BytesIO()
    with look():
        figure.savefig(file, format=format, dpi=dpi, metadata=metadata)
    return file.getvalue()


def figure_format(path: AnyPath) -> str:
    return one_of("figure format", Path(path).suffix.lower().removeprefix("."), FORMATS)


def save_figure(figure: Figure, path: AnyPath, *, dpi: int = 200) -> None:
    """Write a figure in the format that the suffix names: .svg, .pdf or .png."""
    contents = render(figure, figure_format(path), dpi=dpi)
    with replacing(path) as file:
        file.write(contents)
