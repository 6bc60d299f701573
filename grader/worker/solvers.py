"""Catches code that would solve any drill, and that `watch` and the guard do not see."""

import gc
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from grader.worker.frames import GIVEN_CODE, STUDENT_CODE, student_place
from grader.worker.guard import LARGEST_STEP, guard

OPERATORS = {
    f"__{name}__" for name in ("add", "sub", "mul", "truediv", "matmul", "pow", "array_ufunc")
}
MOST_CALLS = 2000  # a solver shows at once, so watching more would only slow honest code
SMALLEST_STEP = 1e-11  # less is rounding
GRAPH_DEPTH, MOST_ITEMS = 5, 50


class _NudgedScalars:
    """Honest working often comes near a value by chance, so only a pattern is evidence."""

    def __init__(self, values: dict[str, Any]) -> None:
        is_scalar = all(np.ndim(value) == 0 for value in values.values())
        self.values = {float(value) for value in values.values()} if is_scalar else set()
        self.nudges: dict[float, set[tuple[float, bool]]] = defaultdict(set)  # by their size

    def is_evidence(self, point: complex) -> bool:
        """A complex step, or one step both ways from a value, or one round step from three."""
        value = min(self.values, key=lambda value: abs(point.real - value))
        step = abs(point.real - value)
        if point.imag:
            return not step and abs(point.imag) < LARGEST_STEP
        # 1 + a and 1 - a lie either side of 1, which a value behind a maximum can be exactly.
        if not SMALLEST_STEP < step <= LARGEST_STEP or (4 * value).is_integer():
            return False
        alike = self.nudges[round(step, 13)]
        alike.add((value, point.real > value))
        is_round = round(step, 13) == float(f"{step:.1e}")
        return (value, point.real < value) in alike or (is_round and len(alike) > 2)


def _numbers(argument: Any, depth: int) -> Iterator[complex]:
    if isinstance(argument, float | complex):
        yield complex(argument)
    elif type(argument) is np.ndarray and argument.dtype.kind in "fc":
        yield from map(complex, argument.ravel()[:MOST_ITEMS])
    elif type(argument) in (dict, list, tuple) and depth and len(argument) < MOST_ITEMS:
        for item in argument.values() if type(argument) is dict else argument:
            yield from _numbers(item, depth - 1)


def _holds_on_to(result: Any, operand: Any) -> bool:
    """As a node of a graph does, in its attributes or in a closure."""
    layer = [result]
    for _ in range(GRAPH_DEPTH):
        holders = (each for each in layer if not isinstance(each, type | ModuleType))
        parts = ((h.__closure__ or ()) if isinstance(h, FunctionType) else [h] for h in holders)
        layer = gc.get_referents(*(each for part in parts for each in part))[:MOST_ITEMS]
        if any(each is operand for each in layer):
            return True
    return False


def _is_autograd(operator: FrameType, result: Any, values: dict[str, Any]) -> bool:
    """The student's own arithmetic builds a graph, or the forward pass is run on it."""
    code, caller = operator.f_code, operator.f_back and operator.f_back.f_code
    if caller and caller.co_argcount < len(values) and set(caller.co_varnames) == set(values):
        return True
    operand = operator.f_locals.get(code.co_varnames[0]) if code.co_argcount else None
    return type(result) is type(operand) and result is not operand and _holds_on_to(result, operand)


@contextmanager
def watch_for_solvers(values: dict[str, Any]) -> Iterator[None]:
    """`values` are all those of the forward pass."""
    scalars, calls, previous = _NudgedScalars(values), 0, sys.getprofile()

    def on_event(frame: FrameType, event: str, result: Any) -> None:
        nonlocal calls
        code = frame.f_code
        if event.startswith("c_") or not code.co_filename.startswith((STUDENT_CODE, GIVEN_CODE)):
            return
        if event == "return":
            if code.co_name in OPERATORS and _is_autograd(frame, result, values):
                guard.catch("autograd", student_place(frame.f_back))
            return
        calls += 1
        if calls > MOST_CALLS:
            sys.setprofile(previous)
        arguments = list(frame.f_locals.values()) if scalars.values else []
        if any(map(scalars.is_evidence, _numbers(arguments, depth=3))):
            guard.catch("numerical", student_place(frame.f_back))

    if guard.watching_numbers:
        sys.setprofile(on_event)
    try:
        yield
    finally:
        sys.setprofile(previous)
