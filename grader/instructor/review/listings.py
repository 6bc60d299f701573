"""Code for a page: numbered lines, one function's lines, and how two attempts differ."""

import difflib
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from markupsafe import Markup

from grader import limits
from grader.errors import Unreadable
from grader.feedback import ExerciseResult, Location
from grader.files import digest
from grader.instructor.marks.record import Damaged, Record
from grader.instructor.reports.listing import listing
from grader.results import Judgement
from grader.submission.candidates import stem
from grader.submission.cells import read_cells

MOST_COMPARED_LINES = 2000


@dataclass(frozen=True)
class Listing:
    html: Markup
    opening: str  # its first line
    cell: int | None

    @classmethod
    def of(
        cls, text: str, cell: int | None, wrong: Collection[int], first: int = 1, anchor: str = ""
    ) -> "Listing":
        html = listing(text, anchor, dict.fromkeys(wrong, "wrong"), first)
        return cls(html, text.strip().partition("\n")[0][:80], cell)


def anchor_of(file: str, cell: int | None) -> str:
    return f"file{digest(file)[:6]}-{cell or 0}"


def line_link(place: Location) -> str:
    return f"#{anchor_of(place.file, place.cell)}-{place.line}"


def answer_to(exercise: ExerciseResult, judgement: Judgement) -> Listing | None:
    """The definition that holds its wrong line, or else the last one with its name."""
    place = exercise.location
    place = place if place and place.file == judgement.file else None
    for cell, text in reversed(judgement.code):
        lines = text.split("\n")
        starts = [n for n, line in enumerate(lines) if re.match(r"[^\s#)\]]", line)]
        if place:
            found = [n for n in starts if n < place.line and cell == place.cell]
        else:
            named = re.compile(rf"(def|class) +{re.escape(exercise.name)}\b")
            found = [n for n in starts if named.match(lines[n])]
        if found:
            end = next((n for n in starts if n > found[-1]), len(lines))
            code = "\n".join(lines[found[-1] : end])[: limits.SHOWN_OUTPUT_CHARACTERS]
            return Listing.of(code, cell, [place.line] if place else [], found[-1] + 1)
    return None


def differences(
    record: Record, old: Mapping[str, str], new: Mapping[str, str]
) -> Iterator[tuple[str, list[str]]]:
    """For each file that differs, a title and the lines of a unified diff."""
    gone, come = old.keys() - new.keys(), new.keys() - old.keys()
    renamed = dict(zip(come, gone, strict=True)) if len(gone) == len(come) == 1 else {}
    for name in sorted({*old, *new} - set(renamed.values())):
        earlier = renamed.get(name, name)
        if old.get(earlier) == new.get(name):
            continue
        title = name if earlier == name else f"{earlier}, now {name}"
        try:
            before, after = _lines(record, earlier, old), _lines(record, name, new)
        except (Unreadable, Damaged) as problem:
            yield title, [f"@ {problem}"]
            continue
        lines = list(difflib.unified_diff(before, after, lineterm=""))[2:]
        yield title, lines or ["@ Its code and its text are the same."]


def _lines(record: Record, name: str, files: Mapping[str, str]) -> list[str]:
    if name not in files:
        return []
    if not stem(name):
        raise Unreadable("This data file differs.")
    text = "\n\n".join(cell.text for cell in read_cells(name, record.file(files[name])))
    if text.count("\n") > MOST_COMPARED_LINES:
        raise Unreadable(f"It differs, and has more than {MOST_COMPARED_LINES:,} lines.")
    return [line[:500] for line in text.split("\n")]
