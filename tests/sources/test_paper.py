"""The audit of the paper, against values derived here by hand or with the math module."""

import math
import shlex
from dataclasses import replace
from fractions import Fraction

import pytest

import foldproof as fp
from foldproof.claims.asking import catalogue
from foldproof.claims.results.summary import summary
from foldproof.sources.paper import SOURCE, folding, statements

EXPECTED = {
    ("statement", "proved"): """
        lemma-1 lemma-2 lemma-3 lemma-4 lemma-5 corollary-1 corollary-2 theorem-1
        lemma-1-squares lemma-3-corrected lemma-4-corrected lemma-5-general theorem-1-general""",
    ("statement", "certified"): "theorem-1-linear",
    ("statement", "refuted"): "lemma-3-coarse lemma-4-d1 table-1",
    ("construction", "proved"): "lemma-3-sharp lemma-3-windows eq-30 lemma-4-sharp eq-4-loss",
    ("construction", "refuted"): """
        lemma-1-literal lemma-3-floor lemma-3-ceiling lemma-4-weights lemma-4-layers
        eq-3-intercept""",
    ("proof step", "proved"): "eq-27 eq-32 lemma-4-depth theorem-1-homogeneity theorem-1-order",
    ("proof step", "refuted"): """
        lemma-1-lipschitz lemma-1-interval eq-24 eq-32-square eq-33-roots theorem-1-shift
        theorem-1-floor theorem-1-outside""",
    ("proof step", "certified"): "deep-vs-shallow",
}
VERDICTS = {id: kind for kind, ids in EXPECTED.items() for id in ids.split()}


@pytest.fixture(scope="module")
def audit():
    return fp.check()


def broken(result):
    """What was found and what was claimed, for the bound that the witness breaks."""
    (bound,) = (c for c in result.witness["comparisons"] if c["verdict"] == "refuted")
    return bound["found"], bound["claimed"]


def test_every_verdict(audit):
    paper = [audit[claim.id] for claim in SOURCE.claims]
    assert {result.id: (result.about, result.verdict) for result in paper} == VERDICTS


def test_every_printed_replay_reproduces_its_witness(audit, cli):
    for result in audit:
        id, verdict = result.id, result.verdict
        assert (result.replay is not None) == (verdict == "refuted")
        if result.replay:
            program, *arguments = shlex.split(str(result).splitlines()[-1].removeprefix("  replay"))
            outcome = cli(*arguments, "--json", "--strict")
            (again,) = outcome.json["claims"]
            assert (program, outcome.status, again["id"]) == ("foldproof", 1, id)
            for key in ("parameters", "point") if result.instances else result.witness:
                assert again["witness"][key] == result.witness[key]


def test_the_summary_fits_one_screen_and_names_every_claim(audit):
    lines = summary(audit, [s for s in fp.all_sources().values() if s.default]).splitlines()
    assert len(lines) <= 35
    assert max(map(len, lines)) <= 100
    assert {result.id for result in audit} <= set(" ".join(lines).replace(",", " ").split())


@pytest.mark.parametrize(
    "id", ["lemma-1-literal", "lemma-4-layers", "lemma-4-weights", "lemma-3-floor"]
)
def test_a_refutation_of_our_own_reading_says_so(audit, id):
    result = audit[id]
    assert all(
        "our reading" in x for x in (result.summary, result.label, str(result).split("\n")[0])
    )
    assert id in summary(audit, [SOURCE]).partition("our reading")[2].partition("proved")[0]


def test_every_refutation_shows_what_the_source_prints(audit):
    for result in audit:
        if result.verdict == "refuted":
            assert result.source and result.printed and result.witness
    # Three folds are worst on the edge of a wedge of 45°.
    x, y = audit["lemma-3-floor"].point
    assert (abs(x), abs(y)) == pytest.approx((0.5**0.5,) * 2)
    assert " n=" not in audit["lemma-3-floor"].replay


def test_the_interval_is_too_short_only_past_a_radius_of_two(audit):
    assert audit["lemma-1-interval"].witness["parameters"] == {"R": 3, "s": 7}
    assert fp.check("lemma-1-interval", grid={"radius": [1, 2]}).verdict == "certified"


def test_workers_give_the_results_of_one_process(audit):
    ids = ["eq-24", "lecture-bias", "eq-33-roots"]
    assert [r.as_dict() for r in fp.check(*ids, jobs=2)] == [audit[id].as_dict() for id in ids]


BRACKET_2, BRACKET_3 = 1 + math.sqrt(2), 3 + math.sqrt(2)


