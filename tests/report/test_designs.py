"""Tables at equal certified error. One layer of n neurons misses x² by exactly 1/4n²."""

import re
import shutil
import subprocess
from dataclasses import replace

import pytest
import sympy

import foldproof as fp
from foldproof.claims.asking import catalogue
from foldproof.report import design_table
from foldproof.report.designs.task import KINDS, Task
from foldproof.sources import ben_tal, kohler, yarotsky

n, k, d = sympy.symbols("n k d", integer=True, positive=True)
FILE = """\
import sympy
import foldproof as fp

n = sympy.Symbol("n", integer=True, positive=True)
print("noise")


def hinges(n):
    units = fp.relu([[n]] * n, [-j for j in range(n)])
    return fp.compose(fp.affine([[1 / n**2] + [2 / n**2] * (n - 1)]), units)


mine = fp.Claim("my_hinges", parameters={n: range(1, 41)}, build=hinges, target="x*x",
                domain=fp.Box((0, 1)), bounds={"error": 1 / n**2})
"""
exec(FILE.replace("print", "str"), own := {})
MINE = own["mine"]


def row(claim, error, kind="square", **options):
    return design_table(kind, error, claims=claim, design="lower-bound", **options).rows[0]


def test_each_design_has_its_smallest_parameters():
    rows = {x["design"]: x for x in design_table("square", 1e-3).rows}
    # 4^−5 < 1e-3 < 4^−4, and 1/(8·12²) < 1e-3 < 1/(8·11²) with 12 = 4·3.
    found = {name: (x["parameters"], x["layers"], x["neurons"]) for name, x in rows.items()}
    assert found == {
        "yarotsky": ("m = 4", 4, 12),
        "elbrachter": ("m = 4", 4, 12),
        "lu": ("N = 5, L = 2", 2, 10),
        "lean": (None, 2, 7),
        "lower-bound": (None, None, 5),
    }
    assert [rows[x]["max_weight"] for x in ("yarotsky", "elbrachter")] == [4, 1]
    assert all(x["status"] == "certified" for x in rows.values() if x["layers"])


def test_a_users_row_is_certified_and_not_taken_from_its_claim():
    assert row(MINE, 1e-3)["parameters"] == "n = 16"  # its own bound would need 32
    boast = replace(MINE, bounds={"error": 0})
    assert row(boast, 1e-3)["parameters"] == "n = 16"


def test_a_network_past_the_limit_is_counted_by_its_claim_and_marked():
    table = design_table("square", 1e-3, claims=MINE, design="lean", max_neurons=8)
    assert [(x["neurons"], x["status"]) for x in table.rows] == [
        (7, "certified"),
        (32, "not built"),
    ]
    assert table.cells[1][-1] == "counted†" and table.rows[1]["upper"] is None


def test_a_bound_that_one_of_several_builders_meets_is_not_promised_by_each():
    builders = {"idle": lambda n: fp.scale(MINE.build(n), 0), "hinges": MINE.build}
    either = replace(MINE, about="statement", build=builders)
    assert row(either, 1e-3, max_neurons=8)["status"] == "skipped"


def test_an_open_certificate_is_never_shown_as_met(monkeypatch):
    real = Task.certify

    def unsure(task, network, error):
        found = real(task, network, error)
        loose = replace(found, upper=1.0, _upper=None, exact=None)
        return loose if network.size.neurons < limit else found

    monkeypatch.setattr(Task, "certify", unsure)
    limit = 99
    assert row(MINE, 1e-3)["status"] == "undecided"
    limit = 17
    table = design_table("square", 1e-3, claims=MINE, design="lower-bound")
    assert table.rows[0]["parameters"] == "n = 17" and "n = 16, is undecided" in table.warnings[0]


def test_hypotheses_lists_reals_and_a_second_range_are_searched():
    def hinges(**parts):
        return row(replace(MINE, bounds={"layers": 9}, **parts), 1e-3)

    assert hinges(hypotheses=[sympy.Eq(sympy.Mod(n, 7), 0)])["neurons"] == 21
    assert hinges(parameters={n: [30, 4, 20]})["neurons"] == 20
    step = {sympy.Symbol("h"): fp.Reals("1e-3", "0.5")}
    assert hinges(parameters=step, build=lambda h: own["hinges"](int(1 / h)))["neurons"] == 16
    both = {n: range(1, 9), k: range(1, 4)}
    found = hinges(parameters=both, build=lambda n, k: fp.pad(own["hinges"](n * k), k))
    assert found["parameters"] == "n = 8, k = 2"


