"""SymPy runs text as Python, even inside a tuple, so none may reach its parser."""

import pytest
import sympy

from foldproof import InputError
from foldproof.numbers.symbolic import sign, value
from foldproof.proofs import equal, show

m = sympy.Symbol("m", positive=True)
CALLS = [
    lambda given: value(given, {}),
    lambda given: sign(given, 1, {}),
    lambda given: equal(given, 1),
    lambda given: show(m > 0, [given]),
    lambda given: show(m + 1 > sympy.sin(m)).at(m=given),
]


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("given", ["m + 1", ("m + 1",), {"m + 1": 1}])
def test_text_in_the_place_of_a_formula_is_refused(call, given):
    with pytest.raises(InputError, match="no formula"):
        call(given)


def test_a_step_names_the_symbols_that_it_has():
    with pytest.raises(InputError, match=r"no symbol n; it has \[.m.\]"):
        show(m > 1).at(n=1)
