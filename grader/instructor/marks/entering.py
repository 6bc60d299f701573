"""Enters what one run has learnt into the ledgers: attempts, times and course.toml's decisions."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime

from grader.instructor.course.settings import Settings
from grader.instructor.intake.arrivals import Arrival
from grader.instructor.intake.times import Times
from grader.instructor.marks.adopting import supply_files
from grader.instructor.marks.attempts import NO_WORK, Absence, HandMarked, Ledger, Overridden
from grader.instructor.marks.composing import mark_under_override
from grader.instructor.marks.hand import Hand
from grader.instructor.marks.lateness import Deadline
from grader.instructor.marks.policy import Standing
from grader.instructor.marks.record import CourseFacts, Record


@dataclass
class Clerk:
    record: Record
    facts: CourseFacts
    settings: Settings
    now: datetime
    times: Times | None = None
    on_time: bool = False  # the instructor vouches for the download's undated work
    # By assignment: how many handed it in, how many of those had begun it, and whether it is news.
    handed_in: Counter[str] = field(default_factory=Counter)
    worked: Counter[str] = field(default_factory=Counter)
    news: set[str] = field(default_factory=set)

    def enter(self, ledger: Ledger, arrival: Arrival, afresh: bool) -> None:
        name, count = ledger.assignment, len(ledger.attempts)
        attempts = arrival.attempts.get(name, [])
        # If we failed to get the student's files, they may have been there all along.
        absent_at = None if afresh or ledger.absence.failure else self.facts.graded_at.get(name)
        ledger.name, ledger.group = arrival.name or ledger.name, arrival.group or ledger.group
        self._note_members(ledger)
        # A late upload of one assignment may carry early work on the next.
        deadline = Deadline.of(*ledger.key, self.settings) if len(arrival.attempts) > 1 else None
        early = deadline and deadline.due and not deadline.had_passed(self.now)
        for attempt in attempts:
            marked_late = attempt.marked_late and not early
            attempt = replace(attempt, absent_at=absent_at, marked_late=marked_late)
            if self.times and not attempt.time:
                moment = self.times.of(ledger.student, ledger.group or ledger.name, name)
                attempt = replace(attempt, listed_at=moment)
            supply_files(ledger, attempt, self.record.file)
            entered = ledger.add(attempt, bool(self.times and not self.times.from_moodle))
            if self.on_time:
                ledger.amend(entered, replace(entered, absent_at=None, marked_late=False))
            ledger.judged.pop(NO_WORK, None)
        if len(ledger.attempts) > count:
            self.news.add(name)
        for document in (*arrival.documents.get(name, ()), *arrival.documents.get(None, ())):
            if all(
                (d.name, d.digest) != (document.name, document.digest) for d in ledger.documents
            ):
                ledger.documents += (document,)
        ledger.absence = arrival.absence
        if attempts and arrival.absence.strays:  # another attempt in this download holds no answer
            ledger.absence = Absence(f"Not read: {', '.join(arrival.absence.strays)}.")
        ledger.in_download = True

    def enter_time(self, ledger: Ledger) -> None:
        """With no download, a table is about the last attempt that came without a time."""
        self._note_members(ledger)
        undated = [attempt for attempt in ledger.attempts if not attempt.submitted_at]
        if not self.times or not undated:
            return
        moment = self.times.of(ledger.student, ledger.group or ledger.name, ledger.assignment)
        if not moment or any(attempt.listed_at == moment for attempt in undated):
            return
        # Moodle's time may be that of a later upload, which no download has brought yet.
        last = undated[-1]
        if not self.times.from_moodle or (not last.time and last.could_date_from(moment, self.now)):
            ledger.amend(last, replace(last, listed_at=moment))

    def _note_members(self, ledger: Ledger) -> None:
        if self.times and (members := self.times.members_of(ledger.group or ledger.name)):
            ledger.members = members

    def note_stated_time(self, ledger: Ledger) -> None:
        statements = self.settings.submitted.get(ledger.key, ())
        at = next((stated.at.timestamp() for stated in statements if not stated.attempt), None)
        if at and ledger.attempts and not (ledger.stated and ledger.stated[0] == at):
            ledger.stated = (at, len(ledger.attempts))

    def note_override(self, standing: Standing) -> None:
        ledger = standing.ledger
        override, then = self.settings.overrides.get(ledger.key), ledger.overridden
        if not override:
            ledger.overridden = None
        elif not then or (then.score, then.comment) != (override.score, override.comment):
            replaced = mark_under_override(standing)
            ledger.overridden = Overridden(override.score, override.comment, replaced)

    def note_hand_marks(self, ledger: Ledger, hand: Hand) -> None:
        """A new or changed one is about the work that is on record now."""
        noted = {}
        for item, mark in hand.marks.items():
            if mark.points is not None:
                version = ledger.version(with_documents=mark.kind == "written")
                now = HandMarked(mark.points, mark.comment, version)
                then = ledger.hand_marked.get(item, now)
                noted[item] = then if replace(then, version=version) == now else now
        ledger.hand_marked = noted

    def tally(self, standing: Standing, arrival: Arrival) -> None:
        ledger, name = standing.ledger, standing.ledger.assignment
        if attempts := arrival.attempts.get(name):
            self.handed_in[name] += 1
            self.worked[name] += any(ledger.judged[a.work].judgements[0].worked for a in attempts)
        passed = standing.deadline.had_passed
        if passed(self.now) and not passed(self.facts.graded_at.get(name)):
            self.news.add(name)

    def close(self, chosen: bool) -> None:
        """Note which assignments this was a download of. Work that it lacked came later.

        A whole repository carries the stubs of later weeks, and is no download of those. A run
        that learnt nothing changes nothing, so that a nightly one makes no commit.
        """
        begun = {name for name, n in self.handed_in.items() if chosen or 2 * self.worked[name] >= n}
        for name in sorted(self.news & (begun or set(self.handed_in))):
            self.facts.graded_at[name] = self.now
        self.record.save_facts(self.facts)
