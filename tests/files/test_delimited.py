"""Files as people save them give the right numbers, or a message that names the cause."""

import bz2
import gzip
import io
import lzma
import tracemalloc
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldproof.errors import InputError, TooLargeError
from foldproof.files import delimited
from foldproof.files.delimited import read_lines, read_numbers, read_tables
from foldproof.files.sniffing import Format

X = [[1.5, -2, 30], [0.25, 4, 10], [7, 0.001, 20], [-3, 8, 25]]
BODY = "1.5,-2,30,ash\n0.25,4,10,elm\n7,1e-3,20,ash\n-3,8,25,elm\n"
CSV = "a,b,c,tree\n" + BODY
GERMAN = CSV.replace(",", ";").replace(".", ",")


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="data.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return saved


def tables(path, **options):
    return read_tables(path, read_lines(path, Format(**options)), Format(**options))


def numbers(path, count=3, **options):
    return [
        row
        for table in tables(path, **options)
        for row in np.column_stack([table.numbers(column) for column in range(count)]).tolist()
    ]


def quoted(text):
    return "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines())


HEADED = {
    "plain": CSV,
    "semicolons": CSV.replace(",", ";"),
    "tabs": CSV.replace(",", "\t"),
    "aligned": "  " + CSV.replace(",", "   ").replace("\n", " \n "),
    "space after comma": CSV.replace(",", ", "),
    "quoted": quoted(CSV),
    "CR": CSV.replace("\n", "\r"),
    "typeset minus": CSV.replace("-", "\N{MINUS SIGN}"),
    "no last newline": CSV.strip(),
    "empty lines": "\n" + CSV.replace("elm\n", "elm\n\n,,,\n"),
    "trailing separator": CSV.replace("\n", ",\n"),
    "trailing separator below the header": "a,b,c,tree\n" + BODY.replace("\n", ",\n"),
    "comments": ";;; -*- Lisp -*-\n# made in 1990\n\n" + CSV.replace("ash\n", 'ash\n# a 5" one\n'),
    "a comment as wide as a row": CSV + "# seen by Al, Bo, Cy, Di\n",
    "title": "Trees of 1990\n" + CSV,
    "padded titles": "Trees,,,\nYear,1990,,\n,,,\n" + CSV,
    "title with commas": "Trees, shrubs, and so on\n" + GERMAN,
    "decimal commas": GERMAN,
    "decimal commas, quoted": quoted(CSV).replace(".", ","),
    "Excel's separator": "\ufeffsep=:\r\n" + CSV.replace(",", ":"),
}
BARE = {
    "no header": BODY,
    "bars": BODY.replace(",", "|"),
    "spaces, and a comment of four words": BODY.replace(",", " ") + "# that is all\n",
    "spaces": BODY.replace(",", " "),
    "BOM and CRLF": "\ufeff" + BODY.replace("\n", "\r\n"),
    "title alone": "Trees of 1990\n" + BODY,
    "decimal commas alone": BODY.replace(",", ";").replace(".", ","),
}


@pytest.mark.parametrize("form", HEADED | BARE)
def test_every_form_gives_the_same_rows(form, saved):
    path = saved((HEADED | BARE)[form])
    (table,) = tables(path)
    assert numbers(path) == X
    assert table.cells[:, 3].tolist() == ["ash", "elm"] * 2
    assert table.names == (("a", "b", "c", "tree") if form in HEADED else None)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ('"a, mm";"b, mm";"c, g";tree\n' + BODY.replace(",", ";"), {}),
        (CSV.replace("ash", "ash;old").replace("elm", "elm;new"), {}),
        ("x,y,z,t\n" + CSV, {"skip_rows": 1}),
        (BODY.replace(",", " ").replace(".", ","), {"decimal_comma": True}),
        (CSV.replace(",", ":"), {"separator": ":"}),
        (CSV.replace("a,", "größe,").encode("cp1252"), {"encoding": "cp1252"}),
        (CSV.encode("utf-16"), {"encoding": "utf-16"}),
        (CSV + "# 9,9,9,oak\n", {"skip_comments": True}),
        ("400,500,600,tree\n" + BODY, {"header": True}),
    ],
)
def test_other_marks_and_options(content, options, saved):
    assert numbers(saved(content), **options) == X


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_compressed_files(suffix, module, saved):
    packed = module.compress(CSV.encode())
    assert numbers(saved(packed, f"data.{suffix}")) == X
    with pytest.raises(InputError, match="cannot read"):
        numbers(saved(packed[:-12], f"data.{suffix}"))


