"""Builds a suite, by running the solution and its known mistakes on drawn inputs."""

import sys
import warnings
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from grader.files import digest
from grader.grading.outputs import named_outputs, read_outputs
from grader.instructor.building.allowance import Work, counting
from grader.instructor.building.bindings import inputs_taken
from grader.instructor.building.blueprint import Blueprint
from grader.instructor.building.proofreading import outputs as proofread
from grader.instructor.building.proofreading.inputs import check_case
from grader.instructor.building.proofreading.problems import SpecProblem
from grader.instructor.building.right_values import RightAnswers
from grader.instructor.building.versions import Version
from grader.instructor.course.solution import units_by_line
from grader.kinds.function import Function, Reshaper
from grader.suite.data import (
    STANDARD,
    Case,
    Exercise,
    KnownMistake,
    Suite,
    Target,
    Targets,
    miss,
)
from grader.worker import wire
from grader.worker.messages import encode_request, read_request
from grader.worker.modules import run_source

PUBLIC_SEED = "public"


def build_suite(
    blueprint: Blueprint,
    secret: str | None,
    without: Collection[str] = (),
    reshape: Reshaper | None = None,
) -> Suite:
    """The hidden suite for a secret, else the public one.

    `without` may name roles of case, "diagnosis" for the mistakes' outputs, and "search" for
    what it takes to find a wrong answer's line.
    """
    suite = blueprint.outline()
    suite.hidden = secret is not None
    seed = PUBLIC_SEED if secret is None else f"hidden {secret}"
    skipped = {*without} if suite.hidden else {*without, "long"}
    is_searched = not suite.hidden and skipped.isdisjoint({"diagnosis", "search"})
    right = RightAnswers(blueprint.numpy_answers if is_searched else [], suite.given)
    for spec, exercise in zip(blueprint.assignment.exercises, suite.exercises, strict=True):
        with blueprint.about(spec):
            builder = _Builder(blueprint, suite, spec, exercise)
            cases = builder.draw_cases(seed, reshape)
            exercise.cases = [case for case in cases if case.role not in skipped]
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # mistakes overflow and divide by zero
                builder.add_expected()
                if "diagnosis" not in skipped and not spec.is_run:
                    builder.add_mistakes()
                    builder.add_gradcheck()
                if is_searched and not spec.is_run:
                    right.record(exercise, builder.call, builder.inputs_that_matter)
        for name in spec.public_details if suite.hidden else ():
            del exercise.details[name]
    return suite


