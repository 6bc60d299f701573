"""Reads an answer for autograd, ready-made routines and numerical differentiation.

This catches shortcuts, not determined disguises; docs/safety.md says where the line runs.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from grader.loading.names import FUNCTIONS
from grader.loading.statements import Statement

AUTOGRAD = re.compile(
    r"(jax|autograd|tensorflow|functorch|tinygrad|micrograd|mygrad|mlx|keras|sympy|numdifftools"
    r"|torch\.(autograd|func|_functorch|nn\.grad)|torch\..*backward.*)(\.|$)"
)
NUMERICAL = re.compile(r"scipy\.(differentiate|optimize\.approx_fprime|misc\.derivative)")
ROUTINES = ("torch.optim", "torch.nn.init")
# These only fill a tensor, at a scale that the student has worked out.
SAMPLERS = {f"torch.nn.init.{name}_" for name in ("normal", "uniform", "zeros", "ones", "constant")}
HARMLESS = {"numpy", "math", "typing", "collections", "functools", "itertools", "dataclasses"}


@dataclass(frozen=True)
class Violation:
    reason: str  # "autograd", "routine" or "numerical"
    filename: str
    line: int


def find_violation(
    statements: Sequence[Statement], forbids: Sequence[str], allow_numerical: bool
) -> Violation | None:
    imports = [entry for statement in statements for entry in statement.names.imports]
    routines = (*ROUTINES, *forbids)
    # An answer that imports nothing of note, as nearly all do, needs no walk of its tree.
    if forbids or any(entry.module.split(".")[0] not in HARMLESS for entry in imports):
        aliases = {entry.bound: entry.target for entry in imports}
        nodes = list(_walk(statements))
        own_backward = any(_makes_own_backward(node) for _, node in nodes)
        has_torch = any(entry.module.startswith("torch") for entry in imports)
        allowed: set[ast.AST] = set()
        for filename, node in nodes:  # a dotted name comes before its own beginnings
            if not isinstance(node, ast.Name | ast.Attribute) or node in allowed:
                continue
            name, attribute = _dotted(node, aliases), getattr(node, "attr", "")
            if name in SAMPLERS:
                allowed.update(ast.walk(node))
                continue
            on_tensor = attribute == "grad_fn" or (attribute == "backward" and not own_backward)
            if AUTOGRAD.match(name) or (has_torch and on_tensor and not name):
                return Violation("autograd", filename, node.lineno)
            if any(f"{name}.".startswith(f"{routine}.") for routine in routines):
                return Violation("routine", filename, node.lineno)
            if NUMERICAL.match(name) and not allow_numerical:
                return Violation("numerical", filename, node.lineno)
    if not allow_numerical and any(s.names.has_small_number for s in statements):
        return _difference_quotient(list(_walk(statements)))
    return None


def _makes_own_backward(node: ast.AST) -> bool:
    """Whether `.backward` may be the student's own method, and not a tensor's."""
    if isinstance(node, ast.Attribute):
        return node.attr == "backward" and isinstance(node.ctx, ast.Store)
    return isinstance(node, FUNCTIONS) and node.name == "backward" and node.col_offset > 0


def _walk(statements: Sequence[Statement]) -> Iterator[tuple[str, ast.AST]]:
    for statement in statements:
        yield from ((statement.filename, node) for node in statement.nodes)


def _dotted(node: ast.expr, aliases: dict[str, str]) -> str:
    """The full name of something reached through an import, else an empty string."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    if isinstance(node, ast.Name) and node.id in aliases:
        return ".".join([aliases[node.id], *reversed(parts)])
    return ""


def _difference_quotient(nodes: list[tuple[str, ast.AST]]) -> Violation | None:
    """Find (a - b) / h or (a - b) / (2 * h), where h is a small constant that is also added."""
    small: set[object] = set()
    added: set[object] = set()
    for _, node in nodes:
        if isinstance(node, ast.Assign) and _is_small(node.value):
            small.update(map(_key, node.targets))
        elif isinstance(node, ast.arguments):
            pairs = zip(reversed(node.args), reversed(node.defaults), strict=False)
            small.update(argument.arg for argument, default in pairs if _is_small(default))
        elif isinstance(node, ast.BinOp | ast.AugAssign) and isinstance(node.op, ast.Add):
            added.update(map(_key, _factors(node.right if hasattr(node, "right") else node.value)))
        elif isinstance(node, ast.Constant) and _is_small(node):
            small.add(node.value)
    steps = (small & added) - {None}
    steps |= {2 * step for step in steps if isinstance(step, float)}
    for filename, node in nodes:
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
            divisor = [_key(factor) for factor in _factors(node.right) if _key(factor) != 2]
            subtracts = any(isinstance(part, ast.Sub) for part in ast.walk(node.left))
            if len(divisor) == 1 and divisor[0] in steps and subtracts:
                return Violation("numerical", filename, node.lineno)
    return None


def _factors(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        return [node.left, node.right]
    return [node]


def _key(node: ast.expr) -> object:
    return node.value if isinstance(node, ast.Constant) else getattr(node, "id", None)


def _is_small(node: ast.expr) -> bool:
    value = node.value if isinstance(node, ast.Constant) else None
    return isinstance(value, float) and 0 < value <= 0.01
