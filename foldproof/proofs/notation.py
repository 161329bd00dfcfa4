"""The notation of one proof: a name for each letter and function, and formulas written with them.

What is written has the value of what was checked. Only its form changes, as from 2^(2·i) to 4^i.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import chain, count
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from foldproof.display import escapes, formulas
from foldproof.display.escapes import joined
from foldproof.network.outline import Carries
from foldproof.proofs.trusted import facts
from foldproof.proofs.trusted.meaning import WHOLES, is_about_a_network
from foldproof.proofs.trusted.steps import INDEX, Condition, Defined, Definition, Relu, letter

_SIGNS = {"positive": "> 0", "negative": "< 0", "nonnegative": "≥ 0", "nonpositive": "≤ 0"}
_RELATIONS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥", "<": "<", ">": ">"}
_COMMANDS = {"≠": r"\ne", "≤": r"\le", "≥": r"\ge"}
_JOINS = {sympy.Add: ("Σ", r"\sum"), sympy.Mul: ("Π", r"\prod")}
_JOINS |= {sympy.Max: ("max", r"\max"), sympy.Min: ("min", r"\min")}
ARGUMENT = letter("u")
"""What a function of one argument is defined at."""
_STATES, _PARTS = "ABCDEJKUVWXYZ", "GHPQF"
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_MANY = 4
"""A sum of more terms is multiplied out if some then cancel."""
_WIDE = 50
"""A fraction that is longer, or has storeys of its own, is written with a stroke."""
_LONG, _OFTEN = 12, 4
"""A sum in the parameters of so many operations gets a letter, if it stands so often."""


class _Written(sympy.Symbol):
    """A part of a formula that is already written. Its name holds its text and its LaTeX."""

    def _sympystr(self, _: Any) -> str:
        return self.name.partition("\0")[0]

    def _latex(self, _: Any) -> str:
        return self.name.partition("\0")[2]


class _Stroke(_Written):
    """A fraction a/b, which needs brackets as a factor or in a power."""


class _Terms(sympy.Add):
    """A sum that opens with its positive terms."""

    def as_ordered_terms(self, order: Any = None, data: bool = False) -> Any:
        terms = super().as_ordered_terms(order)
        return sorted(terms, key=lambda term: term.could_extract_minus_sign())


def _filled(text: str, latex: str, *parts: Any) -> Any:
    """Two patterns, with formulas in the place of %s."""
    filled = text % tuple(map(formulas.text, parts)), latex % tuple(map(formulas.latex, parts))
    return _Written("\0".join(filled))


def _applied(head: Any, args: Sequence[Any], index: Any = None) -> Any:
    if index is not None:
        is_short = re.fullmatch("[a-z0-9]", formulas.text(index))
        head = _filled("%s_%s" if is_short else "%s_(%s)", "{%s}_{%s}", head, index)
    pattern = f"%s({', '.join(['%s'] * len(args))})" if args else "%s"
    return _filled(pattern, pattern, head, *args)


def _letter(name: str, primes: int = 0) -> Any:
    stem, digits = re.fullmatch(r"(.+?)(?:_?([0-9]+))?", name, re.DOTALL).groups("")  # type: ignore[union-attr]
    text, latex = formulas.text(sympy.Symbol(stem)), formulas.latex(sympy.Symbol(stem))
    latex = re.sub(r"^\\mbox\{\\ensuremath(\{\\\w+\})\}$", r"\1", latex)
    latex = f"{{{latex}}}_{{{digits}}}" if digits else latex
    return _Written(
        f"{text}{digits.translate(_SUBSCRIPTS)}{'′' * primes}\0{latex}{chr(39) * primes}"
    )


def _typeset(e: Any) -> str:
    line = formulas.prose(formulas.text(e).replace("-", "−"))
    # TeX breaks no line between \left and \right.
    latex = re.sub(r"\\(?:left|right)(?=[()])", "", formulas.latex(e))
    return escapes.typeset(line, **line.markup | {"latex": f"${latex}$"})


def listed(parts: Iterable[str], word: str = "and") -> str:
    """a, b and c."""
    *first, last = [*parts] or [""]
    return joined([joined(first, ", "), last], f" {word} ") if first else last


def _kind(symbol: Any) -> tuple[bool, str]:
    """What the checker reads from a symbol's assumptions: whether it is whole, and its sign."""
    declared = symbol.assumptions0
    sign = next((text for name, text in _SIGNS.items() if declared.get(name)), "")
    return bool(declared.get("integer")), sign


