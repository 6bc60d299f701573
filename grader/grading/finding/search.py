"""The search for a slip, as it runs in a worker. Unsure means silent."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from grader.grading.finding.accidents import mismatch_in
from grader.grading.finding.bench import Bench, Loader, OutOfWork
from grader.grading.finding.failure import Failure
from grader.grading.finding.findings import Findings
from grader.grading.finding.repairs import Repairs
from grader.grading.finding.values import inert_inputs, returns_a_constant, without_repair
from grader.suite.data import Suite

SUPPLYING = ("literal", "factor", "missing", "value")  # repairs that may bring in an unused input
MOST_WORK = 480_000  # with loops; more would hold up `check` for over half a second
LEAST_RUNS = 30  # for right values, once the edits have had their share


def search(
    load: Loader,
    suite: Any,
    sources: Sequence[str],
    work: int,
    skipped: Sequence[str],
    cleared: Sequence[str],
) -> Findings:
    """`skipped` names the methods that are not to be edited.

    `cleared` names the helpers that a passing exercise uses too, which are suspected last.
    """
    bench = Bench(Suite.from_bytes(suite), load, work, skipped, cleared)
    if not (failure := Failure.of(bench, sources)):
        return Findings()
    # Nested loops would otherwise use up the work in a few dozen tries.
    bench.work += min(work * failure.trace.turns, MOST_WORK) - work
    found = Findings(mismatch=mismatch_in(failure))
    is_trivial = True
    with suppress(OutOfWork):
        is_trivial = returns_a_constant(bench)
        found = found._replace(inert=inert_inputs(failure))
    repairs = Repairs(failure)
    best, rivals = repairs.likeliest()
    if not best:
        bench.work = max(work // 3, LEAST_RUNS * bench.cost)
        return found._replace(marks=without_repair(failure, repairs.suspect))
    repaired, slips = bench.edited(best.edits), 1
    found = found._replace(
        marks=[failure.mark(edit.step, edit.node, edit.sort) for edit in best.edits],
        rivals=[failure.mark(edit.step, edit.node, edit.sort) for edit in rivals],
        inert=found.inert if best.edits[0].sort in SUPPLYING else (),
    )
    if is_trivial:
        return found
    mended = [repaired.get(number, source) for number, source in enumerate(sources)]
    if (
        best.left
        and (rest := Failure.of(bench, mended))
        and (second := Repairs(rest).likeliest()[0])
    ):
        repaired, slips = repaired | bench.edited(second.edits), 2
    return found._replace(repaired=list(repaired.items()), slips=slips)
