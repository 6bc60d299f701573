"""Grades one submission. The commands, pytest, notebooks and clusters all come through here."""

from collections.abc import Callable, Sequence
from dataclasses import field, replace

import numpy as np

from grader.errors import Unreadable
from grader.feedback import ExerciseResult
from grader.grading.doubts import raise_doubts
from grader.grading.evidence import Evidence, Fault
from grader.grading.long_runs import LongRuns
from grader.grading.posing import pose
from grader.grading.preparing import conflicts, prepare
from grader.grading.readings import run_best_reading
from grader.grading.verdicts import judge, point_to_first_causes
from grader.records import dataclass
from grader.results import Judgement, SubmissionStatus
from grader.submission.candidates import SubmittedFile, answer_files
from grader.submission.choosing import Ambiguous, Preferred, choose
from grader.submission.document import Document
from grader.submission.own_files import OwnFiles
from grader.submission.program import Program
from grader.suite.data import Suite
from grader.worker.launching import Launcher


@dataclass(frozen=True)
class Graded:
    judgement: Judgement
    evidence: list[Evidence] = field(default_factory=list)
    rivals: Sequence[str] = ()  # the files with different answers, if it is ambiguous
    slices: Sequence[Program] = ()  # each exercise's, whichever reading counts


def grade(
    suites: Sequence[Suite],
    files: Sequence[SubmittedFile],
    assignments: tuple[str, ...],
    launcher: Launcher,
    long_runs: LongRuns | None = None,
) -> Graded:
    """`suites` is an assignment's public suite, followed by its hidden one if marks count."""
    suite, long_runs = suites[0], long_runs or LongRuns()
    candidates = answer_files(files, suite.name, assignments, suite.functions)
    if not candidates:
        message = f"There is no {suite.name}.py or {suite.name}.ipynb."
        return Graded(ungraded(suite, "missing", message))
    try:
        choice = choose(candidates, suite.name, suite.functions, suite.given, suite.stub)
        posed = pose(suites, choice.document)
        suites, document, own = posed.suites, posed.document, OwnFiles(files, posed.document)
        slices = [prepare(suites[0], exercise, own) for exercise in suites[0].exercises]
    except Ambiguous as problem:
        return Graded(ungraded(suite, "ambiguous", str(problem)), rivals=problem.names)
    except Unreadable as problem:
        return Graded(ungraded(suite, "unreadable", str(problem)))
    programs = [evidence.program for evidence in slices]
    with np.errstate(all="ignore"):  # answers return any numbers at all
        if posed.objection:
            answers = [replace(each, halt=Fault("failed", posed.objection)) for each in slices]
        else:
            answers = run_best_reading(suites, slices, own, launcher, long_runs)
        exercises = [judge(evidence, document) for evidence in answers]
        if any(exercise.status != "passed" for exercise in exercises):
            from grader.grading.credit import give_credit  # a right answer's check starts faster

            exercises = list(map(posed.explain, give_credit(exercises, answers), answers))
    point_to_first_causes(exercises, answers)
    doubts = [*conflicts(document), *raise_doubts(exercises, answers), posed.objection]
    if choice.doubt and all(exercise.status == "not_started" for exercise in exercises):
        doubts = [choice.doubt]
    judgement = Judgement(
        "graded",
        _worth(suite),
        exercises,
        notes=[*choice.notes, *conflicts(document), *posed.notes],
        file=document.name,
        code=_code(document),
        imported=_imported(programs, exercises, own),
        doubt=" ".join(filter(None, doubts)),
        assignment=suite.name,
        problem=posed.problem,
        long_runs=tuple(long_runs.passed),
    )
    return Graded(judgement, answers, slices=programs)


def _code(document: Document) -> list[tuple[int | None, str]]:
    return [(cell.number, cell.text) for cell in document.cells if cell.is_code]


def _imported(
    slices: list[Program], exercises: list[ExerciseResult], own: OwnFiles
) -> dict[str, list[tuple[int | None, str]]]:
    """The student's other files that the answers import, or that feedback points into."""
    names = {document.name for program in slices for document in program.documents.values()}
    names |= {exercise.location.file for exercise in exercises if exercise.location}
    documents = (own.documents.get(name) for name in sorted(names - {own.main.name}))
    return {document.name: _code(document) for document in documents if document}


def judge_each_answer(
    files: Sequence[SubmittedFile], run: Callable[[Sequence[SubmittedFile]], Graded]
) -> list[Judgement]:
    """Where the files hold different answers, `run` grades them again with each one preferred."""
    graded = run(files)
    return [
        run([Preferred(f.name, f.data) if f.name == name else f for f in files]).judgement
        for name in graded.rivals
    ] or [graded.judgement]


def ungraded(suite: Suite, status: SubmissionStatus, message: str) -> Judgement:
    return Judgement(status, _worth(suite), message=message, assignment=suite.name)


def _worth(suite: Suite) -> dict[str, float]:
    return {exercise.name: exercise.points for exercise in suite.exercises}
