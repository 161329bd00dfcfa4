"""Pause a method wherever it looks at the clock, so that it loses no work between its turns.

Each method has a thread for the sake of its stack. Only one of them, or the driver, runs at a time.
"""

from __future__ import annotations

import threading
import time
from contextlib import suppress
from dataclasses import replace

from flint import ctx

from foldproof.certificates.enclosure import Enclosure, Method
from foldproof.certificates.problem import Problem
from foldproof.numbers.budget import Budget, GiveUpError

_LOOKS = 256
"""A method's first looks at the clock, for which its first turn may be drawn out."""


class Runner:
    """One method at work on one problem. It must be closed."""

    def __init__(self, method: Method, problem: Problem, patience: float = 0.0) -> None:
        """A first turn may last for `patience` seconds while the method has taken few steps.

        So a small problem has the same answer on a slow machine, and while libraries are loading.
        """
        self.method, self.problem, self.early = method, problem, method.early(problem)
        self.running = self.finished = self._hurried = self._closed = False
        self.thread: threading.Thread | None = None
        self.seconds = 0.0
        """The time that it has had."""
        self._looks, self._patience = 0, patience
        self._found: Enclosure | BaseException | None = None
        self._change, self._bits = threading.Condition(), ctx.prec

    def turn(self, seconds: float, budget: Budget) -> Enclosure | None:
        """Work for so long, or until there is news. With no seconds, hand in what there is."""
        self._length, self._hurried = seconds, seconds <= 0
        self._began = time.monotonic(), time.process_time()
        if self.thread is None:
            budget = replace(budget, report=self._report, interrupted=self._interrupted)
            self.thread = threading.Thread(target=self._work, args=[budget], daemon=True)
            self.thread.start()
        self._hand_over(running=True)
        self.seconds, self._patience = self.seconds + self._elapsed(), 0.0
        found, self._found = self._found, None
        if isinstance(found, BaseException):
            raise found
        return found

    def close(self) -> None:
        self._closed = True
        if self.thread:
            self._hand_over(running=True)
        if self.thread and self.finished:
            self.thread.join()

    def _work(self, budget: Budget) -> None:
        with self._change:
            self._change.wait_for(lambda: self.running)
        try:
            with suppress(GiveUpError, GeneratorExit):
                self._found = self.method.enclose(self.problem, budget)
        except BaseException as error:  # the driver raises it
            self._found = error
        self.finished = True
        self._hand_over(running=False)

    def _hand_over(self, running: bool) -> None:
        with self._change:
            self.running = running
            self._change.notify()
            self._change.wait_for(lambda: self.finished or self.running != running)

    def _elapsed(self) -> float:
        """Neither a busy machine nor a second core shortens a turn."""
        return min(time.monotonic() - self._began[0], time.process_time() - self._began[1])

    def _interrupted(self) -> bool:
        # The workers of a method may ask too, and they are never paused.
        if threading.current_thread() is self.thread:
            self._looks += 1
            length = max(self._length, self._patience) if self._looks <= _LOOKS else self._length
            if time.monotonic() - self._began[0] > length and self._elapsed() > length:
                self._pause()
        return self._hurried or self._closed

    def _report(self, found: Enclosure) -> None:
        self._found = found
        self._pause()

    def _pause(self) -> None:
        if not (self._hurried or self._closed):
            with ctx.workprec(self._bits):  # Arb's precision is shared by all threads
                self._hand_over(running=False)
        if self._closed:
            raise GeneratorExit
