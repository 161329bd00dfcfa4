"""`foldproof certify`"""

from __future__ import annotations

import math
import os
import shlex
import sys
from typing import TYPE_CHECKING, Any

import click

from foldproof.cli.common import (
    VERDICT_STYLES,
    CommaList,
    Exit,
    OutputFile,
    console,
    json_option,
    print_json,
    status,
)
from foldproof.verdict import Verdict

if TYPE_CHECKING:
    from foldproof.certificates import Certificate

_FIGURES = (".svg", ".pdf", ".png")
_LONGEST_ARGUMENT = 100_000
"""Linux refuses a command with one argument of 128 KiB."""


@click.command("certify", short_help="Enclose a saved network's worst error, from its weights.")
@click.argument("file")
@click.option(
    "--target",
    multiple=True,
    help="A formula in x1, x2, ... or in r; norm; a profile's name; max, min or sort; or a network "
    "file. Give one for each output.",
)
@click.option("--output", type=int, metavar="K", help="Only this output, counted from 1.")
@click.option("--radius", help="R: the ball's radius (1), beyond which a profile is constant.")
@click.option("--centre", type=CommaList(), metavar="X1,X2,...", help="The centre of the ball.")
@click.option(
    "--domain", type=click.Choice(["ball", "all"]), help="The ball (default) or all of R^d."
)
@click.option(
    "--box",
    multiple=True,
    type=CommaList(),
    metavar="LO,HI",
    help="A box instead: once for all inputs, or once for each. LO = HI fixes an input.",
)
@click.option("--signed", is_flag=True, help="Compare with f(x) on [-R, R] (Lemma 5), not f(|x|).")
@click.option(
    "--max-error", help="Exit with 0 if the error is at most this, 1 if not, 3 if unknown."
)
@click.option(
    "--exact-arithmetic",
    is_flag=True,
    help="Judge --max-error on the weights alone. Otherwise an ONNX file is judged as it runs.",
)
@click.option("--within", metavar="RATIO", help="Stop once upper/lower is at most this (1.001).")
@click.option(
    "--measure",
    default="error",
    show_default=True,
    help="The quantity to enclose: error, l2_error, slope_error, lipschitz, "
    "relative_error, min_output, max_output or max_weight.",
)
@click.option("--method", metavar="NAME", help="Use only this method, such as boxes.")
@click.option(
    "--at",
    type=CommaList(),
    metavar="X1,X2,...",
    help="Replay a witness: the error at one point. - reads it from standard input.",
)
@click.option("--plot", type=OutputFile(), help="Draw the error along each input, at the witness.")
@click.option("--time-limit", default="60", show_default=True, help="Seconds to spend, roughly.")
@json_option
def command(
    file: str,
    target: tuple[str, ...],
    max_error: str | None,
    at: tuple[str, ...] | None,
    plot: str | None,
    as_json: bool,
    **options: Any,
) -> Exit | None:
    """Enclose the worst error of the network in FILE (.npz, .onnx or .onnx.gz) against a target.

    The lower bound comes with a point that reaches it. For an ONNX file, the total "as deployed"
    also covers the rounding of every operation. Ctrl-C prints the best enclosure so far.
    """
    from foldproof.certificates import certify
    from foldproof.certificates.certificate import point_text
    from foldproof.certificates.measures import MEASURES
    from foldproof.network import load

    if not target and getattr(MEASURES.get(options["measure"]), "needs_target", False):
        raise click.MissingParameter(param_type="option", param_hint="'--target'")
    network = load(file)
    targets = [network if os.path.exists(t) and os.path.samefile(t, file) else t for t in target]
    question = _question(network.inputs, options)
    if at is not None:
        return _replay(network, targets, at, question, options, max_error, as_json)
    if plot and (options["measure"] != "error" or not plot.lower().endswith(_FIGURES)):
        raise click.UsageError(
            "--plot draws the error, into a file that ends in .svg, .pdf or .png."
        )

    latest: list[Certificate] = []
    interrupted = False
    try:
        with status() as show:

            def progress(found: Certificate) -> None:
                latest[:] = [found]
                show(found.enclosure)

            names = ("within", "measure", "method", "time_limit", "exact_arithmetic")
            how = {name: options[name] for name in names}
            found = certify(
                network, targets, max_error=max_error, progress=progress, **question, **how
            )
    except KeyboardInterrupt:
        if not latest:
            raise
        found = latest[0].noting("Interrupted: this is the best enclosure so far.")
        interrupted = True

    verdict = None if max_error is None else found.verdict(max_error)
    document, text = found.as_dict(), str(found)
    if verdict == "refuted" and found.witness and MEASURES[found.measure].at:
        worst = max(found.outputs, key=lambda c: c.deployed_lower) if found.as_deployed else found
        document["replay"] = _command(file, target, options, max_error, point_text(worst.witness))
        text += f"\n{'replay':<18}{document['replay']}"
    outcome = _show(document, text, max_error, verdict, as_json)
    if plot:
        from foldproof.display.style import save_figure
        from foldproof.report.error_plot import error_figure

        save_figure(error_figure(found), plot)
    return Exit.INTERRUPTED if interrupted else outcome


