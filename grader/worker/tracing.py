"""A harness that notes what each line of an answer changes, for a student to read."""

import contextlib
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from numbers import Number
from types import FrameType
from typing import Any

import numpy as np

from grader.worker.frames import Place
from grader.worker.harnesses import Answer, named
from grader.worker.objects import fields, is_tensor

PASSES = 3  # of one line in a loop, those that are shown
MOST_NOTES = 600
MOST_LINES = 300_000  # run in all, which ends an endless loop
MOST_ENTRIES = 60  # of an array that is shown in full
MOST_PARTS = 40  # of a dict or a list
# (depth of calls, sort, name or file, text or line). The sorts are call, line, value and later.
Note = tuple[int, str, str, Any]


class Enough(BaseException):
    """Ends the run, once there is nothing more to note."""


def traced(
    answer: Answer,
    *helpers: Any,
    harness: str | None,
    inputs: dict[str, Any],
    calls: list[int],
    statements: list[tuple[str, int, int]],
    skipped: list[str],
    shows_result: bool,
) -> list[Note]:
    """Run a case, and return the notes on these calls of the answer, counted from 0.

    `statements` has each one's file and its first and last line. The `skipped` functions are not
    entered. A harness of the spec's own comes as the first of `helpers`.
    """
    tracer, count = _Tracer(statements, skipped, harness is not None, shows_result), 0

    def watched(*arguments: Any, **keywords: Any) -> Any:
        nonlocal count
        count += 1
        if count - 1 > max(calls):
            raise Enough
        if count - 1 not in calls:
            return answer(*arguments, **keywords)
        tracer.notes.append((0, "call", "", count))
        sys.settrace(tracer.enter)
        try:
            return answer(*arguments, **keywords)
        finally:
            sys.settrace(None)

    with contextlib.suppress(Exception, SystemExit, Enough):  # a plain run has reported it
        _run(watched, helpers, harness, inputs)
    return tracer.notes


def count_calls(answer: Answer, *helpers: Any, harness: str, inputs: dict[str, Any]) -> int:
    """How often the harness calls the answer, up to any error."""
    count = 0

    def counted(*arguments: Any, **keywords: Any) -> Any:
        nonlocal count
        count += 1
        return answer(*arguments, **keywords)

    with contextlib.suppress(Exception, SystemExit):
        _run(counted, helpers, harness, inputs)
    return count


def _run(answer: Answer, helpers: Any, harness: str | None, inputs: dict[str, Any]) -> None:
    if harness is None:
        answer(*inputs.values())
    elif ":" in harness:
        named(harness)(answer, *helpers, **inputs)
    else:
        helpers[0](answer, *helpers[1:], **inputs)


@dataclass
class _Call:
    """One running function."""

    seen: dict[str, str]  # each variable, as it was last shown
    place: Place | None = None
    passes: Counter[Place] = field(default_factory=Counter)
    is_quiet: bool = False  # in a loop's later passes
    is_raising: bool = False


