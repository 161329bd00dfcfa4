"""What `build` and `count` share: their options, and the table of sizes."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from foldproof.cli.common import CommaList, console

if TYPE_CHECKING:
    from foldproof.constructions import Count

KINDS = """\b
KIND is one of:
  fold     one fold of the plane (Lemma 2)
  norm     the length of x, by folding (Lemmas 3 and 4)
  profile  a Lipschitz function of one variable (Lemma 5)
  radial   f(|x|) by folding (Theorem 1)
  shallow  f(|x|) with two hidden layers (Lemma 1)
"""

_OPTIONS = (
    ("--d", "N", "The number of inputs."),
    ("--radius", "R", "The radius of the ball, beyond which a profile is constant."),
    ("--delta", "X", "The paper's δ. For radial and shallow the error is δ + L√δ."),
    ("--error", "E", "The total error, in place of δ."),
    ("--folds", "N", "The folds in a block, chosen directly."),
    ("--units", "N", "The units for the profile, chosen directly."),
    ("--profile", "P", "tent (default), wendland, gaussian, cosine, zigzag, or a formula in r."),
    ("--lipschitz", "L", "The profile's Lipschitz constant. Worked out if left out."),
    ("--design", "NAME", "paper (default), tight or lean."),
    ("--block", "NAME", "For a tight norm: folding (default), or turning, as in lemma-4."),
    ("--minimise", "WHAT", "For lean: neurons (default), weights or depth."),
    ("--max-depth", "N", "For lean: the most layers."),
    ("--knots", "HOW", "For shallow: repaired (default), or literal, which breaks the bound."),
    ("--angle", "DEGREES", "For fold: the line to fold about (default 45)."),
)


def network_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """KIND and the options that describe a network. They stay text: the library reads them."""
    line = "For fold: the line, as a vector along it."
    function = click.option("--line", type=CommaList(), metavar="X,Y", help=line)(function)
    for name, metavar, meaning in reversed(_OPTIONS):
        function = click.option(name, metavar=metavar, help=meaning)(function)
    return click.argument("kind")(function)


def show_sizes(result: Count) -> None:
    """The numbers side by side: the paper's, ours, and those of the matrices."""
    from foldproof.constructions import text
    from foldproof.constructions.plans import amount
    from foldproof.display import Column, Table
    from foldproof.numbers.exact import decimal

    out = console()
    given = [f"{text(letter)} = {decimal(value)}" for letter, value in result.given.items()]
    if result.plan and result.plan.target and result.plan.target.radius:
        given.append(f"profile {result.plan.target}")
    out.print(", ".join([f"{result.kind}, design {result.design}", *given]), style="bold")
    titles = ", ".join(result.sources), "our formula", *(["built"] if result.built else [])
    rows = []
    for name, value in result.sizes.items():
        theirs, built = result.paper_values.get(name), (result.built or {}).get(name)
        if theirs is None and not isinstance(value, int):
            continue
        paper = "" if theirs is None else _number(theirs)
        at_most = "" if result.exact or "weights" not in name else "≤ "
        cells = [
            f"O({paper})" if paper and name in result.order_only else paper,
            at_most + amount(value) if isinstance(value, int) else "",
            "" if built is None else amount(built),
        ]
        rows.append([label(name), *cells[: len(titles)]])
    columns = [Column(""), *(Column(title, numeric=True) for title in titles)]
    lines = Table(rows, columns=columns).lines() if rows else []
    for line in (*lines, *result.notes):
        click.echo(line)


def label(name: str) -> str:
    return "weights, paper's way" if name.startswith("paper") else name.replace("_", " ")


def _number(value: Any) -> str:
    from foldproof.numbers.exact import decimal

    return f"{float(value):,.2f}".removesuffix(".00") if abs(value) < 1e12 else decimal(value, 4)
