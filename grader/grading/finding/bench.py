"""Runs a student's code with edits in it. It is compiled once, with each step behind a switch."""

import __future__

import ast
import builtins
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from types import CodeType
from typing import Any

import numpy as np

from grader.grading.finding.edits import Edit
from grader.grading.finding.listing import Listing, Step
from grader.grading.finding.tracing import Trace
from grader.grading.outputs import as_numbers, has_shape_of, named_outputs
from grader.kinds.function import kind_of
from grader.suite.data import Case, Suite, miss
from grader.worker.frames import STUDENT_CODE
from grader.worker.harnesses import run_case

# Loads the answer, with this code for its statements. Gives its function and the support code.
Loader = Callable[[list[CodeType]], tuple[Any, Any]]
Wrong = frozenset[tuple[Case, str]]  # outputs, each with a case
TRY_COST, COMPILE_COST = 40, 5  # in evaluations of an array; the second for each node
NUMBERS_A_COST, ENTRIES_A_COST, COST_A_SECOND = 3, 100, 100
LOOP_TURNS = 20_000
MORE_TURNS = 20  # times as many as the code makes unedited; beyond that, an edit has run away
LISTING = STUDENT_CODE + "listing:{}"  # the file name of each


class OutOfWork(BaseException):
    """The search has had its share. That is a count and not a time, so marks do not vary."""


class Runaway(BaseException):
    """An edit has made a loop go on for ever."""


