"""Each step of a proof as a Coq lemma. `REPLAYS` has a row for each rule that Coq can follow."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, reduce
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from foldproof.proofs.coq.cases import Refutation
from foldproof.proofs.coq.context import Context
from foldproof.proofs.coq.derivatives import derivative
from foldproof.proofs.coq.reading import Reader, Sentence, binding, typed
from foldproof.proofs.coq.rows import Known, Script
from foldproof.proofs.coq.terms import (
    AND,
    TRUE,
    NoReplayError,
    Term,
    call,
    chained,
    eq,
    le,
    number,
    total,
    unchained,
)
from foldproof.proofs.trusted import facts
from foldproof.proofs.trusted.arithmetic import follows
from foldproof.proofs.trusted.steps import (
    INDEX,
    Arithmetic,
    Equation,
    Fact,
    Induction,
    Step,
    Substitution,
    Use,
)
from foldproof.proofs.trusted.taylor import VARIABLE, Taylor

_FACTS = {
    facts.EXP_RISES: "now apply exp_rises",
    facts.EXP_CONVEX: "pose proof (exp_convex {s} {t}); lra",
    facts.LOG_RISES: "now apply ln_rises",
    facts.LOG_CONCAVE: "pose proof (ln_concave {s} {t}); lra",
    facts.LOG_PRODUCT: "now apply ln_mult",
    facts.PYTHAGORAS: "pose proof (sin2_cos2 {t}); unfold Rsqr in *; lra",
    facts.ANGLE_SUM: "rewrite cos_plus, sin_plus; lra",
    facts.RIGHT_ANGLE: "subst; now rewrite cos_PI2, sin_PI2",
    facts.HALF_TURN: "subst; now rewrite cos_PI, sin_PI",
    facts.SINE: "now apply sine_range",
    facts.COSINE_FALLS: "apply cos_decr_1; lra",
    facts.ARCCOSINE: "subst; rewrite cos_acos by lra; pose proof (acos_bound {t}); lra",
    facts.TANH: "apply tanh_range",
    facts.ODD[sympy.atan]: "apply atan_opp",
    facts.ODD[sympy.sinh]: "unfold sinh. rewrite Ropp_involutive. lra",
    facts.ODD[sympy.tanh]: "unfold tanh, sinh, cosh. rewrite Ropp_involutive, Rplus_comm. lra",
    facts.SLOPE: "apply H1",
    facts.FLAT: "apply H1",
    facts.COORDINATE: "apply H1",
}
"""The proof of each cited fact, once its conditions are H1, H2, and so on."""

_BISECTED = """intros. unfold tanh, sinh, cosh. repeat split; (apply Rminus_le || apply Rminus_lt);
interval with (i_bisect {x}, i_depth 30, i_prec 90)."""
_RATE = """destruct turn as [| turn]. {{ pose proof ({lemma}) as [same needs].
  decompose [and] needs. pose proof {proof} as rate. exact (within_set _ (rate_is rate same)). }}
