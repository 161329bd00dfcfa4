"""The tables, figure and findings of a reproduction, all computed from its stored results."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from foldproof.display import Column, Table
from foldproof.display.style import (
    BLUE,
    GREEN,
    INK,
    PURPLE,
    VERMILION,
    look,
    new_figure,
    save_figure,
)
from foldproof.drkn.reproduction.datasets import DATASETS, PAPER_SETS
from foldproof.drkn.training.descent import REFIT
from foldproof.files import write_text
from foldproof.network.core import Floats
from foldproof.numbers.exact import decimal_up

METHODS = {
    "svm": "SVM",
    "rbf": "RBF network",
    "paper": "DRKN, paper's recipe",
    "ours": "DRKN, ours",
    "laplacian": "Laplacian SVM",
    "trees": "Extra trees",
}
WHOLE = {"ours_whole": "ours", "trees_whole": "trees"}
"""The runs on all the training rows of a large set, and their methods."""
PAPER_TALLY = {"much better": 3, "moderately better": 2, "similar": 3, "worse": 0}
MUCH, MODERATE, NOISE = 0.15, 0.05, 0.5
"""The paper does not define its words. We take shares of the SVM's error, past NOISE points."""
_NETWORKS = {"rbf": (GREEN, "s"), "paper": (VERMILION, "^"), "ours": (BLUE, "o")}
_SVMS = {"svm": (INK, "--"), "laplacian": (PURPLE, "-.")}


