import csv
import json
from pathlib import Path

import numpy as np
import pytest

from foldproof.drkn import load, predict_file
from foldproof.drkn.training import descent
from foldproof.files import delimited

pytestmark = pytest.mark.usefixtures("few_steps")

QUICK = "--trials", 3, "--epochs", 3, "--folds", 8, "--knots", 128, "--jobs", 1


def write(path, X, y, header="a,b,c,d,e,tree"):
    rows = [",".join([*map(str, x), label]) for x, label in zip(X, y, strict=True)]
    path.write_text("\n".join([header, *rows]))
    return path


@pytest.fixture
def files(three_classes, tmp_path):
    X, y, X_test, y_test = three_classes
    scale = [1, 1000, 1, 1e-3, 1]  # so that forgetting the stored scaling would show
    return (
        write(tmp_path / "train.csv", X * scale, y),
        write(tmp_path / "test.csv", X_test * scale, y_test),
        tmp_path / "model.npz",
    )


def test_train_then_predict(cli, files, three_classes):
    train, test, model = files
    trained = cli("drkn", "train", train, "--test", test, "-o", model, *QUICK, "--json").json
    assert (trained["rows"], trained["features"], trained["train_rows"]) == (200, 5, 200)
    assert trained["guaranteed_equal"] <= trained["initial_agreement"]
    assert trained["initial_test_error"] == pytest.approx(trained["svm_test_error"], abs=0.01)

    predicted = cli("drkn", "predict", model, test)
    error = np.mean(np.array(predicted.out.split()) != three_classes[3])
    assert error == trained["drkn_test_error"] < 0.35
    assert f"{error:.2%}" in predicted.err
    assert "200 rows and 5 features" in predicted.err


def test_without_a_test_file_three_rows_in_ten_are_held_out(cli, files):
    train, _, model = files
    first, again, other = (
        cli("drkn", "train", train, "-o", model, *QUICK, "--seed", seed, "--json").json
        for seed in (1, 1, 2)
    )
    assert (first["rows"], first["train_rows"], first["test_rows"]) == (200, 140, 60)
    assert first == again != other


def test_every_row_can_be_trained_on(cli, files):
    arguments = "drkn", "train", files[0], "-o", files[2], *QUICK, "--test-share", 0
    result = cli(*arguments, "--max-centres", 20, "--json").json
    assert (result["train_rows"], result["centres"]) == (200, 20)
    assert result["drkn_test_error"] is result["score_bound"] is None
    assert "Certified at the start" in cli(*arguments).out


def test_a_class_of_one_row_stays_in_training(cli, tmp_path):
    data = write(tmp_path / "d.csv", [[1], [5], [2], [6], [9]], "ababc", "x,y")
    result = cli("drkn", "train", data, "-o", tmp_path / "m", *QUICK, "--json").json
    assert (result["classes"], result["test_rows"]) == (["a", "b", "c"], 2)


def test_predict_fills_gaps_from_training_and_writes_text_as_text(cli, tmp_path):
    X, y = [[1], [2], [3], [50], [60], [70], [80]], ["=A1"] * 3 + ["-1"] * 4
    data, model, out = write(tmp_path / "d.csv", X, y, "x,y"), tmp_path / "m", tmp_path / "out.csv"
    cli("drkn", "train", data, "-o", model, "--test-share", 0, "--epochs", 0)
    assert load(model).columns.fill == (50,)
    new = write(tmp_path / "new.csv", [[2], ["?"], [1]], ["?", "-1", "oak"], "x,y")
    result = cli("drkn", "predict", model, new, "-o", out, "--json")
    assert (result.json["predictions"], result.json["error"]) == (["=A1", "-1", "=A1"], 0.5)
    assert "1 missing cells" in result.err
    assert "'oak'" in result.err
    rows = list(csv.reader(out.read_text().splitlines()))
    assert [row[:2] for row in rows[1:]] == [["2", "'=A1"], ["3", "-1"], ["4", "'=A1"]]


def test_predicting_in_chunks_gives_the_same_output(cli, tmp_path, monkeypatch):
    model, data, out = Path(__file__).with_name("model-v1.npz"), tmp_path / "d.csv", tmp_path / "o"
    X = np.random.default_rng(0).normal(2, 2, size=(500, 2))
    write(data, X, ["ash", "elm", "oak", ""] * 125, "u,v,tree")
    whole = predict_file(load(model), data, label="tree")
    assert whole.error == np.mean(
        (whole.labels != ["ash", "elm", "oak", ""] * 125)[np.arange(500) % 4 < 3]
    )
    monkeypatch.setattr(delimited, "CHUNK_CELLS", 1)
    arguments = "drkn", "predict", model, data, "--label", "tree"
    assert cli(*arguments, "-o", out, "--json").json == json.loads(json.dumps(whole.as_dict()))
    assert out.read_text() == whole.as_csv()
    assert cli(*arguments).out.split() == load(model).predict(X).tolist()

    data.write_text(data.read_text() + "\n1,x,ash")
    for more in (), ("-o", out):
        failed = cli(*arguments, *more)
        assert failed.refused("line 502") and not failed.out
    assert out.read_text() == whole.as_csv()


