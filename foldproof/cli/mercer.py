"""`foldproof mercer`: Mercer's theorem at the command line."""

import re
from typing import Any

import click

from foldproof.cli.common import (
    VERDICT_STYLES,
    CommaList,
    Exit,
    OutputFile,
    console,
    json_option,
    print_json,
    progress,
)

_picture_option = click.option(
    "-o", "--output", type=OutputFile(), help="Draw the picture: .png, .svg or .pdf."
)
_seed_option = click.option("--seed", default=0, show_default=True, help="Fixes the random draws.")


class _TakesFormula(click.Command):
    """A formula such as -tanh(x*y) starts like an option. A space in front keeps it a formula."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spaced = [f" {word}" if re.match(r"-(?![-o]|h$).", word) else word for word in args]
        return super().parse_args(ctx, spaced)


@click.group()
def command() -> None:
    """Decide whether a kernel is admissible, expand it, and lift XOR."""


@command.command(cls=_TakesFormula)
@click.argument("kernel")
@click.option("--d", metavar="D", help="The dimension.  [default: the kernel's own, or 1]")
@click.option("--points", metavar="FILE", help="Ask about these points alone: CSV, text or .npy.")
@click.option("--domain", metavar="LOW,HIGH", help="The range of each coordinate, or 'all'.")
@_seed_option
@click.option(
    "--time-limit", default="60", show_default=True, metavar="S", help="For both searches."
)
@click.option(
    "--at",
    type=CommaList(),
    multiple=True,
    metavar="X1,X2,...",
    help="A point of a witness to check. Repeat it.",
)
@click.option("--coefficients", type=CommaList(), metavar="C1,C2,...", help="One for each --at.")
@click.option("--frequency", metavar="W", help="Check the Fourier transform at this frequency.")
@click.option("--strict", is_flag=True, help="Exit with 1 if refuted, and 3 if undecided.")
@json_option
def check(kernel: str, at: Any, strict: bool, as_json: bool, **options: Any) -> Exit | None:
    """Is KERNEL symmetric and positive semidefinite?

    KERNEL is a formula in r = ‖x − y‖ or in x and y, the .npz or .onnx file of a network that is
    applied to x − y, or a name with an optional parameter: linear, polynomial:P, gaussian:SIGMA,
    laplacian:SIGMA, matern:NU, rq:ALPHA, periodic:PERIOD, sinc:SCALE, wendland:SUPPORT,
    spherical:RANGE, brownian, fbm:H, min, bridge, integrated-brownian, tanh, arcsine:VARIANCE,
    arccosine:ORDER or fold:FOLDS.

    \b
      foldproof mercer check wendland --d 4
      foldproof mercer check "tanh(x*y + 1)" --points data.csv
    """
    from rich.text import Text

    from foldproof import kernels

    with progress("searching") as update:
        found = kernels.check(kernel, at=at or None, progress=update, **options)
    if as_json:
        print_json(found.as_dict())
    else:
        verdict = str(found.verdict), VERDICT_STYLES[found.verdict]
        console().print(Text.assemble(f"{found.kernel} on {found.domain}: ", verdict))
        click.echo("\n".join(found.details()))
    return Exit.of(found.verdict) if strict else None


@command.command(cls=_TakesFormula)
@click.argument("kernel")
@click.option(
    "--interval", metavar="LOW,HIGH", help="Where to expand.  [default: -1,1, or 0,1 for min(x, y)]"
)
@click.option(
    "--gaussian",
    type=CommaList(),
    is_flag=False,
    flag_value="0,1",
    metavar="[MEAN,SD]",
    help="Expand under a normal law instead; alone, under N(0, 1).",
)
@click.option("--terms", default="10", show_default=True, metavar="N", help="How many to list.")
@_picture_option
@json_option
def expand(kernel: str, output: str | None, as_json: bool, **options: Any) -> None:
    """Eigenvalues and eigenfunctions of KERNEL on the line.

    KERNEL is as for `mercer check`. Each row gives the error that its number of terms leaves.
    """
    from foldproof import kernels

    expansion = kernels.expand(kernel, **options)
    _draw(expansion, output)
    print_json(expansion.as_dict()) if as_json else click.echo(expansion.table())


@command.command()
@click.option("--d", default="2", show_default=True, metavar="D", help="The dimension.")
@click.option(
    "--power", "--p", "-p", default="2", show_default=True, metavar="P", help="The degree."
)
@json_option
def features(d: str, power: str, as_json: bool) -> None:
    """The explicit feature map of (1 + x·y)^P."""
    from foldproof import kernels
    from foldproof.display.formulas import text

    lift = kernels.features(d, power)
    found = lift.as_dict()
    if as_json:
        print_json(found)
        return
    n, p = found["d"], found["power"]
    click.echo(f"φ(x) = ({', '.join(map(text, lift.features))})")
    click.echo(f"{found['count']:,} features; C({n} + {p}, {p}) = {found['binomial']:,}")
    click.echo(f"φ(x)·φ(y) = (1 + x·y)^{p}: {found['verdict']}, by multiplying out both sides")


@command.command(short_help="Solve XOR by lifting, and test Cover's theorem.")
@click.option("--trials", default="400", show_default=True, metavar="N", help="Draws for a share.")
@_seed_option
@_picture_option
@json_option
def xor(output: str | None, as_json: bool, **options: Any) -> None:
    """From lifting to the optimal hyperplane on XOR, and Cover's theorem."""
    from foldproof import kernels
    from foldproof.display import Column, Table

    solved = kernels.xor(**options)
    _draw(solved, output)
    if as_json:
        print_json(solved.as_dict())
        return
    for step, result in solved.steps():
        click.echo(f"{step:<19}{result}")
    click.echo(
        "\nCover: m features separate 2·Σ_(k<m) C(N−1, k) of the 2^N labellings of N points."
        f"\nEach measured share is from {solved.cover[0].trials:,} draws of points and labels."
    )
    columns = [["N", *map(str, solved.cover[0].points)]]
    for curve in solved.cover:
        columns.append(
            [f"formula, m = {curve.features}", *(f"{float(s):.3f}" for s in curve.formula)]
        )
        columns.append(["measured", *(f"{share:.3f}" for share in curve.measured)])
    names, *rows = zip(*columns, strict=True)
    click.echo("\n".join(Table(rows, columns=[Column(x, numeric=True) for x in names]).lines()))


def _draw(result: Any, output: str | None) -> None:
    if output is not None:
        from foldproof.display.style import save_figure

        save_figure(result.figure(), output)
        click.echo(f"wrote {output}", err=True)
