"""How an answer fails: its first wrong output, and where its values part from right ones."""

import ast
import traceback
from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from grader.grading.finding.bench import LISTING, Bench, Wrong
from grader.grading.finding.findings import Mark
from grader.grading.finding.listing import Step, every_node, is_variable
from grader.grading.finding.tracing import KEPT_RUNS, RightValues, as_array
from grader.suite.data import Case
from grader.worker import wire
from grader.worker.frames import STUDENT_CODE


def stored(case: Case) -> dict[str, Any]:
    """What the suite keeps of the right answers' values."""
    if not isinstance(case.right_values, dict):
        case.right_values = wire.loads(bytes(case.right_values))
    return case.right_values


def right_values(case: Case) -> dict[str, list[np.ndarray]]:
    """By expression, its first few values."""
    if not isinstance(values := stored(case)["values"], dict):
        values = stored(case)["values"] = wire.loads(bytes(values)) if len(values) else {}
    return values


class Failure:
    @classmethod
    def of(cls, bench: Bench, sources: Sequence[str]) -> "Failure | None":
        bench.begin(sources)
        return cls(bench, wrong) if (wrong := bench.all_wrong()) else None

    def __init__(self, bench: Bench, wrong: Wrong) -> None:
        self.bench, self.wrong, self.listings = bench, wrong, bench.listings
        exercise = bench.exercise
        self.case, self.goal = next(
            pair
            for case in exercise.cases
            for name in exercise.weights
            if (pair := (case, name)) in wrong
        )
        shorter = bench.shortened(self.case)
        self.probe = shorter if bench.wrong(shorter, [self.goal]) else self.case  # tried first
        self.trace = bench.trace(self.probe)
        self.error, self.output = bench.error, as_array(bench.outputs.get(self.goal))
        self.is_finite = self.output is None or bool(np.isfinite(self.output).all())
        self.ran = list(self.trace.scopes)
        self.right = RightValues(stored(self.case)["fingerprints"])
        self.is_known, self.departs = cache(self._is_known), cache(self._departs)
        self.starts_from_known = cache(self._starts_from_known)
        self.starts_right, self.idle_parts = cache(self._starts_right), cache(self._idle_parts)

    def mark(self, step: Step, node: Any, sort: str) -> Mark:
        return Mark(self.listings.index(step.listing), step.listing.nodes.index(node), sort)

    @cached_property
    def raised_at(self) -> list[tuple[str, int]]:
        """The error's way through the student's code, as files and lines."""
        frames = traceback.walk_tb(self.error.__traceback__) if self.error else ()
        places = ((frame.f_code.co_filename, line) for frame, line in frames)
        return [place for place in places if place[0].startswith(STUDENT_CODE)]

    @cached_property
    def raised_in(self) -> Step | None:
        steps = {
            (LISTING.format(self.listings.index(s.listing)), s.statement.lineno): s
            for s in self.ran
        }
        return next((steps[place] for place in reversed(self.raised_at) if place in steps), None)

    def is_right_value(self, value: np.ndarray | None) -> bool:
        """Sizes, indices, masks and zeros pass, and so does what rounding leaves of a zero."""
        if value is None or value.dtype.kind != "f":
            return True
        return value in self.right or np.abs(value).max(initial=0) < 1e-14

    def _is_known(self, node: Any) -> bool:
        """Whether some right answer has each of a node's values."""
        values = self.trace.values.get(node, [])
        if isinstance(node, ast.stmt) and self.trace.counts[node] > KEPT_RUNS:
            return self.is_right_value(values[-1])
        return self.starts_right(node) and all(map(self.is_right_value, values[1:]))

    def _starts_right(self, node: Any) -> bool:
        return self.is_right_value(self.trace.first(node))

    def is_own_call(self, node: Any) -> bool:
        """Then whatever goes wrong does so inside the function that it calls."""
        name = getattr(getattr(node, "func", None), "id", "")
        return any(name in listing.functions for listing in self.listings)

    def is_the_output(self, node: Any) -> bool:
        last = self.trace.values.get(node, [None])[-1]
        return last is not None and self.output is not None and np.array_equal(last, self.output)

    def _departs(self, step: Step) -> bool:
        """It gives a value that no right answer has, or the wrong output itself, or nothing."""
        if step.function in self.bench.cleared:
            return False
        if isinstance(step.value, ast.Constant) and not step.changed:
            return step.value.value is None
        is_unfinished = (step.statement if step.changed else step.value) not in self.trace.values
        return is_unfinished or any(
            not self.is_known(n) or self.is_the_output(n) for n in step.results
        )

    def _starts_from_known(self, step: Step) -> bool:
        """If it departs on its first run, it is no matter that a loop feeds that back to it."""
        if any(self._feeds_unseen(other, step) for other in self.ran if self.departs(other)):
            return False
        read = [node for node in step.nodes if is_variable(node)]
        return all(map(self.is_known if self.departs_late(step) else self.starts_right, read))

    def _feeds_unseen(self, other: Step, step: Step) -> bool:
        """Through a function that the step calls, or a list that it reads."""
        if other.function != step.function:  # a helper that is right for some call is right
            values = (value for node in other.results for value in self.trace.values.get(node, []))
            return other.function in step.calls and not any(map(self.is_right_value, values))
        filled = other.changed and other.listing.text(other.changed)
        lists = (n for n in step.nodes if isinstance(n, ast.Name) and self.trace.first(n) is None)
        return other is not step and any(node.id == filled for node in lists)

    def departs_late(self, step: Step) -> bool:
        """Its first run is right, so the fault may be in the state that the next one is given."""
        return self.trace.counts[step.value] > 1 and all(map(self.starts_right, step.results))

    def makers(self, step: Step) -> list[Step]:
        """The steps that head its block, set or change what it reads, or call its function."""
        found: list[Step | None] = [
            s for s in self.ran if step.statement in getattr(s.statement, "body", ())
        ]
        found += [self.trace.maker(step, node) for node in step.nodes if is_variable(node)]
        read = {step.listing.text(node) for node in step.nodes if is_variable(node)}
        earlier = (s for s in self.ran[: self.ran.index(step)] if s.function == step.function)
        found += [s for s in earlier if s.changed and s.listing.text(s.changed) in read]
        found += [other for other in self.ran if step.function in other.calls]
        return [maker for maker in dict.fromkeys(found) if maker and maker is not step]

    def _idle_parts(self, step: Step) -> set[ast.AST]:
        """The parts that no edit could help in, since a NaN there leaves the output as it is."""
        idle: set[ast.AST] = set()
        if self.output is None or not self.is_finite:
            return idle
        for node in [step.value] if step.changed else step.results:
            if (value := self.trace.first(node)) is not None and value.dtype.kind == "f":
                self.bench.substitute(step, node, lambda old: old * np.nan)
                self.bench.wrong(self.probe, [self.goal])
                if np.array_equal(self.bench.outputs.get(self.goal, ()), self.output):
                    idle.update(every_node(node))
        return idle

    @cached_property
    def first(self) -> list[Step]:
        """The steps that take right values and depart, in the order in which they ran."""
        steps = [s for s in self.before_output if self.departs(s) and self.starts_from_known(s)]
        # A forward pass that only fills the cache has an exercise of its own, so it comes last.
        return sorted(steps, key=lambda step: step.function in self.bench.exercise.partners)

    @cached_property
    def carriers(self) -> list[Step]:
        """Where all goes well until the answer is called again: the steps that hand state on."""
        last = self.trace.last_step
        if not (last and self.departs(last) and self.departs_late(last)):
            return []
        return [
            step
            for step in reversed(self.ran)
            if any(isinstance(node, ast.Dict) for node in step.nodes)
            or "dict" in step.calls
            or (isinstance(step.statement, ast.Return) and isinstance(step.value, ast.Tuple))
        ]

    @cached_property
    def before_output(self) -> list[Step]:
        """What runs after the wrong output has been made can only hand it on."""
        made = [n for n, step in enumerate(self.ran) if any(map(self.is_the_output, step.results))]
        end = made[0] if made and self.output is not None and self.output.any() else len(self.ran)
        return [
            s
            for n, s in enumerate(self.ran)
            if n <= end or n in made or isinstance(s.statement, ast.Return)
        ]

    @cached_property
    def by_suspicion(self) -> list[Step]:
        departing = [step for step in self.before_output if self.departs(step)]
        return list(
            dict.fromkeys([*self.first, *departing, *reversed(self.before_output), *self.ran])
        )
