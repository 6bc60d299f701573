"""Chooses the file to grade, when a student has handed in several that could be it."""

import ast
from collections.abc import Sequence
from dataclasses import field

from grader import limits
from grader.errors import Unreadable
from grader.records import dataclass
from grader.submission.candidates import SubmittedFile
from grader.submission.cells import read_cells
from grader.submission.document import Document


class Ambiguous(Exception):
    """Several different answers, and nothing to say which one counts."""

    def __init__(self, names: list[str]) -> None:
        super().__init__(
            f"{' and '.join(names)} hold different answers. Keep one, and remove or rename the "
            "rest."
        )
        self.names = names


class Preferred(SubmittedFile):
    """Of different answers, the one to grade. The others stay, since it may import them."""


@dataclass
class Choice:
    document: Document
    notes: list[str] = field(default_factory=list)  # for the student
    doubt: str = ""  # for the instructor


def choose(
    files: Sequence[SubmittedFile], module: str, functions: Sequence[str], given: str, stub: str
) -> Choice:
    if len(files) > limits.CANDIDATES:
        raise Unreadable(f"More than {limits.CANDIDATES} files are named after this assignment.")
    files = [file for file in files if isinstance(file, Preferred)] or files
    readable: list[Document] = []
    problems: list[Unreadable] = []
    for file in sorted(files, key=lambda file: (file.name.count("/"), file.name)):
        try:
            cells = read_cells(file.name, file.data)
            readable.append(Document(file.name, module, cells, given, stub))
        except Unreadable as problem:
            problems.append(problem)

    worked = [document for document in readable if _worked(document, functions)]
    if problems and not worked:
        raise problems[0]  # the work may well be in the file that cannot be read
    if not worked:
        # The functions may come from elsewhere, by a star import or %run.
        document = min(readable, key=lambda one: sum(s.is_stub for s in one.statements))
        if any(map(document.definition, [*functions, "*"])):
            return Choice(document)
        return Choice(document, doubt=f"{document.name} has none of this assignment's functions.")
    if len(worked) == 1 and not problems:  # any other file is as it was handed out
        return Choice(worked[0])
    document, *others = _furthest(worked, functions)
    if others:
        raise Ambiguous([rival.name for rival in (document, *others)])
    rest = ", ".join(file.name for file in files if file.name != document.name)
    return Choice(document, [f"{document.name} was graded, and not {rest or 'its copy'}."])


def _furthest(worked: list[Document], functions: Sequence[str]) -> list[Document]:
    """A file that holds all of another's answers, and more, is the later state of the same work."""
    if len(worked) == 1:
        return worked
    answers = [_answers(document, functions).items() for document in worked]
    return [
        document
        for position, (document, own) in enumerate(zip(worked, answers, strict=True))
        if own not in answers[:position] and not any(own < other for other in answers)
    ]


def _worked(document: Document, functions: Sequence[str]) -> list[str]:
    definitions = {name: document.definition(name) for name in functions}
    return [
        name
        for name, statement in definitions.items()
        if statement and not statement.is_stub and not _imports_another_copy(statement.node, name)
    ]


def _imports_another_copy(node: ast.stmt | None, name: str) -> bool:
    return isinstance(node, ast.ImportFrom) and node.names[0].name == name


def _answers(document: Document, functions: Sequence[str]) -> dict[str, frozenset[str]]:
    return {
        name: frozenset(statement.structure for statement in document.needed_by([name]))
        for name in _worked(document, functions)
    }
