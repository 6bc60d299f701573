"""An assignment's three files, loaded once, and all that follows from them without a secret."""

import ast
import copy
import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

from grader.errors import GraderError
from grader.grading.marking import most_for_hard_cases
from grader.instructor.building.bindings import as_plain_function, binding_of, plain_function
from grader.instructor.building.proofreading import form
from grader.instructor.building.proofreading.inputs import check_makers
from grader.instructor.building.proofreading.problems import SpecProblem
from grader.instructor.building.support import Support
from grader.instructor.building.versions import Version, right_versions, wrong_versions
from grader.instructor.course.assignment import Mistake, load_assignment
from grader.instructor.course.catalog import Course
from grader.instructor.course.errors import explained
from grader.instructor.course.solution import (
    given_code,
    make_stub,
)
from grader.kinds.backward import Backward
from grader.kinds.function import Function, sentence
from grader.submission.cells import Cell
from grader.submission.document import Document
from grader.suite.data import Case, Exercise, Invariant, Suite
from grader.text import known_name
from grader.worker.harnesses import WrongForm
from grader.worker.objects import HARNESS


class Blueprint:
    def __init__(self, course: Course, name: str) -> None:
        self.course, self.name = course, name
        self.spec_path = course.folder(name) / "spec.py"
        self.source = course.solution(name)
        course.functions(name)  # which reports a syntax error with its line
        self.assignment = load_assignment(self.spec_path)
        self.stub = make_stub(self.source)
        self._proofread()

        offered = {convention.id: convention for convention in self.assignment.conventions}
        chosen = course.settings.assignment(name).conventions
        accepted = (
            offered if chosen is None else [known_name(c, offered, "convention") for c in chosen]
        )
        self.conventions = [offered[id] for id in accepted]
        refused = "This course accepts only the handout's form."
        self.mistakes = [*self.assignment.mistakes] + [
            Mistake(id, f"{other.note} {refused}", other.edit, within=other.within)
            for id, other in offered.items()
            if id not in accepted
        ]
        for spec in self.assignment.exercises:
            with self.about(spec):
                if isinstance(spec, Backward):
                    spec.forward = as_plain_function(spec.forward, self.right_versions[0])
                check_makers(spec, self.source)
                spec.meet(*plain_function(spec, self.right_versions[0]))
                form.check_outputs_named(spec, self.source)
        with self.about():
            form.check_exposing_cases(self.assignment)

    def _proofread(self) -> None:
        try:
            ast.parse(self.stub)
        except SyntaxError as error:
            raise GraderError(
                f"{self.course.solution_path(self.name)}: without its regions it is not Python, "
                f"near `{(error.text or '').strip()}`. A region must hold whole statements."
            ) from None
        with self.about():
            form.check_assignment(self.assignment)
        for spec in self.assignment.exercises:
            with self.about(spec):
                form.check_exercise(spec, self.source)
        with self.about():
            form.check_mistakes_and_pictures(self.assignment, self.source)

    @contextmanager
    def about(self, spec: Function | None = None, case: Case | None = None) -> Iterator[None]:
        """What goes wrong in here is an author's slip, and is told with its place."""
        start = f"{self.spec_path}: {spec.name}:" if spec else f"{self.spec_path}:"
        try:
            yield
        except (GraderError, SpecProblem) as problem:
            if str(problem).startswith(str(self.course.root)):  # it has its place already
                raise
            text = str(problem).removeprefix(f"{spec.name}: " if spec else "")
            raise GraderError(f"{start} {text}") from None
        except WrongForm as problem:
            raise GraderError(f"{start} for the solution itself, {problem}.") from None
        except Exception as error:
            when = f" for the case {case.name}" if case else ""
            said = explained(error, self.spec_path)
            raise GraderError(f"{start} the checks cannot be built{when}: {said}") from error

    @cached_property
    def right_versions(self) -> list[Version]:
        return right_versions(self.spec_path, self.source, self.conventions)

    @cached_property
    def numpy_answers(self) -> list[str]:
        """The solution in every convention, and the other right answers that need no PyTorch."""
        paths = sorted(self.course.folder(self.name).glob("answers/*.py"))
        others = (Document("", "", [Cell(None, self.course.read(path))]) for path in paths)
        plain = [d for d in others if not any(s.names.wants_torch for s in d.statements)]
        return [*(v.source for v in self.right_versions), *(d.cells[0].text for d in plain)]

    @cached_property
    def wrong_versions(self) -> dict[str, Version]:
        return wrong_versions(self.spec_path, self.right_versions, self.mistakes)

    @cached_property
    def _outline(self) -> Suite:
        specs, pictures = self.assignment.exercises, self.assignment.pictures
        in_worker: list[Any] = [spec.harness for spec in specs]
        in_judge: list[Any] = [*pictures, *(f for s in specs for f in (s.measure, *s.invariants))]
        for handed_over, others in (spec.shipped() for spec in specs):
            in_worker += handed_over
            in_judge += others
        return Suite(
            name=self.name,
            title=self.assignment.title,
            order=self.assignment.order,
            hidden=False,
            stub=self.stub,
            given=given_code(self.source),
            worker_support=self._extract(filter(None, in_worker)),
            judge_support=self._extract(filter(None, in_judge)),
            messages={mistake.id: mistake.message for mistake in self.mistakes},
            notes={convention.id: convention.note for convention in self.conventions},
            pictures=[picture.__name__ for picture in pictures],
            exercises=[self._exercise(spec) for spec in specs],
            shares={m.id: float(m.share) for m in self.mistakes if m.share is not None},
        )

    def outline(self) -> Suite:
        """A suite that has no cases yet."""
        return replace(self._outline, exercises=copy.deepcopy(self._outline.exercises))

    def _exercise(self, spec: Function) -> Exercise:
        if not spec.cases and not spec.is_run:
            raise GraderError(f"{self.spec_path}: {spec.name} needs `cases` or `shapes`.")
        hard = filter(None, (*spec.hard, spec.large))
        if most_for_hard_cases([getattr(maker, "weight", None) for maker in hard]) >= 1:
            raise GraderError(
                f"{self.spec_path}: the hard cases of {spec.name} leave no points for the ordinary "
                "ones. Lower their weights."
            )
        # A spec may subclass a kind, and only the engine's own classes reach students.
        cls = next(cls for cls in type(spec).__mro__ if cls.__module__.startswith("grader."))
        kind = f"{cls.__module__}:{cls.__name__}"
        drive = f"{kind}.drive" if spec.is_driven else None
        harness = spec.harness.__name__ if spec.harness else drive
        calls_once = bool(spec.plan) and not spec.is_statistical
        function, _, method = spec.answered_by.partition(".")
        shipped = self._extract([spec.harness]) if spec.harness else ""
        binding = binding_of(spec, self.right_versions[0], shipped)
        return Exercise(
            name=spec.name,
            function=function,
            method=method,
            binding=binding,
            kind=kind,
            points=float(spec.points),
            weights=spec.weights,
            keyed=spec.keyed,
            harness=HARNESS if binding else harness,
            helpers=[_support_name(function) for function in spec.shipped()[0]],
            measure=spec.measure.__name__ if spec.measure else None,
            legend=spec.legend,
            forbids=list(spec.forbids),
            numerical=spec.numerical,
            is_run=spec.is_run,
            # A harness may well call an answer at nearby points, as a training loop does.
            watched=not spec.numerical and (not harness or bool(spec.large) or calls_once),
            hints=list(spec.hints),
            hints_for=dict(self._hints_for(spec)),
            terms={name: [(t.meaning, t.missing) for t in ts] for name, ts in spec.terms.items()},
            invariants=list(_invariants(spec)),
            details=spec.details(self.course.read),
            partners=spec.partners,
            plan=spec.plan,
        )

    def _hints_for(self, spec: Function) -> Iterator[tuple[str, list[str]]]:
        makers = filter(None, (*spec.cases, *spec.hard, spec.large))
        topics = [*spec.weights, *(maker.__name__ for maker in makers)]
        for names, hints in spec.hints_for.items():
            for name in [names] if isinstance(names, str) else names:
                if name not in topics:
                    raise GraderError(
                        f"{self.spec_path}: {spec.name} has hints for {name}, which is none of its "
                        f"outputs and cases: {', '.join(topics)}."
                    )
                yield name, [hints] if isinstance(hints, str) else list(hints)

    def _extract(self, functions: Iterable[Callable[..., Any]]) -> str:
        """The spec's source for these functions and what they use. It ships to students."""
        names = [f.__name__ for f in functions if not _support_name(f).startswith("solution.")]
        return self._support.extract(names)

    @cached_property
    def _support(self) -> Support:
        return Support(self.spec_path, self.course.read(self.spec_path))


def _support_name(function: Callable[..., Any]) -> str:
    """How the support code reaches a function of the spec or of the stub."""
    return (
        f"solution.{function.__name__}" if function.__module__ == "solution" else function.__name__
    )


def _invariants(spec: Function) -> Iterator[Invariant]:
    for function in spec.invariants:
        parameters = list(inspect.signature(function).parameters)
        own = {maker.__name__ for maker in (*spec.cases, *spec.hard)}
        wanted = [maker.__name__ for maker in getattr(function, "on", spec.cases)]
        if not own & set(wanted):
            raise GraderError(f"{spec.name} has none of the cases that {function.__name__} is on.")
        yield Invariant(
            name=function.__name__,
            description=sentence(function),
            parameters=parameters,
            outputs=[name for name in spec.weights if name in parameters] or list(spec.weights)[:1],
            cases=wanted,
        )
