"""foldproof table: sizes and certified errors over a grid, or the results of claims."""

import sys
from contextlib import redirect_stdout
from typing import Any

import click

from foldproof.cli.common import (
    CommaList,
    OutputFile,
    assignments,
    json_option,
    print_json,
    progress,
    split,
)

_SHARED = ("d", "radius", "delta", "error", "profile", "lipschitz")


@click.command("table", short_help="Compare sizes at equal error, in a table for a paper.")
@click.option("--d", type=CommaList(), help="Dimensions.  [default: 2,16,64]")
@click.option("--radius", type=CommaList(), help="Values of R.  [default: 1]")
@click.option("--delta", type=CommaList(), help="Values of the paper's δ, such as 0.1,1e-3.")
@click.option("--error", type=CommaList(), help="Total errors, in place of δ.  [default: 0.01]")
@click.option("--profile", multiple=True, help="Names or formulas in r.  [default: tent]")
@click.option("--lipschitz", metavar="L", help="The profile's L; by default it is worked out.")
@click.option(
    "--kind",
    type=CommaList(),
    help="Of square, product, max, norm, shallow, radial.  [default: shallow,radial,norm]",
)
@click.option("--design", type=CommaList(), help="Only these designs, such as lean,lower-bound.")
@click.option("--box", type=CommaList(), help="The cube of a product or max: 0,1 or -1,1.")
@click.option("--max-depth", metavar="N", help="Allow each design at most N layers.")
@click.option(
    "--quantity",
    metavar="WHAT",
    help="Show one size, such as neurons or max-weight, with the designs side by side.",
)
@click.option(
    "--max-neurons", metavar="N", help="Count larger networks unbuilt.  [default: 100000]"
)
@click.option("--time-limit", metavar="SECONDS", help="For each certificate.  [default: 60]")
@click.option(
    "--jobs", metavar="N", help="Processes; -1 is every core, -2 all but one.  [default: 1]"
)
@click.option(
    "--claim",
    "claims",
    multiple=True,
    metavar="FILE.py",
    help="A file of claims (it is run), or a built-in claim. Repeat for more.",
)
@click.option(
    "--set", "settings", multiple=True, metavar="NAME=VALUES", help="For --claim: any parameter."
)
@click.option(
    "--format",
    type=click.Choice(["text", "md", "csv", "latex", "json", "html"]),
    help="By default text, or what the output's suffix says.",
)
@click.option("-o", "--output", type=OutputFile(), help="Write the table to a file.")
@click.option("--plot", type=OutputFile(), help="Plot size against error, and depth against size.")
@click.option("--bibtex", type=OutputFile(), help="Write the sources of the designs.")
@json_option
def command(
    claims: tuple[str, ...],
    settings: tuple[str, ...],
    format: str | None,
    output: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Compare the sizes of designs at equal error.

    For each --kind of function, it finds each known design's smallest network that is certified
    to meet the error, and --claim sets your own among them. Shallow is Lemma 1, radial Theorem 1
    and norm Lemma 4.

    With no --kind, --claim shows each bound of a claim beside what was found.
    """
    from foldproof.display.table import format_of

    if as_json and not output and format not in (None, "json"):
        raise click.UsageError(f"--json and --format {format} both want the output; add -o FILE.")
    if settings and not claims:
        raise click.UsageError("--set is for a claim's parameters; add --claim FILE.py.")
    format = format or (format_of(output) if output else "text")
    options["profile"] = split(",".join(options["profile"])) if options["profile"] else None
    given = {name: value for name, value in options.items() if value is not None}
    make = _claims if claims and "kind" not in given else _designs
    # What a user's file prints must not end up inside the table.
    with progress("table") as update, redirect_stdout(sys.stderr):
        table = make(claims, assignments(settings), update, **given)

    if output:
        table.save(output, format)
        click.echo(f"wrote {output}", err=True)
    if as_json:
        print_json(table.as_dict())
    elif not output:
        click.echo(table.render(format), nl=False)


def _designs(
    claims: Any, grid: Any, update: Any, plot: str = "", bibtex: str = "", **given: Any
) -> Any:
    from foldproof.files import replacing
    from foldproof.report import design_table

    if plot:  # refuse now, not after the work
        from foldproof.display.style import figure_format, save_figure

        figure_format(plot)
    table = design_table(claims=claims, grid=grid, progress=update, **given)
    for warning in table.warnings:
        click.echo(f"warning: {warning}", err=True)
    if plot:
        save_figure(table.figure(given.get("quantity", "neurons")), plot)
        click.echo(f"wrote {plot}", err=True)
    if bibtex:
        with replacing(bibtex) as file:
            file.write(table.bibtex().encode())
        click.echo(f"wrote {bibtex}", err=True)
    return table


def _claims(claims: Any, grid: Any, update: Any, **given: Any) -> Any:
    from foldproof.claims import check
    from foldproof.report import claim_table

    limits = {name: given.pop(name) for name in ("time_limit", "jobs") if name in given}
    for name in (name.replace("_", "-") for name in given if name not in _SHARED):
        raise click.UsageError(f"--{name} is not for --claim alone; add a --kind, or leave it out.")
    audit = check(*claims, grid=given | grid, progress=update, **limits)
    for result in audit:
        for warning in result.warnings:
            click.echo(f"warning: {result.id}: {warning}", err=True)
    return claim_table(audit)
