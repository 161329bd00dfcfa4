"""Look for points of large error. What is found refutes; what is not found proves nothing."""

from __future__ import annotations

import math

import numpy as np

from foldproof.certificates.enclosure import Enclosure
from foldproof.certificates.problem import Problem
from foldproof.numbers.budget import Budget
from foldproof.numbers.interval import Floats, Interval, quietly
from foldproof.numbers.relaxation import Tables

_WORK = 5e7
"""Multiplications for the first sweep."""


def by_search(problem: Problem, budget: Budget) -> Enclosure:
    return Enclosure(math.inf, [search(problem, budget)])


@quietly
def search(problem: Problem, budget: Budget, seed: int = 0) -> Floats:
    """Sweep special directions, radii and creases, then climb from the best points."""
    rng = np.random.default_rng(seed)
    count = int(np.clip(_WORK / (problem.network.size.weights + 1), 64, 8192))
    points = problem.domain.clamp(_starts(problem, count, rng))
    errors = problem.errors(points)
    best = np.argsort(-errors, kind="stable")[: int(np.clip(count // 256, 1, 8))]
    points, errors = points[best], errors[best]

    steps = np.geomspace(0.5, 1e-4, 6)
    for sweep in range(int(np.clip(count // 8, 6, 40))):
        if budget.spent:
            break
        # Move along the radius, along the error's gradient, and at random to get off a crease.
        lengths = np.linalg.norm(points, axis=1, keepdims=True) + 1e-9 * problem.reach
        ways = np.stack([points, _uphill(problem, points), rng.normal(size=points.shape)])
        ways = np.nan_to_num(ways / np.linalg.norm(ways, axis=2, keepdims=True)) * lengths
        sizes = np.concatenate([steps, -steps]) * rng.uniform(0.2, 1) * 0.8**sweep
        trials = problem.domain.clamp(points + sizes[:, None, None, None] * ways).reshape(
            -1, *points.shape
        )
        values = problem.errors(trials.reshape(-1, points.shape[1])).reshape(len(trials), -1)
        pick, rows = values.argmax(axis=0), np.arange(len(points))
        better = values[pick, rows] > errors
        points[better], errors[better] = trials[pick, rows][better], values[pick, rows][better]
    return points[errors.argmax()]


def _starts(problem: Problem, count: int, rng: np.random.Generator) -> Floats:
    d = problem.network.inputs
    count = min(count, max(64, 2**22 // d))
    # A fold tree errs most at a tensor power of (cos θ, sin θ). θ = 0 is an axis, π/4 a diagonal.
    theta = np.append(0.0, np.pi / 2.0 ** np.arange(2, 26))[:, None]
    ones = np.bitwise_count(np.arange(d))
    special = np.cos(theta) ** ((d - 1).bit_length() - ones) * np.sin(theta) ** ones
    special /= np.linalg.norm(special, axis=1, keepdims=True)
    axes = np.zeros((min(d, 64), d))
    axes[np.arange(len(axes)), rng.permutation(d)[: len(axes)]] = 1
    directions = (
        np.concatenate([special, -special, axes, -axes]) if d > 1 else np.array([[1.0], [-1.0]])
    )

    shares = [rng.random(count // 4), np.geomspace(1e-6, 1, count // 2)]
    if not problem.domain.bounded:
        shares.append(np.append(rng.uniform(1, 2, count // 8), np.geomspace(1, 1e6, count // 8)))
    radii = problem.reach * np.concatenate(shares)[:, None]
    swept = radii * directions[rng.integers(len(directions), size=len(radii))]
    drawn = problem.region.uniform(d, count // 4, rng)
    # A trained network is often worst on the boundary, onto which these are clamped.
    beyond = drawn + 3 * (drawn - drawn.mean(axis=0))
    starts = [np.zeros((1, d)), problem.reach * directions, swept, drawn]
    if problem.target.radial is None:
        starts.append(beyond)
    return np.concatenate([*starts, _onto_creases(problem, drawn, rng)])


def _onto_creases(problem: Problem, points: Floats, rng: np.random.Generator) -> Floats:
    """Project each point onto the crease of a first-layer unit; on a line, that is a knot."""
    layer = problem.network.layers[0]
    if not layer.outputs:
        return points
    units = rng.integers(layer.outputs, size=len(points))
    normals = layer.weights[units].toarray()
    heights = (normals * points).sum(axis=1) + layer.bias[units]
    return points - normals * (heights / (normals**2).sum(axis=1))[:, None]


def _uphill(problem: Problem, points: Floats) -> Floats:
    """The gradient of network − target. A climb tries both ways along it."""
    network, target = problem.network, problem.target
    gradient = np.ones((1, len(points)))
    inputs = [points, *network.activations(points)]
    for layer, x, y in reversed([*zip(network.layers, inputs, inputs[1:], strict=False)]):
        if layer.activations:
            z = layer.sums(x.T)
            gradient = gradient * Tables.of(layer.activations).relax(Interval(z, z))[0]
        elif layer.relu:
            gradient = gradient * (y.T > 0)
        gradient = layer.weights.T @ gradient
    h = 1e-7 * problem.reach
    outward = points / np.linalg.norm(points, axis=1, keepdims=True)
    # For a radial target one difference is enough.
    for way in [outward] if target.radial else np.eye(min(problem.d, 64), problem.d):
        slope = (target.at_points(points + h * way) - target.at_points(points - h * way)) / (2 * h)
        gradient = gradient - (slope[:, None] * way).T
    return gradient.T
