"""A benchmark for neural network verifiers, in the VNN-COMP layout, with certified answers.

Each instance asks whether the norm network g reaches a threshold on a box. The box lies in
[−1, 1]^d and has exactly one corner c of length √d. If g(x) ≤ ρ‖x‖ everywhere, then

    g(c) ≤ max g ≤ ρ√d.

A threshold above the right side is never reached (unsat). One below the left is reached at c (sat).
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from fractions import Fraction
from itertools import product
from pathlib import Path
from typing import Any, Literal

import numpy as np
from flint import arb, ctx

from foldproof.arguments import Real, positive, whole
from foldproof.certificates import norm_ratio
from foldproof.constructions import build
from foldproof.display.formats import as_csv
from foldproof.errors import InputError, TooLargeError, require_extra
from foldproof.files import AnyPath, make_folder, replacing, write_text
from foldproof.network import Network, load
from foldproof.numbers.exact import (
    BITS,
    decimal_down,
    decimal_up,
    round_down,
    round_up,
)
from foldproof.properties.answers import plain

__all__ = ["Instance", "write_benchmark"]

MARGINS = Fraction(1, 10**4), Fraction(1, 2)
"""Below this range, float32 rounding and the tolerances of solvers could flip an answer."""
MAX_FOLDS = 24
"""Later folds are lost in the rounding of float32."""
MAX_INSTANCES = 10_000

Sides = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Instance:
    """One question and its answer. Paths are relative to the benchmark's folder."""

    onnx: str
    vnnlib: str
    answer: Literal["unsat", "sat"]
    """unsat: the network stays below the threshold on the box. sat: it reaches it."""
    d: int
    folds: int
    neurons: int
    margin: float
    """The threshold is at least this share of the maximum away from it."""
    threshold: float
    lower: float
    upper: float
    """The network's maximum on the box lies between `lower` and `upper`."""
    counterexample: str | None

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def write_benchmark(
    folder: AnyPath,
    *,
    d: Iterable[Real] = (2, 4, 8, 16, 64),
    folds: Iterable[Real] = (4, 6, 8),
    margins: Iterable[Real] = ("0.1", "0.01", "0.001"),
    time_limit: Real = 60,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> list[Instance]:
    """Write one true and one false instance for each d, number of folds and margin.

    `instances.csv` lists them in VNN-LIB 1, and `instances2.csv` in version 2. `seed` draws the
    boxes. `time_limit` is the timeout that the lists give to a verifier.
    """
    require_extra("onnx", "a VNN-LIB benchmark")
    from foldproof.network import onnx_writer

    seconds, seed = whole(time_limit, "time_limit"), whole(seed, "seed", least=0)
    shares = sorted({_margin(margin) for margin in margins}, reverse=True)
    sizes = list(product({whole(n, "d", least=2) for n in d}, {_folds(n) for n in folds}))
    if not 0 < 2 * len(sizes) * len(shares) <= MAX_INSTANCES:
        raise InputError(f"give values of d, folds and margin for 2 to {MAX_INSTANCES:,} instances")
    networks = {(n, k): build("norm", d=n, folds=k).astype("float32") for n, k in sorted(sizes)}
    for (n, k), network in networks.items():
        try:
            onnx_writer.check_size(network)
        except TooLargeError:
            raise TooLargeError(
                f"d={n} with {k} folds is too large for dense ONNX layers; use a smaller d"
            ) from None

    root = _prepared(Path(folder))
    instances: list[Instance] = []
    for done, ((n, k), network) in enumerate(networks.items(), start=1):
        with replacing(root / f"onnx/d{n}_folds{k}.onnx") as file:
            file.write(onnx_writer.encode(network, batch=1))
        instances += _write_questions(root, n, k, shares, seed)
        if progress:
            progress(done, len(networks))
    write_text(root / "answers.csv", as_csv(x.as_dict() for x in instances))
    listed = "".join(f"{x.onnx},{x.vnnlib},{seconds}\n" for x in instances)
    write_text(root / "instances.csv", listed)
    write_text(root / "instances2.csv", _in_version_2(listed))
    return instances


def reaches(sides: Sides, threshold: str, version: int = 1) -> str:
    """In VNN-LIB: some input in the box gives an output of at least the threshold."""
    lines, d = ["; Is there an X in this box with Y at or above the threshold?", ""], len(sides)
    if version == 1:
        inputs, output = [f"X_{i}" for i in range(d)], "Y_0"
        lines += [f"(declare-const {name} Real)" for name in (*inputs, output)]
    else:
        inputs, output = [f"X[0,{i}]" for i in range(d)], "Y[0,0]"
        lines += ["(vnnlib-version <2.0>)", "(declare-network g"]
        lines += [f"    (declare-input X float32 [1,{d}])", "    (declare-output Y float32 [1,1]))"]
    lines.append("")
    for x, (low, high) in zip(inputs, sides, strict=True):
        lines += [f"(assert (>= {x} {plain(low)}))", f"(assert (<= {x} {plain(high)}))"]
    return "\n".join([*lines, "", f"(assert (>= {output} {plain(threshold)}))", ""])


def _write_questions(
    root: Path, d: int, folds: int, margins: list[Fraction], seed: int
) -> Iterator[Instance]:
    onnx = f"onnx/d{d}_folds{folds}.onnx"
    network = load(root / onnx)  # the answers are about the file
    corner, sides = _box(d, np.random.default_rng([seed, d, folds]))
    lower, upper = _maximum(network, corner)
    for margin, sat in product(margins, (True, False)):
        threshold = (
            decimal_down(Fraction(lower) * (1 - margin))
            if sat
            else decimal_up(Fraction(upper) * (1 + margin))
        )
        # A name fixes the content, so a later run into the same folder spoils no earlier answer.
        name = f"d{d}_folds{folds}_seed{seed}_y{threshold}"
        vnnlib, example = f"vnnlib/{name}.vnnlib", f"counterexamples/{name}.counterexample"
        write_text(root / vnnlib, reaches(sides, threshold))
        write_text(root / _in_version_2(vnnlib), reaches(sides, threshold, version=2))
        if sat:
            write_text(root / example, _assignment(corner, lower))
        yield Instance(
            onnx, vnnlib, "sat" if sat else "unsat", d, folds, network.size.neurons,
            float(margin), float(threshold), lower, upper, example if sat else None,
        )  # fmt: skip


def _in_version_2(vnnlib: str) -> str:
    return vnnlib.replace("vnnlib/", "vnnlib2/")


def _box(d: int, rng: np.random.Generator) -> tuple[list[float], Sides]:
    """The far corner and the sides. An attack that climbs the gradient can stop at any corner."""
    corner = rng.choice([-1.0, 1.0], d)
    near = -corner * rng.integers(8, 13, d) / 16
    sides = zip(np.minimum(corner, near).tolist(), np.maximum(corner, near).tolist(), strict=True)
    return corner.tolist(), list(sides)


def _maximum(network: Network, corner: list[float]) -> tuple[float, float]:
    """Enclose the maximum on a box in [−1, 1]^d that has this corner."""
    with ctx.workprec(BITS):
        upper = round_up(arb(norm_ratio(network).upper) * arb(len(corner)).sqrt())
    lower = round_down(network.evaluate_exact(corner)[0])
    if not 0 < lower <= upper < math.inf:
        raise AssertionError("the corner contradicts the certificate; please report this")
    return lower, upper


def _assignment(point: list[float], output: float) -> str:
    pairs = [*(f"(X_{i} {x})" for i, x in enumerate(point)), f"(Y_0 {output})"]
    return "(" + "\n ".join(pairs) + ")\n"


def _margin(value: Real) -> Fraction:
    margin = positive(value, "margin")
    if not MARGINS[0] <= margin <= MARGINS[1]:
        raise InputError(f"margin={value} is out of range; keep it between 0.0001 and 0.5")
    return margin


def _folds(value: Real) -> int:
    folds = whole(value, "folds", least=3)
    if folds > MAX_FOLDS:
        raise InputError(f"folds={value} is finer than float32; use at most {MAX_FOLDS}")
    return folds


def _prepared(root: Path) -> Path:
    ours = (root / "answers.csv").exists(), (root / "counterexamples").is_dir()
    if (ours[0] or (root / "instances.csv").exists()) and not all(ours):
        raise InputError(f"{root} holds another benchmark's lists; choose another folder")
    for name in ("", "onnx", "vnnlib", "vnnlib2", "counterexamples"):
        make_folder(root / name)
    return root
