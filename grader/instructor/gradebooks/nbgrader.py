"""Writes marks into the gradebook of an nbgrader course made by `grader nbgrader`."""

import warnings
from collections.abc import Iterable
from datetime import timezone
from pathlib import Path

from grader.errors import GraderError
from grader.instructor.gradebooks.sheet import Filled
from grader.instructor.intake.arrivals import moment_of
from grader.instructor.reports.class_report import Row


def fill_nbgrader(database: Path, results: Iterable[Row]) -> Filled:
    try:
        from nbgrader.api import Gradebook, MissingEntry
    except ImportError:
        raise GraderError("This needs nbgrader. Run: pip install nbgrader") from None
    filled = Filled("nbgrader")
    with warnings.catch_warnings(), Gradebook(f"sqlite:///{database.resolve()}") as book:
        warnings.filterwarnings("ignore", module="nbgrader|sqlalchemy")  # about nbgrader's queries
        for result in results:
            student, name, policy = result.student, result.assignment, result.policy
            if policy.score is None:
                cause = f"having no mark ({policy.status})"
                filled.remarks.append(f"{name}: {student} is left as before, {cause}.")
                continue
            try:
                cells = [cell.name for cell in book.find_notebook(name, name).grade_cells]
            except MissingEntry:
                raise GraderError(f"First run: nbgrader generate_assignment {name}") from None
            book.update_or_create_student(student)
            times = {}
            if when := moment_of(result.origin.submitted_at):
                times["timestamp"] = when.astimezone(timezone.utc).replace(tzinfo=None)
            book.update_or_create_submission(name, student, **times)

            # nbgrader's cells carry the exercises' own points, whatever course.toml scales them to.
            scale = policy.exercise_points / (policy.max_score - policy.written_points or 1)
            # No cell holds an override, a written part or an adjustment, so they are extra credit.
            before_penalty = policy.score + (0.0 if policy.override else policy.penalty)
            by_hand = round(scale * before_penalty - sum(result.scores.values()), 2)
            for position, cell in enumerate(cells):
                grade = book.find_grade(cell, name, name, student)
                exercise = cell.replace("-", ".")  # a cell's id cannot hold a method's dot
                grade.auto_score, grade.needs_manual_grade = result.scores.get(exercise, 0.0), False
                if position == 0:
                    grade.extra_credit = by_hand if policy.is_by_hand else None
            penalty = 0.0 if policy.override else round(scale * policy.penalty, 2)
            book.find_submission_notebook(name, name, student).late_submission_penalty = penalty
            book.db.commit()
            filled.marks += 1
    return filled
