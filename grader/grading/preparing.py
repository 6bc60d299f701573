"""The checks that need no worker: the function is there, is written and parses."""

import ast
import re
from collections.abc import Iterator

from grader.grading.evidence import Evidence, Fault
from grader.submission.document import Document
from grader.submission.names import scan
from grader.submission.own_files import OwnFiles
from grader.submission.program import Program, slice_for
from grader.submission.statements import CONFLICT, Statement, is_blank
from grader.submission.units import is_finished, is_untouched, methods, owner, reached
from grader.suite.data import Exercise, Suite
from grader.text import plain_text
from grader.worker.modules import MAIN


def prepare(suite: Suite, exercise: Exercise, own: OwnFiles) -> Evidence:
    document, name = own.main, exercise.function
    evidence = Evidence(suite, exercise, program := slice_for(exercise.needs, own))
    evidence.relies_on = _relied_on(suite, exercise, program)
    definitions = (module.definition(name) for module in program.documents.values())
    definition = next(filter(None, definitions), None)
    if definition is None or (definition.is_stub and not exercise.method):
        evidence.halt = _unwritten(document, name)
    elif definition.is_stub:
        evidence.halt = _unfinished(evidence, document, definition) or _unwritten(document, name)
    else:
        evidence.halt = _syntax_error(program) or _unfinished(evidence, document, definition)
        evidence.notes = list(_repeats(document, program, name))
    return evidence


def _relied_on(suite: Suite, exercise: Exercise, program: Program) -> set[str]:
    """A slice holds whole classes, so which methods run is known only from the solution's run."""
    if not exercise.reaches:
        return {bound for s in program.statements[MAIN] for bound in s.names.bound}
    start = [exercise.unit, *exercise.needs[1:], *(u for u in exercise.reaches if "." in u)]
    units = reached(program, [u for u in start if u in exercise.reaches], suite.stub)
    # A method that is as it was given can hold no slip, though its class may.
    written = (u for u in units if u in suite.units or not is_finished(u, suite.stub))
    return {exercise.unit, *(owner(unit, suite.units) for unit in written)}


def _unfinished(evidence: Evidence, document: Document, definition: Statement) -> Fault | None:
    """The method is not written, or a definition that the checks are run with is gone."""
    exercise, node = evidence.exercise, definition.node
    is_patched = any(exercise.function in s.names.changed for s in evidence.program)
    if exercise.method and isinstance(node, ast.ClassDef) and not is_patched:
        method = methods(node).get(exercise.unit)
        if method and (is_blank(method) or is_untouched(exercise.unit, method, document.stub)):
            place = document.locate(definition.filename, method.lineno)
            return Fault("not_started", "Not started.", place)
        if not (node.bases or node.decorator_list or exercise.method in scan(node.body).bound):
            message = f"{exercise.function} has no method called {exercise.method}."
            return Fault("not_started", message, document.locate(definition.filename, node.lineno))
    for name in exercise.needs[1:]:
        if not any(map(document.definition, (name, "*"))):
            message = f"Its checks need {name}, which is not at the top level of {document.name}."
            return Fault("error", message, exception="NameError")
    return None


def _repeats(document: Document, program: Program, function: str) -> Iterator[str]:
    """Say which one counts, where the function or a constant of its stands twice."""
    constants = {n for s in program.statements[MAIN] if _is_constant(s) for n in s.names.bound}
    for name in (function, *sorted(constants - {function})):
        copies = [statement for statement in document.definitions(name) if not statement.is_stub]
        if len(copies) < 2 or not (counts := document.definition(name)):
            continue
        place = document.locate(counts.filename, counts.line)
        if name == function:
            note = f"{name} is defined {len(copies)} times. The one at {place} counts."
            if copies[-1].node is None and copies[-1] is not counts:
                note += f" The last one has a syntax error: {copies[-1].problem}."
            yield note
        elif len({s.structure for s in copies if _is_constant(s)}) > 1:
            yield f"{name} is set {len(copies)} times. The last value counts, from {place}."


def _is_constant(statement: Statement) -> bool:
    return isinstance(statement.node, ast.Assign | ast.AnnAssign) and not statement.names.acts


def conflicts(document: Document) -> list[str]:
    marks = [statement for statement in document.in_order if statement.problem == CONFLICT]
    return [f"{document.locate(s.filename, s.line)} holds {CONFLICT}." for s in marks[:1]]


def _unwritten(document: Document, name: str) -> Fault:
    # Markdown is prose, so it has no tree.
    header = re.compile(rf"^[ \t]*(def|class) +{name} *[(:]", re.MULTILINE)
    for cell in document.cells:
        if not cell.is_code and header.search(cell.text):
            message = (
                f"{name} is in cell {cell.number}, which is a Markdown or raw cell, so it never "
                "runs. Change the cell's type to Code."
            )
            return Fault("error", message, diagnosis="not_a_code_cell")
    if stub := document.definition(name):
        return Fault("not_started", "Not started.", document.locate(stub.filename, stub.line))
    sort = "class" if re.search(rf"^class {name}\b", document.stub, re.MULTILINE) else "function"
    message = f"There is no {sort} called {name} at the top level of {document.name}."
    return Fault("not_started", message)


def _syntax_error(program: Program) -> Fault | None:
    for statement in program:
        if statement.code is None:
            location = program.locate(statement.filename, statement.line)
            message = f"Syntax error: {plain_text(statement.problem, 200)}."
            return Fault("error", message, location, "SyntaxError")
    return None
