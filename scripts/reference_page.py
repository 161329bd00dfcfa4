"""Write docs/reference.md from the commands' options and the docstrings of the public names."""

import inspect
import pkgutil
import textwrap
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import click

import foldproof
from foldproof.cli import COMMANDS

PAGE = Path(__file__).resolve().parent.parent / "docs" / "reference.md"

MAIN_NAMES = {
    "[State and check a claim](claims.md)": """
        Claim check Result as_test Integers Reals exactly at_least below order over_inputs
        exact_measure""",
    "[Write a network](claims.md#the-calculus)": """
        affine relu compose repeat parallel branch add series tree scale total Network load save""",
    "[Certify one](certify.md)": "certify Certificate error_at Box Ball Space profile",
    "[Verify a property](verify.md)": "verify Verification verify_instances",
    "[Build](paper.md) and [compare](tables.md) designs": """
        build plan count report.design_table report.size_table report.make_report""",
    "[Kernels](mercer.md) and [the DRKN](drkn.md)": """
        kernels.check kernels.kernel drkn.DRKNClassifier drkn.DRKNRegressor drkn.save drkn.load""",
}

AT_THE_TOP = (
    "claims",
    "network.calculus",
    "network",
    "targets",
    "certificates",
    "constructions",
    "properties",
)
APART = ("proofs", "report", "kernels", "drkn", "teach")

OPENING = """\
# Reference

Later releases keep the names and options on this page working, unless a change serves their users.
[The changelog](../CHANGELOG.md) then gives the upgrade step. Any other module path may change.
`python scripts/reference_page.py` writes this page.

## Main names

Each is an attribute of `foldproof`; `help(name)` has the details. Bad input raises `InputError`,
a `ValueError`; past a stated limit it is the subclass `TooLargeError`. A missing extra raises
`MissingExtraError`, an `ImportError`.
"""

COMMON = """\
## Commands

`foldproof COMMAND --help` explains each option and gives its default. Every command takes `--json`,
which prints one document on stdout, with `null` for an unbounded number. Progress goes to stderr.
Numbers are read exactly, and `1/3` is allowed. Output is UTF-8 in every locale.

| Exit status | Meaning |
|---|---|
| 0 | Done |
| 1 | What was asked for, as by `--max-error` or `--strict`, is refuted |
| 2 | Bad input, or a missing extra. One line on stderr names the cause and the way out |
| 3 | What was asked for is undecided |
| 70 | A fault in foldproof itself |
| 130 | Interrupted |
| 141 | The reader of the output, such as `head`, closed the pipe |
"""


def summary(doc: str | None) -> str:
    return " ".join(inspect.cleandoc(doc or "").split("\n\n")[0].split()).replace("|", r"\|")


def call(name: str, thing: Any) -> str:
    """A function with its positional arguments. An ellipsis stands for the others."""
    if inspect.isclass(thing):
        return name
    parameters = inspect.signature(thing).parameters.values()
    placed = [p for p in parameters if p.kind < p.KEYWORD_ONLY]
    words = [f"*{p.name}" if p.kind is p.VAR_POSITIONAL else p.name for p in placed]
    if len(placed) < len(parameters):
        words.append("…")
    return f"{name}({', '.join(words)})"


def main_names() -> Iterator[str]:
    for task, names in MAIN_NAMES.items():
        yield f"| {task} | |\n|---|---|"
        for name in names.split():
            thing = pkgutil.resolve_name(f"foldproof:{name}")
            yield f"| `{call(name, thing)}` | {summary(thing.__doc__)} |"
        yield ""


def synopses(path: str, command: click.Command) -> Iterator[str]:
    if isinstance(command, click.Group):
        for name, child in command.commands.items():
            yield from synopses(f"{path} {name}", child)
        return
    context = click.Context(command)
    words = [p.make_metavar(context) for p in command.params if isinstance(p, click.Argument)]
    options = [p for p in command.params if isinstance(p, click.Option) and not p.hidden]
    flags = ("/".join([*p.opts, *p.secondary_opts]) for p in options if p.name != "as_json")
    yield f"**`{' '.join([path, *words])}`** {summary(command.help)}\n"
    yield f"{wrapped(' '.join(flags), indent='    ')}\n"


def other_names(package: str) -> str:
    prefix = "" if package in AT_THE_TOP else f"{package}."
    main = " ".join(MAIN_NAMES.values()).split()
    names = sorted(import_module(f"foldproof.{package}").__all__, key=str.lower)
    rest = ", ".join(f"`{name}`" for name in names if prefix + name not in main)
    return wrapped(f"**`foldproof.{package}`**: {rest}.") + "\n"


def wrapped(text: str, indent: str = "") -> str:
    lines = textwrap.wrap(text, 100 - len(indent), break_on_hyphens=False)
    return textwrap.indent("\n".join(lines), indent)


def page() -> str:
    lines = [OPENING, *main_names(), COMMON]
    for name in COMMANDS:
        command = import_module(f"{foldproof.__name__}.cli.{name}").command
        lines += synopses(f"foldproof {name}", command)
    lines += [
        "## Other public names\n",
        "These are attributes of `foldproof` too, as is `Verdict`:\n",
    ]
    lines += map(other_names, AT_THE_TOP)
    lines.append("These are imported from their package:\n")
    lines += map(other_names, APART)
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
