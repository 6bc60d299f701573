"""Code that looks like a shortcut. A likeness costs nothing: it is watched, or reviewed."""

import ast
import copy
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from grader.submission.names import FUNCTIONS
from grader.submission.statements import Statement

ARITHMETIC = {f"__{name}__" for name in ("add", "sub", "mul", "truediv", "matmul", "pow")}
SURVEYED = {ast.Assign, ast.arguments, ast.BinOp, ast.AugAssign, ast.Constant}


def probed(statements: Sequence[Statement]) -> dict[Statement, ast.stmt]:
    """Those with a difference quotient or a complex step, rewritten to report to the guard."""
    if not any(statement.names.has_small_number for statement in statements):
        return {}  # as for nearly all answers, which so need no walk of their trees
    survey = {statement: _survey(statement) for statement in statements}
    small = set().union(*(found.small for found in survey.values()))
    added = set().union(*(found.added for found in survey.values()))
    steps, rewritten = (small & added) - {None}, {}
    steps |= {2 * step for step in steps if isinstance(step, float)}
    for statement, found in survey.items():
        is_suspect = any(_is_quotient(node, steps) or _takes_imag(node) for node in found.scaled)
        if is_suspect and statement.node and statement.code:
            try:
                tree = _Probes(steps).visit(copy.deepcopy(statement.node))
                rewritten[statement] = ast.fix_missing_locations(tree)
            except RecursionError:
                continue
    return rewritten


class _Survey(NamedTuple):
    """A step is a small constant, or the name of one, that is added to something."""

    small: set[object]
    added: set[object]
    scaled: list[ast.BinOp]  # quotients and products


@lru_cache(maxsize=256)  # the slices of one file share most of their statements
def _survey(statement: Statement) -> _Survey:
    small, added, scaled = found = _Survey(set(), set(), [])
    for node in statement.nodes():
        if type(node) not in SURVEYED:
            continue
        if isinstance(node, ast.Assign) and _is_small(node.value):
            small.update(map(_key, node.targets))
        elif isinstance(node, ast.arguments):
            pairs = zip(reversed(node.args), reversed(node.defaults), strict=False)
            small.update(argument.arg for argument, default in pairs if _is_small(default))
        elif isinstance(node, ast.BinOp | ast.AugAssign) and isinstance(node.op, ast.Add):
            added.update(map(_key, _factors(node.right if hasattr(node, "right") else node.value)))
        elif isinstance(node, ast.Constant) and _is_small(node):
            small.add(node.value)
        elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div | ast.Mult):
            scaled.append(node)
    return found


def _is_quotient(node: ast.AST, steps: set[object]) -> bool:
    """(a - b) / h or (a - b) / (2 * h)."""
    if not (isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div)):
        return False
    divisor = [_key(factor) for factor in _factors(node.right) if _key(factor) != 2]
    return (
        len(divisor) == 1
        and divisor[0] in steps
        and any(isinstance(part, ast.Sub) for part in ast.walk(node.left))
    )


def _takes_imag(node: ast.AST) -> bool:
    """z.imag / h or np.imag(z) / h, and the same with a product."""
    is_scaled = isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div | ast.Mult)
    return is_scaled and _imag_of(node.left) is not None  # type: ignore[attr-defined]


def _imag_of(node: ast.expr) -> ast.expr | None:
    match node:
        case ast.Call(ast.Attribute(attr="imag") | ast.Name("imag"), [value]):
            return value
        case ast.Attribute(value, "imag"):
            return value
    return None


def _probe(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


class _Probes(ast.NodeTransformer):
    def __init__(self, steps: set[object]) -> None:
        self.steps, self.in_numerator = steps, False

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        outer, is_quotient = self.in_numerator, _is_quotient(node, self.steps)
        # Only the outermost difference counts, and not those that make its two sides.
        self.in_numerator = is_quotient or (outer and not isinstance(node.op, ast.Sub))
        self.generic_visit(node)
        self.in_numerator = outer
        if is_quotient:
            node.right = ast.copy_location(_probe("__step__", node.right), node)
        elif _takes_imag(node) and (value := _imag_of(node.left)):
            node.left = ast.Attribute(_probe("__imaginary__", value), "imag", ast.Load())
        elif outer and isinstance(node.op, ast.Sub):
            return ast.copy_location(_probe("__difference__", node.left, node.right), node)
        return node


def _factors(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        return [node.left, node.right]
    return [node]


def _key(node: ast.expr) -> object:
    return node.value if isinstance(node, ast.Constant) else getattr(node, "id", None)


def _is_small(node: ast.expr) -> bool:
    value = node.value if isinstance(node, ast.Constant) else None
    return isinstance(value, float) and 0 < value <= 0.01


def home_made_autograd(statements: Iterable[Statement]) -> Statement | None:
    """A class with arithmetic of its own, or closures that add to some object's gradient."""
    for statement in statements:
        if isinstance(statement.node, ast.ClassDef) or ARITHMETIC & statement.names.attributes:
            names = {getattr(node, "name", getattr(node, "id", "")) for node in statement.nodes()}
            if len(ARITHMETIC & (names | statement.names.attributes)) > 1:
                return statement
        if "grad" in statement.names.attributes and any(map(_defers_gradient, statement.nodes())):
            return statement
    return None


def _defers_gradient(node: ast.AST) -> bool:
    body = node.body if isinstance(node, FUNCTIONS) else []
    return any(
        isinstance(part, ast.Attribute) and part.attr == "grad" and isinstance(part.ctx, ast.Store)
        for inner in body
        if isinstance(inner, FUNCTIONS)
        for part in ast.walk(inner)
    )
