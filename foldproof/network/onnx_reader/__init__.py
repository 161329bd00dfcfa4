"""Read a piecewise linear ONNX graph as a ReLU network with the same function.

`model` runs the graph once, with a Signal (`signals`) in the place of each tensor that depends on
the input. The `operators` turn signals into affine maps and ReLUs, and `units` lays those out.
A second run, into a `trace`, keeps each operation apart, so that its rounding can be bounded.
"""

from foldproof.network.onnx_reader.model import read

__all__ = ["read"]
