"""The sources that come with foldproof: the SOURCE of each module in `foldproof.sources`.

They are found by name when first asked for, so the engine imports no paper.
"""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from foldproof.claims.stating.source import Source, by_id

_PACKAGE = "foldproof.sources"


@cache
def _discovered() -> tuple[Source, ...]:
    names = [module.name for module in iter_modules(import_module(_PACKAGE).__path__)]
    found = [import_module(f"{_PACKAGE}.{name}").SOURCE for name in names if name[0] != "_"]
    return tuple(sorted(found, key=lambda source: (not source.default, not source.main, source.id)))


def all_sources() -> dict[str, Source]:
    """The built-in sources by id, with those that a plain `check` covers first."""
    return by_id(_discovered())


def built_in() -> dict[str, Any]:
    """Every built-in source and claim, by id."""
    return by_id(item for source in _discovered() for item in (source, *source.claims))
