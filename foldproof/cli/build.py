"""`foldproof build`."""

from typing import Any

import click

from foldproof.cli.common import OutputFile, json_option, print_json
from foldproof.cli.sizes import KINDS, network_options, show_sizes


@click.command("build", short_help="Build a network, and save it.", epilog=KINDS)
@network_options
@click.option("-o", "--output", type=OutputFile(), help="Save the network as .npz or .onnx.")
@click.option("--float32", is_flag=True, help="Round the weights to float32.")
@json_option
def command(kind: str, output: str | None, float32: bool, as_json: bool, **options: Any) -> None:
    """Build a network, and set its size beside the paper's formula and ours.

    The radius is 1 unless given. `foldproof count` shows the formulas.
    """
    from foldproof.constructions import build_and_count
    from foldproof.network import save
    from foldproof.numbers.exact import decimal_up

    network, result = build_and_count(kind, **options)
    if float32:
        network = network.astype("float32")
        result = result.beside(network)
    if output is not None:
        save(network, output)
    if as_json:
        # The guarantee is for the float64 weights.
        void = {"error": None} if float32 else {}
        print_json(result.as_dict() | {"dtype": network.dtype, "file": output} | void)
        return
    show_sizes(result)
    assert result.plan
    facts = result.plan.as_dict()
    promise = f"at most {decimal_up(result.plan.error)} on {facts['domain']}"
    if kind not in ("fold", "norm"):
        promise += f", against {facts['function']}"
    if facts["assumption"]:
        promise += f", assuming that {facts['assumption']}"
    if float32:
        advice = "For these float32 weights, run 'foldproof certify'."
        click.echo(f"In float64, error {promise}. {advice}")
    else:
        click.echo(f"Error {promise}.")
    if output is not None:
        click.echo(f"Saved to {output}.")
