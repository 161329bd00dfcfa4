"""Coq accepts the exported proofs, and only as long as they say what is true."""

import re
import shutil
import subprocess
from dataclasses import replace
from functools import cache

import pytest
import sympy

import foldproof as fp
from foldproof.proofs import show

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
    assert assumed and assumed <= AXIOMS_OF_THE_REALS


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
    [("4 * relu", "5 * relu"), ("2 (- 2 * m - 2)", "2 (- 2 * m - 3)"), ("x <= 1 ->", "x <= 2 ->")],
    ids=["weight", "bound", "domain"],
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
    t = sympy.Symbol("t", positive=True)
    text = exported(fp.Theorem("mean", steps=lambda: [show(t + 1 / t >= 2)]))
    assert "0 < t ->\n  2 <= t + 1 / t." in text
    assert_accepted(coqc(text))
