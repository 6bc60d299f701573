"""Writes the tables and the page that are about the whole class."""

from collections.abc import Sequence
from datetime import datetime

from grader.instructor.copies.pairs import Pair
from grader.instructor.course.settings import Settings
from grader.instructor.marks.class_run import Outcome
from grader.instructor.marks.class_tables import ATTEMPT_COLUMNS, term_csv
from grader.instructor.marks.store import Store
from grader.instructor.reports.class_page import class_page
from grader.instructor.reports.class_report import csv_text, grades_csv


def write_tables(store: Store, outcome: Outcome, settings: Settings, now: datetime) -> None:
    store.write("attempts.csv", csv_text(ATTEMPT_COLUMNS, outcome.attempts))
    store.write("term.csv", term_csv(outcome.rows, outcome.people, settings, now))
    store.write("grades.csv", grades_csv(outcome.rows))


def write_class_page(
    store: Store, outcome: Outcome, pairs: Sequence[Pair], left_out: Sequence[str] = ()
) -> None:
    """It is the last file that a run writes."""
    page = class_page(outcome.rows, outcome.people, pairs, left_out, outcome.not_compared)
    store.write("index.html", page)
