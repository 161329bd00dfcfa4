"""The exact sizes of lean networks, in letters whose values the search chooses."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from sympy import Integer, Max, Rational, Symbol, log, sqrt

from foldproof.constructions import formulas
from foldproof.constructions.formulas import SizeModel, letter, m, named, z
from foldproof.constructions.lean.trees import Tree
from foldproof.constructions.plans import Plan, amount, from_formulas
from foldproof.constructions.request import Request
from foldproof.constructions.symbols import L, R, d, epsilon
from foldproof.numbers.symbolic import Scope, log2

depth = letter("D", "layers of the tree")
width = letter("B", "neurons in the tree's widest layer")
neurons = letter("N", "neurons of the tree, summed over its stages")
weights = letter("V", "weights of the tree")
shared = letter("S", "weights of the tree, each distinct stage counted once")
merged = letter("M", "merged weights inside the tree")
last = letter("u", "neurons in the tree's last layer")

_MOST_ANGLES = 1_000_000  # each is rounded from a ball, one at a time
_BENDING = Symbol("K", positive=True)

_NOTE = (
    "lean chooses its letters by a search, so they have values but no closed form. In its leading "
    "terms ε is the total error, and K = ∫√|f″| over the last layer's input, for a smooth profile."
)


def has_tree(request: Request) -> bool:
    """Up to d = 2 a tree has one layer, so it is the best first layer of a shallow network too."""
    return request.kind in ("norm", "radial") or (request.kind == "shallow" and request.d in (1, 2))


def model(request: Request) -> SizeModel:
    if request.kind == "fold":
        return formulas.model(request)
    head = _BENDING / (4 * sqrt(epsilon)) if request.has_profile else Integer(0)
    if request.kind == "profile":
        sizes = named(1, m, m, 2 * m - z, 2 * m - z, 2 * m - z, m)
        growth = {"neurons": head, "weights": 2 * head}
    elif not has_tree(request):
        sizes = formulas.shallow_sizes()
        squares = d * log(d) * sqrt(R * L / (8 * epsilon))
        growth = {"neurons": squares + head, "weights": 2 * (squares + head)}
    else:
        units, bent = (m, m - z) if request.has_profile else (0, 0)
        sizes = named(
            depth + int(request.has_profile),
            Max(width, units),
            neurons + units,
            weights + units + bent,
            shared + units + bent,
            merged + last * (units or 1) + bent,
            2 * neurons + units,
        )
        growth = {} if _is_capped(request) else _tree_growth(request, head)
    return SizeModel(sizes, growth=growth, notes=(_NOTE,))


def _is_capped(request: Request) -> bool:
    return bool(request.max_depth) or request.minimise == "depth" or request.kind == "shallow"


def _tree_growth(request: Request, head: Any) -> dict[str, Any]:
    # A layer of n parts divides the error by n². Four parts take the fewest neurons for that
    # (5, with 15 weights), and three the fewest weights (11, with 4 neurons).
    bits = log2((R * L if request.has_profile else R) / epsilon)
    by_weights = request.minimise == "weights"
    stages = bits / (2 * log2(3)) if by_weights else bits * Rational(1, 4)
    return {
        "layers": stages * log2(d),
        "neurons": (4 if by_weights else 5) * d * stages + head,
        "weights": (11 if by_weights else 15) * d * stages + 2 * head,
    }


def of_tree(tree: Tree) -> dict[Symbol, int]:
    size = tree.size
    return {
        depth: size.layers,
        width: size.width,
        neurons: size.neurons,
        weights: size.weights,
        shared: size.shared_weights,
        merged: tree.merged_weights,
        last: tree.last_units,
    }


def counted(request: Request, letters: dict[Symbol, int], **rest: Any) -> Plan:
    """The plan whose sizes are the model's, at the letters that the search chose."""
    values = Scope({s: Fraction(value) for s, value in (letters | {d: request.d or 1}).items()})
    if letters.get(shared, 0) > _MOST_ANGLES:
        rest["_refusal"] = rest.get("_refusal") or (
            f"the tree would have {amount(letters[shared])} distinct weights, past the limit of "
            f"{_MOST_ANGLES:,}; allow more layers, or ask for a larger error"
        )
    return from_formulas(request, model(request), values, **rest)
