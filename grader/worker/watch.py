"""Notices a function being called at points right beside an input: numerical differentiation."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import FrameType
from typing import Any

import numpy as np

from grader.worker.frames import GIVEN_CODE, STUDENT_CODE, student_place
from grader.worker.guard import guard, is_complex_step
from grader.worker.objects import is_tensor

NEARBY = 2e-3  # a nudge is smaller than this; the random entries of an input differ by far more
# Finite differences show at once, so watching more would only slow honest code.
MOST_CALLS, MOST_ROWS = 300, 256
SHORTEST_ROW = 3  # shorter ones could be near each other by chance


def _arrays(values: Any) -> Iterator[np.ndarray]:
    for value in values:
        inside = value.values() if type(value) is dict else value
        for item in inside if type(value) in (dict, list, tuple) and len(value) < 50 else [value]:
            if is_tensor(item):
                with suppress(RuntimeError, TypeError):  # under vmap, say, it has no data
                    item = item.detach().numpy()
            if type(item) is np.ndarray and item.dtype.kind in "fc" and item.size >= SHORTEST_ROW:
                yield item


def _rows(array: np.ndarray) -> np.ndarray:
    return array.reshape(-1, array.shape[-1])[:MOST_ROWS]


class _Nudges:
    """Points are compared row by row, so that it makes no difference how they are batched."""

    def __init__(self, inputs: dict[str, Any]) -> None:
        self.arrays = [array.copy() for array in _arrays(inputs.values())]
        self.rows: dict[int, np.ndarray] = {}  # the inputs' rows, by their length
        self.seen = {array.tobytes() for array in self.arrays}
        self.nudged: dict[Any, bytes] = {}  # by function and row of the inputs

    def _input_rows(self, length: int) -> np.ndarray:
        if length not in self.rows:
            views = [view for a in self.arrays for view in (a, a.T, a.ravel())]
            fitting = [_rows(view) for view in views if view.shape[-1] == length]
            self.rows[length] = np.concatenate([np.empty((0, length)), *fitting])
        return self.rows[length]

    def is_evidence(self, function: Any, array: np.ndarray) -> bool:
        """One complex step, or a second real point beside the same row of an input."""
        if (whole := array.tobytes()) in self.seen:
            return False
        self.seen.add(whole)
        rows = _rows(array if array.shape[-1] >= SHORTEST_ROW else array.ravel())
        originals = self._input_rows(rows.shape[-1]).astype(rows.real.dtype)
        close = np.abs(rows.real[:, None, 0] - originals[:, 0]) < NEARBY
        for row, original in zip(*np.nonzero(close), strict=True):
            distance = np.abs(rows[row] - originals[original]).max()
            if not 0 < distance < NEARBY * min(1, originals[original].std()):
                continue
            point = rows[row].tobytes()
            if (
                is_complex_step(array)
                or self.nudged.setdefault((function, original), point) != point
            ):
                return True
        return False


@contextmanager
def watch_for_nudges(inputs: dict[str, Any]) -> Iterator[None]:
    nudges, calls = _Nudges(inputs), 0

    def on_call(frame: FrameType, event: str, _: Any) -> None:
        nonlocal calls
        code = frame.f_code
        if not code.co_filename.startswith((STUDENT_CODE, GIVEN_CODE)):
            return
        if not (place := student_place(frame.f_back)):  # the answer itself
            return
        calls += 1
        if calls > MOST_CALLS:
            sys.settrace(previous)
        arguments = (frame.f_locals.get(name) for name in code.co_varnames[: code.co_argcount])
        if any(nudges.is_evidence(code, array) for array in _arrays(arguments)):
            guard.catch("numerical", place)

    previous = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(previous)
