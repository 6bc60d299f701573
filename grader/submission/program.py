"""The code that a worker runs for an answer, from a student's file and those that it imports.

There are two readings. A slice holds only the statements that one function needs, so scratch work
does no harm. The whole holds every statement in its order, so Python decides what it means.
"""

import ast
import sys
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from types import CodeType
from typing import Any

from grader import limits
from grader.errors import Unreadable
from grader.feedback import Excerpt, Location
from grader.records import dataclass
from grader.submission.candidates import stem
from grader.submission.document import Document
from grader.submission.names import Import
from grader.submission.own_files import OwnFiles
from grader.submission.statements import Statement
from grader.submission.suspects import probed
from grader.worker.modules import MAIN, Source, absolute_name, pack_modules, package_of
from grader.worker.trees import Tree

LIBRARIES = {"numpy", "torch", *sys.stdlib_module_names}


@dataclass
class Program:
    documents: dict[str, Document]  # by module
    statements: dict[str, list[Statement]]
    files: dict[str, bytes]  # those that it may open
    is_whole: bool = False

    def __iter__(self) -> Iterator[Statement]:
        for statements in self.statements.values():
            yield from statements

    @cached_property
    def mentioned(self) -> set[str]:
        return set().union(*(statement.names.mentioned for statement in self))

    @property
    def wants_torch(self) -> bool:
        return any(statement.names.wants_torch for statement in self)

    @cached_property
    def packed(self) -> bytes:
        return self._pack(as_trees=False)

    @cached_property
    def packed_as_trees(self) -> bytes:
        return self._pack(as_trees=True)

    def _pack(self, as_trees: bool) -> bytes:
        with_probes, sources = probed(list(self)), {}
        for module, statements in self.statements.items():
            future = any(i.module == "__future__" for s in statements for i in s.names.imports)
            exact = self.is_whole and not future
            code = [_versions(s, with_probes.get(s), exact, as_trees) for s in statements]
            sources[module] = Source(self.documents[module].name, code)
        return pack_modules(sources, self.files)

    def without(self, dropped: Collection[Statement]) -> "Program":
        kept = {m: [s for s in own if s not in dropped] for m, own in self.statements.items()}
        return replace(self, statements=kept)

    def locate(self, filename: str, line: int) -> Location | None:
        places = (document.locate(filename, line) for document in self.documents.values())
        return next(filter(None, places), None)

    def excerpt(self, filename: str, node: Any) -> tuple[Location, Excerpt] | None:
        found = (document.excerpt(filename, node) for document in self.documents.values())
        return next(filter(None, found), None)

    def whole_line(self, location: Location) -> Excerpt | None:
        node = ast.Pass(lineno=location.line, end_lineno=0, col_offset=0)
        found = (d.excerpt(f, node) for d in self.documents.values() for f in d.origins)
        line = next(
            (excerpt.line.strip() for at, excerpt in filter(None, found) if at == location), ""
        )
        return Excerpt(line, 0, len(line)) if line else None

    def students_own(self) -> list[tuple[str, int, Statement]]:
        """The statements that the student wrote, each with its module and its position there."""
        main = self.documents[MAIN]
        return [
            (module, position, statement)
            for module, statements in self.statements.items()
            for position, statement in enumerate(statements)
            if statement.node and not statement.is_import and not main.is_given(statement)
        ]

    def statement_at(self, filename: str, line: int) -> Statement | None:
        for statement in self:
            nodes = statement.nodes() if statement.filename == filename else ()
            if any(getattr(node, "lineno", 0) == line for node in nodes):
                return statement
        return None

    def unchanged_given(self) -> list[tuple[str, str]]:
        """The stub's NumPy functions that this program has just as they were given, by module."""
        given = _functions(self.documents[MAIN].given)
        return [
            (module, name)
            for module, statements in self.statements.items()
            for name, node in _functions(statements).items()
            if name in given and _without_docstring(given[name]) == _without_docstring(node)
        ]