def test_an_interrupt_saves_the_last_good_model(cli, files, monkeypatch):
    real, steps = descent.gradients, iter(range(100))

    def interrupted(*arguments):
        if next(steps) == 4:  # an epoch has 3 steps
            raise KeyboardInterrupt
        return real(*arguments)

    monkeypatch.setattr(descent, "gradients", interrupted)
    result = cli("drkn", "train", files[0], "-o", files[2], *QUICK, "--holdout", 0)
    assert result.status == 130
    assert "interrupted; kept the last good model, from epoch 1 of 3" in result.out
    assert load(files[2]).features == 5


def test_export_gives_onnx_and_a_kernel_for_certify(cli, files, tmp_path):
    cli("drkn", "train", files[0], "-o", files[2], *QUICK, "--kernel", "gaussian")
    assert cli("drkn", "export", files[2], "-o", tmp_path / "m.onnx").status == 0
    assert cli("drkn", "export", files[2], "--kernel", "-o", tmp_path / "k.npz").status == 0
    found = cli("certify", tmp_path / "k.npz", "--target", "exp(-r^2)", "--radius", 4, "--json")
    assert 0 < found.json["lower"] <= found.json["upper"] < 1


def test_bad_requests_are_refused_before_any_training(cli, files, tmp_path):
    train, test, model = files
    assert cli("drkn", "train", train, "-o", train).refused("also an input")
    assert cli("drkn", "train", train, "-o", tmp_path / "no" / "m").refused("there is no folder")
    assert cli("drkn", "train", train, "-o", tmp_path / "m.onnx").refused("drkn export")
    assert cli("drkn", "train", tmp_path / "none.csv", "-o", model).refused("none.csv")
    assert cli("drkn", "train", train, "--label", 9, "-o", model).refused("from 1 to 6")
    assert cli("drkn", "train", train, "--test-share", 1, "-o", model).refused("below 1")
    assert cli("drkn", "train", train, "--folds", 99, "-o", model).refused("at most 14")
    assert cli("drkn", "train", train, "--encoding", "elvish", "-o", model).refused("encoding")
    assert cli("drkn", "predict", train, test).refused("not an .npz file")
    assert not model.exists()


def test_regression_from_a_file_to_predictions(cli, tmp_path):
    X = np.random.default_rng(0).uniform(size=(200, 2))
    y = 100 * np.sin(3 * X[:, 0]) + 10 * X[:, 1]
    train = write(tmp_path / "train.csv", X[:120], map(str, y[:120]), "u,v,price")
    test = write(tmp_path / "test.csv", X[120:], map(str, y[120:]), "u,v,price")
    model = tmp_path / "model.npz"
    arguments = "drkn", "train", train, "--regression", "-o", model, "--trials", 3, "--epochs", 1
    trained = cli(*arguments, "--test", test, "--json").json
    predicted = cli("drkn", "predict", model, test, "--json").json
    error = np.sqrt(np.mean((predicted["predictions"] - y[120:]) ** 2))
    assert trained["drkn_test_error"] == pytest.approx(error) == predicted["error"]
    assert error < 0.05 * y.std()
    assert abs(trained["initial_test_error"] - trained["svm_test_error"]) <= trained["score_bound"]
    assert trained["classes"] is trained["guaranteed_equal"] is None
    assert "Root mean square error on 36 test rows" in cli(*arguments).out
    assert cli(*arguments, "--class-weight", "balanced").refused("not for --regression")


@pytest.mark.parametrize("named", [False, True])
def test_the_test_rows_have_no_relatives_in_training(named, cli, tmp_path):
    rng = np.random.default_rng(0)
    X, y = np.tile(rng.normal(size=(100, 4)), (3, 1)), np.tile(rng.choice(["a", "b"], 100), 3)
    header, options = "a,b,c,d,y", ()
    if named:
        X = np.c_[np.arange(300) % 100, X + rng.normal(0, 1e-3, X.shape)]
        header, options = f"patient,{header}", ("--groups", "patient")
    data = write(tmp_path / "d.csv", X, y, header)
    result = cli("drkn", "train", data, "-o", tmp_path / "m", *QUICK, *options, "--json")
    assert (result.json["features"], result.json["test_rows"]) == (4, 90)
    assert result.json["drkn_test_error"] > 0.3  # the labels are random
    assert "100 groups" in result.err


def test_a_test_file_is_judged_without_its_copies_of_training_rows(cli, files):
    train, test, model = files
    arguments = "drkn", "train", train, "--test", test, "-o", model, *QUICK, "--json"
    clean = cli(*arguments).json
    test.write_text("\n".join([test.read_text(), *train.read_text().splitlines()[1:151]]))
    mixed = cli(*arguments)
    assert (mixed.json["test_rows"], mixed.json["drkn_test_error"]) == (
        200,
        clean["drkn_test_error"],
    )
    assert "150 rows are copies of training rows" in mixed.err
    assert "line 202" in mixed.err
