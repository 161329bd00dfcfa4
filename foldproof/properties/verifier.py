"""Settle a property: each of its boxes gets a race, and they share the time."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from foldproof.arguments import Real, read_seconds
from foldproof.certificates.methods.boxes.kernel import Kernel
from foldproof.certificates.methods.boxes.stages import MAX_FLOATS, Stages, fits
from foldproof.errors import InputError, TooLargeError
from foldproof.files import AnyPath, reading
from foldproof.network import Network, load
from foldproof.numbers.budget import Budget, GiveUpError
from foldproof.properties import ties
from foldproof.properties.answers import Verification
from foldproof.properties.conditions import Property, Region
from foldproof.properties.race import Race
from foldproof.properties.readout import Terms, read_out
from foldproof.properties.vnnlib import read_property

_TURN = 0.2
"""Seconds for one race, before the next has its turn."""


def verify(
    network: Network | AnyPath,
    property: AnyPath,
    *,
    time_limit: Real = 60.0,
    progress: Callable[[int], None] | None = None,
) -> Verification:
    """Settle whether some input meets all the assertions of a VNN-LIB file, of version 1 or 2.

    The weights and the file's constants are exact numbers. The answer is "unknown" after about
    `time_limit` seconds. `progress` is called now and then with the number of boxes so far.
    """
    start, budget = time.monotonic(), Budget.of(read_seconds(time_limit))
    net = network if isinstance(network, Network) else load(network)
    wanted = read_property(property, net)

    @lru_cache(16)
    def readouts(sums: tuple[Terms, ...], free: tuple[int, ...]) -> tuple[Network, Kernel]:
        summed = read_out(net, sums)
        if not fits(summed, len(free)):
            raise TooLargeError(
                f"the network is too large: its weights, and its widest layer times the inputs "
                f"that vary, must each be at most {MAX_FLOATS:,}"
            )
        return summed, Kernel(Stages.of(summed.layers, np.array(free, np.intp), smooth=True))

    try:
        with reading(property):
            queue = deque[Region | Race](_bounded(x, wanted, budget) for x in wanted.regions())
    except GiveUpError:
        anything = -math.inf, math.inf
        return Verification(
            "unknown", None, None, None, anything, 0, time.monotonic() - start, wanted
        )

    boxes, stuck = 0, list[Region | Race]()
    while queue and not (boxes and budget.spent):
        race = queue.popleft()
        if isinstance(race, Region):
            race = Race(net, wanted, race, readouts, budget)
        else:
            boxes -= race.boxes
        race.run(_TURN)
        boxes += race.boxes
        if race.witness:
            return Verification("sat", *race.witness, None, boxes, time.monotonic() - start, wanted)
        if race.upper > 0:
            (stuck if race.over else queue).append(race)
        if progress:
            progress(boxes)

    work = boxes, time.monotonic() - start, wanted
    if not (left := [*queue, *stuck]):
        return Verification("unsat", None, None, None, None, *work)
    seen = max((x.climbs.value for x in left if isinstance(x, Race)), default=-math.inf)
    bound = max(x.upper if isinstance(x, Race) else math.inf for x in left)
    return Verification("unknown", None, None, None, (seen, bound), *work)


def _bounded(region: Region, wanted: Property, budget: Budget) -> Region:
    """The region with finite sides."""
    sides = [[*side] for side in region.sides]
    for i, side in enumerate(sides):
        for end, (way, name) in enumerate(((-1, "lower"), (1, "upper"))):
            if not isinstance(side[end], float):
                continue
            if (reach := ties.implied_end(region, i, way, budget)) is None:
                tensor = next(t for t in wanted.tensors if i in t.variables)
                index = [*map(int, np.unravel_index(i - tensor.first, tensor.shape))]
                raise InputError(
                    f"line {tensor.line}: {tensor.name}{index or ''} has no {name} bound; "
                    "bound every input in every case"
                )
            side[end] = (min, max)[end](way * reach, side[1 - end])
    return region._replace(sides=[(lo, hi) for lo, hi in sides])
