"""The output folder of `grader grade`."""

import json
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock, Timeout

from grader.errors import GraderError
from grader.files import digest, write_atomically
from grader.instructor.course.catalog import Course
from grader.instructor.course.settings import Settings
from grader.instructor.marks.adopting import adopt, lost_ledger
from grader.instructor.marks.attempts import Ledger
from grader.instructor.marks.record import CourseFacts, Damaged, Place, Record, decode, places_in
from grader.instructor.reports.class_report import Row
from grader.instructor.reports.feedback_page import feedback_page
from grader.results import Result

UNSAFE = re.compile(r'[\x00-\x1f/\\:*?"<>|%]|^\.|[. ]$')
NOT_A_RESULT = (ValueError, LookupError, TypeError, AttributeError)
TURN_SECONDS = 600


class Busy(GraderError):
    """Another run holds the folder's lock."""


def folder_name(student: str) -> str:
    """The id itself, with %XX for whatever a file system would refuse or act on."""
    name = UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", student)
    return name if len(name.encode(errors="replace")) <= 200 else f"{name[:40]}%{digest(student)}"


@dataclass
class Opened:
    """A ledger, and what the folder held for it when it was opened."""

    ledger: Ledger
    saved: Ledger | None = None
    result: bytes | None = None
    is_new: bool = True  # its ledger is not yet under the name that it keeps
    damage: bytes | None = None  # what stood in place of its ledger


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.staging = folder / ".partial"
        self.record = Record(folder / "record", self.staging)
        self.remarks: list[str] = []  # on what was found amiss in the folder

    @contextmanager
    def locked(self, briefly: bool = False) -> Iterator[None]:
        """A second run is refused. It waits its turn behind one that holds the lock `briefly`."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock, turn = FileLock(self.folder / ".lock"), FileLock(self.folder / "record" / ".lock")
        try:
            turn.acquire(timeout=TURN_SECONDS)
            # A run that was just killed may need a moment to let go.
            lock.acquire(timeout=0 if briefly else 2)
        except Timeout:
            turn.release()
            raise Busy(f"Another run is writing to {self.folder}. Wait for it to end.") from None
        try:
            if not briefly:
                turn.release()
            self.staging.mkdir(exist_ok=True)
            yield
        finally:
            shutil.rmtree(self.staging, ignore_errors=True)
            lock.release()
            turn.release()

    def course_home(self) -> Path | None:
        """The folder of the course.toml that these results follow, whether or not it has one."""
        if not (marker := self.folder / ".course").is_file():
            return None
        return (self.folder / marker.read_text("utf-8", "replace").rstrip("\n\0")).resolve()

    def facts(self) -> CourseFacts:
        """From the record. Failing that, as much as the results tell."""
        with suppress(Damaged):
            if facts := self.record.facts():
                return facts
        if self.record.places["json"]:
            self.remarks.append(
                "record/course.json was damaged or gone, and is rebuilt from the results. It no "
                "longer knows when earlier downloads were graded, nor any setting but the points "
                "and deadline of an assignment that course.toml has ceased to list."
            )
        facts = CourseFacts()
        for path in self.paths():
            with suppress(*NOT_A_RESULT):
                adopt(path.read_bytes(), 0, facts)
        return facts

    def settings(self) -> Settings | None:
        """What the course.toml that these results follow says today, if there is one."""
        home = self.course_home()
        if not home or not (home / "course.toml").is_file():
            return None
        return self.facts().completing(Course.open(home).settings)

    def claim_for(self, home: Path) -> CourseFacts:
        """A run with no course.toml would drop every deadline and override."""
        facts, earlier = self.facts(), (self.course_home() or home) / "course.toml"
        if not (has_settings := (home / "course.toml").is_file()):
            if earlier.is_file():
                raise GraderError(
                    f"The results in {self.folder} follow {earlier}, and this folder has none. "
                    f"Add: --course {earlier.parent}"
                )
            if facts.has_settings:
                raise GraderError(
                    f"The results in {self.folder} follow {earlier}, which is gone. Put it back, "
                    "or name its folder with --course. To drop every deadline and override, make "
                    "an empty course.toml."
                )
        folder = self.folder.resolve()  # a relative path holds when both folders move together
        path = os.path.relpath(home, folder) if home.drive == folder.drive else home
        self.write(".course", f"{path}\n")
        facts.has_settings = has_settings
        return facts

    def paths(self) -> list[Path]:
        return sorted(self.folder.glob("results/*/*.json"))

    def assignments_by_folder(self) -> dict[str, list[str]]:
        """For each student's folder, the assignments that have a ledger or a result."""
        results = places_in(self.folder / "results")["json"]
        places = results | self.record.places["json"] | self.record.places["new"]
        found = defaultdict(list)
        for folder, assignment in sorted(places):
            found[folder].append(assignment)
        return dict(found)

    def open(self, place: Place) -> Opened | None:
        """None if its result was deleted, which starts it afresh. This changes no file."""
        result = _read(self.result_path(place))
        # A reader that holds no lock may have listed the places while a run was going on.
        is_new = place in self.record.places["new"] and self.record.path(place, "new").exists()
        if result is None and not is_new:
            return None
        data = _read(self.record.path(place, "new" if is_new else "json"))
        with suppress(Damaged):
            ledger = decode(data or b"", Ledger)
            if _place(ledger) == place and ledger.is_whole:
                saved = replace(ledger, attempts=list(ledger.attempts), judged=dict(ledger.judged))
                return Opened(ledger, saved, result, is_new)
        with suppress(*NOT_A_RESULT, FileNotFoundError):
            ledger = adopt(result or b"", self.result_path(place).stat().st_mtime, CourseFacts())
            if _place(ledger) == place:
                had_ledger = data is not None or "attempt" in json.loads(result or b"")
                return Opened(ledger, None, result, damage=(data or b"") if had_ledger else None)
        return Opened(lost_ledger(unquote(place[0]), place[1]), None, result, damage=data or b"")

    def damage_report(self, opened: Opened) -> list[str]:
        """It stays until the instructor has seen it, since attempts may be lost."""
        place = _place(opened.ledger)
        if opened.damage is None and place not in self.record.places["damaged"]:
            return []
        path = self.record.path(place, "damaged")
        return [
            "Its record was damaged, so attempts may be lost. Grade the term's downloads "
            f"again, and then delete {path.relative_to(self.folder).as_posix()}."
        ]

    def save(self, opened: Opened, result: Result, data: bytes) -> None:
        """In an order that any crash can be resumed from. `data` is the result's JSON."""
        place = _place(opened.ledger)
        if opened.damage is not None:
            write_atomically(self.record.path(place, "damaged"), opened.damage, 0o666, self.staging)
        if opened.ledger != opened.saved:
            self.record.save(place, "new" if opened.is_new else "json", opened.ledger)
        # Once the result is there, the next run takes the page for done too.
        if data != opened.result or not (self.folder / _page(place)).exists():
            self.write(_page(place), feedback_page(result))
            write_atomically(self.result_path(place), data, staging=self.staging)
        if opened.is_new:  # only from now on does a missing result mean that it was deleted
            self.record.path(place, "new").replace(self.record.path(place))

    def remove(self, ledger: Ledger) -> None:
        place = _place(ledger)
        self.remove_page(place)
        paths = [self.record.path(place, "new"), self.result_path(place), self.record.path(place)]
        for path in paths:
            path.unlink(missing_ok=True)

    def remove_page(self, place: Place) -> bool:
        """Whether there was one."""
        if found := (page := self.folder / _page(place)).exists():
            page.unlink()
        return found

    def write(self, name: str, text: str) -> None:
        write_atomically(self.folder / name, text, staging=self.staging)

    def result_path(self, place: Place) -> Path:
        return self.folder.joinpath("results", place[0], f"{place[1]}.json")


def by_person(folders: Iterable[str], facts: CourseFacts) -> list[list[str]]:
    """Students' folders, with those together that are one person's, and so share slip days."""
    people = defaultdict(list)
    for folder in sorted(folders):
        people[facts.emails.get(folder, folder)].append(folder)
    return list(people.values())


def row_of(result: Result) -> Row:
    return Row.of(result, _page((folder_name(result.student), result.assignment)))


def parsed(data: bytes | None) -> Result | None:
    try:
        return Result.from_json(data) if data else None
    except NOT_A_RESULT:
        return None


def _place(ledger: Ledger) -> Place:
    return folder_name(ledger.student), ledger.assignment


def _page(place: Place) -> str:
    return f"feedback/{place[0]}/{place[1]}.html"


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None
