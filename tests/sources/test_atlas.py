"""The atlas. A slow test in tests/report/test_whole_report.py checks every one of its claims."""

from dataclasses import replace

import numpy as np
import pytest
import sympy

import foldproof as fp
from foldproof.claims.stating.classes import GivenFunction
from foldproof.network.stand_ins import Whole
from foldproof.sources import (
    arora,
    bakaev,
    batcher,
    ben_tal,
    elbrachter,
    kohler,
    lu,
    schmidt_hieber,
    yarotsky,
)  # fmt: skip


def times(x):
    return x.prod(axis=1)


@pytest.mark.parametrize(
    ("build", "low", "high", "exact", "error"),
    [
        (lambda: yarotsky.product(4, M=3), -3, 3, times, 9 / 256),
        (lambda: kohler.product(4, a=3), -3, 3, times, 9 / 256),
        (lambda: lu.product(2, 2, a=-2, b=5), -2, 5, times, 49 / 256),
        (lambda: lu.square(3, 2), 0, 1, lambda x: x[:, 0] ** 2, 1 / (4 * 64**2)),
        (lambda: elbrachter.product(5), -1, 1, times, 1 / 4096),
        (lambda: schmidt_hieber.monomial(3, 3), 0, 1, times, 2 / 1024),
        (lambda: ben_tal.length(3), -0.7, 0.7, lambda x: np.hypot(*x.T), 1 - np.cos(np.pi / 16)),
    ],
)
def test_a_builder_comes_near_its_bound_at_other_parameters(build, low, high, exact, error):
    network = build()
    x = np.random.default_rng(0).uniform(low, high, (4000, network.inputs))
    assert error / 2 < abs(network(x) - exact(x)).max() <= error * (1 + 1e-9)


def test_the_exact_builders_compose():
    x = np.random.default_rng(0).integers(-99, 99, (200, 16)).astype(float)
    assert (batcher.sorter(4)(x) == np.sort(x)).all()
    fives = fp.parallel(bakaev.maximum_of_five(), copies=3)
    assert (fp.compose(arora.maximum(3), fives)(x[:, :15]) == x[:, :15].max(axis=1)).all()


def test_a_source_runs_by_its_name_and_not_by_default(cli):
    assert [x["id"] for x in cli("check", "bakaev", "--json").json["claims"]] == ["bakaev-2025-max"]
    assert {x.id for x in fp.all_sources().values() if x.default} == {"paper", "lecture"}


def test_an_entry_with_a_stage_too_few_is_refuted():
    (claim, *_) = yarotsky.SOURCE.claims
    short = replace(claim, build=lambda m: yarotsky.square(m - 1), hypotheses=[yarotsky.m >= 2])
    assert fp.check(short).verdict == "refuted"


@pytest.mark.parametrize(
    "id",
    [
        "yarotsky-2017-square",
        "yarotsky-2017-smooth-1",
        "lu-2021-square",
        "de-boor-1978-lipschitz",
        *(fp.all_sources()[source].claims[0].id for source in ("telgarsky", "arora")),
    ],
)
def test_an_entry_is_proved_for_all_parameters(id):
    assert fp.check(id, brief=True, time_limit=0.1)[id].verdict == "proved"


def test_glued_polynomials_meet_their_bound_for_a_sine():
    # With n = 3 and ε = 1/1000: 10 cells, and products of 7 stages.
    member = GivenFunction(lambda n: lambda t: sympy.sin(t + n * sympy.pi / 2))
    network, x = yarotsky.glued(Whole(10), Whole(7), member, 3), np.linspace(0, 1, 2001)
    assert 1e-5 < abs(network(x[:, None]) - np.sin(x)).max() < 1e-3
