"""Save and load networks. The suffix of the path chooses the format."""

import gzip
import hashlib
from pathlib import Path

from foldproof.errors import InputError, require_extra
from foldproof.files import AnyPath, reading, replacing
from foldproof.network import npz
from foldproof.network.core import Network
from foldproof.network.source import SourceFile

SUFFIXES = (".npz", ".onnx", ".onnx.gz")


def save(network: Network, path: AnyPath) -> None:
    """Write a network as `.npz`, `.onnx` or `.onnx.gz`, whole or not at all. No float is changed.

    An `.npz` file keeps shared blocks shared. ONNX stores every layer as a dense matrix.
    """
    if not _is_onnx(path):
        return npz.write(network, path)
    from foldproof.network import onnx_writer

    content = onnx_writer.encode(network)
    with replacing(path) as file:
        file.write(
            gzip.compress(content, mtime=0) if str(path).lower().endswith(".gz") else content
        )
    return None


def load(path: AnyPath) -> Network:
    """Read an `.npz`, `.onnx` or `.onnx.gz` file: its function in real arithmetic.

    If that needs a weight which is no float, the network says so: see `Network.is_exact`. Its
    `source` keeps an ONNX graph as written, so that `certify` can judge the file as it runs.
    """
    if not _is_onnx(path):
        network = npz.read(path)
        with reading(path) as file, file.open("rb") as stored:
            digest = hashlib.file_digest(stored, "sha256").hexdigest()
        return Network(network.layers, network.dtype, SourceFile(str(path), digest))
    from foldproof.network import onnx_reader

    with reading(path) as file:
        return onnx_reader.read(file)


def _is_onnx(path: AnyPath) -> bool:
    name = Path(path).name.lower()
    if not name.endswith(SUFFIXES):
        raise InputError(f"{path} does not name a network file; use one ending in .npz or .onnx")
    if not name.endswith(".npz"):
        require_extra("onnx", "an ONNX file")
    return not name.endswith(".npz")
