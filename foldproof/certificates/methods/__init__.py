"""The methods that bound an error, the likeliest first."""

from functools import partial

from foldproof.certificates.driver import Measure
from foldproof.certificates.enclosure import Method
from foldproof.certificates.methods.bad_points import by_search
from foldproof.certificates.methods.boxes import by_boxes
from foldproof.certificates.methods.comparisons.cases import by_cases, has_cases, has_few_cases
from foldproof.certificates.methods.comparisons.zero_one import by_zero_one, compares
from foldproof.certificates.methods.pieces.few_inputs import by_line, by_plane
from foldproof.certificates.methods.pieces.polytopes import by_polytopes, has_few_pieces
from foldproof.certificates.methods.pieces.quadratic import by_quadratics
from foldproof.certificates.methods.radial.sums import by_sum
from foldproof.certificates.methods.radial.tree import by_tree
from foldproof.certificates.methods.shortcuts import by_growth, by_identity
from foldproof.certificates.methods.telescope.method import (
    by_telescoping,
    deep,
    designed,
    has_many_pieces,
    has_ridges,
    shallow,
)
from foldproof.certificates.problem import Problem


def _small(p: Problem) -> bool:
    return p.network.size.weights <= 2000


def _small_and_plain(p: Problem) -> bool:
    return _small(p) and p.target.radial is None


def _flat_box(p: Problem) -> bool:
    return p.d <= 2 and p.is_box


def _radial(p: Problem) -> bool:
    return p.d > 1 and p.target.radial is not None


def _beyond_cells(p: Problem) -> bool:
    return p.d > 2 or not (p.domain.bounded or p.target.radial)


def _few_cases(p: Problem) -> bool:
    return _beyond_cells(p) and has_few_cases(p)


def _needs_search(p: Problem) -> bool:
    """On a trained network of few inputs, boxes find the worst point sooner by themselves."""
    return p.d > 6 or _small(p) or p.target.radial is not None or designed(p)


def _always(p: Problem) -> bool:
    return True


_exact = partial(Method, exact=True, rational=True)

METHODS = (
    Method("identical", by_identity, lambda p: p.pair is not None, exact=True),
    _exact("zero-one", by_zero_one, compares, early=_beyond_cells, favoured=designed),
    _exact("cases", by_cases, has_cases, early=_few_cases, favoured=designed),
    _exact("telescope", by_telescoping, has_ridges, early=has_many_pieces, favoured=deep),
    _exact("exact pieces", by_quadratics, _flat_box, early=_small_and_plain, favoured=shallow),
    Method("pieces", by_line, lambda p: p.d == 1, rational=True, favoured=lambda p: not deep(p)),
    Method("tree", by_tree, _radial, favoured=_always),
    Method("sum", by_sum, _radial, favoured=_always),
    Method("search", by_search, early=_needs_search, delay=10, favoured=_always, smooth=True),
    Method("pieces", by_plane, lambda p: p.d == 2, rational=True, early=_small, favoured=shallow),
    Method("boxes", by_boxes, lambda p: p.domain.bounded, smooth=True),
    Method("polytopes", by_polytopes, has_few_pieces, rational=True),
    Method("growth", by_growth, lambda p: p.domain.bounded, early=lambda p: False, delay=10),
)

ERROR = Measure(METHODS, Problem.error_at)