@dataclass(frozen=True, eq=False, repr=False)
class Reproduction:
    """The content of results.json, and what follows from it."""

    stored: dict[str, Any]
    methods: tuple[str, ...] = tuple(METHODS)

    @property
    def runs(self) -> dict[str, list[dict[str, Any]]]:
        """For each set that has any, the splits on which all the methods have run."""
        sets = self.stored["sets"]
        runs = {
            name: [run for run in sets[name]["splits"].values() if set(run) >= set(self.methods)]
            for name in DATASETS
            if name in sets
        }
        return {name: splits for name, splits in runs.items() if splits}

    def values(self, name: str, method: str, key: str = "error") -> Floats:
        """One number for each split."""
        return np.array([run[method][key] for run in self.runs[name]], dtype=float)

    def change(self, name: str, method: str, key: str = "error") -> Floats:
        """The method's error minus the SVM's on each split, in points."""
        return 100 * (self.values(name, method, key) - self.values(name, "svm", key))

    def grade(self, name: str, method: str) -> str:
        """The method against the SVM, in the paper's words, on every split that has both."""
        pair = replace(self, methods=("svm", method))
        gain, svm = -pair.change(name, method).mean(), 100 * pair.values(name, "svm").mean()
        if abs(gain) < max(NOISE, MODERATE * svm):
            return "similar"
        return "worse" if gain < 0 else "much better" if gain >= MUCH * svm else "moderately better"

    def grades(self, method: str) -> dict[str, str]:
        """The grade on each of the paper's sets that the method has run."""
        names = replace(self, methods=("svm", method)).runs
        return {name: self.grade(name, method) for name in names if name in PAPER_SETS}

    def tally(self, method: str) -> dict[str, int]:
        return {grade: [*self.grades(method).values()].count(grade) for grade in PAPER_TALLY}

    def against_svms(self, name: str) -> tuple[str, Floats, str]:
        """The better SVM, our error minus its error on each split, and whether that is noise."""
        rival = min("svm", "laplacian", key=lambda method: self.values(name, method).mean())
        gaps = self.change(name, "ours") - self.change(name, rival)
        if len(gaps) > 1:
            error = gaps.std(ddof=1) / np.sqrt(len(gaps))
        else:  # as if the two methods erred independently, which overstates the noise
            shares = np.array([self.values(name, method)[0] for method in ("ours", rival)])
            error = 100 * np.sqrt(shares @ (1 - shares) / self.values(name, "svm", "test")[0])
        level = abs(gaps.mean()) <= max(NOISE, 2 * error)
        return rival, gaps, "level" if level else "ahead" if gaps.mean() < 0 else "behind"

    def as_dict(self) -> dict[str, Any]:
        sets = {
            name: {
                "mean_errors": {m: float(self.values(name, m).mean()) for m in METHODS},
                "against_svms": self.against_svms(name)[2],
                "grade": self.grade(name, "ours"),
                **self.stored["sets"][name],
            }
            for name in self.runs
        }
        tallies = {method: self.tally(method) for method in ("paper", "ours")}
        return {"settings": self.stored["settings"], "sets": sets, "tallies": tallies}

    def write(self, folder: Path) -> None:
        firsts = {name: runs[0] for name, runs in self.runs.items()}
        save_figure(figure5(firsts, METHODS), folder / "figure5.png", dpi=100)
        write_text(folder / "README.md", self.markdown())

    def _repr_markdown_(self) -> str:
        return repr(self)

    def __repr__(self) -> str:
        rows = [
            [name, len(runs), *(_spread(100 * self.values(name, m)) for m in self.methods)]
            for name, runs in self.runs.items()
        ]
        return _table(["Test error, %", "Splits", *(METHODS[m] for m in self.methods)], rows)

    def markdown(self) -> str:
        settings = self.stored["settings"]
        baselines = replace(self, methods=("svm", "rbf", "paper", "laplacian"))
        more = f" For the paper's, those are:\n\n{baselines}"
        page = Path(__file__).with_name("report.md").read_text("utf-8")
        return page.format(
            errors=self,
            changes=self._changes(),
            baselines="" if baselines.runs == self.runs else more,
            whole=self._whole(),
            claim=self._claim(),
            failures=self._failures(),
            start=self._start(),
            table1=baselines._table1(),
            credits="\n".join(f"- {name}: {DATASETS[name].credit}." for name in baselines.runs),
            much=MUCH,
            moderate=MODERATE,
            noise=NOISE,
            **settings,
        )

    def _changes(self) -> str:
        rows = []
        for name, runs in self.runs.items():
            rival, gaps, word = self.against_svms(name)
            kept = sum(run["ours"]["status"] in ("trained", REFIT) for run in runs)
            start = 100 * self.values(name, "ours", "start_error").mean()
            changes = _spread(gaps, "+"), word
            rows.append([name, METHODS[rival], *changes, f"{start:.2f}", f"{kept} of {len(runs)}"])
        head = ["Set", "Better SVM", "Ours minus it", "Ours is"]
        return _table([*head, "Error of our start, %", "Training kept"], rows)

    def _whole(self) -> str:
        rows = [
            [
                name,
                f"{run['ours_whole']['train']:,}",
                *(f"{100 * run[method]['error']:.2f}" for method in WHOLE),
                f"{run['ours_whole']['centres']:,}",
                run["ours_whole"]["status"],
                f"{run['ours_whole']['seconds']:.0f}",
            ]
            for name, (run, *_) in self.runs.items()
            if set(run) >= set(WHOLE)
        ]
        head = ["Test error, %", "Training rows", *(METHODS[m] for m in WHOLE.values())]
        table = _table([*head, "Our centres", "Our outcome", "Our CPU seconds"], rows)
        return table if rows else "No large set was run."

    def _claim(self) -> str:
        rows = [
            [METHODS[m]]
            + [
                ", ".join(n for n, its in self.grades(m).items() if its == g) or "none"
                for g in PAPER_TALLY
            ]
            for m in METHODS
            if m != "svm"
        ]
        table = _table(["Against the SVM", *map(str.capitalize, PAPER_TALLY)], rows)
        findings = []
        for method, whose in ("paper", "the paper's"), ("ours", "our"):
            tally = self.tally(method)
            if (run := sum(tally.values())) < len(PAPER_SETS):
                findings.append(f"- With {whose} recipe, {run} of eight sets are too few to say.")
                continue
            much, moderate, _, worse = tally.values()
            wanted, wanted_moderate, _, _ = PAPER_TALLY.values()
            stands = much >= wanted and much + moderate >= wanted + wanted_moderate and not worse
            counts = ", ".join(f"{count} {grade}" for grade, count in tally.items())
            verdict = "stands" if stands else "is not reproduced"
            findings.append(
                f"- With {whose} recipe it **{verdict}**: {counts}."
                if method == "paper"
                else f"- Our DRKN has another start, so it does not test that summary: {counts}."
            )
        return "\n".join([table, "", *findings])

    def _failures(self) -> str:
        failures = [
            f"{METHODS[method]} on {name} ({count} of {len(runs)} splits)"
            for method in METHODS
            for name, runs in replace(self, methods=(method,)).runs.items()
            if (count := sum(run[method].get("status") == "diverged" for run in runs))
        ]
        if not failures:
            return "No run diverged."
        return f"These runs diverged, and count with their last good model: {'; '.join(failures)}."

    def _start(self) -> str:
        def least(name: str, method: str, key: str) -> str:
            return f"{np.floor(1e4 * self.values(name, method, key).min() + 1e-6) / 100:.2f}"

        def most(name: str, key: str) -> str:
            return decimal_up(
                float(np.nan_to_num(self.values(name, "ours", key), nan=np.inf).max()), 2
            )

        rows = [
            [
                name,
                ", ".join(sorted({run["ours"]["kernel"].capitalize() for run in self.runs[name]})),
                f"{self.values(name, 'ours', 'centres').max():,.0f}",
                most(name, "kernel_error"),
                most(name, "score_bound"),
                least(name, "ours", "guaranteed"),
                least(name, "ours", "agreement"),
                least(name, "paper", "agreement"),
            ]
            for name in self.runs
        ]
        head = ["Worst split", "Kernel", "Centres in the end", "Kernel error ε", "Score bound"]
        return _table(
            [*head, "Guaranteed equal, %", "Equal, %", "Equal with the paper's start, %"], rows
        )

    def _table1(self) -> str:
        rows = []
        for name, runs in self.runs.items():
            dataset, entry = DATASETS[name], self.stored["sets"][name]
            counted = dataset.shape(entry["features"], entry["rows"])
            cells = [
                f"{ours:,}" + (f" (printed: {printed:,})" if printed != ours else "")
                for ours, printed in zip(counted, dataset.printed or counted, strict=True)
            ]
            sample = "" if sum(entry["rows"]) == sum(dataset.rows) else " (a sample)"
            rows.append(
                [name, f"{sum(entry['rows']):,}{sample}", *cells, f"{runs[0]['svm']['train']:,}"]
            )
        return _table(["Set", "Rows", "Features", "Training", "Test", "Trained on here"], rows)


def _spread(values: Floats, sign: str = "") -> str:
    mean = f"{values.mean():{sign}.2f}"
    return f"{mean} ± {values.std(ddof=1):.2f}" if len(values) > 1 else mean


def _table(head: list[str], rows: list[list[Any]]) -> str:
    columns = [Column(name) for name in head]
    return Table([list(map(str, row)) for row in rows], columns=columns).render("md").strip()


@look()
def figure5(runs: dict[str, dict[str, Any]], titles: dict[str, str]) -> Figure:
    """Figure 5, for one split of each set. Test error is solid and training error dotted."""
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