def join_of(made: Definition) -> Any:
    """The operation, if f(i, a) is the sum, product or extreme of f(0, a), …, f(0, a + i)."""
    join = WHOLES.get(made.functions[0].__name__)
    if not (join and len(made.following) == len(made.variables) == len(made.earlier) == 1):
        return None
    (a,), ((before, _, at),) = made.variables, made.earlier
    following = join(before, made.first[0].xreplace({a: a + INDEX + 1}))
    return join if at == (a,) and made.following[0] == following else None


def sign_of(made: Definition) -> str:
    return _JOINS[join_of(made)][0]


def definitions(said: Iterable[Any]) -> Iterator[Definition]:
    """Those that the formulas need, each after those that it needs itself."""
    for node in (node for e in said for node in sympy.postorder_traversal(e)):
        function = getattr(node, "counted", node)
        if made := getattr(function, "definition", None):
            yield from definitions([*made.first, *made.following])
            yield made


class Notation:
    """`groups` holds the formulas of each statement. The first ones get the plainest names.

    A function is written without the parameters in `fixed`, if it always gets those.
    """

    def __init__(self, groups: Sequence[Sequence[Any]], fixed: Iterable[Any] = ()) -> None:
        said = list(dict.fromkeys(chain(*groups)))
        self.definitions = list(dict.fromkeys(definitions(said)))
        equations = [(*made.start.says, *made.step.says, ARGUMENT) for made in self.definitions]
        self._said = [*said, *chain(*equations)]
        self._letters = _lettered([*groups, *equations])
        self._term, used = sympy.Dummy(integer=True), set(map(str, self._letters.values()))
        names = (_letter(name, primes) for primes in count() for name in "jklr")
        self._letters[self._term] = next(name for name in names if str(name) not in used)
        self._functions = self._named([x.definition for e in said for x in _calls(e)])
        bodies = [e for made in self.definitions for e in (*made.first, *made.following)]
        calls = {call for e in (*said, *bodies) for call in _calls(e)}
        counts = (x for e in said for x in e.atoms(sympy.Function) if hasattr(x, "counted"))
        calls |= {x.counted(*x.args[:2], *x.args[3:]) for x in counts}
        passed = (pair for call in calls for pair in call.definition.at(call).items())
        constant = {*fixed} - {p for p, value in passed if p != value}
        self.hidden = {made: _hidden(made, calls, constant) for made in self.definitions}
        """The symbols of each definition that are not written, and what each stands for."""
        roots = (x for e in said for x in sympy.preorder_traversal(e) if x.is_Pow)
        self._norm = next((x for x in roots if _is_norm(x) and x.free_symbols <= {*fixed}), None)
        self._short: frozenset[Any] = frozenset()
        self._is_literal = False
        self._abbreviations: dict[Any, Any] = {}
        self._known: dict[Any, Any] = {}
        self._spelt_out = self._name_long_sums({*fixed})

    def without_arguments(self, call: Any) -> Notation:
        """The notation in which the state of this call's recursion shows its index alone."""
        shorter = copy(self)
        shorter._short, shorter._known = frozenset([(call.definition, call.args[1:])]), {}
        return shorter

    def abbreviating(self, e: Any, symbol: Any) -> Notation:
        """The notation in which a letter is written for this formula."""
        shorter = copy(self)
        shorter._abbreviations = {self._written(e): self.name(symbol)} | self._abbreviations
        shorter._known = {}
        return shorter

    def name(self, symbol: Any) -> Any:
        """Symbols that have the same one are one letter to a reader."""
        return self._letters[symbol]

    def kinds(self, symbols: Iterable[Any]) -> list[str]:
        """Such as "m and n are whole numbers > 0". Nothing is said of a mere real number."""
        groups: dict[tuple[bool, str], set[Any]] = {}
        for symbol in symbols:
            groups.setdefault(_kind(symbol), set()).add(self.name(symbol))
        groups.pop((False, ""), None)
        said: list[str] = []
        for (whole, sign), group in sorted(groups.items(), reverse=True):
            number = "whole number" if whole else "real number"
            kind = f" are {number}s {sign}" if len(group) > 1 else f" is a {number} {sign}"
            said.append(joined([listed(map(_typeset, sorted(group, key=str))), kind.rstrip()]))
        return said

    def glossary(self) -> list[str]:
        """The signs that occur and that no equation of the proof defines."""
        found: list[str] = []
        a, t = _letter("a"), _letter("t")
        nodes = {node for e in self._said for node in sympy.preorder_traversal(e)}
        if any(isinstance(node, Relu) for node in nodes):
            relu = _filled("σ(t) = max(t, 0)", r"\sigma(t) = \max(t, 0)")
            found.append(joined([_typeset(relu), " is the ReLU"]))
        if any(node.is_Add and paired(node) != node for node in nodes):
            pair = _filled("σ(t) + σ(-t)", r"\sigma(t) + \sigma(-t)")
            found.append(joined([_typeset(pair), " is written ", _typeset(_magnitude(t))]))
        if any(isinstance(node, facts.x | facts.Within) for node in nodes):
            x = _filled("x = (x_0, x_1, …)", r"x = (x_0, x_1, \ldots)")
            found.append(joined([_typeset(x), " is the input"]))
        if self._norm is not None:
            root = _typeset(sympy.sqrt(self._call(self._norm.base)))
            found.append(joined([self.formula(self._norm), " stands for ", root]))
        if any(isinstance(node, Carries) for node in nodes):
            told = " counts the levels on which a value is left over, in a tree with "
            head = _typeset(_applied(_word("carries"), [t]))
            found.append(joined([head, told, _typeset(t), " leaves"]))
        if any(hasattr(node, "counted") for node in nodes):
            h, b = _letter("h"), _letter("b")
            head, side = _applied(_word("pieces"), [h, a, b]), _filled("[a, b]", "[a, b]")
            counts = [" counts the linear pieces of ", _typeset(h), " on ", _typeset(side)]
            found.append(joined([_typeset(head), *counts]))
        return found + self._spelt_out

    def conditions(self, conditions: Iterable[Any], word: str = "and") -> str:
        """A list, in which a ≤ b and b ≤ c are written as one chain."""
        chains: list[Any] = []
        for c in conditions:
            if not c.is_Relational:
                chains.append(self._in_words(c))
                continue
            writer = self
            if self._written(c.lhs) == self._written(c.rhs):  # our shorter forms are what it shows
                writer = copy(self)
                writer._is_literal, writer._known = True, {}
            sides = [writer._written(c.lhs), _RELATIONS[c.rel_op], writer._written(c.rhs)]
            if word == "and" and chains and (longer := _chained(chains[-1], sides)):
                chains[-1] = longer
            else:
                chains.append(sides)
        return listed((x if isinstance(x, str) else _comparison(x) for x in chains), word)

    def values(self, pairs: Iterable[tuple[Any, Any]]) -> str:
        """What is put for which letter. One that is put for itself is left out."""
        sides = ((self.name(symbol), self._written(e)) for symbol, e in pairs)
        return joined((_comparison([a, ":=", b]) for a, b in sides if a != b), ", ")

    def formula(self, e: Any) -> str:
        return _typeset(self._written(e))

    def _in_words(self, c: Any) -> str:
        if isinstance(c, Condition):
            words = re.split(r"(\{\d+\}|\b[fx]\b)", c.words.replace("x(j)", "coordinate of x"))
            parts = {f"{{{k}}}": self.formula(e) for k, e in enumerate(c.args)}
            parts |= {name: _typeset(_letter(name)) for name in "fx"}
            return joined(parts.get(word, word) for word in words)
        if isinstance(c, sympy.Implies):
            premise, conclusion = (self.conditions([x]) for x in c.args)
            return joined(["(", conclusion, " if ", premise, ")"])
        if isinstance(c, sympy.And | sympy.Or):
            word = "and" if isinstance(c, sympy.And) else "or"
            return joined(["(", self.conditions(c.args, word), ")"])
        return self.formula(c)

    def _written(self, e: Any) -> Any:
        if e not in self._known:
            written = self._write(e)
            self._known[e] = self._abbreviations.get(written, written)
        return self._known[e]

    def _write(self, e: Any) -> Any:
        if e.is_Symbol:
            return self._letters.get(e, e)  # the index of a sum has no letter
        if e is sympy.E:  # a letter may be called e or E
            return _filled("exp(1)", r"\exp(1)")
        if e == self._norm:
            return _filled("‖x‖", r"\|x\|")
        if self._norm is not None and e == self._norm.base:
            return self._written(self._norm) ** 2
        if isinstance(e, Defined):
            return self._call(e)
        if e.is_Add and not self._is_literal and (shorter := _shortened(e)) != e:
            return self._written(shorter)
        is_value = isinstance(e, sympy.sin | sympy.cos | Relu) or facts.order_of(e) is not None
        args = [self._written(_tidied(arg) if is_value else arg) for arg in e.args]
        if hasattr(e, "counted"):
            made = e.counted.definition
            shown = [
                x
                for p, x in zip(made.parameters, args[3:], strict=True)
                if p not in self.hidden[made]
            ]
            function = _applied(self._functions[e.counted], shown, args[0])
            return _applied(_word("pieces"), [function, *args[1:3]])
        if isinstance(e, Carries):
            return _applied(_word("carries"), args)
        if isinstance(e, facts.x):
            return _applied(_letter("x"), [], args[0])
        if facts.order_of(e) is not None:
            return _applied(_letter("f", facts.order_of(e) or 0), args)
        if isinstance(e, Relu):
            return _filled("σ(%s)", r"\sigma(%s)", *args)
        if isinstance(e, sympy.Abs):
            return _magnitude(*args)
        if e.is_Add:
            return _Terms(*args, evaluate=False)
        if e.is_Mul or e.is_Pow:
            args = [_bracketed(x) if _is_stroke(x) else x for x in args]
        if e.is_Pow and e.base.is_Integer and e.base > 1:
            times, exponent = args[1].as_coeff_Mul()
            if times.is_Integer and 1 < abs(times) <= 4:
                return (e.base ** abs(times)) ** (sympy.sign(times) * exponent)
        if e.is_Pow and isinstance(args[1], _Written) and not str(args[1]).isalnum():
            return args[0] ** _filled("(%s)", "%s", args[1])
        if e.is_Mul:
            return _product(args)
        if isinstance(e, sympy.Rel | sympy.Max | sympy.Min | sympy.Function):
            return e.func(*args, evaluate=False)
        return e.func(*args) if args else e

    def _call(self, call: Any) -> Any:
        made, values = call.definition, call.definition.at(call)
        if join := join_of(made):
            (a,), j = made.variables, self._term
            term = self._written(made.first[0].xreplace(values | {a: j}))
            ends = map(self._written, (j, values[a], values[a] + values[INDEX]))
            return _joined_over(join, term, *ends)
        index = self._written(values.pop(INDEX)) if made.following else None
        hidden = self.hidden[made]
        if any(values[p] != (p if p == like else values[like]) for p, like in hidden.items()):
            hidden = {}  # working may hold a call that no step does
        shown = [self._written(e) for p, e in values.items() if p not in hidden]
        if (made, call.args[1:]) in self._short:
            shown = []
        elif not made.following and not made.variables and is_about_a_network(call):
            shown.insert(0, _letter("x"))
        return _applied(self._functions[call.func], shown, index)

    def _name_long_sums(self, fixed: set[Any]) -> list[str]:
        """Give them letters, and say what each stands for."""
        nodes = Counter(x for e in self._said for x in sympy.postorder_traversal(e) if x.is_Add)
        taken = set(map(str, (*self._letters.values(), *self._functions.values())))
        free = (name for name in map(_letter, "KΛΓ") if str(name) not in taken)
        said: list[str] = []
        named: list[Any] = []
        for e, times in nodes.items():
            is_plain = e.free_symbols <= fixed and not e.has(Defined, AppliedUndef, *named)
            if times < _OFTEN or not is_plain or sympy.count_ops(e) < _LONG:
                continue
            if (name := next(free, None)) is None:
                break
            said.append(joined([_typeset(name), " stands for ", self.formula(e)]))
            named.append(e)
            self._abbreviations, self._known = self._abbreviations | {self._written(e): name}, {}
        return said

    def _named(self, outermost_first: Sequence[Definition]) -> dict[Any, Any]:
        """A function keeps its name if that is free and its own. The others get capitals."""
        taken = {*map(str, self._letters.values()), "f", "x"}
        names = {}
        for made in dict.fromkeys([*outermost_first, *self.definitions]):
            for function in () if join_of(made) else made.functions:
                several, name = len(made.functions) > 1, function.__name__
                name += str(function.part + 1) if several and not made.following else ""
                if (several and made.following) or str(_letter(name)) in taken:
                    capitals = _STATES if made.following else _PARTS
                    spare = (f"{capital}{k or ''}" for k in count() for capital in capitals)
                    name = next(name for name in spare if str(_letter(name)) not in taken)
                names[function] = _letter(name)
                taken.add(str(names[function]))
        return names


