"""Drills for practice: their checks where no course lists them, and the learner's record."""

import json
from contextlib import suppress
from pathlib import Path

from grader.drills import NAME
from grader.drills.choosing import REMEMBERED, Try
from grader.drills.feedback import missed_rules
from grader.drills.file import drill_in
from grader.drills.levels import make_drill
from grader.drills.outline import PRACTICE_SECRET, outline
from grader.drills.rules import in_order
from grader.errors import GraderError
from grader.files import write_atomically
from grader.grading.grade import Graded
from grader.limits import Limits
from grader.suite.data import Suite
from grader.suite.shelf import Listing, Shelf
from grader.worker.modules import MAIN

STATE = ".grader"


class PracticeShelf(Shelf):
    """Drills of any level, which count for nothing."""

    is_for_practice = True

    def __init__(self, course: Shelf) -> None:
        self._course, self.all_names, self.home = course, (NAME,), course.home
        self.is_for_study = course.is_for_study

    def limits(self, name: str) -> Limits:
        return self._course.limits(name) if name in self._course.all_names else Limits()

    def shares(self, name: str) -> dict[str, float]:
        return self._course.shares(name) if name in self._course.all_names else {}

    def listing(self, name: str) -> Listing:
        return Listing()

    def public(self, name: str) -> Suite:
        return outline()

    small = public

    def practice(self, name: str) -> Suite:
        return outline(secret=PRACTICE_SECRET)

    def walkthroughs(self, name: str) -> dict[str, str]:
        return {}

    def corrected(self, suite: Suite) -> list[str]:
        return []


def read_tries(home: Path) -> list[Try]:
    """The latest drills. They only steer the choice of the next, so a damaged record is dropped."""
    with suppress(OSError, ValueError, TypeError, GraderError):
        tries = [Try(**entry) for entry in json.loads(_record(home).read_bytes())]
        for each in tries:
            make_drill(each.level, each.seed)
            each.missed = in_order(each.missed)
        return tries
    return []


def write_tries(home: Path, tries: list[Try]) -> None:
    write_atomically(home / STATE / ".gitignore", "*\n")
    write_atomically(_record(home), json.dumps([vars(each) for each in tries[-REMEMBERED:]]))


def note_check(home: Path, graded: Graded) -> None:
    """Only in a folder where `grader drill` has run, so that marking someone writes nothing."""
    if not _record(home).is_file():
        return
    drill, tries = drill_in(graded.evidence[0].program.documents[MAIN]), read_tries(home)
    own = next(
        (each for each in tries if (each.level, each.seed) == (drill.level, drill.seed)), None
    )
    if own is None:
        tries.append(own := Try(drill.level, drill.seed))
    own.missed = in_order([*own.missed, *missed_rules(drill, graded)])
    own.passed = graded.judgement.exercises[0].status == "passed"
    with suppress(OSError):  # a check also works in a folder that is read-only
        write_tries(home, tries)


def _record(home: Path) -> Path:
    return home / STATE / "drills.json"
