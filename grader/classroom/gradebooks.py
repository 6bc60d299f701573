"""Fills in the instructor's own exported Canvas or Moodle CSV. Rows match on ids, never names."""

import contextlib
import csv
import html
import io
import re
from dataclasses import dataclass, field
from pathlib import Path

from grader.classroom.tables import Table, read_table
from grader.errors import GraderError
from grader.reports.class_report import Row, inert
from grader.text import number, squashed

CANVAS_IDS = ("ID", "SIS User ID", "SIS Login ID", "Integration ID")
MOODLE_IDS = ("Identifier", "ID number", "Email address", "Username")
NO_MARKS = (*CANVAS_IDS, *MOODLE_IDS, "Student", "LastName", "FirstName", "Section", "Full name")
# What a heading may say beside the assignment's name, and still be that assignment's.
LABEL = re.compile(
    r"\d+|[a-z]{1,4}\d+|[a-z]|hw|ps|pset|homework|assignment|lab|exercise|problem|set|week|project"
    r"|programming|coding|backprop|backpropagation|backward|pass"
)
OUR_COMMENT = re.compile(r"\[Autograder: [^\]]*\]")
PARTICIPANT = re.compile(r"^\D*?[^\d\s]\s*(\d+)$")  # "Participant 7731", in any language


@dataclass
class Filled:
    platform: str
    text: str = ""
    marks: int = 0
    remarks: list[str] = field(default_factory=list)


def _is_canvas(table: Table) -> bool:
    return table.column("ID") is not None and table.column("Student", "LastName") is not None


def _is_moodle(table: Table) -> bool:
    if table.column("Identifier") is not None and len(table.header) > 1:
        return True
    # In another language, the first column's values give it away.
    firsts = [row[0].strip() for row in (table.header, *table.rows)]
    wide = len(table.header) > 4 and not PARTICIPANT.match(firsts[0])
    return wide and len(firsts) > 1 and all(map(PARTICIPANT.match, firsts[1:]))


def fill(path: Path, marks: dict[str, list[Row]], column: str | None) -> Filled:
    """`marks` are by assignment, and `column` names the heading to fill for a single one."""
    expected = "Canvas's Student and ID, or Moodle's Identifier"
    table = read_table(path, lambda table: _is_canvas(table) or _is_moodle(table), expected)
    if len(marks) > 1 and (column or not _is_canvas(table)):
        raise GraderError(
            f"One column holds one assignment. Choose with --assignment: {', '.join(marks)}"
        )
    if column and squashed(column) in map(squashed, NO_MARKS):
        raise GraderError(f"The column {column} says who a student is, and cannot hold marks.")
    filled = Filled("Canvas" if _is_canvas(table) else "Moodle")
    for name, rows in marks.items():
        (_fill_canvas if _is_canvas(table) else _fill_moodle)(table, name, rows, column, filled)
    if not filled.marks:
        raise GraderError("\n".join([f"Nothing in {path} could be filled in.", *filled.remarks]))
    text = io.StringIO()
    writer = csv.writer(text, delimiter=";" if table.delimiter == ";" else ",")
    writer.writerows([inert(cell) for cell in row] for row in (table.header, *table.rows))
    filled.text = text.getvalue()
    return filled


def _fill_canvas(
    table: Table, name: str, marks: list[Row], heading: str | None, filled: Filled
) -> None:
    # An assignment's heading ends in its id. Totals and other computed columns have none.
    titles = {
        n: m[1]
        for n, h in enumerate(table.header)
        if (m := re.fullmatch(r"(.*?)\s*\(\d+\)", h.strip()))
    }
    wanted = squashed(heading or name)
    found = [
        n
        for n, h in enumerate(table.header)
        if wanted in (squashed(h), squashed(titles.get(n, "")))
    ]
    found = found or [n for n, title in titles.items() if _names(title, wanted, bool(heading))]
    if len(found) != 1:
        options = "; ".join(table.header[n] for n in found or titles)
        filled.remarks.append(
            f"No one column is for {name}. Name it with --column, from: {options}"
        )
        return
    (column,) = found
    filled.remarks.append(f"{name}: in the column {table.header[column]}")
    possible = [row[column] for row in table.rows if "pointspossible" in map(squashed, row)]
    ids = [position for id in CANVAS_IDS if (position := table.column(id)) is not None]
    students = [row for row in table.rows if any(row[position].strip() for position in ids)]
    keys = [[row[position].strip() for row in students] for position in ids]
    for row, mark in _matched(name, students, keys, marks, filled):
        if row[column].strip().upper() == "EX":
            filled.remarks.append(f"{name}: {mark.student} is excused, and stays so.")
        else:
            _enter(mark, row, column, possible[0] if possible else "", filled)


