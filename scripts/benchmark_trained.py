"""Time `certify` on trained networks, beside plain box splitting in NumPy and beside SCIP."""

import json
import math
import sys
import warnings
from typing import NamedTuple

import numpy as np
import plain_boxes
from big_m import Program
from timing import LIMIT, header, measured, row

from foldproof import Box, Function, Layer, Network, certify, load
from foldproof.numbers.budget import WITHIN
from foldproof.numbers.exact import decimal_down, decimal_up

ACAS_XU = [(0.6, 0.6798577687), (-0.5, 0.5), (-0.5, 0.5), (0.45, 0.5), (-0.5, -0.45)]


def chain(d):
    """A smooth function on [0, 1]^d, in which every input acts together with the next."""
    return " + ".join(f"sin(x{i} + x{i % d + 1})" for i in range(1, d + 1))


def mean(d):
    return f"({' + '.join(f'x{i}^2' for i in range(1, d + 1))})/{d}"


RECIPES = [(mean, 12, (12,)), (mean, 20, (12,)), (chain, 3, (16, 16)), (chain, 8, (32, 32))]
"""The formula, inputs and hidden layers of the networks that are trained here."""


class Case(NamedTuple):
    name: str
    network: Network
    targets: list[str]
    sides: list[tuple[float, float]]

    @property
    def label(self):
        hidden = [layer.neurons for layer in self.network.layers if layer.neurons]
        return self.name, self.network.inputs, f"{len(hidden)}×{max(hidden)}"

    @property
    def outputs(self):
        """Each output as a network of its own, with its formula."""
        formulas = [Function(text).formula(self.network.inputs) for text in self.targets]
        return [(self.network.output(k), formula) for k, formula in enumerate(formulas)]


def from_file(path):
    if path.name.startswith("ACASXU"):
        return Case(f"ACAS Xu {path.stem[-3:]}", load(path).output(0), ["0"], ACAS_XU)
    asked = json.loads(path.with_suffix(".json").read_text())
    return Case(path.stem, load(path), asked["target"], asked["box"])


def trained(formula, d, hidden):
    from sklearn.neural_network import MLPRegressor

    x = np.random.default_rng(0).random((16_000, d))
    model = MLPRegressor(
        hidden_layer_sizes=hidden, learning_rate_init=3e-3, max_iter=60, random_state=0, tol=0
    )
    y = Function(formula(d)).at_points(x)
    with warnings.catch_warnings(action="ignore"):  # that it has not converged
        model.fit(2 * x - 1, y - y.mean())
    weights, biases = [w.T for w in model.coefs_], model.intercepts_
    biases[0], biases[-1] = biases[0] - weights[0].sum(axis=1), biases[-1] + y.mean()
    weights[0] = 2 * weights[0]
    layers = [Layer.of(w, b, relu=len(b) > 1) for w, b in zip(weights, biases, strict=True)]
    network = Network(layers).astype("float32")
    return Case(f"{formula.__name__}{d}", network, [formula(d)], [(0, 1)] * d)


def load_compiled():
    """That is not timed, as an import is not."""
    if sys.modules.get("numba", True):
        import foldproof.certificates.methods.boxes.compiled  # noqa: F401
    certify(Network([Layer.of([[1, 1, 1]])]), "x1*x2", method="boxes")


# Each solver returns the work to time. That returns bounds on the worst error.


def ours(case, seconds=LIMIT):
    def enclose():
        options = {"domain": Box(*case.sides), "time_limit": seconds, "exact_arithmetic": True}
        found = certify(case.network, case.targets, **options)
        return found.lower, found.upper

    load_compiled()
    return enclose


def without_numba(case):
    sys.modules["numba"] = None
    return ours(case, seconds=3600)


def plain(case):
    def enclose(network, formula):
        layers = [(x.weights.toarray(), x.bias, x.relu) for x in network.layers]
        return plain_boxes.worst_error(layers, formula, case.sides, WITHIN)

    outputs = case.outputs
    return lambda: np.array([1, WITHIN]) * max(enclose(*output) for output in outputs)


def scip(case):
    import pyscipopt

    arithmetic = {name: getattr(pyscipopt, name) for name in ("sin", "cos", "exp", "log", "sqrt")}
    arithmetic |= {"number": float, "pi": lambda: math.pi}

    def enclose(network, formula, sign):
        program, model = Program(), pyscipopt.Model()
        (output,) = program.add_network(network, [program.variable(*side) for side in case.sides])
        kinds = ["B" if binary else "C" for binary in program.binary]
        v = [*map(model.addVar, map(str, range(len(kinds))), kinds, program.low, program.high)]
        for form, low, high in zip(program.rows, program.floors, program.ceilings, strict=True):
            model.addCons(low <= (pyscipopt.quicksum(w * v[i] for i, w in form.items()) <= high))
        f = formula.evaluate(arithmetic, {f"x{i + 1}": v[i] for i in range(network.inputs)})
        error = model.addVar(lb=None)
        model.addCons(error <= sign * (v[output] - f))
        model.setObjective(error, "maximize")
        model.setParam("limits/gap", WITHIN - 1)
        model.optimize()
        return model.getPrimalbound(), model.getDualbound()

    outputs = case.outputs
    return lambda: np.max(
        [enclose(*output, sign) for output in outputs for sign in (1, -1)], axis=0
    )


def time_of(run, reference):
    """A run's seconds, which are infinite unless it closed. Its bounds must agree with ours."""
    if run.result is None:
        return run.cpu
    (lower, upper), (low, high) = run.result, reference
    if lower > high * (1 + 1e-4) or upper < low * (1 - 1e-4):
        sys.exit(f"two solvers disagree: {run.result} and {reference}")
    return run.cpu if upper <= WITHIN * lower * (1 + 1e-9) else math.inf


def table(given):
    cases = [*given, *(trained(*recipe) for recipe in RECIPES)]
    solvers = "foldproof", "Without Numba", "Plain splitting", "SCIP"
    header("Network", "Inputs", "Hidden", "Worst error", *solvers, "Peak MB")
    scip_climbs = True
    for case in sorted(cases, key=lambda case: case.network.size.neurons):
        run = measured(ours, case, 10 * LIMIT)  # it keeps to its own limit, and gives its bounds
        lower, upper = run.result
        times = [time_of(run, run.result)]
        times += [time_of(measured(x, case, LIMIT), run.result) for x in (without_numba, plain)]
        times.append(time_of(measured(scip, case, LIMIT), run.result) if scip_climbs else "")
        scip_climbs = scip_climbs and math.isfinite(times[-1])
        bounds = f"{decimal_down(lower, 4)} to {decimal_up(upper, 4)}"
        row(*case.label, bounds, *times, round(run.peak / 1e6))
