"""Give claims their verdicts."""

from __future__ import annotations

import gc
import math
import multiprocessing
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any

from foldproof.arguments import Real, read_jobs, read_seconds, whole
from foldproof.certificates.certificate import read_point
from foldproof.claims.asking.addresses import Request, requests
from foldproof.claims.asking.catalogue import all_sources
from foldproof.claims.asking.grid import Grid
from foldproof.claims.instances.examiner import Examiner
from foldproof.claims.instances.exploration import Search
from foldproof.claims.instances.growth import growth
from foldproof.claims.instances.records import Growth, Instance, weakest
from foldproof.claims.proving import counterexamples as far
from foldproof.claims.proving.attempt import attempt
from foldproof.claims.results import text
from foldproof.claims.results.result import Audit, Result
from foldproof.claims.stating.claim import Claim
from foldproof.claims.stating.parameters import identity
from foldproof.claims.stating.source import Argument, Source, Theorem
from foldproof.display.escapes import joined
from foldproof.display.formulas import formula
from foldproof.display.table import plain
from foldproof.errors import InputError
from foldproof.files import AnyPath
from foldproof.numbers.symbolic import Point
from foldproof.verdict import Verdict

_BESIDE_A_PROOF = 5
"""The seconds for an instance of a claim that only a proof can settle."""


def check(
    *claims: Claim | Source | AnyPath,
    grid: Mapping[str, Any] | None = None,
    at: Sequence[Real] | None = None,
    seed: int = 0,
    time_limit: Real = 60,
    progress: Callable[[int, int], None] | None = None,
    jobs: Real | None = 1,
    brief: bool = False,
) -> Audit:
    """Check claims or whole sources: objects, built-in ids, or Python files, which are run.

    With none, it checks the default sources. `grid` gives parameters a value or a list of values
    in place of their own; in a whole source, only the main claims take it. `at` takes the error at
    one input instead of certifying it. `time_limit` is for each certificate, in seconds. On Linux,
    built-in claims are shared among `jobs` processes. `brief` checks just as much, but
    leaves out what a summary does not show: the markup of bounds, and the proof of a Theorem.

    >>> check("lemma-4", grid={"d": 8, "radius": 1, "delta": 0.01})["lemma-4"].verdict
    <Verdict.CERTIFIED: 'certified'>
    """
    values = Grid(grid or {})
    point = None if at is None else read_point([*map(str, at)])
    limit, seed, workers = read_seconds(time_limit), whole(seed, "seed", least=0), read_jobs(jobs)
    asked = requests(claims or [source for source in all_sources().values() if source.default])
    values.require_takers([r.claim for r in asked if r.takes_grid or isinstance(r.claim, Argument)])
    if point is not None and (
        len(asked) > 1 or "error" not in getattr(asked[0].claim, "bounds", ())
    ):
        raise InputError("a point can be replayed on one claim that bounds an error; name one")
    tasks = [_Task(request, values, point, limit, seed, brief) for request in asked]
    done, total = 0, sum(len(task.starts) + 1 for task in tasks)

    def step(count: int = 1) -> None:
        nonlocal done
        done += count
        if progress:
            progress(done, total)

    # A user's functions may keep state, or give results that cannot be sent between processes.
    ours = values.is_plain and all(request.is_built_in for request in asked)
    if workers > 1 and len(tasks) > 1 and ours and sys.platform == "linux":
        return Audit(tuple(_in_parallel(tasks, workers, step)))
    return Audit(tuple(task.run(step) for task in tasks))


def as_test(claim: Claim | AnyPath, **options: Any) -> Callable[[], None]:
    """A pytest test that passes only if the claim is certified or proved.

    Write `test_my_claim = as_test(claim)`. The options are those of `check`.
    """

    def test() -> None:
        __tracebackhide__ = True
        failed = [r for r in check(claim, **options) if r.verdict not in ("certified", "proved")]
        if failed:
            raise AssertionError(str(Audit(tuple(failed))))

    return test


