"""The checks that need no worker: the function is there, is written, parses and is by hand."""

import re
from collections.abc import Callable

from grader.checks import faults
from grader.checks.evidence import Evidence, Fault
from grader.loading.document import Document
from grader.loading.guard import find_violation
from grader.loading.program import Program, gather
from grader.suites.model import Exercise, Suite
from grader.text import plain_text


def prepare(
    suite: Suite, exercise: Exercise, document: Document, find: Callable[[str], Document | None]
) -> Evidence:
    evidence, name = Evidence(suite, exercise), exercise.function
    definition = document.definition(name)
    if not document.definition("*") and (definition is None or definition.is_stub):
        evidence.halt = _unwritten(document, name)
        return evidence
    evidence.program = program = gather(suite.name, document, name, find)
    evidence.halt = _unwritten(document, name) if definition and definition.is_stub else None
    evidence.halt = evidence.halt or _syntax_error(program) or _forbidden(program, exercise)

    copies = [statement for statement in document.definitions(name) if not statement.is_stub]
    if definition and len(copies) > 1:
        place = document.locate(definition.filename, definition.line)
        note = f"{name} is defined {len(copies)} times. The one at {place} counts."
        if copies[-1].node is None and copies[-1] is not definition:
            note += f" The last one has a syntax error: {copies[-1].problem}."
        evidence.notes.append(note)
    return evidence


def _unwritten(document: Document, name: str) -> Fault:
    header = re.compile(rf"^[ \t]*def {name}\(", re.MULTILINE)
    for cell in document.cells:
        if not cell.is_code and header.search(cell.text):
            message = (
                f"{name} is in cell {cell.number}, which is a Markdown or raw cell, so it never "
                "runs. Change the cell's type to Code."
            )
            return Fault("error", message, diagnosis="not_a_code_cell")
    if stub := document.definition(name):
        return Fault("not_started", "Not started.", document.locate(stub.filename, stub.line))
    message = f"There is no function called {name} at the top level of {document.name}."
    return Fault("not_started", message)


def _syntax_error(program: Program) -> Fault | None:
    for statement in program:
        if statement.code is None:
            location = program.locate(statement.filename, statement.line)
            message = f"Syntax error: {plain_text(statement.problem, 200)}."
            return Fault("error", message, location, "SyntaxError")
    return None


def _forbidden(program: Program, exercise: Exercise) -> Fault | None:
    for statements in program.statements.values():
        if found := find_violation(statements, exercise.forbids, exercise.numerical):
            return faults.forbidden((found.reason, (found.filename, found.line)), program)
    return None
