"""The class's marks and its report, while a long class run is still going."""

from functools import cached_property

from grader.instructor.course.settings import Key
from grader.instructor.marks.class_run import ClassRun
from grader.instructor.marks.store import parsed, row_of
from grader.instructor.reports.class_page import class_page
from grader.instructor.reports.class_report import Row, grades_csv


class InterimReports:
    """They show what results/ holds, so a student who is not done keeps their earlier rows."""

    def __init__(self, run: ClassRun) -> None:
        self.store, self.outcome = run.store, run.outcome

    @cached_property
    def _stored(self) -> dict[Key, Row]:
        results = filter(None, (parsed(path.read_bytes()) for path in self.store.paths()))
        return {(result.student, result.assignment): row_of(result) for result in results}

    def write(self) -> None:
        latest = self._stored | {(row.student, row.assignment): row for row in self.outcome.rows}
        rows = [latest[key] for key in sorted(latest)]
        self.store.write("grades.csv", grades_csv(rows))
        self.store.write("index.html", class_page(rows, self.outcome.people, is_interim=True))
