"""Z3, in a process of its own: inside one long computation it heeds no limit, and no Ctrl-C."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from functools import lru_cache

_WORKERS: dict[tuple[int, int], subprocess.Popen[str]] = {}
"""One for each process and thread. It ends when its input is closed."""


def solve(script: str, solver: str, effort: int) -> str:
    """The answer "sat", "unsat" or "unknown" for a problem in SMT-LIB.

    The solver "real" is complete for real numbers. "whole" knows whole numbers too, and "linear"
    also takes each product for an unknown of its own. `effort` is in Z3's units of work.
    """
    with suppress(TimeoutError):
        return _answer(script, solver, effort)
    return "unknown"


@lru_cache(512)
def _answer(script: str, solver: str, effort: int) -> str:
    """Steps that differ only in their letters are one problem. A lost answer is not remembered."""
    key = os.getpid(), threading.get_ident()
    if key not in _WORKERS:
        pipe = subprocess.PIPE
        _WORKERS[key] = subprocess.Popen(
            [sys.executable, "-P", __file__], stdin=pipe, stdout=pipe, text=True
        )
    worker, answer = _WORKERS[key], ""
    assert worker.stdin and worker.stdout
    alarm = threading.Timer(15 + effort / 100_000, worker.kill)
    alarm.start()
    try:
        with suppress(BrokenPipeError):
            print(json.dumps([script, solver, effort]), file=worker.stdin, flush=True)
            answer = worker.stdout.readline().strip()
    finally:
        alarm.cancel()
        if not answer:  # a late answer must never be taken for that of the next problem
            with suppress(BrokenPipeError), _WORKERS.pop(key):
                worker.kill()
    if not answer:
        raise TimeoutError
    return answer


def _serve() -> None:
    import z3

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    z3.set_param("memory_max_size", 2000)
    shared = z3.Context()
    for line in sys.stdin:
        script, kind, effort = json.loads(line)
        # A nonlinear search depends on what its context has seen, so it gets a new one.
        context = shared if kind == "linear" else z3.Context()
        if kind == "real":
            solver = z3.Tactic("qfnra-nlsat", context).solver()
        else:
            solver = z3.SimpleSolver(context)
            solver.set("arith.nl", kind == "whole", "arith.nl.tangents", False)
        solver.set(rlimit=effort)
        solver.from_string(script)
        print(solver.check(), flush=True)


if __name__ == "__main__":
    _serve()