def test_a_claim_with_cases_takes_the_network_of_each():
    few = fp.Where(hypotheses=[n <= 8], build=own["hinges"])
    many = fp.Where(hypotheses=[n > 8], build=lambda n: own["hinges"](2 * n))
    claim = replace(MINE, build=None, cases=[few, many])
    assert [row(claim, e)["neurons"] for e in (1e-2, 1e-3)] == [5, 18]


def test_a_claim_on_a_class_is_shown_at_the_target_of_the_table():
    f = sympy.Function("f")

    def chord(f):
        return fp.compose(fp.affine([[f(1) - f(0)]], [f(0)]), fp.relu())

    def claim(constant):
        return replace(
            MINE, parameters={f: fp.Lipschitz(constant)}, build=chord, target=f, bounds={"error": 1}
        )

    assert row(claim(2), 0.3)["lower"] == pytest.approx(1 / 4)
    with pytest.raises(fp.InputError, match="not shown to be in the class"):
        row(claim(1), 0.3)
    with pytest.raises(fp.InputError, match="d = 1 inputs, not 2"):
        design_table("product", 0.3, claims=claim(2), design="lean")

    L = sympy.Symbol("L", positive=True)
    any_slope = replace(claim(2), parameters={L: fp.Reals(0, sympy.oo), f: fp.Lipschitz(L)})
    assert row(any_slope, 0.3)["parameters"] == "L = 2"

    def mean(f):
        return fp.compose(fp.affine([[f(1, 1) / 2, f(1, 1) / 2]]), fp.relu([[1, 0], [0, 1]]))

    plane = replace(any_slope, build=mean, domain=fp.Box((0, 1), (0, 1)))
    (found,) = design_table("max", 0.6, claims=plane, design="lower-bound").rows
    assert (found["d"], found["lower"]) == (2, pytest.approx(1 / 2))


def test_the_search_ends_where_rounding_keeps_the_error_from_falling():
    asked = []

    def off(n):
        asked.append(int(n))
        return fp.compose(fp.affine([[1]], [2.0**-50]), yarotsky.square(n))

    found = row(replace(MINE, parameters={n: fp.Integers(28)}, build=off), 1e-30)
    assert found["status"] == "skipped" and max(asked) < 60


@pytest.mark.slow
def test_a_depth_limit_binds_every_design():
    table = design_table("square", 1e-3, max_depth=1)
    assert [x["neurons"] for x in table.rows] == [None, None, 17, 12, 11]


def test_a_claim_chooses_between_the_two_squares_of_a_product():
    (claim,) = kohler.SOURCE.claims
    assert row(claim, 0.01, "product")["domain"] == str(fp.Box((-1, 1), (-1, 1)))
    with pytest.raises(fp.InputError, match="its domain is"):
        row(claim, 0.01, "product", box=(0, 1))


def test_the_norm_takes_a_claim_and_keeps_the_keys_of_a_size_table(cli):
    plane = replace(ben_tal.SOURCE.claims[0], id="plane")
    found = row(plane, 0.01, "norm")  # 1 − cos(π/32) < 0.01 < 1 − cos(π/16)
    assert (found["d"], found["parameters"], found["neurons"]) == (2, "nu = 4", 16)
    rows = cli("table", "--kind", "norm", "--d", 2, "--error", 0.1, "--json").json["rows"]
    (old,) = fp.report.size_table(kind="norm", d=2, error=0.1, design="tight").rows
    assert old.items() <= rows[2].items()
    assert [x["design"] for x in rows[3:]] == ["ben-tal", "lean", "lower-bound"]


