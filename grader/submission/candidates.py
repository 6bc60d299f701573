"""Which of a student's files could be the answer to an assignment, judged by name."""

import re
from collections.abc import Sequence
from functools import lru_cache

from grader.records import dataclass
from grader.text import squashed

CODE_FILE = re.compile(r"(.*?)((?:\.(?:py|ipynb)){1,2})(?:\.txt|\.json)?$", re.IGNORECASE)
UUID = r"-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"  # Canvas adds one to a name that is taken
COPY_MARKS = re.compile(
    rf"^copy of |({UUID}| ?\(\d+\)|[-_ ]{{1,3}}(copy ?\d*|\d+)){{1,3}}$", re.IGNORECASE
)
# One for each word: a pattern that starts with a choice is many times slower on a large notebook.
DEFINITIONS = [re.compile(word + rb" +([\w\x80-\xff]{1,200}) *[(:]") for word in (b"def", b"class")]
# What follows these may name a module, in a script or in a notebook's JSON.
IMPORTED = re.compile(
    rb"(?:from|import|run|import_module|__import__|run_module|run_line_magic)"
    rb"(?=[ .(])([-\w., (/'\"\\\r\n]{1,200})"
)


@dataclass(frozen=True)
class SubmittedFile:
    name: str  # relative to the student's folder, with forward slashes
    data: bytes


def stem(path: str) -> str:
    match = CODE_FILE.match(path.rpartition("/")[2])
    return match[1] if match else ""


@lru_cache(maxsize=4096)
def assignment_of(path: str, assignments: tuple[str, ...]) -> str | None:
    """The assignment that a file is named after: `MyTask (1).ipynb`, `hw2_my_task.py`."""
    name = re.sub(UUID, "", stem(path))
    words = re.findall(r"[^\W\d_]+|\d+", name.lower())[-30:]
    if not words or words[0] == "test" or words[-1] in ("test", "tests", "checkpoint"):
        return None
    runs = {"".join(words[i:j]) for i in range(len(words)) for j in range(i + 1, len(words) + 1)}
    matches = [assignment for assignment in assignments if squashed(assignment) in runs]
    # A student may share a name with an assignment, and puts their own name first.
    position = "".join(words).rfind
    return max(matches, key=lambda a: (position(squashed(a)) + len(a), len(a)), default=None)


def is_named(path: str, module: str) -> bool:
    """Whether a file has this very name, apart from case and the marks that copying adds."""
    return squashed(module) in _spellings(path)


def _spellings(path: str) -> set[str]:
    folder, _, _ = path.rpartition("/")
    name = folder.rpartition("/")[2] if stem(path) == "__init__" else stem(path)
    return {squashed(name), squashed(COPY_MARKS.sub("", name))}


def files_for_module(files: Sequence[SubmittedFile], module: str) -> list[SubmittedFile]:
    return [file for file in files if is_named(file.name, module.rpartition(".")[2])]


def answer_files(
    files: Sequence[SubmittedFile],
    name: str,
    assignments: tuple[str, ...],
    functions: Sequence[str],
) -> list[SubmittedFile]:
    """The files named after an assignment, or those such as `Untitled.ipynb` that answer it."""
    named = [file for file in files if assignment_of(file.name, assignments) == name]
    if any(_share_defined(file, functions) for file in named):
        return named
    # More than half, since a helper for one assignment may share a name with another's exercise.
    unnamed = [
        file
        for file in files
        if stem(file.name)
        and not is_named(file.name, assignment_of(file.name, assignments) or "")
        and _share_defined(file, functions) > 0.5
    ]
    return [file for file in named if is_named(file.name, name)] or unnamed or named


def _share_defined(file: SubmittedFile, functions: Sequence[str]) -> float:
    """Not parsed: that would let one student's files hold up the class, and miss a damaged one."""
    defined = names_defined_in(_searchable(file))
    return sum(function.encode() in defined for function in functions) / len(functions)


def names_defined_in(text: bytes) -> set[bytes]:
    return {name for pattern in DEFINITIONS for name in pattern.findall(text)}


def relevant_files(
    files: Sequence[SubmittedFile], answers: Sequence[SubmittedFile]
) -> list[SubmittedFile]:
    """The answers and every file that they might import or open: all that a mark can depend on."""
    chosen, pending = list(answers), list(answers)
    rest = [file for file in files if not any(file is answer for answer in answers)]
    while pending and rest:
        text = _searchable(pending.pop())
        clauses = b" ".join(IMPORTED.findall(text)).replace(b"\\n", b" ")
        words = {squashed(word) for word in re.findall(r"\w+", clauses.decode())}
        reached = [file for file in rest if _is_reached(file.name, words, text)]
        rest = [file for file in rest if not any(file is other for other in reached)]
        chosen += reached
        pending += [file for file in reached if stem(file.name)]
    return chosen


def _is_reached(path: str, imported: set[str], text: bytes) -> bool:
    if stem(path) and (_spellings(path) & imported or not stem(path).isascii()):
        return True
    name = path.rpartition("/")[2].encode(errors="replace")
    return name in text and bool(re.search(re.escape(name) + rb"""\\?['"]""", text))


def _searchable(file: SubmittedFile) -> bytes:
    return file.data.replace(b"\0", b"")  # in UTF-16, every other byte of Python code is 0
