"""Claims as data, and the engine that gives each one its verdict. It knows no paper."""

from foldproof.claims.asking.catalogue import all_sources
from foldproof.claims.checker import as_test, check
from foldproof.claims.results.result import Audit, Result
from foldproof.claims.stating.bounds import at_least, below, exactly, order
from foldproof.claims.stating.claim import Claim, Where
from foldproof.claims.stating.classes import Lipschitz, Smooth, derivative
from foldproof.claims.stating.measures import exact_measure, sampled_max
from foldproof.claims.stating.over_inputs import over_inputs
from foldproof.claims.stating.parameters import Integers, Reals
from foldproof.claims.stating.source import Argument, Citation, Design, Evidence, Source, Theorem

__all__ = [
    "Argument", "Audit", "Citation", "Claim", "Design", "Evidence", "Integers", "Lipschitz",
    "Reals", "Result", "Smooth", "Source", "Theorem", "Where", "all_sources", "as_test",
    "at_least", "below", "check", "derivative", "exact_measure", "exactly", "order", "over_inputs",
    "sampled_max",
]  # fmt: skip
