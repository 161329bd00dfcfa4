"""Write checked steps as a theorem with its definitions, its lemmas and their proofs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from typing import Any

import sympy

from foldproof.display.escapes import html, joined, latex, typeset
from foldproof.display.formulas import prose
from foldproof.proofs.notation import ARGUMENT, Notation, join_of, listed, sign_of
from foldproof.proofs.record import Conclusion, Line, Proof
from foldproof.proofs.sections import Sections, news
from foldproof.proofs.trusted.checker import RULES, RejectedError, Sweeps, check
from foldproof.proofs.trusted.facts import Within
from foldproof.proofs.trusted.meaning import is_about_a_network
from foldproof.proofs.trusted.steps import (
    INDEX,
    Condition,
    Defined,
    Definition,
    Equation,
    Fact,
    Induction,
    Relu,
    Statement,
    Step,
    Use,
    equal,
)
from foldproof.proofs.trusted.taylor import Taylor
from foldproof.proofs.working import cases, difference, holds
from foldproof.proofs.writing import calls, substituted

_AMOUNTS = {"==": "", "<=": "at most ", "<": "less than ", ">=": "at least "}
_PARTS = {
    "g": "A part of the network",
    "z": "The state after each stage",
    "S": "The sums of the first terms of a series",
    "T": "The node of a tree, by its level and its first leaf",
}
_ARGUMENTS = {
    (sympy.floor, sympy.ceiling): "algebra and cases, as rounding moves a number by less than 1",
    (Relu, sympy.Abs, sympy.Max, sympy.Min, sympy.Piecewise): "algebra and cases on the signs",
    (sympy.Basic,): "algebra",
}
"""How a step that cites nothing is seen, by what it holds."""
_MAX_VALUES = 4
"""A step that is used at more values than this is cited without them."""


def written(*last: Step | Conclusion, title: str = "") -> Proof:
    """Check steps, and write them as a theorem with its proof. `title` says it in words."""
    conclusions = tuple(x if isinstance(x, Conclusion) else Conclusion(x) for x in last)
    for conclusion in conclusions:
        check(conclusion.step)
    return Proof(tuple(_Author(conclusions).lines(title)), conclusions)


def sentence(*statements: Statement) -> str:
    """Statements on their own, with the kinds of their letters."""
    notation = Notation([(*x.given, *x.says) for x in statements])
    kinds = notation.kinds(set().union(*(x.symbols for x in statements)))
    said = [_implication(notation, x.given, _unless_true(x.says)) for x in statements]
    return joined([*said, *([joined(["Here ", joined(kinds, "; "), "."])] if kinds else [])], " ")


def failed(error: RejectedError) -> str:
    """The step that did not check, and why."""
    return joined([f"this step failed, as {error.reason}: ", sentence(error.step)])


def _unless_true(conditions: Iterable[Any]) -> list[Any]:
    return [c for c in conditions if c is not sympy.true] or [sympy.true]


def _implication(notation: Notation, given: Iterable[Any], says: Sequence[Any]) -> str:
    premises = _premises(says)
    then = notation.conditions(map(_solved, says[0].args[1:] if premises else says))
    return _supposing(notation, [*given, *premises], then)


def _premises(says: Sequence[Any]) -> Sequence[Any]:
    """A statement of one implication reads better with its premise among the hypotheses."""
    return says[0].args[:1] if len(says) == 1 and isinstance(says[0], sympy.Implies) else ()


def _supposing(notation: Notation, given: Iterable[Any], then: str) -> str:
    premise = notation.conditions(_solved(c) for c in dict.fromkeys(given) if not _is_declared(c))
    return joined(["If ", premise, ", then ", then, "."] if premise else [then, "."])


def _is_declared(c: Any) -> bool:
    """Whether the kind of a letter says it, as that of a whole m > 0 says m ≥ 1."""
    if isinstance(c, sympy.Ge) and c.lhs.is_Symbol and c.lhs.is_integer:
        return c.rhs == 1 and bool(c.lhs.assumptions0.get("positive"))
    return c is sympy.true


def _solved(c: Any) -> Any:
    """|a − b| ≤ 0 as a = b, and an equation for a power of a state as one for another state."""
    if isinstance(c, sympy.Le) and isinstance(c.lhs, sympy.Abs) and c.rhs == 0:
        terms = sympy.Add.make_args(c.lhs.args[0])
        left = sympy.Add(*(term for term in terms if not term.could_extract_minus_sign()))
        return equal(left, left - c.lhs.args[0])
    if c.is_Equality and any(x.base.has(Defined) for x in c.lhs.atoms(sympy.Pow)):
        for call in calls([c.rhs]):
            rest, term = (c.lhs - c.rhs).as_independent(call, as_Add=True)
            factor, power = (term / call).as_coeff_Mul()
            if power == 1 or (power.is_Pow and power.base.is_Integer and power.base > 0):
                return equal(call, sympy.expand_mul(-rest / factor / power))
    return c


def _named(step: Step) -> tuple[str, str]:
    """The title of a step and its reason. Its name is "title: reason"."""
    title, _, reason = getattr(step, "name", "").partition(": ")
    return title, reason


def _capital(text: str) -> str:
    """The text as it opens a sentence. A single letter is a symbol, and stays as it is."""
    is_word = (
        text[:2].isalpha() and text[:2].isascii() and text[:3] not in ("sin", "cos", "exp", "log")
    )
    return prose(text[0].upper() + text[1:] if is_word or text[:2] == "a " else text)


def _run_in(title: str) -> str:
    """A title in italics, before the statement that it names."""
    if not title:
        return ""
    text = joined([_capital(title), "."])
    return typeset(f"{text} ", html=f"<i>{html(text)}</i> ", latex=rf"\emph{{{latex(text)}}} ")


class _Author:
    """Writes one proof. A hypothesis is stated once, for all the lines that rest on it."""

    def __init__(self, conclusions: Sequence[Conclusion]) -> None:
        bounds = [x for x in conclusions if x.quantity] or conclusions
        self.claims = {x.step: x for x in bounds}
        self.bounds = {x.step for x in bounds if x.quantity}
        asides = [x.step for x in conclusions if x.step not in self.claims]
        self.sections = sections = Sections([*self.claims], asides)
        self.cited, self.telling = sections.cited, sections.telling
        steps = [x for x in sections.steps if x is not sections.aside]
        shared = [c for c in bounds[0].step.given if all(c in x.given for x in self.claims)]
        self.parameters = {s for x in self.claims for s in x.symbols if not s.is_Dummy}
        shared = [c for c in shared if not c.has(Defined, Within)]
        self.standing = [c for c in shared if c.free_symbols <= self.parameters]
        steps = [x for x in steps if x in self.claims or not isinstance(x, Equation)]
        groups = [_formulas(x) for x in (*self.claims, *reversed(steps))]
        groups.append([x.counted for x in bounds if x.counted is not None])
        about = [x for x in steps if any(e.has(Defined) for e in (*x.given, *x.says))]
        varied = set().union(*(sections.moved[x] | _turned(x) for x in about))
        self.notation = Notation(groups, self.parameters - varied)
        self.symbols = set().union(*(x.symbols for x in steps))

        self.numbers: dict[Any, int] = {}
        self.lemmas = [x for x in sections.heads if x not in (*self.claims, sections.aside)]
        self.labels = {x: f"Lemma A.{k}" for k, x in enumerate(self.lemmas, start=1)}
        for k, step in enumerate(self.claims):
            letters = chr(ord("a") + k % 26) * (k // 26 + 1)
            self.labels[step] = f"part ({letters})" if len(self.claims) > 1 else "the theorem"
        self._next = count(1)

    def lines(self, title: str) -> Iterator[Line]:
        yield from self._theorem(title)
        sections = self.sections
        proved = [x for x in sections.heads if x is not sections.aside and news(x)]
        yield from self._conventions(proved)
        if sections.tools:
            yield Line("", label="Facts and identities.", kind="head")
            yield from (self._line(step, None) for step in sections.tools)
        plain = self.notation
        for head in proved:
            yield from self._section(head)
            self.notation = plain
        yield from self._side_conditions()

    def _theorem(self, title: str) -> Iterator[Line]:
        notation = self.notation
        letters = set().union(*(step.symbols for step in self.claims))
        setting = [
            ("", prose(title.removesuffix("."))),
            ("Throughout, ", joined(notation.kinds(letters), "; ")),
            ("Here ", joined(notation.glossary(), "; ")),
            ("Assume that ", notation.conditions(c for c in self.standing if not _is_declared(c))),
        ]
        said = (joined([opening, text, "."]) for opening, text in setting if text)
        yield Line(joined(said, " "), label="Theorem.", kind="head")
        if defined := [made for made in notation.definitions if not join_of(made)]:
            left_out = {p for x in defined for p in notation.hidden[x] if p in x.parameters}
            names = listed(map(notation.formula, sorted(left_out, key=str)))
            told = [", whose dependence on ", names, " is not written"] if left_out else []
            yield Line(joined(["Define these functions", *told, "."]), kind="text")
            yield from chain(*map(self._definition, defined))
        if defined or not all(map(_is_declared, self.standing)):
            yield Line("Then the following holds.", kind="text")
        for step, conclusion in self.claims.items():
            label = self.labels[step].removeprefix("part ") if len(self.claims) > 1 else ""
            yield Line(self._claim(conclusion), label=label, kind="item")

    def _definition(self, made: Definition) -> Iterator[Line]:
        notation, call = self.notation, made.start.says[0].lhs
        role = _PARTS.get(call.func.__name__) if is_about_a_network(call) else None
        shown = [u for u in made.variables if u not in notation.hidden[made]]
        at = dict.fromkeys(made.variables, ARGUMENT) if len(shown) == 1 else notation.hidden[made]
        outer = [x for step in self.bounds for x in calls(step.says) if x.definition is made]
        if outer and role == _PARTS["g"]:
            role, inputs = "The network", outer[0].args[: len(shown)]
            if len({x for x in inputs if x.is_Dummy}) == len(shown):
                at = dict(zip(shown, inputs, strict=True))
        start, step = ([substituted(c, at) for c in x.says] for x in (made.start, made.step))
        said = [role or "Definition", ": ", notation.conditions(start), "."]
        if step:
            said += [" For ", notation.conditions([sympy.Ge(INDEX, 0, evaluate=False)])]
            if start[0].lhs.args[1:] and all(x == made.variables for *_, x in made.earlier):
                notation = notation.without_arguments(start[0].lhs)
                said.append(", and with the same arguments throughout")
            said.append(",")
        self.numbers[made] = next(self._next)
        yield Line(joined(said), "definition", label=f"({self.numbers[made]})", why="")
        for c in step:
            yield Line(
                joined([notation.conditions([c]), "." if c is step[-1] else ","]), kind="item"
            )

    def _claim(self, conclusion: Conclusion) -> str:
        step, amount, notation = conclusion.step, conclusion.counted, self.notation
        title = getattr(step, "name", "") if conclusion.quantity else _named(step)[0]
        given = [c for c in self._own(step, None) if not _is_declared(c)]
        *others, last = step.says
        if amount is None or not (last.is_Relational and last.lhs == amount):
            says = _implication(notation, given, news(step) or _unless_true(step.says))
            return joined([_run_in(title), says])
        said = [prose(title) if given else _capital(title), " is "]
        if amount != last.rhs and (found := notation.formula(amount)) != title:
            said += [found, ", which is "]
        said += [_AMOUNTS[last.rel_op], notation.formula(last.rhs)]
        said += [", and ", notation.conditions(others)] if others else []
        return _supposing(notation, given, joined(said))

    def _conventions(self, proved: Sequence[Step]) -> Iterator[Line]:
        notation = self.notation
        said: list[str] = []
        if len(self.lemmas) > 2:
            rests = map(self._rests, proved)
            yield Line(joined(filter(None, rests), " "), label="Outline.", kind="head")
        names = {notation.name(s) for step in self.claims for s in step.symbols}
        if kinds := notation.kinds(s for s in self.symbols if notation.name(s) not in names):
            said.append(joined(["Below, ", joined(kinds, "; "), "."]))
        if self.lemmas or any(map(self.sections.lines, proved)) or self.sections.tools:
            said.append("Letters of no stated kind are real numbers.")
            said.append("The hypotheses of a statement hold throughout its proof.")
        uses = (use for step in self.sections.steps for use in self.cited(step))
        if any(use.values and not isinstance(use.step, Equation) for use in uses):
            said.append("Brackets such as [s := t] give the values at which a statement is used.")
        if any(x.counted is not None and x.step not in proved for x in self.claims.values()):
            said.append("A size with no proof below is read off the construction.")
        if said:
            yield Line(joined(said, " "), label="Conventions.", kind="head")

    def _heading(self, head: Step) -> str:
        title = _named(head)[0] if head in self.lemmas else ""
        return joined([_capital(self.labels[head]), *([" (", prose(title), ")"] if title else [])])

    def _rests(self, head: Step) -> str:
        """A sentence of the outline."""
        used = {use.step for x in (*self.sections.lines(head), head) for use in self.cited(x)}
        labels = listed(label for x, label in self.labels.items() if x in used)
        if isinstance(head, Induction):
            how = " is an induction that uses " if labels else " is an induction"
        elif labels or head in self.lemmas:
            how = " follows from " if labels else " is shown directly"
        else:
            return ""
        return joined([self._heading(head), how, labels, "."])

    def _side_conditions(self) -> Iterator[Line]:
        aside = self.sections.aside
        lines = self.sections.lines(aside)
        printed = {"", *(_named(use.step)[0] for use in self.cited(aside))}
        titles = dict.fromkeys(_named(use.step)[0] for use in aside.by)
        said = listed(prose(title) for title in titles if title not in printed)
        if said or self.cited(aside):
            said = joined(["It is plain that ", said, "."]) if said else ""
            yield Line(said, label="The claim is well posed.", kind="head")
        yield from (self._line(step, None) for step in lines)
        if others := [use for use in self.cited(aside) if use.step not in lines]:
            yield Line(joined(["This needs ", self._sources(others), " too."]), kind="text")

    def _section(self, head: Step) -> Iterator[Line]:
        lines = self.sections.lines(head)
        opening, label, kind = self._shorten_state(head), f"Proof of {self.labels[head]}.", "head"
        if head not in self.claims:
            said = joined([opening, self._statement(head, None)])
            yield Line(said, label=joined([self._heading(head), "."]), kind="head")
            opening, label, kind = "", "Proof.", "proof"
        if isinstance(head, Induction):
            index = self.notation.formula(head.index)
            said = joined([opening, "By induction on ", index, "; the statement is the invariant."])
            yield Line(said, label=label, kind=kind)
            yield from (self._line(step, head) for step in lines)
            yield from (self._start(head), *self._turn(head))
        elif lines:
            yield Line(self._abbreviate(head), label=label, kind=kind)
            yield from (self._line(step, head) for step in lines)
            yield self._reasoned(head, "", "", "text")
        else:
            yield self._reasoned(head, "", label, kind)

    def _shorten_state(self, head: Step) -> str:
        """Leave out the arguments of an induction's state until the section ends, and say so."""
        if (call := _state(head)) is None:
            return ""
        state = [f(*call.args) for f in call.definition.functions]
        full = listed(map(self.notation.formula, state))
        self.notation = self.notation.without_arguments(call)
        return joined(["Write ", listed(map(self.notation.formula, state)), " for ", full, ". "])

    def _abbreviate(self, head: Step) -> str:
        """Take up the section's letters until it ends, and say what they stand for."""
        said, taken = [], set(map(self.notation.name, self.parameters))
        letters = self.sections.abbreviations(head).items()
        for symbol, value in sorted(
            letters, key=lambda x: (len(x[1].atoms(sympy.Function)), x[0].name)
        ):
            if self.notation.name(symbol) not in taken:
                said.append(self.notation.conditions([equal(symbol, value)]))
                self.notation = self.notation.abbreviating(value, symbol)
        return joined(["Let ", listed(said), "."]) if said else ""

    def _start(self, step: Induction) -> Line:
        i, least, notation = step.index, _least(step), self.notation
        starts = [use for use in step.base if _is_start(use.step)]
        several = step.start > least
        first = sympy.Le(i, step.start) if several else equal(i, least)
        said = ["For ", notation.conditions([first])]
        if values := [substituted(c, dict(use.values)) for use in starts for c in use.step.says]:
            said += [" we have ", notation.conditions(values), ", and"]
        others = self._sources(use for use in self.telling(step.base) if use not in starts)
        said += [" the invariant holds", " by " if others else "", others]
        said += [", as one checks value by value." if several else "."]
        return Line(joined(said), label="Start.", kind="text")

    def _turn(self, step: Induction) -> Iterator[Line]:
        i, reason, notation = step.index, _named(step)[1], self.notation
        now, later = notation.formula(i), notation.formula(i + 1)
        onward = sympy.Ge(i, max(_least(step), step.start), evaluate=False)
        said = ["Assume it for some ", notation.conditions([onward])]
        for values in filter(None, map(notation.values, step.hypothesis)):
            said += [", also at [", values, "]"]
        said += [". ", _capital(reason), ". "] if reason and step not in self.bounds else [". "]
        sources = self._sources(self.telling(step.by))
        if not (split := cases(step)):
            how = [", with ", sources] if sources else [" by algebra"]
            said += ["For ", later, " it follows from that", *how, "."]
            yield Line(joined(said), label="Step.", kind="text")
            return
        said += ["Then the signs of the units in ", sources, " leave "]
        said.append("these cases." if split[1:] else "one case.")
        yield Line(joined(said), label="Step.", kind="text")
        yield from (Line(_implication(notation, x.given, x.says), kind="item") for x in split)
        said = ["Put these values into the invariant for ", later]
        said += [". It then follows by algebra from the invariant for ", now, "."]
        yield Line(joined(said), kind="text")

    def _line(self, step: Step, head: Step | None) -> Line:
        title = _named(step)[0]
        said = joined([_run_in(title), self._statement(step, head)])
        self.numbers[step] = next(self._next)
        return self._reasoned(step, said, f"({self.numbers[step]})", "step")

    def _statement(self, step: Step, head: Step | None) -> str:
        """Where a letter has been fixed, a step that is needed at other values says so."""
        notation, sections = self.notation, self.sections
        local = head.symbols - {getattr(head, "index", None)} if head else set()
        for c in (*head.given, *_premises(news(head))) if head else ():
            local |= c.free_symbols
        fixed = set(map(notation.name, self.parameters | local))
        moved = (sections.moved_inside if head else sections.moved)[step]
        free = listed(sorted(notation.formula(s) for s in moved if notation.name(s) in fixed))
        said = _implication(notation, self._own(step, head), news(step))
        return joined(["Let ", free, " be arbitrary. ", said]) if free else said

    def _own(self, step: Step, head: Step | None) -> list[Any]:
        """The hypotheses of a step that are not in force where it stands."""
        sections = self.sections
        held = [c for c in self.standing if not c.free_symbols & sections.moved[step]]
        if head:
            moved = sections.moved_inside[step] | {getattr(head, "index", None)}
            held += [c for c in head.given if not c.free_symbols & moved]
        return [c for c in step.given if c not in held]

    def _reasoned(self, step: Step, says: str, label: str, kind: str) -> Line:
        rule, uses, reason = RULES[type(step)], self.cited(step), _named(step)[1]
        sources, notation = self._sources(uses), self.notation
        if isinstance(step, Fact):
            return Line(says, step.name, assumed=True, label=label, kind=kind, why="")
        if isinstance(step, Taylor):
            where = notation.conditions(step.needs.given[-2:])
            bound = notation.conditions(_unless_true(step.needs.says))
            why = [f"This is Taylor's bound of order {step.order}, as ", bound, " for ", where]
            by_algebra = holds(step.needs.says, step.needs.given, *step.by)
            why += [", by ", sources or "algebra"] if by_algebra else [", by interval arithmetic"]
            why.append(".")
        elif isinstance(step, Sweeps):
            corners = listed(map(notation.formula, step.corners))
            why = ["The stage in ", sources, " runs linearly from end to end between each two of "]
            why += [corners, ", and ", rule.why, "."]
        else:
            why = self._argument(step, reason, sources, is_last=not says)
        numbers = sorted({self.numbers[x.step] for x in uses if x.step in self.numbers})
        return Line(says, rule.why, tuple(numbers), rule.assumed, label, kind, joined(why))

    def _argument(self, step: Step, reason: str, sources: str, *, is_last: bool) -> list[str]:
        """Why a step of arithmetic holds. The last one of a proof is not stated again."""
        said = [_capital(reason), ". "] if reason and step not in self.bounds else []
        if sources and (gap := difference(step)) is not None:
            found = self.notation.conditions([gap])
            return [*said, "By ", sources, ", ", found, ", which gives the statement."]
        uses = self.cited(step)
        if any(not isinstance(use.step, Equation) for use in uses):
            return [*said, "The statement follows from " if is_last else "By ", sources, "."]
        unfolded = [*step.says, *(c for use in uses for c in use.step.says)]
        way = next(x for kinds, x in _ARGUMENTS.items() if any(c.has(*kinds) for c in unfolded))
        if uses:
            return [*said, "By ", sources, ", with ", way, "."]
        return [said[0], "."] if said else ["By ", way, "."]

    def _sources(self, uses: Iterable[Use]) -> str:
        """The statements that are used, each once, with the values at which they are."""
        values: dict[Any, list[str]] = {}
        for use in uses:
            step = use.step
            if isinstance(step, Equation):
                made = step.says[0].lhs.definition
                name = (
                    f"the definition of {sign_of(made)}"
                    if join_of(made)
                    else f"({self.numbers[made]})"
                )
                values[name] = []
            else:
                classes = (c.free_symbols for c in step.given if isinstance(c, Condition))
                told = step.symbols.difference(*classes) if isinstance(step, Fact) else step.symbols
                at = self.notation.values(x for x in use.values if x[0] in told)
                label = self.labels.get(step) or f"({self.numbers[step]})"
                values.setdefault(label, []).append(at)
        said = []
        for label, found in values.items():
            each = [
                joined(["[", at, "]"]) if at else "[as it stands]" for at in dict.fromkeys(found)
            ]
            is_told = any(found) and len(each) <= _MAX_VALUES
            said.append(joined([label, *each], " ") if is_told else label)
        return listed(said)


