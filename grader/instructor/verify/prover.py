"""Grades known answers through the real pipeline, and checks the marks that they get."""

import importlib.util
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from grader.errors import INSTALL_TORCH, GraderError
from grader.feedback import ExerciseResult
from grader.grading.evidence import Evidence
from grader.grading.grade import Graded, grade
from grader.grading.marking import invariant_miss
from grader.instructor.building.blueprint import Blueprint
from grader.instructor.building.build import build_suite, misses_of
from grader.instructor.building.proofreading.inputs import unrepeatable
from grader.instructor.building.versions import Version
from grader.instructor.course.catalog import Course
from grader.instructor.course.solution import as_module
from grader.instructor.verify.answers import ORACLE, right_answers, trivial_answers
from grader.instructor.verify.differences import gradient_problems
from grader.instructor.verify.mutants import Mutant, mutants
from grader.instructor.verify.order import Order
from grader.instructor.verify.proof import ExerciseProof, Proof
from grader.kinds.function import Function, kind_of
from grader.submission.candidates import SubmittedFile
from grader.submission.cells import Cell
from grader.submission.document import Document
from grader.suite.data import Suite, miss
from grader.suite.inputs import float_arrays
from grader.worker.launching import Launcher

MARGIN = 10.0
FEWEST_RIGHT_ANSWERS = 3
SEARCHED_ONE_IN = 4  # of the mutants; a search takes several times as long as the grading
SMALL = ("long", "large")  # what a suite for mutants goes without


