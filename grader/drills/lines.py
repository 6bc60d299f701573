"""The line on which an answer works out one gradient, where no repair has marked a slip."""

import ast
from collections.abc import Iterator, Sequence
from typing import Any

from grader.drills import BACKWARD
from grader.drills.drill import Step
from grader.feedback import Excerpt, Location
from grader.submission.program import Program
from grader.worker.unfinished import SPELLINGS

Setting = tuple[Any, ast.expr]  # a statement or a dict's entry, and the expression that it stores


def line_of(
    program: Program, name: str, suspects: Sequence[Step], is_dropped: bool
) -> tuple[Location, Excerpt] | None:
    """Of several lines that build the gradient, the one for a suspect path, or else the last."""
    for _, _, statement in reversed(program.students_own()):
        if not (isinstance(statement.node, ast.FunctionDef) and statement.node.name == BACKWARD):
            continue
        stores = _stores(statement.node)
        if not (settings := _settings(stores, name)):
            return None
        upstream = {key for step in suspects for key in _keys(stores, step.name)}
        own = [pair for pair in settings if upstream.intersection(map(_key, ast.walk(pair[1])))]
        # A path that is worked out and still missing has been overwritten, by a later line.
        node, _ = own[-1] if own and not is_dropped else settings[-1]
        return program.excerpt(statement.filename, node)
    return None


def _key(node: ast.AST) -> str | None:
    """A variable's name, or "[h]" for the entry under "h" in any dict."""
    match node:
        case ast.Name(id):
            return id
        case ast.Subscript(slice=ast.Constant(str(key))):
            return f"[{key}]"
        case ast.Subscript(owner):
            return _key(owner)
    return None


def _stores(function: ast.FunctionDef) -> dict[str, list[Setting]]:
    stores: dict[str, list[Setting]] = {}
    for key, node, value in sorted(_each_store(function), key=lambda found: found[1].lineno):
        if key:
            stores.setdefault(key, []).append((node, value))
    return stores


def _each_store(function: ast.FunctionDef) -> Iterator[tuple[str | None, Any, ast.expr]]:
    for node in ast.walk(function):
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                yield from ((_key(t), v, v) for t, v in zip(targets, values, strict=False))
            case ast.Assign([ast.Tuple(targets)], value) | ast.Assign(targets, value):
                yield from ((_key(target), node, value) for target in targets)
            case ast.AugAssign(target, _, value) | ast.AnnAssign(target, _, ast.expr() as value):
                yield _key(target), node, value
            case ast.Dict(keys, values):
                for key, value in zip(keys, values, strict=True):
                    yield f"[{getattr(key, 'value', '')}]", value, value
            case ast.Call(ast.Name("dict") | ast.Attribute(attr="update"), keywords=keywords):
                yield from ((f"[{each.arg}]", each.value, each.value) for each in keywords)


def _keys(stores: dict[str, list[Setting]], name: str) -> list[str]:
    """Where a gradient is kept: in the dict that is returned, and in what that entry copies."""
    spelt = [spelling.format(name) for spelling in SPELLINGS]
    keys = [key for key in (f"[{name}]", *(f"[{each}]" for each in spelt)) if key in stores][:1]
    keys = keys or [key for key in spelt if key in stores][:1]
    if keys and len(stores[keys[0]]) == 1 and (copied := _key(stores[keys[0]][0][1])) in stores:
        # Unless it is another gradient that is handed on, that is where the work is done.
        is_shared = sum(_key(own[0][1]) == copied for own in stores.values()) > 1
        if copied in spelt or not (is_shared or copied.startswith("[")):
            keys.append(copied)
    return keys


def _settings(stores: dict[str, list[Setting]], name: str) -> list[Setting]:
    keys = _keys(stores, name)
    return stores[keys[-1]] if keys else []
