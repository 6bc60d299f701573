"""A cell as top-level statements. A syntax error spoils only the statement that it is in."""

import __future__

import ast
import copy
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from types import CodeType

from grader.records import dataclass
from grader.submission import magics
from grader.submission.broken_methods import with_broken_methods_raising
from grader.submission.names import FUNCTIONS, Names, scan
from grader.worker.trees import Tree, pack_nodes

STATEMENT_START = re.compile(r"(?!(else|elif|except|finally)\b)[^\s#)\]}]")
CONFLICT_MARK = re.compile(r"^(<{7} |>{7} |\|{7} |={7}$)", re.MULTILINE)
CONFLICT = "an unresolved git merge conflict. Keep one side, and delete the marker lines"
DEFINES = re.compile(r"^(?:def|class)\s+(\w+)|^(\w+)\s*=", re.MULTILINE)
STILL_OPEN = ("triple-quoted", "never closed", "unexpected EOF")
RECOVERY_CHARACTERS = 2_000_000  # parsed again in one cell, which keeps recovery linear
CACHED_CHARACTERS = 20_000
NESTED_MAGICS = 3
NOT_PYTHON = (SyntaxError, ValueError, RuntimeError, MemoryError, OverflowError)


@dataclass(eq=False)
class Statement:
    filename: str  # of its code object; it identifies the file and the cell
    line: int
    node: ast.stmt | None  # None if it could not be parsed
    names: Names
    problem: str = ""
    dormant: bool = False  # in a cell that IPython would not run, such as %%script false
    writes: magics.Written | None = None
    is_salvaged: bool = False  # a class, in which a method does not parse
    is_untouched: bool = False  # it has given lines too, and is still as the stub has it

    @cached_property
    def code(self) -> CodeType | None:
        """Compiled on first use. Some errors, such as a stray `return`, show only here."""
        return self.compiled(self.node) if self.node else None

    def compiled(self, node: ast.stmt, with_annotations: bool = False) -> CodeType | None:
        flags = _flags(with_annotations)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return compile(ast.Module([node], []), self.filename, "exec", flags, True)
        except NOT_PYTHON as error:
            self.problem, self.line = _problem_of(error), getattr(error, "lineno", 0) or self.line
            return None

    def tree(self, node: ast.stmt, with_annotations: bool = False) -> Tree:
        return pack_nodes(ast.Module([node], [])), self.filename, _flags(with_annotations)

    def nodes(self) -> Iterator[ast.AST]:
        return ast.walk(self.node) if self.node else iter(())

    @cached_property
    def structure(self) -> str:
        """What it says, whatever its place, spacing and comments."""
        return ast.dump(self.node) if self.node else self.problem

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, (*FUNCTIONS, ast.ClassDef))

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def always_binds(self) -> bool:
        if isinstance(self.node, ast.Assign | ast.AnnAssign):
            return self.node.value is not None
        return self.is_definition or self.is_import

    @cached_property
    def is_main_block(self) -> bool:
        """`if __name__ == "__main__":`, which by convention holds scratch work."""
        return (
            isinstance(self.node, ast.If)
            and not self.node.orelse
            and "__name__" in self.names.used
            and ast.unparse(self.node.test) == "__name__ == '__main__'"
        )

    @cached_property
    def is_stub(self) -> bool:
        """Whether this is a function or a class in which nothing has been written yet."""
        return self.is_untouched or is_blank(self.node)


def is_blank(node: ast.AST | None) -> bool:
    return isinstance(node, FUNCTIONS) and all(map(_is_placeholder, node.body))


def _flags(with_annotations: bool) -> int:
    return 0 if with_annotations else __future__.annotations.compiler_flag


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


def _statements(filename: str, text: str, depth: int = 0) -> list[Statement]:
    try:
        return _read(filename, text, 0, depth)
    except NOT_PYTHON:
        return list(_recover(filename, text.split("\n"), depth))


_cached = lru_cache(maxsize=128)(_statements)


