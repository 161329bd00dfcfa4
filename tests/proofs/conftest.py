"""An evaluator of statements in floats, which shares nothing with the checker."""

import math
import operator
from functools import cache
from random import Random

import pytest
import sympy

from foldproof.proofs import facts
from foldproof.proofs.trusted.steps import INDEX, Condition, Defined, Relu

RELATIONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
RELATIONS |= {"==": operator.eq, "!=": operator.ne}
constant = cache(lambda e: bool(e) if e in (sympy.true, sympy.false) else float(e))
PLAIN = {
    sympy.Add: lambda *xs: math.fsum(xs),
    sympy.Mul: lambda *xs: math.prod(xs),
    sympy.Pow: math.pow,
    sympy.Max: max,
    sympy.Min: min,
    sympy.Abs: abs,
    sympy.Mod: lambda a, b: a % b,
    Relu: lambda x: max(x, 0),
    sympy.floor: lambda x: math.floor(x + 1e-11),
    sympy.ceiling: lambda x: math.ceil(x - 1e-11),
    sympy.And: lambda *xs: all(xs),
    sympy.Or: lambda *xs: any(xs),
    sympy.Not: lambda x: not x,
    sympy.Implies: lambda a, b: b or not a,
}


class World:
    """Values for the symbols, for the input x(j), and a zigzag for the function f."""

    def __init__(self, values, seed=0):
        self.values, self.seed, self.shape = values, seed, None
        self.reach = 2 ** (seed % 4 - 2)
        self.call = cache(self.call)

    def x(self, j):
        return Random(self.seed * 1000 + round(j)).uniform(-1, 1) * self.reach

    def f(self, t):
        steepest, low, high = self.shape
        period = (high - low) * (0.13, 0.4, 2)[self.seed % 3]
        return steepest * abs((min(max(t, low), high) - low) % period - period / 2)

    def call(self, function, *args):
        made, turn = function.definition, round(args[0]) if function.definition.following else 0
        given = dict(
            zip((*made.variables, *made.parameters), args[bool(made.following) :], strict=True)
        )
        if not turn:
            return self(made.first[function.part], given)
        given[INDEX], rest = turn - 1, args[1 + len(made.variables) :]
        for symbol, k, at in made.earlier:
            given[symbol] = self.call(
                made.functions[k], turn - 1, *(self(e, given) for e in at), *rest
            )
        return self(made.following[function.part], given)

    def __call__(self, e, values=None):
        values = self.values if values is None else values
        if e.is_Symbol:
            return values[e]
        if not e.args:
            return constant(e)
        if isinstance(e, sympy.Piecewise):
            return next(self(x, values) for x, when in e.args if self(when, values))
        args = [self(arg, values) for arg in e.args]
        if isinstance(e, Condition):
            self.shape = args
            if isinstance(e, facts.Within):
                return args[0] <= -self.reach and self.reach <= args[1]
            return args[0] >= 0 and args[1] < args[2]
        if e.is_Relational:
            gap = 0 if math.isclose(*args, rel_tol=1e-9, abs_tol=1e-11) else args[0] - args[1]
            return RELATIONS[e.rel_op](gap, 0)
        if isinstance(e, Defined):
            return self.call(type(e), *args)
        if e.func in (facts.x, facts.f):
            return (self.x if e.func is facts.x else self.f)(*args)
        if type(e).__name__ == "Carries":
            left, odd = round(args[0]), 0
            while left > 1:
                left, odd = (left + 1) // 2, odd + left % 2
            return odd
        return (PLAIN.get(type(e)) or getattr(math, type(e).__name__))(*args)


def worlds(statement, count=30, tries=3000):
    """Random worlds in which the conditions of a statement hold."""
    found, symbols = [], sorted(statement.symbols, key=str)
    for seed in range(tries):
        random, values = Random(seed), {}
        for s in symbols:
            size = 2 ** random.uniform(-5, 2)
            real = size if s.is_positive else size * random.choice((1, 1, -1))
            values[s] = random.randint(int(bool(s.is_positive)), 9) if s.is_integer else real
            values[s] = {"lx": 0.6, "ly": -0.8}.get(s.name, values[s])
        world = World(values, seed)
        try:
            for c in statement.given:
                if c.is_Equality and c.lhs.is_Symbol:
                    values[c.lhs] = world(c.rhs)
            fits = all(0 < x <= 60 for s, x in values.items() if s.is_integer and s.is_positive)
            found += [world] if fits and all(map(world, statement.given)) else []
        except (ValueError, ZeroDivisionError):
            continue
        if len(found) == count:
            break
    return found


@pytest.fixture(name="worlds", scope="session")
def worlds_fixture():
    return worlds


@pytest.fixture(name="World", scope="session")
def world_fixture():
    return World
