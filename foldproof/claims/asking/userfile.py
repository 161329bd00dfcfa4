"""Read the claims in a user's Python file. That runs the file, as `python FILE` would."""

from __future__ import annotations

import sys
from pathlib import Path
from types import ModuleType

from foldproof.claims.stating.claim import MADE, Claim
from foldproof.claims.stating.origin import Origin
from foldproof.claims.stating.source import by_id
from foldproof.errors import InputError

_NEIGHBOURS: set[str] = set()
"""The modules that the last file imported from its own folder."""


def load(path: str) -> dict[str, Claim]:
    """The claims that the file makes, or imports into its variables, by id."""
    try:
        source = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; give a claim's .py file") from None
    module = ModuleType("foldproof_claim_file")
    module.__file__ = path
    sys.modules[module.__name__] = module  # dataclasses look their module up there
    # Its builders may import its neighbours, now or later. Another file's may have the same names.
    folder = Path(path).resolve().parent
    sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
    while _NEIGHBOURS:
        sys.modules.pop(_NEIGHBOURS.pop(), None)
    before = set(sys.modules)
    # Importing would cache bytecode, and could miss an edit made within the same second.
    made: list[Claim] = []
    token = MADE.set(made)
    try:
        with Origin(path).blamed():
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    finally:
        MADE.reset(token)
        _NEIGHBOURS.update(name for name in set(sys.modules) - before if _lies_in(folder, name))
    # One whose variable was used again, as in a loop, must not pass for having been checked.
    found = [
        x for x in made if x.origin.statement and x.origin.statement[0] == Path(path).resolve()
    ]
    for held in vars(module).values():
        found += held if isinstance(held, list | tuple) else [held]
    claims = by_id((x for x in found if isinstance(x, Claim)), f"{path} has")
    if not claims:
        raise InputError(f"{path} states no claim; assign one, as in claim = foldproof.Claim(...)")
    return claims


def _lies_in(folder: Path, name: str) -> bool:
    top = name.partition(".")[0]
    file = Path(getattr(sys.modules[name], "__file__", None) or "")
    return top != "foldproof" and (file == folder / f"{top}.py" or folder / top in file.parents)
