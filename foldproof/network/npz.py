"""Our own file format: a zip of plain NumPy arrays, described in docs/inputs.md."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from foldproof.files import AnyPath
from foldproof.files.archive import Archive, ArchiveFormat, require
from foldproof.network.core import Network
from foldproof.network.layers import Block, Layer, smooth_layer
from foldproof.network.size import MAX_BYTES, MAX_ENTRIES, MAX_PARTS, at_most
from foldproof.numbers.activations import Activation

_FORMAT = ArchiveFormat(
    mark="foldproof_network",
    newest=3,
    max_bytes=MAX_BYTES,
    holds="foldproof network",
    way_out="make a Network of its arrays and write it with foldproof.network.save",
)
_SMOOTH = 2
"""The kind of a smooth layer. A layer of sum units is 0, and one of ReLUs 1."""


def write(network: Network, path: AnyPath) -> None:
    """Write the file, whole or not at all."""
    blocks = [*dict.fromkeys([*network.blocks, *(b.radius for b in network.blocks if b.radius)])]
    number = {block: index for index, block in enumerate(blocks)}
    uses = [(number[block], copies) for layer in network.layers for block, copies in layer.blocks]
    shapes = [(block.outputs, block.inputs, block.weights.nnz) for block in blocks]
    at_most(len(uses), MAX_PARTS, "uses of blocks")
    _check_entries(shapes, uses)
    smooth = {f: index for index, f in enumerate(network.smooth)}
    kinds = [_SMOOTH if layer.activations else layer.relu for layer in network.layers]
    single = network.is_exact and network.dtype != "float64"
    dtype = "<f4" if single else "<f8"
    arrays: dict[str, Any] = {
        "layers": np.array([[len(x.blocks) for x in network.layers], kinds], "<i8").T.copy(),
        "uses": np.array(uses, "<i8"),
        "blocks": np.array(shapes, "<i8"),
        "row_lengths": np.concatenate([np.diff(b.weights.indptr) for b in blocks], dtype="<i4"),
        "columns": np.concatenate([b.weights.indices for b in blocks], dtype="<i4"),
        "weights": np.concatenate([b.weights.data for b in blocks], dtype=dtype),
        "biases": np.concatenate([b.bias for b in blocks], dtype=dtype),
        "radii": np.array([number[b.radius] if b.radius else -1 for b in blocks], "<i8"),
        "dtype": np.bytes_(network.dtype),
        "activations": np.array([" ".join([f.name, *map(repr, f.constants)]) for f in smooth], "S"),
        "units": np.array([smooth[f] for x in network.layers for f in x.activations], "<i4"),
    }
    _FORMAT.write(path, arrays, _FORMAT.newest)


def read(path: AnyPath) -> Network:
    """The network in a file. Every size is checked before anything of that size is made."""
    with _FORMAT.open(path) as archive:
        return _network(archive)


def _network(archive: Archive) -> Network:
    layers = _table(archive, "layers", 2)
    uses = _table(archive, "uses", 2)
    shapes = _table(archive, "blocks", 3)
    last_kind = _SMOOTH if archive.version > 2 else 1
    require(all(kind <= last_kind for _, kind in layers), "a layer is of an unknown kind")
    require(sum(count for count, _ in layers) == len(uses), "layers and uses do not match")
    require(all(n for n, _ in layers) and all(n for _, n in uses), "a count is zero")
    radii = archive.array("radii", "i", (len(shapes),)).tolist() if archive.version > 1 else []
    used = {index for index, _ in uses} | set(radii) - {-1}
    require(used == set(range(len(shapes))), "a use has no block")
    at_most(sum(map(sum, shapes)), 2 * MAX_ENTRIES, "weights and units")
    _check_entries(shapes, uses)

    rows, _, counts = zip(*shapes, strict=True)
    weights = archive.array("weights", "f", (sum(counts),))
    pieces = zip(
        shapes,
        _split(archive.array("row_lengths", "i", (sum(rows),)), rows),
        _split(archive.array("columns", "i", (sum(counts),)), counts),
        _split(weights, counts),
        _split(archive.array("biases", "f", (sum(rows),)), rows),
        strict=True,
    )
    blocks = [_block(*piece) for piece in pieces]
    dtype: Any = "float32" if weights.itemsize == 4 else "float64"
    if archive.version > 1:
        dtype = archive.array("dtype", "S", ()).item().decode()
        blocks = [
            block if index < 0 else Block(block.weights, block.bias, blocks[index])
            for block, index in zip(blocks, radii, strict=True)
        ]
    entries = ((blocks[index], copies) for index, copies in uses)
    made = [Layer(tuple([next(entries) for _ in range(n)]), kind == 1) for n, kind in layers]
    smooth = [number for number, (_, kind) in enumerate(layers) if kind == _SMOOTH]
    if smooth:
        sizes = tuple(made[number].outputs for number in smooth)
        for number, mine in zip(
            smooth, _split(_activations(archive, sum(sizes)), sizes), strict=True
        ):
            made[number] = smooth_layer(made[number].blocks, [*mine])
    return Network(made, dtype)


def _activations(archive: Archive, count: int) -> NDArray[np.object_]:
    """That of each unit of the smooth layers."""
    texts = archive.array("activations", "S", (None,))
    at_most(len(texts), MAX_PARTS, "activations")
    words = (text.decode().split() for text in texts)
    known = [Activation(name, tuple(map(float, constants))) for name, *constants in words]
    units = archive.array("units", "i", (count,))
    require(((units >= 0) & (units < len(known))).all(), "a unit has no activation")
    return np.array(known, dtype=object)[units]


def _block(shape: list[int], lengths: Any, columns: Any, weights: Any, bias: Any) -> Block:
    outputs, inputs, count = shape
    require(((lengths >= 0) & (lengths <= count)).all(), "a row has an impossible length")
    require(lengths.sum() == count, "rows and weights do not match")
    require(((columns >= 0) & (columns < inputs)).all(), "a column is out of range")
    parts = weights.astype(float), columns.astype(int), np.append(0, lengths.cumsum())
    matrix = sparse.csr_array(parts, shape=(outputs, inputs))
    # Two weights in one place would be added, and their sum rounded.
    require(matrix.has_canonical_format, "the columns of a row do not ascend")
    return Block(matrix, bias)


def _check_entries(shapes: list[Any], uses: list[Any]) -> None:
    at_most(sum(sum(shapes[i]) * copies for i, copies in uses), MAX_ENTRIES, "weights and units")


def _table(archive: Archive, name: str, width: int) -> list[list[int]]:
    table = archive.array(name, "i", (None, width))
    at_most(len(table), MAX_PARTS, name)
    require(len(table) and (table >= 0).all(), f"'{name}' is empty or holds a negative number")
    return list(table.tolist())


def _split(array: NDArray[Any], lengths: tuple[int, ...]) -> list[NDArray[Any]]:
    return np.split(array, np.cumsum(lengths[:-1], dtype=int))
