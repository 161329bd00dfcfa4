"""The paper's Figure 5: error after each epoch, one panel a data set."""

import math
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from foldproof.display.style import BLUE, GREEN, INK, PURPLE, VERMILION, look, new_figure

_NETWORKS = {"rbf": (GREEN, "s"), "paper": (VERMILION, "^"), "ours": (BLUE, "o")}
_SVMS = {"svm": (INK, "--"), "laplacian": (PURPLE, "-.")}


@look()
def figure5(runs: dict[str, dict[str, Any]], titles: dict[str, str]) -> Figure:
    """One split of each set. Test error is solid and training error dotted."""
    across = min(len(runs), 4)
    down = math.ceil(len(runs) / across)
    figure = new_figure(max(3.1 * across, 6.5), 3 * down + 0.8)
    for place, (name, run) in enumerate(runs.items(), start=1):
        axes = figure.add_subplot(down, across, place)
        # The untrained RBF network is the SVM, measured on the same rows as the curves.
        levels = {"svm": run["rbf"]["test_curve"][0], "laplacian": run["laplacian"]["error"]}
        for method, (colour, style) in _SVMS.items():
            axes.axhline(100 * levels[method], c=colour, ls=style, lw=1.2, label=titles[method])
        epochs = max(len(run[method]["test_curve"]) for method in _NETWORKS)
        for method, (colour, marker) in _NETWORKS.items():
            curves = 100 * np.array([run[method]["test_curve"], run[method]["train_curve"]])
            rest = (epochs - curves.shape[1]) * run[method]["status"].startswith("kept")
            test, train = np.pad(curves, [(0, 0), (0, rest)], mode="edge")
            axes.plot(test, color=colour, marker=marker, markevery=5, ms=4, label=titles[method])
            axes.plot(train, color=colour, linestyle=":", linewidth=1.2)
        axes.set(title=name, xlabel="epoch", ylabel="error, %", ylim=(0, None))
        # Early spikes would flatten the differences that remain at the end.
        ends = [np.asarray(line.get_ydata())[-1] for line in axes.lines]
        axes.set_ylim(top=min(axes.get_ylim()[1], 1.5 * max(ends) + 0.1))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    training = Line2D([], [], color="grey", linestyle=":", label="on training rows")
    handles = [*figure.axes[0].get_legend_handles_labels()[0], training]
    figure.legend(handles=handles, loc="outside lower center", ncols=6 if across > 3 else 3)
    return figure
