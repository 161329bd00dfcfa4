"""The proved statements of the paper are true, are about its networks, and survive no damage."""

from dataclasses import fields, replace
from fractions import Fraction
from functools import cache, partial
from itertools import chain, islice, zip_longest

import pytest
import sympy
from sympy import log, sqrt

import foldproof as fp
from foldproof.claims.family.family import Family
from foldproof.claims.instances.examiner import Examiner
from foldproof.claims.proving.attempt import attempt
from foldproof.claims.stating.coverage import covered
from foldproof.constructions import folds, splines
from foldproof.network.instances import instance
from foldproof.proofs import facts
from foldproof.proofs.printing import written
from foldproof.proofs.writing import accepted, show
from foldproof.sources import ben_tal
from foldproof.sources.paper import SOURCE, deep, folding, norms, profiles, shallow, tree

THEOREMS = {claim.id: claim for claim in SOURCE.claims if isinstance(claim, fp.Theorem)}
CLAIMS = (*SOURCE.claims, *ben_tal.SOURCE.claims)
BY_HAND = {claim.id: claim for claim in CLAIMS if getattr(claim, "is_proved_by_hand", False)}
n, d, delta, C = folding.n, fp.d, fp.delta, sympy.Symbol("C", integer=True, positive=True)
slow = partial(pytest.param, marks=pytest.mark.slow)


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


@pytest.mark.parametrize("most", [3, slow(40)])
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
        ("theorem-1-homogeneity", fp.L * profiles.t, fp.L * profiles.t / 2),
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


def proved_network(id, **values):
    """The instance of the case that covers these values, for f = r⁴ on [−R, R]."""
    claim, t = BY_HAND[id], sympy.Symbol("t")
    values = {"t": 0, "L": 4 * values.get("R", 1) ** 3} | values
    ((part, every),) = ((c, x) for c in claim.parts or [claim] if (x := covered(c, values)))
    (case,) = Family(part, part.build).cases
    f = sympy.Lambda(t, sympy.Min(abs(t), values.get("R", 1)) ** 4)
    return instance(case.network, case.numbers(every) | {facts.f: f})


def assert_same(proved, built):
    assert proved.size == built.size
    for mine, theirs in zip(proved.layers, built.layers, strict=True):
        assert mine.weights.toarray() == pytest.approx(theirs.weights.toarray(), abs=1e-9)
        assert mine.bias == pytest.approx(theirs.bias, abs=1e-9)


@pytest.mark.parametrize(("inputs", "count"), [(5, 4), (14, 3), (2, 1)])
def test_the_proved_folds_are_those_that_build_writes(inputs, count):
    id = "lemma-3-sharp" if inputs == 2 else "lemma-4-sharp"
    assert_same(proved_network(id, d=inputs, n=count, R=1), fp.build("norm", d=inputs, folds=count))


@pytest.mark.parametrize("tolerance", ["0.3", "1", "3.9", "4.1", "12", "13"])
@pytest.mark.parametrize(
    ("id", "kind", "design", "inputs"),
    [
        ("lemma-5", "profile", "tight", None),
        *(("lemma-1", "shallow", "tight", inputs) for inputs in (1, 7)),
        *(("theorem-1", "radial", "paper", inputs) for inputs in (1, 3)),
    ],
)
def test_each_case_is_the_network_that_build_writes(id, kind, design, inputs, tolerance):
    built = fp.build(kind, design=design, d=inputs, delta=tolerance, profile="r^4", lipschitz=4)
    assert_same(proved_network(id, d=inputs, R=1, delta=Fraction(tolerance)), built)


@pytest.mark.parametrize("tolerance", ["0.001", "0.49", "0.5", "3"])
@pytest.mark.parametrize(("id", "inputs"), [("lemma-3", 2), ("lemma-4", 2), ("lemma-4", 11)])
def test_the_proved_turns_are_those_that_build_writes(id, inputs, tolerance):
    built = fp.build("norm", design="tight", block="turning", d=inputs, delta=tolerance)
    assert_same(proved_network(id, d=inputs, R=1, delta=Fraction(tolerance)), built)


@pytest.mark.parametrize("inputs", [2, 3, 4, 11])
def test_no_network_stores_more_weights_than_are_counted_in_symbols(inputs):
    for id in ("corollary-1", "corollary-2"):
        part = BY_HAND[id].parts[-1]
        values = covered(part, {"d": inputs, "R": 1, "L": 4, "delta": Fraction(1, 3)})
        (case,) = Family(part, part.build).cases
        counted = case.network.size.shared_weights.xreplace(
            {symbol: sympy.S(x) for symbol, x in case.numbers(values).items()}
        )
        assert proved_network(id, **values).size.shared_weights <= counted


