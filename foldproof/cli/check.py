"""foldproof check: give the built-in claims, or a user's own, their verdicts."""

import os
import re
import sys
from contextlib import redirect_stdout

import click

from foldproof.cli.common import (
    VERDICT_STYLES,
    CommaList,
    Exit,
    assignments,
    console,
    json_option,
    print_json,
    progress,
    split,
)


@click.command("check", short_help="Check the paper's claims, or your own.")
@click.argument("claims", nargs=-1, metavar="[SOURCE | CLAIM | FILE.py]...")
@click.option("--all", "everything", is_flag=True, help="Check every built-in source.")
@click.option("--d", type=CommaList(), help="Dimensions, such as 2,3,64.")
@click.option("--radius", type=CommaList(), help="Values of R, such as 1,10.")
@click.option("--delta", type=CommaList(), help="Values of δ, such as 0.1,1e-3.")
@click.option("--profile", multiple=True, help="Names or formulas in r, such as tent,'min(r,1)'.")
@click.option("--lipschitz", metavar="L", help="The profile's L; by default it is worked out.")
@click.option(
    "--set", "settings", multiple=True, metavar="NAME=VALUES", help="Values for any parameter."
)
@click.option("--data-dir", metavar="DIR", help="The data sets that table-1 counts.")
@click.option("--at", type=CommaList(), help="Replay a witness: take the error at this input.")
@click.option("--seed", default=0, show_default=True, help="Seed of the parameter search.")
@click.option("--time-limit", default="60", show_default=True, help="Seconds for each certificate.")
@click.option("--jobs", default="-1", help="Cores for built-in claims; -1, the default, is all.")
@click.option("--latex", metavar="FILE", help="Write the claims and their proofs as LaTeX.")
@click.option("--coq", metavar="FILE.v", help="Write the proof of one claim for Coq to check.")
@click.option("--strict", is_flag=True, help="Exit with 1 if one is refuted, 3 if undecided.")
@json_option
def command(
    claims: tuple[str, ...],
    everything: bool,
    profile: tuple[str, ...],
    settings: tuple[str, ...],
    at: tuple[str, ...] | None,
    seed: int,
    time_limit: str,
    jobs: str,
    latex: str | None,
    coq: str | None,
    strict: bool,
    as_json: bool,
    **shared: tuple[str, ...] | str | None,
) -> Exit | None:
    """Check claims: build their networks, certify them, and compare with what is claimed.

    With no argument, summarise the audit of the paper and the lecture. A SOURCE, such as paper,
    gives its summary, and a CLAIM, such as lemma-4, its detail and its proof. FILE.py is your own
    Python file of claims, and is run; FILE.py:ID picks one.
    """
    own = claims and not everything and all(".py" in name.lower() for name in claims)
    if not own:  # built-in claims fill the cores with processes, where threads would only compete
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("SYMPY_CACHE_SIZE", "50000")  # proofs outgrow its 1,000 formulas

    from rich.text import Text

    from foldproof.claims import all_sources, check
    from foldproof.claims.results.summary import summary
    from foldproof.files import check_output, replacing

    if latex is not None:
        check_output(latex)
    if coq is not None:
        check_output(coq)
        if not re.fullmatch(r"[A-Za-z_]\w*\.v", os.path.basename(coq), re.ASCII):
            raise click.UsageError(f"Coq needs a name like lemma_4.v for --coq, not {coq}")
    grid = {name: values for name, values in shared.items() if values is not None}
    if profile:
        grid["profile"] = split(",".join(profile))
    grid |= assignments(settings)

    # Loading the sources takes a moment, which a user's own file need not wait for.
    known = {} if own else all_sources()
    whole = [
        s for s in known.values() if everything or s.id in claims or (s.default and not claims)
    ]
    singles = [name for name in claims if name not in known]
    if coq is not None and (whole or len(singles) != 1):
        raise click.UsageError("--coq takes one claim, such as yarotsky-2017-square")

    # What a user's file prints must not end up inside the JSON.
    with progress("checking") as update, redirect_stdout(sys.stderr):
        audit = check(
            *whole, *singles, grid=grid, at=at, seed=seed, time_limit=time_limit, progress=update,
            jobs=jobs, brief=not (singles or as_json or latex is not None),
        )  # fmt: skip

    if latex is not None:
        with replacing(latex) as file:
            file.write(audit.latex().encode())
    if as_json:
        print_json(audit.as_dict())
    else:
        summarised = {claim.id for source in whole for claim in source.claims} - set(singles)
        details = [str(result) for result in audit if result.id not in summarised]
        page = Text("\n\n".join([summary(audit, whole), *details] if whole else details))
        for verdict, style in VERDICT_STYLES.items():
            page.highlight_regex(rf"(?m)(?:(?<=  )|(?<=: )){verdict}(?= \(| {{2}}|:|$)", style)
        console().print(page, soft_wrap=True)
    if coq is not None:
        if len(audit) > 1:
            raise click.UsageError(f"--coq takes one claim; pick it as {claims[0]}:ID")
        with progress("writing for Coq"), replacing(coq) as file:
            file.write(audit.results[0].coq().encode())
    return Exit.of(audit.verdict) if strict else None
