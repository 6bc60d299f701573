"""What a class run collects for comparing, while each ledger is open."""

from collections.abc import Iterator
from typing import NamedTuple

from grader.instructor.copies.pairs import Source
from grader.instructor.marks.policy import Standing
from grader.results import Judgement


class Submission(NamedTuple):
    assignment: str
    student: str
    groups: tuple[str, ...]  # all that the student has handed this assignment in with
    source: Source
    traits: str
    problem: str = ""  # where each student has their own


def lacks_traits(judgement: Judgement) -> bool:
    """Whether it is work that cannot be compared."""
    return judgement.worked and not (judgement.traits or judgement.problem)


def submissions_in(standing: Standing) -> Iterator[Submission]:
    """Every attempt that is not withdrawn, since an earlier one may be what was copied."""
    ledger, seen = standing.ledger, {("", "")}
    groups = sorted({ledger.group, *(attempt.group for attempt in ledger.attempts)} - {""})
    for mark in filter(None, [standing.counted, *standing.marks]):
        if (work := (mark.judgement.traits, mark.judgement.problem)) not in seen:
            seen.add(work)
            source = Source(mark.attempt.id, mark.judgement.file or "", ledger.name, mark.moment)
            yield Submission(ledger.assignment, ledger.student, tuple(groups), source, *work)
