"""A sheet of exercises for pen and paper, one for each idea. The library computes the answers."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foldproof import kernels
from foldproof.certificates import certify, count_pieces
from foldproof.constructions import build
from foldproof.display import escapes
from foldproof.display.formulas import prose
from foldproof.files import AnyPath, make_folder, write_text
from foldproof.network import Layer, Network
from foldproof.teach import square
from foldproof.teach.steps import enclosure
from foldproof.teach.templates import render
from foldproof.verdict import Verdict


class Exercise(NamedTuple):
    title: str
    question: str
    answer: str


def write_exercises(directory: AnyPath) -> list[Path]:
    """Write exercises.html to hand out, and answers.html for the lecturer. Returns the files."""
    folder = make_folder(directory)
    sheet = [Exercise(*map(_typeset, each())) for each in _EXERCISES]
    files = {folder / "exercises.html": False, folder / "answers.html": True}
    for path, answered in files.items():
        write_text(path, render("sheet.html", sheet=sheet, answered=answered))
    return list(files)


def _numbers(values: Iterable[float]) -> str:
    return ", ".join(f"{round(x, 9) + 0:.4g}" for x in values).replace("-", "−")


def _typeset(text: str) -> str:
    """HTML in which each formula between dollar signs has italic letters, and is never broken."""
    parts = [escapes.html(prose(part)) for part in text.split("$")]
    for i in range(1, len(parts), 2):
        letters = re.sub(r"(?<![a-zA-Z])[a-zA-Zℓθ](?![a-zA-Z])", r"<var>\g<0></var>", parts[i])
        parts[i] = f'<span class="formula">{letters}</span>'
    return "".join(parts)


def _crease() -> Exercise:
    network = Network([Layer.of([[1], [-1]], [-1, 1]), Layer.of([[1, 1]], [1], relu=False)])
    inputs = (-3, 0.5, 4)
    return Exercise(
        "Fold a line",
        f"Work out $1 + σ(x − 1) + σ(1 − x)$ at $x = {_numbers(inputs)}$. What does this network "
        "do?",
        f"It gives ${_numbers(network([[x] for x in inputs]))}$. It is $1 + |x − 1|$, a fold at 1.",
    )


def _fold() -> Exercise:
    degrees, point = 45, (1, 3)
    neurons, folded = build("fold", angle=degrees).activations(point)
    v, u = neurons[::2] - neurons[1::2]
    return Exercise(
        "Fold the plane",
        f"Let $ℓ = (cos {degrees}°, sin {degrees}°)$ and $m = (sin {degrees}°, −cos {degrees}°)$. "
        "A fold sends $p$ to $u ℓ + |v| m$, where $u = ℓ · p$ and $v = m · p$. Give its four "
        f"neurons $σ(v)$, $σ(−v)$, $σ(u)$ and $σ(−u)$ at $p = ({_numbers(point)})$, and the folded "
        "point.",
        f"Here $v = {_numbers([v])}$ and $u = {_numbers([u])}$, so the neurons are "
        f"${_numbers(neurons)}$. The point goes to $({_numbers(folded)})$.",
    )


def _folds_needed() -> Exercise:
    limit = "0.01"
    blocks = ((n, build("norm", d=2, folds=n)) for n in count(2))
    n, block = next(x for x in blocks if certify(x[1]).verdict(limit) == Verdict.CERTIFIED)
    return Exercise(
        "Count the folds",
        "A block of $n$ folds closes the unit disc into a wedge of angle $θ = π/2^(n−1)$ on the "
        "first axis, and gives the first coordinate as the length. How many folds keep the error "
        f"within {limit}? How many neurons is that?",
        f"{n} folds, or {block.size.neurons} neurons. The far edge of the wedge loses $1 − cos θ$, "
        f"which is {enclosure(certify(block))} here, and "
        f"{enclosure(certify(build('norm', d=2, folds=n - 1)))} with one fold fewer.",
    )


def _refutation() -> Exercise:
    n = 4
    block, printed, sides = build("norm", d=2, folds=n), 1 - math.cos(math.pi / 2**n), 2 ** (n - 1)
    found, edge = certify(block), (math.cos(math.pi / sides), math.sin(math.pi / sides))
    return Exercise(
        "Test a bound",
        f"Is it true that a block of {n} folds errs by at most $1 − cos(π/{2**n})$ on the unit "
        "disc? Prove it, or give a point that refutes it.",
        f"The bound is about {printed:.4g}, and is {found.verdict(printed)}. The wedge has the "
        f"angle $π/{sides}$, and at the end of its far edge, $({_numbers(edge)})$, the block gives "
        f"{_numbers([float(block(edge))])} for the length 1. This error is the worst: "
        f"{enclosure(found)}. The point $({_numbers(edge[::-1])})$ is as good, and so are both "
        f"with any signs, since all {sides} fold onto that spot. Any other point counts if its "
        "error is over the bound.",
    )


def _tree() -> Exercise:
    d, n = 16, 5
    tree, levels = build("norm", d=d, folds=n), (d - 1).bit_length()
    blocks = " + ".join(str(d >> level) for level in range(1, levels + 1))
    return Exercise(
        "Size a tree",
        f"Blocks of {n} folds pair up {d} coordinates, and then their lengths, until one number is "
        "left. How many neurons does the tree have? What is its worst error on the unit ball?",
        f"There are ${blocks} = {d - 1}$ blocks of {build('norm', d=2, folds=n).size.neurons} "
        f"neurons, or {tree.size.neurons} neurons. In the worst direction, each of the {levels} "
        f"levels multiplies the length by $cos θ$, with $θ = π/{2 ** (n - 1)}$. So the error is "
        f"$1 − cos^{levels} θ$, or {enclosure(certify(tree))}.",
    )


def _broken_line() -> Exercise:
    neurons = Layer.of([[1], [1]], [0, -0.5])
    knots = np.array([0.5, 1])
    weights = np.linalg.solve(Network([neurons])(knots[:, None]), knots**3)
    found = certify(Network([neurons, Layer.of([weights], relu=False)]), "x^3", domain=square.UNIT)
    return Exercise(
        "Draw a profile",
        "Choose $a$ and $b$ so that $a σ(r) + b σ(r − ½)$ equals $r³$ at $r = 0$, ½ and 1. What is "
        "its worst error on $[0, 1]$?",
        f"From $½ a = ⅛$ and $a + ½ b = 1$ comes $(a, b) = ({_numbers(weights)})$. The gap is "
        "widest on the second piece, where $r³$ has that piece's slope: $3r² = a + b$, or "
        f"$r = {float(found.witness[0]):.2f}$. There the error is {enclosure(found)}.",
    )


def _mercer() -> Exercise:
    points, c = np.array([[1, 0], [-1, 0], [0, 1], [0, -1]]) / 8, np.array([1, 1, -1, -1])
    value = c @ kernels.kernel("fold:3")(points) @ c
    verdict = kernels.check("fold:3", 2, at=points, coefficients=c).verdict
    return Exercise(
        "Check Mercer's condition",
        "Three folds give $g(z) = max(|z₁|, |z₂|)$ as the length. Let $k(x, y) = W(g(x − y))$, "
        "with $W(r) = (1 − r)⁴(4r + 1)$ for $r ≤ 1$ and 0 beyond. For points $p_1, …, p_n$, "
        "let $K$ be the matrix with $k(p_i, p_j)$ in row $i$ and column $j$. The condition is "
        "that $cᵀK c ≥ 0$ for all points and all vectors $c$. Work out $cᵀK c$ for $c_i = 1$ at "
        "$(±⅛, 0)$ and $c_i = −1$ at $(0, ±⅛)$. Does $k$ meet the condition?",
        "Opposite points are ¼ apart and have the same sign. Neighbours are ⅛ apart and have "
        f"different signs. So $cᵀK c = 4(1 + W(¼) − 2W(⅛))$, which is about {_numbers([value])}. "
        f"That is negative, so Mercer's condition is {verdict} for $k$.",
    )


def _square() -> Exercise:
    limit = "0.000001"
    certificates = ((m, square.certificate(m)) for m in count(1))
    m, found = next(x for x in certificates if x[1].verdict(limit) == Verdict.CERTIFIED)
    network = square.network(m)
    pieces = count_pieces(network, square.UNIT)
    return Exercise(
        "Square by folding",
        "A layer of 3 neurons takes $(t, s)$ to $(T, 4s − T)$, where $T = 2 min(t, 1 − t)$. Start "
        "from $(x, x)$ with $x$ in $[0, 1]$, and show that $s − 4^m x² = t − t²$ after $m$ layers. "
        f"How many layers bring $s/4^m$ within {limit} of $x²$? How many linear pieces has it "
        "then?",
        "On both halves of the tent, $T² = 4t² − 4t + 2T$. So the new $s + t² − t$ is 4 times the "
        "old one, and it starts as $x²$. As $t − t²$ is at most ¼, the worst error is "
        f"$1/4^(m+1)$. It takes {m} layers, or {network.size.neurons} neurons, for "
        f"{found.exact_upper}. Each layer doubles the pieces, so there are {pieces}; a single "
        "layer would need a neuron for every corner between them.",
    )


_EXERCISES = (_crease, _fold, _folds_needed, _refutation, _tree, _broken_line, _mercer, _square)
