"""Give claims their verdicts."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

from foldproof.arguments import Real, read_jobs, read_seconds, whole
from foldproof.certificates.certificate import read_point
from foldproof.certificates.measures import MEASURES
from foldproof.claims.asking.addresses import Request, requests
from foldproof.claims.asking.catalogue import all_sources, built_in
from foldproof.claims.asking.grid import Grid
from foldproof.claims.judging import Judge, Options
from foldproof.claims.results.result import Audit, Result
from foldproof.claims.stating.claim import Claim
from foldproof.claims.stating.source import Argument, Source
from foldproof.errors import InputError
from foldproof.files import AnyPath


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
    one input instead of certifying it. `time_limit` is in seconds, for each certificate and for
    going through a long range. Built-in claims are shared among `jobs` processes. `brief` checks
    just as much, but leaves out what a summary does not show, such as the text of proofs.

    >>> check("lemma-4", grid={"d": 8, "radius": 1, "delta": 0.01})["lemma-4"].verdict
    <Verdict.CERTIFIED: 'certified'>
    """
    point = None if at is None else read_point([*map(str, at)])
    limit, workers = read_seconds(time_limit), read_jobs(jobs)
    options = Options(Grid(grid or {}), point, limit, whole(seed, "seed", least=0), brief)
    asked = requests(claims or [source for source in all_sources().values() if source.default])
    asked = [request.under(options.grid, point) for request in asked]
    takers = [r.claim for r in asked if r.takes_grid or isinstance(r.claim, Argument)]
    options.grid.require_takers(takers)
    pointwise = {name for name, measure in MEASURES.items() if measure.at}
    if point and (len(asked) > 1 or not pointwise & {*getattr(asked[0].claim, "bounds", ())}):
        raise InputError("a point can be replayed on one claim that bounds an error; name one")
    judges = [Judge(request, options) for request in asked]
    done, total = 0, sum(len(judge.starts) + 1 for judge in judges)

    def step(count: int = 1) -> None:
        nonlocal done
        done += count
        if progress:
            progress(done, total)

    # A claim holds functions, which cannot be sent to another process. Its id can.
    if (
        min(workers, len(asked)) < 2
        or not options.grid.is_plain
        or not all(r.is_built_in for r in asked)
    ):
        return Audit(tuple(judge.result(step) for judge in judges))
    by_id, results = {judge.request.claim.id: judge for judge in judges}, {}
    for result in _in_parallel(asked, options, workers):
        results[result.id] = result
        step(len(by_id[result.id].starts) + 1)
    return Audit(tuple(results[id] for id in by_id))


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


def _in_parallel(asked: Sequence[Request], options: Options, workers: int) -> Iterator[Result]:
    # Proofs by hand of deep networks share their lemmas, and so do those of shallow ones. Each kind
    # goes to one process, which checks them once, and as the longest jobs they go first.
    kinds: dict[Any, list[tuple[str, bool, bool]]] = {"deep": [], "shallow": []}
    for request in asked:
        claim, kind = request.claim, None
        if isinstance(claim, Claim) and claim.is_proved_by_hand and (claim.build or claim.cases):
            depth = claim.bounds.get("layers")
            kind = "shallow" if depth and depth.formula.is_number else "deep"
        kinds.setdefault(kind or claim, []).append((claim.id, request.named, request.takes_grid))
    batches = [batch for batch in kinds.values() if batch]
    # Unless it is frozen, the collector walks, and so copies, all that the parent has loaded.
    with ProcessPoolExecutor(min(workers, len(batches)), initializer=gc.freeze) as pool:
        for results in pool.map(partial(_judged, options), batches):
            yield from results


def _judged(options: Options, batch: Sequence[tuple[str, bool, bool]]) -> list[Result]:
    asked = (Request(built_in()[id], None, *how) for id, *how in batch)
    return [Judge(r.under(options.grid, options.at), options).result() for r in asked]
