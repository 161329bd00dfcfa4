"""Reach a verdict on a kernel: on a domain, on given points, or from a given witness.

Each function fills in `base`, an undecided result that names the question.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from flint import ctx

from foldproof.errors import InputError, TooLargeError
from foldproof.kernels import descriptions
from foldproof.kernels.admissibility import Admissibility, enclosure, written_out
from foldproof.kernels.domains import read_points
from foldproof.kernels.evaluation import CallableKernel, Kernel, NetworkKernel, exact, show
from foldproof.kernels.proof.finder import prove
from foldproof.kernels.proof.setting import InvalidError, Setting
from foldproof.kernels.refutation.fourier import negative_frequency
from foldproof.kernels.refutation.point_search import PointSearch
from foldproof.kernels.refutation.witness import (
    Noise,
    Witness,
    asymmetry,
    eigenvalue_floor,
    negative_form,
)
from foldproof.numbers.budget import Budget, GiveUpError
from foldproof.numbers.exact import BITS, decimal_down, decimal_up
from foldproof.numbers.interval import Floats
from foldproof.targets import Box
from foldproof.verdict import Verdict

MAX_CERTIFIED = 500
"""The most points whose Gram matrix is enclosed whole. For a network it is a tenth of this."""
_MAX_WORK = 2e11


def on_domain(
    base: Admissibility,
    search: PointSearch,
    setting: Setting,
    progress: Callable[[int, int], None] | None,
) -> Admissibility:
    k = search.kernel
    if (tried := _by_proof(base, search, setting)).verdict == Verdict.PROVED:
        return tried
    found = _refuted(base, search.asymmetry() or search.structured(progress))
    if not found and _hole(search) is None:
        found = _by_frequency(base, search)
    found = found or _refuted(base, search.optimised() or search.large_grid())

    hole = _hole(search)
    if found and hole is not None:
        note = f"the kernel is also undefined at x = {show(hole[0])}, y = {show(hole[1])}"
        return replace(found, notes=(*found.notes, note))
    if found:
        return found
    if hole is not None:
        k(hole[:1], hole[1:])  # raises, naming the value and the place
    reason = f"{tried.reason}; {search.sets:,} point sets gave no refutation"
    if search.sets:
        reason += f" (lowest eigenvalue {search.lowest:.2g} of the largest entry, in floats)"
    notes = ("the search stopped at its time limit",) if search.late else ()
    return replace(base, reason=reason, citation=descriptions.citation(k, base.d), notes=notes)


def on_points(
    base: Admissibility, search: PointSearch, setting: Setting, given: Floats
) -> Admissibility:
    k = search.kernel
    # A repeated point adds a zero eigenvalue and nothing else.
    rows = np.sort(np.unique(given + 0.0, axis=0, return_index=True)[1])
    points = given[rows]
    gram = _gram(k, points)
    if (tried := _by_proof(base, search, setting)).verdict == Verdict.PROVED:
        return replace(tried, reason=f"on all of {domain_name(setting)}, {tried.reason}")

    search.rounding = Noise.of(k, search.clip, gram)
    witness = asymmetry(k, points, gram, search.rounding)
    trial = search.trial(points)
    if witness is None and trial.margin < 0:
        witness = search.confirm(trial, move=False)
    if witness is not None and (found := _refuted(base, witness)):
        used = (rows[(points == point).all(axis=1).argmax()] for point in witness.points)
        return replace(found, rows=tuple(int(row) + 1 for row in used))

    most = MAX_CERTIFIED // (10 if isinstance(k, NetworkKernel) else 1)
    if len(points) > most:
        why = f"a certificate is tried for at most {most} points"
    elif (floor := eigenvalue_floor(k, points, search.rounding)) is None:
        why = "that is too near zero to tell its sign"
    elif not _symmetric_on(k, points, gram, search.rounding):
        why = "but the matrix could not be shown exactly symmetric"
    else:
        roughly = " to within rounding" * isinstance(k, CallableKernel)
        return replace(
            base,
            verdict=Verdict.CERTIFIED,
            reason=f"the Gram matrix of the distinct points is symmetric{roughly}, and its "
            f"eigenvalues are at least {decimal_down(floor, 3)}",
            assumption=_assumption(search.rounding.allowance(points)),
            notes=("this says nothing of other points",),
        )
    lowest = f"in floats, the lowest eigenvalue is {search.lowest:.2g} of the largest entry"
    return replace(base, reason=f"{lowest}; {why}", citation=descriptions.citation(k, base.d))


def at_points(base: Admissibility, search: PointSearch, at: Floats, weights: Any) -> Admissibility:
    k, gram = search.kernel, _gram(search.kernel, at)
    if (outside := (search.clip(at) != at).any(axis=1)).any():
        point = show(at[outside.argmax()])
        raise InputError(f"the point {point} is outside {base.domain}; give a domain that holds it")
    if weights is None:
        witness = asymmetry(k, at, gram, search.rounding)
        nothing = "these points show no asymmetry, and cᵀKc needs coefficients"
    else:
        c = read_points(list(np.ravel(weights)))[:, 0]
        if len(c) != len(at):
            raise InputError(f"there are {len(c)} coefficients for {how_many(len(at))}; match them")
        witness = negative_form(k, at, c, search.rounding)
        nothing = "cᵀKc could not be shown negative on these points"
    return _refuted(base, witness) or replace(base, reason=nothing)


def at_frequency(base: Admissibility, search: PointSearch, omega: float) -> Admissibility:
    if not search.has_frequencies:
        raise InputError(
            "a frequency refutes only a formula in r, on a domain with no bounded side"
        )
    nothing = "the Fourier transform could not be shown negative at this frequency"
    return _by_frequency(base, search, abs(omega)) or replace(base, reason=nothing)


def _by_proof(base: Admissibility, search: PointSearch, setting: Setting) -> Admissibility:
    """A proof, or the reason why there is none. Half of the time is left for a refutation."""
    k = search.kernel
    if (formula := k.scalar(base.d)) is None:
        sampled = "a Python function can only be sampled, which proves nothing"
        unproved = sampled if isinstance(k, CallableKernel) else "no proof is tried for a network"
        return replace(base, reason=unproved)
    try:
        last = prove(formula, setting, search.budget.share(0.5))
    except GiveUpError:
        return replace(base, reason="no proof was found in half of the time limit")
    except InvalidError as error:
        return replace(base, reason=str(error))
    if last is None:
        return replace(base, reason="no proof was found")
    proof = written_out(last)
    return replace(
        base,
        verdict=Verdict.PROVED,
        reason="it is symmetric and positive semidefinite, by these checked steps:",
        proof=proof,
        assumption="; ".join(proof.assumptions) or None,
    )


def _by_frequency(
    base: Admissibility, search: PointSearch, omega: float | None = None
) -> Admissibility | None:
    if search.radial is None or not search.has_frequencies:
        return None
    budget = search.budget if omega is None else Budget()  # a given witness is no search
    if (found := negative_frequency(search.radial, base.d, budget, omega)) is None:
        return None
    notes = []
    if found.d < base.d:
        notes.append(f"what fails in {found.d} dimensions fails in more")
    if found.window is not None:
        window = f"exp(-(r/{found.window:.2g})^2)"
        notes.append(f"to bound its tail it was multiplied by {window}, which keeps a kernel one")
    return replace(
        base,
        verdict=Verdict.REFUTED,
        reason=f"not positive semidefinite: at ‖ω‖ = {exact(found.omega)}, its Fourier "
        f"transform in dimension {found.d} lies in {enclosure(found.lower, found.upper)}",
        frequency=found.omega,
        value=(found.lower, found.upper),
        notes=tuple(notes),
    )


def _refuted(base: Admissibility, witness: Witness | None) -> Admissibility | None:
    if witness is None:
        return None
    bounds = enclosure(witness.lower, witness.upper)
    if witness.coefficients is None:
        reason = f"not symmetric: k(x, y) − k(y, x) lies in {bounds}"
    else:
        which = f"these {how_many(n)}" if (n := len(witness.points)) > 1 else "this point"
        reason = f"not positive semidefinite: cᵀKc lies in {bounds} on {which}"
    return replace(
        base,
        verdict=Verdict.REFUTED,
        reason=reason,
        points=np.pad(witness.points, ((0, 0), (0, base.d - witness.points.shape[1]))),
        coefficients=witness.coefficients,
        value=(witness.lower, witness.upper),
        assumption=_assumption(witness.slack),
    )


def _gram(k: Kernel, points: Floats) -> Floats:
    if len(points) > (most := int((_MAX_WORK / k.cost(points.shape[1])) ** 0.5)):
        raise TooLargeError(f"{len(points):,} points are too many for this kernel; give {most:,}")
    return k(points)


def _hole(search: PointSearch) -> Floats | None:
    """Two points at which the kernel is undefined, and has not merely overflowed."""
    k = search.kernel
    for pair in search.undefined:
        if isinstance(k, CallableKernel):
            # Only floats are known, and far from the origin they overflow.
            if np.abs(pair).max() <= 2 * np.abs(search.probe).max():
                return pair
        else:
            with ctx.workprec(BITS):
                if not k.enclose(pair)[0][1].is_finite() and np.abs(pair).max() < 1e6:
                    return pair
    return None


def _symmetric_on(k: Kernel, points: Floats, gram: Floats, rounding: Noise) -> bool:
    if isinstance(k, NetworkKernel):
        return k.is_even_on(points)
    if (formula := k.scalar(points.shape[1])) is None:
        return bool(np.abs(gram - gram.T).max() <= rounding.slack(gram))
    return Setting.space(points.shape[1]).is_symmetric(formula)


def domain_name(setting: Setting) -> str:
    return str(Box(*setting.sides)) + " without the origin" * setting.punctured


def _assumption(slack: float) -> str | None:
    if not slack:
        return None
    return f"each value that the function returned is within {decimal_up(slack, 2)} of the true one"


def how_many(n: int) -> str:
    return f"{n:,} point{'s' * (n != 1)}"