"""
_TAYLOR = """intros. pose (rates turn {x} := match turn : nat with {rates}| _ => {last} end).
epose proof (taylor rates {n} {ends} {s} {t} _ _ ltac:(lra) ltac:(lra)) as bound.
subst rates. remainder bound {s} {t}. Unshelve. all: subst rates.
{{ intros turn {x} few [? ?].
{checks}lia. }}
intros {x} [? ?]. pose proof ({size}). apply Rabs_le. lra."""

Premise = tuple[Term, str]
"""A formula and its proof."""


@dataclass
class Lemmas:
    """The lemmas of one file."""

    reader: Reader
    arbitrary: Mapping[str, str]
    """The arbitrary functions, of which every lemma speaks."""
    proved: dict[Step, tuple[str, Sentence]] = field(default_factory=dict)
    texts: list[str] = field(default_factory=list)

    def add(self, step: Step) -> None:
        """Prove a step, after all those that it cites."""
        name, sentence = f"step_{len(self.proved) + 1}", self.reader.sentence(step)
        if type(step) not in REPLAYS:
            raise NoReplayError("its rule has no counterpart in Coq")
        self._state(name, sentence, REPLAYS[type(step)](self, step, name, sentence))
        self.proved[step] = name, sentence

    def _state(self, name: str, sentence: Sentence, script: str, *more: str) -> Premise:
        binders = typed(self.arbitrary) + binding(sentence.names.values(), "R")
        body = script.replace("\n", "\n  ")
        head = f"Lemma {name}{binders}{''.join(more)} :\n  {sentence.formula}."
        self.texts.append(f"{head}\nProof.\n  {body}\nQed.")
        return sentence.formula, self.applied(name, sentence.names.values())

    def statement(self, name: str, step: Step) -> str:
        """What a step says, under a name."""
        sentence = self.reader.sentence(step)
        binders = typed(self.arbitrary) + binding(sentence.names.values(), "R")
        quantified = f" forall{binders}," if binders else ""
        return f"Definition {name} :={quantified}\n{sentence.lines}."

    def theorem(self, statements: Mapping[str, Step]) -> str:
        """That they all hold."""
        says = chained(AND, *map(Term, statements))
        proof = _conjoined([self.proved[step][0] for step in statements.values()])
        return f"Theorem all_proved : {says}.\nProof. exact {proof}. Qed."

    def applied(self, name: str, args: Iterable[Term | str] = ()) -> str:
        operands = (x.within(0) if isinstance(x, Term) else x for x in args)
        return f"({' '.join([name, *self.arbitrary, *operands])})"

    def _values(
        self, sentence: Sentence, values: Substitution, scope: Sentence
    ) -> dict[Term, Term]:
        """A term for each name. One that the goal does not speak of may have any value."""

        def stray(symbol: Any) -> Term:
            return number(0 if symbol.is_zero else -1 if symbol.is_nonpositive else 1)

        found = {symbol: symbol for symbol in sentence.names} | dict(values)
        terms = {}
        for symbol, name in sentence.names.items():
            strays = found[symbol].free_symbols - scope.names.keys()
            terms[name] = self.reader.term(found[symbol]).at(
                {self.reader.term(s): stray(s) for s in strays}
            )
        return terms

    def _premises(
        self, uses: Iterable[Use], scope: Sentence, fixed: dict[Term, Term] | None = None
    ) -> list[Premise]:
        premises = []
        for use in uses:
            name, sentence = self.proved[use.step]
            at = {
                x: t.at(fixed or {}) for x, t in self._values(sentence, use.values, scope).items()
            }
            premises.append((sentence.formula.at(at), self.applied(name, at.values())))
        return premises

    def _arithmetic(self, step: Arithmetic, _: str, sentence: Sentence) -> str:
        return _derived(sentence, self._premises(step.by, sentence))

    def _induction(self, step: Induction, name: str, sentence: Sentence) -> str:
        if step.index not in sentence.names:
            raise NoReplayError(f"its statement does not hold {step.index}")
        i, start = sentence.names[step.index], max(step.start, int(bool(step.index.is_positive)))
        for k in range(start + 1):
            at = {i: number(k)}
            script = _derived(sentence.at(at), self._premises(step.base, sentence, at))
            self._state(f"{name}_at_{k}", sentence.at(at), script)

        others = sentence.at({i: i})
        holds = f"forall{binding(others.names.values(), 'R')}, " if others.names else ""
        holds += sentence.formula.text
        premises = self._premises(step.by, sentence)
        for values in step.hypothesis:
            at = self._values(others, values, sentence)
            premises.append((sentence.formula.at(at), call("H0", *at.values()).within(0)))
        following = sentence.at({i: i + 1})
        given = (call("whole", i), le(start, i), *following.given)
        after = Sentence(sentence.names, given, following.says)
        self._state(f"{name}_next", after, _derived(after, premises), f" (H0 : {holds})")

        names, hypotheses = list(sentence.names.values()), _numbered(sentence.given)
        whole = sentence.given.index(call("whole", i))
        lines = [f"assert (H0 : onward (fun {i} => {holds}) 0). {{"]
        lines += [
            f"  apply one_more. exact {self.applied(f'{name}_at_{k}')}." for k in range(start)
        ]
        rest = " ".join(map(str, others.names.values()))
        lines += [
            f"  apply by_induction. exact {self.applied(f'{name}_at_{start}')}.",
            f"  clear {' '.join(map(str, names))}. intros {i} H1 H2 H0 {rest}.",
            f"  exact {self.applied(f'{name}_next', [*names, 'H0 H1 H2'])}. }}",
            f"intros {' '.join(hypotheses)}.",
            f"exact (H0 {i} {hypotheses[whole]} ltac:(linear {hypotheses[whole + 1]}) "
            f"{rest} {' '.join(hypotheses)}).",
        ]
        return "\n".join(lines)

    def _fact(self, step: Fact, _: str, sentence: Sentence) -> str:
        hypotheses, kind = _numbered(sentence.given), next(iter(step.given), None)
        letters = {s.name: name for s, name in sentence.names.items()}
        if step in _FACTS:
            script = _FACTS[step].format(**letters)
        elif isinstance(kind, facts.LipschitzOn):
            script = "now apply H1"
        elif isinstance(kind, facts.Smooth):
            start = min(facts.order_of(x) or 0 for x in step.says[0].atoms(AppliedUndef))
            order, s, t = step.given[1].rhs - start, letters.get("s", letters["t"]), letters["t"]
            bound = f"smooth_taylor {start} {order} {s} {t} H2 ltac:(simpl; lra)"
            script = f"remainder ({bound} ltac:(lra) ltac:(lra)) {s} {t}; rewrite (proj1 H2); lra"
        else:
            raise NoReplayError("this fact has no proof in Coq")
        return f"intros {' '.join(hypotheses)}. {script}."

    def _taylor(self, step: Taylor, name: str, sentence: Sentence) -> str:
        """Bound the last derivative, check each of the others, and cite the library's theorem."""
        read, n, needs = self.reader.term, step.order, self.reader.sentence(step.needs)
        x, s, t = read(VARIABLE), read(facts.s if n else facts.t), read(facts.t)
        later = (step.formula.diff(VARIABLE, k + 1) for k in range(n))
        rates = [read(e) for e in (step.formula, *later)]
        if follows((step.needs, ()), [(use.step, use.values) for use in step.by]):
            script = _derived(needs, self._premises(step.by, needs))
        else:
            script = _BISECTED.format(x=x)
        size = self._state(f"{name}_size", needs, script)
        given, checks = " ltac:(easy)" * len(needs.given), []
        for k in range(n):
            conditions: dict[Term, None] = {}
            rate, proof = derivative(rates[k], x, conditions)
            same = replace(needs, says=chained(AND, eq(rate, rates[k + 1]), *conditions, TRUE))
            _, lemma = self._state(f"{name}_rate_{k}", same, _derived(same, [size]))
            checks.append(_RATE.format(lemma=lemma + given, proof=proof))
        terms = (call("/", rates[k].at({x: s}) * (t - s) ** k, math.factorial(k)) for k in range(n))
        remainder = call("Rabs", rates[0].at({x: t}) - total(terms))
        script = _TAYLOR.format(
            rates="".join(f"| {k}%nat => {rate} " for k, rate in enumerate(rates[:-1])),
            ends=" ".join(read(e).within(0) for e in (step.size, *step.interval)),
            checks="".join(checks), size=size[1] + given, last=rates[-1], n=n, x=x, s=s, t=t,
        )  # fmt: skip
        bound = replace(sentence, says=le(remainder, sentence.says.args[1]))
        return _derived(sentence, [self._state(f"{name}_bound", bound, script)])

    def _equation(self, step: Equation, _: str, sentence: Sentence) -> str:
        made = step.says[0].lhs.definition
        if not made.following:
            return "intros. repeat split."
        if step is made.start:
            return "intros. rewrite count_0. repeat split."
        i = sentence.names[INDEX]
        names = " ".join(self.reader.names[f].text for f in made.functions)
        return (
            f"intros. destruct (counted {i}) as [turn ->]; try assumption.\n"
            f"rewrite count_next. cbn [{names}]. rewrite count_INR. repeat split."
        )


