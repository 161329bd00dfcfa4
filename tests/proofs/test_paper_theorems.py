"""The proved statements of the paper are true, are about its networks, and survive no damage."""

from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import chain, islice, zip_longest

import pytest
import sympy
from sympy import log, sqrt

import foldproof as fp
from foldproof.claims.family.family import Family
from foldproof.claims.instances.examiner import Examiner
from foldproof.claims.proving.attempt import attempt
from foldproof.constructions import folds, splines
from foldproof.network.instances import instance
from foldproof.proofs import facts
from foldproof.proofs.printing import written
from foldproof.proofs.writing import accepted, show
from foldproof.sources.paper import SOURCE, folding, profiles, tree

THEOREMS = {claim.id: claim for claim in SOURCE.claims if isinstance(claim, fp.Theorem)}
BY_HAND = {claim.id: claim for claim in SOURCE.claims if getattr(claim, "proof", None)}
n, d, delta, C = folding.n, fp.d, fp.delta, sympy.Symbol("C", integer=True, positive=True)


@cache
def steps(id):
    if id in THEOREMS:
        return tuple(THEOREMS[id].steps())
    return tuple(x.step for x in attempt(Examiner.of(BY_HAND[id], 60), ()).steps)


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
@pytest.mark.parametrize("id", [*THEOREMS, *BY_HAND])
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


@pytest.mark.parametrize(
    ("options", "id", "values"),
    [
        ({"kind": "norm", "d": 5, "folds": 4}, "lemma-4-sharp", {d: 5, n: 4}),
        ({"kind": "norm", "d": 14, "folds": 3}, "lemma-4-sharp", {d: 14, n: 3}),
        ({"kind": "norm", "d": 2, "folds": 1}, "lemma-3-sharp", {n: 1}),
        ({"kind": "profile", "units": 5}, "lemma-5-general", {fp.R: 1, "h": "1/2", "w": 4}),
        (
            {"kind": "radial", "d": 3, "folds": 5, "units": 4},
            "theorem-1-general",
            {d: 3, n: 5, "h": "1/4", "w": 4},
        ),
    ],
)
def test_the_proved_network_is_the_one_that_build_writes(options, id, values):
    t, claim = sympy.Symbol("t"), BY_HAND[id]
    f = sympy.Lambda(t, sympy.Min(sympy.Max(t, -1), 1) ** 4)
    numbers = {getattr(profiles, str(s), s): Fraction(x) for s, x in values.items()}
    (case,) = Family(claim, claim.build).cases
    proved = instance(case.network, numbers | {facts.f: f})
    built = fp.build(**options, **({"profile": "r^4"} if claim.functions else {}))
    assert proved.size == built.size
    for mine, theirs in zip(proved.layers, built.layers, strict=True):
        assert mine.weights.toarray() == pytest.approx(theirs.weights.toarray(), abs=1e-12)
        assert mine.bias == pytest.approx(theirs.bias, abs=1e-12)


LINE, BROKEN_LINE = folds.line, splines.broken_line
DAMAGE = {
    "frozen angles": (folds, "line", lambda i: LINE(2)),
    "one fold lost": (folds, "line", lambda i: [0, 0] if i == 3 else LINE(i)),
    "one far fold turned": (folds, "line", lambda i: LINE(i - 1 + sympy.Min(1, abs(i - 700)))),
}


@pytest.fixture
def damaged(monkeypatch):
    """Replace a function of the constructions, with no memory of the proofs about the old one."""

    def forget():
        for module in (folding, tree):
            for held in vars(module).values():
                getattr(held, "cache_clear", lambda: None)()

    def damage(module, name, function):
        forget()
        monkeypatch.setattr(module, name, function)

    yield damage
    forget()


@pytest.mark.parametrize(
    ("damage", "id"),
    [
        pytest.param(damage, id, marks=[] if id == "lemma-3-sharp" else pytest.mark.slow)
        for damage in DAMAGE
        for id in sorted(BY_HAND.keys() - {"lemma-2", "lemma-5-general"})
    ],
)
def test_a_damaged_block_loses_every_proof(damaged, damage, id):
    damaged(*DAMAGE[damage])
    assert attempt(Examiner.of(BY_HAND[id], 1), ()).verdict != "proved"


@pytest.mark.parametrize("id", ["lemma-5-general", "theorem-1-general"])
def test_a_damaged_head_loses_its_proof(damaged, id):
    def shifted(knot, *rest, **options):
        return BROKEN_LINE(lambda j: knot(j + sympy.floor(j / 1000)), *rest, **options)

    damaged(splines, "broken_line", shifted)
    assert fp.check(id).verdict == "undecided"


def test_a_theorem_may_not_speak_of_a_network():
    (result,) = fp.check(fp.Theorem("ratio", steps=lambda: [folding.ratio()]))
    assert result.verdict == "undecided" and "as a Claim" in result.summary


def test_a_theorem_needs_values_that_meet_its_hypotheses():
    x, k = sympy.Symbol("x", real=True), sympy.Symbol("k", integer=True)

    def verdict(*given, **more):
        return fp.check(fp.Theorem("t", steps=lambda: [show(x < x + 1, given)], **more)).verdict

    assert verdict(x > 1, x < 0) == verdict(k > 0, k < 1) == verdict(x**2 < -(x**4)) == "undecided"
    assert verdict(facts.Lipschitz(x, 0, 1), x < 0) == "undecided"
    assert verdict(x > 700, x < 701) == verdict(sympy.Eq(x, sqrt(k)), x > 1) == "proved"
    cubic = sympy.Eq(x**3 + x, 1342)
    assert [verdict(cubic, example={x: at}) for at in (11, 12)] == ["proved", "undecided"]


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
