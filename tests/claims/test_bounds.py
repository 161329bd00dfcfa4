import pytest
import sympy

from foldproof.claims import at_least, below, exactly, order
from foldproof.claims.stating.bounds import Bound


@pytest.mark.parametrize(
    ("bound", "verdicts"),
    [  # for the enclosures [0, 0], [0, 1], [1, 1], [1, 2], [2, 2] and [0, ∞)
        (Bound("≤", 1), "cccuru"),
        (below(1), "currru"),
        (exactly(1), "rucuru"),
        (at_least(1), "rucccu"),
        (order(1), "uuuuuu"),
    ],
)
def test_each_relation_at_and_around_a_tie(bound, verdicts):
    enclosures = [(0, 0), (0, 1), (1, 1), (1, 2), (2, 2), (0, None)]
    found = [bound.verdict(sympy.S(a), b if b is None else sympy.S(b), {}) for a, b in enclosures]
    assert "".join(verdict[0] for verdict in found) == verdicts
