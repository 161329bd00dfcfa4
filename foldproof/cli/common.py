"""What every command shares: exit statuses, `--json`, lists of values, and the terminal."""

from __future__ import annotations

import json
import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from enum import IntEnum
from typing import TYPE_CHECKING, Any

import click

from foldproof.files import check_folder, check_output
from foldproof.verdict import Verdict

if TYPE_CHECKING:
    from rich.console import Console


class Exit(IntEnum):
    """A command returns one of these, or None for DONE."""

    DONE = 0
    REFUTED = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    FAULT = 70
    INTERRUPTED = 130
    CLOSED_PIPE = 141

    @classmethod
    def of(cls, *verdicts: Verdict) -> Exit:
        """The status for the verdicts on requested limits."""
        if Verdict.REFUTED in verdicts:
            return cls.REFUTED
        return cls.UNDECIDED if Verdict.UNDECIDED in verdicts else cls.DONE


VERDICT_STYLES = {
    Verdict.PROVED: "bold green",
    Verdict.CERTIFIED: "green",
    Verdict.REFUTED: "bold red",
    Verdict.UNDECIDED: "yellow",
}

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")


class CommaList(click.ParamType):
    """Values such as `2,3,64`, kept as text: the library reads each one exactly."""

    name = "list"

    def convert(self, value: Any, param: Any, ctx: Any) -> tuple[str, ...]:
        return split(value) if isinstance(value, str) else tuple(value)


class OutputFile(click.ParamType):
    """A file to write. A bad place is refused before the work, not after it."""

    name = "file"

    def convert(self, value: Any, param: Any, ctx: Any) -> str:
        check_output(value)
        return value


class OutputFolder(click.ParamType):
    """A folder to write in, which is checked in the same way."""

    name = "dir"

    def convert(self, value: Any, param: Any, ctx: Any) -> str:
        check_folder(value)
        return value


def split(values: str) -> tuple[str, ...]:
    """Split at the commas that are outside all brackets, so that a formula stays whole."""
    parts, depth = [""], 0
    for character in values:
        depth += (character in "([") - (character in ")]")
        if character == "," and depth <= 0:
            parts.append("")
        else:
            parts[-1] += character
    return tuple(map(str.strip, parts))


def assignments(settings: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """The values of each `--set NAME=VALUES`."""
    grid = {}
    for setting in settings:
        name, equals, values = setting.partition("=")
        if not equals:
            raise click.BadParameter(f"{setting!r} has no '='; write m=1,2,3.", param_hint="--set")
        grid[name.strip()] = split(values)
    return grid


def print_json(document: Any) -> None:
    """Print strict JSON. An unbounded number is given as None, never as infinity."""
    click.echo(json.dumps(document, indent=2, allow_nan=False))


def console(*, stderr: bool = False) -> Console:
    """The terminal. Markup is off, so users' text stays text; style with `rich.text.Text`."""
    from rich.console import Console

    width = None if (sys.stderr if stderr else sys.stdout).isatty() else 120
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=width)


@contextmanager
def status() -> Iterator[Callable[[str], None]]:
    """One line on stderr that a long job keeps up to date. A log file gets one every 5 seconds."""
    terminal, last = console(stderr=True), time.monotonic()

    def log(text: str) -> None:
        nonlocal last
        if time.monotonic() > last + 5:
            last = time.monotonic()
            click.echo(f"so far: {text}", err=True)

    with terminal.status("working") if terminal.is_terminal else nullcontext() as line:
        yield line.update if line else log


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on stderr. It yields the `progress(done, total)` callback that the library takes.

    What the library logs meanwhile, such as the step that a proof has reached, stands beside it.
    """
    from rich.markup import escape
    from rich.progress import Progress

    terminal = console(stderr=True)
    bar = Progress(console=terminal, transient=True)
    # Even a disabled bar prints an empty line, in older releases of Rich.
    with bar if terminal.is_terminal else nullcontext():
        task = bar.add_task(escape(label), total=None)
        told = time.monotonic()

        def tell(news: str) -> None:
            """A log file gets a few plain lines, and only from a long job."""
            nonlocal told
            if not terminal.is_terminal and time.monotonic() > told + 10:
                told = time.monotonic()
                click.echo(f"{label}: {news}", err=True)

        def update(done: int, total: int) -> None:
            bar.update(task, completed=done, total=total)
            tell(f"{done} of {total}")

        def heard(record: logging.LogRecord) -> bool:
            bar.update(task, description=escape(f"{label}: {record.getMessage()}"))
            tell(record.getMessage())
            return False

        log = logging.getLogger("foldproof")
        log.setLevel(logging.INFO)
        log.addFilter(heard)
        try:
            yield update
        finally:
            log.removeFilter(heard)
