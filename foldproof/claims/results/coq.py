"""Which parts of a result go into its Coq file, and under which names."""

from __future__ import annotations

from typing import TYPE_CHECKING

from foldproof.errors import InputError
from foldproof.proofs.coq.document import document
from foldproof.proofs.coq.terms import NoReplayError

if TYPE_CHECKING:
    from foldproof.claims.results.result import Result
    from foldproof.proofs.trusted.steps import Step

_COVERED = ("error", "relative_error", "min_output", "max_output", "lipschitz")


def exported(result: Result) -> str:
    """The bounds on what the network computes, or all that a Theorem says."""
    refusal = f"no Coq file for {result.id}"
    if result.verdict != "proved":
        raise InputError(f"{refusal}: it is {result.verdict}, and only `proved` has a proof")
    if not (result.proof and result.proof.conclusions):
        raise InputError(f"{refusal}: its steps are not at hand; check it alone, with jobs=1")
    covered: dict[str, list[Step]] = {}
    for x in result.proof.conclusions:
        if not result.bounds or (x.quantity in _COVERED and x.counted is None):
            covered.setdefault(f"{x.quantity}_bound" if x.quantity else "claim", []).append(x.step)
    if not covered:
        raise InputError(f"{refusal}: it has no bound on the error or on outputs")
    theorems = {
        f"{name}_{k}" if steps[1:] else name: step
        for name, steps in covered.items()
        for k, step in enumerate(steps, start=1)
    }
    remarks = [": ".join(filter(None, [result.id, result.title])), f"It {result.summary}."]
    if left := [f"{q} {x}" for q, x in result.bounds.items() if f"{q}_bound" not in covered]:
        remarks.append(f"Left out of this file: {'; '.join(left)}.")
    try:
        return document(remarks, theorems)
    except NoReplayError as error:
        raise InputError(f"{refusal}: {error}") from None
