"""After Bakaev, Brunck, Hertrich, Stade and Yehudayoff: the largest of five in two layers."""

from typing import Any

import numpy as np

import foldproof as fp
from foldproof.claims import Citation
from foldproof.sources._pieces import after, chain, entry


def maximum_of_five() -> Any:
    """Twice the maximum is a signed sum of nine maxima, each of two terms that one layer makes.

    Every maximum is taken as max(a, b) = b + (a − b)₊, so equal differences share a neuron.
    """
    across = [(i, j) for i in (0, 1) for j in (2, 3)]
    x, unit = np.eye(5), np.eye(16)  # a term is a vector over the 5 inputs and the 11 hinges
    hinges = [2 * x[4] - x[i] - x[j] for i, j in [(0, 1), (2, 3), *across]]
    hinges += [x[i] - x[j] for i, j in across] + [x[0] + x[1] - x[2] - x[3]]
    hinge = iter(unit[5:])
    low, high, *fifth = (unit[i] + unit[j] + next(hinge) for i, j in [(0, 1), (2, 3), *across])
    pair = {(i, j): unit[j] + next(hinge) for i, j in across}
    halves = unit[2] + unit[3] + next(hinge)

    terms = [(low, pair[i, 2] + pair[i, 3]) for i in (0, 1)]
    terms += [(high, pair[0, j] + pair[1, j]) for j in (2, 3)] + [(low, unit[2] + unit[3])]
    terms += [(larger, halves) for larger in fifth]
    signs = [0.5] * 5 + [-0.5] * 4
    rest = sum(sign * b for sign, (_, b) in zip(signs, terms, strict=True))
    return chain(
        fp.relu(np.vstack([-x, x, *hinges])),
        fp.affine(np.hstack([-unit[:, :5], unit])),
        fp.relu(np.vstack([*(a - b for a, b in terms), rest, -rest])),
        fp.affine([[*signs, 1, -1]]),
    )


SOURCE = after(
    "bakaev",
    Citation(["Bakaev, Egor", "Brunck, Florestan", "Hertrich, Christoph", "Stade, Jack",
              "Yehudayoff, Amir"],
             "Better neural network expressivity: subdividing the simplex", 2025,
             "arXiv:2505.14338"),
    entry(
        "bakaev-2025-max", "The largest of five numbers, exactly, in two layers",
        build=maximum_of_five, target="max", domain=fp.Space(),
        bounds={"error": 0, "layers": 2, "neurons": 32},
    ),
    tables={"max": fp.Design("bakaev-2025-max")},
)  # fmt: skip
