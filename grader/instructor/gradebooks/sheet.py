"""What the platforms' CSV gradebooks have in common: a row for each person, and marks in cells."""

import contextlib
import csv
import html
import io
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from grader.errors import GraderError
from grader.instructor.gradebooks.matching import Person
from grader.instructor.gradebooks.points import NoPoints, Scale
from grader.instructor.gradebooks.titles import titles_for
from grader.instructor.intake.tables import Table
from grader.instructor.reports.class_report import Row, inert
from grader.results import HandMark
from grader.text import number, squashed

EXCUSED = {"ex", "excused", "exempt", "n/a"}
NOT_POINTS = re.compile(r"[A-F][+-]?|(in)?complete|pass|fail|[\d.,]+ ?%", re.IGNORECASE)
OUR_COMMENT = re.compile(r"\[Autograder: [^\]]*\]")
Headings = Iterable[str]


@dataclass
class Filled:
    platform: str
    text: str = ""
    marks: int = 0
    remarks: list[str] = field(default_factory=list)
    pages: dict[str, Row] = field(default_factory=dict)  # for a zip of feedback, by path in it


class Sheet:
    def __init__(self, platform: str, table: Table, ids: Headings, names: Headings) -> None:
        """`ids` and `names` are the headings that say who a row is, where the table has them."""
        self.table, self.filled = table, Filled(platform)
        self.id_columns, self.name_columns = self.columns(ids), self.columns(names)
        self.written: dict[int, str] = {}  # the assignment in each column that was filled
        self.rows: dict[Person, list[str]] = {}
        for row in table.rows:
            own = {table.header[n].strip(): row[n].strip().lstrip("#") for n in self.id_columns}
            if any(own.values()):
                self.rows[Person(own, " ".join(row[n].strip() for n in self.name_columns))] = row

    def columns(self, headings: Headings) -> list[int]:
        return [n for heading in headings if (n := self.table.column(heading)) is not None]

    def say(self, assignment: str, remark: str) -> None:
        self.filled.remarks.append(f"{assignment}: {remark}")

    def find_column(self, name: str, heading: str | None, titles: dict[int, str]) -> int | None:
        """`titles` are those of the columns that hold marks, without what the platform adds."""
        header, wanted = self.table.header, heading or name
        found = [n for n in range(len(header)) if squashed(header[n]) == squashed(wanted)]
        if {*found} & {*self.id_columns, *self.name_columns}:
            raise GraderError(f"The column {wanted} says who a student is, and cannot hold marks.")
        found = found or titles_for(wanted, titles, in_part=bool(heading))
        if len(found) == 1 and found[0] not in self.written:
            self.say(name, f"in the column {header[found[0]]}")
            return found[0]
        create = f"create the assignment in {self.filled.platform} and export the gradebook again."
        if options := "; ".join(header[n] for n in found or titles):
            advice = f"Name it with --column, from: {options}\n  Or {create}"
        else:
            advice = f"The gradebook has no assignments: {create}"
        self.filled.remarks.append(f"No one column is for {name}. {advice}")
        return None

    def enter(
        self, name: str, column: int, maximum: str, pairs: dict[Person, Row]
    ) -> dict[Person, Row]:
        """Returns the marks that were written."""
        cells = (row[column].strip() for row in self.rows.values())
        try:
            if grade := next(filter(NOT_POINTS.fullmatch, cells), None):
                raise NoPoints(f"it holds grades such as {grade!r}. Have it show points.")
            scale = Scale.read(maximum)
            texts = {person: scale.text(mark) for person, mark in pairs.items()}
        except NoPoints as problem:
            self.refuse(name, column, str(problem))
            return {}
        if pairs and (caveat := scale.caveat(next(iter(pairs.values())))):
            self.say(name, caveat)
        entered = {}
        for person, mark in pairs.items():
            row = self.rows[person]
            who = mark.student if mark.student in person.ids.values() else person.label
            before = row[column].strip()
            if before.lower() in EXCUSED:
                self.say(name, f"{who} is excused ({before}), and stays so.")
                continue
            row[column], entered[person], self.written[column] = texts[person], mark, name
            if re.search(r"\d", before) and not _same_number(before, row[column]):
                self.say(name, f"{who} had {before}, now {row[column]}.")
        self.filled.marks += len(entered)
        return entered

    def refuse(self, name: str, column: int, cause: str) -> None:
        self.say(name, f"nothing goes into {self.table.header[column]}, as {cause}")

    def finish(self, also: Iterable[int] = (), delimiter: str = ",", quote: bool = False) -> Filled:
        """Other assignments' columns are left out, or importing would undo newer marks there."""
        kept = sorted({*self.id_columns, *self.name_columns, *self.written, *also})
        text = io.StringIO()
        quoting: Literal[0, 1] = csv.QUOTE_ALL if quote else csv.QUOTE_MINIMAL
        writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
        for row in (self.table.header, *self.table.rows):
            writer.writerow(inert(row[column]) for column in kept)
        self.filled.text = text.getvalue()
        return self.filled


def _same_number(one: str, other: str) -> bool:
    with contextlib.suppress(ValueError):
        return float(one.replace(",", ".")) == float(other.replace(",", "."))
    return False


def _about_hand_mark(mark: HandMark) -> str:
    if mark.points is None:
        return mark.comment and f"{mark.item}: {' '.join(mark.comment.split())}"
    points = number(mark.points) + (f" of {number(mark.max_points)}" if mark.max_points else "")
    return " ".join([f"{mark.item}: {points}.", *mark.comment.split()])


def commented(cell: str, mark: Row) -> str:
    """Our comment is replaced and the instructor's own is kept. Both are shown as HTML."""
    by_hand = map(_about_hand_mark, mark.policy.hand_marks)
    parts = [mark.policy.override, mark.policy.lateness, *by_hand, *mark.diagnoses.values()]
    remarks = " ".join(filter(None, parts))
    ours = html.escape(remarks, quote=False).replace("]", "&#93;")
    return f"{OUR_COMMENT.sub('', cell).strip()} {ours and f'[Autograder: {ours}]'}".strip()
