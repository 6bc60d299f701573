"""The problem that a file is graded on. Most assignments pose the same one to everybody."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from grader.feedback import ExerciseResult
from grader.grading.evidence import Evidence
from grader.submission.document import Document
from grader.suite.data import Suite
from grader.worker.harnesses import named


def _as_it_is(result: ExerciseResult, evidence: Evidence) -> ExerciseResult:
    return result


class Posed(NamedTuple):
    suites: Sequence[Suite]
    document: Document
    problem: str = ""  # its name, if it is the file's own
    objection: str = ""  # why it earns nothing
    notes: Sequence[str] = ()
    explain: Callable[[ExerciseResult, Evidence], ExerciseResult] = _as_it_is  # adds to feedback


def pose(suites: Sequence[Suite], document: Document) -> Posed:
    """A suite's setter may raise Unreadable."""
    if setter := suites[0].setter:
        return named(setter)(suites, document)
    return Posed(suites, document)
