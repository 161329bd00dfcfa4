"""Write a file whole or not at all, and name the file in whatever goes wrong with it."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from foldproof.errors import InputError

AnyPath = str | os.PathLike[str]


def check_output(path: AnyPath) -> None:
    """Refuse a path that cannot become a file. Call it before long work."""
    final = os.path.realpath(path)  # unlike Path's methods, these never raise
    if os.path.isdir(final):
        raise InputError(f"cannot write {str(path) or '.'}: it is a directory; name a file")
    if os.path.exists(final) and not os.path.isfile(final):
        raise InputError(f"cannot write {path}: it is a device or a pipe; name a file")
    if not os.path.isdir(folder := os.path.dirname(final)):
        raise InputError(f"cannot write {path}: there is no folder {folder}; make it first")
    _try_writing(folder, path)


def check_folder(path: AnyPath) -> None:
    """Refuse a path that cannot become a folder to write in, and make nothing."""
    nearest = os.path.realpath(path)
    while not os.path.exists(nearest):
        nearest = os.path.dirname(nearest)
    if not os.path.isdir(nearest):
        raise InputError(f"cannot make the folder {path}: {nearest} is a file; name another")
    _try_writing(nearest, path)


def _try_writing(folder: str, path: AnyPath) -> None:
    """Only an attempt shows a disk that is read-only, or a name that is too long."""
    try:
        with tempfile.TemporaryFile(dir=folder), suppress(FileNotFoundError):
            os.stat(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; name another place") from error


def make_folder(path: AnyPath) -> Path:
    """The folder, made with its parents if it is missing."""
    check_folder(path)
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot make the folder {path}: {error.strerror}; name another"
        ) from error
    return Path(path)


@contextmanager
def replacing(path: AnyPath) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` once the block has ended without an error.

    It keeps the permissions of the file that it replaces.
    """
    check_output(path)
    final = Path(os.path.realpath(path))
    draft = final.parent / f".foldproof-{uuid.uuid4().hex}.part"
    try:
        # The draft of a private file is private from its first moment.
        mode = 0o600 if final.exists() else 0o666
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            yield file
        if final.exists():
            shutil.copymode(final, draft)
        draft.replace(final)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        if draft.exists():
            draft.unlink()


def write_text(path: AnyPath, text: str) -> None:
    """Write a file in UTF-8, whole or not at all."""
    with replacing(path) as file:
        file.write(text.encode())


@contextmanager
def reading(path: AnyPath) -> Iterator[Path]:
    """Check that `path` is a file, and name it in any InputError or OSError of the block."""
    try:
        if not Path(path).is_file():
            raise InputError("there is no such file; check the path")
        yield Path(path)
    except InputError as error:
        raise type(error)(f"cannot read {path}: {' '.join(str(error).split())}") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
