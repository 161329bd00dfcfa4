"""Read the claims in a user's Python file. That runs the file, as `python FILE` would."""

from __future__ import annotations

from pathlib import Path
from types import ModuleType

from foldproof.claims.stating.claim import MADE, Claim
from foldproof.claims.stating.origin import IMPORTS, Imports, Origin
from foldproof.claims.stating.source import by_id
from foldproof.errors import InputError


def load(path: str) -> dict[str, Claim]:
    """The claims that the file makes, or imports into its variables, by id."""
    try:
        source = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; give a claim's .py file") from None
    module = ModuleType("foldproof_claim_file")
    module.__file__ = path
    # Dataclasses look their module up among the imports.
    imports = Imports(Path(path).resolve().parent, {module.__name__: module})
    made: list[Claim] = []
    tokens = MADE.set(made), IMPORTS.set(imports)
    try:
        # Importing would cache bytecode, and could miss an edit made within the same second.
        with Origin(path, imports=imports).blamed():
            exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    finally:
        MADE.reset(tokens[0])
        IMPORTS.reset(tokens[1])
    # One whose variable was used again, as in a loop, must not pass for having been checked.
    found = [
        x for x in made if x.origin.statement and x.origin.statement[0] == Path(path).resolve()
    ]
    for held in vars(module).values():
        found += held if isinstance(held, list | tuple) else [held]
    found = [x for x in found if isinstance(x, Claim)]
    twins = {x.stored for x in found}
    claims = by_id((x for x in found if x not in twins), f"{path} has")
    if not claims:
        raise InputError(f"{path} states no claim; assign one, as in claim = foldproof.Claim(...)")
    return claims
