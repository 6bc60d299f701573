"""The output folder of `grader grade`."""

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

    def save_reports(self, rows: list[Row]) -> None:
        self._write(self.folder / "grades.csv", grades_csv(rows))
        self._write(self.folder / "index.html", class_page(rows))

    def _write(self, path: Path, text: str) -> None:
        write_atomically(path, text, staging=self.staging)
