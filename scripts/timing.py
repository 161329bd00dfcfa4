"""Time one piece of work in a fresh process, and print the times as a Markdown table."""

import math
import multiprocessing
import os
import resource
import signal
import sys
import time
from typing import Any, NamedTuple

LIMIT = 10
"""The CPU seconds that each solver gets in a race."""


class Run(NamedTuple):
    """The seconds are infinite after a timeout, and nan after a crash."""

    result: Any
    cpu: float
    wall: float
    peak: float
    """Bytes, for the whole process."""


def measured(solver, argument, seconds):
    """Call solver(argument), and time the work that it returns, for so many CPU seconds at most."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["foldproof.certificates", "foldproof.constructions"])
    results = context.SimpleQueue()
    process = context.Process(target=_child, args=(solver, argument, seconds, results))
    process.start()
    process.join()
    if process.exitcode == -signal.SIGPROF:
        return Run(None, math.inf, math.inf, math.nan)
    if process.exitcode == 1:  # a Python exception, which must not count as a peer's defeat
        sys.exit(f"{solver.__name__} could not run; see the error above")
    if results.empty():
        print(f"{solver.__name__} ended with status {process.exitcode}", file=sys.stderr)
        return Run(None, math.nan, math.nan, math.nan)
    return results.get()


def _child(solver, argument, seconds, results):
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # the solvers print from C++
    work = solver(argument)
    signal.setitimer(signal.ITIMER_PROF, seconds)  # ends this process after that much CPU time
    cpu, wall = time.process_time(), time.perf_counter()
    result = work()
    cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
    signal.setitimer(signal.ITIMER_PROF, 0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    results.put(Run(result, cpu, wall, peak * (1 if sys.platform == "darwin" else 1024)))


def row(*cells):
    def text(cell):
        if not isinstance(cell, float):
            return f"{cell:,}" if isinstance(cell, int) else cell
        if math.isnan(cell):
            return "failed"
        return "timeout" if cell == math.inf else f"{float(f'{cell:.2g}'):g}"

    print("| " + " | ".join(map(text, cells)) + " |", flush=True)


def header(*names):
    print()
    row(*names)
    row(*["---"] * len(names))
