"""Small automatic changes to a solution: the mistakes that nobody thought to list."""

import ast
import copy
from collections.abc import Iterator
from dataclasses import dataclass

from grader.instructor.course.solution import region_lines
from grader.submission.units import methods

OPERATORS: dict[type, list[type]] = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Div, ast.Add],
    ast.Div: [ast.Mult],
    ast.FloorDiv: [ast.Mult],
    ast.Pow: [ast.Mult],
    ast.Lt: [ast.LtE, ast.Gt],
    ast.LtE: [ast.Lt, ast.GtE],
    ast.Gt: [ast.GtE, ast.Lt],
    ast.GtE: [ast.Gt, ast.LtE],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
}
NAMES = dict(
    sum="mean", mean="sum", max="min", min="max", argmax="argmin", var="std", std="var",
    ones="zeros", zeros="ones", ones_like="zeros_like", zeros_like="ones_like", cos="sin",
    all="any",
)  # fmt: skip
UNWRAPPED = {"sqrt", "exp", "log", "abs", "tanh", "sign", "list"}  # f(x) becomes x
# What someone who ignores the argument would write in its place.
USUAL: dict[str, list[object]] = dict(
    eps=[1e-5, 1e-8], beta1=[0.9], beta2=[0.999], momentum=[0.1, 0.9], ignore_index=[-100],
    lr=[1e-3], weight_decay=[0.0, 0.01], gamma=[1.0], temperature=[1.0], negative_slope=[0.0],
    mode=["fan_in"], mask=[None], n_heads=[1], t=[1], padding_idx=[0], max_norm=[1.0],
    decay=[0.99], mu=[0.9], steps=[5],
)  # fmt: skip


@dataclass(frozen=True)
class Mutant:
    description: str
    source: str
    unit: str  # the function or method that was changed
    line: int


def mutants(source: str) -> list[Mutant]:
    """Every mutant of the regions that students write."""
    lines, tree = region_lines(source), ast.parse(source)
    texts, seen, found = source.split("\n"), {source}, []
    for unit, function in _functions(tree):
        inside = [node for line in function.body for node in ast.walk(line)]
        changes: list[tuple[ast.expr | ast.stmt, str]] = [
            (node, ast.unparse(other))
            for node in inside
            if isinstance(node, ast.expr | ast.stmt) and node.lineno in lines
            for other in _alternatives(node)
        ]
        if first := next((node for node in function.body if node.lineno in lines), None):
            changes += [
                (first, f"{argument.arg} = {value!r}\n{ast.unparse(first)}")
                for argument in function.args.args
                for value in USUAL.get(argument.arg, ())
            ]
        for node, text in changes:
            changed = _replace(texts, node, text)
            if changed not in seen:
                seen.add(changed)
                old, new = (part.split("\n")[0] for part in (ast.unparse(node), text))
                inserts = text.endswith("\n" + ast.unparse(node))
                what = f"{new} inserted" if inserts else f"{old} -> {new}"
                where = f"line {node.lineno} in {unit}"
                found.append(Mutant(f"{where}: {what}", changed, unit, node.lineno))
    return found


def _functions(tree: ast.Module) -> Iterator[tuple[str, ast.FunctionDef]]:
    for top in tree.body:
        for unit, node in [(getattr(top, "name", ""), top), *methods(top).items()]:
            if isinstance(node, ast.FunctionDef):
                yield unit, node


def _replace(lines: list[str], node: ast.expr | ast.stmt, text: str) -> str:
    assert node.end_lineno
    before = lines[node.lineno - 1].encode()[: node.col_offset].decode()
    after = lines[node.end_lineno - 1].encode()[node.end_col_offset :].decode()
    text = f"({text})" if isinstance(node, ast.expr) else text.replace("\n", "\n" + before)
    return "\n".join([*lines[: node.lineno - 1], before + text + after, *lines[node.end_lineno :]])


def _with(node: ast.AST, **changes: object) -> ast.AST:
    other = copy.copy(node)
    vars(other).update(changes)
    return other


def _alternatives(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(left, op, right):
            yield from (_with(node, op=other()) for other in OPERATORS.get(type(op), ()))
            yield from (left, right)  # a dropped term or factor
            if not isinstance(op, ast.Add | ast.Mult):
                yield _with(node, left=right, right=left)
            if isinstance(op, ast.MatMult):
                yield _with(node, right=ast.Attribute(right, "T"))
                yield _with(node, left=ast.Attribute(left, "T"))
        case ast.AugAssign(target, op, value):
            yield from (_with(node, op=other()) for other in OPERATORS.get(type(op), ()))
            yield from (ast.Assign([target], value, lineno=0), ast.Pass())
        case ast.Expr(ast.Call()):
            yield ast.Pass()
        case ast.Compare(ops=[op]):
            yield from (_with(node, ops=[other()]) for other in OPERATORS.get(type(op), ()))
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number))):  # an axis, most often
            yield from (ast.Constant(other) for other in (0, 1, -number - 1))
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(bool(flag)):
            yield ast.Constant(not flag)
        case ast.Constant(int(number)):
            yield from (ast.Constant(number + 1), ast.Constant(number - 1))
        case ast.Constant(float(number)):
            yield ast.Constant(2 * number or 1.0)
        case ast.Attribute(value, "T"):
            yield value
        case ast.Attribute(attr=name) if name in NAMES:
            yield _with(node, attr=NAMES[name])
        case ast.IfExp(body=body, orelse=orelse):
            yield from (body, orelse)
        case ast.Return(ast.Tuple([first, second, *rest])):
            yield ast.Return(ast.Tuple([second, first, *rest]))
        case ast.Call():
            yield from _call_alternatives(node)


def _call_alternatives(node: ast.Call) -> Iterator[ast.AST]:
    name = getattr(node.func, "attr", getattr(node.func, "id", ""))
    if name in UNWRAPPED and len(node.args) == 1:
        yield node.args[0]
    if name in ("swapaxes", "transpose") and isinstance(node.func, ast.Attribute):
        yield node.func.value
    if isinstance(node.func, ast.Name) and name in NAMES:
        yield _with(node, func=ast.Name(NAMES[name]))
    for index in range(len(node.args) - 1):
        swapped = [*node.args]
        swapped[index : index + 2] = swapped[index + 1], swapped[index]
        yield _with(node, args=swapped)
    for keyword in node.keywords:  # back to the default
        yield _with(node, keywords=[other for other in node.keywords if other is not keyword])
