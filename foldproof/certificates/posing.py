"""Read what a user asks for as one Problem for each output."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Sequence
from functools import cache
from typing import Any

from scipy import sparse

from foldproof.arguments import Real, one_of, read_radius, whole
from foldproof.certificates.measures import MEASURES
from foldproof.certificates.problem import Problem
from foldproof.errors import InputError
from foldproof.network import Block, Layer, Network, load
from foldproof.network.calculus import add, scale
from foldproof.network.layers import smooth_layer
from foldproof.network.storage import SUFFIXES
from foldproof.numbers.activations import IDENTITY, Activation
from foldproof.numbers.budget import Budget
from foldproof.targets import Ball, Domain, Function, Space, TargetLike
from foldproof.targets.reading import target_on
from foldproof.targets.target import input_names

Targets = TargetLike | Network | os.PathLike[str] | Sequence[Any]
"""One target or one for each output. A network, or its file, stands for all its outputs."""


def problems(
    network: Network,
    target: Targets,
    radius: Real | None = None,
    domain: str | Domain = "ball",
    output: Real | None = None,
    signed: bool = False,
    measure: str = "error",
    budget: Budget | None = None,
) -> list[Problem]:
    """The arguments mean what they do for `certify`. The budget is for examining the targets."""
    if not isinstance(network, Network):
        raise InputError(f"expected a Network, not {type(network).__name__}; open files with load")
    d, radius = network.inputs, None if radius is None else read_radius(radius)
    if not MEASURES[one_of("measure", measure, MEASURES)].needs_target:
        target = ["0"] * (1 if output else network.outputs)
    given = list(target) if isinstance(target, list | tuple) else [target]
    domain = _domain(domain, radius or _own_radius(given))
    domain.sides_in(d)
    outputs = list(range(1, network.outputs + 1))
    if output is not None and (outputs := [whole(output, "output")])[0] > network.outputs:
        raise InputError(f"output={output}, but the network has {network.outputs}; count from 1")
    if len(outputs) > 1 and measure in _EUCLIDEAN:
        raise InputError(
            f"the {measure} of {len(outputs)} outputs together can be above that of each; pick one "
            "output (--output K). The root of the sum of their squares bounds the whole"
        )
    if measure == "l2_error" and not domain.bounded:
        raise InputError("l2_error is an integral over a bounded domain; give a box or a ball")

    targets = [one for entry in given for one in _spread(entry, network)]
    if len(given) == 1 and len(targets) == network.outputs:
        targets = [targets[k - 1] for k in outputs]
    if len(targets) != len(outputs):
        raise InputError(
            f"{len(targets)} target(s) do not fit {len(outputs)} output{'s' * (len(outputs) > 1)}; "
            "give one target for each output, or pick one output (--output K)"
        )

    def problem(k: int, f: Any, name: str) -> Problem:
        g = _unmixed(network.output(k - 1))
        if not isinstance(f, Network):
            f = target_on(f, domain, d, radius, signed, budget)
            return Problem(g, f, domain, None, network, k, measure=measure)
        if measure == "relative_error":
            raise InputError("relative_error needs a formula as its target; use the measure error")
        pair = g, g if name == _ITSELF else f
        difference = _unmixed(
            _smooth_difference(g, f) if g.smooth or f.smooth else add(g, scale(f, -1))
        )
        return Problem(difference, Function("0"), domain, pair, network, k, name, measure)

    return [problem(k, *named) for k, named in zip(outputs, targets, strict=True)]


_ITSELF = "the network itself"
_EUCLIDEAN = ("lipschitz", "l2_error")
"""The measures that the worst of several outputs would understate."""


def _unmixed(network: Network) -> Network:
    """Beside an irrational weight, a method must not read a rational one in place of its float."""
    if network.is_rational or not any(block.exact for block in network.blocks):
        return network
    forget = cache(lambda block: Block(block.weights, block.bias, block.radius))
    return Network([x.with_blocks(forget) for x in network.layers], network.dtype, network.source)


def _smooth_difference(g: Network, h: Network) -> Network:
    """g − h, which the calculus declines. A ReLU layer waits until the other network has one."""

    def is_relu(layer: Layer) -> bool:
        return not layer.activations and layer.relu

    both = Layer.of(sparse.vstack([sparse.eye_array(g.inputs)] * 2), relu=False)
    layers, queues = [both], [deque(g.layers), deque(h.layers)]
    while any(queues):
        for mine, other in (queues, queues[::-1]):
            if not mine and is_relu(other[0]):  # y = y₊ − (−y)₊
                mine += [Layer.of([[1], [-1]]), Layer.of([[1, -1]], relu=False)]
        if all(queue and is_relu(queue[0]) for queue in queues):
            layers.append(Layer(queues[0].popleft().blocks + queues[1].popleft().blocks))
            continue
        blocks: list[tuple[Block, int]] = []
        activations: list[Activation] = []
        for queue in queues:
            wires = Layer(((Block([[1]]), queue[0].inputs if queue else 1),), relu=False)
            layer = queue.popleft() if queue and not is_relu(queue[0]) else wires
            blocks += layer.blocks
            activations += layer.activations or [IDENTITY] * layer.outputs
        layers.append(smooth_layer(tuple(blocks), activations))
    return Network([*layers, Layer.of([[1, -1]], relu=False)])


def _spread(target: Any, network: Network) -> list[tuple[Any, str]]:
    """The one-output targets that an entry stands for, and the names of those that are networks."""
    name = _ITSELF if target is network else "another network"
    if isinstance(target, os.PathLike) or (
        isinstance(target, str) and target.lower().endswith(SUFFIXES)
    ):
        target, name = load(target), f"the network in {target}"
    if isinstance(target, Network):
        if target.inputs != network.inputs:
            raise InputError(
                f"the target has {target.inputs} inputs and the network {network.inputs}; "
                "match them"
            )
        return [(target.output(k), name) for k in range(target.outputs)]
    if isinstance(target, str) and (word := target.strip()) in ("max", "min", "sort"):
        return [(f, "") for f in Function.ordered(word, input_names(network.inputs))]
    return [(target, "")]


def _own_radius(targets: list[Any]) -> Real:
    radii = {getattr(target, "radius", None) for target in targets} - {None}
    if len(radii) > 1:
        raise InputError("the profiles have different radii; give the domain")
    return radii.pop() if radii else 1  # type: ignore[return-value]


def _domain(domain: str | Domain, radius: Real) -> Domain:
    if not isinstance(domain, Domain):
        return Ball(radius) if one_of("domain", domain, ("ball", "all")) == "ball" else Space()
    if any(hasattr(end, "free_symbols") for side in getattr(domain, "sides", ()) for end in side):
        raise InputError(f"{domain} holds a symbol; give numbers")
    if domain.sphere:
        read_radius(domain.sphere[1])
    if not domain.bounded and domain != Space():
        raise InputError(f"{domain} is unbounded; give a box with finite sides, or all of space")
    return domain