@pytest.mark.parametrize(
    ("id", "found", "claimed"),
    [
        ("eq-24", 1 - math.cos(math.pi / 4), 1 - math.cos(math.pi / 8)),
        ("lemma-3-floor", 1 - math.cos(math.pi / 4), 0.25),
        ("lemma-3-ceiling", 1, 0.8),
        # Nine folds: two along an axis, six with 16 weights, and the last with one sum unit.
        ("lemma-4-weights", 2 * 8 + 6 * 16 + 12, 8 * math.log2(100 * math.pi * BRACKET_2)),
        ("lemma-4-layers", 14, math.log2(3) * math.log2(10 * math.pi * BRACKET_3)),
        ("lemma-4-d1", 0.5, 0.1),
        ("lemma-3-coarse", 0, math.log2(math.pi / 4)),
        # A chord of √s over [0, h] misses it by √h/4, and 600 units make h = 200²/600.
        ("lemma-1-literal", math.sqrt(200**2 / 600) / 4, 2),
        ("lemma-1-lipschitz", 0.1 / 0.01, 1),
        ("lemma-1-interval", 3 - math.sqrt(7), 0),
        ("eq-32-square", 0, math.sqrt(0.02)),
        ("eq-33-roots", 1.1**2 + 0.6**2, 1.25 + 0.25 + 0.02),
        ("theorem-1-shift", 0.9 + 0.01, 1 + 0.1 - 0.01),
        ("theorem-1-floor", BRACKET_2, math.sqrt(2)),
        ("theorem-1-outside", 4**7 / 10 * (1 - math.cos(math.pi / 64)), 0.1),
    ],
)
def test_witness_values(audit, id, found, claimed):
    assert broken(audit[id]) == pytest.approx((found, claimed), rel=1e-3)


@pytest.mark.parametrize(
    ("id", "quantity", "claimed"),
    [
        ("lemma-1", "width", (6 * 9 * 4 + 6) / 0.01),
        ("corollary-1", "shared_weights", (6 * 3 * 4 + 6) / 0.01),
        ("lemma-3", "layers", math.log2(200 * math.pi)),
        ("lemma-4", "layers", math.log2(3) * math.log2(200 * math.pi * BRACKET_3)),
        ("lemma-4", "neurons", 8 * math.log2(200 * math.pi * BRACKET_3)),
        ("lemma-4", "weights", 16 * math.log2(200 * math.pi * BRACKET_3)),
        ("lemma-5", "neurons", 600),
        ("theorem-1", "layers", 8 * math.log2(3) * (3 + math.log2(20)) + 2),
        ("theorem-1", "neurons", 20 * (9 + 3 * math.log2(20) + 600)),
        ("corollary-2", "shared_weights", 64 * (3 + math.log2(20) + 600)),
        *((id, "our_error_bound", 0.11) for id in ("lemma-1", "theorem-1")),
    ],
)
def test_the_printed_bounds(id, quantity, claimed):
    formula = catalogue.built_in()[id].bounds[quantity].formula
    found = fp.evaluate(formula, d=3, radius=2, lipschitz=1, delta=0.01)
    assert float(found) == pytest.approx(claimed)


@pytest.mark.parametrize("id", ["lemma-1", "corollary-1", "lemma-5", "theorem-1", "corollary-2"])
def test_values_that_are_set_are_certified_on_stored_networks(id):
    (result,) = fp.check(id, grid={"d": 3, "radius": 1, "delta": 0.1, "profile": "zigzag"})
    assert result.verdict == "certified"
    assert result.bounds["error"][0] == ("≤" if id == "lemma-5" else "<")


@pytest.mark.parametrize(
    ("id", "said"),
    [
        ("lemma-3-sharp", "2, 1, 0.292893, 0.0761205, 0.0192147"),
        ("eq-30", "π/16 < δ/R"),
        ("lemma-4-sharp", "0.146446609 at d = 4, n = 4 and 0.056543637"),
        ("lemma-4-depth", "takes 34 folds, its own induction 10, and 6 do"),
        ("eq-4-loss", f"{math.log(1 + 6 / math.e):.3f} for C = 7"),
        ("deep-vs-shallow", "7,048 neurons by the deep bound"),
    ],
)
def test_computed_figures(audit, id, said):
    assert said in " ".join([audit[id].summary, *audit[id].notes])


def test_repaired_knots_pass_where_the_literal_ones_fail(audit):
    point = audit["lemma-1-literal"].witness["point"]
    repaired = fp.build("shallow", d=1, radius=200, delta=1)
    assert fp.error_at(repaired, fp.profile("tent", 200), point)[1] < 2 / 3


