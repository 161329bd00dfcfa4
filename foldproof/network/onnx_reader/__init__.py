"""Read an ONNX graph as a network with the same function.

`model` runs the graph once, with a Signal (`signals`) in the place of each tensor that depends on
the input. The `operators` turn signals into affine maps and activations, and `units` lays them out.
Before that, `spellings` joins the nodes that make up one activation. A second run, as a `runtime`
sees it, keeps each operation apart, to bound its rounding.
"""

from foldproof.network.onnx_reader.model import read

__all__ = ["read"]
