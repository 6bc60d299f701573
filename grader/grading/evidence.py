"""What one answer did on the cases of one exercise."""

from collections.abc import Callable, Sequence
from dataclasses import field
from functools import cached_property, wraps
from typing import Any, TypeVar, cast

from grader.feedback import Cause, Excerpt, ExerciseStatus, Location
from grader.grading.outputs import MISSING, NOT_FINITE, Outputs
from grader.kinds.function import Function, kind_of
from grader.records import dataclass
from grader.submission.program import Program
from grader.suite.data import STANDARD, Case, Exercise, Suite, Target, miss

Reasoning = TypeVar("Reasoning", bound=Callable[..., Any])


def remembered(function: Reasoning) -> Reasoning:
    """For what follows from a trial or from finished evidence, which then keeps the result."""

    @wraps(function)
    def recall(subject: Any, *arguments: Any) -> Any:
        results, key = vars(subject).setdefault("_results", {}), (function, *arguments)
        if key not in results:
            results[key] = function(subject, *arguments)
        return results[key]

    return cast(Reasoning, recall)


@dataclass
class Fault:
    """Why a call gave no outputs. On a hidden case, its message holds no text of the student's."""

    status: ExerciseStatus
    message: str
    location: Location | None = None
    exception: str = ""
    diagnosis: str | None = None
    finished: Any = None  # the steps that a stepwise answer had worked out before it raised


@dataclass(frozen=True)
class Repair:
    """Edits of the student's own code that mend it, as the trusted side graded them afresh."""

    slips: int  # 1 or 2 edits
    within: frozenset[str]  # the units or constants that were edited
    outputs: frozenset[str]  # those that it gets right on all ordinary cases, public and hidden
    is_whole: bool  # it passes every small case


@dataclass(frozen=True)
class Lead:
    """What a search of the student's code has found."""

    causes: tuple[Cause, ...]
    location: Location | None = None
    excerpt: Excerpt | None = None
    within: str = ""  # the unit that holds the location


@dataclass(eq=False)
class Trial:
    """One case, run."""

    case: Case
    exercise: Exercise  # as the case's own suite has it
    hidden: bool
    outputs: Outputs = field(default_factory=Outputs)
    fault: Fault | None = None
    returned: Any = None  # kept only for invariants that ask for it

    @remembered
    def misses(self, convention: str) -> dict[str, float]:
        """Each output's error, in units of its tolerance."""
        targets = self.case.expected.get(convention, self.case.expected[STANDARD])
        return {name: miss(self.outputs.values.get(name), t) for name, t in targets.items()}

    def target(self, convention: str, name: str) -> Target:
        target = self.case.expected.get(convention, self.case.expected[STANDARD])[name]
        assert target is not None  # only a mistake's can be
        return target

    @remembered
    def wrong(self, convention: str) -> list[str]:
        return [name for name, error in self.misses(convention).items() if not error <= 1]


@dataclass(eq=False)
class Evidence:
    suite: Suite
    exercise: Exercise
    program: Program = field(default_factory=lambda: Program({}, {}, {}))
    halt: Fault | None = None  # ends the exercise, with no marks
    trials: list[Trial] = field(default_factory=list)  # public ones first
    printed: str = ""
    notes: list[str] = field(default_factory=list)
    relies_on: set[str] = field(default_factory=set)  # the names that its code reaches
    refusal: Fault | None = None  # the first thing that it was not allowed to do
    uses_tensors: bool = False
    lead: Lead | None = None
    repair: Repair | None = None
    search_failed: bool = False

    def calls(self, other: "Evidence") -> bool:
        """Of two that call each other, neither counts: they must not both be let off."""
        is_back = self.exercise.unit in other.relies_on
        return other.exercise.unit in self.relies_on and not is_back

    @cached_property
    def kind(self) -> type[Function]:
        return kind_of(self.exercise)

    @property
    def first_fault(self) -> Fault | None:
        return self.halt or next((trial.fault for trial in self.trials if trial.fault), None)

    def best_convention(self) -> str:
        """An answer follows one convention throughout: the one on which it fails least."""
        conventions = list(self.exercise.cases[0].expected)
        if len(conventions) == 1:
            return STANDARD

        def failures(convention: str) -> tuple[bool, int]:
            failed = [trial for trial in self.trials if trial.wrong(convention)]
            return any(trial.case.role == "ordinary" for trial in failed), len(failed)

        return min(conventions, key=failures)

    @cached_property
    def convention(self) -> str:
        return self.best_convention()

    @cached_property
    def ordinary(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.case.role == "ordinary"]

    @cached_property
    def followed(self) -> set[str]:
        """The steps that are wrong only because an earlier one is."""
        follow, own = set[str](), set[str]()
        for trial in self.ordinary if self.kind.has_steps else ():
            for step in trial.wrong(STANDARD):
                follows = self.kind.follows(trial.case, trial.outputs.values, step)
                if follows is not None:
                    (follow if follows else own).add(step)
        return follow - own

    def failures(self, trials: list[Trial]) -> dict[str, Trial]:
        """For each output that is wrong on one of these trials, the first such trial."""
        found: dict[str, Trial] = {}
        for trial in trials:
            for name in trial.wrong(self.convention):
                if name not in self.followed:
                    found.setdefault(name, trial)
        return {name: found[name] for name in (*self.exercise.weights, *found) if name in found}

    def symptom(self, trial: Trial, name: str) -> str:
        """How an output is wrong. Numbers come only from public cases."""
        if trial.fault:
            return trial.fault.message
        case, problem, shown = (
            trial.case,
            trial.outputs.problems.get(name),
            self.kind.shown_as(name),
        )
        if trial.hidden:
            said = problem.text if problem and problem in (MISSING, NOT_FINITE) else "is wrong"
            return f"{shown} {said} on a hidden case, for {case.description}."
        if problem:
            return f"{shown} {problem.text}, for {case.description}."
        target = trial.target(self.convention, name)
        return self.kind.describe(case, trial.outputs.values, name, target)


def callees_first(answers: Sequence[Evidence]) -> list[Evidence]:
    """Each after those that it calls. Of methods that need each other, the most needed is first."""

    def rank(evidence: Evidence) -> tuple[int, int]:
        reliers = sum(evidence.exercise.unit in other.relies_on for other in answers)
        return -reliers if evidence.exercise.reaches else 0, len(evidence.relies_on)

    waiting, ordered = sorted(answers, key=rank), []
    while waiting:
        ready = (e for e in waiting if not any(map(e.calls, waiting)))
        ordered.append(next(ready, waiting[0]))
        waiting.remove(ordered[-1])
    return ordered
