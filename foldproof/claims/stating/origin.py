"""Where a claim was written, so that a fault in it is one line that points into its file."""

from __future__ import annotations

import ast
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from foldproof.errors import InputError


class Imports:
    """What a user's file imports from its folder. Python sees that only while the file's code runs.

    A builder may import a neighbour late, and another file's neighbours may have the same names.
    """

    def __init__(self, folder: Path, modules: dict[str, ModuleType]) -> None:
        self.folder, self.modules, self.path = folder, modules, [str(folder), *sys.path]

    @contextmanager
    def shown(self) -> Iterator[None]:
        path, before = sys.path, set(sys.modules)
        sys.path = self.path
        sys.modules.update({n: x for n, x in self.modules.items() if n not in before})
        try:
            yield
        finally:
            self.path, sys.path = sys.path, path
            for name in filter(self._is_own, sys.modules.keys() - before):
                self.modules[name] = sys.modules.pop(name)

    def _is_own(self, name: str) -> bool:
        top = name.partition(".")[0]
        file = Path(getattr(sys.modules[name], "__file__", None) or self.folder / name)
        near = (self.folder / top).is_dir() and self.folder / top in (file, *file.parents)
        near = near or file == self.folder / f"{top}.py"
        return name in self.modules or (near and top != "foldproof")


IMPORTS: ContextVar[Imports] = ContextVar("imports")
"""Those of the file that is being loaded."""


@dataclass(frozen=True)
class Origin:
    """Where a claim was written."""

    file: str
    line: int | None = None
    statement: tuple[Path, int] | None = None
    """The file and line of the top-level statement that was running, perhaps through a helper."""
    imports: Imports | None = None

    @classmethod
    def of_caller(cls) -> Origin:
        """The line that is calling Claim(...), past the frames that dataclasses put between."""
        frame = sys._getframe(2)
        while frame.f_globals.get("__name__") == "dataclasses" and frame.f_back:
            frame = frame.f_back
        top = frame
        while top.f_code.co_name != "<module>" and top.f_back:
            top = top.f_back
        statement = Path(top.f_code.co_filename).resolve(), top.f_lineno
        imports = IMPORTS.get(None)
        near = imports and statement[0].is_relative_to(imports.folder)
        return cls(frame.f_code.co_filename, frame.f_lineno, statement, imports if near else None)

    @property
    def script(self) -> str | None:
        """The file, if loading it makes the claim again: not one made in a test or under an if."""
        path, line = self.statement or (Path(), 0)
        if path != Path(self.file).resolve() or path.suffix != ".py" or not path.is_file():
            return None
        guards = [x for x in ast.parse(path.read_bytes()).body if isinstance(x, ast.If)]
        return None if any(x.lineno <= line <= (x.end_lineno or 0) for x in guards) else self.file

    @contextmanager
    def blamed(self, context: str = "") -> Iterator[None]:
        """Run the user's code, and turn what it raises into an InputError with the user's line.

        That includes SystemExit: `sys.exit()` in a builder must not end a check with status 0.
        """
        try:
            with self.imports.shown() if self.imports else nullcontext():
                yield
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            line = next((f.lineno for f in reversed(frames) if f.filename == self.file), self.line)
            cause = str(error)
            if isinstance(error, SyntaxError) and error.filename == self.file:
                line, cause = error.lineno, error.msg
            if not isinstance(error, InputError):
                cause = f"{type(error).__name__}: {cause}".removesuffix(": ")
            where = f"{self.file}, line {line}" if line else self.file
            raise InputError(" ".join(f"{where}{context}: {cause}".split())) from error
