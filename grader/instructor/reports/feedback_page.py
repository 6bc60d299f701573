"""The page that a student gets with their mark."""

from collections import defaultdict

from markupsafe import Markup

from grader.feedback import Location
from grader.instructor.reports.listing import listing
from grader.results import Judgement, Result
from grader.student.html import render


def feedback_page(result: Result) -> str:
    code = ShownCode(result.judgement)
    return render("feedback.html", code=code.listings(), line_link=code.link, **vars(result))


class ShownCode:
    """The answer's file and those that it imports, with the lines that feedback names marked."""

    def __init__(self, judgement: Judgement) -> None:
        self.files = {judgement.file or "": judgement.code, **judgement.imported}
        self.wrong: dict[str, dict[int, str]] = defaultdict(dict)  # by anchor
        for exercise in judgement.exercises:
            if found := exercise.location and self._find(exercise.location):
                self.wrong[found[0]][found[1]] = "wrong"

    def listings(self) -> dict[str, list[tuple[int | None, Markup]]]:
        shown = defaultdict(list)
        for file, cells in self.files.items():
            for cell, text in cells:
                if text.strip():
                    anchor = self._anchor(file, cell)
                    shown[file].append((cell, listing(text, anchor, self.wrong.get(anchor))))
        return shown

    def link(self, place: Location) -> str:
        return f"#{found[0]}-{found[1]}" if (found := self._find(place)) else ""

    def _anchor(self, file: str, cell: int | None) -> str:
        return f"file{list(self.files).index(file)}-{cell or 0}"

    def _find(self, place: Location) -> tuple[str, int] | None:
        """A function that is split over cells counts its lines on from the first of them."""
        line = place.line
        for cell, text in self.files.get(place.file, ()):
            if (cell or 0) >= (place.cell or 0):
                if line <= text.count("\n") + 1:
                    return self._anchor(place.file, cell), line
                line -= text.count("\n") + 1
        return None
