"""Time the certifier on fold trees, beside HiGHS and Marabou, and on deep constructions."""

import math
import runpy
import sys
import tempfile
import time
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from big_m import Program
from timing import LIMIT, header, measured, row

from foldproof import Box, Layer, Network, build, certify, load, norm_ratio, save
from foldproof.network import onnx_writer
from foldproof.report.vnnlib import reaches

LADDERS = {4: (4, 8, 16), 8: (4, 8)}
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


def highs(path):
    network = load(path)

    def work():
        program = Program(seconds=3600)
        inputs = [program.variable(-1, 1) for _ in range(network.inputs)]
        (output,) = program.add_network(network, inputs, tighten=True)
        program.require({output: 1}, low=float(threshold(network.inputs)))
        return program.solve({output: -1}).status == 2

    return work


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


PEERS = {"HiGHS": highs, "Marabou": marabou}


def timed(solver, path, seconds):
    """CPU seconds and peak bytes. The seconds are infinite for a timeout, nan for a failure."""
    run = measured(solver, path, seconds)
    return run.cpu if run.result or run.cpu == math.inf else math.nan, run.peak


def race():
    header("d", "Folds", "Neurons", "foldproof", *PEERS)
    for folds, dimensions in LADDERS.items():
        climbing = {"foldproof": ours, **PEERS}
        for d in dimensions:
            network = build("norm", d=d, folds=folds).astype("float32")
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "race.onnx")
                path.write_bytes(onnx_writer.encode(network, batch=1))
                times = {name: timed(solver, path, LIMIT)[0] for name, solver in climbing.items()}
            cells = (times.get(name, "") for name in ("foldproof", *PEERS))
            row(d, folds, network.size.neurons, *cells)
            climbing = {name: climbing[name] for name in times if math.isfinite(times[name])}


def perturbed(network):
    """Every weight changed a little, so that no analysis of a block serves twice."""
    rng, layers = np.random.default_rng(0), []
    for layer in network.layers:
        weights = layer.weights
        weights.data *= 1 + 1e-6 * rng.uniform(-1, 1, weights.nnz)
        layers.append(Layer.of(weights, relu=layer.relu))
    return Network(layers)


def cpu_seconds(work, *arguments, **options):
    start = time.process_time()
    result = work(*arguments, **options)
    return result, time.process_time() - start


def growth():
    header("Blocks", "d", "Folds", "Weights", "Build", "Evaluate", "Certify", "Peak MB")
    kinds = ("equal", Network.unshared, 14, (512, 4096)), ("all different", perturbed, 8, (32, 256))
    for label, change, folds, dimensions in kinds:
        for d in dimensions:
            network, building = cpu_seconds(build, "norm", d=d, folds=folds)
            network = change(network)
            _, evaluating = cpu_seconds(network, np.random.default_rng(0).normal(size=(1000, d)))
            with tempfile.TemporaryDirectory() as folder:
                save(network, path := Path(folder, "large.npz"))
                seconds, peak = timed(full_certificate, path, 10 * LIMIT)
            times = building, evaluating, seconds
            row(label, d, folds, network.size.weights, *times, round(peak / 1e6))


def deep_cases(nets):
    """A name, a size, a network, its target, and the range of each input."""
    signed, unit = (-1, 1), (0, 1)
    cosine = [(-1) ** (k // 2) / math.factorial(k) * (k % 2 == 0) for k in range(11)]
    pairs = "x1*x2 + x3*x4 + x5*x6 + x7*x8"
    factors = "*".join(f"x{i}" for i in range(1, 9))
    return [
        ("Square", 30, nets.square(30), "x^2", unit),
        ("Square", 300, nets.square(300), "x^2", unit),
        ("Product of 2", 20, nets.product(20), "x*y", signed),
        ("Inner product of 4 pairs", 20, nets.inner_product(4, nets.product(20)), pairs, signed),
        ("Product of 8", 20, nets.product_tree(8, nets.product(20)), factors, signed),
        ("x⁵, by Horner's rule", 12, nets.horner([0] * 5 + [1], nets.product(12)), "x^5", signed),
        ("cos, to degree 10", 12, nets.horner(cosine, nets.product(12)), "cos(x)", signed),
        ("Maximum", 160, nets.maximum(160), "max", None),
        ("Sorting", 16, nets.sorter(16), "sort", None),
    ]


def deep():
    path = Path(__file__).parents[1] / "tests" / "certificates" / "deep_networks.py"
    nets = SimpleNamespace(**runpy.run_path(str(path)))
    header("Network", "Size", "upper/lower", "Seconds")
    for name, size, network, target, side in deep_cases(nets):
        domain = Box(*[side] * network.inputs) if side else "all"
        hidden = nets.disguised(network, rounded=False)
        found, seconds = cpu_seconds(certify, hidden, target, domain=domain, time_limit=2 * LIMIT)
        ratio = found.upper / found.lower if found.lower else math.inf
        row(name, size, "exact" if found.exact is not None else f"{ratio:.3g}", seconds)