@dataclass(frozen=True)
class _Task:
    """One claim, and how to check it."""

    request: Request
    grid: Grid
    at: tuple[Any, ...] | None
    time_limit: float
    seed: int
    brief: bool

    @cached_property
    def search(self) -> Search:
        claim = self.request.claim
        assert isinstance(claim, Claim)
        values = self.grid.of(claim) if self.request.takes_grid else {}
        # Our own instances are quick, and a published slack must not depend on the machine's load.
        aside = claim.needs_proof and not values and not claim.origin.is_ours
        seconds = min(self.time_limit, _BESIDE_A_PROOF) if aside else self.time_limit
        return Search(claim.axes, values, Examiner(claim, seconds, self.at), self.seed)

    @cached_property
    def starts(self) -> list[Point]:
        return self.search.start() if isinstance(self.request.claim, Claim) else []

    def run(self, step: Callable[[], None] = lambda: None) -> Result:
        claim = self.request.claim
        for start in self.starts:
            self.search.visit(start)
            step()
        told = {n: getattr(claim, n) for n in ("about", "source", "printed", "truth", "reading")}
        found = self._argued(claim) if isinstance(claim, Argument) else self._searched(claim)
        result = Result(claim.id, claim.title, **told, **found)
        caveats = (*result.caveats, *[f"our reading: {claim.reading}"] * bool(claim.reading))
        unused = self.grid.unused(claim) if self.request.named else ()
        warnings = tuple(f"The claim has no parameter {x}, so that was ignored." for x in unused)
        summary, notes = joined([result.summary, *caveats], "; "), (*result.notes, *warnings)
        step()
        return replace(result, summary=summary, caveats=caveats, notes=notes, warnings=warnings)

    def _argued(self, claim: Argument) -> dict[str, Any]:
        options = {name: str(x[-1]) for name, x in self.grid.of(claim).items()}
        if isinstance(claim, Theorem):
            evidence = claim.evidence(write=not self.brief)
        elif (evidence := claim.run(**options)).verdict == "proved":
            raise InputError(f"only a checked proof gives `proved`; write {claim.id} as a Theorem")
        pieces = [evidence.summary] if isinstance(evidence.summary, str) else evidence.summary
        checked = self.request.is_built_in or isinstance(claim, Theorem)
        own = ["the verdict is that of the claim's own function"] * (not checked)
        return {
            "verdict": evidence.verdict,
            "summary": joined(x if isinstance(x, str) else formula(x) for x in pieces),
            "witness": plain(evidence.witness),
            "replay": self.request.replay(options) if evidence.verdict == "refuted" else None,
            "notes": tuple(evidence.notes),
            "proof": evidence.proof,
            "caveats": (*evidence.caveats, *own),
        }

    def _searched(self, claim: Claim) -> dict[str, Any]:
        failure, instances = self.search.counterexample(), self.search.instances
        tried = None
        if claim.needs_proof and not failure and self.at is None:
            with claim.origin.blamed():
                tried = attempt(Examiner(claim, self.time_limit), instances)
            failure = tried.failure
            instances += (failure,) if failure else ()
        checked = [instance for instance in instances if not instance.skipped]
        with claim.origin.blamed():
            trends = () if claim.needs_proof else growth(claim, checked)
        verdict = weakest(instance.verdict for instance in checked)
        summary = text.outcome(instances, failure, sampled=self.search.sampled)
        orders = tuple(name for name, bound in claim.bounds.items() if bound.relation == "O")
        if claim.needs_proof and not failure:
            verdict, orders = tried.verdict if tried else Verdict.UNDECIDED, ()
            held = [f"instances: {summary}"] * (verdict == "undecided")
            summary = joined([*([tried.summary] if tried else []), *held], "; ")
        elif checked and not failure and (doubt := _doubt(claim, orders, trends)):
            verdict, summary = Verdict.UNDECIDED, doubt

        # A refutation rests on the broken bounds alone.
        used = [c for x in checked for c in x.comparisons]
        used = [c for c in failure.comparisons if c.verdict == "refuted"] if failure else used
        trusted = tuple(dict.fromkeys(c.quantity for c in used if c.basis != "rigorous"))
        sampled = dict.fromkeys(c.quantity for c in used if c.basis == "sampled")
        caveats = {
            "the claim does not list this value of {}": _unlisted(claim, failure),
            "the order of {} is only measured": () if failure else orders,
            "{} is only sampled, by the claim's own function": sampled,
            "rests on the claim's own function for {}": [x for x in trusted if x not in sampled],
        }
        if failure and far.UNBUILT not in failure.notes:
            replay = self.request.replay(failure.parameters, failure.point)
            notes = tuple(self._on_replay(claim, failure, replay))
        else:
            replay = self.request.replay({}) if verdict == "refuted" else None
            notes = tried.notes if tried else ()
        said = [say.format(", ".join(x)) for say, x in caveats.items() if x]
        return {
            "verdict": verdict,
            "summary": summary,
            "bounds": {n: str(x) if self.brief else x.text for n, x in claim.bounds.items()},
            "hypotheses": tuple(map(formula, claim.hypotheses)),
            "instances": instances,
            "sampled": self.search.sampled,
            "growth": trends,
            "witness": failure and failure.as_dict(),
            "replay": replay,
            "notes": notes,
            "caveats": (*said, *(tried.caveats if tried else ())),
            "proof": tried and tried.proof,
            "measured": orders,
            "trusted": trusted,
        }

    def _on_replay(self, claim: Claim, failure: Instance, replay: str | None) -> Iterator[str]:
        """Try a user's witness on a network that is built anew, as its replay will."""
        if claim.origin.is_ours:
            return
        given = {axis.name: failure.parameters[axis.name] for axis in claim.axes}
        again = Examiner(claim, self.time_limit, failure.point)(given)
        pairs = zip(failure.comparisons, again.comparisons, strict=False)
        if again.verdict != "refuted" or any(
            a.verdict == "refuted" and not math.isclose(a.lower, b.lower, rel_tol=1e-3)
            for a, b in pairs
        ):
            yield "Built again, the network differs, so a replay may too; seed the builder."
        if replay is None:
            at = f", at={list(failure.point)}" if failure.point else ""
            grid = {name: [x] for name, x in given.items()}
            yield f"No command can name it. To replay it, call check(claim, grid={grid}{at})."


