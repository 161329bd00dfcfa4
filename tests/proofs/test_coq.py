"""Coq accepts the exported proofs, and only as long as they say what is true."""

import math
import operator
import re
import runpy
import shutil
import subprocess
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest
import sympy

import foldproof as fp
from foldproof.claims import all_sources
from foldproof.proofs import facts, show
from foldproof.proofs.coq import cases
from foldproof.proofs.coq.document import document
from foldproof.proofs.coq.reading import Reader
from foldproof.proofs.coq.terms import NoReplayError
from foldproof.proofs.trusted.steps import Relu

needs_coq = pytest.mark.skipif(not shutil.which("coqc"), reason="needs Debian's coq")
m = sympy.Symbol("m", integer=True, positive=True)
DIVIDE = "(* That is all that a reader has to trust."
AXIOMS_OF_THE_REALS = {
    "ClassicalDedekindReals.sig_forall_dec",
    "ClassicalDedekindReals.sig_not_dec",
    "FunctionalExtensionality.functional_extensionality_dep",
    "classic",
}


def exported(claim):
    (result,) = fp.check(claim)
    return result.coq()


@pytest.fixture
def coqc(tmp_path):
    def compiled(text):
        (tmp_path / "proof.v").write_text(text, "utf-8")
        command = ["coqc", "proof.v"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)

    return compiled


def assert_accepted(run):
    assert (run.returncode, run.stderr) == (0, "")
    assumed = set(re.findall(r"^([\w.]+)(?= :|$)", run.stdout, re.M))
    machine_integers = {x for x in assumed if x.startswith(("PrimInt63.", "Uint63."))}
    assert assumed and assumed - machine_integers <= AXIOMS_OF_THE_REALS


def halving(id="halving", size=m, **more):
    """m stages take x to x/2^m."""
    stage = fp.relu([[0.5]])
    return fp.Claim(
        id,
        parameters={size: fp.Integers(1)},
        build=lambda **named: fp.repeat(stage, named[size.name]),
        target="0",
        domain=fp.Box((0, 1)),
        bounds={"error": 2**-size, "neurons": size},
        **more,
    )


@cache
def square():
    return exported("yarotsky-2017-square")


@needs_coq
def test_the_square_is_accepted(coqc):
    assert_accepted(coqc(square()))


def test_what_a_reader_must_trust_comes_first_and_fits_on_a_screen():
    trusted, proof = square().split(DIVIDE)
    assert trusted.count("\n") <= 50
    assert "Rabs (g x m - x ^ 2) <= Rpower 2 (- 2 * m - 2)." in trusted
    assert "neurons ≤ 3·m" in trusted[trusted.index("Left out") : trusted.index("*)")]
    assert not re.search("Admitted|admit|Axiom|Parameter|Hypothesis|Variable", proof)
    assert proof.splitlines()[-1].startswith("Print Assumptions")


@needs_coq
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        pytest.param("4 * relu", "5 * relu", id="weight"),
        pytest.param("<= Rpower 2 (- 2 * m - 2)", "<= Rpower 2 (- 2 * m - 3)", id="bound"),
        pytest.param("x <= 1 ->", "x <= 2 ->", id="domain", marks=pytest.mark.slow),
    ],
)
def test_coq_rejects_a_changed_statement(coqc, right, wrong):
    trusted, proof = square().split(DIVIDE)
    assert right in trusted
    run = coqc(trusted.replace(right, wrong) + DIVIDE + proof)
    assert run.returncode == 1 and "Syntax" not in run.stderr


@needs_coq
def test_names_and_text_of_a_user_stay_names_and_text(coqc):
    size = sympy.Symbol("relu", integer=True, positive=True)
    text = exported(halving(size=size, title='*) Axiom no : False. (* "\n(*) \x00 (**)) é'))
    assert "forall (relu' x : R)" in text
    assert_accepted(coqc(text))


def test_the_command_writes_the_file(cli, tmp_path):
    assert cli("check", "yarotsky-2017-square", "--coq", tmp_path / "square.v").status == 0
    assert (tmp_path / "square.v").read_text("utf-8").startswith(square().split(DIVIDE)[0])


@pytest.mark.parametrize(
    ("claims", "name", "cause"),
    [
        (["lemma-4"], "lemma-4.v", "Coq needs a name like lemma_4.v"),
        (["lemma-4"], "proof.txt", "Coq needs a name"),
        (["yarotsky"], "proof.v", "takes one claim"),
        ([], "proof.v", "takes one claim"),
        (["telgarsky-2016-sawtooth"], "proof.v", "no bound on the error or on outputs"),
    ],
)
def test_what_the_command_refuses(cli, tmp_path, claims, name, cause):
    assert cli("check", *claims, "--coq", tmp_path / name).refused(cause)
    assert not any(tmp_path.iterdir())


def test_a_claim_that_is_not_proved_has_no_file():
    with pytest.raises(fp.InputError, match="it is refuted"):
        exported(replace(halving(), bounds={"error": 3**-m}))


