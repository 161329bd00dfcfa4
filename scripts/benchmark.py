"""Measure every table of docs/benchmarks.md in one run, and write them into that page.

    pip install ".[all]" maraboupy onnxruntime pyscipopt torch
    python scripts/benchmark.py [FILE.onnx ...]

The files join the trained networks. The page has the method.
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
import benchmark_trained

PAGE = Path(__file__).resolve().parent.parent / "docs" / "benchmarks.md"
PACKAGES = "numpy", "numba", "scipy", "maraboupy", "pyscipopt", "torch"


def machine(files):
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    print(f"- Machine: {processor}, {os.cpu_count()} cores.")
    libraries = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    print(f"- Software: Python {platform.python_version()}, {libraries}.")
    print(f"- Files: {', '.join(f'`{path.name}`' for path in files) or 'none'}.")


def drkn():
    import benchmark_drkn  # PyTorch would swell the memory of every process that starts later

    benchmark_drkn.table()


def tables(files):
    """For each marker in the page, the function that prints what stands there."""
    return {
        "machine": partial(machine, files),
        "trained": partial(benchmark_trained.table, files),
        "trees": benchmark_constructed.race,
        "large": benchmark_constructed.growth,
        "deep": benchmark_constructed.deep,
        "drkn": drkn,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--only", metavar="MARKER", help="print one table, and leave the page")
    options = parser.parse_args()
    if options.only:
        tables(options.files)[options.only]()
        return
    page = PAGE.read_text("utf-8")
    for name, table in tables(options.files).items():
        with redirect_stdout(io.StringIO()) as printed:
            table()
        print(text := printed.getvalue().strip(), end="\n\n", flush=True)
        before, start, rest = page.partition(f"<!-- {name} -->")
        page = f"{before}{start}\n\n{text}\n\n{rest[rest.index('<!-- end -->') :]}"
    PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    main()
