"""A class run: grade what has changed, and bring every stored result up to date."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from grader.classroom import history
from grader.classroom.download import HandIn
from grader.classroom.history import Origin
from grader.classroom.layouts import Layout
from grader.classroom.policy import apply_policy
from grader.classroom.store import Store
from grader.classroom.tasks import Runner, Task
from grader.course.catalog import Course
from grader.errors import Unreadable
from grader.files import digest
from grader.loading.candidates import answer_files, assignment_of, relevant_files
from grader.reports.class_report import Row
from grader.results import Result


@dataclass
class Outcome:
    rows: list[Row] = field(default_factory=list)
    rerun: int = 0
    moved: list[tuple[Row, str, float | None]] = field(default_factory=list)  # and what it was
    handed_in: set[str] = field(default_factory=set)  # assignments, whether graded or not
    students: set[str] = field(default_factory=set)  # in this download or an earlier one


class ClassRun:
    def __init__(self, course: Course, store: Store, advance: Callable[[int], None]) -> None:
        self.course, self.store, self.advance = course, store, advance
        self.outcome = Outcome()
        self.pending: dict[Task, tuple[Origin, str]] = {}  # with its fingerprint
        self.seen: set[Path] = set()
        self.checks: dict[str, str] = {}  # each assignment's fingerprint

    def run(self, layout: Layout, names: list[str], chosen: bool, runner: Runner) -> Outcome:
        """Unless the assignments were `chosen`, those that nobody handed in get no rows."""
        self.store.claim_for(self.course.home)
        work = chain(self._work(layout.hand_ins, names, chosen), self._only_overridden(names))
        tasks = (task for task, origin in work if self._is_stale(task, origin))
        if first := next(tasks, None):
            for task, result in runner(chain([first], tasks)):
                self._accept(task, result)
        for path in self.store.paths():  # earlier runs' students and assignments
            if path not in self.seen and (stored := self.store.load(path)):
                key = (stored.student, stored.assignment)
                if stored.override_only and key not in self.course.settings.overrides:
                    self.store.remove(stored)
                else:
                    self._finish(replace(stored), stored)
        self.outcome.rows.sort(key=lambda row: (row.student, row.assignment))
        self.store.save_reports(self.outcome.rows, layout.ignored)
        return self.outcome

    def _work(
        self, hand_ins: list[HandIn], names: list[str], chosen: bool
    ) -> Iterator[tuple[Task, Origin]]:
        functions = {name: self.course.functions(name) for name in names}
        empty_handed: list[tuple[Task, Origin]] = []
        active = set(names if chosen else ())
        for hand_in in hand_ins:
            for task, origin in self._open(hand_in, functions):
                if origin.answers:
                    active.add(task.assignment)
                    yield task, origin
                else:
                    empty_handed.append((task, origin))
        for task, origin in empty_handed:
            if task.assignment in active or not active:
                yield task, origin
            else:
                self.advance(1)

    def _open(
        self, hand_in: HandIn, functions: dict[str, list[str]]
    ) -> Iterator[tuple[Task, Origin]]:
        files, others, refusal, failure = [], [], "", hand_in.failure
        try:
            collector = hand_in.collect()
            files, others = collector.files, collector.others
        except Unreadable as problem:
            refusal = str(problem)
        except Exception as error:  # whatever it is, it concerns this student alone
            failure = f"The grader could not read this submission: {error}"
        course = self.course.all_names
        named = {file.name: name for file in files if (name := assignment_of(file.name, course))}
        self.outcome.handed_in.update(named.values())
        found = {name: answer_files(files, name, course, functions[name]) for name in functions}
        strays = [] if any(found.values()) else [*(file.name for file in files), *others][:5]
        for name, candidates in found.items():
            relevant, answers = relevant_files(files, candidates), [f.name for f in candidates]
            imported = [file.name for file in relevant if file.name not in answers]
            other_work = [file for file, assignment in named.items() if assignment != name]
            origin = Origin(hand_in, answers, imported, other_work, strays)
            yield Task(hand_in.student, name, relevant, refusal, failure), origin

    def _only_overridden(self, names: list[str]) -> Iterator[tuple[Task, Origin]]:
        """A download lacks those who handed in nothing there, yet their overrides count."""
        waiting = {(task.student, task.assignment) for task in self.pending}
        for student, name in self.course.settings.overrides:
            known = (student, name) in waiting or self.store.result_path(student, name).exists()
            if name in names and not known:
                hand_in = HandIn(student, override_only=True)
                yield Task(student, name, []), Origin(hand_in, [], [], [], [])

    def _is_stale(self, task: Task, origin: Origin) -> bool:
        """If it is not, the stored result is brought up to date here."""
        course, name = self.course, task.assignment
        if name not in self.checks:
            limits = repr(course.settings.limits)
            self.checks[name] = digest(course.fingerprint(name), course.secret(), limits)
        contents = (part for f in task.files for part in (f.name, str(f.attempt), f.data))
        problems = (task.refusal, task.failure, *origin.strays)
        fingerprint = digest(self.checks[name], *problems, *contents)
        stored = self.store.load(self.store.result_path(task.student, name))
        if stored and stored.fingerprint == fingerprint and stored.status != "grader_error":
            self._finish(history.updated(stored, stored, origin, course.settings), stored)
            return False
        self.pending[task] = origin, fingerprint
        return True

    def _accept(self, task: Task, result: Result) -> None:
        origin, result.fingerprint = self.pending.pop(task)
        stored = self.store.load(self.store.result_path(task.student, task.assignment))
        if stored and history.stands(stored, result, origin):
            self._finish(history.kept(stored, result), stored)
            return
        self.outcome.rerun += 1
        if result.status == "missing" and origin.strays:
            result.notes = [f"Handed in: {', '.join(origin.strays)}."]
        self._finish(history.updated(result, stored, origin, self.course.settings), stored)

    def _finish(self, result: Result, stored: Result | None) -> None:
        apply_policy(result, self.course.settings)
        if result != stored or not self.store.has_page(result):
            self.store.save(result)
        row = Row.of(result, self.store.page(result))
        self.outcome.rows.append(row)
        self.seen.add(self.store.result_path(result.student, result.assignment))
        if not result.override_only:
            self.outcome.students.add(result.student)
        if stored and (stored.status, stored.score) != (result.status, result.score):
            self.outcome.moved.append((row, stored.status, stored.score))
        self.advance(1)
