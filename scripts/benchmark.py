"""Measure every table of docs/benchmarks.md in one run, and write them into that page.

    pip install ".[all]" maraboupy onnxruntime pyscipopt torch
    python scripts/benchmark.py [FILE.onnx ...] [FOLDER ...]

The files are trained networks, and the folders VNN-COMP benchmarks. The page has the method.
"""

import argparse
import io
import os
import platform
import re
from contextlib import redirect_stdout
from functools import partial
from importlib.metadata import version
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", LOKY_MAX_CPU_COUNT="1")

import benchmark_constructed
import benchmark_smooth
import benchmark_trained
import benchmark_verify

PAGE = Path(__file__).resolve().parent.parent / "docs" / "benchmarks.md"
PACKAGES = "numpy", "numba", "scipy", "maraboupy", "pyscipopt", "torch"


def machine(paths):
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    print(f"- Machine: {processor}, {os.cpu_count()} cores.")
    libraries = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    print(f"- Software: Python {platform.python_version()}, {libraries}.")
    print(f"- Files: {', '.join(f'`{path.name}`' for path in paths) or 'none'}.")


def drkn():
    import benchmark_drkn  # PyTorch would swell the memory of every process that starts later

    benchmark_drkn.table()


def tables(paths):
    """For each marker in the page, the function that prints what stands there."""
    folders = [path for path in paths if path.is_dir()]
    cases = [benchmark_trained.from_file(path) for path in paths if path not in folders]
    return {
        "machine": partial(machine, paths),
        "trained": partial(benchmark_trained.table, [x for x in cases if not x.network.smooth]),
        "smooth": partial(benchmark_smooth.table, [x for x in cases if x.network.smooth]),
        "lists": partial(benchmark_verify.lists, folders),
        "marabou": partial(benchmark_verify.race, folders),
        "trees": benchmark_constructed.race,
        "large": benchmark_constructed.growth,
        "deep": benchmark_constructed.deep,
        "drkn": drkn,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--only", metavar="MARKER", help="print one table, and leave the page")
    options = parser.parse_args()
    if options.only:
        tables(options.paths)[options.only]()
        return
    page = PAGE.read_text("utf-8")
    for name, table in tables(options.paths).items():
        with redirect_stdout(io.StringIO()) as printed:
            table()
        print(text := printed.getvalue().strip(), end="\n\n", flush=True)
        before, start, rest = page.partition(f"<!-- {name} -->")
        page = f"{before}{start}\n\n{text}\n\n{rest[rest.index('<!-- end -->') :]}"
        PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    main()
