"""SymPy formulas for people: as a line of text, or as LaTeX. Both write log x / log 2 as log₂ x."""

import re
from typing import Any

import sympy
from sympy.printing.latex import LatexPrinter
from sympy.printing.pretty.pretty_symbology import greek_unicode
from sympy.printing.str import StrPrinter

from foldproof.display import escapes
from foldproof.numbers.symbolic import as_sympy

_LOG2 = sympy.Function("log2")
_WORDS = greek_unicode | {
    "-": "−",
    "sqrt": "√",
    "log2": "log₂",
    "Max": "max",
    "Min": "min",
    "oo": "∞",
}
_RELATIONS = {"==": "=", "!=": "≠", "<=": "≤", ">=": "≥"}
_BRACKETED = r"\((?:[^()]|\([^()]*\))+\)"
_POWER = rf"\^(?:{_BRACKETED}|{{[^{{}}]+}}|⌊[^⌊⌋]+⌋|⌈[^⌈⌉]+⌉|⊥|[−⊗-]?(?:\d+\.\d+|\w+\b(?!\()))"
_INDEX = rf"(?<=[^\W\d])(?<![^\W\d]{{2}})_(?:{_BRACKETED}|[a-z0-9](?![A-Za-z0-9_]))"
_MINUS = r"(?<= )-(?= )|(?<![^ (\[|⌊⌈])-(?=[\w(√⌊⌈|])"
_GREEK = rf"\b(?:{'|'.join(greek_unicode)})(?= =)"
_OPTION = r"(?<!\S)--[a-z][a-z-]*"
_IN_PROSE = re.compile(f"({_POWER}|{_INDEX}|{_OPTION}|{_MINUS}|{_GREEK})")
_LONG = 40
"""Mathematics in a cell of LaTeX cannot be broken, so a longer formula is set as text."""
_UNFIT = r"\\(begin|binom|substack|mathbb|ii+nt)|\^\{[^{}]*\\frac|\\frac.*\\left|\\left.*\\frac"
"""So is one that needs amsmath, or whose fractions would be too small or too tall for a line."""


def text(formula: Any) -> str:
    """A formula on one line.

    >>> R, delta = sympy.symbols("R delta")
    >>> text(sympy.ceiling(sympy.log(R / delta, 2)))
    '⌈log₂(R/δ)⌉'
    """
    line = _Text().doprint(_with_log2(formula)).replace("**", "^").replace("*", "·")
    line = re.sub(r"\b\w+\b", lambda word: _WORDS.get(word[0], word[0]), line)
    return re.sub(r"√\((\w)\)", r"√\1", line)


def latex(formula: Any) -> str:
    """A formula in LaTeX, for amsmath, without dollar signs."""
    formula = _with_log2(formula)
    # Side by side, R and slope would read as one name.
    has_word = any(_is_word(x.name) for x in formula.atoms(sympy.Symbol))
    line = str(_Latex({"mul_symbol": "dot" if has_word else None}).doprint(formula))
    return line.replace(r"\operatorname{log}_{2}", r"\log_{2}")


def formula(formula: Any) -> str:
    """The `text` of a formula, as a string that tables and pages know how to typeset.

    It is set on the line, like the formulas in a sentence, so it is as legible and can break.
    """
    line = prose(text(formula))
    math = latex(formula)
    if len(line) <= _LONG and not re.search(_UNFIT, math):
        return escapes.typeset(line, **line.markup | {"latex": f"${math}$"})
    slanted = re.sub(
        r"(?<![\\A-Za-z])[A-Za-z](?![A-Za-z])", r"\\textit{\g<0>}", line.markup["latex"]
    )
    breakable = slanted.replace(r"{\cdot}", r"{\cdot}\allowbreak{}")
    return escapes.typeset(line, **line.markup | {"latex": breakable})


