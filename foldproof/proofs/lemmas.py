"""Find the parts of a network about which something is already proved."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sympy

from foldproof.network import Network
from foldproof.network.outline import Outline
from foldproof.network.weights import symbolic
from foldproof.proofs.letters import Letters
from foldproof.proofs.parts import Contract, approximation, products
from foldproof.proofs.trusted.meaning import Net
from foldproof.proofs.trusted.statements import Subject
from foldproof.proofs.trusted.steps import Step, Use
from foldproof.proofs.writing import body, calls, show, unfolded


@dataclass(frozen=True)
class Lemma:
    """A step about `call`, a function at symbols, to be used wherever that function is called."""

    call: Any
    step: Step

    def at(self, call: Any) -> Use:
        return self.step.at(dict(zip(self.call.args, call.args, strict=True)))


@dataclass(frozen=True)
class Known:
    """Steps that hold at every input of a network."""

    subject: Subject
    steps: tuple[Step, ...]


def contract_of(call: Any, lemmas: Sequence[Lemma]) -> Contract | None:
    """What the user's lemmas say of the error and the range of one function."""
    steps = tuple(x.step for x in lemmas if x.call == call)
    says = [c for step in steps for c in step.says]
    box = Letters(steps[0].given).ranges
    lows, highs = (
        [c.rhs for c in says if type(c) is kind and c.lhs == call] for kind in (sympy.Ge, sympy.Le)
    )
    for exact, error in filter(None, (approximation(c, call) for c in says)):
        return Contract(
            call, box, exact, error, (lows[0], highs[0]) if lows and highs else None, steps
        )
    return None


def with_lemmas(network: Net, known: Sequence[Known]) -> tuple[frozenset[Net], tuple[Lemma, ...]]:
    """The parts of a network that one of the `known` is about, and their steps."""
    matches = list(_matches(network, known))
    named = frozenset(part for part, _, _ in matches) | products(network)
    lemmas = (
        _carried_over(step, old.subject, Subject.of(part, named), values)
        for part, old, values in matches
        for step in old.steps
    )
    return named, tuple(lemmas)


def _matches(part: Net, known: Sequence[Known]) -> Iterator[tuple[Net, Known, dict[Any, Any]]]:
    shape = part.inputs, part.outputs
    alike = [k for k in known if (k.subject.network.inputs, k.subject.network.outputs) == shape]
    found = [
        (part, old, values)
        for old in ([] if symbolic(part.inputs) else alike)
        if (values := _parameters(old.subject, Subject.of(part))) is not None
    ]
    yield from found
    for inner in () if found else getattr(part, "call", ()):
        inner = getattr(inner, "member", inner)
        if isinstance(inner, Network | Outline):
            yield from _matches(inner, known)


def _parameters(old: Subject, new: Subject) -> dict[Any, Any] | None:
    """Values for the old network's symbols that make it the new one."""
    theirs, mine = ([_written_out(g)[0] for g in subject.outputs] for subject in (old, new))
    guesses: list[dict[Any, Any]] = [{}]
    for a, b in zip(calls(theirs), calls(mine), strict=False):
        for symbol in a.args[0].free_symbols:
            offset, slope = a.args[0].xreplace({symbol: 0}), a.args[0].diff(symbol)
            if slope.is_Rational and slope:
                guesses.append(guesses[-1] | {symbol: (b.args[0] - offset) / slope})
    for values in guesses:
        if all(
            sympy.expand(a.xreplace(values) - b) == 0 for a, b in zip(theirs, mine, strict=True)
        ):
            return values
    return None


def _written_out(e: Any) -> tuple[Any, list[Use]]:
    """A formula without the functions that merely name one, and the definitions that it took."""
    used = []
    while call := next((c for c in calls([e]) if not c.definition.following), None):
        e = e.xreplace({call: body(call)})
        used.append(unfolded(call))
    return e, used


def _carried_over(step: Step, old: Subject, new: Subject, values: dict[Any, Any]) -> Lemma:
    if old.outputs == new.outputs:
        return Lemma(new.outputs[0], step)
    renamed = dict(zip(old.outputs, new.outputs, strict=True)) | values
    given, says = ([c.xreplace(renamed) for c in part] for part in (step.given, step.says))
    both = (*(g.xreplace(values) for g in old.outputs), *new.outputs)
    by = [step.at(values), *(use for g in both for use in _written_out(g)[1])]
    return Lemma(new.outputs[0], show(says, given, by, "it is the same network"))
