"""A class run: grade what has changed, and bring every stored result up to date."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from grader.classroom.download import HandIn
from grader.classroom.policy import apply_policy
from grader.classroom.store import Store
from grader.classroom.tasks import Runner, Task
from grader.course.catalog import Course
from grader.errors import Unreadable
from grader.files import digest
from grader.loading.candidates import answer_files, relevant_files
from grader.reports.class_report import Row
from grader.results import Result


@dataclass
class Outcome:
    rows: list[Row] = field(default_factory=list)
    rerun: int = 0
    moved: list[tuple[Row, str, float | None]] = field(default_factory=list)  # and what it was


@dataclass
class _Pending:
    hand_in: HandIn
    fingerprint: str
    others: list[str]  # the names of what the student handed in


class ClassRun:
    def __init__(self, course: Course, store: Store, advance: Callable[[int], None]) -> None:
        self.course, self.store, self.advance = course, store, advance
        self.outcome = Outcome()
        self.pending: dict[Task, _Pending] = {}
        self.seen: set[Path] = set()

    def run(
        self, hand_ins: list[HandIn], names: list[str], chosen: bool, runner: Runner
    ) -> Outcome:
        """Unless the assignments were `chosen`, those that nobody handed in get no rows."""
        tasks = self._stale_tasks(hand_ins, names, chosen)
        if first := next(tasks, None):
            for task, result in runner(chain([first], tasks)):
                self._accept(task, result)
        for path in self.store.paths():  # earlier runs' students and assignments
            if path not in self.seen and (stored := self.store.load(path)):
                self._finish(replace(stored), stored)
        self.outcome.rows.sort(key=lambda row: (row.student, row.assignment))
        self.store.save_reports(self.outcome.rows)
        return self.outcome

    def _stale_tasks(
        self, hand_ins: list[HandIn], names: list[str], chosen: bool
    ) -> Iterator[Task]:
        course = self.course
        secret, limits = course.secret(), repr(course.settings.limits)
        functions = {name: course.functions(name) for name in names}
        checks: dict[str, str] = {}
        empty_handed: list[tuple[Task, HandIn, list[str]]] = []
        active = set(names if chosen else ())

        def stale(task: Task, hand_in: HandIn, others: list[str]) -> Iterator[Task]:
            if (name := task.assignment) not in checks:
                checks[name] = digest(course.fingerprint(name), secret, limits)
            contents = (part for f in task.files for part in (f.name, str(f.attempt), f.data))
            fingerprint = digest(checks[name], task.refusal, task.failure, *others, *contents)
            stored = self.store.load(self.store.result_path(task.student, name))
            if stored and stored.fingerprint == fingerprint and stored.status != "grader_error":
                self._finish(_with_facts(stored, hand_in), stored)
            else:
                self.pending[task] = _Pending(hand_in, fingerprint, others)
                yield task

        for hand_in in hand_ins:
            files, others, refusal, failure = [], [], "", hand_in.failure
            try:
                collector = hand_in.collect()
                files, others = collector.files, collector.others
            except Unreadable as problem:
                refusal = str(problem)
            except Exception as error:  # whatever it is, it concerns this student alone
                failure = f"The grader could not read this submission: {error}"
            answers = {n: answer_files(files, n, course.all_names, functions[n]) for n in names}
            strays = [] if any(answers.values()) else [*(f.name for f in files), *others][:5]
            for name in names:
                task = Task(
                    hand_in.student, name, relevant_files(files, answers[name]), refusal, failure
                )
                if answers[name]:
                    active.add(name)
                    yield from stale(task, hand_in, [])
                else:
                    empty_handed.append((task, hand_in, strays))
        for task, hand_in, strays in empty_handed:
            if task.assignment in active or not active:
                yield from stale(task, hand_in, strays)
            else:
                self.advance(1)

    def _accept(self, task: Task, result: Result) -> None:
        pending = self.pending.pop(task)
        stored = self.store.load(self.store.result_path(task.student, task.assignment))
        if (
            stored
            and stored.status == "graded"
            and (not task.files or result.status == "grader_error")
        ):
            # A download of other work, or a failure of ours, never takes an earlier mark away.
            warning = (
                ""
                if result.status == "missing"
                else f"This mark is from an earlier run. {result.message}"
            )
            self._finish(replace(stored, warning=warning), stored)
            return
        self.outcome.rerun += 1
        result.fingerprint = pending.fingerprint
        if result.status == "missing" and pending.others:
            result.notes = [f"Handed in: {', '.join(pending.others)}."]
        self._finish(_with_facts(result, pending.hand_in), stored)

    def _finish(self, result: Result, stored: Result | None) -> None:
        apply_policy(result, self.course.settings)
        if result != stored or not self.store.has_page(result):
            self.store.save(result)
        row = Row.of(result, self.store.page(result))
        self.outcome.rows.append(row)
        self.seen.add(self.store.result_path(result.student, result.assignment))
        if stored and (stored.status, stored.score) != (result.status, result.score):
            self.outcome.moved.append((row, stored.status, stored.score))
        self.advance(1)


def _with_facts(result: Result, hand_in: HandIn) -> Result:
    """A copy that holds what the platform says now about the graded file."""
    file = result.file or ""
    pieces = [p for p in hand_in.pieces if not p.name or f"{file}/".startswith(f"{p.name}/")]
    piece = pieces[0] if pieces else None
    return replace(
        result,
        name=hand_in.name,
        commit=hand_in.commit,
        committed_at=hand_in.committed_at,
        submitted_at=piece.submitted_at if piece else None,
        marked_late=piece.marked_late if piece else False,
        warning=piece.warning if piece else "",
    )
