"""Networks: sparse immutable layers, their evaluation, their sizes and their files."""

from foldproof.network.core import Network
from foldproof.network.layers import Block, Layer
from foldproof.network.merging import largest_weight, merged
from foldproof.network.size import Size, merged_weights
from foldproof.network.storage import load, save

__all__ = [
    "Block", "Layer", "Network", "Size", "largest_weight", "load", "merged", "merged_weights",
    "save",
]  # fmt: skip
