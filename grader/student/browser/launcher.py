"""Workers that share the checker's own interpreter.

A browser starts no process, and without special response headers one thread cannot wait for
another. So, like portable workers, these contain accidents and not attacks.
"""

import contextvars
import importlib
import io
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any, Protocol

from grader.limits import Limits
from grader.worker import integers, scratch, wire
from grader.worker.executor import Executor, serve
from grader.worker.frames import student_place
from grader.worker.guard import guard
from grader.worker.house_rules import HouseRules
from grader.worker.launching import Launcher, Stopped, Worker
from grader.worker.runtime import warm_up

# By how much the two parts of a time limit grow. The course's part is mostly a wait for an endless
# loop. The allowance is for loops over single entries, which are many times slower here.
BASE_SLOWDOWN, ALLOWANCE_SLOWDOWN = 2.0, 20.0
# A slip such as `np.random.seed = 0` must reach neither the checker nor the next check.
SHARED_MODULES = ("builtins", "math", "random", "numpy", "numpy.linalg", "numpy.random")
RECURSION_LIMIT = 1000
Changes = list[tuple[dict[str, Any], str, Any]]  # a module's names, one of them, and its value


class Watchdog(Protocol):
    """JavaScript's, which sends SIGINT while a request is past a limit.

    A signal cannot end a loop within C. Then the page ends the Web Worker, and has a new one
    do everything again, up to that request.
    """

    cause: Any  # of a `Stopped`: why the request has to end, or why it ended the last time

    def arm(self, seconds: float, memory_mb: int) -> None: ...

    def disarm(self) -> None: ...


class PastLimit(BaseException):
    """Ends the student's code."""


class Interpreter:
    """What is done once, so that this interpreter can run answers."""

    def __init__(self, watchdog: Watchdog) -> None:
        self.watchdog = watchdog
        self.trace = ""  # where the current request was when it passed a limit
        scratch.install()
        self.rules = HouseRules(warm_up(False, []), enforce=True)
        Executor(self.rules).move_in()
        sys.meta_path.remove(self.rules)  # no other library is installed here to be refused
        signal.signal(signal.SIGINT, self._interrupt)
        scopes = (vars(importlib.import_module(name)) for name in SHARED_MODULES)
        self.originals = [(scope, dict(scope)) for scope in scopes]
        integers.install()
        self.widening = self.take_changes()

    def take_changes(self) -> Changes:
        """Put the shared modules back as they were, and return what they held."""
        changes = [
            (scope, name, scope[name])
            for scope, original in self.originals
            for name, value in original.items()
            if scope.get(name, value) is not value
        ]
        for scope, original in self.originals:
            scope.update(original)
        return changes

    def _interrupt(self, _: int, frame: FrameType | None) -> None:
        if student_place(frame):
            self.trace = self.trace or "\n".join(
                f'File "{each.f_code.co_filename}", line {line} in {each.f_code.co_name}'
                for each, line in traceback.walk_stack(frame)
            )
            raise PastLimit


class InlineWorker(Worker):
    def __init__(self, interpreter: Interpreter, limits: Limits) -> None:
        self.interpreter, self.limits = interpreter, limits
        self.executor = Executor(interpreter.rules)
        self.context = contextvars.Context()  # NumPy keeps its settings there
        self.changes = interpreter.widening
        self.context.run(warm_up, False, [])

    def ask(self, request: bytes, seconds: float) -> Any:
        watchdog, replies = self.interpreter.watchdog, io.BytesIO()
        self.interpreter.trace = ""
        base = min(seconds, self.limits.seconds)
        seconds = BASE_SLOWDOWN * base + ALLOWANCE_SLOWDOWN * (seconds - base)
        watchdog.arm(seconds, self.limits.memory_mb)
        try:
            if not watchdog.cause:
                with self._own_names():
                    self.context.run(serve, io.BytesIO(request), replies, self.executor)
        finally:
            watchdog.disarm()
        if watchdog.cause:
            raise Stopped(watchdog.cause, self.interpreter.trace)
        return wire.loads(replies.getvalue()[len(wire.encode("ready")) :])

    @contextmanager
    def _own_names(self) -> Iterator[None]:
        """Only while it runs do the shared modules hold what this worker has put there."""
        streams = sys.stdout, sys.stderr
        for scope, name, value in self.changes:
            scope[name] = value
        try:
            yield
        finally:
            self.changes = self.interpreter.take_changes()
            sys.stdout, sys.stderr = streams
            sys.setrecursionlimit(RECURSION_LIMIT)

    def close(self) -> None:
        for state in (guard, scratch.scratch):  # of which a process has one
            vars(state).update(vars(type(state)()))


class InlineLauncher(Launcher):
    is_webassembly = True

    def __init__(self, interpreter: Interpreter, limits: Limits) -> None:
        super().__init__(limits)
        self.interpreter = interpreter

    def start(self, torch: bool) -> Worker:
        return InlineWorker(self.interpreter, self.limits)

    def close(self) -> None:
        pass
