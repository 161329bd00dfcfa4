"""The elementary functions and their error bounds, against Arb."""

import math

import numpy as np
import pytest
from flint import arb, ctx

from foldproof.numbers import elementary

RANGES = {
    "exp": (-800, 700), "log": (5e-324, 1.7e308), "sin": (-1e6, 1e6), "cos": (-1e6, 1e6),
    "tanh": (-1e308, 1e308), "atan": (-1e308, 1e308), "asin": (-1, 1), "erf": (-1e308, 1e308),
}  # fmt: skip


def arguments(low, high):
    """Every scale, and the floats next to the places where a reduction changes or cancels."""
    rng = np.random.default_rng(0)
    turns = np.append(np.arange(9), rng.integers(0, 600_000, 40)) * math.pi / 4
    seams = [*turns, *(np.arange(1, 2000, 97) * math.log(2) / 2), 0.175, 0.5**0.5, 1, 2, low, high]
    seams += [k / 16 for k in range(1, 100, 2)]
    near = np.outer(seams, 1 + np.arange(-2, 3) * 2.0**-52).ravel()
    sizes = [
        rng.uniform(0, 2, 400),
        10 ** rng.uniform(-3, 6, 200),
        10 ** rng.uniform(-323, 308, 99),
    ]
    x = np.concatenate([near, *sizes, 1 - 10 ** rng.uniform(-16, 0, 50)])
    x = np.concatenate([x, -x])
    return x[(low <= x) & (x <= high)]


@pytest.mark.parametrize("name", RANGES)
def test_the_error_is_bounded_and_small(name):
    x = arguments(*RANGES[name])
    values, errors = getattr(elementary, name)(x)
    with ctx.workprec(200):
        for at, value, error in zip(x.tolist(), values.tolist(), errors.tolist(), strict=True):
            # The comments in the source count at most 28 of the 32 roundings that are allowed.
            true = getattr(arb(at), name)()
            assert abs(true - value) <= arb(error) * (1 if error < 1e-300 else 28 / 32), at
    assert (
        errors <= 4e-15 * np.abs(values) + 1e-24 * np.abs(x) * (name in "sincos") + 1e-300
    ).all()


@pytest.mark.parametrize(
    ("name", "x"),
    [("exp", 701), ("log", 0), ("log", -1), ("log", np.inf), ("sin", 2e6), ("cos", -np.inf),
     ("asin", 1.01), ("asin", -1.01), *((name, np.nan) for name in RANGES)],
)  # fmt: skip
def test_nothing_is_promised_outside_the_range(name, x):
    assert not getattr(elementary, name)(np.array([x], float)).error[0] < np.inf
