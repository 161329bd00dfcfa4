"""Time `verify` on whole VNN-COMP benchmarks, and beside Marabou on a fixed sample of the first."""

import csv
import gzip
import math
import sys
import tempfile
import warnings
from importlib import import_module
from pathlib import Path

from benchmark_trained import load_compiled
from timing import header, measured, row

from foldproof import verify, verify_instances

TIMEOUT = 116
"""The competition's, for ACAS Xu."""
EVERY, LIMIT = 20, 20
"""The step of the sample, and the CPU seconds that each solver gets for an instance of it."""


def instances(folder):
    with open(folder / "answers.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    return [(folder / x["network"], folder / x["property"], x["answer"]) for x in rows]


def load_libraries():
    for module in ("onnx.reference.ops", "foldproof.network.onnx_reader.reference"):
        import_module(module)
    load_compiled()


# Each solver returns the work to time, which includes the reading of its files.


def whole_list(folder):
    def work():
        results = verify_instances(folder / "answers.csv", time_limit=TIMEOUT)
        return [x.answer for x in results], max(x.seconds for x in results)

    load_libraries()
    return work


def ours(files):
    load_libraries()
    return lambda: verify(*files, time_limit=TIMEOUT).answer


def marabou(files):
    with warnings.catch_warnings(action="ignore"):  # that TensorFlow is missing
        from maraboupy import Marabou, MarabouCore

    def work():
        query = Marabou.read_onnx(str(files[0])).getInputQuery()
        MarabouCore.loadProperty(query, str(files[1]))
        return MarabouCore.solve(query, Marabou.createOptions(verbosity=0))[0]

    return work


def lists(folders):
    header("Benchmark", "Instances", "Settled as published", "In all", "Slowest", "Peak MB")
    for folder in folders:
        run = measured(whole_list, folder, 3600)
        answers, slowest = run.result
        right = sum(x == y for x, (_, _, y) in zip(answers, instances(folder), strict=True))
        row(folder.name, len(answers), right, run.cpu, slowest, round(run.peak / 1e6))


def unpacked(path, folder):
    plain, content = Path(folder, path.name.removesuffix(".gz")), path.read_bytes()
    plain.write_bytes(gzip.decompress(content) if path.suffix == ".gz" else content)
    return plain


def seconds(solver, files, answer):
    """They are infinite after a timeout, and nan for a failure."""
    run = measured(solver, files, LIMIT)
    if run.cpu == math.inf or run.result == answer:
        return run.cpu
    print(f"{solver.__name__} answers {run.result} for {files[0].name}", file=sys.stderr)
    return math.nan


def race(folders):
    if not folders:
        return
    header("Network", "Property", "Answer", "foldproof", "Marabou")
    counted = []
    for *paths, answer in instances(folders[0])[::EVERY]:
        with tempfile.TemporaryDirectory() as scratch:
            files = [unpacked(path, scratch) for path in paths]
            mine, theirs = (seconds(solver, files, answer) for solver in (ours, marabou))
        row(*(f"`{file.stem}`" for file in files), answer, mine, theirs)
        if not math.isnan(theirs):
            counted.append((mine, min(theirs, LIMIT)))
    mine, theirs = map(sum, zip(*counted, strict=True))
    row("In all", "", "", mine, float(theirs))
    print(f"\nOn this sample Marabou takes at least {theirs // mine:.0f} times as long.")
