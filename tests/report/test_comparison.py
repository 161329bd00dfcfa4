import csv
import io
import math
from dataclasses import replace

import numpy as np
import pytest

from foldproof.constructions import build, plan
from foldproof.report import size_table
from foldproof.report.designs import known
from foldproof.report.page.contents import gain


@pytest.fixture(scope="module")
def table():
    return size_table(d=4, radius=2, delta=0.25)


def row(table, kind, design):
    (found,) = (x for x in table.rows if (x["kind"], x["design"]) == (kind, design))
    return found


def test_formulas_are_those_that_the_paper_prints(table):
    shallow, deep, norm = (row(table, k, "formula") for k in ("shallow", "radial", "norm"))
    assert shallow["neurons"] == (6 * 4**2 * 2**2 + 3 * 2) / 0.25
    assert shallow["shared_weights"] == (6 * 4 * 2**2 + 3 * 2) / 0.25
    folds = math.log2(2 * math.pi / 0.5 * (1 + 3 * math.sqrt(2)))
    assert deep["neurons"] == math.ceil(12 * folds + 24)
    assert deep["shared_weights"] == 4 + 2 + 24
    assert deep["order_only"] == "layers shared_weights" and "O(30)" in str(table)
    assert norm["neurons"] == math.ceil(12 * math.log2(8 * math.pi * (3 + 3 * math.sqrt(2))))


def test_rivals_are_certified_at_the_same_error(table):
    for kind in ("shallow", "radial", "norm"):
        for design in ("paper", "tight", "lean"):
            found = row(table, kind, design)
            network = build(kind, d=4, radius=2, delta=0.25, design=design)
            assert found["neurons"] == network.size.neurons
            assert found["error"] == (0.25 if kind == "norm" else 0.25 + 0.5)
            assert found["status"] == "certified"
            assert 0 < found["lower"] <= found["upper"] <= found["error"]


def test_the_certified_error_is_the_true_one_rounded_up():
    # 1 − cos(π/8) = 0.07612…, which is 0.0761 to the nearest.
    assert " 0.0762\n" in str(size_table(kind="norm", design="tight", d=2, error=0.1))
    assert " 0.0761205\n" in str(size_table(kind="norm", design="tight", d=2, error=0.07613))


def test_a_network_that_misses_its_error_is_shown_as_refuted(monkeypatch):
    coarse = plan("norm", d=2, folds=3)
    monkeypatch.setattr(
        known, "plan", lambda *a, **k: replace(plan(*a, **k), _layers=coarse._layers)
    )
    options = {"kind": "norm", "design": "lean", "d": 2, "error": 0.1}
    assert "≥ 0.292893 (refuted)" in str(size_table(**options))
    assert "12 (refuted)" in str(size_table(**options, quantity="neurons"))


def test_the_lower_bound_is_shown_for_the_norm_only_and_with_its_hypotheses(table):
    assert [x["kind"] for x in table.rows if x["design"] == "lower-bound"] == ["norm"]
    assert 0 < row(table, "norm", "lower-bound")["neurons"] <= row(table, "norm", "lean")["neurons"]
    for format in ("text", "md", "csv", "latex", "json", "html"):
        assert "no biases" in " ".join(table.render(format).split())


def test_a_network_too_large_to_build_is_counted_and_marked():
    table = size_table(kind="shallow", design="paper", d=1000, delta=1e-3)
    (found,) = table.rows
    assert found["neurons"] == 1000 * 6_000_000 + 3000
    assert (found["status"], found["upper"]) == ("not built", None)
    assert "not built†" in str(table) and table.notes[-1].startswith("†")


def test_side_by_side_puts_each_number_under_its_own_heading():
    options = {"d": [2, 4], "error": 0.1, "profile": ["tent", "cosine"], "max_neurons": 0}
    table = size_table(**options, design=["formula", "tight"], quantity="neurons")
    lines = [x.split("|")[1:-1] for x in table.render("md").splitlines() if x.startswith("| ")]
    head, *body = ([cell.strip() for cell in line] for line in lines)
    assert [line[1] for line in body] == ["tent", "cosine", "none"] * 2
    last = dict(zip(head, body[-1], strict=True))
    # Three blocks of five folds: cos²(π/16) ≥ 0.9 > cos²(π/8).
    assert last["norm (Lemma 4): tight"] == "60†" and last["deep (Theorem 1): tight"] == ""


@pytest.mark.slow
def test_jobs_change_nothing_and_progress_reaches_its_total():
    options = {"d": np.array([2, 3, 2]), "error": 0.2, "kind": "radial", "design": "tight"}
    options |= {"profile": lambda r: 1 - r, "lipschitz": 1}
    seen = []
    table = size_table(**options, jobs=2, progress=lambda *x: seen.append(x))
    assert table.rows == size_table(**options).rows and seen == [(1, 2), (2, 2)]
    # A callable's L is taken on trust, which certifies nothing.
    assert {x["status"] for x in table.rows} == {"undecided"} and "(undecided)" in str(table)


def test_the_gain_is_quoted_against_both_and_rounded_down():
    table = size_table(kind="norm", d=64, error=1e-3, max_neurons=0)
    row(table, "norm", "lean")["neurons"] = 792
    sentence = gain(table)
    assert "14× fewer than the paper's formula (11,312)" in sentence  # 14.28
    assert "2.8× fewer than the paper's own architecture at its best (2,268, " in sentence  # 2.864
    assert sentence.count("counted, not built") == 2 and "certified" not in sentence


@pytest.mark.parametrize(
    "options",
    [
        "--d 1 --delta 0.1",
        "--d 1,2 --error 50",
        pytest.param("--d 1e9 --error 1e-30", marks=pytest.mark.slow),
    ],
)
def test_the_ends_of_the_ranges_give_a_table(cli, options):
    outcome = cli("table", *options.split(), "--json")
    assert outcome.status == 0
    assert not {row["status"] for row in outcome.json["rows"]} & {"refuted", "undecided"}


def test_the_command_writes_each_format(cli, tmp_path):
    small = "table", "--d", "2", "--error", "0.5", "--design", "tight", "--kind", "radial"
    profiles = "--profile", "-min(r,0.5),tent"
    rows = list(csv.DictReader(io.StringIO(cli(*small, *profiles, "--format", "csv").out)))
    assert [row["profile"] for row in rows] == ["'-min(r,0.5)", "tent"]
    assert cli(*small, "--format", "json").json == cli(*small, "--json").json
    assert cli(*small, "-o", tmp_path / "t.tex").out == ""
    assert (tmp_path / "t.tex").read_text() == cli(*small, "--format", "latex").out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--d 2,x", "not a number"),
        ("--d 2,,3", "not a number"),
        ("--d 0", "whole number"),
        ("--delta 0.1 --error 0.1", "only one"),
        ("--profile nope", "unknown profile"),
        ("--kind fold", "unknown kind"),
        ("--kind radial --design lower-bound", "no row in this table"),
        ("--quantity height", "unknown quantity"),
        ("--jobs 0", "jobs"),
        ("--json --format csv", "add -o"),
        ("-o t.xlsx", "suffix"),
        ("-o missing/t.csv", "no folder"),
        ("--set m=1", "add --claim"),
        ("--claim lemma-3 --design lean", "not for --claim"),
    ],
)
def test_bad_input_is_refused(cli, options, cause):
    assert cli("table", *options.split()).refused(cause)