def _formulas(step: Step) -> list[Any]:
    """All that is printed with a step."""
    values = [value for use in step.cited for _, value in use.values]
    values += [e for x in getattr(step, "hypothesis", ()) for pair in x for e in pair]
    if isinstance(step, Induction):
        defining = (use for use in step.cited if isinstance(use.step, Equation))
        values += [step.index, *(x.step.says[0].lhs.xreplace(dict(x.values)) for x in defining)]
    values += [*step.needs.given, *step.needs.says] if isinstance(step, Taylor) else []
    return [*step.says, *step.given, *values]


def _least(step: Induction) -> int:
    return 1 if step.index.is_positive else 0


def _turned(step: Step) -> set[Any]:
    """The symbols that take other values within an induction."""
    if not isinstance(step, Induction):
        return set()
    return {step.index, *(symbol for values in step.hypothesis for symbol, _ in values)}


def _is_start(step: Step) -> bool:
    made = step.says[0].lhs.definition if isinstance(step, Equation) else None
    return made is not None and step is made.start and not join_of(made)


def _state(step: Step) -> Any:
    """The one call of a recursion that an induction is about, if it speaks of it often."""
    if not isinstance(step, Induction) or step.hypothesis != ((),):
        return None
    found = [x for c in step.says for x in sympy.preorder_traversal(c) if isinstance(x, Defined)]
    runs = {(x.definition, x.args) for x in found}
    if len(found) < 2 or len(runs) > 1 or not found[0].definition.following:
        return None
    return None if any(e.has(step.index) for e in found[0].args[1:]) else found[0]
