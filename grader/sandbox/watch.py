"""Notices numerical differentiation while an answer runs."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

import numpy as np

from grader.sandbox.modules import STUDENT_CODE

NEARBY = 2e-3  # a nudge is smaller than this; the random entries of an input differ by far more
MOST_CALLS = 300  # finite differences show at once; watching longer only slows honest loops


def student_frame(frame: FrameType | None) -> tuple[str, int] | None:
    """The innermost place in the student's code, at or above this frame."""
    while frame and not frame.f_code.co_filename.startswith(STUDENT_CODE):
        frame = frame.f_back
    return (frame.f_code.co_filename, frame.f_lineno) if frame else None


def _arrays(values: Any) -> Iterator[np.ndarray]:
    for value in values:
        for item in value.values() if type(value) is dict else [value]:
            if type(item).__name__ == "Tensor" and not item.requires_grad:
                item = item.numpy()
            if type(item) is np.ndarray and item.dtype.kind in "fc" and item.size >= 3:
                yield item


@contextmanager
def watch_for_nudges(inputs: dict[str, Any], found: list[Any]) -> Iterator[None]:
    """Report a function that is called at two different points right beside an input."""
    originals = [array.copy() for array in _arrays(inputs.values())]
    points: dict[Any, set[bytes]] = {}
    harmless = {original.tobytes() for original in originals}
    calls = 0

    def on_call(frame: FrameType, event: str, _: Any) -> None:
        nonlocal calls
        code = frame.f_code
        if not code.co_filename.startswith(STUDENT_CODE):
            return
        calls += 1
        if calls > MOST_CALLS:
            sys.settrace(previous)
        if calls == 1:  # the answer itself
            return
        arguments = (frame.f_locals.get(name) for name in code.co_varnames[: code.co_argcount])
        for array in _arrays(arguments):
            if (point := array.tobytes()) in harmless:
                continue
            if not any(_is_nudged(array, original) for original in originals):
                harmless.add(point)
            else:
                points.setdefault(code, set()).add(point)
                if len(points[code]) > 1 and not found:
                    found.append(("numerical", student_frame(frame.f_back)))

    previous = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(previous)


def _is_nudged(array: np.ndarray, original: np.ndarray) -> bool:
    if array.dtype == np.float32:  # a change of precision is no nudge
        original = original.astype(np.float32)
    if array.shape == original.shape:
        return bool(0 < np.abs(array - original).max() < NEARBY)
    if array.shape == original.shape[-1:]:  # one row at a time
        return bool(0 < np.abs(array - original).max(axis=-1).min() < NEARBY)
    return False