def _names(title: str, wanted: str, in_part: bool) -> bool:
    """`HW2: My Task` names my_task. `My Task reading quiz` does so only in part."""
    words = re.findall(r"[^\W_]+", title.lower())
    return any(
        "".join(words[i:j]) == wanted
        and (in_part or all(map(LABEL.fullmatch, words[:i] + words[j:])))
        for i in range(len(words))
        for j in range(i + 1, len(words) + 1)
    )


def _fill_moodle(
    table: Table, name: str, marks: list[Row], heading: str | None, filled: Filled
) -> None:
    if (column := table.column(heading or "Grade")) is None:
        options = "; ".join(table.header)
        filled.remarks.append(f"Name the grade's column with --column, from: {options}")
        return
    maximum, comments = table.column("Maximum Grade"), table.column("Feedback comments")
    if maximum is None and table.column("Identifier") is None:  # translated, but in Moodle's order
        maximum = column + 1
    ids = [table.column("Identifier") or 0, *filter(None, map(table.column, MOODLE_IDS[1:]))]
    keys = [[row[position].strip() for row in table.rows] for position in ids]
    keys[0] = [PARTICIPANT.sub(r"\1", key) for key in keys[0]]
    for row, mark in _matched(name, table.rows, keys, marks, filled):
        _enter(mark, row, column, "" if maximum is None else row[maximum], filled)
        if comments is not None:
            row[comments] = _commented(row[comments], mark)


def _commented(cell: str, mark: Row) -> str:
    """Our comment is replaced and the instructor's own is kept. Moodle shows both as HTML."""
    remarks = " ".join(filter(None, [mark.override, mark.lateness, *mark.diagnoses.values()]))
    ours = html.escape(remarks, quote=False).replace("]", "&#93;")
    return f"{OUR_COMMENT.sub('', cell).strip()} {ours and f'[Autograder: {ours}]'}".strip()


def _enter(mark: Row, row: list[str], column: int, maximum: str, filled: Filled) -> None:
    before, row[column] = row[column].strip(), _scaled(mark, maximum, filled)
    filled.marks += 1
    with contextlib.suppress(ValueError):
        if float(before.replace(",", ".")) == float(row[column].replace(",", ".")):
            return
    if before.strip("-"):
        filled.remarks.append(f"{mark.assignment}: {mark.student} had {before}, now {row[column]}.")


def _matched(
    name: str, rows: list[list[str]], keys: list[list[str]], marks: list[Row], filled: Filled
) -> list[tuple[list[str], Row]]:
    """Pair rows with marks. One id column serves for all, as two may share a value by chance."""
    by_id = {mark.student.casefold(): mark for mark in marks}
    ids = max(keys, key=lambda column: sum(key.casefold() in by_id for key in column))
    pairs = [(row, by_id.get(id.casefold())) for row, id in zip(rows, ids, strict=True)]
    listed = {id.casefold() for id in ids}
    groups = {
        "not in the gradebook": [m.student for key, m in by_id.items() if key not in listed],
        "in the gradebook, with no result": [
            id or row[0] for row, id in zip(rows, ids, strict=True) if id.casefold() not in by_id
        ],
        "still to review": [m.student for _, m in pairs if m and m.review and m.score is not None],
        "left as they were, having no mark": [
            f"{m.student} ({m.status})" for _, m in pairs if m and m.score is None
        ],
    }
    filled.remarks += [f"{name}: {what}: {', '.join(who)}" for what, who in groups.items() if who]
    return [(row, mark) for row, mark in pairs if mark and mark.score is not None]


def _scaled(mark: Row, maximum: str, filled: Filled) -> str:
    """The score on the gradebook's own scale, with its own decimal mark."""
    assert mark.score is not None
    if not maximum.strip():
        remark = (
            f"{mark.assignment}: the gradebook gives no maximum, so marks are out of "
            f"{number(mark.max_score)}."
        )
        filled.remarks += [remark] * (remark not in filled.remarks)
        return number(mark.score)
    # Three digits after the mark could be decimals or thousands.
    if not re.fullmatch(r"\d+([.,]\d{1,2}|[.,]\d{4,}|[.,]\d+[eE]\+?\d+)?", maximum.strip()):
        raise GraderError(
            f"The gradebook's maximum, {maximum!r}, should be a plain number such as 20.00."
        )
    text = number(mark.score * float(maximum.replace(",", ".")) / (mark.max_score or 1))
    return text.replace(".", ",") if "," in maximum else text
