"""The output folder as the app sees it, kept up to date with whatever else writes there."""

import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from pathlib import Path
from threading import RLock

from grader.errors import GraderError
from grader.instructor.copies.pairs import listed_pairs
from grader.instructor.course.catalog import Course
from grader.instructor.course.settings import Settings
from grader.instructor.marks.composing import compose
from grader.instructor.marks.entering import Clerk
from grader.instructor.marks.policy import Standing, standings
from grader.instructor.marks.record import Place
from grader.instructor.marks.review_files import DECISIONS, MARKS, unread_spreadsheets
from grader.instructor.marks.reviews import Reviews, Roll, joined
from grader.instructor.marks.store import Opened, Store, by_person, folder_name
from grader.instructor.review.entries import Entry
from grader.results import Result

Stamp = tuple[int, int, int] | None  # it differs once a file has been written
Person = tuple[Place, ...]  # whose results are made together, since they share slip days


def stamp(path: Path) -> Stamp:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


@dataclass(frozen=True)
class Derived:
    opened: Opened
    standing: Standing
    result: Result


class Desk:
    """Hold `lock` to change it. Pages read `entries` without it, so that is only ever replaced."""

    def __init__(self, folder: Path, course: Path | None = None) -> None:
        self.folder, self.store, self.lock = folder, Store(folder), RLock()
        if not (folder / "results").is_dir():
            raise GraderError(f"{folder} holds no results. First run: grader grade")
        if not (folder / "record" / "course.json").is_file():
            raise GraderError(f"{folder} has no record. First run: grader grade --out {folder}")
        self.home = course or self.store.course_home() or Path.cwd()
        self.entries: dict[Place, Entry] = {}
        self.settings, self.reviews = Settings(), Reviews()
        self.unwritten: set[Person] = set()  # whose stored results are out of date
        self.trouble = ""  # why the keeper cannot write those
        self._by_assignment: dict[str, tuple[Entry, ...]] = {}
        self._files: dict[Path, tuple[Stamp, Reviews]] = {}
        self._stamps: dict[Place, object] = {}
        self._run_stamps: object = None
        self._course_stamp: object = ()
        self._due: set[Place] = set()  # to be derived again

    def refresh(self, advance: Callable[[int], None] = lambda _: None) -> None:
        """Quick if nothing has changed. If a file cannot be read, the next call tries it again."""
        with self.lock:
            if (run_stamps := self._stamps_of_run()) != self._run_stamps:
                self._scan()
                self._run_stamps = run_stamps
            if (course_stamp := stamp(self.home / "course.toml")) != self._course_stamp:
                self._read_course()
                self._course_stamp = course_stamp
            self._read_reviews()
            if self._due:
                self._derive_due(advance)

    def find(self, student: str, assignment: str) -> Entry | None:
        return self.entries.get((folder_name(student), assignment))

    def of_assignment(self, name: str) -> tuple[Entry, ...]:
        return self._by_assignment.get(name, ())

    def derive(self, person: Person) -> list[Derived]:
        """As `grade` would, but no code is run."""
        opened = list(filter(None, map(self.store.open, person)))
        clerk = Clerk(self.store.record, self.facts, self.settings, datetime.now(timezone.utc))
        for each in opened:
            clerk.note_stated_time(each.ledger)
        found, derived = standings([o.ledger for o in opened], self.settings, self.reviews.of), []
        for each, standing in zip(opened, found, strict=True):
            clerk.note_override(standing)
            clerk.note_hand_marks(each.ledger, standing.hand)
            result = compose(standing, self.settings, self.store.damage_report(each))
            derived.append(Derived(each, standing, result))
        return derived

    def in_full(self, entry: Entry) -> Derived:
        with self.lock:
            for derived in self.derive(self.people.get(entry.place, ())):
                if derived.opened.ledger.key == (entry.student, entry.assignment):
                    return derived
        raise GraderError(f"The result of {entry.student} for {entry.assignment} was deleted.")

    def forget_unfinished_run(self) -> None:
        """A run writes .course first and attempts.csv after the last ledger."""
        began, ended = stamp(self.folder / ".course"), stamp(self.folder / "attempts.csv")
        if began and (not ended or began[0] > ended[0]):
            self._run_stamps = None

    def note_own_run(self) -> None:
        self._run_stamps = self._stamps_of_run()

    def _stamps_of_run(self) -> tuple[Stamp, Stamp]:
        """Of the first file that a run writes, and of the last."""
        return stamp(self.folder / ".course"), stamp(self.folder / "index.html")

    def _scan(self) -> None:
        store = Store(self.folder)
        facts, on_record = store.facts(), store.assignments_by_folder()
        self.store, self.facts, self._course_stamp = store, facts, ()
        self.pairs = listed_pairs(self.folder)
        self.people: dict[Place, Person] = {}
        for folders in by_person(on_record, facts):
            person = tuple((folder, name) for folder in folders for name in on_record[folder])
            self.people |= dict.fromkeys(person, person)
        stamps: dict[Place, object] = {
            place: (stamp(store.record.path(place)), stamp(store.result_path(place)), person)
            for place, person in self.people.items()
        }
        self._due |= {place for place in stamps if stamps[place] != self._stamps.get(place)}
        self._due |= self._stamps.keys() - stamps.keys()
        self._stamps, self.roll, self._matched = stamps, Roll(self.people), False

    def _read_course(self) -> None:
        has_settings = (self.home / "course.toml").is_file()
        if self.facts.has_settings and not has_settings:
            raise GraderError(
                f"The results in {self.folder} follow {self.home / 'course.toml'}, which is gone. "
                "Put it back, or name its folder with --course."
            )
        course = Course.at(self.home.resolve())
        settings = self.facts.completing(course.settings)
        if settings != self.settings:
            self._due |= self.people.keys()
        self.course, self.settings = replace(course, given_settings=settings), settings

    def _read_reviews(self) -> None:
        """Only the files that have changed. A term's hold tens of thousands of rows."""
        known, files = self._files if self._matched else {}, {}
        for form in (MARKS, DECISIONS):
            for path in form.paths(self.folder):
                now = stamp(path)
                if path in known and known[path][0] == now:
                    files[path] = known[path]
                else:
                    files[path] = now, Reviews.in_file(form, path, self.roll)
        touched: set[Place] = set()
        for one, other in ((files, self._files), (self._files, files)):
            for path in (path for path in one if one[path] is not other.get(path)):
                touched.update(one[path][1].by_place)
        for place in touched:
            review = joined(own.by_place.get(place) for _, own in files.values())
            # A message gives line numbers, which may have moved.
            has_message = place in self.entries and self.entries[place].row.policy.review
            if has_message or review != self.reviews.by_place.get(place):
                self._due.add(place)
            self.reviews.by_place[place] = review
        strays = [stray for _, own in files.values() for stray in own.strays]
        self.reviews.strays = [*strays, *unread_spreadsheets(self.folder)]
        self._files, self._matched = files, True

    def _derive_due(self, advance: Callable[[int], None]) -> None:
        entries = dict(self.entries)
        gone = set(self._due)
        for person in {self.people[place] for place in self._due if place in self.people}:
            derived = self.derive(person)
            for each in derived:
                people = self.facts.people_of(each.opened.ledger)
                entry = Entry.of(each.standing, each.result, people)
                entries[entry.place] = entry
                gone.discard(entry.place)
            if any(map(_is_unwritten, derived)):
                self.unwritten.add(person)
            advance(len(person))
        if gone or len(entries) != len(self.entries):
            entries = {place: entries[place] for place in sorted(entries.keys() - gone)}
        by_assignment = defaultdict(list)
        for place, entry in entries.items():
            by_assignment[place[1]].append(entry)
        self._by_assignment = {name: tuple(own) for name, own in by_assignment.items()}
        self.entries, self._due = entries, set()


def _is_unwritten(derived: Derived) -> bool:
    opened = derived.opened
    return opened.ledger != opened.saved or opened.result != derived.result.to_json().encode()
