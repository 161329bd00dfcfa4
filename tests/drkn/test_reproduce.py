import json
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from foldproof.drkn import PAPER_SETS, count_files, reproduce
from foldproof.drkn.reproduction import downloads, experiment
from foldproof.drkn.reproduction.datasets import DATASETS
from foldproof.drkn.reproduction.findings import METHODS, Reproduction
from foldproof.errors import InputError

pytestmark = pytest.mark.usefixtures("few_steps")

REPORT = Path(__file__).parents[2] / "reports" / "drkn"
QUICK = {"splits": 2, "epochs": 1, "trials": 2}


def made_up_rows():
    """Rows in the layout of the breast cancer file: an id, nine features and a label."""
    X = np.random.default_rng(0).integers(1, 11, size=(100, 9))
    rows = [[7 * n, *x, 2 + 2 * (x[0] + x[1] > 11)] for n, x in enumerate(X)]
    rows[5][6] = "?"
    return "".join(",".join(map(str, row)) + "\n" for row in rows).encode()


@pytest.fixture(autouse=True)
def publisher(monkeypatch, tmp_path):
    """A server on this machine, in the place of every publisher."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_response(server.status)
            self.send_header("Content-Length", len(server.content) + server.withheld)
            self.end_headers()
            self.wfile.write(server.content)

        def log_message(self, *arguments):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.requests, server.status, server.content, server.withheld = [], 200, made_up_rows(), 0
    for name, dataset in PAPER_SETS.items():
        urls = [f"http://127.0.0.1:{server.server_port}/{Path(url).name}" for url in dataset.urls]
        monkeypatch.setitem(DATASETS, name, replace(dataset, urls=tuple(urls)))
    monkeypatch.setattr(experiment, "TREES", 5)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def small(monkeypatch):
    monkeypatch.setitem(DATASETS, "breastcancer", replace(DATASETS["breastcancer"], rows=(100,)))
    return ["breastcancer"]


def test_it_downloads_once_and_resumes_where_it_stopped(publisher, small, tmp_path, monkeypatch):
    whole = reproduce(small, output=tmp_path / "whole", **QUICK)

    def interrupt(done, total):
        if done == 8:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        reproduce(small, output=tmp_path / "parts", progress=interrupt, **QUICK)
    real, ran = experiment.Split.run, []
    monkeypatch.setattr(experiment.Split, "run", lambda *a: ran.append(a[1]) or real(*a))
    parts = reproduce(small, output=tmp_path / "parts", **QUICK)

    assert ran == ["paper", "ours", "laplacian", "trees"]
    assert parts.markdown() == whole.markdown() == (tmp_path / "parts/README.md").read_text("utf-8")
    assert publisher.requests == ["/breast-cancer-wisconsin.data"]
    assert (tmp_path / "parts/figure5.png").read_bytes().startswith(b"\x89PNG")

    with pytest.raises(InputError, match="epochs=1"):
        reproduce(small, output=tmp_path / "parts", **QUICK | {"epochs": 2})
    (tmp_path / "breast-cancer-wisconsin.data").write_bytes(made_up_rows().replace(b"?", b"1"))
    with pytest.raises(InputError, match="other breastcancer data"):
        reproduce(small, output=tmp_path / "parts", data_dir=tmp_path, **QUICK)


@pytest.mark.parametrize(("version", "missing"), [(1, ["ours", "trees"]), (2, ["ours"])])
def test_resuming_from_an_earlier_version_keeps_what_was_stored(
    version, missing, tmp_path, monkeypatch
):
    X, y = downloads.load_digits(return_X_y=True)
    monkeypatch.setattr(downloads, "load_digits", lambda return_X_y: (X[:150], y[:150]))
    text = Path(__file__).with_name(f"results-v{version}.json").read_text()
    (tmp_path / "results.json").write_text(text)
    real, ran = experiment.Split.run, []
    monkeypatch.setattr(experiment.Split, "run", lambda *a: ran.append(a[1]) or real(*a))
    for _ in range(2):
        result = reproduce(["digits"], output=tmp_path, **QUICK | {"splits": 1})
        assert json.loads((tmp_path / "results.json").read_text())["earlier"] == json.loads(text)
    assert ran == missing
    assert list(result.runs) == ["digits"]  # the split of breastcancer divided copies


def test_a_random_split_divides_no_copies():
    X = np.random.default_rng(0).normal(size=(100, 3))[np.arange(300) % 100]
    data = downloads.Data(X, np.arange(300) % 100, (300,))
    _, y, _, y_test = experiment.divide(PAPER_SETS["redwine"], data, 3, 500)
    assert (len(y), len(y_test), set(y) & set(y_test)) == (210, 90, set())


@pytest.mark.parametrize(("setting", "value"), [("status", 404), ("withheld", 50)])
def test_a_failed_download_leaves_nothing_in_the_cache(setting, value, publisher, tmp_path):
    setattr(publisher, setting, value)
    with pytest.raises(InputError, match=r"cannot download.*--data-dir"):
        downloads.locate("breastcancer", None)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_file_with_other_counts_than_the_publishers_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"100 rows.*699"):
        reproduce(["breastcancer"], output=tmp_path / "out")
    assert count_files("breastcancer", tmp_path / "cache/foldproof") == (9, 70, 30)


def test_digits_needs_no_network(cli, publisher, tmp_path, monkeypatch):
    X, y = downloads.load_digits(return_X_y=True)
    monkeypatch.setattr(downloads, "load_digits", lambda return_X_y: (X[:150], y[:150]))
    options = "--splits", 1, "--epochs", 1, "--trials", 2, "--jobs", 1, "--json"
    result = cli("drkn", "reproduce", "digits", "-o", tmp_path / "out", *options).json
    assert set(result["sets"]["digits"]["mean_errors"]) == set(METHODS)
    assert result["sets"]["digits"]["mean_errors"]["ours"] < 0.5
    assert not publisher.requests


def test_bad_requests(cli, publisher, tmp_path):
    assert cli("drkn", "reproduce", "iris", "-o", tmp_path).refused("choose from svmguide1")
    assert cli("drkn", "reproduce", "sat", "--data-dir", tmp_path, "-o", tmp_path).refused(
        "sat.trn"
    )
    (tmp_path / "README.md").write_text("mine")
    assert cli("drkn", "reproduce", "digits", "-o", tmp_path).refused("would be lost")
    assert cli("drkn", "reproduce", "sat", "-o", tmp_path / "README.md" / "x").refused("is a file")
    assert not publisher.requests


@pytest.mark.parametrize(
    ("name", "rows", "sizes"),
    [("redwine", (1599,), (1119, 480)), ("sat", (4435, 2000), (4435, 2000)),
     ("covtype", (120_000,), (500, 30_000))],
)  # fmt: skip
def test_no_test_row_is_trained_on(name, rows, sizes):
    numbers = np.arange(sum(rows))
    data = downloads.Data(numbers[:, None].astype(float), numbers, rows)
    X, y, _, y_test = experiment.divide(PAPER_SETS[name], data, 3, 500)
    assert (len(y), len(y_test)) == sizes
    assert (X.ravel() == y).all()
    assert not set(y) & set(y_test)
    assert (y.max() < y_test.min()) == (name == "sat")


@pytest.mark.parametrize(
    ("svm", "ours", "grade"),
    [(0.30, 0.25, "much better"), (0.30, 0.28, "moderately better"), (0.30, 0.29, "similar"),
     (0.02, 0.016, "similar"), (0.02, 0.03, "worse")],
)  # fmt: skip
def test_grades(svm, ours, grade):
    run = {method: {"error": svm} for method in METHODS} | {"ours": {"error": ours}}
    result = Reproduction({"sets": {"redwine": {"splits": {"0": run}}}})
    assert result.grade("redwine", "ours") == grade


@pytest.mark.parametrize(
    ("ours", "word"),
    [([0.18, 0.19], "ahead"), ([0.15, 0.21], "level"), ([0.196, 0.196], "level"),
     ([0.22, 0.22], "behind"), ([0.18], "level"), ([0.15], "ahead")],
)  # fmt: skip
def test_a_gap_counts_only_beyond_the_noise(ours, word):
    run = {m: {"error": 0.3, "test": 1000} for m in METHODS} | {"laplacian": {"error": 0.2}}
    splits = {str(i): run | {"ours": {"error": error}} for i, error in enumerate(ours)}
    rival, _, found = Reproduction({"sets": {"sat": {"splits": splits}}}).against_svms("sat")
    assert (rival, found) == ("laplacian", word)


def test_the_published_report_follows_from_its_results():
    stored = json.loads((REPORT / "results.json").read_text())
    result = Reproduction(stored)
    assert result.markdown() == (REPORT / "README.md").read_text("utf-8")
    assert list(result.runs) == list(PAPER_SETS)
    for name, dataset in PAPER_SETS.items():
        assert stored["sets"][name]["features"] == dataset.features
        assert name == "covtype" or tuple(stored["sets"][name]["rows"]) == dataset.rows
        assert result.values(name, "ours", "agreement").min() >= 0.995