def zipped(*names):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, CSV)
    return content.getvalue()


def test_a_zip_must_hold_one_file(saved):
    assert numbers(saved(zipped("a.csv"), "data.zip")) == X
    with pytest.raises(InputError, match="2 files"):
        numbers(saved(zipped("a.csv", "b.csv"), "data.zip"))


REFUSED = {
    "no rows": ["", "\n\n", "a,b,c\n"],
    "line 3: 3 fields where most lines have 4": [CSV.replace("0.25,", "")],
    "line 6.*comment or a row.*--skip-comments": [
        CSV + "# 9,9,9,oak\n",
        CSV + "# 9,9,,oak\n" + BODY,
        "name,x,y\n" + "nut,1,2\n" * 4 + "# bolt,3,4\n",
    ],
    "line 1: 3 fields": [BODY.replace("1.5,", "")],
    "line 5: 5 fields": [CSV.strip() + ",9"],
    r"line 4, column 3 \('c'\): '2O' is not a number": [CSV.replace("20", "2O")],
    "'2_0' is not a number": [CSV.replace("20", "2_0")],
    "line 4.*within ±1e100": [CSV.replace("20", "inf"), CSV.replace("20", "1e200")],
    "line 1.*--header or --no-header": [BODY.replace("1.5", "l.5"), "0,1,2,3\n" + BODY],
    "line 2.*quotes": [CSV.replace("1.5", '"1.5')],
    "line 1.*--encoding": [CSV.encode("utf-16"), CSV.encode("utf-16-le")],
    "line 3.*--encoding": [CSV.replace("10,elm", "10,élm").encode("cp1252")],
    "line 2, column 1.*thousands.*--decimal-comma or --decimal-point": [
        "1;2;3\n1,695;4;5\n",
        "800;2;3\n4.000;4;5\n",
        "800\t2\t3\n4.000\t4\t5\n",
        "1,5;2;3\n1.234;4;5\n",
    ],
    "line 3, column 1: '0.5' is not a number": ["2.429,86;1;2\n1,5;1;2\n0.5;1;2\n"],
    "line 2.*units.*remove it$": ["a,b,c,tree\nm,m,kg,\n" + BODY, "a,b,c,t\nm,m,kg,-\n" + BODY],
    "not utf-8 text; save the table as CSV": [zipped("xl/workbook.xml"), b"\x93NUMPY\x01\x00"],
}


@pytest.mark.parametrize(("cause", "content"), [(k, c) for k, cs in REFUSED.items() for c in cs])
def test_doubtful_files_are_refused_with_the_right_advice(cause, content, saved):
    with pytest.raises(InputError, match=cause):
        numbers(saved(content))


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ('"2,429.86",1\n"1,200",7\n', {}, [2429.86, 1200]),
        ("2.429,86;1\n1.200;7\n", {}, [2429.86, 1200]),
        ("2\u202f429,86;1\n1\xa0200;7\n", {}, [2429.86, 1200]),
        ("2 429,86;1\n1 200;7\n", {}, [2429.86, 1200]),
        ("2'429.86;1\n1'200;7\n", {}, [2429.86, 1200]),
        ("800;1\n4.000;7\n1.250.000;2\n", {}, [800, 4000, 1250000]),
        ("800;0,5\n4.000;7\n", {}, [800, 4000]),
        ("800;0.5\n4.000;7\n", {}, [800, 4]),
        ("800;1\n4.000;7\n", {"decimal_comma": True}, [800, 4000]),
        ("800;1\n4.000;7\n", {"decimal_comma": False}, [800, 4]),
        ("5.100\t1\n4.000\t7\n", {}, [5.1, 4]),
        ("5,1\n4.125,7\n", {}, [5, 4.125]),
    ],
)
def test_thousands_are_read_where_the_file_or_an_option_settles_them(
    content, options, expected, saved
):
    assert numbers(saved(content), 1, **options) == [[value] for value in expected]


