"""Run the instances that a VNN-COMP benchmark lists in its `instances.csv`."""

from __future__ import annotations

import csv
import io
import os
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from foldproof.arguments import Real, read_seconds
from foldproof.display.formats import as_csv
from foldproof.errors import InputError
from foldproof.files import AnyPath, make_folder, reading, write_text
from foldproof.network import load
from foldproof.network.storage import SUFFIXES
from foldproof.properties.answers import Verification
from foldproof.properties.verifier import verify

_DEFAULT_SECONDS = 60.0
_COLUMNS = "network", "property", "answer", "seconds"
_NAMED = re.compile(r"""\[\(\s*(['"])\w+\1\s*,\s*(['"])([^'"]+)\2\s*\)\]""")
"""A list for version 2 may give its network as [('f', 'onnx/f.onnx')]."""


@dataclass(frozen=True)
class InstanceResult:
    """One row of a list of instances, with its paths as they are written there."""

    network: str
    property: str
    answer: str
    """That of the verification, or "error" if a file was refused."""
    seconds: float
    verification: Verification | None
    error: str | None

    def as_dict(self) -> dict[str, Any]:
        found = self.verification.as_dict() if self.verification else {"error": self.error}
        row = {"network": self.network, "property": self.property, "answer": self.answer}
        return row | found | {"seconds": round(self.seconds, 3)}


def verify_instances(
    path: AnyPath,
    *,
    time_limit: Real | None = None,
    folder: AnyPath | None = None,
    progress: Callable[[InstanceResult, int, int], None] | None = None,
) -> list[InstanceResult]:
    """Verify each row of network, property and timeout. Paths are relative to the list.

    `time_limit` replaces the timeouts. `folder` gets the result files 1.result, 2.result, ... and
    the table results.csv. `progress` is called with each result, how many are done, and the total.
    """
    time_limit = None if time_limit is None else read_seconds(time_limit)
    with reading(path) as file:
        rows, root = _rows(file), file.parent
    out, loaded = None if folder is None else make_folder(folder), lru_cache(1)(load)
    # Reading a network can take longer than its proofs, so its instances run one after another.
    firsts = {network: number for number, (network, _, _) in reversed([*enumerate(rows)])}
    results: dict[int, InstanceResult] = {}
    for number in sorted(range(len(rows)), key=lambda n: firsts[rows[n][0]]):
        network, wanted, seconds = rows[number]
        start, found, error = time.monotonic(), None, None
        try:
            net = loaded(_stored(root / network))
            found = verify(net, _stored(root / wanted), time_limit=time_limit or seconds)
        except InputError as refusal:
            error = str(refusal)
        answer, took = found.answer if found else "error", time.monotonic() - start
        results[number] = InstanceResult(network, wanted, answer, took, found, error)
        if out:
            write_text(out / f"{number + 1}.result", found.as_result() if found else "error\n")
        if progress:
            progress(results[number], len(results), len(rows))
    ordered = [results[number] for number in range(len(rows))]
    if out:
        table = ({name: row[name] for name in _COLUMNS} for row in (x.as_dict() for x in ordered))
        write_text(out / "results.csv", as_csv(table))
    return ordered


def _rows(path: Path) -> list[tuple[str, str, float]]:
    rows: list[tuple[str, str, float]] = []
    try:
        reader = csv.reader(io.StringIO(path.read_text("utf-8-sig")), skipinitialspace=True)
        lines = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except (UnicodeError, csv.Error):
        raise InputError("it is not CSV in UTF-8; save it as that") from None
    lines = [(line, cells) for line, cells in lines if any(cells) and cells[0][:1] != "#"]
    timed = True
    for line, cells in lines:
        network, wanted, seconds = [*cells, "", ""][:3]
        network = named[3] if (named := _NAMED.fullmatch(network)) else network
        if line == lines[0][0] and wanted and "." not in network + wanted:  # a header
            timed = "time" in seconds.lower()
            continue
        if not (wanted and network.lower().endswith(SUFFIXES)):
            raise InputError(f"line {line}: write a row as onnx/net.onnx,vnnlib/prop.vnnlib,60")
        try:
            limit = read_seconds(seconds) if seconds and timed else _DEFAULT_SECONDS
        except InputError as error:
            raise InputError(f"line {line}: {error}") from None
        rows.append((network, wanted, limit))
    if not rows:
        raise InputError("it lists no instance; give rows of network, property and timeout")
    return rows


def _stored(path: Path) -> Path:
    """The competition's lists name files that its repositories hold gzipped."""
    packed = Path(f"{path}.gz")
    return packed if not os.path.exists(path) and os.path.exists(packed) else path
