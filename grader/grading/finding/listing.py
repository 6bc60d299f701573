"""Code as `ast.unparse` writes it, one statement to a line, so that it can be edited as text."""

import ast
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from grader.submission.units import methods

Splice = tuple[int, int, str]  # from, to, and the new text; offsets count bytes
SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return, ast.Expr)
UNTOUCHED = (ast.JoinedStr, ast.Yield, ast.YieldFrom, ast.Await, ast.arguments)
LIBRARIES = ("np", "numpy", "torch", "math")
OF_ANY_ARRAY = {*dir(np.ndarray), "mT"} - {"data"}


@dataclass(eq=False)
class Step:
    """A statement, or the head of an `if` or a loop, and the expression that it works out."""

    listing: "Listing"
    statement: ast.stmt
    value: ast.expr
    block: list[ast.stmt]  # the statements among which it stands
    function: str  # the innermost one that holds it, if any

    @cached_property
    def targets(self) -> list[ast.expr]:
        single = getattr(self.statement, "target", None)
        return getattr(self.statement, "targets", [single] if single else [])

    @cached_property
    def nodes(self) -> list[ast.expr]:
        """Its expressions, each after its parts."""
        return [*self.switchable, *(node for target in self.targets for node in _parts(target))]

    @cached_property
    def calls(self) -> set[str]:
        """The names of the functions and methods."""
        called = (node.func for node in self.nodes if isinstance(node, ast.Call))
        return {getattr(node, "id", "") or getattr(node, "attr", "?") for node in called}

    @cached_property
    def sets(self) -> list[str]:
        """The variables that it assigns, as they are written."""
        parts = (part for target in self.targets for part in getattr(target, "elts", [target]))
        return list(map(self.listing.text, parts))

    @cached_property
    def switchable(self) -> dict[ast.expr, None]:
        return dict.fromkeys(_parts(self.value))

    @cached_property
    def results(self) -> list[Any]:
        """The nodes whose values it passes on. For a change in place, that is the statement."""
        match self.value:
            case (
                ast.Call(ast.Attribute(attr="append"), [item])
                | ast.GeneratorExp(item)
                | ast.ListComp(item)
                | ast.DictComp(value=item)
            ):
                return [item]
            case _ if self.changed:
                return [self.statement]
            case ast.Tuple(parts) | ast.List(parts) | ast.Dict(values=parts):
                return list(parts)
            case ast.Call(ast.Name("dict"), [], keywords):
                return [keyword.value for keyword in keywords]
        return [self.value]

    @cached_property
    def changed(self) -> ast.expr | None:
        """The array that it changes in place, if any."""
        match self.statement:
            case ast.AugAssign(target) | ast.Assign([ast.Subscript() as target]):
                while isinstance(target, ast.Subscript) and not is_variable(target):
                    target = target.value  # type: ignore[assignment]
                is_new = isinstance(self.statement, ast.Assign) and target is self.targets[0]
                return target if is_variable(target) and not is_new else None
            case ast.Expr(ast.Call(ast.Attribute(owner, name), arguments)):
                array = arguments[0] if name in ("at", "fill_diagonal") and arguments else owner
                return array if is_variable(array) else None
        return None


def is_variable(node: ast.AST) -> bool:
    """A name, or an entry such as cache["h"], self.h or other.grad."""
    match node:
        case ast.Subscript(owner, ast.Constant(str())) | ast.Attribute(ast.Name("self") as owner):
            return is_variable(owner)
        case ast.Attribute(ast.Name(name), field):
            return name not in LIBRARIES and field not in OF_ANY_ARRAY
    return isinstance(node, ast.Name)


def children(node: ast.AST) -> list[ast.AST]:
    """Without operators and contexts, which are half of a tree and have no place in the text."""
    if type(node) is ast.Name or type(node) is ast.Constant:
        return []
    if type(node) is ast.BinOp:
        return [node.left, node.right]
    return [child for child in ast.iter_child_nodes(node) if child._fields or child._attributes]


