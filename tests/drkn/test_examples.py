"""A file's columns become the right features and labels, or a message names the line."""

import gzip
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldproof.drkn import Format, predict_file
from foldproof.drkn.data import examples, labels
from foldproof.drkn.data.columns import Columns
from foldproof.drkn.data.examples import fill, for_training, with_medians
from foldproof.errors import InputError, TooLargeError
from foldproof.files import delimited

X = [[1.5, -2, 30], [0.25, 4, 10], [7, 0.001, 20], [-3, 8, 25]]
BODY = "1.5,-2,30,ash\n0.25,4,10,elm\n7,1e-3,20,ash\n-3,8,25,elm\n"
CSV = "a,b,c,tree\n" + BODY
LIBSVM = "+1 1:1.5 3:30\n-1 2:4\n1 1:7 2:1e-3 3:20 # a remark\n-1\n"


@pytest.fixture
def train(tmp_path):
    def train(text, label=None, drop=(), **options):
        (tmp_path / "train.csv").write_bytes(text.encode())
        return for_training(tmp_path / "train.csv", label=label, drop=drop, **options)

    return train


@pytest.fixture
def other(tmp_path):
    def other(text, columns, label=None, drop=(), **options):
        (tmp_path / "new.csv").write_bytes(text.encode())
        parts = examples.for_model(tmp_path / "new.csv", columns, None, label, drop, **options)
        return examples.joined(parts)

    return other


def told(data, words):
    return any(words in note for note in data.notes)


REFUSED = {
    r"line 4, column 3 \('c'\): '2O' is not a number": [CSV.replace("20", "2O")],
    "line 3, column 4.*label is missing": [CSV.replace("10,elm", f"10,{m}") for m in ("", "?")],
    "line 3, column 2.*label is missing": [
        "x,y\n3,1\n1,NA\n7,2\n",
        "x,y\n3,1\n1,None\n7,2\n",
        'x,y\n3,"ash"\n1,NA\n7,"elm"\n',
        "x,y\n3,ash\n1,<NA>\n7,elm\n",
    ],
    "line 3.*label is missing.*--keep-na": ["x,y\n1,EU\n2,NA\n3,AS\n", "x,y\n1,AA\n2,NA\n3,AG\n"],
    "line 1.*label is missing": ["1:0.5 2:1\n1:3\n"],
    "line 2.*label is missing": ["x,steps,illness\n" + "1,5,\n2,6,\n3,5,sleep apnea\n" * 3],
    "--label 2 or --label 3": ["x,tree,remarks\n1,ash,ok\n3,elm,dry\n"],
    "--label 1 or --label 3": ["class,x,survived\n1,5,0\n3,4,1\n", "y,u,v\n1,5,0\n3,4,1\n"],
    "line 6.*totals": [
        CSV + "5.75,10.001,85,all\n",
        "n,x,y\n" + "a,1,u\nb,2,v\n" * 2 + "Mean,1.5,u",
    ],
    "line 1.*--header or --no-header": ["400,500,600,tree\n" + BODY],
    "no values; give --drop 2": ["a,b,tree\n1,,ash\n2,?,elm\n"],
    "one class only": [CSV.replace("elm", "ash")],
    "do not look like classes": [
        "1,0.5\n3,0.7\n2,0.9\n",
        "x,id\n" + "".join(f"{n % 3},{n}\n" for n in range(30)),
    ],
    "no column of features": ["1\n2\n3\n"],
    "line 2.*LIBSVM": [LIBSVM.replace("2:4", "2:x"), LIBSVM.replace("2:4", "2:4 1:1")],
    "line 1.*LIBSVM": ["ash 1:4\nelm 1:3\n", "1,2 1:4\n2 1:3\n"],
    # Numbers in disguise must not pass as categories.
    "line 2, column 1.*plain number": [f"x,y\n{cell},a\n{cell},b\n" for cell in ("$5", "7%")],
    "--decimal-comma or --decimal-point": ['x,y\n"1,695",a\n"2,100",b\n'],
    "nor categories.*--drop 1": ["id,x,y\n" + "".join(f"p{n},1,{n % 2}\n" for n in range(30))],
    "line 2, column 1.*'-' is not a number": [
        "x,y\n" + "-,a\n" * 20 + "".join(f"{n}.5,b\n" for n in range(8))
    ],
    "line 2.*if it is the header, remove the lines above": ["Trees, in, May, here\n" + CSV],
    "line 2.*units.*remove it$": ["a,b,c,tree\nm,m,kg,-\n" + BODY],
}