def _lettered(groups: Sequence[Sequence[Any]]) -> dict[Any, Any]:
    """Symbols of one name share a letter only if they are of one kind and never meet."""
    sets = [set().union(*(e.free_symbols for e in group)) for group in groups]
    letters: dict[Any, Any] = {}
    users_first = (sorted(x, key=lambda s: (bool(s.is_Dummy), s.name, _kind(s))) for x in sets)
    for symbol in chain(*users_first):
        if symbol not in letters:
            met = set().union(*(group for group in sets if symbol in group))
            taken = {x for s, x in letters.items() if s in met or _kind(s) != _kind(symbol)}
            taken = {*map(str, taken), "π"}
            names = (_letter(symbol.name, primes) for primes in count())
            letters[symbol] = next(name for name in names if str(name) not in taken)
    return letters


def _calls(e: Any) -> Iterator[Any]:
    return (node for node in sympy.preorder_traversal(e) if isinstance(node, Defined))


def _hidden(made: Definition, calls: Iterable[Any], constant: set[Any]) -> dict[Any, Any]:
    """The parameters that are always themselves, and the inputs that always repeat the first."""
    passed = [made.at(call) for call in calls if call.definition is made]
    hidden = {p: p for p in made.parameters if p in constant}
    if made.following and all(at == made.variables for _, _, at in made.earlier):
        for u in made.variables[1:]:
            if all(values[u] == values[made.variables[0]] for values in passed):
                hidden[u] = made.variables[0]
    return hidden


