"""Proofs for all parameters: a small checker in `trusted`, and the provers that feed it.

These names write a proof by hand. A Claim with `Integers` needs none of them.
"""

from foldproof.network.outline import Carries, assuming
from foldproof.proofs.inequalities import settle
from foldproof.proofs.joins import over_levels
from foldproof.proofs.printing import written
from foldproof.proofs.record import Line, Proof
from foldproof.proofs.trusted import facts
from foldproof.proofs.trusted.checker import RejectedError
from foldproof.proofs.trusted.statements import Subject, related
from foldproof.proofs.trusted.steps import INDEX, Relu, Step, define, equal
from foldproof.proofs.writing import Reason, body, calls, induction, next_turn, show, unfolded

__all__ = [
    "INDEX",
    "Carries",
    "Line",
    "Proof",
    "Reason",
    "RejectedError",
    "Relu",
    "Step",
    "Subject",
    "assuming",
    "body",
    "calls",
    "define",
    "equal",
    "facts",
    "induction",
    "next_turn",
    "over_levels",
    "related",
    "settle",
    "show",
    "unfolded",
    "written",
]  # fmt: skip
