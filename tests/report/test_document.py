"""Users' claims in `table` and `report`, and the report's page and figures."""

import pickle
import re

import numpy as np
import pytest

from foldproof import InputError, check
from foldproof.display.style import render
from foldproof.report import claim_table, make_report, size_table
from foldproof.report.page import document, figures, studies

CLAIMS = r"""
import sympy
import foldproof as fp

print("noise")
a = sympy.Symbol("a", integer=True, positive=True)
shared = dict(
    parameters={a: [1, 2, 3]},
    build=lambda a: fp.Network([fp.Layer.of([[a]])]),
    target="x",
    domain=fp.Box((0, 1)),
)
title = r"<script>$\nope$ & 5%"
right = fp.Claim("right", title, bounds={"error": a, "neurons": fp.order(1)}, **shared)
odd = {r"$\nope$": 1}
wrong = fp.Claim("wrong", bounds={"error": a / 2} | odd, measures=odd, **shared)
mine = {"mine": fp.exact_measure(lambda network: network.inputs)}
trusting = fp.Claim("trusting", bounds={"mine": 1}, measures=mine, **shared)
"""


@pytest.fixture
def claims(tmp_path):
    (tmp_path / "mine.py").write_text(CLAIMS)
    return tmp_path / "mine.py"


def test_a_claim_file_goes_into_a_table(cli, claims):
    rows = cli("table", "--claim", claims, "--set", "a=2,3", "--jobs", "1", "--json").json["rows"]
    errors = {(x["claim"], x["parameters"]["a"]): x for x in rows if x["quantity"] == "error"}
    assert errors["right", 3]["found"] == 2 and errors["right", 3]["verdict"] == "certified"
    assert errors["wrong", 3]["claimed"] == 1.5 and errors["wrong", 3]["verdict"] == "refuted"
    assert {x["claim_verdict"] for x in rows if x["claim"] == "wrong"} == {"refuted"}
    assert {x["verdict"] for x in rows if x["relation"] == "O"} == {"measured"}
    out = cli("table", "--claim", claims, "--format", "csv").out
    assert out.startswith("claim,parameters.a,") and "noise" not in out


@pytest.mark.parametrize("format", ["text", "md", "csv", "latex", "json", "html"])
def test_a_table_says_what_was_only_measured_and_holds_no_warning(cli, claims, format):
    outcome = cli("table", "--claim", f"{claims}:right", "--delta", "0.1", "--format", format)
    assert "measured" in outcome.out and "undecided" in outcome.out
    assert "delta" not in outcome.out and "warning: right:" in outcome.err


def test_the_verdict_in_a_report_says_what_it_takes_on_trust(claims):
    table = make_report(check(f"{claims}:trusting"), paper=False).tables["claims"]
    assert table.rows[0]["verdict"] == "certified" and "own function" in table.rows[0]["caveats"]
    assert table.cells[0][1] == "certified ‡" and table.cells[0][-1].endswith("function for mine")


def test_a_proof_has_a_row_though_it_has_no_instance():
    table = claim_table(check("lemma-2"))
    assert [row["verdict"] for row in table.rows] == ["proved"] and "proved" in table.render("md")


def test_a_claim_must_be_checked_first():
    with pytest.raises(InputError, match="what check"):
        claim_table("lemma-2")


def test_a_claim_file_goes_into_a_report(cli, claims, tmp_path):
    folder = tmp_path / "new" / "report"
    document = cli("report", "--claim", claims, "--no-paper", "-o", folder, "--json").json
    assert set(document["files"]) == {str(path) for path in folder.rglob("*.*")}
    verdicts = {row["id"]: row["verdict"] for row in document["tables"]["claims"]["rows"]}
    assert verdicts["wrong"] == "refuted"
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "<script" not in page and "&lt;script&gt;" in page and "foldproof check" in page
    assert all(x.startswith(("data:", "#")) for x in re.findall(r'(?:src|href)="([^"]*)', page))
    for suffix, start in {"svg": b"<?xml", "pdf": b"%PDF", "png": b"\x89PNG"}.items():
        assert (folder / "figures" / f"claims-slack.{suffix}").read_bytes().startswith(start)


def test_a_report_with_nothing_to_draw_shows_in_jupyter():
    report = make_report(check("lemma-2"), paper=False, coq=False)
    assert not report.figures and "lemma-2" in report._repr_html_()


def test_a_card_offers_a_coq_file_only_if_it_has_one():
    audit = check("yarotsky-2017-axes", "telgarsky-2016-sawtooth", "bakaev-2025-max")
    assert [result.verdict for result in audit] == ["proved", "proved", "certified"]
    for coq, offered in ((True, ["claim_1.v"]), (False, [])):
        page = make_report(audit, paper=False, coq=coq).html()
        assert re.findall(r'download="(\w+\.v)"', page) == offered
    # So it comes back from a worker, without its steps.
    first, *others = document.coq_files(pickle.loads(pickle.dumps(audit)), 1, None)
    assert "Definition error_bound_1" in first and others == [None, None]


def test_bad_input_is_refused_before_the_work(cli, claims):
    assert cli("report", "-o", claims).refused("cannot make the folder")
    assert cli("report", "--no-paper").refused("--claim")
    assert cli("report", "--claim", "missing.py").refused("missing.py")
    assert cli("report", "--jobs", "many").refused("jobs")


def test_the_circle_shows_the_error_that_the_wedge_gives():
    table = studies.circle()
    rows = [row for row in table.rows if row["design"] == "paper"]
    degrees = np.array([row["degrees"] for row in rows])
    expected = np.cos(np.radians((degrees + 22.5) % 45 - 22.5)) - 1
    assert [row["error"] for row in rows] == pytest.approx(expected, abs=1e-12)
    assert all(abs(row["error"]) <= row["upper"] + 1e-15 for row in table.rows)
    assert render(figures.circle({"circle": table}), "png").startswith(b"\x89PNG")


def test_the_plane_puts_each_ratio_at_its_own_d_and_error():
    options = {"design": ("formula", "tight", "lean"), "max_neurons": 0}
    table = size_table(d=(2, 3, 4), error=(0.75, 0.5), kind=studies.RIVALS, **options)
    labels = {x.get_position(): x.get_text() for x in figures.plane({"plane": table}).axes[1].texts}
    # At d = 4 and δ = 1/4, Corollary 1 gives (24 + 3)·4, and Corollary 2 gives 4 + 1 + 12.
    assert labels[2.5, 0.5] == "6.3"  # 6.35, rounded towards 1 as in the summary