def _question(d: int, options: dict[str, Any]) -> dict[str, Any]:
    """The arguments that `certify` and `error_at` share."""
    from foldproof.targets import Ball, Box

    box, centre, radius = options["box"], options["centre"], options["radius"]
    domain = options["domain"] or "ball"
    if box and options["domain"]:
        raise click.UsageError("--domain and --box both name the domain; give one.")
    if centre and (box or domain == "all"):
        raise click.UsageError("--centre is that of a ball; leave out --box and --domain all.")
    if any(len(side) != 2 for side in box):
        raise click.UsageError("--box takes a pair of numbers; write it like 0,1.")
    if box:
        domain = Box(*box * (d if len(box) == 1 else 1))
    elif centre:
        # Here the radius is the ball's alone: it must not cut a formula in r off.
        domain, radius = Ball(radius or 1, centre), None
    return {"radius": radius, "domain": domain} | {x: options[x] for x in ("output", "signed")}


def _command(
    file: str, targets: tuple[str, ...], options: dict[str, Any], limit: str | None, at: str
) -> str:
    """The same question, at one point."""
    words = ["foldproof", "certify", f"./{file}" if file.startswith("-") else file]
    words += [f"--{x}".replace("_", "-") for x in ("signed", "exact_arithmetic") if options[x]]
    given = [("target", target) for target in targets]
    given += [("box", ",".join(side)) for side in options["box"]]
    given += [("centre", ",".join(options["centre"]))] if options["centre"] else []
    given += [(name, options[name]) for name in ("output", "radius", "domain") if options[name]]
    given += [("measure", options["measure"])] if options["measure"] != "error" else []
    for name, value in [*given, ("max-error", limit)]:
        words += [f"--{name}", " ".join(str(value).splitlines())]
    if len(at) > _LONGEST_ARGUMENT:
        return f"echo {at} | {shlex.join(words)} --at -"
    return shlex.join([*words, "--at", at])


def _replay(
    network: Any,
    targets: list[Any],
    at: tuple[str, ...],
    question: dict[str, Any],
    options: dict[str, Any],
    limit: str | None,
    as_json: bool,
) -> Exit | None:
    from foldproof.certificates.certificate import exact_limit, provenance, read_point
    from foldproof.certificates.probes import deployed_lower_at, error_at
    from foldproof.numbers.exact import decimal_down, decimal_up, json_down, json_up

    measure = options["measure"]
    point = read_point(sys.stdin.read().split(",") if at == ("-",) else at)
    # The domain may scale the target, but only a verdict or a slope needs the point to be in it.
    domain = question["domain"]
    fits = not isinstance(domain, str) and len(domain.sides_in(network.inputs)) == len(point)
    inside = fits and domain.contains(point)
    if not (limit or inside or measure in ("slope_error", "lipschitz")):
        question |= {"domain": None}
    lower, upper = error_at(network, targets, point, measure=measure, **question)
    text = f"{measure + ' there':<17} between {decimal_down(lower, 12)} and {decimal_up(upper, 12)}"
    document = provenance(network) | {
        "measure": measure,
        "arithmetic": "exact",
        "lower": json_down(lower),
        "upper": None,
        "deployed_upper": None,
        "witness": [*map(float, point)],
        "upper_at_witness": json_up(upper),
    }
    if not options["exact_arithmetic"]:
        least = deployed_lower_at(network, targets, point, measure, **question)
        if least is not None:
            lower = least
            document |= {"arithmetic": "deployed", "deployed_lower": json_down(lower)}
            shown = f"at least {decimal_down(lower, 12)}" if lower > -math.inf else "no bound known"
            text += f"\n{'as deployed':<18}{shown}"
    verdict = None
    if limit is not None:
        # The least output may be lower at another point.
        above = lower > exact_limit(limit, measure) and measure != "min_output"
        verdict = Verdict.REFUTED if above else Verdict.UNDECIDED
    return _show(document, text, limit, verdict, as_json)


def _show(
    document: dict[str, Any], text: str, limit: str | None, verdict: Verdict | None, as_json: bool
) -> Exit | None:
    if as_json:
        print_json(
            document if verdict is None else document | {"max_error": limit, "verdict": verdict}
        )
    else:
        click.echo(text)
        if verdict is not None:
            question = f"{document['measure']} ≤ {limit}"
            line = f"{question:<17} {verdict}"
            if document["arithmetic"] == "deployed":
                line += " as deployed, with rounding"
            elif not document["file"].lower().endswith(".npz"):
                line += " in exact arithmetic"
            console().print(line, style=VERDICT_STYLES[verdict])
    return None if verdict is None else Exit.of(verdict)