REPLAYS: dict[type[Step], Callable[[Lemmas, Any, str, Sentence], str]] = {
    Arithmetic: Lemmas._arithmetic,
    Induction: Lemmas._induction,
    Fact: Lemmas._fact,
    Equation: Lemmas._equation,
    Taylor: Lemmas._taylor,
}


def _numbered(given: Sequence[Term]) -> list[str]:
    return [f"H{k + 1}" for k in range(len(given))]


def _conjoined(proofs: Sequence[str]) -> str:
    return reduce(lambda rest, proof: f"(conj {proof} {rest})", reversed(proofs))


def _derived(goal: Sentence, premises: Sequence[Premise]) -> str:
    """The proof of a goal by arithmetic."""
    proofs = dict(premises)
    script = _refuted(goal.given, goal.says, tuple(proofs))
    return re.sub(r"#(\d+)", lambda place: [*proofs.values()][int(place[1])], script)


@lru_cache(1024)  # the proofs of one source share most of their steps
def _refuted(conditions: tuple[Term, ...], says: Term, premises: tuple[Term, ...]) -> str:
    """Assume that the goal fails, and refute that. #k stands for the proof of the k-th premise."""
    context = Context()
    given = [Known(context.short(c), next(context.names)) for c in conditions]
    # The signs come first, for they decide how powers and logarithms are read.
    for known in sorted(given, key=lambda x: any(arg.args for arg in x.formula.args)):
        context.assume(known)
    for k, formula in enumerate(premises):
        context.know(context.short(formula), f"#{k}")
    refutation, parts = Refutation(context), []
    for part in unchained(AND, context.short(says)):  # each may help with the next
        parts.append(refutation.proved(part))
        context.add(context.asserted(part, Script(f"exact {parts[-1].proof}.", (parts[-1],))))
    script = Script(f"exact {_conjoined([x.proof for x in parts])}.", tuple(parts))
    lines = [f"pose ({name} := {term})." for term, name in context.named.items()]
    lines += [f"refine (fun {x.proof} : {x.formula} => _)." for x in given]
    lines += [*(x.line for x in script.rests_on()), script.text]
    return "\n".join(filter(None, lines))
