"""Make any text stay text in HTML, Markdown, LaTeX and a spreadsheet."""

import re
import unicodedata
from collections.abc import Iterable
from html import escape
from typing import Any


class Typeset(str):
    """Plain text that carries its own markup for some formats: a formula, say, or a link."""

    markup: dict[str, str]
    parts: tuple[str, ...] = ()
    """What it was `joined` from."""


def typeset(text: str, **markup: str) -> Typeset:
    """`text`, to be written as the given `html`, `latex` or `markdown`, which are not escaped."""
    result = Typeset(text)
    result.markup = markup
    return result


def joined(parts: Iterable[str], separator: str = "") -> Typeset:
    """Like `separator.join(parts)`, but each part keeps its markup."""
    pieces = tuple(piece for part in parts for piece in (separator, part))[1:]
    writers = {"html": html, "latex": latex, "markdown": _inline}
    result = typeset("".join(pieces), **{k: "".join(map(f, pieces)) for k, f in writers.items()})
    result.parts = pieces
    return result


def _markup(text: str, format: str) -> str | None:
    return text.markup.get(format) if isinstance(text, Typeset) else None


def _spaced(text: str) -> str:
    shown = text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
    return re.sub(" +", " ", str(shown))


def one_line(text: str) -> str:
    """The text with each run of line breaks, control codes and spaces as one space."""
    return _spaced(text).strip()


def html(text: str) -> str:
    """Text for an element of a page."""
    return _markup(text, "html") or escape(_spaced(text))


def markdown(text: str) -> str:
    r"""Text for a paragraph or a table cell.

    >>> print(markdown("|r|*2 <b>"))
    \|r\|\*2 \<b\>
    """
    # At the start of a line these would open a heading or a list.
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=#|[-+](?:[ -]|$)))", r"\1\\", _inline(text).strip())


def _inline(text: str) -> str:
    return _markup(text, "markdown") or re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", _spaced(text))


def spreadsheet(value: Any) -> Any:
    """A CSV field. Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    if not isinstance(value, str):
        return value
    text = one_line(value)
    # A sign alone, a number and a fraction call nothing.
    is_harmless = re.fullmatch(r"=|-[\d.]+(e[-+]?\d+|/\d+)?", text)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) and not is_harmless else text


_MATH = {
    "<": "<", ">": ">", "|": "|", "‖": r"\|", "≤": r"\le", "≥": r"\ge", "≠": r"\ne", "−": "-",
    "≈": r"\approx", "±": r"\pm", "×": r"\times", "·": r"\cdot", "√": r"\surd", "∞": r"\infty",
    "∈": r"\in", "→": r"\to", "↦": r"\mapsto", "⊗": r"\otimes", "∘": r"\circ", "ℓ": r"\ell",
    "⌈": r"\lceil", "⌉": r"\rceil", "⌊": r"\lfloor", "⌋": r"\rfloor", "†": r"\dagger",
    "‡": r"\ddagger", "ℝ": r"\mathbf{R}", "ε": r"\varepsilon", "λ": r"\lambda", "Λ": r"\Lambda",
    "÷": r"\div", "⟨": r"\langle", "⟩": r"\rangle", "∫": r"\int", "∂": r"\partial", "′": "'",
    "∇": r"\nabla", "∑": r"\Sigma", "⊂": r"\subset", "⇒": r"\Rightarrow", "ϵ": r"\epsilon",
    "⋯": r"\cdots",
}  # fmt: skip
_MATH |= {x: "\\" + unicodedata.name(x).split()[-1].lower() for x in "αβγδζηθικμνξπρστυφχψω"}
_MATH |= {x: "\\" + unicodedata.name(x).split()[-1].title() for x in "ΓΔΘΞΠΣΦΨΩ"}
_LATEX = (
    {sign: f"\\ensuremath{{{command}}}" for sign, command in _MATH.items()}
    | {sign: "\\" + sign for sign in "#$%&_{}"}
    # After \\ or a rule, these would be read as its options.
    | {"[": "{[}", "]": "{]}", "*": "{*}"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {'"': "''", "`": "{`}", "‘": "{`}", "’": "'", "“": "``", "”": "''", "…": r"\ldots{}"}
    | {"–": r"\textendash{}", "—": r"\textemdash{}", "ß": r"\ss{}", "ø": r"\o{}", "ł": r"\l{}"}
)
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))
_SCRIPTS = {"<super>": r"\textsuperscript", "<sub>": r"\textsubscript"}


def latex(text: str) -> str:
    r"""ASCII that pdflatex typesets with no package. A sign that it lacks is shown by its code.

    >>> print(latex("δ ≤ 5% of r², 中"))
    \ensuremath{\delta} \ensuremath{\le} 5\% of r\textsuperscript{2}, (U+4E2D)
    """
    signs = unicodedata.normalize("NFC", _spaced(text)).replace("ℝ^d", "ℝᵈ")
    return _markup(text, "latex") or re.sub("-(?=-)", "-{}", "".join(map(_latex_sign, signs)))


def _latex_sign(sign: str) -> str:
    if sign in _LATEX or sign.isascii():
        return _LATEX.get(sign, sign)
    tag, letters = (
        unicodedata.decomposition(sign).partition(" ")[0],
        unicodedata.normalize("NFKD", sign),
    )
    if tag == "<fraction>":
        return f"({letters.replace('⁄', '/')})"
    if tag in _SCRIPTS:
        return f"{_SCRIPTS[tag]}{{{latex(letters)}}}"
    if (
        len(letters) == 2
        and letters[0].isascii()
        and letters[0].isalpha()
        and letters[1] in _ACCENTS
    ):
        return f"\\{_ACCENTS[letters[1]]}{{{letters[0]}}}"
    return f"(U+{ord(sign):04X})"
