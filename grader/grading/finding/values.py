"""What values alone can show: an input with no effect, and the step that first goes wrong."""

import ast
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

import numpy as np

from grader.grading.finding.accidents import first_not_finite
from grader.grading.finding.bench import Bench, OutOfWork
from grader.grading.finding.failure import Failure, right_values, stored
from grader.grading.finding.findings import Mark
from grader.grading.finding.listing import Step
from grader.grading.finding.tracing import as_array
from grader.kinds.function import kind_of
from grader.suite.data import STANDARD, Case, norm

MOST_VALUES, MOST_EARLIER = 60, 6  # tried in a step that departs, and in one before it


def inert_inputs(failure: Failure) -> list[str]:
    """The inputs that should matter, and make no difference to what the answer returns."""
    bench = failure.bench
    if failure.output is None or not failure.output.any() or not failure.is_finite:
        return []

    def returned(case: Case) -> bytes:
        bench.wrong(case)
        arrays = map(as_array, bench.outputs.values())
        return b"".join(array.tobytes() for array in arrays if array is not None)

    bench.apply([])
    usual, matter = returned(failure.probe), stored(failure.case)["matter"]
    return [name for name in matter if returned(failure.probe.nudged(name)) == usual]


def returns_a_constant(bench: Bench) -> bool:
    """One number or text throughout. That earns nothing, whatever work it throws away."""
    seen: set[Any] = set()
    ordinary = [case for case in bench.exercise.cases if case.role == "ordinary"]
    entries = sum(t.value.size for case in ordinary for t in case.expected[STANDARD].values() if t)
    if bench.exercise.binding and entries == 1:
        return False  # all that can be seen is the harness's one number, as for a right answer

    def note(value: Any) -> Any:
        if isinstance(value, dict | list | tuple):
            for item in value.values() if isinstance(value, dict) else value:
                note(item)
        elif isinstance(value, str):
            seen.add(value)
        elif isinstance(value, np.ndarray) and value.size:  # of any size
            seen.update((value.min(), value.max()))
        elif (array := as_array(value)) is not None:
            note(array)
        return value

    bench.apply([])
    answer = bench.answer

    def noting(*arguments: Any, **named: Any) -> Any:
        returned = answer(*arguments, **named)
        note(kind_of(bench.exercise).without_cache(returned))
        return returned

    bench.answer = noting
    for case in ordinary:
        if len(seen - {""}) < 2:
            bench.wrong(case)
    bench.answer = answer
    return bool(seen) and len(seen - {""}) < 2


def without_repair(failure: Failure, suspect: "Suspect") -> list[Mark]:
    """Where no single edit mends it, what else can be sure of a line."""
    if not failure.is_finite and (first := first_not_finite(failure)):
        return [first]
    if failure.raised_at:
        return []
    if failure.error and (last := failure.trace.last_step):  # it ran, and returned the wrong thing
        is_measured = failure.bench.exercise.measure  # then the error may be about its numbers
        return [] if is_measured else [failure.mark(last, last.statement, "returned")]
    with suppress(OutOfWork):
        if suspect.step:
            # Its inputs are right values, but one of them may have stopped a step short.
            short = [maker for maker in failure.makers(suspect.step) if suspect.part_of(maker)]
            if len(short) == 1:
                return [failure.mark(short[0], short[0].value, "missing")]
            if not short:
                return [failure.mark(suspect.step, suspect.part_of(suspect.step), "formula")]
    return []


class Suspect:
    """Where a right answer's value, put in the place of the student's, mends the output."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure
        self.part_of = cache(lambda step: _mended_by_a_right_value(failure, step))

    @cached_property
    def step(self) -> Step | None:
        failure = self.failure
        first = [] if failure.error else failure.first[:3]
        first = [step for step in first if not failure.idle_parts(step).issuperset(step.results)]
        # The right output mends the output whatever went before, so there it must be the first.
        first[1:] = [s for s in first[1:] if not any(map(failure.is_the_output, s.results))]
        return next((s for s in first if not failure.departs_late(s) and self.part_of(s)), None)


def _mended_by_a_right_value(failure: Failure, step: Step) -> ast.expr | None:
    """The part of the step in whose place a right answer's value mends the output, on two cases."""
    bench, values = failure.bench, right_values(failure.case)
    if step.changed or not values:
        return None
    wrong = (n for n in step.results if not failure.is_known(n) or failure.is_the_output(n))
    if (node := next(wrong, step.value)) in failure.idle_parts(step):
        return None
    own, waiting = failure.trace.first(node), list[Any]()
    bench.substitute(step, node, lambda old: _like(waiting.pop(0), old))
    cases = [case for case in bench.exercise.cases if len(stored(case)["values"])]
    allowed = {name for _, name in failure.wrong} - {failure.goal} | bench.unwritten

    def mends(key: str) -> bool:
        for case in cases:
            waiting[:] = right_values(case).get(key, [])
            bench.spend()
            if not set(bench.wrong(bench.shortened(case))) <= allowed:
                return False
        return True

    sizes = {np.size(own)}
    if failure.is_the_output(node) or own is None:
        sizes |= {t.value.size for t in failure.case.expected[STANDARD].values() if t}
    fitting = [key for key, runs in values.items() if runs[0].size in sizes]
    most = MOST_VALUES if failure.departs(step) else MOST_EARLIER
    fitting.sort(key=lambda key: -_likeness(values[key][0], own))
    return node if any(map(mends, fitting[:most])) else None


def _likeness(value: np.ndarray, own: np.ndarray | None) -> float:
    """The cosine, whatever its sign. A wrong value usually keeps something of the right one."""
    if own is None or own.size != value.size:
        return -1
    return float(np.nan_to_num(abs(np.vdot(value, own)) / (norm(value) * norm(own) or 1)))


def _like(value: np.ndarray, old: Any) -> Any:
    own = as_array(old)
    value = value.reshape(own.shape) if own is not None and own.size == value.size else value
    return old.new_tensor(value) if hasattr(old, "new_tensor") else value.copy()