@pytest.mark.parametrize("ratio", ["0.2", "0.29", "0.4", "0.79", "0.99"])
def test_lemma_3_survives_where_its_construction_fails(ratio):
    audit = fp.check("lemma-3", "lemma-3-floor", grid={"radius": 1, "delta": ratio})
    assert [result.verdict for result in audit] == ["certified", "refuted"]


def test_the_proved_fold_is_the_one_that_is_built(audit):
    assert audit["lemma-2"].verdict == "proved"
    proved = folding.LEMMA_2.build(0.6, 0.8)
    for point in ([1, 0], [0, 1], [-2, 1], [-1, -3]):
        assert fp.build("fold", line=(3, 4))(point) == pytest.approx(proved(point))


@pytest.mark.parametrize("id", ["lemma-1", "lemma-5", "theorem-1"])
def test_a_constant_profile_is_certified(id):
    assert fp.check(id, grid={"d": 2, "delta": 0.1, "profile": ["0", "1"]}).verdict == "certified"


def test_a_profile_given_as_a_callable_is_not_certified():
    grid = {"d": 2, "delta": 0.1, "profile": lambda r: 1 - r, "lipschitz": 1}
    assert fp.check("theorem-1", grid=grid).verdict == "undecided"


def test_a_wrong_weight_spoils_the_proof_of_lemma_2():
    wrong = replace(folding.LEMMA_2, build=lambda lx, ly: folding.LEMMA_2.build(lx, -ly))
    assert fp.check(wrong, time_limit=1).verdict == "undecided"


def test_a_network_with_a_fold_removed_is_caught():
    claim = catalogue.built_in()["lemma-4"].stored

    def short(d, R, delta):
        folds = fp.plan("norm", d=d, radius=R, delta=delta, design="tight").shape["folds"]
        return fp.build("norm", d=d, radius=R, folds=folds - 1)

    spoiled = replace(claim, build=short, about="construction", bounds={"error": fp.delta})
    (result,) = fp.check(spoiled, grid={"d": [2, 8], "delta": 0.01})
    assert [instance.verdict for instance in result.instances] == ["refuted"] * 2


def test_the_intercept_example_is_an_svm(audit):
    svm = pytest.importorskip("sklearn.svm")
    witness = audit["eq-3-intercept"].witness
    fitted = svm.SVC(C=100, gamma=math.log(2), tol=1e-9)
    fitted.fit([[x] for x in witness["points"]], witness["labels"])
    score, intercept = fitted.decision_function([[witness["x"]]])[0], fitted.intercept_[0]
    assert intercept == pytest.approx(float(Fraction(witness["intercept"])), abs=1e-5)
    assert score * (score - intercept) < 0


def test_table_1(audit):
    assert "recorded" in audit["table-1"].label
    witness = audit["table-1"].witness
    assert witness["svmguide1 test rows"] == "400 in the paper, but 4000 by count"
    assert witness["sensorless % for training"] == "80 in the paper, but 70 by its own rule"
    assert not any(name.startswith(("whitewine", "covtype")) for name in witness)


def test_the_slope_of_lemma_5_adds_terms_that_share_a_knot():
    # The slopes are 0, then 9 − 8 from x = 0, then 1 − 4 from x = 2.
    network = fp.compose(fp.affine([[-4, 9, -8]]), fp.relu([[1]] * 3, [-2, 0, 0]))
    assert statements._slope(network) == 3


def test_table_1_counts_the_files_that_it_is_given(cli, tmp_path):
    pytest.importorskip("sklearn")
    folder = tmp_path / "my data, 2"
    folder.mkdir()
    assert cli("check", "table-1", "--data-dir", folder).refused("there is no svmguide1")
    for data in fp.drkn.PAPER_SETS.values():
        for url in data.urls:
            rows = "".join(f"{i % 2},{i},{i / 2},{i % 2}\n" for i in range(10))
            (folder / url.rpartition("/")[2].removesuffix(".gz")).write_text(rows)
    (result,) = cli("check", "table-1", "--data-dir", folder, "--json").json["claims"]
    assert (result["witness"]["sat test rows"], len(result["caveats"])) == (
        "2000 in the paper, but 10 by count",
        1,
    )
    assert result["witness"]["redwine features"] == "8 in the paper, but 3 by count"
    assert cli(*shlex.split(result["replay"])[1:], "--json").json["claims"] == [result]
