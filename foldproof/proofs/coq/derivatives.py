"""The derivative of a term, with its proof by the rules of Coq's library."""

from __future__ import annotations

from collections.abc import Callable

from foldproof.proofs.coq.terms import NOT, OPPOSITE, NoReplayError, Term, call, eq, lt, number

_OUTER: dict[str, Callable[[Term], Term]] = {
    "exp": lambda u: call("exp", u),
    "ln": lambda u: call("Rinv", u),
    "sqrt": lambda u: call("Rinv", number(2) * call("sqrt", u)),
    "sin": lambda u: call("cos", u),
    "cos": lambda u: -call("sin", u),
    "atan": lambda u: call("Rinv", number(1) + u**2),
    "sinh": lambda u: call("cosh", u),
    "cosh": lambda u: call("sinh", u),
    "tanh": lambda u: number(1) - call("tanh", u) ** 2,
    "Rinv": lambda u: -(call("Rinv", u) ** 2),
}
"""The derivative of each function F, as the lemma derivable_pt_lim_F writes it."""


def derivative(term: Term, x: Term, needs: dict[Term, None]) -> tuple[Term, str]:
    """The proof takes from its context the conditions that this adds to `needs`."""
    if term == x:
        return number(1), f"(derivable_pt_lim_id {x})"
    if x not in term.parts():
        return number(0), f"(derivable_pt_lim_const {term.within(0)} {x})"
    head, a, b = term.head, term.args[0], term.args[-1]
    if head == "/":
        return derivative(a * call("Rinv", b), x, needs)
    if head == "^":
        return derivative(
            number(1) if b.head == "0" else a * call("^", a, int(b.head) - 1), x, needs
        )
    if head == "Rpower":
        return derivative(call("exp", b * call("ln", a)), x, needs)
    rate, proof = derivative(a, x, needs)
    if head == OPPOSITE:
        return -rate, f"(derivable_pt_lim_opp _ _ _ {proof})"
    if head in ("+", "-", "*"):
        other, second = derivative(b, x, needs)
        rule = {"+": "plus", "-": "minus", "*": "mult"}[head]
        rate = rate * b + a * other if head == "*" else call(head, rate, other)
        return rate, f"(derivable_pt_lim_{rule} _ _ _ _ _ {proof} {second})"
    if head not in _OUTER:
        raise NoReplayError(f"Coq is not told the derivative of {head}")
    outer = f"derivable_pt_lim_{head} {a.within(0)}"
    if need := {"ln": lt(0, a), "sqrt": lt(0, a), "Rinv": call(NOT, eq(a, 0))}.get(head):
        needs[need] = None
        outer += " ltac:(assumption)"
    return _OUTER[head](a) * rate, f"(derivable_pt_lim_comp _ _ _ _ _ {proof} ({outer}))"
