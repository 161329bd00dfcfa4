"""`foldproof vnnlib`."""

from typing import Any

import click

from foldproof.cli.common import CommaList, OutputFolder, json_option, print_json, progress


@click.command("vnnlib")
@click.option("-o", "--output", type=OutputFolder(), required=True, help="The benchmark's folder.")
@click.option("--d", type=CommaList(), help="Numbers of inputs.  [default: 2,4,8,16,64]")
@click.option("--folds", type=CommaList(), help="Folds in a block.  [default: 4,6,8]")
@click.option(
    "--margin",
    "margins",
    type=CommaList(),
    help="Relative gaps between threshold and maximum.  [default: 0.1,0.01,0.001]",
)
@click.option("--time-limit", metavar="SECONDS", help="A verifier's timeout.  [default: 60]")
@click.option("--seed", type=int, help="Draws the boxes.  [default: 0]")
@json_option
def command(output: str, as_json: bool, **options: Any) -> None:
    """Write a VNN-COMP benchmark with certified answers.

    Each instance asks whether a float32 norm network reaches a threshold on a box. Half do, and
    come with a counterexample.
    """
    from foldproof.report.vnnlib import write_benchmark

    given = {name: value for name, value in options.items() if value is not None}
    with progress("networks") as update:
        instances = write_benchmark(output, progress=update, **given)
    if as_json:
        print_json({"folder": output, "instances": [x.as_dict() for x in instances]})
        return
    sat, neurons = sum(x.answer == "sat" for x in instances), [x.neurons for x in instances]
    click.echo(
        f"Wrote {len(instances)} instances to {output}, of {min(neurons):,} to {max(neurons):,} "
        f"neurons: {len(instances) - sat} hold (unsat) and {sat} have a counterexample (sat).\n"
        "Give the verifier instances.csv, or instances2.csv for VNN-LIB 2. "
        "The certified answers are in answers.csv."
    )
