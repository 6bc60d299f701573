"""Where a course keeps its files."""

import ast
import json
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from grader.drills import BACKWARD
from grader.drills import NAME as DRILL
from grader.errors import GraderError
from grader.files import PACKAGE, cache_folder, decode, digest, engine_digest, write_atomically
from grader.instructor.course.handout import without_answers
from grader.instructor.course.settings import Settings
from grader.instructor.course.solution import read_solution, written_functions
from grader.text import known_name

if TYPE_CHECKING:
    from grader.instructor.course.page import Page

# A wheel carries the course inside the package; a checkout has it beside the package.
BUILT_IN = PACKAGE / "_course" if (PACKAGE / "_course").is_dir() else PACKAGE.parent
SHORTEST_SECRET = 16


@dataclass(frozen=True)
class Course:
    root: Path  # holds assignments/ and solutions/
    home: Path  # holds course.toml and the secret
    given_settings: Settings | None = field(default=None, compare=False)  # in place of course.toml

    @classmethod
    def open(cls, folder: Path | None, beside: Path | None = None) -> "Course":
        """The course in a folder (by default this one), else the built-in one.

        `beside` is what students handed in. A course is never picked up from inside it unasked.
        """
        home = (folder or Path.cwd()).resolve()
        planted = [name for name in ("assignments", "course.toml") if (home / name).exists()]
        if planted and not folder and beside and home.is_relative_to(beside.resolve()):
            raise GraderError(
                f"{home / planted[0]} lies among the submissions, so a student may have written "
                "it. Run this from another folder or, if it is yours, pass --course ."
            )
        course = cls.at(home)
        if folder and course.root != home and not (home / "course.toml").is_file():
            raise GraderError(f"{folder} holds no course. Make one with: grader init {folder}")
        return course

    @classmethod
    def at(cls, home: Path) -> "Course":
        return cls(home if any(home.glob("assignments/*/spec.py")) else BUILT_IN, home)

    @cached_property
    def authored(self) -> tuple[str, ...]:
        """The assignments that have a spec, a solution and a handout."""
        return tuple(sorted(path.parent.name for path in self.root.glob("assignments/*/spec.py")))

    @cached_property
    def all_names(self) -> tuple[str, ...]:
        """With the drill, if course.toml lists it."""
        return (*self.authored, DRILL) if self.drill_level(DRILL) else self.authored

    def drill_level(self, name: str) -> int | None:
        """None for any assignment but the drill."""
        return None if name in self.authored else self.settings.assignment(name).level

    @cached_property
    def settings(self) -> Settings:
        if self.given_settings or not (path := self.home / "course.toml").is_file():
            return self.given_settings or Settings()
        from grader.instructor.course.settings_file import read_settings  # slow to import

        return read_settings(path, self.authored)

    def select(self, names: Iterable[str] | None) -> list[str]:
        """The named assignments, else those of course.toml, else all."""
        default = self.settings.assignments or self.authored
        names = list(names or default)
        if DRILL in names and DRILL not in self.all_names:
            raise GraderError(
                f"course.toml lists no {DRILL}. Add the lines [assignments.{DRILL}] and level = N."
            )
        return list(dict.fromkeys(known_name(name, self.all_names) for name in names))

    def select_authored(self, names: Iterable[str] | None) -> list[str]:
        """Like `select`, for a command that needs each one's solution."""
        chosen = [name for name in self.select(names) if name in self.authored]
        if not chosen:
            raise GraderError(f"This needs an assignment with a solution, and a {DRILL} has none.")
        return chosen

    def folder(self, name: str) -> Path:
        return self.root / "assignments" / name

    def solution_path(self, name: str) -> Path:
        return self.root / "solutions" / f"{name}.py"

    def solution(self, name: str) -> str:
        return read_solution(self.solution_path(name))

    def handout(self, name: str) -> "Page":
        return self._page(self.folder(name) / "handout.md")

    def walkthrough(self, name: str) -> "Page | None":
        path = self.folder(name) / "walkthrough.md"
        return self._page(path) if path.is_file() else None

    def _page(self, path: Path) -> "Page":
        """As students get it."""
        from grader.instructor.course.page import Page

        return Page(without_answers(self.read(path), path), path, self.root)

    def functions(self, name: str) -> list[str]:
        if self.drill_level(name):
            return [BACKWARD]
        try:
            return written_functions(self.solution(name))
        except SyntaxError as error:
            place = f"{self.solution_path(name)}, line {error.lineno}"
            raise GraderError(f"{place}: {error.msg}.") from error

    def private_paths(self) -> tuple[Path, ...]:
        """What no worker may be able to read."""
        files = [*self.root.glob("solutions/*.py"), *self.root.glob("assignments/*/spec.py")]
        return (*files, self.secret_path, self.home / "course.toml", cache_folder())

    def read(self, path: Path) -> str:
        if not path.is_file():
            raise GraderError(f"{path} is missing.")
        return decode(path.read_bytes())

    def fingerprint(self, name: str) -> str:
        """Of everything but the secret that an assignment's checks are made from."""
        if level := self.drill_level(name):
            return digest(name, engine_digest(), str(level))
        conventions = repr(self.settings.assignment(name).conventions)
        parts: list[str | bytes] = [name, engine_digest(), conventions]
        for path in sorted(self._sources(name)):
            parts += [path.relative_to(self.root).as_posix(), path.read_bytes()]
        return digest(*parts)

    def _sources(self, name: str) -> set[Path]:
        """The files of the assignment, of those that it draws on, and of the folders they share."""
        names = [name]
        for drawn_on in names:  # it grows meanwhile
            names += [other for other in self._drawn_on_by(drawn_on) if other not in names]
        shared = [p for p in self.root.glob("assignments/*") if p.name not in self.authored]
        paths = {*shared, *map(self.solution_path, names)}
        for top in (*shared, *map(self.folder, names)):
            for folder, _, files in os.walk(top, followlinks=True):
                paths.update(Path(folder, file) for file in files)
        return {path for path in paths if path.is_file() and path.parent.name != "__pycache__"}

    def _drawn_on_by(self, name: str) -> list[str]:
        """Kept in the cache until the spec changes, since parsing would slow every `check`."""
        path = self.folder(name) / "spec.py"
        note, spec = cache_folder() / f"{digest(str(path))}.json", path.read_bytes()
        key = digest(engine_digest(), spec, *self.authored)
        with suppress(OSError, ValueError, KeyError):
            return list(json.loads(note.read_bytes())[key])
        names = sorted(set(_mentioned(spec, self.authored)).intersection(self.authored))
        write_atomically(note, json.dumps({key: names}))
        return names

    @property
    def secret_path(self) -> Path:
        return self.home / ".grader" / "secret"

    def secret(self) -> str:
        """GRADER_SECRET, else the course's secret file, which is made on first use."""
        secret = os.environ.get("GRADER_SECRET", "").strip()
        if not secret:
            if not self.secret_path.exists():
                self._create_secret()
            if os.name == "posix" and self.secret_path.stat().st_mode & 0o077:
                raise GraderError(f"Others can read the secret. Run: chmod 600 {self.secret_path}")
            secret = self.read(self.secret_path).strip()
        if len(secret) < SHORTEST_SECRET:
            raise GraderError(
                f"The course secret has fewer than {SHORTEST_SECRET} characters, so it could be "
                "guessed. Set GRADER_SECRET to a long random text, or unset it to use a file."
            )
        return secret

    def _create_secret(self) -> None:
        from filelock import FileLock

        folder = self.secret_path.parent
        folder.mkdir(mode=0o700, exist_ok=True)
        with FileLock(folder / "lock"):  # two first runs must not make two secrets
            if not self.secret_path.exists():
                write_atomically(folder / ".gitignore", "*\n")
                write_atomically(self.secret_path, secrets.token_hex(32) + "\n", mode=0o600)


def _mentioned(spec: bytes, assignments: Iterable[str]) -> Iterator[str]:
    """The names in a spec's strings and paths. One that it works out for load_spec could be any."""
    with suppress(SyntaxError, ValueError):  # loading the spec will report it
        for node in ast.walk(ast.parse(spec)):
            match node:
                case ast.Constant(str(text)):
                    yield from (part.removesuffix(".py") for part in text.split("/"))
                case ast.Call(args=[_, ast.Constant()]):
                    pass
                case ast.Call(ast.Name("load_spec") | ast.Attribute(attr="load_spec")):
                    yield from assignments
