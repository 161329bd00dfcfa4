"""Time `verify` on whole VNN-COMP benchmarks, and beside Marabou on a sample of the first.

    pip install ".[all]" maraboupy onnxruntime
    python scripts/benchmark_verify.py acasxu [FOLDER ...]

Each folder has an answers.csv with the columns network, property and answer, and the files that it
names, which may be gzipped. docs/benchmarks.md has the method.
"""

import argparse
import csv
import gzip
import math
import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", LOKY_MAX_CPU_COUNT="1")

from timing import header, measured, row

import foldproof as fp

TIMEOUT = 116
"""The competition's, for ACAS Xu."""


def instances(folder):
    with open(folder / "answers.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    return [(folder / x["network"], folder / x["property"], x["answer"]) for x in rows]


def load_libraries():
    """Imports are not timed, and neither is loading the compiled code."""
    for module in ("onnx.reference.ops", "foldproof.network.onnx_reader", "foldproof.properties"):
        import_module(module)
    import_module("foldproof.certificates.methods.boxes.compiled")
    fp.certify(fp.Network([fp.Layer.of([[1, 2]])]), "x1*x2", method="boxes")


def whole_list(folder):
    load_libraries()

    def work():
        results = fp.verify_instances(folder / "answers.csv", time_limit=TIMEOUT)
        right = sum(x.answer == y[2] for x, y in zip(results, instances(folder), strict=True))
        return right, max(x.seconds for x in results)

    return work


def foldproof(instance):
    load_libraries()
    return lambda: fp.verify(*instance[:2], time_limit=TIMEOUT).answer


def marabou(instance):
    from maraboupy import Marabou, MarabouCore

    def work():
        query = Marabou.read_onnx(str(instance[0])).getInputQuery()
        MarabouCore.loadProperty(query, str(instance[1]))
        return MarabouCore.solve(query, Marabou.createOptions(verbosity=0))[0]

    return work


def unpacked(path, folder):
    plain = folder / path.name.removesuffix(".gz")
    content = path.read_bytes()
    plain.write_bytes(gzip.decompress(content) if path.suffix == ".gz" else content)
    return plain


def lists(folders):
    header("Benchmark", "Instances", "Published answers", "In all", "Slowest", "Peak MB")
    for folder in folders:
        run = measured(whole_list, folder, 3600)
        right, slowest = run.result
        row(folder.name, len(instances(folder)), right, run.cpu, slowest, round(run.peak / 1e6))


def race(sample, limit, scratch):
    header("Network", "Property", "Answer", "foldproof", "Marabou")
    totals = {foldproof: 0.0, marabou: 0.0}
    for *paths, answer in sample:
        files, times = [unpacked(path, scratch) for path in paths], []
        for solver in totals:
            run = measured(solver, files, limit)
            if run.cpu != math.inf and run.result != answer:
                print(
                    f"{solver.__name__} answers {run.result} for {files[0].name}", file=sys.stderr
                )
            totals[solver] += 0 if math.isnan(run.cpu) else min(run.cpu, limit)
            times.append(run.cpu if run.cpu == math.inf or run.result == answer else math.nan)
        row(*(file.stem for file in files), answer, *times)
    row(f"In all, with a timeout as {limit:g}", "", "", *totals.values())
    print(f"\nMarabou takes {totals[marabou] / totals[foldproof]:.0f} times as long.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--every", type=int, default=20, help="the step of the sample")
    parser.add_argument("--limit", type=float, default=20, help="CPU seconds for each in the race")
    parser.add_argument("--only", choices=["lists", "race"])
    options = parser.parse_args()
    if options.only != "race":
        lists(options.folders)
    if options.only != "lists":
        with tempfile.TemporaryDirectory() as scratch:
            race(instances(options.folders[0])[:: options.every], options.limit, Path(scratch))


if __name__ == "__main__":
    main()
