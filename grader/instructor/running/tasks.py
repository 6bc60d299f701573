"""One student's work on one assignment, and how any process grades it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from grader.errors import GraderError
from grader.files import engine_digest
from grader.limits import Limits
from grader.results import Judgement
from grader.submission.candidates import SubmittedFile
from grader.worker.launching import Launcher, WorkerFailure

if TYPE_CHECKING:  # a regrade in which nothing changed never loads NumPy
    from grader.suite.data import Suite


@dataclass(eq=False)
class Task:
    student: str
    assignment: str
    files: list[SubmittedFile]
    refusal: str = ""  # why the files cannot be read
    failure: str = ""  # why we could not get or grade them
    limits: Limits | None = None  # the assignment's own, in place of the run's
    passed_runs: frozenset[str] = frozenset()  # the keys of long runs that need no repeating
    is_provisional: bool = False  # every long run is to be taken as passed


@dataclass(frozen=True)
class RunSetup:
    """What every process in a run must agree on."""

    assignments: tuple[str, ...]
    limits: Limits
    trusted: bool
    private: tuple[Path, ...]
    engine: str
    sandbox: str = "auto"

    def launcher(self) -> Launcher:
        from grader.instructor.parallel import kept_launcher
        from grader.instructor.sandbox.isolation import isolated_launcher
        from grader.worker.portable import PortableLauncher

        if self.engine != engine_digest():
            raise GraderError("A machine in this run has another version of the grader.")
        for library in self.limits.libraries:
            if not find_spec(library.partition(".")[0]):
                message = f"course.toml lists the library {library}, which is not installed."
                raise GraderError(message)
        if self.trusted:
            return kept_launcher(PortableLauncher, self.limits)
        return kept_launcher(isolated_launcher, self.limits, self.private, self.sandbox)


# It yields in any order, and takes tasks only as there is room for them.
Runner = Callable[[Iterable[Task]], Iterator[tuple[Task, list[Judgement]]]]


def judge_task(task: Task, suites: Sequence["Suite"], setup: RunSetup) -> list[Judgement]:
    """A judgement for each different answer among the task's files."""
    from grader.grading.grade import Graded, grade, judge_each_answer, ungraded
    from grader.grading.long_runs import LongRuns
    from grader.instructor.copies.reading import with_traits

    setup = replace(setup, limits=task.limits or setup.limits)
    launcher = setup.launcher()  # with no isolation, the run stops here
    if task.refusal:
        return [ungraded(suites[0], "unreadable", task.refusal)]
    if task.failure:
        return [ungraded(suites[0], "grader_error", task.failure)]

    def try_twice(files: Sequence[SubmittedFile]) -> Graded:
        for _ in range(2):
            try:
                long_runs = LongRuns(task.passed_runs, task.is_provisional)
                graded = grade(suites, files, setup.assignments, launcher, long_runs)
                return with_traits(graded, suites[0])
            except (GraderError, WorkerFailure) as error:
                problem = f"The grader could not run this: {error}"
            except Exception as error:  # its text could quote a hidden case
                problem = f"The grader failed on this submission ({type(error).__name__})."
        return Graded(ungraded(suites[0], "grader_error", problem))

    return judge_each_answer(task.files, try_twice)
