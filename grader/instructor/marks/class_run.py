"""A class run: put a download on record, judge what is new or stale, and derive every result."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain

from grader.instructor.copies.submissions import Submission, lacks_traits, submissions_in
from grader.instructor.course.catalog import Course
from grader.instructor.course.settings import Key
from grader.instructor.intake.arrivals import Arrival
from grader.instructor.marks.attempts import Ledger
from grader.instructor.marks.class_tables import attempt_rows
from grader.instructor.marks.composing import compose
from grader.instructor.marks.entering import Clerk
from grader.instructor.marks.hand import hand_of
from grader.instructor.marks.judging import Judge, keep
from grader.instructor.marks.policy import Standing, standings
from grader.instructor.marks.reviews import Reviews
from grader.instructor.marks.store import Opened, Store, by_person, folder_name, parsed, row_of
from grader.instructor.reports.class_report import Row
from grader.instructor.running.tasks import Runner, Task
from grader.results import Judgement, Policy

Arrivals = dict[str, Arrival]  # by student
Chosen = list[str] | None  # the assignments that --assignment names
Shared = tuple[str, str]  # a group, and the fingerprint of work that its members share


@dataclass
class Outcome:
    rows: list[Row] = field(default_factory=list)
    attempts: list[list[object]] = field(default_factory=list)  # the rows of attempts.csv
    rerun: int = 0
    moved: list[tuple[Row, Policy]] = field(default_factory=list)  # and what it was
    students: set[str] = field(default_factory=set)  # in this download or an earlier one
    repaired: list[str] = field(default_factory=list)
    afresh: list[str] = field(default_factory=list)  # their results were deleted
    removed: list[str] = field(default_factory=list)  # only an override, now gone, named them
    people: dict[Key, tuple[str, ...]] = field(default_factory=dict)  # where the id does not say
    outdated: int = 0  # judged by other checks, and left so
    without_files: int = 0  # adopted, so they cannot be judged again
    faults: list[str] = field(default_factory=list)  # rows in reviews/ that cannot be used
    disputes: list[str] = field(default_factory=list)
    dated: set[Key] = field(default_factory=set)  # by a decision in review
    submissions: list[Submission] = field(default_factory=list)  # for copy detection
    not_compared: list[str] = field(default_factory=list)


@dataclass
class Student:
    """A student's results are made together, once the last of their work is judged."""

    opened: list[Opened] = field(default_factory=list)
    arrivals: dict[str, Arrival] = field(default_factory=dict)  # by id, of which Moodle gives many
    unjudged: int = 0