def _tidied(e: Any) -> Any:
    """One form for an argument, so that f(j/N + 1/N) and f((j + 1)/N) read as one value."""
    if e.has(Relu, Defined):
        return e
    spread = sympy.expand_mul(e)
    other = e if e.has(sympy.Function) else sympy.together(spread)
    return min(spread, other, key=sympy.count_ops)


def _shortened(e: Any) -> Any:
    spread = sympy.expand_mul(e) if len(e.args) > _MANY else e
    return paired(spread if len(sympy.Add.make_args(spread)) < len(e.args) else e)


def paired(e: Any) -> Any:
    """A sum with |t| in the place of σ(t) + σ(−t)."""
    for unit in (x for x in e.args if isinstance(x, Relu) and x.args[0] != 0):
        (t,) = unit.args
        if Relu(-t) in e.args and not t.could_extract_minus_sign():
            return e - unit - Relu(-t) + sympy.Abs(t, evaluate=False)
    return e


def _is_stroke(e: Any) -> bool:
    return any(isinstance(factor, _Stroke) for factor in sympy.Mul.make_args(e))


def _bracketed(e: Any) -> Any:
    return _filled("(%s)", "(%s)", e)


def _magnitude(e: Any) -> Any:
    is_tall = e.has(sympy.Piecewise)
    return _filled("|%s|", r"\left| %s \right|" if is_tall else r"\lvert %s \rvert", e)


