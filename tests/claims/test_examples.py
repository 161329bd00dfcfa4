"""The examples, run as their reader would run them."""

from dataclasses import replace
from pathlib import Path

import sympy

import foldproof as fp
from foldproof.claims.asking.userfile import load

ROOT = Path(__file__).parents[2]


def test_yarotsky(cli):
    outcome = cli("check", ROOT / "examples/yarotsky.py", "--strict", "--json")
    square, product = outcome.json["claims"]
    assert outcome.status == 0
    for result, stages in ((square, 10), (product, 5)):
        errors = [instance["comparisons"][0]["exact"] for instance in result["instances"]]
        assert errors == [f"1/{4 ** (m + 1)}" for m in range(1, stages + 1)]


def test_yarotsky_with_a_stage_removed_is_refuted():
    claim = load(str(ROOT / "examples/yarotsky.py"))["yarotsky-square"]
    (m,) = claim.parameters
    short = replace(claim, build=lambda m: claim.build(m - 1), hypotheses=[m > 1])
    assert fp.check(short)["yarotsky-square"].witness["parameters"] == {"m": 2}


def test_telgarsky():
    (claim,) = load(str(ROOT / "examples/telgarsky.py")).values()
    (result,) = fp.check(claim)
    assert result.verdict == "certified"
    pieces = [row["found"] for row in result.rows() if row["quantity"] == "pieces"]
    assert pieces == [2**k for k in range(1, 13)]
    (k,) = claim.parameters
    (linear,) = fp.check(replace(claim, bounds={"pieces": sympy.S(2) * k}))
    assert linear.witness["parameters"] == {"k": 3}