# Each twin is false of the claim's networks, at the values in its comment.
TWINS = [
    ("lemma-1", "error", sympy.S.Half),  # δ just above R², for a small R
    ("lemma-1", "width", sympy.S(1) / 8),  # d = R = δ = 1 and L = 1/3: 2 units against 7
    ("corollary-1", "shared_weights", sympy.S(99) / 100),  # there, 7 weights against 7
    ("lemma-3", "error", sympy.S(99) / 100),  # δ = R/2
    ("lemma-3", "layers", sympy.S.Half),  # δ just below R/2: 2 layers against 2.65
    ("lemma-4", "error", sympy.S(99) / 100),  # δ = R/2
    slow("lemma-4", "layers", sympy.S.Half),  # d = 2, δ just below R/2: 2 layers against 3.92
    ("lemma-4", "neurons", sympy.S(2) / 5),  # there, 7 against 15.7
    slow("lemma-4", "weights", sympy.S.Half),  # d = 2, δ just below R/2: 18 against 31.4
    ("lemma-5", "error", sympy.S(99) / 100),  # δ = RL
    ("lemma-5", "neurons", sympy.S(2) / 3),  # δ just below RL: 3 units against 3
    ("lemma-5", "|α| of unit t", sympy.S(99) / 100),  # a zigzag
    ("lemma-5-general", "neurons", sympy.S(99) / 100),  # it is the count itself
    ("theorem-1", "layers", sympy.S(99) / 100),  # d = 1
    ("theorem-1", "error", sympy.S.Half),  # δ just above 3RL, for a small L
    ("corollary-2", "shared_weights", sympy.S(1) / 64),  # 2 weights for each unit of the head
    ("ben-tal-2001-length", "relative_error", sympy.S(99) / 100),
    ("ben-tal-2001-norm", "error", sympy.S(99) / 100),  # d = 2 and a large ν
]


@pytest.mark.parametrize(("id", "quantity", "factor"), TWINS)
def test_a_twin_with_a_smaller_constant_is_not_proved(id, quantity, factor):
    claim = BY_HAND[id]
    bound = claim.bounds[quantity]
    twin = replace(
        claim,
        bounds={quantity: replace(bound, formula=factor * bound.formula)},
        proof={q: steps for q, steps in claim.proof.items() if q == quantity},
    )
    found = attempt(Examiner.of(twin, 1), ())
    assert found.verdict == "refuted" or f"for {quantity}, this step failed" in found.summary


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
        for module in (folding, tree, profiles, shallow, deep, norms):
            for held in vars(module).values():
                getattr(held, "cache_clear", lambda: None)()
                if isinstance(held, profiles.Line):
                    for name in vars(held).keys() - {x.name for x in fields(held)}:
                        del vars(held)[name]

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
        for id in sorted(BY_HAND)
        if not id.startswith(("lemma-1", "lemma-2", "lemma-5", "corollary-1"))
    ],
)
def test_a_damaged_block_loses_every_proof(damaged, damage, id):
    damaged(*DAMAGE[damage])
    assert attempt(Examiner.of(BY_HAND[id], 1), ()).verdict != "proved"


@pytest.mark.parametrize("id", ["lemma-5", slow("theorem-1"), slow("lemma-1")])
def test_a_damaged_head_loses_its_proof(damaged, id):
    def shifted(knot, *rest, **options):
        return BROKEN_LINE(lambda j: knot(j + sympy.floor(j / 1000)), *rest, **options)

    damaged(splines, "broken_line", shifted)
    assert attempt(Examiner.of(BY_HAND[id], 1), ()).verdict == "undecided"


def test_a_damaged_square_loses_lemma_1(damaged):
    even = splines._even
    damaged(splines, "_even", lambda d, knot, *rest: even(d, lambda j: knot(j + j // 999), *rest))
    assert "this step failed" in attempt(Examiner.of(BY_HAND["lemma-1"], 1), ()).summary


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
    lines = written(tree.ratio(tree.FOLDING)).lines
    assert not any("True" in line.says for line in lines)
    steps = [line for line in lines if line.kind == "step"]
    assert all(0 < used < number for number, line in enumerate(steps, 1) for used in line.uses)
