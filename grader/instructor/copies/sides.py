"""A pair's code side by side, for the static report and for `grader review`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from grader.errors import GraderError
from grader.instructor.copies.pairs import Pair, Source
from grader.instructor.copies.reading import passages_of_file
from grader.instructor.copies.traits import Passage, unpacked
from grader.instructor.course.catalog import Course
from grader.instructor.marks.attempts import Ledger
from grader.instructor.marks.record import Damaged, decode
from grader.instructor.marks.store import Store, folder_name
from grader.instructor.reports.listing import listing
from grader.student.html import render
from grader.submission.cells import Cell, rejoined

Files = Mapping[str, Sequence[tuple[int | None, str]]]  # each one's cells


@dataclass(frozen=True)
class Side:
    title: str
    about: str
    listings: list[tuple[str, Markup]]  # each under its place


def side_by_side(out: Path, course: Course, pair: Pair) -> Markup:
    """The reason and both answers, as HTML for a page that includes code.css and pair.css."""
    return Markup(
        render("pair.html", pair=pair, sides=sides(out, solution_of(course, pair.assignment), pair))
    )


def solution_of(course: Course, assignment: str) -> str:
    """Empty if the course has lost it, or has it half edited. Classmates are still compared."""
    with suppress(GraderError):
        course.functions(assignment)
        return course.solution(assignment)
    return ""


def sides(out: Path, solution: str, pair: Pair) -> tuple[Side, Side]:
    own = _students(out, pair, pair.student, pair.own)
    if pair.theirs:
        return own, _students(out, pair, pair.other, pair.theirs)
    name = f"solutions/{pair.assignment}.py"
    passages = passages_of_file(name, solution, solution)
    return own, Side(
        "The solution", "", list(_listings(passages, {name: [(None, solution)]}, pair))
    )


def _students(out: Path, pair: Pair, student: str, source: Source) -> Side:
    path = Store(out).record.path((folder_name(student), pair.assignment))
    try:
        ledger = decode(path.read_bytes(), Ledger)
        attempt = next(each for each in ledger.attempts if each.id == source.attempt)
        judgement = next(j for j in ledger.judged[attempt.work].judgements if j.file == source.file)
    except (OSError, Damaged, StopIteration, KeyError):
        return Side(student, "This attempt is no longer on record.", [])
    files = {source.file: judgement.code, **judgement.imported}
    about = f"Attempt {attempt.id}"
    if source.submitted_at:
        about += f", handed in {source.submitted_at.isoformat(' ', 'minutes')}"
    listings = _listings(unpacked(judgement.traits), files, pair)
    return Side(f"{student} {source.name}".strip(), about, list(listings))


def _listings(passages: list[Passage], files: Files, pair: Pair) -> Iterator[tuple[str, Markup]]:
    """Both sides come in the order of the exercises, however the files are arranged."""
    texts = {
        (file, cell.number): cell.text.split("\n")
        for file, cells in files.items()
        for cell in rejoined([Cell(number, text) for number, text in cells])
    }
    for passage in passages:
        lines = texts.get((passage.file, passage.cell), [])[passage.first - 1 : passage.last]
        marks: dict[int, str] = {}
        for trait, first, last in passage.traits:
            for number in range(first, last + 1) if trait in pair.marks else ():
                if marks.get(number) != "rare":
                    marks[number] = pair.marks[trait]
        place = f"{passage.file}, cell {passage.cell}" if passage.cell else passage.file
        yield place, listing("\n".join(lines), marks=marks, first=passage.first)