@pytest.mark.parametrize(("cause", "content"), [(k, c) for k, cs in REFUSED.items() for c in cs])
def test_doubtful_files_are_refused_with_the_cause(cause, content, train):
    with pytest.raises(InputError, match=cause):
        train(content)


def test_missing_cells_are_reported_and_get_the_median(train):
    data = train(CSV.replace("1.5", "?").replace("10", "").replace("25,e", "NA,e"), 4)
    columns = with_medians(data.columns, data.X)
    assert fill(data.X, columns).tolist() == [[0.25, -2, 30], [0.25, 4, 25], X[2], X[3]]
    assert "2 missing cells in column 3 ('c')" in data.notes[-1]
    assert data.notes[-1].endswith("the first is on line 3")


@pytest.mark.parametrize("mark", ["None", "<NA>", "NULL"])
def test_pythons_marks_are_missing_numbers(mark, train):
    assert np.isnan(train(CSV.replace("0.25", mark)).X[:, 0]).tolist() == [0, 1, 0, 0]


def sorted_rows(ids, order=range(30)):
    return "id,x,y\n" + "".join(f"{ids[n]},{n % 7},{'abc'[n // 10]}\n" for n in order)


@pytest.mark.parametrize(
    ("ids", "order"),
    [
        (range(30), range(30)),
        ([1000 + n * n for n in range(30)], range(30)),
        (range(30, 0, -1), range(30)),
        (range(30), [7 * n % 30 for n in range(30)]),
    ],
)
def test_an_id_beside_sorted_labels_is_left_out(ids, order, train, other):
    data = train(sorted_rows(ids, order))
    assert data.X.tolist() == [[n % 7] for n in order]
    assert told(data, "left out column 1 ('id')")
    assert other("id,x\n999,4\n", data.columns).X.tolist() == [[4]]
    assert train(sorted_rows(ids, order), keep=["id"]).columns.feature_names == ["id", "x"]


