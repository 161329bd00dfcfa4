"""Write docs/reference.md from the commands' help and the docstrings of the public names."""

import inspect
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import click

import foldproof
from foldproof.cli import COMMANDS

PAGE = Path(__file__).resolve().parent.parent / "docs" / "reference.md"

PACKAGES = {
    "constructions": "paper.md",
    "certificates": "certify.md",
    "claims": "claims.md",
    "targets": "inputs.md",
    "network": "inputs.md",
    "network.calculus": "claims.md",
    "proofs": "proofs.md",
    "kernels": "mercer.md",
    "drkn": "drkn.md",
    "report": "tables.md",
    "teach": "teaching.md",
}

COMMON = """\
# Reference

`python scripts/reference_page.py` writes this page, and a test fails when it is stale.

## Commands

Every command takes `--json`, which prints one document on stdout. Progress goes to stderr. An
unbounded number is `null`. Parameters are read exactly: `0.1` is one tenth; `1/3` is allowed.
Output is UTF-8 in every locale.

| Exit status | Meaning |
|---|---|
| 0 | Done |
| 1 | A requested limit (`--max-error`, `--strict`) is refuted |
| 2 | Bad input, or a missing extra. One line on stderr names the cause and the way out |
| 3 | A requested limit is undecided |
| 70 | A fault in foldproof itself |
| 130 | Interrupted |
| 141 | The reader of the output, such as `head`, closed the pipe |
"""

PYTHON = """\
## Python

These names are public, and later releases keep them working. Those of the first six packages are
also at the top level, as in `foldproof.certify`. `help(name)` has the details.

Bad input raises `foldproof.InputError`, a `ValueError`. Past a stated limit it is the subclass
`TooLargeError`. A missing extra raises `MissingExtraError`, an `ImportError`. A `Verdict` equals
its text, such as `"certified"`.
"""


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


def summary(doc: str | None) -> str:
    return cell(inspect.cleandoc(doc or "").split("\n\n")[0])


def command_section(path: str, command: click.Command) -> Iterator[str]:
    if isinstance(command, click.Group):
        for name, child in command.commands.items():
            yield from command_section(f"{path} {name}", child)
        return
    context = click.Context(command)
    words = [p.make_metavar(context) for p in command.params if isinstance(p, click.Argument)]
    yield f"### `{' '.join([path, *words])}`\n\n{summary(command.help)}\n"
    yield "| Option | Meaning |\n|---|---|"
    for option in command.params:
        if isinstance(option, click.Option) and (record := option.get_help_record(context)):
            yield from [f"| `{cell(record[0])}` | {cell(record[1])} |"] * (option.name != "as_json")
    yield ""


def signature(function: Any) -> str:
    """The parameters' names, without annotations and defaults."""
    bare = {"annotation": inspect.Parameter.empty, "default": inspect.Parameter.empty}
    parameters = [p.replace(**bare) for p in inspect.signature(function).parameters.values()]
    return str(inspect.Signature(parameters))


def package_section(package: str, page: str) -> Iterator[str]:
    module = import_module(f"foldproof.{package}")
    yield f"### `foldproof.{package}`\n\nSee [{page}]({page}).\n\n| Name | What it is |\n|---|---|"
    values = []
    for name in sorted(module.__all__, key=str.lower):
        thing = getattr(module, name)
        if inspect.isroutine(thing):
            yield f"| `{name}{cell(signature(thing))}` | {summary(thing.__doc__)} |"
        elif inspect.isclass(thing):
            yield f"| `{name}` | {summary(thing.__doc__)} |"
        else:
            values.append(f"`{name}`")
    yield f"\nConstants, symbols and type names: {', '.join(values)}.\n" if values else ""


def page() -> str:
    lines = [COMMON]
    for name in COMMANDS:
        command = import_module(f"{foldproof.__name__}.cli.{name}").command
        lines += command_section(f"foldproof {name}", command)
    lines.append(PYTHON)
    for package, manual in PACKAGES.items():
        lines += package_section(package, manual)
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
