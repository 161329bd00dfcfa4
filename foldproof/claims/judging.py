"""Weigh the instances and the proof of one claim into its verdict."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from foldproof.claims.asking.addresses import Request
from foldproof.claims.asking.grid import Grid
from foldproof.claims.family.case import NoProofError
from foldproof.claims.family.members import extremes
from foldproof.claims.instances.examiner import Examiner
from foldproof.claims.instances.exploration import Exploration
from foldproof.claims.instances.growth import growth
from foldproof.claims.instances.records import Growth, Instance, weakest
from foldproof.claims.proving.attempt import Attempt, attempt
from foldproof.claims.proving.counterexamples import UNBUILT, larger_instance
from foldproof.claims.results import text
from foldproof.claims.results.result import Result
from foldproof.claims.results.setting import setting
from foldproof.claims.stating.claim import Claim
from foldproof.claims.stating.coverage import coverage, scope
from foldproof.claims.stating.parameters import identity
from foldproof.claims.stating.source import OWN_FUNCTION, Argument, Theorem
from foldproof.claims.stating.values import Values
from foldproof.display.escapes import joined
from foldproof.display.formulas import formula
from foldproof.display.table import plain
from foldproof.errors import InputError
from foldproof.proofs import written
from foldproof.verdict import Verdict

_BESIDE_A_PROOF = 5
"""The seconds for an instance of a claim that only a proof can settle, and for those after it."""
_SHOWN = 12
"""How many instances stand beside a proof."""
_GLANCE = 1
"""The seconds for a look at its instances, before the search for a proof."""


@dataclass(frozen=True)
class Options:
    """The arguments of `check`."""

    grid: Grid
    at: tuple[Any, ...] | None
    time_limit: float
    seed: int
    brief: bool


@dataclass(frozen=True)
class Judge:
    """One claim, and how to check it."""

    request: Request
    options: Options

    @cached_property
    def starts(self) -> list[Values]:
        """The first instances, the simplest first. A proof by hand needs none."""
        claim = self.request.claim
        if not isinstance(claim, Claim) or not _has_instances(claim):
            return []
        return self._exploration.start() if self._is_asked or not claim.is_proved_by_hand else []

    @cached_property
    def _shown(self) -> list[Values]:
        claim = self._examiner.claim
        return [*islice((x for x in self.starts if not coverage(claim, x).outside), _SHOWN)]

    def result(self, step: Callable[[], None] = lambda: None) -> Result:
        """`step` is called for each of the `starts`, and at the end."""
        claim = self.request.claim
        starts, seconds = (self._shown, _GLANCE) if self._is_endless else (self.starts, math.inf)
        first = self._visit(starts, seconds, step)
        told = {n: getattr(claim, n) for n in ("about", "source", "printed", "truth", "reading")}
        found = self._argued(claim) if isinstance(claim, Argument) else self._weighed(claim)
        result = Result(claim.id, claim.title, **told, **found)
        caveats, notes = list(result.caveats), list(result.notes)
        if claim.reading:
            caveats.append(f"our reading: {claim.reading}")
        if claim.figures and not self.options.brief:
            notes.append(claim.figures())
        unused = self.options.grid.unused(claim) if self.request.named else ()
        warnings = tuple(f"The claim has no parameter {x}, so that was ignored." for x in unused)
        for _ in range(len(self.starts) - first + 1):
            step()
        return replace(
            result,
            summary=joined([result.summary, *caveats], "; "),
            caveats=tuple(caveats),
            notes=(*notes, *warnings),
            warnings=warnings,
        )

    @cached_property
    def _set(self) -> dict[str, list[Any]]:
        return self.options.grid.of(self.request.claim) if self.request.takes_grid else {}

    @property
    def _is_asked(self) -> bool:
        """Whether the caller has named the instances."""
        return bool(self._set) or self.options.at is not None

    @cached_property
    def _is_endless(self) -> bool:
        """Whether no instances can settle it, so that the search for a proof should not wait."""
        if not self.starts or self._is_asked:
            return False
        return self._examiner.claim.needs_proof or self._exploration.unseen == math.inf

    def _visit(
        self, starts: Sequence[Values], seconds: float, step: Callable[[], None] = lambda: None
    ) -> int:
        """Check instances for so long, and count them. A limited look ends at a refutation."""
        deadline, count = time.process_time() + seconds, 0
        for count, start in enumerate(starts, start=1):
            found = self._exploration.visit(start)
            step()
            if time.process_time() > deadline or (
                found.verdict == "refuted" and seconds < math.inf
            ):
                return count
        return count

    @cached_property
    def _examiner(self) -> Examiner:
        assert isinstance(self.request.claim, Claim)
        return Examiner.of(self.request.claim, self.options.time_limit, self.options.at)

    @cached_property
    def _exploration(self) -> Exploration:
        examine = self._examiner
        if examine.claim.needs_proof and not self._set:
            examine = replace(examine, time_limit=min(examine.time_limit, _BESIDE_A_PROOF))
        grid = {f.name: self._members for f in examine.claim.functions} | self._set
        return Exploration(examine.claim.settable, grid, examine, self.options.seed)

    @property
    def _members(self) -> list[str]:
        """Functions of the class that are likely to be the worst."""
        with self._examiner.claim.origin.blamed(), suppress(NoProofError):
            first = (self._examiner.parts or [self._examiner])[0]
            return extremes(next(iter(first.families.values())).cases[-1])
        return []

    def _argued(self, claim: Argument) -> dict[str, Any]:
        options = {name: str(x[-1]) for name, x in self.options.grid.of(claim).items()}
        if isinstance(claim, Theorem):
            evidence, own = claim.evidence(write=not self.options.brief), []
        elif (evidence := claim.run(**options)).verdict == "proved":
            raise InputError(f"only a checked proof gives `proved`; write {claim.id} as a Theorem")
        else:
            own = [OWN_FUNCTION]
        pieces = [evidence.summary] if isinstance(evidence.summary, str) else evidence.summary
        return {
            "verdict": evidence.verdict,
            "summary": joined(x if isinstance(x, str) else formula(x) for x in pieces),
            "witness": plain(evidence.witness),
            "replay": self.request.replay(options) if evidence.verdict == "refuted" else None,
            "notes": tuple(evidence.notes),
            "proof": evidence.proof,
            "caveats": (*own, *evidence.caveats),
        }

    def _settled(self, claim: Claim) -> tuple[Instance | None, Attempt | None]:
        """An instance that breaks the claim, and what came of a proof if it needs one."""
        explored, whole = self._exploration, self.options.at is None
        if self.starts and not self._is_endless:
            explored.look_further()
            found = weakest(x.verdict for x in explored.instances if not x.outside)
            if whole and found == "certified" and not (claim.needs_proof or claim.orders):
                explored.finish(self.options.time_limit)
        if failure := explored.counterexample():
            return failure, None
        if not (whole and (claim.needs_proof or explored.unseen)):
            return None, None
        if any(_unlisted(claim, x) for x in explored.instances):
            return None, Attempt(Verdict.UNDECIDED, "a proof covers only the listed values")
        with claim.origin.blamed():
            tried = attempt(self._examiner, explored.instances)
        if tried.verdict == "proved":  # instances then show how loose the bound is
            self._visit(self._shown, _BESIDE_A_PROOF)
            if self._examiner.has_met_a_stranger:
                with claim.origin.blamed():
                    tried = attempt(self._examiner, explored.instances)
        elif tried.verdict == "undecided" and _has_instances(claim):
            self._visit(self.starts or explored.start(), self.options.time_limit / 2)
            explored.look_further(self.options.time_limit / 2)
            with claim.origin.blamed():
                return explored.counterexample() or larger_instance(
                    self._examiner, explored.instances
                ), tried
        return tried.failure or explored.counterexample(), tried

    def _weighed(self, claim: Claim) -> dict[str, Any]:
        failure, tried = self._settled(claim)
        instances = self._exploration.instances
        if failure and all(x is not failure for x in instances):
            instances += (failure,)
        checked = [instance for instance in instances if not instance.skipped]
        with claim.origin.blamed():
            trends = () if claim.needs_proof else growth(claim, checked)
        if failure:
            verdict, summary, tried = Verdict.REFUTED, text.failure(failure), None
        elif tried and tried.verdict != "undecided":
            verdict, summary = tried.verdict, tried.summary
        else:
            verdict, summary = self._by_instances(claim, tried, trends)

        # A refutation rests on the broken bounds alone.
        used = [c for x in checked for c in x.comparisons]
        used = [c for c in failure.comparisons if c.verdict == "refuted"] if failure else used
        trusted = tuple(dict.fromkeys(c.quantity for c in used if c.basis != "rigorous"))
        sampled = dict.fromkeys(c.quantity for c in used if c.basis == "sampled")
        caveats = {
            "the claim does not list this value of {}": _unlisted(claim, failure),
            "{} may be only sampled, by the claim's own function": sampled,
            "rests on the claim's own function for {}": [x for x in trusted if x not in sampled],
        }
        replay = self.request.replay({}) if verdict == "refuted" else None
        notes, brief = tried.notes if tried else (), self.options.brief
        steps, title = tried.steps if tried else (), claim.title if verdict == "proved" else summary
        if failure and UNBUILT not in failure.notes:
            replay = self.request.replay(failure.parameters, failure.point)
            notes = () if brief else tuple(self._on_replay(claim, failure, replay))
        return {
            "verdict": verdict,
            "summary": summary,
            "bounds": {n: str(x) if brief else x.text for n, x in claim.bounds.items()},
            "hypotheses": tuple(map(formula, claim.hypotheses)),
            "setting": {} if brief else setting(claim, instances, proved=verdict == "proved"),
            "instances": instances,
            "sampled": self._exploration.sampled and bool(self._exploration.unseen),
            "growth": trends,
            "witness": failure and failure.as_dict(),
            "replay": replay,
            "notes": notes,
            "caveats": tuple(say.format(", ".join(x)) for say, x in caveats.items() if x),
            "proof": written(*steps, title=title) if steps and not brief else None,
            "measured": claim.orders if verdict == "undecided" and trends else (),
            "trusted": trusted,
        }

    def _by_instances(
        self, claim: Claim, tried: Attempt | None, trends: Sequence[Growth]
    ) -> tuple[Verdict, str]:
        """The verdict where nothing is refuted and nothing is proved."""
        explored = self._exploration
        verdict = weakest(x.verdict for x in explored.instances if not x.outside)
        held = text.outcome(explored.instances) if explored.instances else ""
        doubts = [tried.summary] if tried else []
        if claim.orders and not claim.needs_proof:
            doubts = [_only_measured(claim, trends)]
        elif not claim.needs_proof and explored.unseen < math.inf and verdict == "certified":
            doubts += [text.unfinished(explored.unseen, explored.time_to_finish)] if tried else []
        if doubts:
            return Verdict.UNDECIDED, joined(
                [*doubts, *([f"instances: {held}"] if held else [])], "; "
            )
        if claim.needs_proof or explored.unseen:
            return Verdict.UNDECIDED, held or "only a proof can settle it"
        if verdict == "certified" and self._set:
            return verdict, f"{held}, at the values that were set"
        narrowed = verdict == "certified" and any(x.outside for x in explored.instances)
        return verdict, joined([held, ", for ", scope(claim)]) if narrowed else held

    def _on_replay(self, claim: Claim, failure: Instance, replay: str | None) -> Iterator[str]:
        """Try a witness on a network that is built anew, as its replay will."""
        again = Examiner.of(claim, self.options.time_limit, failure.point)(failure.parameters)
        pairs = zip(failure.comparisons, again.comparisons, strict=False)
        if again.verdict != "refuted" or any(
            a.verdict == b.verdict == "refuted" and not math.isclose(a.found, b.found, rel_tol=1e-3)
            for a, b in pairs
        ):
            yield "Built again, the network differs, so a replay may too; seed the builder."
        if replay is None:
            at = f", at={list(failure.point)}" if failure.point else ""
            grid = {axis.name: [failure.parameters[axis.name]] for axis in claim.settable}
            yield f"No command can name it. To replay it, call check(claim, grid={grid}{at})."


def _has_instances(claim: Claim) -> bool:
    """Only a network and its target can take a member of a class."""
    formulas = (
        *(x.formula for x in claim.bounds.values()),
        *claim.measures.values(),
        *claim.hypotheses,
    )
    uses = (e.atoms(AppliedUndef) for e in formulas if isinstance(e, sympy.Basic))
    return not (claim.functions and any(uses))


def _only_measured(claim: Claim, trends: Sequence[Growth]) -> str:
    for trend in trends:
        if trend.quantity in claim.orders and not trend.fits:
            return f"faster than its order: {text.trend(trend)}"
    names = ", ".join(claim.orders)
    return f"the order of {names} is only measured; state a constant, or prove it for Integers"


def _unlisted(claim: Claim, found: Instance | None) -> list[str]:
    """A caller may set a value that the claim never meant to cover."""
    if found is None:
        return []
    listed = {x.name: x.values for x in claim.axes if isinstance(x.values, tuple)}
    return [n for n, x in listed.items() if identity(found.parameters[n]) not in map(identity, x)]
