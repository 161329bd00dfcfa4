"""The file that a network came from, and the steps by which a runtime evaluates it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from scipy import sparse

from foldproof.numbers.activations import Activation
from foldproof.numbers.budget import Budget
from foldproof.numbers.interval import Floats, Indices


class Rounding(NamedTuple):
    """What a sum can lose, in whatever order its terms are added and scaled.

    Its *mass* is the sum of its terms' sizes. Its *peak* is the same with every factor below 1
    raised to 1, so that it bounds every partial result and all that can magnify an underflow.
    """

    relative: float = 0.0
    """The error for each unit of mass."""
    underflow: float = 0.0
    """The error for each unit of peak."""


@dataclass(frozen=True, eq=False)
class RuntimeStep:
    """New wires: activation(weights·sources + rounding).

    Wires are numbered. Wire 0 is the constant 1, the inputs follow, and then the steps' results.
    """

    sources: Indices
    wires: slice
    weights: sparse.csr_array
    radius: sparse.csr_array | None
    """How far from `weights` both the exact weights and those of a runtime can be."""
    sizes: sparse.csr_array
    """The masses of the new wires, from those of the sources."""
    lifts: sparse.csr_array
    """The same for the peaks."""
    largest: float
    """The peak from which on the step may overflow."""
    rounding: Rounding | None
    """None if the sum stays open: a later step may add to it, and then answers for its rounding."""
    activation: Literal["relu"] | Activation | None = None
    keeps_peak: bool = False
    """Whether the sum ends in a scaling, which a runtime may move behind the next product."""
    accuracy: float = 0.0
    """A smooth activation of z is taken to be computed within this times 1 + |z|."""
    coarseness: float = 0.0
    """Each new wire may also err by this share of the largest of them."""


class Program(NamedTuple):
    """A graph as its file writes it."""

    steps: list[RuntimeStep]
    outputs: Indices
    """The wire of each output."""
    dtypes: tuple[str, ...]
    """The types to which it rounds, the narrowest first."""
    layered: bool
    """Whether its operations are just the layers of the network, in the network's type."""


Shapes = Mapping[str, tuple[int, ...]]
"""Tensors by their names, with the shape that each has for one point."""


@dataclass(frozen=True)
class SourceFile:
    """A file, by its name and the SHA-256 of its bytes."""

    name: str = field(compare=False)
    sha256: str
    data_sha256: Mapping[str, str] = field(default_factory=dict)
    """The same for each file of external weights."""
    program: Callable[[Budget], Program] | None = field(default=None, compare=False)
    """For an ONNX file. It may raise GiveUpError, or InputError if a constant overflows."""
    output: int | None = None
    """The one output of the file that the network has, counted from 0, if it has not all."""
    assumes: tuple[str, ...] = field(default=(), compare=False, kw_only=True)
    """What the program takes a runtime to do, where ONNX promises nothing."""
    inputs: Shapes = field(default_factory=dict, compare=False)
    outputs: Shapes = field(default_factory=dict, compare=False)
    """The tensors of an ONNX graph, in the order in which the network has their entries."""
    run: Callable[[Floats], Floats] | None = field(default=None, compare=False)
    """The graph's outputs at one point, as ONNX's reference runtime computes them."""
