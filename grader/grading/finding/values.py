"""What values alone can show: an input with no effect, and the step that first goes wrong."""

import ast
from contextlib import suppress
from typing import Any

import numpy as np

from grader.grading.finding.accidents import first_not_finite
from grader.grading.finding.bench import Bench, OutOfWork
from grader.grading.finding.failure import Failure, stored
from grader.grading.finding.findings import Mark
from grader.grading.finding.listing import Step, is_variable
from grader.grading.finding.tracing import as_array
from grader.kinds.function import kind_of
from grader.suite.data import STANDARD, Case


def inert_inputs(failure: Failure) -> list[str]:
    """The inputs that should matter, and make no difference to what the answer returns."""
    bench = failure.bench
    if failure.output is None or not failure.output.any():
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
    if sum(t.value.size for case in ordinary for t in case.expected[STANDARD].values() if t) == 1:
        return False  # a right answer gives only one number too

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


def without_repair(failure: Failure, work: int) -> list[Mark]:
    """Where no single edit mends it, what else can be sure of a line."""
    is_finite = failure.output is None or np.isfinite(failure.output).all()
    if not is_finite and (first := first_not_finite(failure)):
        return [first]
    if failure.raised_at:
        return []
    if failure.error and (last := failure.trace.last_step):  # it ran, and returned the wrong thing
        is_measured = failure.bench.exercise.measure  # then the error may be about its numbers
        return [] if is_measured else [failure.mark(last, last.statement, "returned")]
    failure.bench.work = work
    with suppress(OutOfWork):
        for step in failure.first[:3]:
            if node := _mended_by_a_right_value(failure, step):
                # Its inputs are right values, but one of them may have stopped a step short.
                read = (failure.trace.maker(step, n) for n in step.nodes if is_variable(n))
                makers = dict.fromkeys(maker for maker in read if maker)
                short = [maker for maker in makers if _mended_by_a_right_value(failure, maker)]
                if len(short) == 1:
                    return [failure.mark(short[0], short[0].value, "missing")]
                return [] if short else [failure.mark(step, node, "formula")]
    return []


def _mended_by_a_right_value(failure: Failure, step: Step) -> ast.expr | None:
    """The part of the step in whose place a right answer's value mends the output, on two cases."""
    bench, values = failure.bench, stored(failure.case)["values"]
    if step.changed or not values:
        return None
    wrong = (n for n in step.results if not failure.is_known(n) or failure.is_the_output(n))
    node = next(wrong, step.value)
    own, waiting = failure.trace.first(node), list[Any]()
    bench.substitute(step, node, lambda old: _like(waiting.pop(0), old))
    cases = [case for case in bench.exercise.cases if stored(case)["values"]]
    shorter = [(stored(case)["values"], kind_of(bench.exercise).shortened(case)) for case in cases]

    allowed = {name for _, name in failure.wrong} - {failure.goal} | bench.unwritten

    def mends(key: str) -> bool:
        for its_values, case in shorter:
            waiting[:] = its_values.get(key, [])
            bench.spend()
            if not set(bench.wrong(case)) <= allowed:
                return False
        return True

    sizes = {np.size(own), *(t.value.size for t in failure.case.expected[""].values() if t)}
    fitting = [key for key, runs in values.items() if runs[0].size in sizes]
    fitting.sort(key=lambda key: values[key][0].size != np.size(own))
    if not failure.is_the_output(node) and own is not None:
        fitting = [key for key in fitting if values[key][0].size == own.size]
    return node if any(map(mends, fitting)) else None


def _like(value: np.ndarray, old: Any) -> Any:
    own = as_array(old)
    value = value.reshape(own.shape) if own is not None and own.size == value.size else value
    return old.new_tensor(value) if hasattr(old, "new_tensor") else value.copy()
