import math
from fractions import Fraction

import numpy as np
import pytest

from foldproof.kernels import kernel
from foldproof.kernels.region import Region


@pytest.mark.parametrize(
    ("name", "low", "high", "shown", "clipped"),
    [
        ("gaussian", None, None, "ℝ^2", [-3, 3]),
        ("min", 0, None, "[0, ∞)^2", [0, 3]),
        ("bridge", 0, 1, "[0, 1]^2", [0, 1]),
    ],
)
def test_a_kernel_knows_its_region(name, low, high, shown, clipped):
    region = kernel(name).region
    assert (region.low, region.high, region.describe(2)) == (low, high, shown)
    assert (region.nonnegative, region.bounded) == (low == 0, high == 1)
    assert region.clip(np.array([-3.0, 3.0])).tolist() == clipped


def test_the_float_ends_lie_inside():
    region = Region.read("-0.1,0.1")
    assert region == Region(Fraction(-1, 10), Fraction(1, 10))
    end = math.nextafter(0.1, 0)  # the float 0.1 is above one tenth
    assert region.ends == (-end, end)
