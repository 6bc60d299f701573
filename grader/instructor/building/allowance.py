"""The time that an answer gets, from the work that the solution does.

The work is counted and not timed, so that a suite is the same wherever and whenever it is built.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FrameType, ModuleType
from typing import Any

import numpy as np

# Fitted to the times of the built-in solutions. docs/limits.md says how well.
LINE_SECONDS, ENTRY_SECONDS = 4e-6, 3e-9
# How many times the solution's time an answer may take. Scalar loops are that much slower than
# one NumPy call; a training step is already many small calls.
LOOP_ALLOWANCE, TRAINING_ALLOWANCE = 5000, 100
MOST_LOOP_SECONDS = 30.0


@dataclass
class Work:
    lines: int = 0
    entries: int = 0  # of the arrays that a function holds or hands back, each time that it returns
    entered: set[int] = field(default_factory=set)  # the first line of each function that ran

    @property
    def seconds(self) -> float:
        return self.lines * LINE_SECONDS + self.entries * ENTRY_SECONDS

    def allowance(self, is_training: bool) -> float:
        if is_training:
            return TRAINING_ALLOWANCE * self.seconds
        return min(LOOP_ALLOWANCE * self.seconds, MOST_LOOP_SECONDS)


@contextmanager
def counting(solution: ModuleType) -> Iterator[Work]:
    """Only the solution's own lines count, since NumPy's depend on its version and its caches."""
    work, previous = Work(), sys.gettrace()

    def on_event(frame: FrameType, event: str, returned: Any) -> Any:
        if frame.f_globals is not vars(solution):
            return None
        if event == "line":
            work.lines += 1
        elif event == "return":
            work.entered.add(frame.f_code.co_firstlineno)
            parts = returned.values() if isinstance(returned, dict) else [returned]
            values = [*frame.f_locals.values(), *(returned if type(returned) is tuple else parts)]
            work.entries += sum({id(v): v.size for v in values if type(v) is np.ndarray}.values())
        return on_event

    sys.settrace(on_event)
    try:
        yield work
    finally:
        sys.settrace(previous)
