"""The whole report: in a browser, on paper and in LaTeX, and as it is kept in reports/."""

import base64
import codecs
import csv
import re
import runpy
import shutil
import subprocess
import unicodedata
from decimal import Decimal
from itertools import zip_longest
from pathlib import Path

import pytest
from sympy import Symbol

from foldproof import Box, Claim, Layer, Network, check, order
from foldproof.constructions import build
from foldproof.display import style
from foldproof.report import make_report, size_table
from foldproof.report.page import atlas, contents, document, studies

ROOT = Path(__file__).parents[2]
REPORTS = ROOT / "reports"
NUMBER = re.compile(r"(\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]?\d+)?)")
WIDE = Claim(
    "a-user-with-a-rather-long-name-for-a-claim",
    "Its table has long headings, " * 4,
    parameters={Symbol("first_parameter"): [1, 2], Symbol("second_parameter"): ["0.123456789"]},
    build=lambda first_parameter, second_parameter: Network([Layer.of([[first_parameter]])]),
    target="x",
    domain=Box((0, 1)),
    measures={"the_largest_weight_in_any_layer": 123456789012345},
    bounds={"error": 0.5, "neurons": order(1), "the_largest_weight_in_any_layer": 10**15},
)


def same(old, new):
    """Words and whole numbers must be equal. Another processor may move a bound's last digit."""
    parts = NUMBER.split(old), NUMBER.split(new)
    return len(parts[0]) == len(parts[1]) and all(
        a == b or (i % 2 and near(a, b)) for i, (a, b) in enumerate(zip(*parts, strict=True))
    )


def near(old, new):
    if "," in old + new or old.isdigit() or new.isdigit():
        return False
    a, b = Decimal(old), Decimal(new)
    digits = a.as_tuple()
    last_place = Decimal(1).scaleb(digits.exponent) if len(digits.digits) >= 3 else 0
    return abs(a - b) <= last_place or max(a, b) < 1e-12


@pytest.fixture(scope="module")
def whole_measurement():
    """The tables of the atlas have coarse errors here. A slow test has the real ones."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(atlas, "ERRORS", ["0.1"])
        patch.setattr(atlas, "DEPTH_ERROR", "0.1")
        return document.measure(studies.QUOTED | atlas.STUDIES)


def test_the_comparison_tells_stale_from_rounding():
    assert same("| 540 | 0.000302 | 3.67e-15 |", "| 540 | 0.000303 | 4.1e-15 |")
    for old, new in [
        ("540", "541"),
        ("12,180", "12,181"),
        ("2.8×", "2.9×"),
        ("0.00481", "0.00491"),
    ]:
        assert not same(old, new)
    assert not same("certified", "refuted")


def check_fresh(tables, audit, *names):
    pages = runpy.run_path(str(ROOT / "scripts" / "rebuild_reports.py"))["pages"](tables, audit)
    for name in names:
        committed = (REPORTS / name).read_text(encoding="utf-8").splitlines()
        lines = zip_longest(committed, pages[name].splitlines(), fillvalue="")
        stale = [pair for pair in lines if not same(*pair)]
        assert not stale, f"reports/{name} is stale; run python scripts/rebuild_reports.py"


def test_no_number_is_stale(whole_measurement):
    check_fresh(*whole_measurement, "README.md", "audit.md")


@pytest.mark.slow
def test_every_entry_of_the_atlas_holds_and_its_constant_is_sharp(whole_measurement):
    tables = whole_measurement[0] | {name: study() for name, study in atlas.STUDIES.items()}
    rows = atlas.section(tables, whole_measurement[1]).parts[1].table.rows
    assert {row["verdict"] for row in rows} == {"proved", "certified"}
    assert sum(row["verdict"] == "proved" for row in rows) >= 6
    # A tree's bound adds up the worst cases of its blocks, which need not meet. For a bound ε,
    # the sizes are rounded up.
    reached = [x for x in rows if x["reached"] and x["bound"] != "ε"]
    single = [x for x in reached if not x["id"].endswith(("monomial", "norm"))]
    assert len(single) >= 10 and all(float(x["reached"]) >= 0.999 for x in single)
    check_fresh(tables, whole_measurement[1], "atlas.md")


def test_links_lead_somewhere_and_images_are_small():
    for name in ("README.md", "audit.md", "atlas.md"):
        links = re.findall(r"(?<!\\)\]\(([^)#]+)", (REPORTS / name).read_text(encoding="utf-8"))
        assert links and all((REPORTS / link).stat().st_size < 200_000 for link in links)


def quick_coq(result):
    return result.coq() if result.id == "yarotsky-2017-square" else None


@pytest.fixture(scope="module")
def report(whole_measurement):
    """The whole report. The figures come from the real studies, on a few small networks."""
    tables, audit = whole_measurement
    small = size_table(d=(2, 3), error=(0.3, 0.1), radius=1, max_neurons=0)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(studies, "_counted", lambda **options: small)
        patch.setattr(studies, "build", lambda kind, **x: build(kind, **x | {"d": 2}))
        tables = tables | {name: study() for name, study in studies.PLOTTED.items()}
        patch.setattr(document, "measure", lambda *arguments: (tables, audit))
        patch.setattr(document, "coq_files", lambda *_: [quick_coq(result) for result in audit])
        return make_report(check(WIDE))


@pytest.fixture(scope="module")
def folder(report, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        real = style.render  # no test here looks at a PNG file, and they are slow
        patch.setattr(style, "render", lambda f, kind: b"" if kind == "png" else real(f, kind))
        return report.save(tmp_path_factory.mktemp("report"))[0].parent


@pytest.fixture(scope="module")
def page(folder, tmp_path_factory):
    """The page in Chromium, sent alone."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("install Debian's chromium")
    alone = Path(shutil.copy(folder / "report.html", tmp_path_factory.mktemp("alone")))
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        tab = browser.new_page(offline=True)
        tab.goto(alone.as_uri())
        yield tab
        browser.close()