def _word(name: str) -> Any:
    return _filled(name, rf"\operatorname{{{name}}}")


def _joined_over(join: Any, term: Any, j: Any, first: Any, last: Any) -> Any:
    text, latex = _JOINS[join]
    if join in (sympy.Max, sympy.Min):
        patterns = f"{text}{{%s : %s ≤ %s ≤ %s}}", rf"{latex}\{{%s : %s \le %s \le %s\}}"
        return _filled(*patterns, term, first, j, last)
    patterns = f"{text}_(%s = %s)^(%s)[%s]", rf"{latex}_{{%s = %s}}^{{%s}}[%s]"
    return _filled(*patterns, j, first, last, term)


def _is_norm(e: Any) -> bool:
    made = getattr(e.base, "definition", None)
    if made is None or e.exp != sympy.S.Half or join_of(made) is not sympy.Add:
        return False
    return e.base.args[1:] == (0,) and made.first == (facts.x(*made.variables) ** 2,)


def _product(factors: Sequence[Any]) -> Any:
    product = sympy.Mul(*factors)
    top, bottom = sympy.fraction(product)
    bottom, base = bottom.as_independent(sympy.log(2), as_Add=False)
    top /= base  # it belongs to a logarithm above the line
    is_tall = re.search(r"\^|\\frac|\\sqrt", formulas.latex(top) + formulas.latex(bottom))
    if bottom == 1 or not (is_tall or len(formulas.text(top)) > _WIDE):
        return product
    sign = -1 if product.could_extract_minus_sign() else 1
    top = _bracketed(sign * top) if top.is_Add else sign * top
    bottom = bottom if bottom.is_Atom or bottom.is_Pow else _bracketed(bottom)
    return sign * _Stroke(_filled("%s/%s", "%s/%s", top, bottom).name)


def _chained(first: Any, second: list[Any]) -> list[Any] | None:
    """a ≤ b ≤ c, from two inequalities that share a side which is no mere number."""
    if isinstance(first, str) or len(first) > 3:
        return None
    rising: list[list[Any]] = []
    for a, relation, b in (first, second):
        if relation not in "≤<≥>":
            return None
        rising.append([a, relation, b] if relation in "≤<" else [b, "≤<"[relation == ">"], a])
    for low, high in (rising, rising[::-1]):
        if low[2] == high[0] and low[2].free_symbols:
            return [*low, *high[1:]]
    return None


def _comparison(sides: Sequence[Any]) -> str:
    text = " ".join(x if isinstance(x, str) else "%s" for x in sides)
    latex = " ".join(_COMMANDS.get(x, x) if isinstance(x, str) else "%s" for x in sides)
    return _typeset(_filled(text, latex, *sides[::2]))
