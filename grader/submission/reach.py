"""Whether running the whole file could leave another function than its slice does.

This only saves time. Wherever there is doubt, the answer is yes.
"""

import builtins

from grader.submission.document import Document
from grader.submission.own_files import OwnFiles
from grader.submission.program import Program
from grader.submission.statements import Statement
from grader.worker.modules import MAIN

# Through these, code can reach a name without spelling it out.
REFLECTION = {
    *("globals", "vars", "locals", "dir", "eval", "exec", "setattr", "delattr", "f_globals"),
    *("__import__", "__run__", "__builtins__", "__dict__", "__globals__", "__main__"),
    *("builtins", "importlib", "inspect", "runpy"),
}
# These compute, and keep no state that a call made under another name could change.
PURE = {"numpy", "math", "typing", "collections", "functools", "itertools", "__future__"}


def whole_may_differ(program: Program, own: OwnFiles, wanted: list[str], raised: bool) -> bool:
    """`raised` says that the slice ended in an exception, which a setting alone can cause."""
    document, needed = own.main, program.statements[MAIN]
    taken = {statement for statement in needed if statement not in document.given}
    imports = {entry for statement in needed for entry in statement.names.imports}
    if (
        program.mentioned & {*REFLECTION, "__name__", "open", "*"}
        or any(entry.top not in PURE for entry in imports)
        or any(_acts(statement, document) for statement in taken)
        or not taken.issubset(document.in_order)
    ):
        return True

    # So the slice only binds names. What is left out may bind them again, or get at their values.
    names = {*wanted, "ARRAYS"}
    names.update(*(s.names.bound | s.names.used | s.names.used_later for s in needed))
    within_reach = _within_reach(document, names)
    for statement in document.in_order:
        its = statement.names
        if statement in taken or (statement.is_import and imports.issuperset(its.imports)):
            continue
        if (
            (its.bound & names and not statement.is_stub and not document.is_given(statement))
            or "*" in its.bound
            or any(own.likeliest(entry.top or entry.name or "") for entry in its.imports)
            or (_acts(statement, document) and (raised or its.mentioned & within_reach))
        ):
            return True
    return False


def _within_reach(document: Document, needed: set[str]) -> set[str]:
    """The names that lead to the slice's values, its libraries or any code of the student's."""
    names = (needed - set(vars(builtins))) | REFLECTION | PURE
    for statement in document.in_order:
        its = statement.names
        if statement.is_definition or its.used_later or its.mentioned & names:
            names |= its.bound
    return names


def _acts(statement: Statement, document: Document) -> bool:
    return statement.names.acts and not document.is_given(statement)
