"""What a claim's symbols stand for, for a reader who has not its code."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from foldproof.claims.family.case import Case, NoProofError
from foldproof.claims.instances.records import Instance
from foldproof.claims.stating.claim import Claim
from foldproof.claims.stating.coverage import scope
from foldproof.claims.stating.values import is_function
from foldproof.display.escapes import joined, one_line
from foldproof.display.formulas import formula, text


def setting(claim: Claim, instances: Sequence[Instance], *, proved: bool) -> dict[str, str]:
    """Its parameters, networks, target and own measures, in words. What it lacks is left out."""
    networks = [_described(build, name) for name, build in claim.builders.items()]
    for case in claim.cases:
        when = f"if {' and '.join(map(text, case.hypotheses))}" if case.hypotheses else "otherwise"
        networks.append(f"{_described(case.build)}, {when}")
    subjects = dict.fromkeys(x.target for x in instances if x.target and claim.target is not None)
    if proved and claim.target is not None and len(subjects) != 1:
        with suppress(NoProofError):  # a proof has called its functions with symbols already
            subjects = dict.fromkeys(_subjects(claim.parts[0] if claim.parts else claim))
    measures = (_measure(name.replace("_", " "), rule) for name, rule in claim.measures.items())
    parts = {
        "parameters": scope(claim),
        "network": ". ".join(networks),
        "target": "; ".join(map(readable, [*subjects][:4])) + ("; …" if len(subjects) > 4 else ""),
        "measures": joined(measures, "; "),
    }
    return {name: words for name, words in parts.items() if words}


def _measure(name: str, rule: Any) -> str:
    return joined(
        [name, ": ", _described(rule)] if is_function(rule) else [name, " = ", formula(rule)]
    )


def _subjects(claim: Claim) -> Iterator[str]:
    for case in Case.all(claim, None):
        targets = case.target if isinstance(case.target, list | tuple) else [case.target]
        yield f"{', '.join(map(str, targets))} on {case.domain}"


def readable(target: str) -> str:
    """A function as `certify` reads it, in the notation of our other formulas."""
    target = re.sub(r"^(norm|r at r = ‖x‖) on", "‖x‖ on", target).replace("f(r)", "f(‖x‖)")
    return re.sub(r"\bpi\b", "π", target).replace("**", "^").replace("*", "·")


def _described(function: Any, name: str | None = None) -> str:
    """The first paragraph of a function's docstring, or else its name. `name` goes before it."""
    while isinstance(function, partial) and "__doc__" not in vars(function):
        function = function.func
    own = getattr(function, "__name__", "")
    about = one_line((inspect.getdoc(function) or "").partition("\n\n")[0]).removesuffix(".")
    about = about or (f"the function {own}" if own.isidentifier() else "given by the claim's code")
    return f"{name} ({about})" if name else about
