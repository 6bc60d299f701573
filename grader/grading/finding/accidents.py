"""What one traced run shows by itself: a clash of shapes, a huge broadcast, a first infinity."""

import ast
from collections.abc import Iterator
from typing import Any

import numpy as np

from grader.grading.finding.edits import REDUCTIONS, SYMBOLS
from grader.grading.finding.failure import Failure
from grader.grading.finding.findings import Mark, Mismatch
from grader.grading.finding.listing import Step, is_variable
from grader.grading.finding.tracing import Trace

RESHAPERS = ("newaxis", "reshape", "unsqueeze", "view", "expand_dims")


def mismatch_in(failure: Failure) -> Mismatch | None:
    """Two arrays that did not fit, or else a column that met a row of its own length."""
    trace, case = failure.trace, failure.bench.exercise.cases.index(failure.case)
    for step in [failure.raised_in] if failure.raised_in else failure.ran:
        for node, operator, sides in _operations(step):
            shapes = [_shape(trace, step, side) for side in sides]
            row, column = sorted(shapes, key=len)
            if failure.raised_in and row and trace.counts[node] < trace.counts[sides[1]]:
                is_odd = operator != "@" and len(row) < len(column)
                odd_one = sides[shapes.index(row)]
                sort, maker = "clash", _reduced_in(trace, step, odd_one) if is_odd else None
            elif failure.raised_in and operator == "@" and trace.is_number(sides[0]):
                sort, maker = "clash", trace.maker(step, sides[0])
            elif len(row) == 1 < row[0] and column == (*row, 1) and operator != "@":
                makers = [trace.maker(step, side) for side in sides]
                if any(_reshapes(each) for each in (step, *makers) if each):
                    continue
                sort, maker = "broadcast", makers[shapes.index(column)]
            else:
                continue
            made = failure.mark(maker, maker.value, "keepdims") if maker else None
            return Mismatch(failure.mark(step, node, sort), case, operator, shapes, made)
    return None


def _operations(step: Step) -> Iterator[tuple[Any, str, list[Any]]]:
    """Each with its operator and its two sides."""
    for node in step.nodes:
        if isinstance(node, ast.BinOp) and (operator := SYMBOLS.get(type(node.op))):
            yield node, operator, [node.left, node.right]
    if isinstance(statement := step.statement, ast.AugAssign) and is_variable(statement.target):
        yield statement, SYMBOLS.get(type(statement.op), ""), [statement.target, step.value]


def _shape(trace: Trace, step: Step, node: Any) -> tuple[int, ...]:
    if node in step.targets:
        return tuple(getattr(trace.scopes[step].get(step.listing.text(node)), "shape", ()))
    return trace.shape(node)


def _reshapes(step: Step) -> bool:
    """Then a column is one on purpose, as for an outer product."""
    indices = (
        part for n in step.nodes if isinstance(n, ast.Subscript) for part in ast.walk(n.slice)
    )
    has_none = any(isinstance(part, ast.Constant) and part.value is None for part in indices)
    return has_none or any(getattr(node, "attr", "") in RESHAPERS for node in step.nodes)


def _reduced_in(trace: Trace, step: Step, node: Any) -> Step | None:
    """The earlier step in which a value lost an axis to a sum or the like."""
    if not (maker := trace.maker(step, node)):
        return None
    if any(getattr(part, "attr", "") in REDUCTIONS for part in maker.nodes):
        return maker
    alike = (
        n for n in maker.nodes if is_variable(n) and trace.shape(n) == trace.shape(maker.value)
    )
    return next(filter(None, (_reduced_in(trace, maker, part) for part in alike)), None)


def first_not_finite(failure: Failure) -> Mark | None:
    """The first expression to make an infinity or a NaN out of right values."""
    for step in failure.ran:
        for node in step.nodes:
            parts = [
                _badness(failure.trace.first(part)) for part in ast.walk(node) if part is not node
            ]
            is_written = isinstance(node, ast.Attribute) or max(parts, default=-1) < 0  # np.inf
            if is_written or failure.is_own_call(node):
                continue
            if _badness(failure.trace.first(node)) > max(parts, default=0):
                is_cause = failure.starts_from_known(step)
                return failure.mark(step, node, "not_finite") if is_cause else None
    return None


def _badness(value: np.ndarray | None) -> int:
    """Minus infinity is how masks are written, so it is the least."""
    if value is None:
        return -1
    if value.dtype.kind != "f" or np.isfinite(value).all():
        return 0
    return 2 if np.isnan(value).any() or np.isposinf(value).any() else 1
