"""The methods of a class as units of their own, named as in `Tensor.backward`."""

import ast
import copy
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import lru_cache

from grader.submission.names import FUNCTIONS, scan
from grader.submission.statements import Statement, parse_statements
from grader.worker.frames import GIVEN_CODE

UNWRITTEN = "NotImplementedError"


def methods(node: ast.AST | None) -> dict[str, ast.stmt]:
    if not isinstance(node, ast.ClassDef):
        return {}
    return {f"{node.name}.{part.name}": part for part in node.body if isinstance(part, FUNCTIONS)}


def unit_at(statement: Statement, node: ast.AST) -> str:
    """The method that holds a node, or else what the whole statement defines."""
    holders = (name for name, part in methods(statement.node).items() if node in ast.walk(part))
    return next(holders, min(statement.names.bound, default=""))


@lru_cache(maxsize=32)
def partly_given(stub: str) -> dict[str, str]:
    """The stub's classes and methods, and those functions that have given lines around a region."""
    found: dict[str, str] = {}
    for statement in parse_statements(GIVEN_CODE, stub):
        node = statement.node
        if isinstance(node, ast.ClassDef):
            found |= {name: _meaning(part) for name, part in methods(node).items()}
        elif statement.is_stub or UNWRITTEN not in statement.names.used_later:
            continue
        if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            found[node.name] = _meaning(node)
    return found


def is_untouched(unit: str, node: ast.AST | None, stub: str) -> bool:
    """Whether it is still as the stub has it."""
    as_given = partly_given(stub).get(unit)
    try:
        return bool(node and as_given and as_given == _meaning(node))
    except RecursionError:
        return False


def is_finished(unit: str, stub: str) -> bool:
    """Whether it is a method that the stub gives whole."""
    return "." in unit and UNWRITTEN not in partly_given(stub).get(unit, UNWRITTEN)


@lru_cache(maxsize=256)
def _meaning(node: ast.AST) -> str:
    """Whatever its spacing and comments. nbgrader's stubs have brackets after their `raise`."""
    return ast.unparse(node).replace(f"{UNWRITTEN}()", UNWRITTEN)


def reached(statements: Iterable[Statement], start: Iterable[str], stub: str) -> set[str]:
    """The names behind these units. Of a class of the stub, only the methods called on `self`."""
    nodes: dict[str, list[ast.stmt]] = {}
    for statement in statements:
        match statement.node:
            case ast.ClassDef(name) if name in partly_given(stub):
                nodes |= {unit: [part] for unit, part in methods(statement.node).items()}
            case ast.Assign([ast.Attribute(ast.Name(owner), method)]):  # added afterwards
                nodes[f"{owner}.{method}"] = [statement.node]
            case ast.stmt() as node:
                for name in statement.names.bound:
                    nodes.setdefault(name, []).append(node)
    found, pending = set(start), list(start)
    while pending:
        unit = pending.pop()
        new: set[str] = set()
        for names, of_self in map(_uses, nodes.get(unit, ())):
            new |= names | {f"{unit.partition('.')[0]}.{name}" for name in of_self}
        new = new.intersection(nodes) - found
        found |= new
        pending += new
    return found


@lru_cache(maxsize=256)  # every exercise of a class asks about the same methods
def _uses(node: ast.stmt) -> tuple[set[str], set[str]]:
    """The global names, and the attributes of `self`."""
    names = scan([node])
    of_self = {
        part.attr
        for part in (ast.walk(node) if names.attributes else ())
        if isinstance(part, ast.Attribute) and getattr(part.value, "id", "") == "self"
    }
    return names.used | names.used_later, of_self


def owner(unit: str, graded: Collection[str]) -> str:
    """A method that is no exercise itself belongs to its class, if that is one."""
    name = unit.partition(".")[0]
    return name if unit not in graded and name in graded else unit


def edited_units(old: Statement, new: Statement) -> set[str]:
    before, after = methods(old.node), methods(new.node)
    return {name for name in before if before[name] is not after.get(name)} or old.names.bound


def with_edits(old: Statement, *versions: Statement) -> Statement:
    """A class with each method from the first version that edits it. The rest keep their lines."""
    nodes = [old.node, *(version.node for version in versions)]
    bodies = [node.body for node in nodes if isinstance(node, ast.ClassDef)]
    if len(bodies) < len(nodes) or len(set(map(len, bodies))) > 1:
        return versions[0]
    node = copy.copy(old.node)
    assert isinstance(node, ast.ClassDef)
    node.body = [
        next((other for other in others if ast.dump(other) != ast.dump(part)), part)
        for part, *others in zip(*bodies, strict=True)
    ]
    return replace(old, node=node, names=scan([node]))
