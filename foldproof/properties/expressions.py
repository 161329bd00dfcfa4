"""Read the nested lists in which VNN-LIB is written, and keep the line of each."""

from __future__ import annotations

import gzip
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from foldproof.errors import InputError, TooLargeError

MAX_BYTES = 2**24
MAX_DEPTH = 200

# A word may end in indices, as X[0, 1] does.
_TOKEN = re.compile(r';[^\n]*|"[^"\n]*"|[^\s()";\[]+(?:\[[^][()\n]*\])?|\[[^][()\n]*\]|\S|\n')


class Expression(NamedTuple):
    """A list, or a word, which has no `parts`."""

    line: int
    word: str = ""
    parts: tuple[Expression, ...] = ()

    @property
    def head(self) -> str:
        return self.parts[0].word if self.parts else ""

    def __str__(self) -> str:
        text = self.word or f"({self.head} ...)"
        return repr(text if len(text) < 60 else f"{text[:57]}...")

    def refusal(self, why: str, kind: type[InputError] = InputError) -> InputError:
        return kind(f"line {self.line}: {why}")


def expressions(path: Path) -> Iterator[Expression]:
    """The outermost lists of a file, which may be gzipped."""
    stack: list[tuple[int, list[Expression]]] = []
    line = 1
    for match in _TOKEN.finditer(_text(path)):
        token = match[0]
        if token == "\n":
            line += 1
        elif token == "(":
            stack.append((line, []))
            if len(stack) > MAX_DEPTH:
                raise TooLargeError(f"line {line}: over {MAX_DEPTH} brackets are open; nest less")
        elif token[0] == ";":
            continue
        elif not stack:
            stray = Expression(line, token)
            raise stray.refusal(f"{stray} is outside all brackets; a comment starts with ';'")
        elif token == ")":
            start, parts = stack.pop()
            if stack:
                stack[-1][1].append(Expression(start, "", tuple(parts)))
            else:
                yield Expression(start, "", tuple(parts))
        else:
            stack[-1][1].append(Expression(line, token))
    if stack:
        raise InputError(f"line {stack[0][0]}: this '(' is never closed; is the file cut short?")


def _text(path: Path) -> str:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        # Only a comment may hold other letters than ASCII, so its encoding does not matter.
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_BYTES + 1)
    except (EOFError, zlib.error) as error:
        raise InputError(f"it is damaged ({error}); compress it again") from None
    if "\0" in text:
        raise InputError("it is not UTF-8 text; save it as that, and end a gzipped name in .gz")
    if len(text) > MAX_BYTES:
        raise TooLargeError(f"it holds over {MAX_BYTES // 2**20} MiB; split the property")
    return text
