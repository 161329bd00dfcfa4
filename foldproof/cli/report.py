"""foldproof report: one HTML page, with its tables and figures as files."""

import sys
from contextlib import redirect_stdout

import click

from foldproof.cli.common import OutputFolder, json_option, print_json, progress


@click.command("report", short_help="Write the audit, tables and figures as a page.")
@click.option(
    "-o",
    "--output",
    default="report",
    show_default=True,
    type=OutputFolder(),
    help="The folder to write.",
)
@click.option(
    "--claim",
    "claims",
    multiple=True,
    metavar="FILE.py",
    help="Add the results of this file's claims (it is run). Repeat for more.",
)
@click.option("--paper/--no-paper", default=True, help="--no-paper reports only your claims.")
@click.option("--coq/--no-coq", default=True, help="--no-coq skips the Coq files, which are slow.")
@click.option(
    "--jobs",
    default="1",
    metavar="N",
    show_default=True,
    help="Processes; -1 is every core, -2 all but one.",
)
@json_option
def command(
    output: str, claims: tuple[str, ...], paper: bool, coq: bool, jobs: str, as_json: bool
) -> None:
    """Write report.html, which needs no other file, and each table and figure in it.

    Tables come as Markdown, CSV and LaTeX, and figures as SVG, PDF and PNG.
    """
    from foldproof.arguments import read_jobs
    from foldproof.claims import check
    from foldproof.report import make_report

    read_jobs(jobs)
    # What a user's file prints must not end up inside the JSON.
    with progress("checking") as update, redirect_stdout(sys.stderr):
        results = check(*claims, progress=update) if claims else ()
    with progress("measuring") as update:
        report = make_report(results, paper=paper, coq=coq, jobs=jobs, progress=update)
    with progress("drawing") as update:
        page, *others = report.save(output, progress=update)

    if as_json:
        print_json({"page": str(page), "files": list(map(str, (page, *others)))} | report.as_dict())
    else:
        click.echo(f"wrote {page}, and {len(others)} files of its text, tables and figures")
