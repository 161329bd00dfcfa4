"""A plan: a network's size and guaranteed error, known before anything is allocated."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from fractions import Fraction
from typing import Any

from sympy import Symbol

from foldproof.constructions.formulas import SIZES, SizeModel
from foldproof.constructions.request import Request
from foldproof.errors import TooLargeError
from foldproof.network.core import Layer, Network
from foldproof.network.size import Size
from foldproof.numbers.exact import decimal, round_up
from foldproof.numbers.symbolic import Scope
from foldproof.targets import Domain, Profile

MAX_NEURONS = 20_000_000
MAX_FOLDS = 1000
"""The sine of fold 1025 is no longer a normal float."""
QUICK_KNOTS = 100_000
"""Up to so many knots, a plan looks at the profile to see at which ones it bends."""


@dataclass(frozen=True, eq=False)
class Plan:
    """What `build` would make. A plan exists for any size; only `Plan.build` has limits."""

    kind: str
    design: str
    d: int
    size: Size[int]
    merged_weights: int
    """Connections once the sum units are merged away."""
    paper_convention_weights: int
    """Weights as the paper counts them: two for a unit of the tree, and one for any other."""
    error: Fraction
    """The stored weights, read as exact reals, miss the target by at most this on the domain."""
    target: Profile | None
    """None for a single fold, whose target is the exact fold."""
    domain: Domain
    shape: Mapping[str, Any]
    """What the design chose, such as `folds` and `units`."""
    _layers: Callable[[], Sequence[Layer]] = field(repr=False)
    exact: bool = True
    """False where the counts of weights are upper bounds: the profile has too many knots to see."""
    letters: Mapping[Symbol, int] = field(default_factory=dict, repr=False)
    """The values of the letters in the design's formulas."""
    _refusal: str | None = field(default=None, repr=False)

    @property
    def obstacle(self) -> str | None:
        """Why `build` refuses at once, or None."""
        if self._refusal:
            return self._refusal
        smaller = {"paper": "--design tight", "tight": "--design lean"}.get(self.design)
        way_out = (
            f"'foldproof count' gives its size, and {smaller or 'a larger error'} a smaller one"
        )
        size = f"{amount(self.size.neurons)} neurons and {amount(self.size.weights)} weights"
        if self.size.neurons > MAX_NEURONS:
            return (
                f"the network would have {size}, past the limit of {MAX_NEURONS:,} neurons; "
                f"{way_out}"
            )
        if self.shape.get("folds", 0) > MAX_FOLDS:
            return (
                f"the network would have {size} in blocks of {amount(self.shape['folds'])} folds, "
                f"and past {MAX_FOLDS} folds the angles underflow; {way_out}"
            )
        return None

    def build(self) -> Network:
        """The network. Equal blocks share their storage; `Network.unshared` writes them out."""
        if self.obstacle:
            raise TooLargeError(self.obstacle)
        return Network(self._layers())

    @property
    def sizes(self) -> dict[str, int]:
        """The size under every counting convention."""
        return asdict(self.size) | {
            "merged_weights": self.merged_weights,
            "paper_convention_weights": self.paper_convention_weights,
        }

    def as_dict(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "design": self.design,
            "d": self.d,
            **self.sizes,
            "exact": self.exact,
            "error": round_up(self.error),
            "target": self.target.name if self.target else "fold",
            "function": self.target.describe(self.d) if self.target else "the exact fold",
            "assumption": self.target.assumption if self.target else None,
            "domain": str(self.domain),
            "shape": dict(self.shape),
            "obstacle": self.obstacle,
        }


def from_formulas(request: Request, model: SizeModel, values: Scope, **rest: Any) -> Plan:
    """The plan whose sizes are those of a model at the given values."""
    assert request.d
    *size, merged, convention = (values.whole(model.sizes[name]) for name in SIZES)
    letters = {s: int(value) for s, value in values.values.items() if s.is_integer}
    return Plan(
        request.kind, request.design, request.d, Size(*size), merged, convention,
        letters=letters, **rest,
    )  # fmt: skip


def amount(count: int) -> str:
    """A count for people to read."""
    return f"{count:,}" if count < 10**24 else f"≈{decimal(Fraction(count), 4)}"


def too_fine(error: Fraction) -> str:
    return (
        f"an error of {decimal(error, 6)} is finer than float64 weights can deliver here; "
        "ask for a larger one, or use 'foldproof count' for the size with exact weights"
    )
