"""A learner's work in a browser: files that the page keeps, and hands over with each request."""

import shutil
from collections.abc import Callable
from pathlib import Path

from grader.files import write_atomically
from grader.limits import Limits
from grader.student.corrections import changed_names
from grader.student.drill_files import SPARE
from grader.student.practice import STATE
from grader.student.workspace import Workspace
from grader.submission.candidates import SubmittedFile
from grader.suite.data import Suite
from grader.suite.shelf import Shelf
from grader.worker.launching import Launcher

HOME = Path("/work")
PRACTICE = SPARE.removesuffix(".py")  # what the page calls the drills that nobody marks


def hold(files: dict[str, str]) -> None:
    """These files, and no others."""
    shutil.rmtree(HOME, ignore_errors=True)
    (HOME / STATE).mkdir(parents=True)
    for path, text in files.items():
        write_atomically(HOME / path, text)


def changed_notes(held: dict[str, str]) -> dict[str, str | None]:
    """What the checker has noted since, such as hints given, for the page to keep or to drop."""
    notes = filter(Path.is_file, (HOME / STATE).iterdir())
    now = {f"{STATE}/{path.name}": path.read_text("utf-8") for path in notes}
    paths = (path for path in held | now if path.startswith(f"{STATE}/"))
    return {path: now.get(path) for path in paths if now.get(path) != held.get(path)}


class _Shelf(Shelf):
    """A site is built afresh each time, so only the browser knows what a learner began with."""

    def corrected(self, suite: Suite) -> list[str]:
        first = HOME / STATE / f"stub-{suite.name}"
        return changed_names(first.read_text("utf-8"), suite.given) if first.is_file() else []


class BrowserWorkspace(Workspace):
    def __init__(self, launcher_for: Callable[[Limits], Launcher]) -> None:
        HOME.mkdir(exist_ok=True)
        super().__init__(HOME)
        self.shelf, self.launcher_for = _Shelf(), launcher_for

    def launcher(self, name: str) -> Launcher:
        return self.launcher_for(self.shelf.limits(name))

    def files(self) -> list[SubmittedFile]:
        """A drill for practice and the course's work know nothing of each other."""
        paths = (p for p in HOME.glob("*.py") if (p.name == SPARE) == self.shelf.is_for_practice)
        return [SubmittedFile(path.name, path.read_bytes()) for path in sorted(paths)]
