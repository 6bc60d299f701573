"""The code that one exercise needs, gathered from a student's file and those that it imports."""

import ast
import marshal
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from grader import limits
from grader.errors import Unreadable
from grader.loading.document import Document
from grader.loading.names import Import
from grader.loading.statements import Statement
from grader.results import Location

LIBRARIES = {"numpy", "torch", *sys.stdlib_module_names}  # never one of the student's own files


@dataclass
class Program:
    main: str
    documents: dict[str, Document]
    statements: dict[str, list[Statement]]

    def __iter__(self) -> Iterator[Statement]:
        for statements in self.statements.values():
            yield from statements

    def marshalled(self) -> bytes:
        code = {
            module: [statement.code for statement in statements if statement.code]
            for module, statements in self.statements.items()
        }
        return marshal.dumps(code)

    def locate(self, filename: str, line: int) -> Location | None:
        places = (document.locate(filename, line) for document in self.documents.values())
        return next(filter(None, places), None)

    def unchanged_given(self) -> list[str]:
        """The stub's NumPy functions that this program uses just as they were given."""
        given = {
            statement.node.name: _without_docstring(statement.node)
            for statement in self.documents[self.main].given
            if isinstance(statement.node, ast.FunctionDef)
        }
        return [
            node.name
            for node in (statement.node for statement in self.statements[self.main])
            if isinstance(node, ast.FunctionDef)
            and given.get(node.name) == _without_docstring(node)
        ]


def _without_docstring(node: ast.FunctionDef) -> list[str]:
    return [ast.dump(line) for line in node.body[ast.get_docstring(node) is not None :]]


def gather(
    main: str, document: Document, function: str, find: Callable[[str], Document | None]
) -> Program:
    """`find` opens another of the student's files by its module name."""
    program = Program(main, {main: document}, {})
    wanted: dict[str, set[str]] = {main: {function}}
    pending = [main]
    while pending:
        module = pending.pop()
        statements = program.statements[module] = program.documents[module].needed_by(
            wanted[module]
        )
        imports = {
            (e.module, e.name): e for statement in statements for e in statement.names.imports
        }
        for entry in imports.values():
            if entry.module.partition(".")[0] in LIBRARIES:
                continue
            other, whole = entry.module, entry.name is None
            if not (found := find(other)) and entry.name:  # from package import module
                found, whole = find(other := entry.target), True
            if not found:
                continue
            program.documents.setdefault(other, found)
            if len(program.documents) > limits.OWN_MODULES:
                raise Unreadable(f"The answer imports more than {limits.OWN_MODULES} own files.")
            names = _taken(entry, whole, statements)
            if other not in wanted or names - wanted[other]:
                wanted.setdefault(other, set()).update(names)
                pending += [other] * (other not in pending)
    return program


def _taken(entry: Import, whole: bool, statements: list[Statement]) -> set[str]:
    """The names that these statements may take from an imported module."""
    if whole:
        return set().union(*(statement.names.attributes for statement in statements))
    if entry.name == "*":
        return set().union(*(s.names.used | s.names.used_later for s in statements))
    return {str(entry.name)}
