"""Writes results, feedback pages and tables again, soon after a hand mark has changed them."""

from datetime import datetime, timezone
from threading import Event, Thread
from time import monotonic, thread_time

from grader.errors import GraderError
from grader.instructor.marks.class_outputs import write_class_page, write_tables
from grader.instructor.marks.class_run import Outcome
from grader.instructor.marks.store import Busy
from grader.instructor.reports.class_report import grades_csv
from grader.instructor.review.desk import Desk
from grader.student.console import say

PAUSE_SECONDS = 1.0
TABLES_SHARE = 0.1  # of the time. A large term's take seconds, and `export` reads none of them


class Keeper:
    """No mark depends on it: the markers' files are whole without it, and `grade` does the same."""

    def __init__(self, desk: Desk) -> None:
        self.desk, self.stopping = desk, Event()
        self.thread = Thread(target=self._watch, daemon=True)
        self.owes_tables: bool | None = None
        self.tables_due = 0.0

    def __enter__(self) -> None:
        self.thread.start()

    def __exit__(self, *_: object) -> None:
        self.stopping.set()
        self.thread.join()
        self.tables_due = 0.0
        self._try()
        if self.desk.trouble:
            say(self.desk.trouble)

    def _watch(self) -> None:
        while not self.stopping.wait(PAUSE_SECONDS):
            self._try()

    def _try(self) -> None:
        desk = self.desk
        try:
            self.write()
            desk.trouble = ""
        except (GraderError, OSError) as error:
            cause = "A class run is under way." if isinstance(error, Busy) else str(error)
            desk.trouble = f"Your marks are saved, but are not yet in the results. {cause}"

    def write(self) -> None:
        desk = self.desk
        desk.refresh()
        if self.owes_tables is None:  # an earlier server may have been killed before it wrote them
            table, rows = desk.folder / "grades.csv", _outcome(desk).rows
            self.owes_tables = not table.exists() or table.read_bytes() != grades_csv(rows).encode()
        may_write_tables = monotonic() >= self.tables_due
        if not desk.unwritten and not (self.owes_tables and may_write_tables):
            return
        with desk.store.locked(briefly=True):
            self.owes_tables = True
            desk.forget_unfinished_run()
            desk.refresh()
            if desk.store.record.places["new"]:
                raise GraderError("A class run was cut short. Run it again.")
            for person in list(desk.unwritten):
                with desk.lock:  # for one at a time, so that pages are served in between
                    for each in desk.derive(person):
                        desk.store.save(each.opened, each.result, each.result.to_json().encode())
                    desk.unwritten.discard(person)
            if may_write_tables:
                self._write_tables()

    def _write_tables(self) -> None:
        desk, started = self.desk, thread_time()
        outcome = _outcome(desk)
        write_tables(desk.store, outcome, desk.settings, datetime.now(timezone.utc))
        write_class_page(desk.store, outcome, desk.pairs)
        desk.note_own_run()
        self.owes_tables = False
        self.tables_due = monotonic() + (thread_time() - started) / TABLES_SHARE


def _outcome(desk: Desk) -> Outcome:
    entries = sorted(desk.entries.values(), key=lambda entry: (entry.student, entry.assignment))
    return Outcome(
        rows=[entry.row for entry in entries],
        attempts=[cells for entry in entries for cells in entry.attempts],
        people={(e.student, e.assignment): e.people for e in entries if e.people},
        not_compared=[f"{e.student} {e.assignment}" for e in entries if e.lacks_traits],
    )
