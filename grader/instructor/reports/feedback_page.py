"""The page that a student gets with their mark."""

from collections import defaultdict

from grader.feedback import Location
from grader.instructor.reports.listing import listing
from grader.results import Judgement, Result
from grader.student.html import render


def feedback_page(result: Result) -> str:
    judgement = result.judgement
    files = {judgement.file or "": judgement.code, **judgement.imported}
    anchors = {
        (file, cell): f"file{number}-{cell or 0}"
        for number, (file, cells) in enumerate(files.items())
        for cell, _ in cells
    }

    def line_link(place: Location) -> str:
        anchor = anchors.get((place.file, place.cell))
        return f"#{anchor}-{place.line}" if anchor else ""

    wrong = _wrong_lines(judgement)
    code = {
        file: [
            (cell, listing(text, anchors[file, cell], wrong.get((file, cell))))
            for cell, text in cells
            if text.strip()
        ]
        for file, cells in files.items()
        if cells
    }
    return render("feedback.html", code=code, line_link=line_link, **vars(result))


def _wrong_lines(judgement: Judgement) -> dict[tuple[str, int | None], dict[int, str]]:
    marks: dict[tuple[str, int | None], dict[int, str]] = defaultdict(dict)
    for exercise in judgement.exercises:
        if place := exercise.location:
            marks[place.file, place.cell][place.line] = "wrong"
    return marks
