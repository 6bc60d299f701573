"""Grades one submission. The commands, pytest, notebooks and clusters all come through here."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from grader.checks.evidence import Evidence
from grader.checks.preparing import prepare
from grader.checks.running import Session
from grader.errors import Unreadable
from grader.loading.candidates import SubmittedFile, answer_files
from grader.loading.choosing import Ambiguous, OwnModules, choose
from grader.loading.document import Document
from grader.results import Result
from grader.sandbox.worker import Launcher
from grader.suites.model import Suite
from grader.verdicts import judge, point_to_first_causes


@dataclass
class Graded:
    result: Result
    evidence: list[Evidence] = field(default_factory=list)
    tensors: bool = False


def _open_answers(
    suite: Suite, files: Sequence[SubmittedFile], assignments: tuple[str, ...], student: str = ""
) -> tuple[Graded, Document | None]:
    """Find the student's file and each exercise's code. Nothing is run yet."""
    graded = Graded(Result(student, suite.name, "missing", None, suite.points, suite.points))
    result = graded.result
    candidates = answer_files(files, suite.name, assignments, suite.functions)
    if not candidates:
        result.message = f"There is no {suite.name}.py or {suite.name}.ipynb."
        return graded, None
    try:
        choice = choose(candidates, suite.name, suite.functions, suite.given)
        document, result.notes, result.doubt = choice.document, choice.notes, choice.doubt
        find = OwnModules(files, document)
        graded.evidence = [prepare(suite, exercise, document, find) for exercise in suite.exercises]
    except (Unreadable, Ambiguous) as problem:
        result.status = "ambiguous" if isinstance(problem, Ambiguous) else "unreadable"
        result.message = str(problem)
        return graded, None
    graded.tensors = document.uses_tensors()
    result.status, result.file = "graded", document.name
    result.code = [(cell.number, cell.text) for cell in document.cells if cell.is_code]
    return graded, document


def grade(
    suites: Sequence[Suite],
    files: Sequence[SubmittedFile],
    assignments: tuple[str, ...],
    launcher: Launcher,
    student: str = "",
) -> Graded:
    """`suites` is an assignment's public suite, followed by its hidden one if marks count."""
    graded, document = _open_answers(suites[0], files, assignments, student)
    if document is None:
        return graded
    with np.errstate(all="ignore"):  # answers return any numbers at all
        with contextlib.closing(Session(launcher, graded.tensors)) as session:
            session.run(suites, graded.evidence)
        exercises = [judge(evidence, document) for evidence in graded.evidence]
    point_to_first_causes(exercises, graded.evidence)
    result = graded.result
    result.exercises = exercises
    result.score = result.raw_score = round(sum(exercise.score for exercise in exercises), 2)
    return graded