def prose(text: str) -> escapes.Typeset:
    """The same text, to be typeset with its powers and indices, and `delta =` as δ =.

    >>> escapes.html(prose("2^(n−1) at delta = 1"))
    '2<sup>n−1</sup> at δ = 1'
    """
    if isinstance(text, escapes.Typeset):
        return escapes.joined(map(prose, text.parts)) if text.parts else text
    parts = _IN_PROSE.split(text)
    parts[1::2] = map(_marked_up, parts[1::2])
    return escapes.joined(parts)


def _is_word(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z]{2,}", name)) and name not in greek_unicode


def _marked_up(text: str) -> str:
    """A sign's name, an option such as --seed, a power such as ^(n − 1), or an index such as _i."""
    if sign := _WORDS.get(text):
        return escapes.typeset(text, html=sign, latex=escapes.latex(sign), markdown=sign)
    if text.startswith("--"):
        return escapes.typeset(text, html=f'<span style="white-space:nowrap">{text}</span>')
    tag, command = ("sup", "textsuperscript") if text[0] == "^" else ("sub", "textsubscript")
    inner = prose(text[2:-1] if text[1] in "({" else text[1:]).markup
    tagged = {format: f"<{tag}>{inner[format]}</{tag}>" for format in ("html", "markdown")}
    return escapes.typeset(text, latex=rf"\{command}{{{inner['latex']}}}", **tagged)


def _with_log2(formula: Any) -> Any:
    two = sympy.log(2)

    def bases(product: Any) -> list[Any]:
        return [factor.as_base_exp()[0] for factor in sympy.Mul.make_args(product)]

    def rebased(product: Any) -> Any:
        logs = (x for x in bases(product) if isinstance(x, sympy.log) and x != two)
        shorter = product.xreplace({x: _LOG2(x.args[0]) * two for x in logs})
        return product if two in bases(shorter) else shorter

    return as_sympy(formula).replace(lambda e: e.is_Mul and two in bases(e), rebased)


class _Text(StrPrinter):
    def _print_floor(self, e: Any) -> str:
        return f"⌊{self._print(e.args[0])}⌋"

    def _print_ceiling(self, e: Any) -> str:
        return f"⌈{self._print(e.args[0])}⌉"

    def _print_Abs(self, e: Any) -> str:
        return f"|{self._print(e.args[0])}|"

    def _print_Mod(self, e: Any) -> str:
        return f"mod({self.stringify(e.args, ', ')})"

    def _print_Dummy(self, e: Any) -> str:
        return e.name

    def _print_Relational(self, e: Any) -> str:
        return self.stringify(e.args, f" {_RELATIONS.get(e.rel_op, e.rel_op)} ")

    def _print_And(self, e: Any) -> str:
        return " and ".join(
            f"({self._print(x)})" if isinstance(x, sympy.Or) else self._print(x) for x in e.args
        )

    def _print_Or(self, e: Any) -> str:
        return self.stringify(e.args, " or ")

    def _print_Not(self, e: Any) -> str:
        return f"not ({self._print(e.args[0])})"

    def _print_Sum(self, e: Any) -> str:
        ranges = ("{} = {} … {}".format(*map(self._print, limit)) for limit in e.limits)
        return f"Σ({self._print(e.function)}, {', '.join(ranges)})"

    def _print_Piecewise(self, e: Any) -> str:
        cases = (
            f"else {self._print(x)}" if when is sympy.true else self.stringify((x, when), " if ")
            for x, when in e.args
        )
        return f"({', '.join(cases)})"


class _Latex(LatexPrinter):
    def _print_Symbol(self, e: Any, style: str = "plain") -> str:
        if _is_word(e.name):
            return rf"\mathit{{{e.name}}}"
        # SymPy would copy any name into the LaTeX as it is.
        if re.fullmatch(r"[A-Za-z]\w*", e.name, re.ASCII) or e.name.lstrip("\\") in greek_unicode:
            return super()._print_Symbol(e, style)
        return rf"\mbox{{{escapes.latex(e.name)}}}"