def _versions(
    statement: Statement, probed: ast.stmt | None, exact: bool, as_trees: bool
) -> list[CodeType | Tree]:
    if not (statement.node and statement.code):
        return []
    node, make = probed or statement.node, statement.tree if as_trees else statement.compiled
    versions = [make(node) if probed or as_trees else statement.code]
    if exact and statement.names.is_annotated:
        # An annotation may name a library that is not here. The second version leaves it unread.
        versions.insert(0, make(node, with_annotations=True))
    return list(filter(None, versions))


def _functions(statements: list[Statement]) -> dict[str, ast.FunctionDef]:
    return {s.node.name: s.node for s in statements if isinstance(s.node, ast.FunctionDef)}


def _without_docstring(node: ast.FunctionDef) -> list[str]:
    body = node.body if ast.get_docstring(node) is None else node.body[1:]
    return [ast.dump(line) for line in body]


def slice_for(names: Collection[str], own: OwnFiles) -> Program:
    program = Program({MAIN: own.main}, {}, own.contents(with_code=False))
    wanted: dict[str, set[str]] = {MAIN: {*names, "ARRAYS"}}
    pending = [MAIN]
    while pending:
        module = pending.pop()
        document = program.documents[module]
        statements = program.statements[module] = document.needed_by(wanted[module])
        for entry, name in _imports(module, document, statements).items():
            if name.partition(".")[0] in LIBRARIES:
                continue
            inner = f"{name}.{entry.name}".lstrip(".")  # from package import module
            options = [(name, entry.name), (inner, None)] if entry.name else [(name, None)]
            for other, member in options:
                if not other or not (found := own.likeliest(other)):
                    continue
                program.documents.setdefault(other, found)
                if len({*program.documents.values()}) > limits.OWN_MODULES + 1:
                    raise Unreadable(
                        f"The answer imports more than {limits.OWN_MODULES} own files."
                    )
                taken = _taken(member, wanted[module], statements)
                if other not in wanted or taken - wanted[other]:
                    wanted.setdefault(other, set()).update(taken)
                    pending.append(other)
                if member and found.definition(member):
                    break
    return program


def _taken(member: str | None, wanted: set[str], statements: list[Statement]) -> set[str]:
    """The names that these statements may take from an imported module."""
    if member is None:
        return set().union(*(statement.names.attributes for statement in statements))
    if member == "*":
        return wanted.union(*(s.names.used | s.names.used_later for s in statements))
    return {member}


def _imports(module: str, document: Document, statements: list[Statement]) -> dict[Import, str]:
    package = package_of(module, document.name) if module != MAIN else ""
    entries = (entry for statement in statements for entry in statement.names.imports)
    return {entry: absolute_name(entry.module, entry.level, package) for entry in entries}


def whole(own: OwnFiles) -> Program:
    main = own.main
    program = Program({MAIN: main}, {MAIN: [*main.given, *main.in_order]}, own.contents(True), True)
    # Any of these could be imported by a name that is worked out as the code runs.
    pending = [
        ".".join(parts[start:])
        for file in own.relevant
        if file.name != main.name and stem(file.name)
        for parts in [[*file.name.split("/")[:-1], stem(file.name)]]
        for start in range(len(parts))
    ]
    pending += _imported(MAIN, main)
    tried = {""}
    while pending and len(program.documents) <= 5 * limits.OWN_MODULES:
        if (name := pending.pop().removesuffix(".__init__")) in tried:
            continue
        tried.add(name)
        top = name.partition(".")[0]
        if top in ("numpy", "torch", *sys.builtin_module_names):
            continue
        if found := own.beside(name) or (top not in LIBRARIES and own.likeliest(name)):
            program.documents[name], program.statements[name] = found, found.in_order
            pending += [name.rpartition(".")[0], *_imported(name, found)]
    return program


def _imported(module: str, document: Document) -> Iterator[str]:
    for entry, name in _imports(module, document, document.in_order).items():
        yield from (name, f"{name}.{entry.name or ''}".strip("."))
