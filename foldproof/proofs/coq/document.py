"""A proof as one Coq file: first what a reader must trust, then what Coq checks."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from importlib.resources import files

from foldproof.proofs.coq.lemmas import Lemmas
from foldproof.proofs.coq.reading import Reader
from foldproof.proofs.coq.terms import NoReplayError
from foldproof.proofs.printing import sentence
from foldproof.proofs.record import in_order
from foldproof.proofs.trusted.steps import Step

_WIDTH = 100
_WORD = re.compile(r"[A-Za-z_][\w']*")
_COMMENT = re.compile(r"\(\*.*?\*\)", re.DOTALL)
_DECLARED = re.compile(r'(?:Definition|Fixpoint|Lemma|Ltac|Tactic Notation) "?([\w\']+)')


def document(remarks: Sequence[str], theorems: Mapping[str, Step]) -> str:
    """The file that proves each step under its name. The remarks open it, as a comment."""
    steps, reader = in_order(theorems.values()), Reader()
    lemmas = Lemmas(reader, reader.arbitrary(c for x in steps for c in (*x.given, *x.says)))
    statements: list[str] = []
    try:
        for name, step in theorems.items():
            # The title of a last step tells the cases of a claim apart.
            title = getattr(step, "name", "").partition(":")[0] if len(theorems) > 1 else ""
            text = lemmas.statement(name, step)
            statements.append(f"{_comment(title)}\n{text}" if title else text)
        trusted = [*reader.definitions.values(), *statements]
        for step in steps:
            lemmas.add(step)
    except NoReplayError as error:
        said = f"the step “{sentence(step)}” has no replay in Coq"
        raise NoReplayError(f"{said}: {error}") from None
    closing = lemmas.theorem(theorems)
    helpers = [x for x in reader.definitions.values() if x not in trusted]
    proofs = _needed([*helpers, *lemmas.texts], [closing])

    _, *library = files(__package__).joinpath("library.v").read_text().strip().split("\n\n")
    notions = _needed(library, trusted)
    tools = [x for x in _needed(library, proofs) if x not in notions]
    by_intervals = any("interval" in _words(x) for x in (*tools, *proofs))
    if "f" in lemmas.arbitrary:
        remarks = [*remarks, "Below, the arbitrary function is called f."]
    blocks = [
        _comment(*remarks),
        'Require Import Reals.\nOpen Scope R_scope.\nSet Warnings "-non-full-mutual".',
        *notions,
        *map(_wrapped, trusted),
        _comment("That is all that a reader has to trust. The last theorem says that it holds."),
        f"Require Import Lra Lia Classical_Prop{' Interval.Tactic' if by_intervals else ''}.",
        *tools,
        *proofs,
        closing,
        "Print Assumptions all_proved.",
    ]
    return "\n\n".join(blocks) + "\n"


def _words(text: str) -> set[str]:
    return set(_WORD.findall(_COMMENT.sub("", text)))


def _needed(blocks: Sequence[str], users: Iterable[str]) -> list[str]:
    """The blocks that these texts name, outright or through a later block."""
    wanted, found = set().union(*map(_words, users)), []
    for block in reversed(blocks):
        if wanted.intersection(_DECLARED.findall(block) + re.findall(r"\nwith ([\w']+)", block)):
            wanted |= _words(block)
            found.append(block)
    return found[::-1]


def _wrapped(block: str) -> str:
    wrapper = textwrap.TextWrapper(_WIDTH, subsequent_indent=" " * 8, break_long_words=False)
    return "\n".join(map(wrapper.fill, block.splitlines()))


def _comment(*paragraphs: str) -> str:
    """Inside a comment, Coq still reads quotation marks and the brackets of comments."""
    lines = []
    for text in paragraphs:
        shown = "".join(c if c.isprintable() else " " for c in text).replace('"', "'")
        lines += textwrap.wrap(shown.replace("(*", "( *").replace("*)", "* )"), _WIDTH - 6)
    return "(* " + "\n   ".join(lines) + " *)"
