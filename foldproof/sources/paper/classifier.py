"""Findings on Section 4: the decision functions, the loss, and the table of data sets."""

from collections.abc import Sequence
from typing import Any

import sympy
from sympy import Matrix, Rational, exp, log

from foldproof import Verdict, drkn
from foldproof.claims import Argument, Evidence, Theorem
from foldproof.proofs import INDEX as i
from foldproof.proofs import Step, define, facts, induction, next_turn, show, unfolded


def _gaussian(x: int, y: int) -> Rational:
    """The kernel with γ = log 2, which is rational at whole numbers."""
    return Rational(1, 2 ** ((x - y) ** 2))


def _svm(points: Sequence[int], labels: Sequence[int]) -> tuple[list[Rational], Rational]:
    """α and b that put every point on the margin, with Σα = 0."""
    rows = [[_gaussian(x, y) for y in points] + [1] for x in points]
    *alphas, intercept = Matrix([*rows, [1] * len(points) + [0]]).solve(Matrix([*labels, 0]))
    return alphas, intercept


def _intercept() -> Evidence:
    points, labels = (0, 1, 2), (1, -1, -1)
    alphas, intercept = _svm(points, labels)
    # Then all the optimality conditions hold, so this is the SVM for every C ≥ max |α|.
    optimal = all(alpha * label > 0 for alpha, label in zip(alphas, labels, strict=True))
    for x in sorted(range(-4, 7), key=abs):
        score = sum(alpha * _gaussian(x, y) for alpha, y in zip(alphas, points, strict=True))
        if optimal and score * (score + intercept) < 0:
            return Evidence(
                Verdict.REFUTED,
                f"an SVM on three points scores {float(score + intercept):.4f} at x = {x}, but "
                f"{float(score):.4f} without its intercept, so the label changes",
                witness={
                    "kernel": "2^(−(x − y)²)", "points": points, "labels": labels,
                    "alphas": [*map(str, alphas)], "intercept": str(intercept), "x": x,
                },
                notes=[
                    "One class against the rest has the opposite score, and tanh keeps the order.",
                    "How many labels change on real data is not computed here; it needs the data.",
                ],
            )  # fmt: skip
    return Evidence(Verdict.UNDECIDED, "no label changes in the example")


def _loss() -> list[Step]:
    """z is the score of the true class, and x(0), …, x(C − 2) are those of the others."""
    z, t, before = sympy.symbols("z t before", real=True)
    classes = sympy.Symbol("C", integer=True, positive=True)

    def term(score: Any) -> Any:
        return exp((1 + sympy.tanh(score)) / 2 - (1 + sympy.tanh(z)) / 2)

    def others(count: Any) -> Any:
        following = before + term(facts.x(i))
        return define("S", {z: z}, [0], [following], {before: (0, [z])}, (i, count))[0]

    by = [facts.TANH.at(t=t), facts.TANH.at(t=z), facts.EXP_RISES.at(s=-1, t=term(t).args[0])]
    each = show(term(t) >= exp(-1), by=by)
    by = [next_turn(others(i)), each.at(t=facts.x(i))]
    total = induction(i, others(i) >= i * exp(-1), base=[unfolded(others(i))], by=by)
    least, rest = 1 + (classes - 1) * exp(-1), 1 + others(classes - 1)
    by = [total.at({i: classes - 1}), facts.LOG_RISES.at(s=least, t=rest)]
    return [show(log(rest) >= log(least), by=by, name="the loss")]


def _floors() -> str:
    floors = ", ".join(f"{float(log(1 + (c - 1) / sympy.E)):.3f} for C = {c}" for c in (2, 7))
    return f"The loss stays above {floors}."


def _table(data_dir: str = "") -> Evidence:
    wrong: dict[str, str] = {}
    for name, data in drkn.PAPER_SETS.items():
        printed = data.printed
        counted = drkn.count_files(name, data_dir) if data_dir else data.counted
        assert printed is not None
        total, share = printed.train + printed.test, printed.train / (printed.train + printed.test)
        pairs = {"features": (printed.features, counted.features)}
        if data.published_split:
            pairs["training rows"] = printed.train, counted.train
            pairs["test rows"] = printed.test, counted.test
        else:
            # The paper draws a sample of covtype, so no file bears on its number of rows.
            pairs["rows"] = total, total if name == "covtype" else counted.train + counted.test
            pairs["% for training"] = round(100 * share), 70
        for what, (theirs, ours) in pairs.items():
            if theirs != ours:
                basis = "its own rule" if "%" in what else "count"
                wrong[f"{name} {what}"] = f"{theirs} in the paper, but {ours} by {basis}"
    counts = "the counts of the files" if data_dir else "the recorded counts"
    return Evidence(
        Verdict.REFUTED if wrong else Verdict.UNDECIDED,
        f"{len(wrong)} entries differ from {counts} or from the paper's 70/30 rule",
        witness=wrong,
        notes=["The training share follows from the table alone."],
        caveats=[] if data_dir else ["the counts are recorded ones; --data-dir counts the files"],
    )


FINDINGS = (
    Argument(
        "eq-3-intercept",
        "Eq. 3 is the SVM's decision function",
        run=_intercept,
        about="construction",
        source="Eq. 3",
        printed="The decision function of the SVM is f(X) = arg max_c Σ α_(c,i)·K(V_(c,i), X)",
        truth="Each class's score also has an intercept",
    ),
    Theorem(
        "eq-4-loss",
        "Softmax over Eq. 4's squashed outputs cannot bring the loss under log(1 + (C − 1)/e)",
        steps=_loss,
        figures=_floors,
        about="construction",
        source="Eq. 4",
        printed="Cross-entropy softmax loss",
        reading="the softmax takes ½ + ½·tanh(score)",
    ),
    Argument(
        "table-1",
        "Table 1 gives the features and rows of the eight data sets",
        run=_table,
        source="Table 1",
        printed="Dims, training and test rows; a set with no published split is split 70/30",
        truth="Some entries are misprints, or count the label as a feature",
    ),
)