class Prover:
    def __init__(
        self, course: Course, name: str, launcher: Launcher, seed: str, long: bool
    ) -> None:
        self.blueprint, self.launcher, self.seed = Blueprint(course, name), launcher, seed
        self.without = () if long else ("long",)
        self.outline = self.blueprint.outline()
        self.proof, self.order = Proof(name), Order()
        for exercise in self.outline.exercises:
            self.proof.exercises[exercise.name] = ExerciseProof(kind_of(exercise).is_statistical)

    @cached_property
    def suites(self) -> list[Suite]:
        return [
            build_suite(self.blueprint, None),
            build_suite(self.blueprint, self.seed, self.without),
        ]

    def report(self, problem: str) -> None:
        self.proof.problems.append(problem)

    def grade(self, source: str, suites: Sequence[Suite]) -> Graded:
        name = self.blueprint.name
        return grade(suites, [SubmittedFile(f"{name}.py", source.encode())], (name,), self.launcher)

    def outcomes(
        self, source: str, suites: Sequence[Suite]
    ) -> Iterator[tuple[ExerciseResult, Evidence]]:
        graded = self.grade(source, suites)
        return zip(graded.judgement.exercises, graded.evidence, strict=True)

    def prove(self) -> None:
        """Everything but the mutants, on the public suite and one hidden one."""
        self._check_inputs()
        for suite in self.suites:
            self.proof.problems += gradient_problems(self.blueprint.assignment.exercises, suite)
        self._check_oracle()
        self._check_right_answers(self.suites)
        for name, source in trivial_answers(self.blueprint, self.suites[0]).items():
            for result, _ in self.outcomes(source, self.suites):
                if result.score:
                    self.report(f"{result.name}: {name} earns {result.score} points.")
        for suite in self.suites:
            self._check_mistakes(suite, named=True)
        self._check_pairs()
        self.proof.secrets += 1

    def try_secret(self, secret: str) -> None:
        suite = build_suite(self.blueprint, secret, ("diagnosis", *self.without))
        self._check_right_answers([suite])
        self._check_mistakes(suite, named=False)
        self.proof.secrets += 1

    def _check_inputs(self) -> None:
        for spec in self.blueprint.assignment.exercises:
            self.proof.problems += unrepeatable(spec)
        for exercise in self.suites[1].exercises:
            varied: dict[str, bool] = {}
            for case in exercise.cases:
                for name, array in float_arrays({n: case.inputs[n] for n in case.arguments}):
                    if array.size > 1:
                        varied[name] = varied.get(name, False) or bool(np.ptp(array))
            self.proof.problems += [
                f"{exercise.name}: all entries of {name} are equal in every case, which hides any "
                "mistake in how it is used. Draw it at random."
                for name, varies in varied.items()
                if not varies
            ]

    def _check_oracle(self) -> None:
        path = self.blueprint.course.folder(self.blueprint.name) / "answers" / f"{ORACLE}.py"
        if not path.is_file():
            return
        if not importlib.util.find_spec("torch"):
            raise GraderError(f"verify compares the solutions with PyTorch. Run: {INSTALL_TORCH}")
        import torch

        from grader.worker.tensors import taking_arrays

        torch.manual_seed(0)
        oracle = Version(self.blueprint.course.read(path))
        module = oracle.module = as_module(oracle.source, str(path))
        plain = {exercise.function for exercise in self.outline.exercises if not exercise.binding}
        for name in plain & set(vars(module)):
            setattr(module, name, taking_arrays(getattr(module, name)))
        for exercise in self.suites[1].exercises:
            own = getattr(module, exercise.function, None)
            if own and not (
                exercise.method and isinstance(own, type) and not hasattr(own, exercise.method)
            ):
                record = self.proof.exercises[exercise.name]
                record.oracle = max(misses_of(self.blueprint, self.suites[1], exercise, oracle))
                if not record.oracle <= kind_of(exercise).noise:
                    self.report(f"{exercise.name}: the solution disagrees with PyTorch.")

    def _check_right_answers(self, suites: Sequence[Suite]) -> None:
        passed = dict.fromkeys(self.proof.exercises, 0)
        for name, source in right_answers(self.blueprint, suites[0]).items():
            for result, evidence in self.outcomes(source, suites):
                record, worst = self.proof.exercises[result.name], _worst_miss(evidence)
                if result.status == "not_started":  # a file in answers/ may cover only some
                    continue
                if result.status != "passed":
                    self.report(f"{result.name}: {name} fails. {result.message}")
                    continue
                if name != "the solution":
                    passed[result.name] += 1
                record.worst_right = max(record.worst_right, worst)
                if worst > 1 / MARGIN and not record.statistical:
                    margin = f"is only {1 / worst:.1f} times inside the tolerance"
                    self.report(f"{result.name}: {name} {margin}, for {_worst_case(evidence)}.")
        for name, count in passed.items():
            self.proof.exercises[name].right_answers = count
            if count < FEWEST_RIGHT_ANSWERS:
                self.report(f"{name}: only {count} other right answers pass.")

    def _check_mistakes(self, suite: Suite, named: bool) -> None:
        where = "hidden" if suite.hidden else "public"
        for version in self.blueprint.wrong_versions.values():
            if len(version.ids) > 1:
                continue
            (id,), outcomes = version.ids, list(self.outcomes(version.source, [suite]))
            if named and suite.hidden:
                self.proof.problems += self.order.problems(version, outcomes)
            failed = [
                (result, evidence) for result, evidence in outcomes if result.status != "passed"
            ]
            if not failed:
                self.report(
                    f"The mistake {id} gets full marks on the {where} cases. Add a case that "
                    "shows it."
                )
            elif named and not any(id in result.diagnoses for result, _ in failed):
                self.report(f"The mistake {id} fails, but is not named on the {where} cases.")
            for result, evidence in failed:
                record, worst = self.proof.exercises[result.name], _worst_miss(evidence)
                record.mistakes.add(id)
                # The margin counts where the mistake is made, not in the functions that call it.
                worst = np.inf if result.caused_by else worst
                record.nearest_mistake = min(record.nearest_mistake, worst)
                if worst < MARGIN and not record.statistical:
                    self.report(
                        f"{result.name}: {id} is only {worst:.1f} times outside the tolerance."
                    )
                if named and (others := set(result.diagnoses) & set(suite.messages) - {id}):
                    self.report(f"{result.name}: the mistake {id} is called {others.pop()}.")

    def _check_pairs(self) -> None:
        for version in self.blueprint.wrong_versions.values():
            if len(version.ids) > 1 and version.ids not in self.order.best:
                outcomes = list(self.outcomes(version.source, self.suites[1:]))
                self.proof.problems += self.order.problems(version, outcomes)
        self.proof.shares = self.order.shares

    def try_mutants(self, share: slice) -> None:
        searched, hidden = (build_suite(self.blueprint, seed, SMALL) for seed in (None, self.seed))
        plain = build_suite(self.blueprint, None, (*SMALL, "search"))
        for number, mutant in list(enumerate(mutants(self.blueprint.source)))[share]:
            self.proof.mutants += 1
            public = plain if number % SEARCHED_ONE_IN else searched
            results = self._grade_mutant(mutant, [public, hidden])
            if all(result.status == "passed" for result in results):
                self._check_survivor(mutant)
                continue
            if public is searched:
                shown = {r.location.line for r in results if r.location and r.excerpt}
                self.proof.lines[
                    "own" if mutant.line in shown else "other" if shown else "none"
                ] += 1
            if ids := self._listed(results):
                self.proof.named.append(f"{', '.join(sorted(ids))}: {mutant.description}")
                # A true name holds on any inputs. A coincidence does not.
                again = self._listed(self._grade_mutant(mutant, self._other_suites))
                if ids - again:
                    self.report(
                        f"A mutant is called {(ids - again).pop()} by chance: {mutant.description}"
                    )

    def _grade_mutant(self, mutant: Mutant, suites: list[Suite]) -> list[ExerciseResult]:
        """Only on the exercises that it can change. A survivor is then tried on all of them."""
        narrowed = []
        for suite in suites:
            affected = [
                e for e in suite.exercises if mutant.unit in (e.reaches or self._needs[e.name])
            ]
            narrowed.append(replace(suite, exercises=affected or suite.exercises))
        return self.grade(mutant.source, narrowed).judgement.exercises

    @cached_property
    def _needs(self) -> dict[str, set[str]]:
        """For each exercise, the names that the loader takes from the solution for it."""
        name = self.blueprint.name
        solution = Document(f"{name}.py", name, [Cell(None, self.blueprint.source)])
        return {
            exercise.name: {
                bound
                for statement in solution.needed_by(exercise.needs)
                for bound in statement.names.bound
            }
            for exercise in self.outline.exercises
        }

    def _listed(self, results: list[ExerciseResult]) -> set[str]:
        return {id for result in results for id in result.diagnoses} & set(self.outline.messages)

    @cached_property
    def _other_suites(self) -> list[Suite]:
        return [build_suite(self.blueprint, f"{self.seed} {n}", SMALL) for n in "ab"]

    @cached_property
    def _scrambled_suites(self) -> list[Suite]:
        without = ("diagnosis", *SMALL)
        return [build_suite(self.blueprint, f"scrambled {n}", without, _scramble) for n in range(4)]

    def _check_survivor(self, mutant: Mutant) -> None:
        """Equivalent means equal to rounding error, on inputs with none of the suite's habits."""
        for result, evidence in self.outcomes(mutant.source, self._scrambled_suites):
            allowed = 1 if evidence.kind.noise > Function.noise else Function.noise
            if _worst_miss(evidence, every_check=False) > allowed:
                self.report(
                    f"{result.name}: a wrong mutant gets full marks, so the inputs are too "
                    f"special: {mutant.description}"
                )
                return
        self.proof.equivalent.append(mutant.description)


def _worst_miss(evidence: Evidence, every_check: bool = True) -> float:
    if evidence.halt:
        return np.inf
    misses = [e for trial in evidence.trials for e in trial.misses(evidence.convention).values()]
    if every_check:
        with np.errstate(all="ignore"):
            misses += [invariant_miss(evidence, rule) for rule in evidence.exercise.invariants]
        misses += [
            miss(trial.outputs.values.get(name), target)
            for trial in evidence.trials
            for name, target in trial.case.numeric.items()
        ]
    return max(misses)


def _worst_case(evidence: Evidence) -> str:
    trial = max(evidence.trials, key=lambda t: max(t.misses(evidence.convention).values()))
    return trial.case.description


def _scramble(value: Any, rng: np.random.Generator) -> Any:
    """Move every float off any special value, and keep its sign and its rough size."""
    if isinstance(value, dict):
        return {key: _scramble(item, rng) for key, item in value.items()}
    if isinstance(value, list):
        return [_scramble(item, rng) for item in value]
    if isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f"):
        return (value if np.any(value) else value + 0.1) * rng.uniform(0.75, 0.99, np.shape(value))
    return value
