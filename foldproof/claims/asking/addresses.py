"""How claims are named on the command line: find those that are asked for, and write a replay."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache
from typing import Any

from foldproof.certificates.certificate import point_text
from foldproof.claims.asking import catalogue, userfile
from foldproof.claims.asking.grid import Grid
from foldproof.claims.stating.claim import Claim
from foldproof.claims.stating.source import Argument, Source, by_id
from foldproof.errors import InputError

_MAX_PRINTED = 1024
"""The most coordinates that a replay command holds; without them it searches again."""


@dataclass(frozen=True, eq=False)
class Request:
    """A claim that was asked for."""

    claim: Claim | Argument
    file: str | None = None
    """FILE.py or FILE.py:ID, if it was loaded from a file."""
    named: bool = True
    """Whether it was asked for by itself, not as part of a source."""
    takes_grid: bool = True
    """A whole source lets only its main claims take other values; a finding keeps its witness."""

    @property
    def is_built_in(self) -> bool:
        # Loading the sources takes a moment, which a user's own file need not wait for.
        known = None if self.file else catalogue.built_in().get(self.claim.id)
        return self.claim in (known, getattr(known, "stored", None))

    def under(self, grid: Grid, at: Sequence[Any] | None) -> Request:
        """Values or an input that a caller sets go to the claim's `stored` twin, if any."""
        stored = getattr(self.claim, "stored", None)
        if not (stored and self.takes_grid and (at or grid.of(stored))):
            return self
        takes_all = {*grid.unused(stored)} <= {*grid.unused(self.claim)}
        return replace(self, claim=stored) if takes_all else self

    def replay(self, values: Mapping[str, Any], point: Sequence[Any] | None = None) -> str | None:
        """The command that checks the claim at these values, if a shell can name them."""
        claim = self.claim
        script = isinstance(claim, Claim) and claim.origin.script
        address = self.file or (claim.id if self.is_built_in else script and f"{script}:{claim.id}")
        if not address:
            return None
        words = ["foldproof", "check", f"./{address}" if address[0] == "-" else address]
        for axis in claim.settable:
            # Nothing need be said of an option that is left out.
            if axis.name in values and not (values[axis.name] is None and axis.is_left_out):
                if (text := axis.spelling(values[axis.name])) is None:
                    return None
                # A folder's name may hold commas, at which --set would split it.
                folder = axis.name == "data_dir" and isinstance(claim, Argument)
                words += [f"--data-dir={text}"] if folder else ["--set", f"{axis.name}={text}"]
        if point and len(point) <= _MAX_PRINTED:
            words.append(f"--at={point_text(tuple(point))}")
        return shlex.join(words)


def requests(asked: Iterable[Any]) -> list[Request]:
    """Each claim once, in the order asked for. Two different claims may not share an id."""
    load = cache(userfile.load)
    found: dict[Any, Request] = {}
    for request in (request for given in asked for request in _find(given, load)):
        claim = request.claim
        # A file that is both named and imported by another makes its claims twice.
        made = claim.origin.statement if request.file and isinstance(claim, Claim) else id(claim)
        if (claim.id, made) not in found or request.named > found[claim.id, made].named:
            found[claim.id, made] = request
    by_id(request.claim for request in found.values())
    return list(found.values())


def _find(given: Any, load: Any) -> Iterator[Request]:
    if isinstance(given, Claim | Argument):
        yield Request(given)
    elif isinstance(given, Source):
        main = given.main if given.main or given.default else [x.id for x in given.claims]
        yield from (Request(claim, None, False, claim.id in main) for claim in given.claims)
    elif not isinstance(given, str | os.PathLike):
        raise InputError(f"{type(given).__name__} is no claim; give a Claim, an id or a .py file")
    elif file := re.fullmatch(r"(?is)(.*?\.py)(?::(\S+))?", os.fspath(given)):
        path, wanted = file.groups()
        known = load(path)
        for claim in [_known(wanted, known)] if wanted else known.values():
            yield Request(claim, path if len(known) == 1 else f"{path}:{claim.id}")
    else:
        yield from _find(_known(os.fspath(given), catalogue.built_in()), load)


def _known(name: str, known: Mapping[str, Any]) -> Any:
    if name not in known:
        close = get_close_matches(name, known, cutoff=0.5) or list(known)[:8]
        raise InputError(f"unknown claim {name!r}; try {', '.join(close)}, or a .py file")
    return known[name]
