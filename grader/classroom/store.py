"""The output folder of `grader grade`."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from grader.errors import GraderError
from grader.files import digest, write_atomically
from grader.reports.class_report import Row, class_page, grades_csv
from grader.reports.html import feedback_page
from grader.results import Result

UNSAFE = re.compile(r'[\x00-\x1f/\\:*?"<>|%]|^\.|[. ]$')


def folder_name(student: str) -> str:
    """The id itself, with %XX for whatever a file system would refuse or act on."""
    name = UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", student)
    return name if len(name.encode(errors="replace")) <= 200 else f"{name[:40]}%{digest(student)}"


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.staging = folder / ".partial"

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(self.folder / ".lock")
        try:
            lock.acquire(timeout=2)  # a run that was just killed may need a moment to let go
        except Timeout:
            raise GraderError(
                f"Another run is writing to {self.folder}. Wait for it to end."
            ) from None
        try:
            self.staging.mkdir(exist_ok=True)
            yield
        finally:
            shutil.rmtree(self.staging, ignore_errors=True)
            lock.release()

    def course_home(self) -> Path | None:
        """The folder of the course.toml that these results follow, whether or not it has one."""
        if not (marker := self.folder / ".course").is_file():
            return None
        return (self.folder / marker.read_text("utf-8").rstrip("\n")).resolve()

    def claim_for(self, home: Path) -> None:
        """A run from the wrong folder would drop every deadline and override."""
        earlier = self.course_home() or home
        if (earlier / "course.toml").is_file() and not (home / "course.toml").is_file():
            raise GraderError(
                f"The results in {self.folder} follow {earlier / 'course.toml'}, and this folder "
                f"has none. Add: --course {earlier}"
            )
        folder = self.folder.resolve()  # a relative path holds when both folders move together
        path = os.path.relpath(home, folder) if home.drive == folder.drive else home
        self._write(folder / ".course", f"{path}\n")

    def result_path(self, student: str, assignment: str) -> Path:
        return self.folder.joinpath("results", folder_name(student), f"{assignment}.json")

    def page(self, result: Result) -> str:
        return f"feedback/{folder_name(result.student)}/{result.assignment}.html"

    def paths(self) -> list[Path]:
        return sorted(self.folder.glob("results/*/*.json"))

    def load(self, path: Path) -> Result | None:
        try:
            return Result.from_json(path.read_bytes())
        except (FileNotFoundError, ValueError, KeyError, TypeError):  # it is graded again
            return None

    def has_page(self, result: Result) -> bool:
        return (self.folder / self.page(result)).exists()

    def save(self, result: Result) -> None:
        # The result goes last: once it is there, the next run takes the page for done too.
        self._write(self.folder / self.page(result), feedback_page(result))
        self._write(self.result_path(result.student, result.assignment), result.to_json())

    def remove(self, result: Result) -> None:
        (self.folder / self.page(result)).unlink(missing_ok=True)
        self.result_path(result.student, result.assignment).unlink()

    def save_reports(self, rows: list[Row], left_out: list[str]) -> None:
        self._write(self.folder / "grades.csv", grades_csv(rows))
        self._write(self.folder / "index.html", class_page(rows, left_out))

    def _write(self, path: Path, text: str) -> None:
        write_atomically(path, text, staging=self.staging)
