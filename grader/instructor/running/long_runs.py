"""A class's long training runs, which take far longer than all its other checks together.

Each task is first graded as if its long runs had passed. That judgement stands once they are all
known to have. The others wait, and one task for each different run is then graded in full.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from grader.instructor.course.catalog import Course
from grader.instructor.marks.record import Record
from grader.instructor.running.forecast import Forecast
from grader.instructor.running.tasks import Runner, Task
from grader.results import Judgement
from grader.student.console import say
from grader.submission.candidates import SubmittedFile

MOST_WAITING = 400  # tasks; each keeps its student's ledgers in memory
REPORT_SECONDS = 30
Judged = Iterator[tuple[Task, list[Judgement]]]


@dataclass(eq=False)
class Waiting:
    task: Task
    provisional: list[Judgement]
    needs: frozenset[str]  # the keys of the runs that it takes as passed
    files: dict[str, str]  # by their digests in the record, since they would fill the memory


class LongRunsLast:
    """A runner, made from another. `report` writes the class's reports as they stand."""

    def __init__(
        self,
        runner: Runner,
        course: Course,
        record: Record,
        processes: int | None,
        report: Callable[[], None],
    ) -> None:
        self.runner, self.course, self.record = runner, course, record
        self.processes, self.report = processes, report
        self.passed = record.long_runs()
        self.waiting: list[Waiting] = []

    def __call__(self, tasks: Iterable[Task]) -> Judged:
        upcoming = iter(tasks)
        first = next(upcoming, None)
        while first:
            for task, judgements in self.runner(self._while_room(chain([first], upcoming))):
                if (needs := _long_runs(judgements)) <= self.passed:
                    yield task, judgements
                else:
                    files = {file.name: self.record.keep_file(file.data) for file in task.files}
                    self.waiting.append(Waiting(task, judgements, needs, files))
                    task.files = []
            if self.waiting:
                one_of_each = {each.needs - self.passed: each for each in reversed(self.waiting)}
                yield from self._in_full([*one_of_each.values()][::-1])
            if self.waiting:  # the same code has failed, but each gets a run of its own
                yield from self._in_full(self.waiting)
            first = next(upcoming, None)

    def _while_room(self, tasks: Iterator[Task]) -> Iterator[Task]:
        while len(self.waiting) < MOST_WAITING and (task := next(tasks, None)):
            task.is_provisional = True
            yield task

    def _in_full(self, chosen: list[Waiting]) -> Judged:
        self.waiting = [each for each in self.waiting if each not in chosen]
        forecast = Forecast(self.course, [each.task.assignment for each in chosen], self.processes)
        say(forecast.at_first())
        self.report()
        reported = time.monotonic()
        for done, (task, judgements) in enumerate(self.runner(map(self._restored, chosen)), 1):
            task.files = []
            self.passed |= _long_runs(judgements)
            self.record.save_long_runs(self.passed)
            yield task, judgements
            settled = [each for each in self.waiting if each.needs <= self.passed]
            self.waiting = [each for each in self.waiting if each not in settled]
            yield from ((each.task, each.provisional) for each in settled)
            if done < len(chosen) and (now := time.monotonic()) - reported > REPORT_SECONDS:
                say(forecast.after(done))
                self.report()
                reported = now

    def _restored(self, waiting: Waiting) -> Task:
        task = waiting.task
        task.files = [SubmittedFile(n, self.record.file(kept)) for n, kept in waiting.files.items()]
        task.is_provisional, task.passed_runs = False, waiting.needs & self.passed
        return task


def _long_runs(judgements: list[Judgement]) -> frozenset[str]:
    return frozenset(key for judgement in judgements for key in judgement.long_runs)
