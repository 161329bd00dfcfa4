"""Read a piecewise linear ONNX graph as a ReLU network with the same function.

`model` runs the graph once, with a Signal (`signals`) in the place of each tensor that depends on
the input. The `operators` turn signals into affine maps and ReLUs, and `units` lays those out.
A second run, as a `runtime` sees it, keeps each operation apart, to bound its rounding.
"""

from foldproof.network.onnx_reader.model import read

__all__ = ["read"]