def test_every_figure_is_there_with_its_axes_labelled(report):
    paper = {"slack", "sizes", "plane", "errors", "circle", "sampling", "designs"}
    assert set(report.figures) == paper | {"claims-slack"}
    for figure in report.figures.values():
        assert any(axes.get_xlabel() for axes in figure.axes)
    for row in report.tables["errors"].rows:
        assert 0 < row["sampled_10000"] <= row["upper"] + 1e-15 < row["claimed"]


def test_the_summary_quotes_only_networks_that_were_built(whole_measurement):
    *_, norm, rivals = contents.summary(*whole_measurement).parts
    assert norm.count("certified)") == 2 and rivals.count("(both certified)") == 2


def test_each_verdict_has_a_card_with_its_evidence(page, whole_measurement):
    for result in whole_measurement[1]:
        card = page.locator(f'article.{result.verdict}[id="{result.id}"]')
        labels = set(card.locator("dt").all_text_contents())
        assert {"Source", "Found", "Replay"} <= labels
        assert card.locator(".proof").count() == bool(result.proof)
        checked = [x for x in result.instances if not x.skipped]
        assert card.locator(".instances tbody tr").count() == len(checked)
        if result.verdict == "refuted":
            assert "Witness" in labels and card.locator("code").inner_text() == result.replay


def test_a_link_opens_a_card_which_names_its_network(page):
    network = page.locator("#yarotsky-2017-square dt:text('Network') + dd")
    assert not network.is_visible()
    page.locator("#atlas a[href='#yarotsky-2017-square']").click()
    assert network.is_visible() and "tent map" in network.inner_text()
    assert page.locator("nav").bounding_box()["y"] == 0
    assert "paper's own design" in page.locator("#lemma-4-weights").inner_text()
    assert page.locator("#lemma-4-weights a[href='#lemma-4']").count()
    assert page.locator("#lemma-4 a[href='#lemma-4-weights']").count()


def test_ids_are_links_that_lead_somewhere(page):
    assert page.locator("#summary a[href='#eq-24']").count() == 1
    targets = page.evaluate("[...document.querySelectorAll('a[href^=\"#\"]')].map(a => a.hash)")
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(e => '#' + e.id)")
    assert set(targets) <= set(ids) and len(ids) == len(set(ids))


def test_no_raw_formula_shows(page):
    parts = page.locator("section:not(#claims) :is(p, td, summary, dd:not(:has(code)))")
    prose = "\n".join(parts.all_text_contents())
    assert not re.findall(r".{0,30}(?:[*^]|[<>]=|\b(?:Eq|sqrt|Abs|log2|ceiling)\().{0,30}", prose)


