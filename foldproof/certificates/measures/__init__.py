"""The quantities that `certify` can enclose, by name."""

from foldproof.certificates.measures.l2 import L2_ERROR
from foldproof.certificates.measures.outputs import MAX_OUTPUT, MAX_WEIGHT, MIN_OUTPUT
from foldproof.certificates.measures.relative import RELATIVE_ERROR
from foldproof.certificates.measures.slope import LIPSCHITZ, SLOPE_ERROR
from foldproof.certificates.methods import ERROR

MEASURES = {
    "error": ERROR,
    "l2_error": L2_ERROR,
    "slope_error": SLOPE_ERROR,
    "lipschitz": LIPSCHITZ,
    "relative_error": RELATIVE_ERROR,
    "min_output": MIN_OUTPUT,
    "max_output": MAX_OUTPUT,
    "max_weight": MAX_WEIGHT,
}