class Bench:
    def __init__(
        self, suite: Suite, load: Loader, work: int, skipped: Sequence[str], cleared: Sequence[str]
    ) -> None:
        self.skipped, self.cleared = skipped, cleared
        self.suite, self.exercise, self._load, self.work = suite, suite.exercises[0], load, work
        self.switched: dict[int, CodeType] = {}
        self.turns = self.cost = 0
        self.most_turns = LOOP_TURNS  # in one run
        self._call, self.shortened = (
            cache(self.exercise.call),
            cache(kind_of(self.exercise).shortened),
        )
        self.unwritten: set[str] = set()  # in a dict that is only partly filled
        self.error: BaseException | None = None
        hooks = dict(__switched__=self.switched, __try__=self._try, __turn__=self._turn)
        vars(builtins).update(hooks, __turns__=lambda items: map(self._turn, items))

    def begin(self, sources: Sequence[str]) -> None:
        self.listings = [Listing(source, self.skipped) for source in sources]
        self.steps = [step for listing in self.listings for step in listing.steps]
        self.numbers = {step: number for number, step in enumerate(self.steps)}
        self.plain = self._compiled(map(self._with_switches, self.listings))
        self._use(self.plain)

    def _compiled(self, sources: Iterable[str]) -> list[CodeType]:
        return [_compile(source, number) for number, source in enumerate(sources)]

    def _use(self, code: list[CodeType]) -> None:
        self.loaded, (self.answer, self.support) = code, self._load(code)

    def _with_switches(self, listing: Listing) -> str:
        wraps = []
        for step in listing.steps:
            number = self.numbers[step]
            switch = f"__try__({number}, globals(), locals()) if {number} in __switched__ else ("
            wraps.append((step.value, f"({switch}", "))"))
        return listing.wrapped([*wraps, *_loop_bounds(listing)])

    def _try(self, number: int, outer: dict[str, Any], inner: dict[str, Any]) -> Any:
        value = eval(self.switched[number], {**outer, **inner})
        if isinstance(value, np.ndarray):  # an edit may make it far larger than it was
            self.work -= value.size // ENTRIES_A_COST
        return value

    def _turn(self, value: Any) -> Any:
        self.turns += 1
        if self.turns > self.most_turns:
            raise Runaway
        return value

    def trace(self, case: Case) -> Trace:
        """One run of the code as it stands. `error` is then what it raised."""
        trace = Trace()
        vars(builtins).update(trace.hooks)
        self.switched.clear()
        self._use(self._compiled(map(trace.instrumented, self.listings)))
        self.wrong(case)
        others = sum(trace.counts.values()) - trace.arrays
        seen = TRY_COST + trace.arrays + others // NUMBERS_A_COST + trace.entries // ENTRIES_A_COST
        # No trace sees into other exercises, but the time that a case is allowed covers them.
        self.cost = max(seen, int(COST_A_SECOND * case.seconds))
        return trace

    def apply(self, edits: Sequence[Edit]) -> bool:
        """The next runs have these edits, and no others. Says whether they make valid Python."""
        self.spend()
        self.switched.clear()
        code = self.plain
        try:
            if all(map(_can_be_switched, edits)):
                for step in {edit.step for edit in edits}:
                    splices = [splice for e in edits if e.step is step for splice in e.splices]
                    text = step.listing.spliced(splices, within=step.value)
                    self.switched[self.numbers[step]] = compile(f"({text})", "<edit>", "eval")
            else:
                code = list(self.plain)
                for number, source in self.edited(edits).items():
                    self.work -= COMPILE_COST * sum(
                        len(s.nodes) for s in self.listings[number].steps
                    )
                    if "for " in source or "while " in source:  # only to save parsing it
                        source = (listing := Listing(source)).wrapped(_loop_bounds(listing))
                    code[number] = _compile(source, number)
        except SyntaxError:
            return False
        if code is not self.loaded:
            self._use(code)
        return True

    def substitute(
        self, step: Step, node: Any, change: Callable[[Any], Any], edits: Sequence[Edit] = ()
    ) -> None:
        """Like `apply`, and the node's value goes through `change`."""
        vars(builtins)["__change__"] = change
        start, end = step.listing.span(node)
        self.apply(
            [Edit(step, node, "", ((start, start, "__change__(("), (end, end, "))"))), *edits]
        )

    def value_of(self, step: Step, edits: Sequence[Edit], case: Case) -> Any:
        """What a step first works out, under these edits."""
        seen: list[Any] = []

        def keep(value: Any) -> Any:
            seen.append(_copied(value))
            return value

        self.substitute(step, step.value, keep, edits)
        self.wrong(case)
        return next(iter(seen), None)

    def edited(self, edits: Sequence[Edit]) -> dict[int, str]:
        """The source of each listing that the edits change, by its position."""
        return {
            number: listing.spliced(splices)
            for number, listing in enumerate(self.listings)
            if (splices := [s for e in edits if e.step.listing is listing for s in e.splices])
        }

    def spend(self) -> None:
        """For one run."""
        self.work -= self.cost
        if self.work < 0:
            raise OutOfWork

    def all_wrong(self, at_most: Wrong | None = None) -> Wrong:
        """On every case. It stops early at anything beyond `at_most`."""
        wrong: set[tuple[Case, str]] = set()
        turns = 0
        for case in self.exercise.cases:
            names = self.wrong(case)
            turns = max(turns, self.turns)
            if at_most is None and self.exercise.keyed and case is self.exercise.cases[0]:
                absent = {name for name in names if self.outputs.get(name) is None}
                self.unwritten = absent if len(absent) < len(self.exercise.weights) else set()
            wrong |= {(case, name) for name in names if name not in self.unwritten}
            self.work -= self.cost
            if at_most is not None and not wrong <= at_most:
                break
        if at_most is None:  # the code as it stands
            self.most_turns = min(LOOP_TURNS, MORE_TURNS * max(turns, 10))
        return frozenset(wrong)

    def wrong(self, case: Case, names: Iterable[str] | None = None) -> list[str]:
        """Of these outputs, those that are wrong under the convention that suits them best."""
        names, self.turns, self.error = list(names or self.exercise.weights), 0, None
        call = self._call(case)
        try:
            value = run_case(self.answer, self.support, call._replace(inputs=_copied(call.inputs)))
            self.outputs = named_outputs(self.suite, self.exercise, case, value)
        except (Exception, Runaway, SystemExit) as error:
            self.error, self.outputs = error, {}
            return names
        fewest = names
        for targets in case.expected.values():
            wrong = [n for n in names if not _is_right(self.outputs.get(n), targets.get(n))]
            fewest = wrong if len(wrong) < len(fewest) else fewest
        return fewest


def _can_be_switched(edit: Edit) -> bool:
    """A statement at the top level has run already, and a cache would repeat its last result."""
    step = edit.step
    return (
        edit.node in step.switchable and step.statement.col_offset > 0 and not step.listing.caches
    )


def _is_right(value: Any, target: Any) -> bool:
    if (found := as_numbers(value)) is None or not has_shape_of(found, target.value):
        return False
    return miss(found, target) <= 1


def _compile(source: str, number: int) -> CodeType:
    flags = __future__.annotations.compiler_flag
    return compile(source, LISTING.format(number), "exec", flags, True)


def _loop_bounds(listing: Listing) -> Iterator[tuple[Any, str, str]]:
    for step in listing.steps:
        if isinstance(step.statement, ast.While):
            yield step.value, "__turn__((", "))"
        elif isinstance(step.statement, ast.For):
            yield step.value, "__turns__((", "))"


def _copied(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy()
    if type(value) is dict:
        return {key: _copied(item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_copied, value))
    return value
