"""Hands out a course's suites, which are built on first use and then cached."""

import contextlib
import json
import os
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grader.errors import GraderError
from grader.files import cache_folder, digest, write_atomically
from grader.instructor.course.catalog import BUILT_IN, Course
from grader.limits import Limits
from grader.shares import DEFAULT, FOLLOW_THROUGH
from grader.suite.shelf import STUDY, Listing, Shelf
from grader.text import known_name

if TYPE_CHECKING:
    from grader.suite.data import Suite

CACHED_SUITES = 100
PRACTICE_SECRET = "practice"  # too short to be any course's secret, so it gives no class's away


class CourseShelf(Shelf):
    def __init__(self, course: Course) -> None:
        self.course = course
        self.all_names = course.all_names
        self.home = None

    def limits(self, name: str) -> Limits:
        return self.course.settings.limits_for(name)

    def shares(self, name: str) -> dict[str, float]:
        """A misspelt diagnosis is refused, since it would go on earning the usual share."""
        if shares := self.course.settings.assignment(name).credit:
            from grader.grading.slips import IN_ANY_EXERCISE

            known = [*self.public(name).messages, *IN_ANY_EXERCISE, DEFAULT, FOLLOW_THROUGH]
            for key in shares:
                known_name(key, known, f"key for [assignments.{name}.credit]")
        return shares

    def listing(self, name: str) -> Listing:
        listed = self.course.settings.assignment(name)
        return Listing(listed.points, self._in_words(listed.due), listed.drop)

    def _in_words(self, due: datetime | None) -> str:
        if due is None:
            return ""
        due = due.astimezone(self.course.settings.time_zone or due.tzinfo)
        offset = f"{due:%z}"
        return f"{due:%a} {due.day} {due:%b %Y at %H:%M} UTC{offset[:3]}:{offset[3:5]}"

    def walkthroughs(self, name: str) -> dict[str, str]:
        return {}

    def corrected(self, suite: "Suite") -> list[str]:
        return []

    def select(self, names: list[str] | None) -> list[str]:
        return self.course.select(names)

    def public(self, name: str) -> "Suite":
        return self._suite(name, None)

    def hidden(self, name: str) -> "Suite":
        return self._suite(name, self.course.secret())

    def small(self, name: str) -> "Suite":
        if self.course.drill_level(name):  # its public cases are small already
            return self.public(name)

        def build() -> "Suite":
            from grader.instructor.building.blueprint import Blueprint
            from grader.instructor.building.small_cases import build_small_suite

            return build_small_suite(Blueprint(self.course, name), self.public(name))

        return _cached(digest("small", self.course.fingerprint(name), ""), build)

    def _suite(self, name: str, secret: str | None) -> "Suite":
        if level := self.course.drill_level(name):
            from grader.drills.outline import outline

            return outline(level, secret)

        def build() -> "Suite":
            from grader.instructor.building.blueprint import Blueprint
            from grader.instructor.building.build import build_suite

            return build_suite(Blueprint(self.course, name), secret)

        return _cached(digest(self.course.fingerprint(name), secret or ""), build)


def _cached(key: str, build: Callable[[], "Suite"]) -> "Suite":
    from grader.suite.data import Suite

    path = cache_folder() / f"{key}.suite"
    with contextlib.suppress(Exception):  # absent or damaged: either way it is built again
        os.utime(path)  # the least recently used are dropped first
        return Suite.from_bytes(path.read_bytes())
    suite = build()
    write_atomically(path, suite.to_bytes(), mode=0o600)
    _trim(path.parent)
    return suite


class StudyShelf(CourseShelf):
    """For a folder that `grader start` made. Its learner may see all of the course."""

    is_for_study = True

    def __init__(self, folder: Path, course: Path | None) -> None:
        study = read_study(folder)
        if study["course"] and not course:
            # A spec is code, so a folder that somebody else handed in must not choose it.
            if not Path.cwd().resolve().is_relative_to(folder):
                raise GraderError(f"Run this in {folder}, or name its course with --course.")
            course = Path(study["course"])
        super().__init__(Course.open(course) if course else Course(BUILT_IN, folder))
        self.home, self._first_given = folder, study["given"]

    def practice(self, name: str) -> "Suite":
        return self._suite(name, PRACTICE_SECRET)

    def walkthroughs(self, name: str) -> dict[str, str]:
        page = self.course.walkthrough(name)
        return page.by_heading() if page else {}

    def corrected(self, suite: "Suite") -> list[str]:
        from grader.student.corrections import changed_names

        return changed_names(self._first_given.get(suite.name, suite.given), suite.given)


def read_study(folder: Path) -> dict[str, Any]:
    """Its course, its files' fingerprints, and the given code as it was first handed out."""
    try:
        stored = json.loads((folder / STUDY).read_bytes())
        return {key: stored[key] for key in ("course", "written", "given")}
    except (ValueError, LookupError, TypeError):
        raise GraderError(
            f"{folder / STUDY} is damaged. Delete it, and run `grader start` on that folder again."
        ) from None


def _trim(folder: Path) -> None:
    try:
        for path in sorted(folder.glob("*.suite"), key=lambda p: -p.stat().st_mtime)[
            CACHED_SUITES:
        ]:
            path.unlink()
    except FileNotFoundError:  # another run is trimming too
        pass