def _unlisted(claim: Claim, failure: Instance | None) -> list[str]:
    """A caller may set a value that a user's claim never meant to cover."""
    if failure is None or claim.origin.is_ours:
        return []
    listed = {x.name: x.values for x in claim.axes if isinstance(x.values, tuple)}
    return [n for n, x in listed.items() if identity(failure.parameters[n]) not in map(identity, x)]


def _doubt(claim: Claim, orders: Sequence[str], trends: Sequence[Growth]) -> str | None:
    """Why the claim's O(·) bounds keep it from being certified, if they do."""
    for trend in trends:
        if trend.quantity in orders and not trend.fits:
            return f"faster than its order: {text.trend(trend)}"
    if len(orders) == len(claim.bounds):
        return "instances cannot certify an order; state a bound with its constant"
    for quantity in orders:
        if quantity not in (trend.quantity for trend in trends):
            return f"too few instances to measure the growth of {quantity}; give a longer range"
    return None


_INHERITED: list[_Task] = []
"""In a worker, the tasks of its parent. Claims hold functions, which cannot be sent."""


def _run_inherited(batch: list[int]) -> dict[int, Result]:
    return {index: _INHERITED[index].run() for index in batch}


def _in_parallel(tasks: list[_Task], workers: int, step: Callable[[int], None]) -> list[Result]:
    # Theorems share their lemmas, which one process need check only once. So they go in few
    # batches, and as the longest jobs they go first.
    theorems = [i for i, task in enumerate(tasks) if isinstance(task.request.claim, Theorem)]
    size = math.ceil(len(theorems) / math.ceil(workers / 3)) or 1
    batches = [theorems[i : i + size] for i in range(0, len(theorems), size)]
    batches += [[i] for i in range(len(tasks)) if i not in theorems]
    fork = multiprocessing.get_context("fork")
    pool = ProcessPoolExecutor(min(workers, len(batches)), fork, _inherit, (tasks,))
    try:
        jobs = [pool.submit(_run_inherited, batch) for batch in batches]
        for job in takewhile(lambda job: not job.exception(), as_completed(jobs)):
            step(sum(len(tasks[i].starts) + 1 for i in job.result()))
    finally:
        pool.shutdown(cancel_futures=True)
    # Read in order, the jobs raise the same error however the processes were timed.
    results = {i: result for job in jobs for i, result in job.result().items()}
    return [results[i] for i in range(len(tasks))]


def _inherit(tasks: list[_Task]) -> None:
    _INHERITED[:] = tasks
    gc.freeze()  # or the collector would walk, and so copy, all that the parent has loaded
