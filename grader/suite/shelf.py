"""Where a student's commands get the public suites from, and what else a course tells them."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from grader.files import PACKAGE
from grader.limits import Limits
from grader.records import dataclass
from grader.text import known_name

if TYPE_CHECKING:
    from grader.suite.data import Suite

RELEASED = PACKAGE / "_released"  # exists only in a student's repository
WALKTHROUGH = ".walkthrough.json"  # after an assignment's name, beside its suite
STUDY = ".study.json"  # marks a folder that `grader start` made


@dataclass(frozen=True)
class Listing:
    """What course.toml says of an assignment to the whole class."""

    points: float | None = None  # None leaves it worth what its exercises add up to
    due: str = ""
    dropped: tuple[str, ...] = ()

    def worth(self, suite: "Suite") -> float:
        if self.points is not None:
            return self.points
        return sum(each.points for each in suite.exercises if each.name not in self.dropped)


class Shelf:
    """The suites that came with a release."""

    is_for_study = False
    is_for_practice = False  # it holds drills that no course marks

    def __init__(self) -> None:
        self._manifest = json.loads((RELEASED / "course.json").read_text("utf-8"))
        self.all_names = tuple(self._manifest["assignments"])
        self.home: Path | None = PACKAGE.parent  # the folder that the student was given

    def limits(self, name: str) -> Limits:
        own = self._manifest["limits"][name]
        return Limits(own["seconds"], own["memory_mb"], tuple(own["libraries"]))

    def shares(self, name: str) -> dict[str, float]:
        """What course.toml gives for each diagnosis."""
        return dict(self._manifest["credit"][name])

    def listing(self, name: str) -> Listing:
        own = self._manifest["listings"][name]
        return Listing(own["points"], own["due"], tuple(own["dropped"]))

    def select(self, names: list[str] | None) -> list[str]:
        return [known_name(name, self.all_names) for name in names or self.all_names]

    def public(self, name: str) -> "Suite":
        from grader.suite.data import Suite

        return Suite.from_bytes((RELEASED / f"{name}.suite").read_bytes())

    def small(self, name: str) -> "Suite":
        """Small versions of the public cases."""
        from grader.suite.data import Suite

        return Suite.from_bytes((RELEASED / "small" / f"{name}.suite").read_bytes())

    def practice(self, name: str) -> "Suite | None":
        """Hidden checks that decide no class's marks. Only self-study has them."""
        return None

    def walkthroughs(self, name: str) -> dict[str, str]:
        """Markdown, by exercise."""
        path = RELEASED / f"{name}{WALKTHROUGH}"
        return json.loads(path.read_bytes()) if path.is_file() else {}

    def corrected(self, suite: "Suite") -> list[str]:
        """The names in the given code that have changed since they were first handed out."""
        return list(self._manifest["corrected"].get(suite.name, ()))


def open_shelf(course: Path | None, work: Path) -> Shelf:
    if RELEASED.is_dir():
        return Shelf()
    from grader.instructor.building.shelf import CourseShelf, StudyShelf
    from grader.instructor.course.catalog import Course

    for folder in (work.resolve(), *work.resolve().parents):
        if (folder / STUDY).is_file():
            return StudyShelf(folder, course)
    return CourseShelf(Course.open(course))
