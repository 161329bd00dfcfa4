"""The proved statements of the paper are true, are about its networks, and survive no damage."""

from dataclasses import replace
from functools import cache
from itertools import chain, islice, zip_longest

import pytest
import sympy
from sympy import cos, floor, log, sqrt

import foldproof as fp
from foldproof.network import calculus
from foldproof.proofs.printing import written
from foldproof.proofs.writing import accepted, show
from foldproof.sources.paper import SOURCE, folding, profiles, tree

THEOREMS = {claim.id: claim for claim in SOURCE.claims if isinstance(claim, fp.Theorem)}
n, k, d, delta, C = (
    folding.n,
    tree.k,
    fp.d,
    fp.delta,
    sympy.Symbol("C", integer=True, positive=True),
)


@cache
def steps(id):
    return tuple(THEOREMS[id].steps())


def breaks(world, step):
    try:
        return all(map(world, step.given)) and not all(map(world, step.says))
    except (ValueError, ZeroDivisionError, TypeError):
        return False


def variants(step):
    """The step with the same reasons, but with a bound moved or a condition left out."""
    for j, c in enumerate(step.says):
        if c.is_Relational:
            sides = [
                (c.lhs, c.rhs + 1),
                (c.lhs, c.rhs / 2),
                (2 * c.lhs, c.rhs),
                (c.lhs, c.rhs - 1),
                (c.lhs, 2 * c.rhs),
                (c.rhs, c.lhs),
                (c.lhs, c.rhs / 100),
            ]
            for pair in sides:
                yield replace(
                    step, says=(*step.says[:j], c.func(*pair, evaluate=False), *step.says[j + 1 :])
                )
    for j in range(len(step.given)):
        yield replace(step, given=step.given[:j] + step.given[j + 1 :])


@pytest.mark.parametrize("most", [3, pytest.param(40, marks=pytest.mark.slow)])
@pytest.mark.parametrize("id", THEOREMS)
def test_each_statement_holds_on_samples_and_no_false_variant_is_proved(id, most, worlds):
    def false_variants(step):
        found = worlds(step, 8)
        assert found and not any(breaks(world, step) for world in found)
        for variant in variants(step):
            at = found if variant.given == step.given else worlds(variant, 12, 200)
            yield from [variant] * any(breaks(world, variant) for world in at)

    in_turn = zip_longest(*map(false_variants, steps(id)))
    chosen = list(islice(filter(None, chain.from_iterable(in_turn)), most))
    assert len(chosen) >= 3 and not any(accepted(variant, 100_000) for variant in chosen)


@pytest.mark.parametrize(
    ("id", "old", "new"),
    [
        ("lemma-3-sharp", cos(folding.THETA), cos(folding.THETA) - floor(n / 6)),
        ("lemma-3-windows", cos(folding.THETA), cos(folding.THETA / 2)),
        ("lemma-4-sharp", tree.SHRINKS, cos(folding.THETA) ** sympy.Min(k, 3)),
        ("lemma-4-depth", fp.amplification(k), sympy.S.One),
        ("theorem-1-homogeneity", fp.L * sqrt(delta), fp.L * delta),
        ("theorem-1-order", fp.lemma_4_folds(sqrt(delta)), 2 ** fp.lemma_4_folds(sqrt(delta))),
        ("eq-4-loss", log(1 + (C - 1) / sympy.E), log(C)),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_a_plausible_slip_loses_the_verdict(id, old, new):
    def slipped(conditions):
        return tuple(c.xreplace({old: new}) for c in conditions)

    altered = [replace(s, given=slipped(s.given), says=slipped(s.says)) for s in steps(id)]
    assert any(
        (a.given, a.says) != (s.given, s.says) for a, s in zip(altered, steps(id), strict=True)
    )
    (result,) = fp.check(replace(THEOREMS[id], steps=lambda: altered))
    assert result.verdict == "undecided" and "this step failed" in result.summary


@pytest.mark.parametrize(("inputs", "folds"), [(2, 2), (3, 4), (7, 5)])
def test_the_proved_tree_computes_what_the_built_one_does(inputs, folds):
    ideal = calculus.instance(tree.TREE.network, {d: inputs, n: folds})
    built = fp.build("norm", d=inputs, radius=1, folds=folds)
    points = [[(-1) ** (a * j) * (j + a) ** 0.5 for j in range(inputs)] for a in range(1, 5)]
    assert ideal(points) == pytest.approx(built(points), rel=1e-12)
    assert ideal.size.layers == built.size.layers


def test_the_proved_interpolant_meets_f_at_its_knots():
    network = profiles.interpolant(lambda t: min(max(t, -1), 1) ** 3, -1, 0.5, 4)
    assert network([[-3], [-0.5], [0.25], [1], [9]]).tolist() == [-1, -0.125, 0.0625, 1, 1]


def test_proved_needs_a_proof():
    assert fp.check(fp.Theorem("empty", steps=list)).verdict == "undecided"


@pytest.mark.parametrize(("least", "verdict"), [(0, "proved"), (1, "undecided")])
def test_a_proof_that_is_not_written_out_is_still_checked(least, verdict):
    t = sympy.Symbol("t")
    theorem = fp.Theorem("square", steps=lambda: [show(t**2 >= least)])
    (result,) = fp.check(theorem, brief=True)
    assert (result.verdict, result.proof) == (verdict, None)


def test_a_printed_proof_has_no_line_that_says_nothing():
    lines = written(tree.ratio()).lines
    assert not any("True" in line.says for line in lines)
    assert all(0 < used < number for number, line in enumerate(lines, 1) for used in line.uses)
