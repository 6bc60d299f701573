"""Edits that put in what may have been left out: a factor, a sum, a root or an eps."""

import ast
import math
from collections.abc import Iterator

import numpy as np

from grader.grading.finding.edits import MOST_VARIABLES, Change, Edit, Editor
from grader.grading.finding.listing import is_variable


def additions(editor: Editor) -> Iterator[Edit]:
    for node in editor.step.nodes:
        if (value := editor.trace.first(node)) is None or value.dtype == bool:
            continue
        found: list[Change] = []
        is_count = value.dtype.kind == "i" and not value.ndim
        if is_count and not isinstance(node, ast.BinOp):
            counts = ("1", *(n for n, v in editor.numbers.items() if isinstance(v, int)))
            found += (("size", f"{editor.bracketed(node)} {s} {n}") for n in counts for s in "-+")
            if is_variable(node):
                found.append(("power", f"{editor.bracketed(node)} ** 0.5"))
        elif is_count and isinstance(node, ast.BinOp) and isinstance(node.op, ast.FloorDiv):
            found.append(("size", f"{editor.bracketed(node)} + 1"))  # the posts of a fence
        if editor.is_term(node):
            found += _to_a_term(editor, editor.bracketed(node), value)
        is_argument = isinstance(editor.parents[node], ast.Call)
        if value.dtype.kind == "f" and is_argument and not editor.is_term(node):
            found.append(("sign", f"-{editor.bracketed(node)}"))
            found += (("factor", f"{editor.bracketed(node)} {sign} 2") for sign in "*/")
        if value.dtype.kind == "f" and isinstance(node, ast.BinOp) and not editor.is_term(node):
            found.append(("power", f"{editor.bracketed(node)} ** 0.5"))
        if value.dtype.kind == "f" and (editor.is_term(node) or is_argument or is_variable(node)):
            found += (("missing", text) for text in _to_a_part(editor, node, value))
        yield from (editor.edit(node, sort, text, adds=True) for sort, text in found)


def _to_a_term(editor: Editor, old: str, value: np.ndarray) -> Iterator[Change]:
    arrays = editor.variables
    fitting = [name for name, a in arrays.items() if a.ndim and _broadcasts(a, value)][
        :MOST_VARIABLES
    ]
    for other in ("2", *editor.scalars, *fitting):
        yield from (("factor", f"{old} {sign} {other}") for sign in "*/")
    yield from (("factor", f"{old} * (1 - {n})") for n, v in editor.numbers.items() if 0 < v < 1)
    yield from (("power", f"{old} ** {power}") for power in (2, 0.5, -1))
    if value.ndim:
        yield "missing", f"{math.e} ** {old}"
    for axis in (0, -1)[: value.ndim]:
        yield from (("sum", f"{old}.sum({axis}, keepdims={keep})") for keep in (False, True))
    if value.ndim > 1:
        yield "transpose", f"{old}.swapaxes(-1, -2)"
    for name in fitting:
        if arrays[name].size > value.size:
            yield "spread", f"{old} + 0 * {name}"
        elif arrays[name].dtype.kind == "f":
            yield from (("missing", f"{old} {sign} {name}") for sign in "+-")


def _to_a_part(editor: Editor, node: ast.expr, value: np.ndarray) -> Iterator[str]:
    old = editor.bracketed(node)
    if value.size and value.min() >= 0:
        yield from (f"{old} + {name}" for name, number in editor.numbers.items() if 0 < number < 1)
    if is_variable(node):
        yield from (f"{old} ** 2", f"{old} ** 0.5", f"(1 - {old})")
        if value.ndim == 1:
            yield f"{old}[:, None]"


def _broadcasts(one: np.ndarray, other: np.ndarray) -> bool:
    pairs = zip(one.shape[::-1], other.shape[::-1], strict=False)
    return all(a == b or 1 in (a, b) for a, b in pairs)
