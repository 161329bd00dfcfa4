"""Time the certifier beside HiGHS and Marabou. Exits with 1 if a target is missed.

    pip install '.[onnx]' maraboupy onnxruntime
    python scripts/benchmark_certify.py

All prove g(x) < 1.001·√d on [−1, 1]^d for the same float32 ONNX file. The peers are general, and
foldproof uses the tree structure. Each time is CPU time in a fresh process, with imports and the
reading of files left out. docs/benchmarks.md has the method and the figures.
"""

import argparse
import math
import os
import sys
import tempfile
from fractions import Fraction
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from big_m import Program
from timing import header, measured, row

from foldproof.certificates import certify, norm_ratio
from foldproof.constructions import build
from foldproof.network import Layer, Network, load, onnx_writer, save
from foldproof.report.vnnlib import reaches

LADDERS = {4: (4, 8, 16, 32, 64), 8: (2, 4, 8, 16)}
"""For each number of folds, the values of d. A peer climbs until it runs out of time."""


def threshold(d):
    return f"{1.001 * math.sqrt(d):.7f}"


# Each solver reads its file, and returns the work to time. That returns whether it succeeded.


def ours(path):
    network = load(path)
    d, limit = network.inputs, Fraction(threshold(network.inputs))
    return lambda: Fraction(norm_ratio(network).upper) ** 2 * d < limit**2


def full_certificate(path):
    network = load(path)

    def work():
        certificate = certify(network, "norm", 1, time_limit=600, exact_arithmetic=True)
        return certificate.upper <= 1.001 * certificate.lower

    return work


def highs(path, tighten=False):
    network = load(path)

    def work():
        program = Program(seconds=3600)
        inputs = [program.variable(-1, 1) for _ in range(network.inputs)]
        (output,) = program.add_network(network, inputs, tighten=tighten)
        program.require({output: 1}, low=float(threshold(network.inputs)))
        return program.solve({output: -1}).status == 2

    return work


def highs_with_lp_bounds(path):
    return highs(path, tighten=True)


def marabou(path):
    from maraboupy import Marabou, MarabouCore

    network = Marabou.read_onnx(str(path))
    d, query = network.inputVars[0].size, network.getInputQuery()
    path.with_suffix(".vnnlib").write_text(reaches([(-1.0, 1.0)] * d, threshold(d)))
    MarabouCore.loadProperty(query, str(path.with_suffix(".vnnlib")))

    def work():
        answer = MarabouCore.solve(query, Marabou.createOptions(verbosity=0))[0]
        if answer != "unsat":
            print(f"Marabou answers {answer!r} at d = {d}", file=sys.stderr)
        return answer == "unsat"

    return work


PEERS = {"HiGHS": highs, "HiGHS, LP bounds": highs_with_lp_bounds, "Marabou": marabou}


def timed(solver, path, seconds=600):
    """CPU seconds and peak bytes. The seconds are infinite for a timeout, nan for a failure."""
    run = measured(solver, path, seconds)
    return run.cpu if run.result or run.cpu == math.inf else math.nan, run.peak


def race(folder, seconds):
    """For each (neurons, d, folds): our time, and that of the best peer."""
    header("d", "folds", "neurons", "foldproof", *PEERS)
    results = {}
    for folds, dimensions in LADDERS.items():
        climbing = dict(PEERS)
        for d in dimensions:
            network, path = build("norm", d=d, folds=folds).astype("float32"), folder / "race.onnx"
            path.write_bytes(onnx_writer.encode(network, batch=1))
            mine = timed(ours, path)[0]
            times = {name: timed(solver, path, seconds)[0] for name, solver in climbing.items()}
            row(d, folds, network.size.neurons, mine, *(times.get(name, "") for name in PEERS))
            climbing = {name: PEERS[name] for name in times if math.isfinite(times[name])}
            best = min((times[name] for name in climbing), default=math.inf)
            results[network.size.neurons, d, folds] = mine, best
            if not climbing:
                break
    return results


def perturbed(network):
    """Every weight changed a little, so that no analysis of a block serves twice."""
    rng, layers = np.random.default_rng(0), []
    for layer in network.layers:
        weights = layer.weights
        weights.data *= 1 + 1e-6 * rng.uniform(-1, 1, weights.nnz)
        layers.append(Layer.of(weights, relu=layer.relu))
    return Network(layers)


def growth(folder, label, change, folds, dimensions):
    """For each d: the weights, and the seconds and peak bytes of a full certificate."""
    results = {}
    for d in dimensions:
        network = change(build("norm", d=d, folds=folds))
        save(network, folder / "growth.npz")
        seconds, peak = timed(full_certificate, folder / "growth.npz")
        weights = network.size.weights
        row(label, d, folds, weights, seconds, 1e6 * seconds / weights, peak / 1e6)
        results[d] = weights, seconds, peak
    return results


def exponent(results):
    """The slope of log time against log weights, between the two largest networks."""
    (w1, t1, _), (w2, t2, _) = list(results.values())[-2:]
    return math.log(t2 / t1) / math.log(w2 / w1)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--time-limit", type=float, default=30, help="CPU seconds for a peer")
    seconds = parser.parse_args().time_limit
    if not (find_spec("maraboupy") and find_spec("onnxruntime")):
        parser.error("Marabou or its ONNX reader is missing; pip install maraboupy onnxruntime")
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    print(f"CPU seconds. SciPy {version('scipy')} (HiGHS), Marabou {version('maraboupy')}.")

    with tempfile.TemporaryDirectory() as name:
        times = race(Path(name), seconds)
        header("blocks", "d", "folds", "weights", "certify", "µs a weight", "peak MB")
        equal = growth(Path(name), "equal", Network.unshared, 14, (256, 1024, 4096))
        unlike = growth(Path(name), "all different", perturbed, 8, (16, 64, 256))

    solved = [key for key, (_, best) in times.items() if math.isfinite(best)]
    if not solved:
        parser.error("no peer solved any instance; raise --time-limit")
    (_, d, folds), (mine, best) = max(solved), times[max(solved)]
    # If no peer solves d = 4 with 8 folds, each takes longer than the limit.
    small = min([seconds, *(t for key, (_, t) in times.items() if key[1:] == (4, 8))])
    large, peak = equal[4096][1], np.max([peak for *_, peak in [*equal.values(), *unlike.values()]])
    slope = np.max([exponent(equal), exponent(unlike)])
    targets = [
        (f"speed-up at d = {d}, {folds} folds", best / mine, "at least 100", best / mine >= 100),
        (
            "d = 4096, 14 folds, over a peer's d = 4, 8 folds",
            large / small,
            "below 1",
            large < small,
        ),
        ("exponent of time in the weights", slope, "at most 1.2", slope <= 1.2),
        ("peak memory, GB", peak / 1e9, "below 1", peak < 1e9),
    ]
    header("measure", "value", "target", "met")
    for measure, value, target, met in targets:
        row(measure, float(value), target, "yes" if met else "NO")
    print("\nThe peers are general verifiers; foldproof uses the structure of these networks.")
    return not all(met for *_, met in targets)


if __name__ == "__main__":
    sys.exit(main())