def test_a_step_with_no_replay_is_named_and_the_old_file_is_kept(cli, tmp_path):
    (tmp_path / "own.py").write_text(
        "import sympy, foldproof as fp\n"
        "m = sympy.Symbol('m', integer=True, positive=True)\n"
        "claim = fp.Claim(\n"
        "    'own', parameters={m: fp.Integers(1)}, build=lambda m: fp.affine([[1]]), target='x',\n"
        "    domain=fp.Box((0, 1)), bounds={'error': sympy.gamma(m) ** 2},\n"
        ")\n"
    )
    (tmp_path / "own.v").write_text("old")
    outcome = cli("check", tmp_path / "own.py", "--coq", tmp_path / "own.v")
    assert outcome.refused("has no replay in Coq") and "(m)" in outcome.err
    assert (tmp_path / "own.v").read_text() == "old"


@needs_coq
def test_a_theorem_on_formulas_is_exported_whole(coqc):
    t = sympy.Symbol("R", positive=True)
    steps = [show(t + 1 / t >= 2), show(sympy.log(8 * t**2) >= 2 * sympy.log(t))]
    text = exported(fp.Theorem("mean", steps=lambda: steps))
    assert "0 < R' ->\n  2 <= R' + 1 / R'." in text
    assert_accepted(coqc(text))


def test_a_false_step_has_no_replay():
    t = sympy.Symbol("t", real=True)
    with pytest.raises(NoReplayError, match="no certificate"):
        document([], {"false": show(t**2 >= t)})


def test_the_search_for_a_replay_ends(monkeypatch):
    monkeypatch.setattr(cases, "_SECONDS", -1)
    with pytest.raises(NoReplayError, match="not done after"):
        document([], {"late": show(m**2 + 7 >= m)})


MEANINGS = {
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv},
    **{"-.": operator.neg, "^": pow, "Rmax": max, "Rmin": min, "Rabs": abs, "power": math.pow},
    **{name: getattr(math, name) for name in ("sqrt", "exp", "floor", "sin", "acos")},
    "Rpower": lambda b, t: math.exp(t * math.log(b)),
    "relu": lambda t: max(t, 0),
    "ln": math.log,
    "PI": lambda: math.pi,
    "ceiling": math.ceil,
    "if_less": lambda a, b, yes, no: yes if a < b else no,
    "if_equal": lambda a, b, yes, no: yes if a == b else no,
}


@pytest.mark.parametrize(
    "text",
    [
        "-x**2 - x*y/3 + 1/(2*x*y**3) - 2/(x - y)",
        "(-2)**m + y**m + x**(-m) + 4**(-m - 1) + x**(-3/2) + x**(2/3)",
        "log(x, 3) * E - acos(1/x) * sin(pi*y) + Mod(y, x) - floor(y) * ceiling(x/y)",
        "Max(x, y, m) - Min(y, 0, -m) * Abs(y) + Relu(y) - Relu(-y)",
        "Piecewise((1, (x > m) & (y < 0)), (2, (x >= m) | Eq(m, 3)), (3, Ne(m, 2)), (4, True))",
    ],
)
@pytest.mark.parametrize("values", [(2.5, -0.75, 2), (2, 1.25, 2), (1.5, -3.5, 3), (1.5, 4, 2)])
def test_a_formula_keeps_its_value_in_the_words_of_coq(text, values):
    """Coq cannot check this: both the statement and its proof would change alike."""
    letters = {"x": sympy.Symbol("x", positive=True), "y": sympy.Symbol("y", real=True), "m": m}
    formula, at = (
        sympy.sympify(text, letters | {"Relu": Relu}),
        dict(zip("xym", values, strict=True)),
    )

    def value(term):
        if term.head in MEANINGS:
            return MEANINGS[term.head](*map(value, term.args))
        return at[term.head] if term.head in at else int(term.head)

    expected = formula.replace(Relu, lambda t: (t + abs(t)) / 2)
    expected = expected.subs({letters[name]: sympy.Rational(x) for name, x in at.items()})
    assert value(Reader().term(formula)) == pytest.approx(float(expected))


@needs_coq
@pytest.mark.slow
def test_every_cited_fact_is_proved(coqc):
    """Carries are counted for sizes alone, and Coq's library has no erf."""
    families = [facts.taylor(start, order) for start in range(3) for order in range(4)]
    cited = {*facts.FACTS, *families, facts.lipschitz(1), facts.lipschitz(2)}
    cited -= {facts.CARRIES, facts.ODD[sympy.erf]}
    ordered = [fact for fact in facts.FACTS if fact in cited]
    assert_accepted(coqc(document([], {f"fact_{k}": x for k, x in enumerate(ordered)})))


def is_exported(claim):
    if isinstance(claim, fp.Claim):
        return (claim.needs_proof or claim.is_proved_by_hand) and any(
            name in claim.bounds for name in ("error", "relative_error")
        )
    return isinstance(claim, fp.Theorem)


BUILT_IN = [x.id for source in all_sources().values() for x in source.claims if is_exported(x)]
OF_USERS = runpy.run_path(str(Path(__file__).with_name("test_no_hints.py")))["THEOREMS"]


@needs_coq
@pytest.mark.slow
@pytest.mark.parametrize("name", [*BUILT_IN, *OF_USERS])
def test_every_proof_is_accepted(coqc, name):
    assert_accepted(coqc(exported(OF_USERS[name][0] if name in OF_USERS else name)))


@pytest.mark.slow
def test_the_opening_says_what_it_does_not_show():
    opening = " ".join(exported("lemma-5").split("*)")[0].split())
    assert "neurons" in opening and "together cover all parameters" in opening
    assert "the arbitrary function is called f" in opening