@pytest.mark.parametrize("option", ["--quantity neurons", "--profile tent", "--bibtex r.bib"])
def test_an_option_changes_only_what_it_names(cli, option, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    words = "table --kind norm --d 2 --error 0.1 --json"
    assert cli(*f"{words} {option}".split()).json["rows"] == cli(*words.split()).json["rows"]


@pytest.mark.slow
def test_a_table_of_several_kinds_has_the_rows_of_each():
    kinds, options = ("square", "norm", "radial"), {"error": 0.1, "max_neurons": 0}
    alone = [design_table(kind, d=None if kind == "square" else 3, **options) for kind in kinds]
    together = design_table(kinds, d=3, claims=MINE, **options).rows
    assert [x["kind"] for x in together if x["design"] == "my_hinges"] == ["square"]
    assert all(row in together for table in alone for row in table.rows)


def test_a_source_brings_its_own_row_and_each_citation_has_its_entry(monkeypatch):
    assert all(set(source.tables) <= set(KINDS) for source in fp.all_sources().values())
    cited = fp.Citation(["Doe, Jane"], "Hinges", 2030)
    new = fp.Source("doe", cited, [MINE], tables={"square": fp.Design(MINE.id)})
    sources = (*fp.all_sources().values(), new)
    monkeypatch.setattr(catalogue, "_discovered", lambda: sources)
    table = design_table("square", 1e-3, design=["lu", "doe"])
    assert table.cells[1][:2] == ("Doe 2030", "n = 16")
    latex = table.render("latex")
    keys = re.findall(r"@misc{(\w+),", table.bibtex())
    assert re.findall(r"\\cite{(\w+)}", latex) == keys == ["lu2021", "doe2030"]
    assert r"\label{tab:designs-square}" in latex


def test_a_design_for_a_larger_domain_is_said_to_be_and_one_for_a_smaller_is_left_out():
    options = {"error": 0.1, "design": ["schmidt-hieber", "kohler"]}
    unit, wide = (design_table("product", box=(low, 1), **options).rows for low in (0, -1))
    assert [x["built_for"] for x in unit] == [None, "[-1, 1]^2"]
    assert [(x["design"], x["built_for"]) for x in wide] == [("kohler", None)]


def test_the_maximum_is_exact():
    rows = design_table("max", d=5).rows
    assert [(x["layers"], x["upper"]) for x in rows[:2]] == [(3, 0), (2, 0)]
    assert rows[2]["neurons"] == 6


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"target": "x^3"}, r"its target is x\^3, not x²"),
        ({"domain": fp.Box((0, 2))}, r"its domain is .*\[0, 2\]"),
        ({"target": None, "bounds": {"layers": 1}}, "no network with a target"),
        ({"id": "lean"}, "another id"),
        ({"build": lambda n: 1 / 0}, "ZeroDivisionError"),
        ({"build": lambda n: yarotsky.product(n), "target": "x^2", "domain": fp.Ball(1)}, "target"),
    ],
)
def test_another_task_is_refused_with_the_reason(change, cause):
    with pytest.raises(fp.InputError, match=cause):
        row(replace(MINE, **change), 0.01)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--kind cube", "square"),
        ("--kind square --profile tent", "leave profile out"),
        ("--box 0,1", "leave box out"),
        ("--kind max --d 16 --design bakaev", "no row"),
        ("--kind square --plot a.bmp", "figure format"),
        ("--kind square --delta 0.1", "give an error"),
        ("--kind square --d 3", "leave d out"),
        ("--kind square --error 0", "error"),
        ("--kind square --error 1e-290", "float64"),
        ("--kind product --box 0,2", "0,1 or -1,1"),
        ("--kind max --radius 2", "for the norm"),
        ("--kind square --design tight", "yarotsky"),
    ],
)
def test_a_bad_request_names_its_cause(cli, words, cause):
    outcome = cli("table", *words.split())
    assert outcome.status == 2 and cause in outcome.err and not outcome.out


def test_an_author_gets_a_table_a_figure_and_sources_that_compile(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(FILE)
    words = "--kind square --error 1e-2,1e-4 --design elbrachter,lean --claim mine.py"
    outcome = cli("table", *f"{words} --format latex --plot f.pdf --bibtex r.bib".split())
    assert "warning: my_hinges at error = 0.0001: no network meets" in outcome.err
    assert r"my\_hinges" in outcome.out and not {"warning:", "noise"} & {*outcome.out.split()}
    assert (tmp_path / "r.bib").read_text("utf-8").count("@misc{elbrachter2021,") == 1
    if shutil.which("pdflatex"):
        start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        end = r"\noindent\includegraphics[width=\linewidth]{f.pdf}\end{document}"
        (tmp_path / "p.tex").write_text(start + outcome.out + end, "utf-8")
        run = subprocess.run(["pdflatex", "-halt-on-error", "p"], capture_output=True, input=b"")
        assert run.returncode == 0 and b"Overfull" not in run.stdout


def test_the_plots_show_the_rows():
    table = design_table("square", [1e-2, 1e-3], design="lean")
    sizes, depths = (axes.lines[0].get_xydata().tolist() for axes in table.figure().axes)
    assert sizes == [[1e-3, 7], [1e-2, 4]] and depths == [[7, 2], [12, 1]]
    assert "<table" in table._repr_html_()