def every_node(root: ast.AST) -> list[ast.AST]:
    nodes = [root]
    for node in nodes:
        nodes += children(node)
    return nodes


def _parts(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, UNTOUCHED):
        return []
    parts = [part for child in children(node) for part in _parts(child)]
    return [*parts, node] if isinstance(node, ast.expr) else parts


class Listing:
    def __init__(self, source: str, skipped: Collection[str] = ()) -> None:
        """The `skipped` methods have no steps."""
        self.source, self.tree = source.encode(), ast.parse(source)
        self.line_starts = [0, *accumulate(len(line) + 1 for line in self.source.split(b"\n"))]
        self.functions = [n.name for n in self.tree.body if isinstance(n, ast.FunctionDef)]
        named = (pair for node in self.tree.body for pair in methods(node).items())
        self.skipped = {method for name, method in named if name in skipped}
        self.steps = list(self._steps(self.tree.body))
        self.span, self.text = cache(self._span), cache(self._text)

    @cached_property
    def caches(self) -> bool:
        decorators = (d for n in self.nodes for d in getattr(n, "decorator_list", ()))
        return any("cache" in self.text(decorator) for decorator in decorators)

    @cached_property
    def keys(self) -> set[str]:
        """Those of the dicts that it writes out."""
        written = (k for n in self.nodes if isinstance(n, ast.Dict) for k in n.keys)
        calls = (n for n in self.nodes if isinstance(n, ast.Call) and self.text(n.func) == "dict")
        named = {keyword.arg for call in calls for keyword in call.keywords if keyword.arg}
        return named | {
            k.value for k in written if isinstance(k, ast.Constant) and type(k.value) is str
        }

    def _steps(self, block: list[ast.stmt], function: str = "") -> Iterator[Step]:
        for statement in (each for each in block if each not in self.skipped):
            field = (
                "value"
                if isinstance(statement, SIMPLE)
                else "iter"
                if isinstance(statement, ast.For)
                else "test"
            )
            value = getattr(statement, field, None)
            is_text = isinstance(statement, ast.Expr) and isinstance(value, ast.Constant)
            if value and not is_text and not isinstance(statement, ast.Assert):
                yield Step(self, statement, value, block, function)
            inner = statement.name if isinstance(statement, ast.FunctionDef) else function
            for holder in (
                statement,
                *getattr(statement, "handlers", ()),
                *getattr(statement, "cases", ()),
            ):
                for name in ("body", "orelse", "finalbody"):
                    yield from self._steps(getattr(holder, name, []), inner)

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in self.nodes for child in children(node)}

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return every_node(self.tree)

    def _span(self, node: Any) -> tuple[int, int]:
        start = self.line_starts[node.lineno - 1] + node.col_offset
        return start, self.line_starts[node.end_lineno - 1] + node.end_col_offset

    def _text(self, node: Any) -> str:
        start, end = self.span(node)
        return self.source[start:end].decode()

    def spliced(self, splices: Iterable[Splice], within: Any = None) -> str:
        """The source, or one node's text, with these changes. Of two that overlap, one holds."""
        at, end = self.span(within) if within else (0, len(self.source))
        pieces = []
        for start, stop, text in sorted(splices, key=lambda splice: splice[:2]):
            if start >= at:
                pieces += [self.source[at:start].decode(), text]
                at = stop
        return "".join(pieces) + self.source[at:end].decode()

    def wrapped(self, wraps: Iterable[tuple[Any, str, str]]) -> str:
        """With text before and after some nodes. Of nodes with one span, give the inner first."""
        marks = []
        for order, (node, before, after) in enumerate(wraps):
            start, end = self.span(node)
            marks += [((start, 1, -end, -order), before), ((end, 0, -start, order), after)]
        return self.spliced((key[0], key[0], text) for key, text in sorted(marks))