class _Tracer:
    def __init__(
        self,
        statements: list[tuple[str, int, int]],
        skipped: list[str],
        has_harness: bool,
        shows_result: bool,
    ) -> None:
        self.starts = {
            (file, line): (file, first)
            for file, first, last in statements
            for line in range(first, last + 1)
        }
        self.files = {file for file, _ in self.starts}
        self.skipped, self.has_harness, self.shows_result = skipped, has_harness, shows_result
        self.notes: list[Note] = []
        self.stack: list[_Call] = []
        self.lines = 0

    def enter(self, frame: FrameType, event: str, _: Any) -> Callable[..., Any] | None:
        code = frame.f_code
        is_inline = code.co_name.startswith("<") and bool(self.stack)  # a lambda or comprehension
        if code.co_filename not in self.files or is_inline or code.co_name in self.skipped:
            return None
        lines = ((code.co_filename, line) for _, _, line in code.co_lines())
        if not any(place in self.starts for place in lines):  # a method that is known to be right
            return None
        if self.stack and self.stack[-1].is_quiet:
            return None
        shows_arguments = self.has_harness and not self.stack  # the script does not have these
        self.stack.append(_Call({} if shows_arguments else _variables(frame)))
        self._note_changes(frame)
        return self._step

    def _step(self, frame: FrameType, event: str, value: Any) -> Callable[..., Any]:
        call = self.stack[-1]
        if event == "line":
            call.is_raising = False
            self._line(frame, call)
        elif event == "exception":
            call.is_raising = True
        elif event == "return":
            self._note_changes(frame)
            if not call.is_raising and (self.shows_result or len(self.stack) > 1):
                for name, text in _parts("result", value):
                    self._note("value", name, text)
            self.stack.pop()
        return self._step

    def _line(self, frame: FrameType, call: _Call) -> None:
        self.lines += 1
        if self.lines > MOST_LINES:
            raise Enough
        place = self.starts.get((frame.f_code.co_filename, frame.f_lineno))
        if place is None or place == call.place:
            return
        call.place = place
        call.passes[place] += 1
        is_quiet = call.passes[place] > PASSES
        if not (is_quiet and call.is_quiet):
            self._note_changes(frame)
            self._note("later" if is_quiet else "line", *place)
        call.is_quiet = is_quiet

    def _note_changes(self, frame: FrameType) -> None:
        call, now = self.stack[-1], _variables(frame)
        for name, text in now.items():
            if call.seen.get(name) != text:
                self._note("value", name, text)
        call.seen = now

    def _note(self, sort: str, name: str, detail: Any) -> None:
        if len(self.notes) >= MOST_NOTES:
            raise Enough
        self.notes.append((len(self.stack) - 1, sort, name, detail))


def _variables(frame: FrameType) -> dict[str, str]:
    """Another name for a dict that is already there, such as a cache, is no news."""
    variables, dicts = dict[str, str](), set[int]()
    for name, value in list(frame.f_locals.items()):
        if id(value) not in dicts and name.isidentifier():
            variables.update(_parts(name, value))
        if isinstance(value, dict):
            dicts.add(id(value))
    return variables


def _parts(name: str, value: Any, depth: int = 0) -> Iterator[tuple[str, str]]:
    """A value as text, or each of its parts, by name."""
    is_sequence = isinstance(value, list | tuple) and not all(isinstance(v, Number) for v in value)
    if depth < 3 and (is_sequence or (isinstance(value, dict) and value)):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        for position, (key, item) in enumerate(list(items)[:MOST_PARTS]):
            label = f"{type(key).__name__} {position}" if fields(key) else repr(key)
            yield from _parts(f"{name}[{label}]", item, depth + 1)
    elif text := shown(value):
        yield name, text
    elif depth < 2:  # of an object, the numbers; what else it holds may lead to a whole graph
        for key, item in fields(value).items():
            if isinstance(item, Number | np.ndarray):
                yield f"{name}.{key}", shown(item)


def shown(value: Any) -> str:
    """Numbers to five digits, and an array with its shape. Nothing for a function and the like."""
    if is_tensor(value):
        value = value.detach().numpy()
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "fiub":
        return f"{grid(value)}  shape {value.shape}" if value.ndim else shown(value.item())
    if isinstance(value, float):
        return f"{value + 0.0:.5g}"  # the sum turns -0 into 0
    if value is None or isinstance(value, int | str | list | tuple | dict | slice | range):
        return repr(value)[:200]
    return ""


def grid(array: Any) -> str:
    """Aligned in columns or, if there are too many entries to read, summed up."""
    if array.size > MOST_ENTRIES:
        numbers = np.asarray(array, float)
        low, high, mean, std = numbers.min(), numbers.max(), numbers.mean(), numbers.std()
        return f"from {low:.5g} to {high:.5g}, with mean {mean:.5g} and std {std:.5g}"
    width = max((len(shown(entry)) for entry in array.flat), default=0)
    aligned: Any = {"all": lambda entry: shown(entry).rjust(width)}
    return np.array2string(array, 100, formatter=aligned).replace("\n\n", "\n")
