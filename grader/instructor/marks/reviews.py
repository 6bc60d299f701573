"""Whose result each row in DIR/reviews/ is about."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from unicodedata import normalize
from urllib.parse import unquote

from grader.errors import GraderError
from grader.instructor.marks.record import Place
from grader.instructor.marks.review_files import DECISIONS, MARKS, Form, Review, unread_spreadsheets
from grader.instructor.marks.store import folder_name
from grader.text import known_name


@dataclass
class Reviews:
    by_place: dict[Place, Review] = field(default_factory=dict)
    strays: list[str] = field(default_factory=list)  # rows and files that reach no result

    @classmethod
    def read(cls, out: Path, places: Collection[Place]) -> "Reviews":
        roll = Roll(places)
        files = [cls.in_file(form, p, roll) for form in (MARKS, DECISIONS) for p in form.paths(out)]
        named = {place for file in files for place in file.by_place}
        return cls(
            {place: joined(file.by_place.get(place) for file in files) for place in named},
            [*(stray for file in files for stray in file.strays), *unread_spreadsheets(out)],
        )

    @classmethod
    def in_file(cls, form: Form, path: Path, roll: "Roll") -> "Reviews":
        found: dict[Place, Review] = defaultdict(Review)
        strays = []
        # A sheet that was laid out in advance has rows that say nothing yet.
        for line in (line for line in form.read(path) if line.value or line.comment or line.fault):
            place = roll.find(line.student, line.assignment)
            if isinstance(place, str):
                strays.append(f"{line.where}: {line.fault or place}")
            else:
                (found[place].marks if form is MARKS else found[place].decisions).append(line)
        return cls(dict(found), strays)

    def of(self, student: str, assignment: str) -> Review:
        return self.by_place.get((folder_name(student), assignment)) or Review()


def joined(parts: Iterable[Review | None]) -> Review:
    whole = Review()
    for part in filter(None, parts):
        whole.marks += part.marks
        whole.decisions += part.decisions
    return whole


class Roll:
    """The results that there are. An id may differ in letter case, and is otherwise not guessed."""

    def __init__(self, places: Collection[Place]) -> None:
        self.places, self.names = set(places), sorted({name for _, name in places})
        self.by_case: dict[str, set[str]] = defaultdict(set)
        self.folders = {folder for folder, _ in places}
        self.by_number: dict[str, str] = {}
        for folder, _ in places:
            self.by_case[_spelling(unquote(folder))].add(folder)
            self.by_number[folder.lstrip("0")] = folder
        self.find = cache(self._find)
        self._name = cache(lambda typed: known_name(typed, self.names, "graded assignment"))

    def _find(self, student: str, assignment: str) -> Place | str:
        """The place, or why there is none."""
        if not student or not assignment:
            return f"it names no {'assignment' if student else 'student'}."
        try:
            name = self._name(assignment)
        except GraderError as error:
            return str(error)
        folder = folder_name(student)
        alike = self.by_case.get(_spelling(student), {folder} & self.folders)
        if folder not in alike and len(alike) == 1:
            (folder,) = alike
        if (folder, name) in self.places:
            return folder, name
        if folder in alike:
            return f"{student} has no result for {name}."
        if likely := self.by_number.get(folder.removesuffix(".0").lstrip("0")):
            return f"nobody has the id {student}. A spreadsheet may have changed {unquote(likely)}."
        return f"nobody has the id {student}."


def _spelling(id: str) -> str:
    """A Mac's file names keep a letter and its accent apart."""
    return normalize("NFC", id).strip().casefold()
