"""The record of attempts on disk. Every other file in the output folder is derived from it."""

import glob
import json
import os
from collections import defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from grader.errors import GraderError
from grader.files import digest, write_atomically
from grader.instructor.course.settings import AssignmentSettings, Settings
from grader.instructor.marks.attempts import Ledger

FORMAT = 1
Place = tuple[str, str]  # the name of a student's folder, and an assignment
Stored = TypeVar("Stored")


class Damaged(Exception):
    """A file of the record is not as we wrote it."""


@dataclass
class CourseFacts:
    """What the record keeps about the course as a whole."""

    format: int = FORMAT
    has_settings: bool = False  # the marks followed a course.toml
    listed: dict[str, AssignmentSettings] = field(default_factory=dict)  # as it last had each
    graded_at: dict[str, datetime] = field(default_factory=dict)  # each one's last download
    # Moodle numbers a student anew in each assignment. Its worksheets tell who each number is.
    emails: dict[str, str] = field(default_factory=dict)

    def people_of(self, ledger: Ledger) -> tuple[str, ...]:
        """Whose it is, where its id does not say."""
        email = self.emails.get(ledger.student)
        return ledger.members or ((email,) if email else ())

    def completing(self, settings: Settings) -> Settings:
        """An assignment that has made way for others in course.toml keeps its settings."""
        return replace(settings, unlisted=dict(self.listed)) if settings.assignments else settings


def encode(value: object) -> bytes:
    # Not msgspec's encoder, which refuses the lone surrogates that a notebook's text can hold.
    def plain(item: Any) -> Any:
        return item.isoformat() if isinstance(item, datetime) else vars(item)

    return json.dumps(value, default=plain, ensure_ascii=False).encode("utf-8", "replace")


def decode(data: bytes, kind: type[Stored]) -> Stored:
    try:
        return msgspec.json.decode(data, type=kind)
    except (msgspec.MsgspecError, ValueError) as error:
        raise Damaged(str(error)) from None


def places_in(root: Path) -> dict[str, set[Place]]:
    """Of the files STUDENT/ASSIGNMENT.SUFFIX in a folder, by suffix."""
    found = defaultdict(set)
    for path in glob.glob("*/*.*", root_dir=root):
        folder, name = os.path.split(path)
        assignment, _, suffix = name.rpartition(".")
        found[suffix].add((folder, assignment))
    return found


class Record:
    def __init__(self, folder: Path, staging: Path) -> None:
        self.folder, self.staging = folder, staging

    def facts(self) -> CourseFacts | None:
        path = self.folder / "course.json"
        if not path.exists():
            return None
        data = path.read_bytes()
        if (found := decode(data, dict).get("format", FORMAT)) != FORMAT:
            raise GraderError(f"{path} has format {found}. Upgrade the grader to read it.")
        return decode(data, CourseFacts)

    def save_facts(self, facts: CourseFacts) -> None:
        # Git must not convert line ends here, since a file is known by the digest of its bytes.
        self._write(self.folder / ".gitattributes", b"* -text\n")
        self._write(self.folder / "course.json", encode(facts))

    def long_runs(self) -> set[str]:
        """The keys of the long runs that have passed. A damaged one just matches nothing."""
        path = self.folder / "long_runs.txt"
        return set(path.read_text("ascii", "ignore").split()) if path.is_file() else set()

    def save_long_runs(self, keys: set[str]) -> None:
        self._write(self.folder / "long_runs.txt", "\n".join([*sorted(keys), ""]).encode())

    def keep_file(self, data: bytes) -> str:
        name = digest(data)
        self._write(self._file_path(name), data)
        return name

    def file(self, name: str) -> bytes:
        path = self._file_path(name)
        if not path.is_file() or digest(data := path.read_bytes()) != name:
            raise Damaged(f"{path.relative_to(self.folder.parent)} is damaged or gone.")
        return data

    @cached_property
    def places(self) -> dict[str, set[Place]]:
        """As they were when first asked for, which a run does only once it holds the lock."""
        return places_in(self.folder / "attempts")

    def path(self, place: Place, suffix: str = "json") -> Path:
        """A ledger is `new` until it has a result, and is set aside once it is `damaged`."""
        return self.folder.joinpath("attempts", place[0], f"{place[1]}.{suffix}")

    def save(self, place: Place, suffix: str, ledger: Ledger) -> None:
        write_atomically(self.path(place, suffix), encode(ledger), staging=self.staging)

    def _file_path(self, name: str) -> Path:
        return self.folder.joinpath("files", name[:2], name)

    def _write(self, path: Path, data: bytes) -> None:
        """Only if it differs, which also repairs it."""
        if not path.is_file() or path.read_bytes() != data:
            write_atomically(path, data, staging=self.staging)
