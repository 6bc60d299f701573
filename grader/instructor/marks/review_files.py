"""The CSV files in DIR/reviews/, which markers edit in a spreadsheet or in `grader review`."""

import codecs
import csv
import io
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.errors import GraderError
from grader.files import decode, write_atomically
from grader.instructor.intake.tables import Table, read_table
from grader.instructor.reports.class_report import FORMULA, inert
from grader.text import plain_text, squashed

OTHER_HEADINGS = {
    "student": ("student id",),
    "points": ("score", "mark"),
    "comment": ("comments", "feedback"),
}
SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")


@dataclass(frozen=True, slots=True)
class Line:
    """A row of a marker's file: a hand mark or a decision."""

    student: str
    assignment: str
    subject: str  # the item that is marked, or the matter that is settled
    value: str  # the points, or the decision
    comment: str
    marker: str = ""
    file: str = ""
    fault: str = ""  # why its cells cannot be told apart
    number: int = field(default=0, compare=False)

    @property
    def cells(self) -> tuple[str, ...]:
        return self.student, self.assignment, self.subject, self.value, self.comment

    @property
    def where(self) -> str:
        return f"{self.file}, line {self.number}"


@dataclass
class Review:
    """The rows about one result."""

    marks: list[Line] = field(default_factory=list)
    decisions: list[Line] = field(default_factory=list)

    def decided(self, matter: str) -> list[Line]:
        return [line for line in self.decisions if _bare(line.subject) == _bare(matter)]


@dataclass(frozen=True)
class Form:
    """A folder with a file for each marker. Its columns are in the order of a `Line`."""

    folder: str
    columns: tuple[str, ...]

    def paths(self, out: Path, suffixes: Sequence[str] = (".csv", ".tsv")) -> list[Path]:
        """Without the lock files that office programs leave."""
        found = (out / self.folder).glob("[!.~]*")
        return sorted(path for path in found if path.suffix.lower() in suffixes)

    def path_for(self, out: Path, marker: str) -> Path:
        own = (path for path in self.paths(out) if path.stem.casefold() == marker.casefold())
        return next(own, out / self.folder / f"{marker}.csv")

    def read(self, path: Path) -> list[Line]:
        return self._lines(path, self._table(path))

    def edit(self, path: Path, owner: Callable[[Line], str | None], new: Sequence[Line]) -> None:
        """Replace each row that has an `owner` by that student's new row, and add the rest.

        All other text stays as it is.
        """
        table, data = self._table(path), path.read_bytes() if path.exists() else b""
        text = decode(data) if table.header_span else ",".join(self.columns)
        if table.spans and _ends_within_quotes(text, table.delimiter):  # it would take in a new row
            raise GraderError(f"{path}, line {table.spans[-1][0] + 1}: a quote is not closed.")
        lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")]
        pending, positions = {line.student: line for line in new}, self._positions(table)
        if lacking := [name for name, n in zip(self.columns, positions, strict=True) if n is None]:
            table.header += lacking
            _put(lines, table.header_span or range(1), _csv(table.header, table.delimiter))
            positions = self._positions(table)

        def written(line: Line, row: Sequence[str] = ()) -> str:
            cells = [*row, *[""] * len(table.header)][: len(table.header)]
            for name, position, cell in zip(self.columns, positions, line.cells, strict=True):
                if name == "points" and table.delimiter == ";":
                    cell = cell.replace(".", ",")  # or that spreadsheet reads 4.5 as a date
                cells[position or 0] = inert(plain_text(cell))
            return _csv(cells, table.delimiter)

        for line, row, span in zip(self._lines(path, table), table.rows, table.spans, strict=True):
            if student := owner(line):
                if line.fault:  # its text may hold other rows
                    raise GraderError(f"First mend {line.where}: {line.fault}")
                successor = pending.pop(student, None)
                _put(lines, span, written(successor, row) if successor else "")
        text = "".join(lines) + "".join(map(written, pending.values()))
        if b"\r\n" in data:
            text = text.replace("\n", "\r\n")
        # Excel takes UTF-8 for its own code page, unless the file starts with this mark.
        was_plain = data.decode(errors="ignore").encode() == data
        has_mark = data.startswith(codecs.BOM_UTF8) or not was_plain
        write_atomically(path, text.encode("utf-8-sig" if has_mark else "utf-8"), durable=True)

    def _table(self, path: Path) -> Table:
        if not path.exists() or (
            path.stat().st_size < 10 and not decode(path.read_bytes()).strip()
        ):
            return Table(list(self.columns), [], ",")
        expected = f"the columns {', '.join(self.columns)}"
        return read_table(path, lambda t: None not in self._positions(t)[:4], expected, ragged=True)

    def _positions(self, table: Table) -> list[int | None]:
        return [table.column(name, *OTHER_HEADINGS.get(name, ())) for name in self.columns]

    def _lines(self, path: Path, table: Table) -> list[Line]:
        positions, width, found = self._positions(table), len(table.header), []
        marker, file = path.stem, f"{self.folder}/{path.name}"
        column = positions[1] or 0
        names = set(map(squashed, {row[column] for row in table.rows})) - {""}
        for row, span in zip(table.rows, table.spans, strict=True):
            fault = ""
            if len(row) > width:
                # A comment typed with no quotes may hold commas. `4,5` may be points, though.
                if positions[-1] == width - 1 and not row[width - 1].strip().isdigit():
                    row = [*row[: width - 1], table.delimiter.join(row[width - 1 :])]
                else:
                    fault = "it has more cells than the header. Put quotes round a comma."
            cells = ["" if n is None else _typed(row[n]) for n in positions]
            if len(span) > 1 and _swallows_rows(row, table, column, names):
                fault = "a quote is not closed, so its cell takes in the rows below."
            student, assignment, subject, value, comment = cells
            found.append(
                Line(student, assignment, subject, value, comment, marker, file, fault, span[0] + 1)
            )
        return found


MARKS = Form("reviews", ("student", "assignment", "item", "points", "comment"))
DECISIONS = Form("reviews/settled", ("student", "assignment", "matter", "decision", "comment"))


def unread_spreadsheets(out: Path) -> list[str]:
    saved = {path.stem for path in MARKS.paths(out)}
    unread = (path for path in MARKS.paths(out, SPREADSHEETS) if path.stem not in saved)
    return [f"{MARKS.folder}/{path.name} is not read. Save it as CSV." for path in unread]


def _bare(text: str) -> str:
    return " ".join(plain_text(text).split())


def _typed(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    cell = cell.strip()
    return cell[1:].strip() if cell[:1] == "'" and FORMULA.match(cell[1:]) else cell


def _swallows_rows(row: Sequence[str], table: Table, column: int, names: Container[str]) -> bool:
    """Whether a further line of some cell has an assignment's name where a row has."""
    further = (line.split(table.delimiter) for cell in row for line in cell.split("\n")[1:])
    return any(
        len(cells) > max(column, 2) and squashed(cells[column]) in names for cells in further
    )


def _ends_within_quotes(text: str, delimiter: str) -> bool:
    return list(csv.reader(io.StringIO(f"{text}\nend"), delimiter=delimiter))[-1] != ["end"]


def _csv(cells: Sequence[str], delimiter: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerow(cells)
    return text.getvalue()


def _put(lines: list[str], span: range, text: str) -> None:
    """The number of entries stays, so that other rows' spans still hold."""
    lines[span.start : span.stop] = [text, *[""] * (len(span) - 1)]
