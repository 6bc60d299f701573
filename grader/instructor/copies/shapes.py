"""The shape of each line of code: what is left of it without its names, layout and place."""

import ast
import builtins
from collections.abc import Iterator, Mapping
from typing import Any

from grader.instructor.copies.traits import LINE, trait

Signatures = Mapping[str, list[str]]  # the parameters of the stub's functions and methods
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
NOT_OF_THE_LINE = {*BLOCKS, "annotation", "simple", "type_comment", "type_params"}
BUILT_IN = frozenset(vars(builtins))


def parameters(node: ast.FunctionDef | ast.AsyncFunctionDef) -> list[str]:
    arguments = node.args
    return [each.arg for each in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)]


def signatures(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, list[str]]]:
    if isinstance(node, DEFINITIONS):
        yield prefix + node.name, parameters(node)
    elif isinstance(node, ast.ClassDef):
        yield prefix + node.name, []
        for part in node.body:
            yield from signatures(part, f"{prefix}{node.name}.")


class Shapes:
    """Those of one top-level statement. A parameter is known by its place in the stub."""

    def __init__(self, node: ast.stmt, stub: Signatures) -> None:
        self.stub = stub
        self.lines: list[tuple[str, int, int]] = []
        self.names: set[str] = set()  # those that the student chose
        self.texts: list[tuple[str, int, int]] = []  # docstrings, messages and other strings
        pending: list[tuple[Any, str, dict[str, str]]] = [(node, "", {})]
        while pending:
            line, prefix, known = pending.pop()
            if isinstance(line, (*DEFINITIONS, ast.ClassDef)):
                known = self._define(line, prefix + line.name, known)
                is_the_stubs = prefix + line.name in stub and ast.get_docstring(line, False)
                body = line.body[1:] if is_the_stubs else line.body
                pending += [(inner, f"{prefix}{line.name}.", known) for inner in body]
                continue
            if not isinstance(line, ast.match_case):
                self._add_line(line, known)
            if hasattr(line, "body") or isinstance(line, ast.Match):
                for block in BLOCKS:
                    pending += [(inner, prefix, known) for inner in getattr(line, block, ())]

    def _define(self, node: Any, name: str, outer: dict[str, str]) -> dict[str, str]:
        """Returns the stub's name for each parameter that is in scope."""
        own = parameters(node) if isinstance(node, DEFINITIONS) else []
        if name in self.stub:
            return dict(zip(own, self.stub[name], strict=False))
        self.names.add(node.name)
        self.lines.append((trait(LINE, len(own), f"def {len(own)}"), node.lineno, node.lineno))
        return {name: as_given for name, as_given in outer.items() if name not in own}

    def _add_line(self, line: Any, known: dict[str, str]) -> None:
        roots: list[Any] = []
        for field in line._fields:
            if field not in NOT_OF_THE_LINE:
                value = getattr(line, field)
                roots += value if isinstance(value, list) else [value]
        roots = [root for root in roots if isinstance(root, ast.AST)]
        last = line.end_lineno
        if hasattr(line, "body"):
            last = max(getattr(root, "end_lineno", line.lineno) for root in roots or [None])
        parts = self._parts(roots, known)
        if type(line) is not ast.Expr or type(line.value) is not ast.Constant:
            kind = "Assign" if type(line) is ast.AnnAssign else type(line).__name__
            self.lines.append((trait(LINE, len(parts), f"{kind}{parts}"), line.lineno, last))

    def _parts(self, pending: list[Any], known: dict[str, str]) -> list[object]:
        """In prefix order. What a student may rename is numbered as it first comes up."""
        parts: list[object] = []
        numbers: dict[object, int] = {}
        while pending:
            node = pending.pop()
            kind = type(node)
            if kind is ast.Name:
                if node.id in known:
                    parts.append(known[node.id])
                    continue
                parts.append(numbers.setdefault(node.id, len(numbers)))
                if type(node.ctx) is ast.Store:
                    self.names.add(node.id)
            elif kind is ast.BinOp:
                parts.append(type(node.op).__name__)
                pending += (node.left, node.right)
            elif kind is ast.Constant:
                if type(node.value) is str:  # such as a key of an optimiser's state
                    parts.append(-1 - numbers.setdefault((node.value,), len(numbers)))
                    self.texts.append((node.value, node.lineno, node.end_lineno))
                else:  # repr refuses a huge integer
                    parts.append(hex(node.value) if type(node.value) is int else repr(node.value))
            elif kind is ast.Attribute:
                if (
                    type(node.value) is ast.Name
                    and known.get(node.value.id, node.value.id) == "self"
                ):
                    parts += (".", numbers.setdefault(f".{node.attr}", len(numbers)))
                else:
                    parts.append(f".{node.attr}")
                    pending.append(node.value)
            elif kind is ast.Call:
                parts.append(self._call(node, pending))
            else:
                parts.append(kind.__name__)
                for field in node._fields:
                    value = getattr(node, field)
                    if isinstance(value, list):
                        parts.append(str(len(value)))
                        pending += [item for item in value if isinstance(item, ast.AST)]
                    elif field != "ctx" and isinstance(value, ast.AST):
                        pending.append(value)
        return parts

    def _call(self, node: ast.Call, pending: list[Any]) -> str:
        """A student's own function, and the names of its parameters, could be called anything."""
        pending += node.args
        pending += [keyword.value for keyword in node.keywords]
        if type(node.func) is not ast.Name:
            pending.append(node.func)
            return f"({len(node.args)}{[keyword.arg for keyword in node.keywords]}"
        is_fixed = node.func.id in BUILT_IN or node.func.id in self.stub
        return f"{node.func.id if is_fixed else ''}({len(node.args)},{len(node.keywords)}"
