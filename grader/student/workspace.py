"""A student's own files, and the public checks on them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from grader.drills import KIND_MODULE
from grader.drills import NAME as DRILL
from grader.errors import GraderError, Unreadable
from grader.limits import Limits
from grader.suite.shelf import open_shelf
from grader.text import squashed
from grader.worker.launching import Launcher
from grader.worker.portable import PortableLauncher

if TYPE_CHECKING:  # NumPy loads later, while the first worker is starting
    from grader.grading.grade import Graded
    from grader.submission.candidates import SubmittedFile
    from grader.suite.data import Case


class Workspace:
    def __init__(self, folder: Path, course: Path | None = None) -> None:
        if not folder.exists():
            raise GraderError(f"{folder} does not exist.")
        self.folder, self.course, self.shelf = folder, course, open_shelf(course, folder)
        # The top of the student's work, where hints are counted.
        self.home = folder if folder.is_dir() else folder.parent
        if self.shelf.home and folder.resolve().is_relative_to(self.shelf.home):
            self.home = self.shelf.home
        self._launchers: dict[Limits, PortableLauncher] = {}
        self.suite = cache(self.shelf.public)

    def __enter__(self) -> "Workspace":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for launcher in self._launchers.values():
            launcher.close()

    def launcher(self, name: str) -> Launcher:
        """With the assignment's own limits and libraries, as when it is marked."""
        limits = self.shelf.limits(name)
        return self._launchers.setdefault(limits, PortableLauncher(limits))

    def small_cases(self, name: str, exercise: str) -> list["Case"]:
        return next(e.cases for e in self.shelf.small(name).exercises if e.name == exercise)

    def elsewhere(self) -> dict[str, Path]:
        """The folders that a script must be told of, if it is run from the current one."""
        paths = {"folder": self.folder, "course": self.course}
        return {key: path.resolve() for key, path in paths.items() if path and path != Path()}

    def in_order(self, name: str | None) -> list[str]:
        """The one named assignment, or the whole course."""
        if self._is_practice(name):
            self.prepare_for_drill()
            self.practise()
        names = self.shelf.select([name] if name else None)
        launcher = self.launcher(names[0])
        launcher.prepare()  # a worker starts while the suites load
        launcher.prepare(self.suite(names[0]).worker_imports)
        return sorted(names, key=lambda name: self.suite(name).order)

    def _is_practice(self, name: str | None) -> bool:
        """Whether a drill is meant that the course does not list: by name, or as the only work."""
        if DRILL in self.shelf.all_names:
            return False
        if name:
            return squashed(Path(name).stem) == DRILL
        if self.shelf.home or not self.has_practice_drill:
            return False
        from grader.submission.candidates import assignment_of

        return not any(assignment_of(file.name, self.shelf.all_names) for file in self.files())

    @property
    def has_practice_drill(self) -> bool:
        path = self.folder if self.folder.is_file() else self.folder / f"{DRILL}.py"
        return path.name == f"{DRILL}.py" and path.is_file() and DRILL not in self.shelf.all_names

    def prepare_for_drill(self) -> None:
        """Start its worker, ahead of the imports that `practise` needs."""
        limits = self.shelf.limits(DRILL) if DRILL in self.shelf.all_names else Limits()
        self._launchers.setdefault(limits, PortableLauncher(limits)).prepare([KIND_MODULE])

    def practise(self) -> None:
        """From now on, check drills of any level, and nothing else."""
        from grader.student.practice import PracticeShelf

        self.shelf = PracticeShelf(self.shelf)
        self.suite = cache(self.shelf.public)

    def files(self) -> list["SubmittedFile"]:
        from grader.student.own_work import collect_own_work

        try:
            return collect_own_work(self.folder)
        except Unreadable as problem:
            raise GraderError(f"{self.folder} cannot be checked. {problem}") from None

    def no_work(self, name: str) -> GraderError:
        from grader.student.own_work import is_course

        if self.suite(name).setter:
            return GraderError(f"There is no {name}.py yet. To get one, run: grader drill")
        if is_course(self.folder):
            return GraderError(
                "This folder is the course itself, and holds no work of yours. To take the "
                "course, run: grader start my-work"
            )
        return GraderError(
            f"There is no {name}.py or {name}.ipynb in {self.folder.resolve()}. "
            "Run this where your work is, or name that folder with --dir."
        )

    def check(
        self, name: str, files: Sequence["SubmittedFile"] | None = None, hidden: bool = False
    ) -> "Graded":
        from grader.grading.grade import grade
        from grader.shares import with_shares

        if self._is_practice(name):
            self.practise()
        if hidden and not self.shelf.is_for_study:
            raise GraderError(
                "The hidden checks run only in a folder for self-study, which `grader start` "
                "makes. In a class, your instructor runs them."
            )
        files = self.files() if files is None else files
        suites = [self.suite(name)]
        graded = grade(suites, files, self.shelf.all_names, self.launcher(name))
        # A hidden suite can take a while to build, so not for work that has not been started.
        if hidden and graded.judgement.worked and (practice := self.shelf.practice(name)):
            graded = grade([*suites, practice], files, self.shelf.all_names, self.launcher(name))
        if graded.judgement.problem:
            from grader.student.practice import note_check

            note_check(self.home, graded)
        return replace(graded, judgement=with_shares(graded.judgement, self.shelf.shares(name)))

    def check_present(self, name: str) -> "Graded":
        """Like `check`, where nothing can be done without a readable file."""
        graded = self.check(name)
        if graded.judgement.status == "missing":
            raise self.no_work(name)
        if graded.judgement.status != "graded":
            raise GraderError(f"In {self.folder.resolve()}: {graded.judgement.message}")
        return graded
