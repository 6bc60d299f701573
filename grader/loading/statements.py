"""A cell as top-level statements. A syntax error spoils only the statement that it is in."""

import __future__

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import CodeType

from grader.loading.names import FUNCTIONS, Names, scan

MAGIC = re.compile(r"^([ \t]*)(?:\w+[ \t]*=[ \t]*)?(?:%%?[a-zA-Z]|![^=]).*$", re.MULTILINE)
STATEMENT_START = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
DEFINES = re.compile(r"^(?:def|class)\s+(\w+)|^(\w+)\s*=", re.MULTILINE)
STILL_OPEN = ("triple-quoted", "never closed", "unexpected EOF")
RECOVERY_CHARACTERS = 2_000_000  # parsed again in one cell, which keeps recovery linear
CACHED_CHARACTERS = 20_000
NOT_PYTHON = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)


@dataclass(eq=False)
class Statement:
    filename: str  # of its code object; it identifies the module and the cell
    line: int
    node: ast.stmt | None  # None if it could not be parsed
    names: Names
    problem: str = ""

    @cached_property
    def code(self) -> CodeType | None:
        """Compiled on first use. Some errors, such as a stray `return`, show only here."""
        if self.node is None:
            return None
        flags = __future__.annotations.compiler_flag
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return compile(ast.Module([self.node], []), self.filename, "exec", flags, True)
        except NOT_PYTHON as error:
            self.problem, self.line = _explain(error), getattr(error, "lineno", 0) or self.line
            return None

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return (
            [n for n in ast.walk(self.node) if hasattr(n, "lineno") or isinstance(n, ast.arguments)]
            if self.node
            else []
        )

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, (*FUNCTIONS, ast.ClassDef))

    @property
    def always_binds(self) -> bool:
        plain = ast.Assign | ast.Import | ast.ImportFrom
        annotated = isinstance(self.node, ast.AnnAssign) and self.node.value is not None
        return self.is_definition or annotated or isinstance(self.node, plain)

    @cached_property
    def is_stub(self) -> bool:
        """Whether this is a function in which nothing has been written yet."""
        return isinstance(self.node, FUNCTIONS) and all(map(_is_placeholder, self.node.body))


def _is_placeholder(node: ast.stmt) -> bool:
    if isinstance(node, ast.Raise):
        raised = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
        return isinstance(raised, ast.Name) and raised.id == "NotImplementedError"
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    return isinstance(node, ast.Pass)


def parse_statements(filename: str, text: str) -> list[Statement]:
    # Most cells are the same across a class.
    return (_cached if len(text) < CACHED_CHARACTERS else _statements)(filename, text)


def _statements(filename: str, text: str) -> list[Statement]:
    try:
        return list(_describe(filename, _parse(text)))
    except NOT_PYTHON:
        return list(_recover(filename, text.split("\n")))


_cached = lru_cache(maxsize=128)(_statements)


def _parse(text: str) -> ast.Module:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return ast.parse(text)
        except SyntaxError:
            without_magics, count = MAGIC.subn(r"\1pass", text)
            if not count:
                raise
            return ast.parse(without_magics)


def _describe(filename: str, module: ast.Module) -> Iterator[Statement]:
    for node in module.body:
        parts: list[ast.stmt] = [node]
        if isinstance(node, ast.Import):  # `import numpy, pandas` must not lose numpy
            parts = [ast.copy_location(ast.Import([alias]), node) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parts = [
                ast.copy_location(ast.ImportFrom(node.module, [alias], node.level), node)
                for alias in node.names
            ]
        elif isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
            continue
        for part in parts:
            yield Statement(filename, part.lineno, part, scan([part]))


def _recover(filename: str, lines: list[str]) -> Iterator[Statement]:
    """Parse piece by piece, cutting wherever a line starts in the first column."""
    starts = [
        number
        for number, line in enumerate(lines)
        if number == 0 or (STATEMENT_START.match(line) and not lines[number - 1].startswith("@"))
    ]
    starts.append(len(lines))
    budget, index = RECOVERY_CHARACTERS, 0
    while index < len(starts) - 1:
        first, first_error = starts[index], None
        for end in range(index + 1, len(starts)):
            text = "\n".join(lines[first : starts[end]])
            try:
                found = list(_describe(filename, ast.increment_lineno(_parse(text), first)))
                index = end
                break
            except NOT_PYTHON as error:
                if first_error is None:
                    first_error, found = error, [_broken(filename, first, text, error)]
                # A string or a bracket may close in a later piece.
                budget -= len(text) + 100
                if budget < 0 or not any(sign in str(error) for sign in STILL_OPEN):
                    break
        if starts[index] == first:
            index += 1
        yield from found


def _broken(filename: str, first: int, text: str, error: BaseException) -> Statement:
    bound = {defined or assigned for defined, assigned in DEFINES.findall(text)}
    line = first + (getattr(error, "lineno", 0) or 1)
    return Statement(filename, line, None, Names(bound=bound), _explain(error))


def _explain(error: BaseException) -> str:
    if not isinstance(error, SyntaxError):
        return "the code is nested too deeply, or is not text"
    # A piece counts its lines from its own start, so Python's cross-references would mislead.
    return re.sub(r" (\(detected at line \d+\)|on line \d+)", "", error.msg)
