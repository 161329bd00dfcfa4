"""Search for a proof that a formula is a kernel, by taking the formula apart.

Nothing here is trusted. Each method returns the last step of a proof of the formula that it is
given, or None, and `prove` has the whole chain verified.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import sympy
from sympy import Abs, Add, Max, Min, Mul, S, asin, cos, sin, sinc

from foldproof.kernels import vectors
from foldproof.kernels.domains import LINE
from foldproof.kernels.proof import bochner, rules
from foldproof.kernels.proof.bochner import UNREAL, r
from foldproof.kernels.proof.rules import KERNEL, NEGATIVE, Inference, t
from foldproof.kernels.proof.setting import (
    MAX_TERMS,
    InvalidError,
    Setting,
    matern,
    side_of,
    terms,
    without_squared_waves,
)
from foldproof.numbers.budget import Budget
from foldproof.targets import Formula

Found = Inference | None

_MAX_DEPTH = 40


def prove(formula: Formula, setting: Setting, budget: Budget | None = None) -> Found:
    """The last step of a verified proof.

    InvalidError means that the formula may be undefined, and GiveUpError that time ran out.
    """
    try:
        setting.meaning(formula)
        last = _Prover(setting, {}, budget or Budget()).tree(formula)
    except UNREAL:
        return None
    if last is not None:
        rules.verify(last, formula, setting)
    return last


def _first(attempts: Iterable[Found]) -> Found:
    return next(filter(None, attempts), None)


def _by_side(parts: Iterable[Any]) -> list[list[Any]]:
    """The parts that depend on nothing, on x alone, on y alone, and on both."""
    groups: dict[str, list[Any]] = {"": [], "x": [], "y": [], "xy": []}
    for part in parts:
        groups[side_of(part)].append(part)
    return list(groups.values())


class _Prover:
    def __init__(self, setting: Setting, others: dict[Setting, _Prover], budget: Budget) -> None:
        self.s, self.others, self.budget, self.depth = setting, others, budget, 0
        self.known: dict[tuple[str, Any], Found] = {}

    def within(self, setting: Setting) -> _Prover:
        if setting not in self.others:
            self.others[setting] = _Prover(setting, self.others, self.budget)
        return self.others[setting]

    def by(self, rule: str, premises: Iterable[Found], *data: Any, kind: str = KERNEL) -> Found:
        """Apply a rule, if it has all its premises and its hypotheses hold."""
        steps = []
        for premise in premises:
            if premise is None:
                return None
            steps.append(premise)
        if len(steps) == 1 and rules.RULES[rule].premises is None:
            return steps[0]
        self.budget.check()
        with suppress(InvalidError):
            formula = rules.conclusion(self.s, kind, rule, tuple(steps), data)
            return Inference(self.s, formula, kind, rule, tuple(steps), data)
        return None

    def written(self, step: Found, e: Any) -> Found:
        """The step, ending in e as it is written."""
        if step is None or step.formula == e:
            return step
        premise = step.premises[0] if step.rule == "identity" else step
        shorter = premise is not step and self.by("identity", [premise], e, kind=step.kind)
        return shorter or self.by("identity", [step], e, kind=step.kind)

    def tree(self, formula: Formula) -> Found:
        """Follow the user's own brackets first: SymPy flattens them."""
        e, step = self.s.meaning(formula), None
        if formula.op in ("+", "*") and not formula.is_constant:
            parts = list(_operands(formula, formula.op))
            rule = "sum" if formula.op == "+" else "product"
            step = self.by(rule, map(self.tree, parts if len(parts) > 8 else formula.args))
        elif (formula.whole_exponent or 0) > 0:
            step = self.by("power", [self.tree(formula.args[0])], S(formula.whole_exponent))
        return self.written(step, e) or self.kernel(e)

    def kernel(self, e: Any) -> Found:
        return self.prove(e, KERNEL)

    def negative(self, e: Any) -> Found:
        return self.prove(e, NEGATIVE)

    def prove(self, e: Any, kind: str) -> Found:
        if e.is_number:
            return self.by("constant", [], e, kind=kind)
        if (kind, e) not in self.known and self.depth < _MAX_DEPTH:
            self.budget.check()
            self.known[kind, e] = None  # a rewriting may come back to where it began
            ways = self._kernels(e) if kind == KERNEL else self._negatives(e)
            self.depth += 1
            self.known[kind, e] = _first(self.written(step, e) for step in ways)
            self.depth -= 1
        return self.known.get((kind, e))

    def _kernels(self, e: Any) -> Iterator[Found]:
        """Attempts at e, from the plainest to the most laborious."""
        if e == self.s.symbol(vectors.XY):
            yield self.by("inner product", [])
        if e == 0**r:
            yield self.by("white noise", [])
        if e.func in (cos, sinc):
            yield self.by("waves", [], e.func, e.args[0] / r)
        if e.func in (sympy.sinh, sympy.cosh):
            yield self.by("series", [self.kernel(e.args[0])], e.func.__name__)
        if e.func is sympy.exp:
            yield self._exponential(e.args[0])
        if e.func is matern:
            yield self.by("matern", [self.negative(e.args[1] ** 2)], *e.args)
        if e.is_Pow:
            yield self._power(*e.args)
        if e.is_Mul:
            yield self._product(e)
        if e.is_Add:
            yield self.by("sum", map(self.kernel, e.args))
        if e.free_symbols == {r} and (reason := bochner.nonnegative_transform(e, self.s.d)):
            yield self.by("transform", [], e, reason)
        yield from self._substitutions(e, KERNEL)
        if terms(e) <= MAX_TERMS:
            for family in (self._brownian, self._pinned, self._arcs):
                yield from (self._with_rest(step, e) for step in family(e))
            yield from (self.kernel(other) for other in self._forms(e) if other != e)

    def _negatives(self, e: Any) -> Iterator[Found]:
        base, power = e.as_base_exp()
        if e == r**2:
            yield self.by("squared distance", [], kind=NEGATIVE)
        elif e.is_Add:
            yield self.by("negative sum", map(self.negative, e.args), kind=NEGATIVE)
        elif e.is_Mul:
            c, rest = e.as_independent(*e.free_symbols)
            if c != 1 and c.is_positive:
                yield self.by("multiple", [self.negative(rest)], c, kind=NEGATIVE)
        elif e.func is sympy.log:
            yield self.by("logarithm", [self.negative(e.args[0] - 1)], kind=NEGATIVE)
        elif base == r:
            yield self.by("root", [self.negative(r**2)], power / 2, kind=NEGATIVE)
        elif e.is_Pow:
            yield self.by("root", [self.negative(base)], power, kind=NEGATIVE)
        yield from self._substitutions(e, NEGATIVE)

    def _product(self, e: Any) -> Found:
        constants, left, right, mixed = _by_side(e.args)
        c, f = Mul(*constants), Mul(*left)
        if not (c.is_positive and self.s.swap(f) == Mul(*right)):
            return None
        good = [factor for factor in mixed if self.kernel(factor)]
        if rest := [factor for factor in mixed if factor not in good]:
            # Factors that are no kernels alone may be one together, as Wendland's two are.
            groups = (rest, *([*rest, factor] for factor in good[:8]))
            group = next((g for g in groups if self.kernel(Mul(*g))), None)
            if group is None:
                return None
            good = [Mul(*group), *(factor for factor in good if factor not in group)]
        features = [self.by("feature", [], f)] if left else []
        step = self.by("product", [*map(self.kernel, good), *features])
        return step if c == 1 else self.by("multiple", [step], c)

    def _power(self, base: Any, power: Any) -> Found:
        if power.is_Integer and power > 0:
            return self.by("power", [self.kernel(base)], power)
        if base.is_number:
            return self._exponential(power * sympy.log(base)) if base.is_positive else None
        c, rest = base.as_independent(*base.free_symbols, as_Add=True)
        return self.by("inverse power", [self.negative(rest)], c, -power)

    def _exponential(self, a: Any) -> Found:
        """exp(a) as a constant, times f(x)·f(y), times exp(−ψ), times exp of a kernel."""
        constants, left, right, mixed = _by_side(Add.make_args(a))
        falling = [term for term in mixed if self.negative(-term)]
        rising = Add(*mixed) - Add(*falling)
        parts = [self.by("decay", [self.negative(-Add(*falling))])] if falling else []
        parts += [self.by("series", [self.kernel(rising)], "exp")] if rising != 0 else []
        parts += [self.by("feature", [], sympy.exp(Add(*left)))] if left else []
        parts += [self.kernel(sympy.exp(Add(*constants)))] if constants else []
        if self.s.swap(Add(*left)) == Add(*right) and (step := self.by("product", parts)):
            return step
        return _first(self.kernel(sympy.exp(other)) for other in self._forms(a) if other != a)

    def _substitutions(self, e: Any, kind: str) -> Iterator[Found]:
        """e as a simpler formula of u(x) and u(y), or of a distance between such images."""
        s = self.s

        def on_line(side: Any, u: Any, images: dict[Any, str]) -> Found:
            line = self.within(Setting((side,)))
            if all(old.is_Symbol for old in images):
                names = {old.name: line.s.symbol(name) for old, name in images.items()}
                if e.free_symbols != images.keys():
                    return None
                simpler = line.s.put(e, names)
            else:
                marks = {old: sympy.Dummy(name, real=True) for old, name in images.items()}
                if not (marked := e.xreplace(marks)).free_symbols <= set(marks.values()):
                    return None
                simpler = line.s.put(marked, {})
            return self.by("substitution", [line.prove(simpler, kind)], u, kind=kind)

        inside = [f.args[0] for f in e.atoms(Abs, cos, sin, sinc)]
        inside += [p.base for p in e.atoms(sympy.Pow) if p.exp.is_even]
        for w in sorted(
            {w.as_independent(*w.free_symbols, as_Add=False)[1] for w in inside}, key=str
        )[:4]:
            if (u := rules.difference(s, w)) is not None:
                yield on_line(LINE, u, {w: vectors.R})
        for smaller in sorted(e.atoms(Min), key=str)[:1]:
            u = next((arg for arg in smaller.args if side_of(arg) == "x"), None)
            index = vectors.coordinate(u.name) if u is not None and u.is_Symbol else None
            if u is not None and (index is None or s.d > 1):
                side = (0, math.inf) if index is None else s.sides[index]
                yield on_line(side, u, {u: "x1", s.swap(u): "y1"})
        if s.d > 1 and len(e.free_symbols) == 2:
            u = min(e.free_symbols, key=str)
            if (index := vectors.coordinate(u.name)) is not None and u.name[0] == "x":
                yield on_line(s.sides[index], u, {u: "x1", s.swap(u): "y1"})
        for squares in {p.base for p in e.atoms(sympy.Pow) if p.exp == S.Half and p.base.is_Add}:
            radial = _in_distance(e, squares)
            if r not in e.free_symbols and radial.free_symbols == {r}:
                space = self.within(Setting.space(len(squares.args)))
                yield self.by("rescaling", [space.prove(radial, kind)], squares, kind=kind)

    def _with_rest(self, step: Found, e: Any) -> Found:
        """e as the step's kernel, alone or plus another."""
        if step is None or (whole := self.written(step, e)):
            return step and whole
        rest = (e - step.formula).expand()
        if self.s.d == 1 and rest.has(Min, Max):
            rest = self.s.ordered(rest).expand()
            if rest != self.s.swap(rest):
                x, y = self.s.symbol("x1"), self.s.symbol("y1")
                rest = rest.xreplace({x: Min(x, y), y: Max(x, y)})
        return self.by("sum", [step, self.kernel(rest)])

    def _brownian(self, e: Any) -> Iterator[Found]:
        """Brownian motion and its bridge, integrated n times, as far as e has a share of them."""
        if self.s.d > 1 or not e.has(Min, Max, Abs, r) or self.s.sides[0][0] == -math.inf:
            return
        x, y = self.s.symbol("x1"), self.s.symbol("y1")
        ordered, (low, high) = self.s.ordered(e), map(S, self.s.sides[0])
        if not ordered.is_polynomial(x, y):
            return
        # n integrations leave a kink like |x − y|^(2n + 1) on the diagonal.
        kink = sympy.Poly((ordered - self.s.swap(ordered)).subs(y, x + t), t)
        order, size = kink.terms()[-1]
        n = order[0] // 2
        if kink.is_zero or not size.is_number or n > 8:
            return
        c = (-1) ** (n + 1) * size * math.comb(2 * n, n) * (2 * n + 1)
        for start in dict.fromkeys((min(low, S.Zero), low)):
            features = [((x - t) ** n, S.Zero)]
            if high.is_finite:
                mean = (x - start) ** (n + 1) / ((n + 1) * (high - start))
                features.append(((x - t) ** n - mean, -mean))
            for before, after in features:
                step = self.by("integral", [], start, high, before, after)
                yield step if c == 1 else self.by("multiple", [step], c)

    def _pinned(self, e: Any) -> Iterator[Found]:
        """Brownian motion in any dimension, and its fractional kin."""
        if e.is_Add:
            space = self.within(Setting.space(self.s.d))
            parts = (space.s.put(-term, {}) for term in _by_side(e.args)[3])
            if psis := [part for part in parts if space.negative(part)]:
                yield self.by("pinned", [space.negative(Add(*psis))])

    def _arcs(self, e: Any) -> Iterator[Found]:
        """A multiple of one of the series that hold an arcsine."""
        for arc in sorted(e.atoms(asin), key=str)[:1]:
            (k,), mark = arc.args, sympy.Dummy()
            share = e.xreplace({arc: mark}).diff(mark)
            for name, (series, _) in reversed(rules.SERIES.items()):
                if series.has(asin) and not share.has(mark):
                    own = series.xreplace({asin(t): mark}).diff(mark).xreplace({t: k})
                    factor, step = (
                        sympy.factor(share / own),
                        self.by("series", [self.kernel(k)], name),
                    )
                    yield step if factor == 1 else self.by("product", [step, self.kernel(factor)])

    def _forms(self, e: Any) -> Iterator[Any]:
        """Other spellings of e: multiplied out, without squared sines, or in coordinates."""
        if terms(e) <= MAX_TERMS:
            yield sympy.expand(e, power_exp=False, log=False)
            yield sympy.expand_mul(without_squared_waves(e))
            if self.s.d == 1:
                x, y = self.s.symbol("x1"), self.s.symbol("y1")
                yield self.s.put(e, {vectors.XY: x * y, vectors.XX: x * x, vectors.YY: y * y})


def _operands(formula: Formula, op: str) -> Iterator[Formula]:
    if formula.op == op:
        for arg in formula.args:
            yield from _operands(arg, op)
    else:
        yield formula


def _in_distance(e: Any, squares: Any) -> Any:
    """e with r for √squares. SymPy has multiplied out what was the square of that root."""
    e = e.xreplace({squares: r**2})
    first = squares.args[0].as_coeff_Mul()

    def gather(total: Any) -> Any:
        c = total.coeff(first[1]) / first[0]
        return total - sympy.expand_mul(c * squares, deep=False) + c * r**2

    return e.replace(lambda part: part.is_Add, gather)
