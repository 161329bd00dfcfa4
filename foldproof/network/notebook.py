"""A network as HTML, for Jupyter: its size, then its layers, with small matrices written out."""

from collections.abc import Sequence
from html import escape

from foldproof.network.layers import Block, Layer, names_of

_FIRST, _LAST = 6, 4
"""How many layers are shown at each end of a deep network."""
_SMALL, _BLOCKS = 4, 3
_LEFT = 'style="text-align: left"'


def as_html(summary: str, layers: Sequence[Layer]) -> str:
    """A table with one row a layer. It is folded shut unless the network is short."""
    count = len(layers)
    numbered = list(enumerate(layers, start=1))
    if count <= _FIRST + _LAST + 1:
        rows = [_row(*each) for each in numbered]
    else:
        gap = f'<tr><td colspan="4" {_LEFT}>… {count - _FIRST - _LAST:,} more …</td></tr>'
        rows = [*(_row(*x) for x in numbered[:_FIRST]), gap, *(_row(*x) for x in numbered[-_LAST:])]
    head = _cells("th", "", "units", "kind", "weights | bias")
    return (
        f"<details{' open' * (count <= 4)}><summary>{escape(summary)}</summary>"
        f"<table>{head}{''.join(rows)}</table></details>"
    )


def _cells(tag: str, *texts: str) -> str:
    return "<tr>" + "".join(f"<{tag} {_LEFT}>{text}</{tag}>" for text in texts) + "</tr>"


def _row(number: int, layer: Layer) -> str:
    blocks = [_block(*each) for each in layer.blocks[:_BLOCKS]]
    if len(layer.blocks) > _BLOCKS:
        blocks.append(f"and {len(layer.blocks) - _BLOCKS:,} more")
    kind = names_of(layer.activations) or ("ReLU" if layer.relu else "sum")
    return _cells("td", str(number), f"{layer.outputs:,}", kind, "".join(blocks))


def _block(block: Block, copies: int) -> str:
    label = f"<div>{copies:,} copies of</div>" * (copies > 1)
    if max(block.inputs, block.outputs) > _SMALL:
        shape = f"{block.outputs:,} × {block.inputs:,}"
        return f"{label}<div>a {shape} matrix with {block.weights.nnz:,} weights</div>"
    rows = [[f"{x:.4g}" for x in row] for row in block.weights.toarray()]
    width = max((len(x) for row in rows for x in row), default=0)
    lines = (
        "  ".join(x.rjust(width) for x in row) + f" | {bias + 0.0:.4g}" * bool(block.bias.any())
        for row, bias in zip(rows, block.bias, strict=True)
    )
    return f'{label}<pre style="margin: 0">' + "\n".join(lines) + "</pre>"
