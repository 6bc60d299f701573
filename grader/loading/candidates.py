"""Which of a student's files could be the answer to an assignment, judged by name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

CODE_FILE = re.compile(r"(.*?)((?:\.(?:py|ipynb))+)(?:\.txt|\.json)?$", re.IGNORECASE)
COPY_MARKS = re.compile(r"^copy of |(\s*\(\d+\)|[-_ ]+(copy)?\s*\d+|[-_ ]+copy)+$", re.IGNORECASE)


@dataclass(frozen=True)
class SubmittedFile:
    name: str  # relative to the student's folder, with forward slashes
    data: bytes
    attempt: int = 0  # where the platform orders attempts, the highest is the newest


def stem(path: str) -> str:
    match = CODE_FILE.match(path.rpartition("/")[2])
    return match[1] if match else ""


def _squashed(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


@lru_cache(maxsize=4096)
def assignment_of(path: str, assignments: tuple[str, ...]) -> str | None:
    """The assignment that a file is named after: `MyTask (1).ipynb`, `hw2_my_task.py`."""
    name = stem(path)
    words = re.findall(r"[^\W\d_]+|\d+", name.lower())
    if not words or words[0] == "test" or words[-1] in ("test", "tests", "checkpoint"):
        return None
    runs = {"".join(words[i:j]) for i in range(len(words)) for j in range(i + 1, len(words) + 1)}
    matches = [assignment for assignment in assignments if _squashed(assignment) in runs]
    # A student may share a name with an assignment, and puts their own name first.
    position = "".join(words).rfind
    return max(matches, key=lambda a: (position(_squashed(a)) + len(a), len(a)), default=None)


def is_named(path: str, module: str) -> bool:
    """Whether a file has this very name, apart from case and the marks that copying adds."""
    name = stem(path)
    return _squashed(module) in (_squashed(name), _squashed(COPY_MARKS.sub("", name)))


def files_for_module(files: Sequence[SubmittedFile], module: str) -> list[SubmittedFile]:
    return [file for file in files if is_named(file.name, module.rpartition(".")[2])]


def answer_files(
    files: Sequence[SubmittedFile],
    name: str,
    assignments: tuple[str, ...],
    functions: Sequence[str],
) -> list[SubmittedFile]:
    """The files named after an assignment, and those such as `Untitled.ipynb` that answer it."""
    named = [file for file in files if assignment_of(file.name, assignments) == name]
    if named:
        return named
    # More than half, since a helper for one assignment may share a name with another's exercise.
    headers = [f"def {function}(".encode() for function in functions]
    return [
        file
        for file in files
        if assignment_of(file.name, assignments) is None
        and 2 * sum(header in file.data for header in headers) > len(headers)
    ]
