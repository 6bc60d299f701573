"""CSV files as instructors' spreadsheets save them."""

import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader import limits
from grader.errors import GraderError
from grader.files import decode
from grader.text import squashed


@dataclass
class Table:
    header: list[str]
    rows: list[list[str]]  # each as long as the header
    delimiter: str
    spans: list[range] = field(default_factory=list)  # each row's lines in the file, from 0
    header_span: range | None = None

    def column(self, *names: str) -> int | None:
        """The position of the first of these headings that the table has."""
        headings = [squashed(heading) for heading in self.header]
        return next((headings.index(squashed(n)) for n in names if squashed(n) in headings), None)

    def has(self, *names: str) -> bool:
        return self.column(*names) is not None

    def cells(self, *wanted: Sequence[str]) -> list[list[str]]:
        """Of each row, the columns with these headings. One that the table lacks is blank."""
        columns = [self.column(*names) for names in wanted]
        return [["" if n is None else row[n].strip() for n in columns] for row in self.rows]


def read_table(
    path: Path, is_header: Callable[[Table], bool], expected: str, ragged: bool = False
) -> Table:
    """The separator is the one under which a header appears. Rows above that are a title.

    With `ragged`, a row may have more cells than the header.
    """
    if not path.is_file():
        raise GraderError(f"{path} is not a file.")
    if path.stat().st_size > limits.TABLE_BYTES:
        raise GraderError(f"{path} is past the limit of {limits.TABLE_BYTES // limits.MB} MB.")
    data = path.read_bytes()
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise GraderError(f"{path} is a spreadsheet program's own file. Save it as CSV.")
    text = decode(data)
    csv.field_size_limit(limits.TABLE_BYTES)  # a cell of Moodle's can hold a whole essay
    for delimiter in ",;\t|":
        try:
            rows, spans = _rows(text, delimiter)
        except csv.Error as error:
            raise GraderError(f"{path} is not a CSV file: {error}") from None
        for position, header in enumerate(rows[:20]):
            table = Table(header, rows[position + 1 :], delimiter)
            if is_header(table):
                kept = [n for n in range(position + 1, len(rows)) if rows[n] != header]
                body = [_fitted(path, rows[n], len(header), ragged) for n in kept]
                return Table(header, body, delimiter, [spans[n] for n in kept], spans[position])
    raise GraderError(f"{path} has no header row with {expected}.")


def _rows(text: str, delimiter: str) -> tuple[list[list[str]], list[range]]:
    """Those that are not empty, and the lines that each takes."""
    reader, rows, spans, start = csv.reader(io.StringIO(text), delimiter=delimiter), [], [], 0
    for row in reader:
        if "".join(row).strip():
            rows.append(row)
            spans.append(range(start, reader.line_num))
        start = reader.line_num
    return rows, spans


def _fitted(path: Path, row: list[str], width: int, ragged: bool) -> list[str]:
    if "".join(row[width:]).strip():
        if ragged:
            return row
        raise GraderError(
            f"{path}: the row that starts with {row[0]!r} has more cells than the header."
        )
    return (row + [""] * width)[:width]