@pytest.mark.parametrize("times", [[n / 4 for n in range(30)], [n // 2 for n in range(30)]])
def test_the_user_decides_on_a_sorted_column_that_may_be_a_measurement(times, train):
    with pytest.raises(InputError, match=r"--drop 1 if it is an id.*--keep 1"):
        train(sorted_rows(times))
    assert train(sorted_rows(times), keep=[1]).X[:, 0].tolist() == times


def test_a_rising_column_stays_if_it_gives_no_label_away(train):
    rows = "".join(f"{n},{n % 7},{n % 2}\n" for n in range(30))
    assert train("t,x,y\n" + rows).columns.feature_names == ["t", "x"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("label,x,wet\n7,2,0\n9,3,1\n", ["7", "9"]),
        ("class,u,v\n7,2,0.5\n9,3,1\n", ["7", "9"]),
        ("class,x,Target\n7,2,0\n9,3,1\n", ["0", "1"]),
        ("x,y,kind\n7,2,0\n9,3,1\n", ["0", "1"]),
        ("y,x,kind\n7,2,0\n9,3,1\n", ["0", "1"]),
        ("y,u,v\n7,2,0.5\n9,3,1\n", ["7", "9"]),
        ("x,y,note\n7,2,C\n9,3,G\n", ["C", "G"]),
    ],
)
def test_a_columns_name_can_make_it_the_label(content, expected, train):
    assert train(content).labels.tolist() == expected


@pytest.mark.parametrize(
    "content",
    [
        "x,tree,Remarks\n1,ash,\n2,elm,ok\n3,ash,dry\n",
        "x,tree,Remarks\n1,ash,ok\n2,elm,ok\n3,ash,ok\n",
        "x,tree,why\n1,ash,\n2,elm,measured twice\n3,ash,\n",
        "x,tree,why\n1,ash\n2,elm,measured twice\n3,ash\n",
        "x,tree,\n1,ash,\n2,elm,ok\n3,ash,\n",
        "x,tree\n1,ash,\n2,elm,ok\n3,ash,\n",
        "1,ash,\n2,elm,ok\n3,ash,\n",
    ],
)
def test_a_last_column_of_remarks_is_left_out(content, train, other):
    data = train(content)
    assert (data.X.tolist(), data.labels.tolist()) == ([[1], [2], [3]], ["ash", "elm", "ash"])
    assert other(content, data.columns).X.tolist() == [[1], [2], [3]]


def test_a_phrase_on_every_row_is_a_remark(train):
    rows = "".join(f"{n % 7},{n % 2},seen on day {n}\n" for n in range(30))
    assert train(rows).labels.tolist() == ["0", "1"] * 15


def test_a_row_of_totals_gets_no_prediction(train, other):
    columns = train("name,u,v,y\np,1,2,a\nq,3,5,b\n", drop=["name"]).columns
    rows = "name,u,v\np,10,2\nq,30,5\nr,20,1\ns,5,4\n"
    for last in ("Total,,", ",65,12", "Insgesamt,65,12", "Average,16.25,3"):
        with pytest.raises(InputError, match=r"line 6.*totals"):
            other(rows + last, columns)
    with pytest.raises(InputError, match=r"line 6.*totals"):
        other(rows + ",65,12\n,16.25,3\nMax,30,5\n", columns)
    assert len(other("name,u,v\np,0,0\nq,0,1\nr,1,0\ns,1,1\n", columns).X) == 4
    grades = train("grade,y\npoor,a\naverage,b\npoor,a\naverage,b\n").columns
    assert other("grade\naverage\n", grades).X.tolist() == [[1, 0]]


def test_a_lone_column_with_decimal_commas_is_not_two(train, other):
    commas, points = (train(t).columns for t in ("x;y\n0,5;0\n2;1\n", "x,y\n0.5,0\n2,1\n"))
    known = {"classes": np.arange(2)}
    for text in ("0,9\n2,25\n", "x\n0,9\n2,25\n"):
        assert other(text, commas, **known).X.tolist() == [[0.9], [2.25]]
    assert other("0,1\n2\n", commas, **known).X.tolist() == [[0.1], [2]]
    assert other("x,y\n3,1\n", commas, **known).X.tolist() == [[3]]
    assert other("3,1\n", points, **known).X.tolist() == [[3]]
    for text, columns in [("3,1\n", commas), ("0,9\n", points), ("x\n0,1\n", points)]:
        with pytest.raises(InputError, match="--decimal-comma or --separator comma"):
            other(text, columns, **known)


def test_a_label_is_found_among_the_classes_however_it_is_written(train, other):
    truth = np.array(["False", "True"])
    assert labels.among(["TRUE", "false", "1", "yes"], truth).tolist() == [1, 0, 1, -1]
    assert labels.among(["aa", "AA", "aA"], np.array(["AA", "aa"])).tolist() == [1, 0, -1]
    columns = train("x,y\n1,EU\n2,AS\n").columns
    assert other("1,NA\n", columns, classes=np.array(["AS", "EU"])).labels.tolist() == [""]
    assert other("1,NA\n", columns, classes=np.array(["NA", "EU"])).labels.tolist() == ["NA"]


def test_libsvm_rows_may_have_a_query_or_no_label(train, other):
    data = train("0 qid:1 1:1.4\n1 qid:2 1:2 2:5\n")
    assert (data.X.tolist(), data.labels.tolist()) == ([[1.4, 0], [2, 5]], ["0", "1"])
    new = other("1:3 2:4\n 2:1\n1 1:2\n", data.columns)
    assert (new.X.tolist(), new.labels.tolist()) == ([[3, 4], [0, 1], [2, 0]], ["", "", "1"])


@pytest.mark.parametrize("options", [{}, {"index_label": False}, {"index_label": "Unnamed: 0"}])
def test_a_shuffled_index_with_no_name_is_no_feature(options, train):
    frame = pd.DataFrame(X, index=[7, 0, 12, 3], columns=list("abc")).assign(y=list("abab"))
    data = train(frame.to_csv(**options))
    assert data.X.tolist() == X
    assert told(data, "as a row index")


def test_a_header_one_name_short_leaves_the_first_column_as_the_label(train):
    data = train("u,v\n\nSKY,1,0.5\nPATH,2,0.25\nSKY,4,1\n")
    assert data.labels.tolist() == ["SKY", "PATH", "SKY"]
    assert data.columns.feature_names == ["u", "v"]


def test_text_and_truth_values_become_features(train, other):
    data = train("hue,wet,x,y\nred,True,1.5,a\nblue,FALSE,2,b\nred ,false,3,a\n,True,4,b\n")
    assert data.columns.feature_names == ["hue=blue", "hue=red", "wet", "x"]
    assert data.X.tolist() == [[0, 1, 1, 1.5], [1, 0, 0, 2], [0, 1, 0, 3], [0, 0, 1, 4]]
    for text in ("x,wet,hue\n5,1,RED\n6,0,green\n", "RED,true,5\ngreen,False,6\n"):
        new = other(text, data.columns)
        assert new.X.tolist() == [[0, 1, 1, 5], [0, 0, 0, 6]]
        assert told(new, "match none of its values")


def test_values_that_differ_only_in_case_stay_apart(train, other):
    data = train("gene,y\nAA,well\nAa,well\naa,ill\nAA,well\naa,ill\n")
    assert data.columns.feature_names == ["gene=AA", "gene=Aa", "gene=aa"]
    assert told(data, "differ only in case")
    assert other("gene\naa\naA\n", data.columns).X.tolist() == [[0, 0, 1], [0, 0, 0]]


def test_a_first_row_of_text_is_not_lost_as_a_header(train, other):
    columns = train("r,v,a\nr,u,b\np,v,a\np,u,b\n").columns
    with pytest.raises(InputError, match="--header or --no-header"):
        other("r,v\np,u\np,u\n", columns)
    assert other("one,two\np,u\np,u\n", columns).X.tolist() == [[1, 0, 1, 0]] * 2


def test_a_point_may_mark_thousands_after_training_on_decimal_commas(train, other):
    columns = train("x;n;y\n0,5;900;a\n1,25;1800;b\n").columns
    with pytest.raises(InputError, match=r"line 3, column 2.*thousands separator"):
        other("x;n\n3;800\n1;1.750\n", columns)
    for text in ("x;n\n0.5;1.750\n", "x,n\n0.5,1.750\n", "x;n\n0,5;1,750\n"):
        assert other(text, columns).X.tolist() == [[0.5, 1.75]]


def test_labels_are_not_read_as_a_feature_when_an_index_was_dropped(train, tmp_path):
    columns = train(",u,v,y\n5,1,2,0\n3,4,7,1\n").columns

    def read(text, **options):
        (tmp_path / "new.csv").write_text(text)
        parts = examples.for_model(tmp_path / "new.csv", columns, classes=np.arange(2), **options)
        return examples.joined(parts).X.tolist()

    with pytest.raises(InputError, match=r"--label 3 if it is, and --drop 1"):
        read("8,9,1\n")
    assert read("8,9,1\n", label=3) == [[8, 9]]
    assert read("8,9,1\n", drop=[1]) == [[9, 1]]
    assert read("8,9,6\n") == [[9, 6]]


def test_a_file_of_text_alone_has_a_header_if_its_first_cells_never_recur(train):
    body = "red,big,a\nblue,big,b\nred,tiny,a\nblue,tiny,b\n"
    assert train(body).X.tolist() == train("hue,size,y\n" + body).X.tolist()


def test_label_and_drop_take_names_or_numbers(train):
    data = train("id,k,x,note\n7,1.0,5,hi\n3,+2,3,\n9,1,4,\n", "K", [1, "note"])
    assert (data.X.tolist(), labels.typed(data.labels).tolist()) == ([[5], [3], [4]], [1, 2, 1])
    for label, drop in [(0, ()), (5, ()), ("nope", ()), ("tree", [4])]:
        with pytest.raises(InputError, match="column"):
            train(CSV, label, drop)


def test_a_regression_reads_its_label_as_numbers(train, tmp_path):
    data = train("hue;x;y\nred;3;0,5\nblue;1;-2\nred;4;1e3\n", regression=True)
    assert data.labels.tolist() == [0.5, -2, 1000]
    with pytest.raises(InputError, match=r"line 2, column 4.*'ash' is not a number"):
        train(CSV, regression=True)

    model = SimpleNamespace(classes=None, columns=data.columns, scores=lambda X, n_jobs: X[:, 2:])
    (tmp_path / "new.csv").write_text("x,hue,y\n1,red,2\n5,red,NA\n0.5,blue,7.5\n")
    found = predict_file(model, tmp_path / "new.csv")
    assert found.error == 5  # the root of (1 + 49)/2
    assert found.as_csv() == "line,prediction\n2,1.0\n3,5.0\n4,0.5\n"


def test_a_column_of_groups_is_neither_a_feature_nor_the_label(train, other):
    data = train("x,y,patient\n5,a,p9\n3,b,p1\n4,a,p9\n", groups="patient")
    assert (data.X.tolist(), data.groups.tolist()) == ([[5], [3], [4]], [0, 1, 0])
    assert data.labels.tolist() == ["a", "b", "a"]
    assert other("x\n7\n", data.columns).X.tolist() == [[7]]
    with pytest.raises(InputError, match=r"line 3, column 3.*group is missing"):
        train("x,y,patient\n5,a,p9\n3,b,\n", groups=3)


def test_which_labels_are_one_class(train):
    data = train('x,y\n1,caf\u00e9\n3,cafe\u0301\n2,"two\nlines"\n\n5,tea\n4,Tea\n9,None\n')
    assert data.labels.tolist() == ["caf\u00e9", "caf\u00e9", "two\nlines", "tea", "Tea", "None"]
    assert told(data, "'Tea' and 'tea' are alike")
    codes = train("x,y\n1,EU\n2,NA\n3,AS\n", format=Format(keep_na=True))
    assert codes.labels.tolist() == ["EU", "NA", "AS"]
    assert train("x,y\n1,TRUE\n2,False\n3,True\n").labels.tolist() == ["TRUE", "False", "TRUE"]
    codes = ["007", "07", "7", "1e3", "1000"]
    data = train("x,y\n" + "".join(f"0.5,{code}\n" for code in codes))
    assert labels.typed(data.labels).tolist() == codes
    assert told(data, "are alike")
    assert labels.among(data.labels, np.array(["07", "7"])).tolist() == [-1, 0, 1, -1, -1]
    assert labels.among(data.labels, np.array([5, 7])).tolist() == [1, 1, 1, -1, -1]


def test_libsvm_indices_line_up_between_files(train, other):
    data = train(LIBSVM)
    assert data.X.tolist() == [[1.5, 0, 30], [0, 4, 0], [7, 0.001, 20], [0, 0, 0]]
    assert data.labels.tolist() == ["1", "-1", "1", "-1"]
    assert other("1 2:5\n" * 2000 + "1 3:6\n", data.columns).X[-2:].tolist() == [
        [0, 5, 0],
        [0, 0, 6],
    ]
    with pytest.raises(InputError, match=r"line 2.*'index 4'.*no such feature"):
        other("1 2:5\n1 4:1\n", data.columns)
    assert other("1 1:5\n", train("1 0:2 1:3\n2 1:4\n").columns).X.tolist() == [[0, 5]]


def test_limits(train, tmp_path, monkeypatch):
    with pytest.raises(TooLargeError, match="cells"):
        train("1 2000000000:1\n")
    monkeypatch.setattr(examples, "MAX_BYTES", 1000)
    (tmp_path / "data.gz").write_bytes(gzip.compress(BODY.encode() * 100))
    with pytest.raises(TooLargeError, match="sample"):
        for_training(tmp_path / "data.gz")


def test_a_training_file_takes_little_more_memory_than_its_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "CHUNK_CELLS", 1)
    (tmp_path / "d.csv").write_text("".join("0.5," * 30 + f"{n % 2}\n" for n in range(16_000)))
    tracemalloc.start()
    size = for_training(tmp_path / "d.csv").X.nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert size == 8 * 30 * 16_000
    assert peak < 1.9 * size


@pytest.mark.parametrize(
    ("content", "label"),
    [
        ("a,b,c,tree\n1,9,3,elm\n", "elm"),
        ("tree,note,c,a\nelm,hi,3,1\n", "elm"),
        ("TREE,C, ａ\nelm,3,1\n", "elm"),
        ("c,a\n3,1\n", ""),
        ("1,9,3,elm\n", "elm"),
        ("1,9,3,?\n", ""),
        ("1,9,3\n", ""),
        ("1,3\n", ""),
    ],
)
def test_another_file_is_matched_by_name_or_else_by_place(content, label, train, other):
    data = other(content, train(CSV, None, ["b"]).columns)
    assert (data.X.tolist(), data.labels.tolist()) == ([[1, 3]], [label])


def test_names_that_differ_only_in_case_or_form(train, other):
    columns = train("t,T,caf\u00e9,y\n1,2,3,a\n4,5,7,b\n").columns
    assert other("Cafe\u0301,T,t\n3,2,1\n", columns).X.tolist() == [[1, 2, 3]]
    with pytest.raises(InputError, match="no column named 'T'"):
        other("caf\u00e9,t\n3,1\n", columns)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,b,see\n1,2,3\n", "no column named 'c'"),
        ("a,b,c,c\n1,2,3,4\n", "more than one column named 'c'"),
        ("1,2\n", "2 columns, but the model takes 3 or 4"),
        (LIBSVM, "not trained on one"),
    ],
)
def test_other_columns_are_refused(content, cause, train, other):
    with pytest.raises(InputError, match=cause):
        other(content, train(CSV).columns)


@pytest.mark.parametrize(
    ("content", "label"), [("7,1,3,2\n", None), ("7,1,3,2\n", 4), ("7,1,3\n", None)]
)
def test_giving_trainings_drop_again_shifts_no_column(content, label, train, other):
    assert other(content, train(BODY, None, [1]).columns, label, [1]).X.tolist() == [[1, 3]]


def test_a_model_without_medians_refuses_a_gap(other):
    with pytest.raises(InputError, match=r"line 2, column 2.*no medians"):
        other("1,5\n3,?\n", Columns(2, (0, 1)))


@given(
    st.lists(st.tuples(st.integers(0, 70), st.text(',;\t "\n?#:.01a\0', max_size=3)), max_size=6)
)
def test_a_mangled_file_is_read_or_refused_but_never_crashes(tmp_path_factory, edits):
    path = tmp_path_factory.getbasetemp() / "mangled.txt"
    for text in (CSV, LIBSVM, "1,a\n2,b\n"):
        for place, piece in edits:
            text = text[:place] + piece + text[place + 2 :]
        path.write_text(text)
        try:
            data = for_training(path)
        except InputError as error:
            assert "\n" not in str(error)
        else:
            assert len(data.X) == len(data.labels) >= 2
