"""Our own file formats: zips of plain NumPy arrays, with a version and with no pickle.

`numpy.load` takes memory for whatever shape a header states. This reader first checks the shape
against the bytes that are there.
"""

import math
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from tokenize import TokenError
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from foldproof.errors import InputError, TooLargeError
from foldproof.files.paths import AnyPath, reading, replacing

_HEADER = 256
"""Room for the header of one array, in bytes."""
_DAMAGE = (
    BadZipFile, zlib.error, EOFError, RuntimeError, SyntaxError, TokenError,
    ValueError, TypeError, LookupError,
)  # fmt: skip


@dataclass(frozen=True)
class Archive:
    """An open file of arrays."""

    _zip: ZipFile
    version: int = 0

    def __contains__(self, name: str) -> bool:
        return f"{name}.npy" in self._zip.namelist()

    def array(
        self, name: str, kind: str, shape: tuple[int | None, ...] | None = None
    ) -> NDArray[Any]:
        """A read-only array of integers ("i") or floats ("f") of 4 or 8 bytes, or of text ("S").

        If `shape` is given the array must have it, where None stands for any length.
        """
        require(name in self, f"'{name}' is missing")
        member = self._zip.getinfo(f"{name}.npy")
        # Python unpacks the other methods without a bound on the output.
        require(member.compress_type in (ZIP_STORED, ZIP_DEFLATED), "unknown compression")
        with self._zip.open(member) as file:
            require(npy.read_magic(file) == (1, 0), f"'{name}' has an unknown header")
            found, by_columns, dtype = npy.read_array_header_1_0(file)
            known = dtype.kind == kind and (kind == "S" or dtype.itemsize in (4, 8))
            require(known, f"'{name}' has type {dtype}")
            fits = shape is None or (
                len(shape) == len(found)
                and all(n in (None, m) for n, m in zip(shape, found, strict=True))
            )
            require(fits, f"'{name}' has shape {found}")
            length = math.prod(found) * dtype.itemsize
            require(file.tell() + length == member.file_size, f"'{name}' does not fill its shape")
            flat = np.frombuffer(file.read(length), dtype)
        return flat.reshape(found, order="F" if by_columns else "C")


@dataclass(frozen=True)
class ArchiveFormat:
    """One kind of archive. Its versions count from 1, and every release reads all earlier ones."""

    mark: str
    """The name of the array that holds the version. It tells this kind from other `.npz` files."""
    newest: int
    max_bytes: int
    """The limit on the unpacked arrays. It binds the writer too, so every saved file opens."""
    holds: str
    """What is in such a file, as a message names it."""
    way_out: str
    """Advice for someone who gives another kind of file."""

    def write(self, path: AnyPath, arrays: Mapping[str, Any], version: int = 1) -> None:
        """Write the arrays, whole or not at all."""
        marked: dict[str, Any] = {self.mark: np.array(version, "<i8"), **arrays}
        self._check_size(sum(array.nbytes + _HEADER for array in marked.values()))
        with replacing(path) as file:
            np.savez_compressed(file, **marked)

    @contextmanager
    def open(self, path: AnyPath) -> Iterator[Archive]:
        """Open a file. A ValueError, TypeError or LookupError in the block counts as damage."""
        with reading(path) as file:
            self._check_size(math.ceil(file.stat().st_size / 2))  # before its index is read
            try:
                with ZipFile(file) as zipped:
                    self._check_size(sum(member.file_size for member in zipped.infolist()))
                    names, archive = zipped.namelist(), Archive(zipped)
                    require(len(set(names)) == len(names), "two arrays have one name")
                    yield Archive(zipped, self._version(archive))
            except InputError:
                raise
            except _DAMAGE as error:
                raise InputError(
                    f"it is truncated, damaged or not an .npz file ({error}); copy or save it again"
                ) from None

    def _check_size(self, size: int) -> None:
        if size > self.max_bytes:
            raise TooLargeError(
                f"its unpacked bytes are past the limit of {self.max_bytes:,}; "
                f"use a smaller {self.holds}"
            )

    def _version(self, archive: Archive) -> int:
        if self.mark not in archive:
            raise InputError(f"it is not a {self.holds}; {self.way_out}")
        if not 1 <= (version := int(archive.array(self.mark, "i", ()))) <= self.newest:
            raise InputError(
                f"it has format version {version} and this release reads up to {self.newest}; "
                "upgrade foldproof"
            )
        return version


def require(holds: Any, otherwise: str) -> None:
    """Refuse a file as damaged unless something holds of it."""
    if not holds:
        raise InputError(f"it is damaged ({otherwise}); copy or save it again")
