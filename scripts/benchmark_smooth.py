"""Time `certify` on smooth networks, and their boxes beside those of a ReLU network."""

import time

from benchmark_trained import load_compiled, ours, time_of
from timing import LIMIT, header, measured, row

from foldproof import Box, Layer, Network, certify
from foldproof.certificates.methods.boxes.best import Best
from foldproof.certificates.methods.boxes.error import Error
from foldproof.certificates.methods.boxes.splitting import Frontier
from foldproof.certificates.methods.boxes.stages import Stages
from foldproof.numbers.budget import Budget
from foldproof.numbers.exact import decimal_down, decimal_up
from foldproof.numbers.interval import Interval


def error_of(network, case):
    problem = certify(network, case.targets[0], domain=Box(*case.sides), time_limit=0.1)._problem
    error = Error.of(problem, Stages.of(network.layers, problem.free, smooth=True))
    error.kernel.speed_up(0, Budget())
    return error


def same_boxes(case):
    """Keep the boxes of one search, and bound them again: as they were, and with ReLUs."""
    load_compiled()
    relus = Network([Layer(x.blocks, relu=bool(x.neurons)) for x in case.network.layers])
    smooth, plain, batches = error_of(case.network, case), error_of(relus, case), []

    def bound(boxes):
        batches.append(boxes)
        return smooth.on(boxes)

    def replay(error):
        start = time.process_time()
        for boxes in batches:
            error.on(boxes)
        return time.process_time() - start

    def work():
        best = Best(smooth.problem, Budget.of(LIMIT))
        frontier = Frontier(bound, Interval.between(case.sides), smooth.kernel.batch, best)
        while not best.budget.spent and frontier.narrow():
            pass
        times = [(replay(smooth), replay(plain)) for _ in range(3)]
        return frontier.visited, *map(min, zip(*times, strict=True))

    return work


def table(cases):
    names = "Network", "Inputs", "Hidden", "Activation", "Worst error"
    header(*names, "In all", "Boxes", "Bounding", "With ReLUs")
    for case in cases:
        run = measured(ours, case, 10 * LIMIT)
        bounds = f"{decimal_down(run.result[0], 4)} to {decimal_up(run.result[1], 4)}"
        kinds = ", ".join(f.name for f in case.network.smooth)
        boxes = measured(same_boxes, case, 10 * LIMIT).result
        row(*case.label, kinds, bounds, time_of(run, run.result), *boxes)
