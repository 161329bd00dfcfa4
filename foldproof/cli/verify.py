"""`foldproof verify`."""

from __future__ import annotations

from collections import Counter
from typing import TYPE_CHECKING

import click

from foldproof.cli.common import Exit, json_option, print_json, status
from foldproof.files import check_output

if TYPE_CHECKING:
    from foldproof.properties import InstanceResult


@click.command("verify")
@click.argument("network")
@click.argument("property", required=False)
@click.option("-o", "--output", metavar="PATH", help="A result file; for a list, their folder.")
@click.option(
    "--time-limit", metavar="SECONDS", help="For each instance.  [default: 60, or as listed]"
)
@json_option
def command(
    network: str, property: str | None, output: str | None, time_limit: str | None, as_json: bool
) -> Exit:
    """Settle a VNN-LIB property of a network.

    It exits with 0 for unsat (no input meets PROPERTY), 1 for sat, and 3 for unknown. Give a
    benchmark's instances.csv alone to run all that it lists.
    """
    if property is None:
        if not network.lower().endswith(".csv"):
            raise click.UsageError("Give a NETWORK and a PROPERTY, or an instances.csv alone.")
        return _run_list(network, output, time_limit, as_json)
    if output is not None:
        check_output(output)
    from foldproof.properties import verify

    with status() as show:
        limit = 60 if time_limit is None else time_limit
        found = verify(network, property, time_limit=limit, progress=lambda n: show(f"{n:,} boxes"))
    if output is not None:
        found.save(output)
    if as_json:
        print_json({"network": network, "property": property, **found.as_dict()})
    else:
        click.echo(found)
    return Exit.of(found.verdict)


def _run_list(path: str, folder: str | None, time_limit: str | None, as_json: bool) -> Exit:
    from foldproof.properties import verify_instances

    def show(x: InstanceResult, number: int, total: int) -> None:
        count = f"{number:>{len(str(total))}}/{total}"
        what = x.error or f"{x.network}  {x.property}"
        click.echo(f"{count}  {x.answer:<7} {x.seconds:6.2f} s  {what}", err=as_json)

    results = verify_instances(path, time_limit=time_limit, folder=folder, progress=show)
    counts, seconds = Counter(x.answer for x in results), sum(x.seconds for x in results)
    summary = {answer: counts[answer] for answer in ("unsat", "sat", "unknown", "error")}
    if as_json:
        instances = [x.as_dict() for x in results]
        print_json({"instances": instances, "summary": summary, "seconds": round(seconds, 3)})
    else:
        click.echo(f"{', '.join(f'{n} {x}' for x, n in summary.items())}, in {seconds:.1f} s.")
    verdicts = [x.verification.verdict for x in results if x.verification]
    return Exit.BAD_INPUT if counts["error"] else Exit.of(*verdicts)
