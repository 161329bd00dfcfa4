"""The tables and findings of a reproduction, all computed from its stored results."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from foldproof.display import Column, Table
from foldproof.display.style import save_figure
from foldproof.drkn.reproduction.datasets import DATASETS, PAPER_SETS
from foldproof.drkn.reproduction.figure import figure5
from foldproof.drkn.training.descent import REFIT
from foldproof.files import replacing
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

    def meets_goal(self, name: str) -> bool:
        """Whether our DRKN is graded no worse than the Gaussian SVM."""
        return self.grade(name, "ours") != "worse"

    def as_dict(self) -> dict[str, Any]:
        sets = {
            name: {
                "mean_errors": {m: float(self.values(name, m).mean()) for m in METHODS},
                "against_svms": self.against_svms(name)[2],
                "meets_goal": self.meets_goal(name),
                **self.stored["sets"][name],
            }
            for name in self.runs
        }
        tallies = {method: self.tally(method) for method in ("paper", "ours")}
        return {"settings": self.stored["settings"], "sets": sets, "tallies": tallies}

    def write(self, folder: Path) -> None:
        firsts = {name: runs[0] for name, runs in self.runs.items()}
        save_figure(figure5(firsts, METHODS), folder / "figure5.png", dpi=100)
        with replacing(folder / "README.md") as file:
            file.write(self.markdown().encode())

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
        return _REPORT.format(
            errors=self,
            changes=self._changes(),
            baselines=f" For the paper's, those are:\n\n{baselines}"
            * (baselines.runs != self.runs),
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
            sample = " (a sample)" * (sum(entry["rows"]) != sum(dataset.rows))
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


_REPORT = """\
# DRKN on the paper's data

Section 4 of McCane and Szymanski, "Deep Radial Kernel Networks", run again. This page is written by
`foldproof drkn reproduce --max-rows {max_rows} --epochs {epochs} --trials {trials} --seed {seed}`
from [results.json](results.json).

## Test error

Mean ± standard deviation over the splits. "SVM" is the Gaussian one. Here every method has the same
rows, which for sensorless and covtype are {max_rows:,} of the training rows.

{errors}

Below, our DRKN is set against the better of the two SVMs on each split, in percentage points. It is
level unless the mean gap is over {noise} points and over two standard errors. Our start is the SVM
with learned feature scales, as a fold network. Training refits its profile and coefficients, and
then runs the epochs. Each part is kept only where held-out training rows favour it.

{changes}

{failures}

## The large sets, whole

{whole}

## "3 much better, 2 moderately, 3 similar"

That is the paper's summary, and it does not define the words. Here a change under {noise} points,
or under {moderate:.0%} of the SVM's error, is similar. A gain of {much:.0%} of that error or
more is much better. Each method is graded on all the splits that it has run.{baselines}

{claim}

A miss here does not refute the paper. It gives no learning rates, search ranges or network sizes,
its results are only a figure, it does not say that it keeps copies together, and it trains on far
more rows of sensorless and covtype.

## Figure 5

![Error after each epoch](figure5.png)

The first split of each set. Test error is solid. The curves are on at most 1,000 training and 1,000
test rows; the Laplacian line is on all test rows. They chose nothing. Ours is flat where it left
out the epochs, and early spikes may leave a panel at the top.

## The start against the SVM

ε is the certified distance of our untrained kernel from its SVM's, on all of ℝ^d. No score can
differ from that SVM's by more than ε·Σ|α|. The shares are of test rows that get the SVM's label.

{start}

## Table 1

Counted from the files, and split by the paper's rule: a published split if there is one, and else
70/30. Like the paper, we pool segmentation's two files and draw at most 100,000 rows of covtype.

{table1}

## Method

- Copies of a row stay on one side of every random split, and of every fold inside a method. That
  may move the 70/30 cut by a few rows. The wines have many copies, and a split that divides them
  gives far lower errors, since a method need only remember.
- Sensorless and covtype get one split, and all their test rows are used.
- svmguide1 and sat keep their published split, so there the seed varies only search and training.
- Features are standardised, and missing cells get the median, both from the training rows.
- Each SVM is one-vs-rest. C and γ come from {trials} random trials, with 3-fold cross-validation
  on at most 3,000 training rows. A trial drops out once it is three standard errors behind the
  leader. The Laplacian kernel is scikit-learn's, exp(−γ‖x − y‖₁).
- Our DRKN is `DRKNClassifier()`, as [the manual](../../docs/drkn.md) describes it. The RBF network
  and the paper's recipe start from the Gaussian SVM and always keep their {epochs} epochs. Extra
  trees are scikit-learn's, with 300 trees and no tuning.
- No run looks at its test rows, and the settings are the same for every set. Ours do come from
  trials on these sets. They were scored on parts of the training rows, and where a set is split at
  random, some of those are test rows of another split.
- The paper gives no learning rate. Its recipe takes the power of ten, from 0.0001 to 0.1, that
  lowers the training loss most in 30 steps, with the same warm-up and decay as ours, and moves
  the profile by the same shapes. It has no intercept, so a row far from every centre gets whichever
  class the profile's tail favours, and single splits can be far worse than the rest.
- Training magnifies rounding, so on another processor the paper's recipe gives other figures, and
  other splits can be the bad ones. The RBF network's figures also move, and ours hardly at all.

## Data

{credits}
"""
