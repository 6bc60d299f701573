"""A row for each result, and grades.csv."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any
from urllib.parse import quote

from grader.results import Origin, Policy, Result
from grader.text import number, plain_text

GRADES_COLUMNS = """student assignment policy.status policy.score policy.max_score policy.raw_score
policy.penalty policy.override origin.name file origin.submitted_at origin.commit diagnoses
policy.review origin.group origin.attempt""".split()  # noqa: SIM905
FORMULA = re.compile(r"\s*[=@]|\s*[+-](?![\d.,]*$)|[\t\r]")


@dataclass(frozen=True, slots=True)
class Row:
    """A result with only a summary of its judgement, since a class has thousands."""

    student: str
    assignment: str
    origin: Origin
    policy: Policy
    file: str | None
    untouched: bool
    diagnoses: dict[str, str]  # id -> what the mistake is
    passed: dict[str, bool]  # by exercise
    scores: dict[str, float]  # by exercise, in its own points and before any penalty
    link: str

    @classmethod
    def of(cls, result: Result, page: str) -> "Row":
        judgement = result.judgement
        causes = (cause for each in judgement.exercises for cause in each.feedback.causes)
        return cls(
            result.student,
            result.assignment,
            result.origin,
            result.policy,
            judgement.file,
            judgement.untouched,
            diagnoses={cause.id: cause.summary for cause in causes},
            passed={each.name: each.status == "passed" for each in judgement.exercises},
            scores={each.name: each.score for each in judgement.exercises if each.max_score},
            link=quote(page),
        )

    @property
    def is_blank(self) -> bool:
        return self.untouched and not self.policy.is_by_hand

    @property
    def fraction(self) -> float:
        score = self.policy.score
        return -1 if score is None else round(score / (self.policy.max_score or 1), 4)


Marks = dict[str, list[Row]]  # by assignment


def inert(cell: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{cell}" if FORMULA.match(cell) else cell


def csv_text(header: Iterable[str], lines: Iterable[Iterable[Any]]) -> str:
    def cell(value: Any) -> str:
        if value is None or isinstance(value, (int, float)):
            return number(value)
        words = value if isinstance(value, str) else " ".join(value)
        return words and inert(plain_text(words))

    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(cell, header))
    writer.writerows(map(cell, line) for line in lines)
    return text.getvalue()


def grades_csv(rows: Sequence[Row]) -> str:
    header = [column.rpartition(".")[2] for column in GRADES_COLUMNS]
    return csv_text(header, map(attrgetter(*GRADES_COLUMNS), rows))