def test_the_page_alone_offers_the_files_of_each_table_and_figure(page, folder):
    links = page.locator("a[download]").evaluate_all("all => all.map(a => [a.download, a.href])")
    saved = {path.name: path.read_bytes() for path in folder.glob("*/*")}
    for name, address in links:
        assert base64.b64decode(address.partition(",")[2]) == saved[name]
    offered = [Path(name).suffix for name, _ in links]
    assert offered.count(".tex") == page.locator("table:not(.instances *), figure, article").count()
    assert [name for name, _ in links if name.endswith(".v")] == ["yarotsky_2017_square.v"]
    with page.expect_download() as download:
        page.get_by_text("norm.tex", exact=True).click()
    assert Path(download.value.path()).read_bytes() == saved["norm.tex"]


@pytest.mark.parametrize("width", [320, 740])
def test_no_cell_is_hidden_on_a_small_screen(page, width):
    page.set_viewport_size({"width": width, "height": 700})
    assert page.evaluate("document.documentElement.scrollHeight") < 45_000
    page.evaluate(
        "document.querySelectorAll('details:not([open])').forEach(e => e.open = e.was = true)"
    )
    lines = "all => all.map(e => e.getClientRects().length)"
    assert set(page.locator("code span").evaluate_all(lines)) == {1}
    edges = "all => all.map(e => e.getBoundingClientRect().right)"
    assert max(page.locator("td, dd, p").evaluate_all(edges)) <= width
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    # At 640 px the 9.5 point type of a figure is 11.7 px high.
    assert min(page.locator("img").evaluate_all("all => all.map(e => e.width)")) >= 640
    assert page.locator(".hint").first.is_visible() == (width < 640)
    page.evaluate("document.querySelectorAll('details').forEach(e => e.open &&= !e.was)")


def letters(text):
    """Mathematics is printed in italic letters, and a browser may break a line anywhere."""
    return "".join(x for x in unicodedata.normalize("NFKC", text) if x.isalnum() or x in ".,†")


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="install Debian's poppler-utils")
@pytest.mark.parametrize(("paper", "points"), [("A4", 595), ("Letter", 612)])
def test_every_cell_survives_printing(page, report, paper, points, tmp_path):
    margins = dict.fromkeys(("top", "right", "bottom", "left"), "2cm")
    page.pdf(path=tmp_path / "r.pdf", format=paper, margin=margins)
    # Only what lies inside the margins counts. 2 cm are 56.7 points.
    area = ["-x", "55", "-y", "0", "-W", str(points - 110), "-H", "900"]
    command = ["pdftotext", "-raw", *area, tmp_path / "r.pdf", "-"]
    printed = letters(subprocess.check_output(command, encoding="utf-8"))
    # The number of a step floats, so it need not be printed just before its text.
    text = "e => e.textContent.slice(e.matches('.step, .item') ? e.firstChild.innerHTML.length : 0)"
    rows = page.locator("tr, dd, .proof p").evaluate_all(f"all => all.map({text})")
    assert len(rows) > sum(len(report.tables[name].cells) for name in studies.QUOTED)
    # A whole row must be found, so that a lost cell is not taken for its like elsewhere.
    assert [row for row in rows if letters(row) not in printed] == []
    assert "Download" not in printed


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="install texlive-latex-recommended")
def test_every_tex_file_compiles_and_fits_its_page(folder):
    body = "".join(
        f"\\input{{{x.relative_to(folder)}}}\\clearpage\n" for x in folder.glob("[tf]*/*.tex")
    )
    start = (
        r"\documentclass{article}\usepackage{booktabs,longtable,graphicx}"
        r"\graphicspath{{figures/}}"
    )
    (folder / "all.tex").write_text(f"{start}\\begin{{document}}\n{body}\\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "all"]
    run = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:]
    assert "Float too large" not in run.stdout and "Overfull" not in run.stdout
    assert all(b"/Type3" not in path.read_bytes() for path in folder.glob("figures/*.pdf"))


def test_csv_files_hold_plain_values(folder):
    for path in folder.glob("tables/*.csv"):
        assert path.read_bytes().isascii() or path.read_bytes().startswith(codecs.BOM_UTF8)
        rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
        fields = [text for row in rows for text in row.values()]
        assert not [text for text in fields if text.startswith("'") or "--within" in text]
        assert all(row["neurons"].isdigit() for row in rows if row.get("neurons"))