class ClassRun:
    def __init__(
        self, course: Course, store: Store, clerk: Clerk, arrivals: Arrivals | None, chosen: Chosen
    ) -> None:
        """With no download there are no `arrivals`, and all that is stale is judged again."""
        self.store, self.clerk, self.settings = store, clerk, course.settings
        self.judge, self.outcome = Judge(course, store.record), Outcome()
        self.regrading, self.chosen = arrivals is None, chosen
        self.arrivals = {folder_name(id): (id, arrival) for id, arrival in (arrivals or {}).items()}
        names = course.select(chosen)
        # Unless they were chosen, assignments that nobody handed in get no rows.
        handed_in = {name for _, arrival in self.arrivals.values() for name in arrival.attempts}
        self.active = chosen or sorted(handed_in) or names
        self.overridden: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for student, name in self.settings.overrides:
            if name in names:
                self.overridden[folder_name(student)].append((student, name))
        self.stored = store.assignments_by_folder()
        self.people = by_person({*self.stored, *self.arrivals, *self.overridden}, clerk.facts)
        places = {(folder, name) for folder, own in self.stored.items() for name in own}
        places |= {(folder, name) for folder in self.arrivals for name in self.active}
        places |= {(folder, name) for folder, own in self.overridden.items() for _, name in own}
        self.reviews = Reviews.read(store.folder, places)
        self.outcome.faults += self.reviews.strays
        self.waiting: dict[Task, list[tuple[Student, Ledger, str, str]]] = {}
        self.shared: dict[Shared, Task | list[Judgement]] = {}

    def run(self, runner: Runner, advance: Callable[[int], None]) -> Outcome:
        """`advance` counts the people who are done."""
        self.advance = advance
        tasks = (task for folders in self.people for task in self._begin(folders))
        if first := next(tasks, None):
            for task, judgements in runner(chain([first], tasks)):
                self._accept(task, judgements)
        self.clerk.close(bool(self.chosen))
        self.outcome.rows.sort(key=lambda row: (row.student, row.assignment))
        self.outcome.attempts.sort(key=lambda cells: (cells[0], cells[1]))
        return self.outcome

    def _open(self, folder: str, person: Student) -> None:
        stored = {name: self.store.open((folder, name)) for name in self.stored.get(folder, ())}
        opened = {name: each for name, each in stored.items() if each}
        for name in stored:
            if name not in opened and self.store.remove_page((folder, name)):
                self.outcome.afresh.append(f"{folder} {name}")
        for ledger in (each.ledger for each in opened.values()):
            # Before this download is entered, since no marker has seen what it brings.
            listed, review = (
                self.settings.assignment(ledger.assignment),
                self.reviews.of(*ledger.key),
            )
            if review.marks:
                self.clerk.note_hand_marks(ledger, hand_of(ledger, listed, review))
        student, arrival = self.arrivals.pop(folder, ("", None))
        if arrival:
            person.arrivals[student] = arrival
            for name in self.active:
                afresh = name in stored and name not in opened
                ledger = opened.setdefault(name, Opened(Ledger(student, name))).ledger
                self.clerk.enter(ledger, arrival, afresh)
        for student, name in self.overridden.get(folder, ()):
            opened.setdefault(name, Opened(Ledger(student, name)))
        for name, ledger in [(name, each.ledger) for name, each in opened.items()]:
            if not ledger.in_download and ledger.key not in self.settings.overrides:
                self.store.remove(opened.pop(name).ledger)
                self.outcome.removed.append(" ".join(ledger.key))
            elif self.regrading and name in (self.chosen or [name]):
                self.clerk.enter_time(ledger)
            self.clerk.note_stated_time(ledger)
        person.opened += opened.values()

    def _begin(self, folders: list[str]) -> list[Task]:
        student, tasks = Student(), []
        for folder in folders:
            self._open(folder, student)
        for ledger in (opened.ledger for opened in student.opened):
            stale = list(self.judge.stale(ledger))
            if stale and not self._may_judge(ledger, student):
                self.outcome.outdated += bool(ledger.attempts)
                stale = [(work, key) for work, key in stale if ledger.must_judge(work)]
            self.outcome.rerun += bool(stale)
            for work, fingerprint in stale:
                known = self.shared.get((ledger.group, fingerprint))
                if isinstance(known, list):
                    keep(ledger, work, fingerprint, known)
                    continue
                task = known or self.judge.task(ledger, work)
                if not known:
                    tasks.append(task)
                if ledger.group:
                    self.shared[ledger.group, fingerprint] = task
                self.waiting.setdefault(task, []).append((student, ledger, work, fingerprint))
                student.unjudged += 1
        if not student.unjudged:
            self._finish(student)
        return tasks

    def _may_judge(self, ledger: Ledger, student: Student) -> bool:
        """A download of other work moves no mark, even if the checks have changed."""
        if self.regrading:
            return not self.chosen or ledger.assignment in self.chosen
        return ledger.student in student.arrivals and ledger.assignment in self.active

    def _accept(self, task: Task, judgements: list[Judgement]) -> None:
        for student, ledger, work, fingerprint in self.waiting.pop(task):
            if ledger.group:
                self.shared[ledger.group, fingerprint] = judgements
            keep(ledger, work, fingerprint, judgements)
            student.unjudged -= 1
            if not student.unjudged:
                self._finish(student)

    def _finish(self, student: Student) -> None:
        ledgers = [opened.ledger for opened in student.opened]
        found = standings(ledgers, self.settings, self.reviews.of)
        for opened, standing in zip(student.opened, found, strict=True):
            self.clerk.note_override(standing)
            self.clerk.note_hand_marks(opened.ledger, standing.hand)
            if arrival := student.arrivals.get(opened.ledger.student):
                self.clerk.tally(standing, arrival)
            self._publish(opened, standing)
        self.advance(1)

    def _publish(self, opened: Opened, standing: Standing) -> None:
        outcome, ledger = self.outcome, opened.ledger
        result = compose(standing, self.settings, self.store.damage_report(opened))
        row, data = row_of(result), result.to_json().encode()
        if opened.result not in (None, data):
            if before := parsed(opened.result):
                then, now = before.policy, result.policy
                if (then.status, then.score) != (now.status, now.score):
                    outcome.moved.append((row, then))
            elif opened.saved:
                outcome.repaired.append(" ".join(ledger.key))
        self.store.save(opened, result, data)
        outcome.rows.append(row)
        outcome.faults += standing.hand.faults
        outcome.disputes += [f"{' '.join(ledger.key)}: {each}" for each in standing.hand.disputes]
        outcome.attempts += attempt_rows(standing)
        outcome.submissions += submissions_in(standing)
        if lacks_traits(result.judgement):
            outcome.not_compared.append(" ".join(ledger.key))
        outcome.without_files += any(not attempt.files for attempt in ledger.attempts)
        if standing.hand.times:
            outcome.dated.add(ledger.key)
        if people := self.clerk.facts.people_of(ledger):
            outcome.people[ledger.key] = people
        if ledger.in_download:
            outcome.students.add(ledger.student)
