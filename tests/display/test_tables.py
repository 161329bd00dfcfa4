"""Users' text stays text in every format."""

import csv
import io
import json
import re
import shutil
import subprocess
from fractions import Fraction
from html.parser import HTMLParser

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from foldproof import InputError
from foldproof.display import Column, Table, escapes

HOSTILE = [
    r"\input{missing} \end{tabular} $x_1^2$ 50% #1 & ~",
    "[3cm] *starred* `code` a|b \\| __init__",
    "* item",
    "# heading",
    "1. item",
    "- item",
    "<script>alert(1)</script> &amp; ![a](b)",
    "=HYPERLINK(A1)",
    " \t+1+1",
    "-r^2",
    "@SUM(A1)",
    'two\r\nlines, "quoted"\x1b[31m',
    "δ ≤ ‖x‖² in ℝ^d, Erdős, Gödel, 中文 🙂 ^^5c --",
]


def table_of(texts, title="Title", notes=()):
    columns = Column("name", key=True), Column("count", numeric=True, group="sizes")
    cells = tuple((text, str(-i)) for i, text in enumerate(texts))
    rows = tuple({"name": text, "count": -i} for i, text in enumerate(texts))
    return Table(rows, title, columns=columns, cells=cells, notes=notes)


class Page(HTMLParser):
    """The tags of some HTML, and the text inside each."""

    def __init__(self, source):
        super().__init__()
        self.found = []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.found.append([tag, ""])

    def handle_data(self, data):
        self.found[-1][1] += data

    def texts(self, tag):
        return [text.strip() for name, text in self.found if name == tag]


def from_markdown(source):
    return Page(MarkdownIt().enable(["table", "strikethrough"]).render(source))


def test_markdown_and_html_show_hostile_text_as_it_is():
    table, plain = table_of(HOSTILE, HOSTILE[6], HOSTILE), list(map(escapes.one_line, HOSTILE))
    markdown, html = from_markdown(table.render("md")), Page(table._repr_html_())
    assert markdown.texts("td")[::2] == markdown.texts("li") == plain
    assert html.texts("td")[::2] == html.texts("p")[1:] == plain
    assert markdown.texts("strong") == html.texts("b") == [HOSTILE[6]]


@given(st.text(alphabet="a1 .)#-+=*_`|\\<>[]()!&;~\n:", min_size=1).filter(str.strip))
def test_any_text_survives_markdown(text):
    page = from_markdown(table_of([text], notes=[text]).render("md"))
    assert page.texts("td")[0] == page.texts("li")[0] == " ".join(text.split())


def test_csv_holds_no_formula_and_keeps_negative_numbers():
    rows = list(csv.DictReader(io.StringIO(table_of(HOSTILE).render("csv"))))
    assert [int(row["count"]) for row in rows] == [-i for i in range(len(HOSTILE))]
    assert [row["name"] for row in rows[7:11]] == ["'=HYPERLINK(A1)", "'+1+1", "'-r^2", "'@SUM(A1)"]
    assert list(map(escapes.spreadsheet, ["=", "-1/2", "-1/A1"])) == ["=", "-1/2", "'-1/A1"]


def test_json_keeps_text_exactly():
    rows = json.loads(table_of(HOSTILE).render("json"))["rows"]
    assert [row["name"] for row in rows] == HOSTILE