class _Builder:
    def __init__(
        self, blueprint: Blueprint, suite: Suite, spec: Function, exercise: Exercise
    ) -> None:
        self.blueprint, self.suite, self.spec, self.exercise = blueprint, suite, spec, exercise
        self.support = exercise.harness and run_source(
            suite.worker_support, solution=run_source(suite.given)
        )

    def draw_cases(self, seed: str, reshape: Reshaper | None) -> list[Case]:
        def generator(*names: str) -> np.random.Generator:
            key = digest(seed, self.blueprint.name, self.spec.name, *names)
            return np.random.default_rng(int(key, 16))

        parameters = inputs_taken(self.blueprint.right_versions[0], self.exercise)
        cases = list(self.spec.draw_cases(self.exercise, parameters, generator, reshape))
        for case in () if self.spec.is_run else cases:
            check_case(self.spec, self.exercise, case, self.blueprint.source, parameters)
        mistakes = reversed(self.blueprint.mistakes)
        # By name, since a spec may wrap a case that it borrows.
        exposed = {maker.__name__: m.id for m in mistakes for maker in m.exposed_by}
        return [replace(case, exposes=exposed.get(case.name)) for case in cases]

    def add_expected(self) -> None:
        reference, *others = self.blueprint.right_versions
        entered: set[int] = set()
        for case in self.exercise.cases:
            with self.blueprint.about(self.spec, case):
                entered |= self._solve(reference, case)
        units = units_by_line(reference.source)
        if self.exercise.binding or any("." in units.get(line, "") for line in entered):
            self.exercise.reaches = sorted({units.get(line, "") for line in entered} - {""})
        for version in others:
            found = {case: self._targets(version, case) for case in self.exercise.cases}
            is_new = all(
                any(_differences(targets, case.expected[known]) for case, targets in found.items())
                for known in self.exercise.cases[0].expected
            )
            if is_new:
                for case, targets in found.items():
                    case.expected[version.convention] = targets

    def _solve(self, reference: Version, case: Case) -> set[int]:
        """Gives the case its targets and its time. Returns where the functions that ran begin."""
        self.spec.calibrate(case, partial(self.call, reference.module))
        work = Work()
        if case.role == "long":  # counting would slow it, so it is scaled from the short run
            short, value = self.exercise.cases[0], self._run(reference, case)
            case.seconds = short.seconds * self.spec.length(case) / self.spec.length(short)
        else:
            with counting(reference.module) as work:
                value = self._run(reference, case)
            case.seconds = work.allowance(is_training=self.spec.is_run)
        proofread.check_returned(self.spec, self.suite, case, value)
        case.expected[STANDARD] = self._reference_targets(case, value)
        if case is self.exercise.cases[0]:
            proofread.check_gradient_shapes(self.spec, case)
        proofread.check_invariants(self.suite, self.exercise, case, value)
        return work.entered

    def add_mistakes(self) -> None:
        cases = [case for case in self.exercise.cases if case.role in ("ordinary", "hard")]
        self._add_terms(STANDARD, self.blueprint.right_versions[0])
        rights = {version.convention: version for version in self.blueprint.right_versions}
        seen = {version.behaviour(self.exercise.needs) for version in rights.values()}
        for key, version in self.blueprint.wrong_versions.items():
            behaviour = version.behaviour(self.exercise.needs)
            if behaviour in seen:
                continue
            seen.add(behaviour)
            found = {case: self._targets(version, case) for case in cases}
            wrong = {
                case: _differences(
                    t, case.expected.get(version.convention, case.expected[STANDARD])
                )
                for case, t in found.items()
            }
            if not any(wrong.values()):
                continue
            plain = {
                name
                for case in cases
                for name in wrong[case]
                if case.role == "ordinary" and found[case][name] is not None
            }
            self.exercise.mistakes[key] = KnownMistake(list(version.ids), sorted(plain))
            for case, targets in found.items():
                own = _differences(targets, case.expected[STANDARD], beyond=0.01)
                case.mistakes[key] = {name: targets[name] for name in own}
            if len(version.ids) == 1 and plain:
                self._add_terms(key, version)

    def add_gradcheck(self) -> None:
        case = self.exercise.cases[0]
        numeric = self.spec.differentiate(self.exercise)
        for name, target in case.expected[STANDARD].items() if numeric else ():
            assert target is not None
            case.numeric[name] = Target(numeric[name].reshape(target.value.shape), target.allowed)
            if miss(target.value, case.numeric[name]) > 0.1:
                raise SpecProblem(proofread.disagreement(self.spec, case, name, numeric))

    def _add_terms(self, key: str, version: Version) -> None:
        """Keep the summands that the solution holds in local variables as it returns."""
        code = version.code_of(self.exercise.unit)
        variables: dict[str, Any] = {}

        def on_event(frame: Any, event: str, _: Any) -> None:
            if event == "return" and frame.f_code is code:
                variables.update(frame.f_locals)

        for case in self.exercise.cases:
            if case.role != "ordinary" or not self.spec.terms:
                continue
            previous = sys.getprofile()
            sys.setprofile(on_event)
            try:
                works = all(self._targets(version, case).values())
            finally:
                sys.setprofile(previous)
            for output, terms in self.spec.terms.items() if works else ():
                summands = np.broadcast_arrays(*(variables[term.variable] for term in terms))
                case.terms.setdefault(key, {})[output] = np.stack(summands).reshape(len(terms), -1)

    def call(self, module: Any, case: Case) -> Any:
        return self._answer(module, encode_request(self.exercise.call(case)))

    def _answer(self, module: Any, request: bytes) -> Any:
        call: Any = read_request(wire.loads(request))
        return self.exercise.run(module, self.support, call)

    def inputs_that_matter(self, case: Case) -> list[str]:
        """With a cache among the inputs, a right answer may ignore any other."""
        solution = self.blueprint.right_versions[0].module

        def matters(name: str) -> bool:
            try:
                value = wire.loads(wire.encode(self.call(solution, case.nudged(name))))
                found = read_outputs(self.suite, self.exercise, case, value).values
            except Exception:
                return False
            return any(miss(found.get(n), t) > 1e-3 for n, t in case.expected[STANDARD].items())

        own = self.spec.plan.get("takes", case.arguments)
        numbers = (n for n in case.arguments if n in own and _is_number(case.inputs[n]))
        return [] if self.spec.derive else list(filter(matters, numbers))

    def _run(self, version: Version, case: Case) -> Any:
        # Through the wire both ways, as a student's answer is called.
        request = self.exercise.requests[self.exercise.cases.index(case)]
        return wire.loads(wire.encode(self._answer(version.module, request)))

    def _reference_targets(self, case: Case, value: Any) -> Targets:
        named = named_outputs(self.suite, self.exercise, case, value)
        targets: Targets = {}
        for name, part in self.spec.reference(case, named).items():
            array = proofread.checked_output(case, name, part)
            targets[name] = self.spec.target(case, name, array)
        return targets

    def values(self, version: Version, case: Case) -> dict[str, np.ndarray | None]:
        outputs = read_outputs(self.suite, self.exercise, case, self._run(version, case))
        return {name: outputs.values.get(name) for name in case.expected[STANDARD]}

    def _targets(self, version: Version, case: Case) -> Targets:
        try:
            values = self.values(version, case).items()
        except Exception:  # a mistake may well raise
            return dict.fromkeys(case.expected[STANDARD])
        return {
            n: None if value is None else self.spec.target(case, n, value) for n, value in values
        }


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) or getattr(value, "dtype", None) == np.float64


def _differences(found: Targets, expected: Targets, beyond: float = 1.0) -> list[str]:
    return [n for n, t in found.items() if t is None or miss(t.value, expected[n]) > beyond]


def misses_of(
    blueprint: Blueprint, suite: Suite, exercise: Exercise, version: Version
) -> list[float]:
    """How far trusted code, run in this process with no guard, is from every expected output."""
    spec = blueprint.assignment.exercises[suite.exercises.index(exercise)]
    builder = _Builder(blueprint, suite, spec, exercise)
    return [
        miss(found, case.expected[STANDARD][name])
        for case in exercise.cases
        for name, found in builder.values(version, case).items()
    ]