def _read(filename: str, text: str, lines_above: int, depth: int) -> list[Statement]:
    module, is_ipython = magics.parse(text)
    if lines_above:
        ast.increment_lineno(module, lines_above)
    if not is_ipython and "get_ipython" not in text:
        return list(_describe(filename, module.body))
    found: list[Statement] = []
    for node in module.body:
        if not (cell := magics.cell_magic(node)) or depth >= NESTED_MAGICS:
            found += _describe(filename, magics.expanded(node))
            continue
        body = _statements(filename, cell.body, depth + 1)
        for statement in body:
            statement.dormant |= not cell.runs
            # In an exported script the whole cell is one string, on one line.
            _move(statement, node.lineno, flatten=not is_ipython)
        found += [statement for statement in body if statement.node or cell.runs]
        if cell.writes:
            nothing = ast.Pass(lineno=1, col_offset=0)
            found.append(Statement(filename, node.lineno, nothing, Names(), writes=cell.writes))
    return found


def _move(statement: Statement, line: int, flatten: bool) -> None:
    statement.line = line if flatten else statement.line + line
    if statement.node and flatten:
        magics.put_on_line(statement.node, line)
    elif statement.node:
        ast.increment_lineno(statement.node, line)


def _describe(filename: str, nodes: list[ast.stmt]) -> Iterator[Statement]:
    for node in nodes:
        parts: list[ast.stmt] = [node]
        if isinstance(node, ast.Import | ast.ImportFrom):  # `import numpy, pandas` must keep numpy
            parts = [copy.copy(node) for _ in node.names]
            for part, alias in zip(parts, node.names, strict=True):
                vars(part)["names"] = [alias]
        for part in parts:
            yield Statement(filename, part.lineno, part, scan([part]))


def _starts(lines: list[str]) -> Iterator[int]:
    """Wherever a line starts in the first column, unless it belongs to the one above."""
    for number, line in enumerate(lines):
        if CONFLICT_MARK.match(line):
            # A conflict within a function spoils it. Left out, it would silently cut it short.
            code = (other for other in lines[number : number + 20] if other.strip())
            following = next((other for other in code if not CONFLICT_MARK.match(other)), "")
            starts = not following.startswith((" ", "\t"))
        else:
            starts = bool(STATEMENT_START.match(line)) and not lines[number - 1].startswith("@")
        if starts or number == 0:
            yield number


def _recover(filename: str, lines: list[str], depth: int) -> Iterator[Statement]:
    """Parse piece by piece."""
    starts = [*_starts(lines), len(lines)]
    budget, index = RECOVERY_CHARACTERS, 0
    while index < len(starts) - 1:
        first, first_error = starts[index], None
        for end in range(index + 1, len(starts)):
            text = "\n".join(lines[first : starts[end]])
            try:
                found = _read(filename, text, first, depth)
                index = end
                break
            except NOT_PYTHON as error:
                if first_error is None:
                    first_error = error
                    found = _salvaged(filename, first, text) or [
                        _broken(filename, first, text, error)
                    ]
                # A string or a bracket may close in a later piece.
                budget -= (len(text) + 100) * (1 + magics.count(text))
                if budget < 0 or not any(sign in str(error) for sign in STILL_OPEN):
                    break
        if starts[index] == first:
            index += 1
        yield from found


def _salvaged(filename: str, first: int, text: str) -> list[Statement]:
    """A class with its other methods. As with any broken statement, an earlier one stands."""
    if not text.startswith("class ") or CONFLICT_MARK.search(text):
        return []
    try:
        module = ast.parse(with_broken_methods_raising(text, _problem_of))
    except NOT_PYTHON:
        return []
    ast.increment_lineno(module, first)
    return [replace(statement, is_salvaged=True) for statement in _describe(filename, module.body)]


def _broken(filename: str, first: int, text: str, error: BaseException) -> Statement:
    bound = {defined or assigned for defined, assigned in DEFINES.findall(text)}
    line, problem = getattr(error, "lineno", 0) or 1, _problem_of(error)
    if mark := CONFLICT_MARK.search(text):
        line, problem = text.count("\n", 0, mark.start()) + 1, CONFLICT
    return Statement(filename, first + line, None, Names(bound=bound), problem)


def _problem_of(error: BaseException) -> str:
    if not isinstance(error, SyntaxError):
        return "the code is nested too deeply, or is not text"
    # A piece counts its lines from its own start, so Python's cross-references would mislead.
    return re.sub(r" (\(detected at line \d+\)|on line \d+)", "", error.msg)