def test_the_terminal_gets_aligned_columns_and_no_control_codes():
    assert "\x1b" not in str(table_of(HOSTILE))
    assert str(table_of(["中文", "a"])).splitlines()[3:7] == [
        "name  count",
        "───────────",
        "中文      0",
        "a        -1",
    ]


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")),
    reason="install Debian's texlive-latex-recommended and poppler-utils",
)
@pytest.mark.parametrize(
    ("options", "more"), [("10pt", ""), ("12pt", ""), ("twocolumn", ",graphicx")]
)
def test_latex_compiles_and_long_tables_break_across_pages(options, more, tmp_path):
    packages = f"booktabs,longtable{more}"
    every_sign = "".join(map(chr, [*range(0x250), *range(0x370, 0x400), *range(0x2000, 0x2300)]))
    x, f = sympy.Symbol("x"), sympy.Function("slope")
    formulas = [f(x), sympy.binomial(x, 2), sympy.Piecewise((x, x > 0), (0, True)), x**2 / 3]
    tables = [
        table_of(HOSTILE, " ".join(HOSTILE), HOSTILE),
        table_of([" ".join(every_sign[i : i + 15]) for i in range(0, len(every_sign), 15)]),
        Table([{"bound": e} for e in [*formulas, sympy.Symbol("a%")]]),
        table_of([f"row {i // 7}" for i in range(300)], "Long"),
        Table(
            [{"a": f"a{i}a " + "several words " * (i % 20), "b": "more " * 30} for i in range(40)],
            notes=[f"n{i}n " + "a long note " * 20 for i in range(60)],
        ),
    ]
    body = "\\clearpage\n".join(table.render("latex") for table in tables)
    assert body.isascii()
    start = rf"\documentclass[{options}]{{article}}\usepackage{{{packages}}}\begin{{document}}"
    (tmp_path / "t.tex").write_text(f"{start}\n{body}\\end{{document}}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "t"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert run.returncode == 0, run.stdout[-2000:]
    assert "Float too large" not in run.stdout
    text = subprocess.check_output(["pdftotext", "-raw", "t.pdf", "-"], cwd=tmp_path, text=True)
    wanted = {f"-{i}" for i in range(1, 300)} | {f"a{i}a" for i in range(40)}
    assert wanted | {f"n{i}n" for i in range(60)} <= set(text.split())
    assert re.findall(r"Table (\d+): Long", text) == ["3"]
    # A page that goes on with a table repeats its headings, and the key of its first row.
    pages = [page for page in text.split("\f") if re.search(r"row \d+ -\d+", page)]
    assert len(pages) > 3 and all(re.search(r"name count\nrow \d+ -?\d", page) for page in pages)


def test_in_latex_a_sentence_and_a_note_stand_under_their_row():
    rows = [{"id": id, "says": f"{id} says " + "much " * 20} for id in ("one", "two")]
    columns = Column("id", key=True), "says"
    latex = Table(rows, columns=columns, notes=["In general.", "one needs d > 1."]).render("latex")
    places = [
        latex.index(x) for x in ("one says", "one needs", "two says", "bottomrule", "general")
    ]
    assert places == sorted(places) and "{@{}l@{}}" in latex and "longtable" not in latex


def test_saving_goes_by_the_suffix(tmp_path):
    table = table_of(["δ"])
    table.save(tmp_path / "t.TEX")
    table.save(tmp_path / "t.dat", "csv")
    assert r"\toprule" in (tmp_path / "t.TEX").read_text()
    assert (tmp_path / "t.dat").read_bytes() == "name,count\nδ,0\n".encode("utf-8-sig")  # for Excel
    assert table_of(["d"]).encode("csv") == b"name,count\nd,0\n"
    with pytest.raises(InputError, match="suffix"):
        table.save(tmp_path / "t.xlsx")


def test_a_user_makes_a_table_from_dicts_or_lists():
    rows = [
        {"design": "a", "n": np.int64(3)},
        {"design": "b", "error": np.inf, "n": Fraction(1, 2)},
    ]
    table = Table(rows, "Mine", notes="One note.")
    assert table.lines() == ["design    n  error", "a         3", "b       1/2    inf"]
    assert json.loads(table.render("json")) == {
        "version": 1,
        "title": "Mine",
        "rows": [{"design": "a", "n": 3}, {"design": "b", "error": None, "n": 0.5}],
        "notes": ["One note."],
    }
    assert Table([("a", 3)], columns=["design", "n"]).rows == ({"design": "a", "n": 3},)
    assert Table(rows, columns=["n"]).cells == (("3",), ("1/2",))


@pytest.mark.parametrize("format", ["text", "md", "csv", "latex", "json", "html"])
def test_a_table_with_no_rows_keeps_its_headings(format):
    assert ("name" in Table([], columns=["name"]).render(format)) == (format not in ("csv", "json"))
    Table([]).render(format)


@pytest.mark.parametrize(
    ("rows", "cause"), [({"a": [1]}, "no row"), ([1, 2], "no row"), ([[1, 2]], "columns=")]
)
def test_what_is_no_list_of_rows_is_refused(rows, cause):
    with pytest.raises(InputError, match=cause):
        Table(rows)