def test_a_row_that_starts_like_a_comment_is_kept_among_names(saved):
    (table,) = tables(saved("part,x\n# 1,5\nbolt,6\n# 2 long,7\n#red,8\n# checked, twice\n"))
    assert table.cells[:, 0].tolist() == ["# 1", "bolt", "# 2 long", "#red"]
    (table,) = tables(saved("# 1,5,a\n# 2,6,b\n"))
    assert table.cells.tolist() == [["# 1", "5", "a"], ["# 2", "6", "b"]]


def test_lines_are_counted_through_quotes_gaps_and_chunks(saved, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_CELLS", 1)
    path = saved('title\nx,y\n1,"a\n\n\nb"\n\u00a0\n' + "2,c\n" * 450 + "\n")
    parts = list(tables(path, skip_rows=1))
    assert len(parts) == 3
    assert np.concatenate([part.lines for part in parts]).tolist() == [3, *range(8, 458)]
    assert parts[0].cells[0, 1] == "a\n\n\nb"
    assert "skipped 2 empty lines" in parts[-1].notes


def test_memory_does_not_grow_with_the_file(saved, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_CELLS", 2000)
    peaks = []
    for copies in (1, 400, 2400):  # the first imports pandas
        path = saved(BODY * copies)
        tracemalloc.start()
        assert sum(len(table.lines) for table in tables(path)) == 4 * copies
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.5 * peaks[1]


def test_a_file_past_the_limit_is_refused_however_well_it_packs(saved):
    with pytest.raises(TooLargeError, match="sample"):
        list(read_lines(saved(gzip.compress(CSV.encode() * 100), "data.gz"), Format(), 1000))


@pytest.mark.parametrize(
    "text",
    [
        "0.5,-1\n2,3e2\n",
        "0,5;-1,0\n2,0;300,0\n",
        "\ufeffa,b\r\n0.5, −1\r\n\r\n2,300,\r\n,,\r\n",
        'My data, 2nd run\n\n"a";"b"\n0,5;-1\n2;300\n',
        "0.5,-1\n# 7,7\n2,300\n",
        "# from numpy\n  0.5   -1\n  2  300",
        "```\n,0.5,-1\n,2,300\n```\n",
    ],
)
def test_a_file_of_numbers_alone(text, saved):
    assert read_numbers(saved(text), 2).tolist() == [[0.5, -1], [2, 300]]
    with pytest.raises(TooLargeError, match="at most 1"):
        read_numbers(saved(text), 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1,2\n3\n4,5", "line 2: 1 fields"), ("1,2\n3,cat", "'cat'"), ("nan\n1", "'nan'"),
        ("#DIV/0!,1\n2,3", "line 1"), ("x\n#N/A\n1", "#N/A"), ("1,200;2\n3;4", "'1,200'"),
        ("x\n0,5\n1,25", "write 0.5"), ("a,b\n1,\n2,", "is empty"),
        (",a\n0,0.5\n1,0.7", "row numbers"), ("0,1\n0.5,0.7", "column numbers"),
        ("#DIV/0!\n1\n2", "line 1"), ('""\n1\n2', "line 1"), ("０．５\n1\n2", "line 1"),
        (b"\xff\xfe1\x00", "UTF-8"),
    ],
)  # fmt: skip
def test_numbers_alone_are_refused_with_no_word_of_options(content, cause, saved):
    with pytest.raises(InputError, match=cause) as caught:
        read_numbers(saved(content), 10)
    assert " --" not in str(caught.value)


@given(
    st.lists(st.tuples(*[st.floats(-1e9, 1e9)] * 2), min_size=4, max_size=8),
    st.sampled_from(",;\t "),
    st.booleans(),
)
def test_written_numbers_come_back_exactly(tmp_path_factory, rows, separator, header):
    lines = [["u", "v"]] * header + [list(map(repr, row)) for row in rows]
    path = tmp_path_factory.getbasetemp() / "written.txt"
    path.write_text("\n".join(map(separator.join, lines)))
    assert np.array_equal(read_numbers(path, 8), rows)
