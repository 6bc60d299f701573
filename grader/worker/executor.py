"""The worker's side of the conversation: load an answer, call it, and say what happened."""

import contextlib
import importlib
import io
import sys
import traceback
import tracemalloc
from collections.abc import Callable, Iterable
from types import CodeType
from typing import Any, BinaryIO, TextIO

import numpy as np

from grader import limits
from grader.records import dataclass
from grader.worker import wire
from grader.worker.frames import GIVEN_CODE, STUDENT_CODE
from grader.worker.guard import guard
from grader.worker.harnesses import WrongForm, named, run_case, with_partners
from grader.worker.house_rules import HouseRules
from grader.worker.messages import (
    REQUESTS,
    Call,
    Draw,
    Import,
    Load,
    Raised,
    Reply,
    Request,
    Search,
    read_request,
)
from grader.worker.modules import MAIN, Modules, NotAvailable, NoTorch, extend_builtins, run_source
from grader.worker.objects import answer_in
from grader.worker.runtime import runtimes_own
from grader.worker.scratch import scratch
from grader.worker.unfinished import finished_steps
from grader.worker.watch import watch_for_nudges

MOST_FAILURES = 50  # of the statements that failed while loading, those that are reported


class Printed(io.RawIOBase):
    """Keeps the start of what is printed."""

    name, data = "<stdout>", b""

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.data += bytes(data[: max(0, 4 * limits.PRINTED_CHARACTERS - len(self.data))])
        return len(data)

    def fileno(self) -> int:
        return 1

    def close(self) -> None:  # one answer's tidying up must not silence the next
        pass

    def take(self) -> str:
        data, self.data = self.data, b""
        return data.decode(errors="replace")[: limits.PRINTED_CHARACTERS]


@dataclass
class Answer:
    function: Any
    written: Any  # the class, say, where `function` is bound to a harness
    modules: Modules
    support: Any  # the spec's harnesses
    forbids: list[str]


class Executor:
    def __init__(self, rules: HouseRules) -> None:
        self.rules, self.has_torch = rules, "torch" in rules.packages
        self.answers: dict[str, Answer] = {}
        self.support: dict[tuple[str, str], Any] = {}
        self.script: Modules | None = None  # a whole file runs once, for all its exercises
        self.printed = Printed()
        acts = (self._load, self._import, self._call, self._draw, self._search)
        self.acts: dict[type, Any] = dict(zip(REQUESTS, acts, strict=True))
        self.output: TextIO | None = None

    def move_in(self) -> None:
        """Make this process one that runs answers."""
        if self.has_torch:
            from grader.worker.tensors import watch_pytorch

            watch_pytorch()
        sys.stdin = io.StringIO()
        extend_builtins()
        self.rules.install()

    def handle(self, request: Request) -> bytes:
        """The encoded reply."""
        guard.found = self.rules.refused = None
        if sys.stdout is not self.output or sys.stderr is not self.output:
            self.output = io.TextIOWrapper(self.printed, "utf-8", "replace", write_through=True)
            sys.stdout = sys.stderr = self.output
        try:
            reply = self.acts[type(request)](request)
            if not guard.found:
                message = self._encode(reply)
                wire.reply_size(message)
                return message
        except BaseException as error:
            reply = Reply(self._finished_steps(error, request), error=describe(error))
            missed = Modules.current and Modules.current.missed_import
            if isinstance(error, NameError) and missed:  # an `except` may have hidden the cause
                self.rules.refused = self.rules.refused or ("library", missed)
        finally:
            guard.armed = guard.watching_numbers = False
        return self._encode(Reply(forbidden=guard.found) if guard.found else reply)

    def _finished_steps(self, error: BaseException, request: Request) -> Any:
        if isinstance(request, Call) and request.steps:
            with contextlib.suppress(Exception):  # they may be too big to send
                steps = finished_steps(error, request)
                wire.reply_size(wire.encode(steps))
                return steps
        return None

    def _encode(self, reply: Reply) -> bytes:
        refused = self.rules.refused or (("space", None) if scratch.lost_data else None)
        return wire.encode(reply._replace(printed=self.printed.take(), refused=refused))

    def _load(
        self, request: Load, swapped: Iterable[tuple[tuple[str, int], CodeType]] = ()
    ) -> Reply:
        for name, reason in request.forbids:
            guard.watch(name, reason)
        if not (modules := self.script):
            if request.seed:
                self._seed()
            libraries = [*request.libraries, *(["torch"] if self.has_torch else [])]
            modules = Modules(request.modules, libraries, request.as_script)
            self.script = modules if modules.as_script else None
            for (module, position), code in swapped:
                modules.sources[module].statements[position] = [code]
            modules.start()
        names = vars(modules.loaded[MAIN])
        support = self._support(request.given, request.support)
        function = answer_in(names, request.function, request.binding, support)
        uses_tensors = str(names.get("ARRAYS")).lower() in ("torch", "pytorch")
        if uses_tensors:
            if not self.has_torch:
                raise NoTorch("`torch` cannot be imported here")
            from grader.worker import tensors

            for module, name in request.unchanged:
                if module in modules.loaded:
                    given = tensors.taking_tensors(getattr(support.solution, name))
                    _replace(modules, getattr(modules.loaded[module], name, None), given)
            function = tensors.taking_arrays(function) if callable(function) else None
            names = {n: tensors.sealing_cache(names[n]) for n in request.partners if n in names}
        support = with_partners(support, request.partners, names)
        forbids = [name for name, _ in request.forbids]
        written = names.get(request.function) if request.binding else function
        self.answers[request.exercise] = Answer(function, written, modules, support, forbids)
        failures = [describe(e, at) for e, at in modules.failures[:MOST_FAILURES]]
        return Reply(failures=failures, found=callable(function), uses_tensors=uses_tensors)

    def _import(self, request: Import) -> Reply:
        for name in request.modules:
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
        return Reply()

    def _seed(self) -> None:
        import random

        random.seed(0)
        np.random.seed(0)
        if self.has_torch:
            sys.modules["torch"].default_generator.manual_seed(0)

    def _support(self, given: str, support: str) -> Any:
        if (given or support) and (given, support) not in self.support:
            self.support[given, support] = run_source(
                support, solution=run_source(given, GIVEN_CODE)
            )
        return self.support.get((given, support))

    def _call(self, request: Call) -> Reply:
        answer = self.answers[request.exercise]
        answer.modules.activate()
        guard.armed, guard.forbids, guard.watching_numbers = True, answer.forbids, request.watch
        if self.has_torch and not request.inspect:
            # Inspection slows a long run, but it is also what lets precisions mix.
            with contextlib.suppress(RuntimeError):
                return Reply(run_case(answer.function, answer.support, request))
        if not (self.has_torch or request.watch or request.measure_memory):
            return Reply(run_case(answer.function, answer.support, request))
        with contextlib.ExitStack() as stack:
            if request.watch:
                stack.enter_context(watch_for_nudges(request.inputs))
            inspection = stack.enter_context(self._inspection())
            if not request.measure_memory:
                return Reply(run_case(answer.function, answer.support, request))
            if not tracemalloc.is_tracing():
                tracemalloc.start()
                stack.callback(tracemalloc.stop)
            tracemalloc.reset_peak()
            before = tracemalloc.get_traced_memory()[0]
            value = run_case(answer.function, answer.support, request)
            peak = tracemalloc.get_traced_memory()[1] - before
            return Reply(value, max(peak, inspection.largest if inspection else 0))

    def _inspection(self) -> Any:
        if not self.has_torch:
            return contextlib.nullcontext()
        from grader.worker.tensors import Inspection

        return Inspection()

    def _search(self, request: Search) -> Reply:
        load = Load(*request.load)

        def load_with(code: list[CodeType]) -> tuple[Any, Any]:
            self._load(load, zip(request.places, code, strict=True))
            return self.answers[load.exercise].function, self.answers[load.exercise].support

        with self._inspection():
            return Reply(named(request.function)(load_with, *request.arguments))

    def _draw(self, request: Draw) -> Reply:
        from grader.worker.drawing import draw

        support = run_source(request.support, solution=run_source(request.given))
        paint = getattr(support, request.picture)
        functions = [self.answers[name].written for name in request.exercises]
        with self._inspection():
            png = draw(paint.__doc__ or request.picture, lambda figure: paint(figure, *functions))
        return Reply(png)


def _replace(modules: Modules, old: Any, new: Any) -> None:
    """Under every name that the student's modules have for it."""
    for scope in map(vars, modules.loaded.values()):
        scope.update({name: new for name, value in scope.items() if value is old and callable(old)})


def describe(error: BaseException, statement: tuple[str, int] | None = None) -> Raised:
    """An exception as plain values: its built-in kind, its text and the student's last line."""
    places = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename.startswith(STUDENT_CODE)
    ]
    kind = next(
        cls.__name__
        for cls in type(error).__mro__
        if cls.__module__ == "builtins" or cls in (WrongForm, NotAvailable, NoTorch, wire.Malformed)
    )
    try:
        text = str(error)[:300]
    except BaseException:
        text = ""
    if "can't allocate memory" in text:  # how PyTorch says MemoryError
        kind = "MemoryError"
    if sys.platform == "emscripten":
        kind = runtimes_own(error, text) or kind
    return Raised(kind, text, places[-1] if places else None, statement)


def serve(
    reader: BinaryIO,
    writer: BinaryIO,
    executor: Executor,
    before: Callable[[], None] = lambda: None,
) -> None:
    """Answer requests until the other side hangs up. `before` runs ahead of each one."""
    reply = wire.encode("ready")
    while True:
        writer.write(reply)
        writer.flush()
        before()
        if not (header := reader.read(wire.HEADER.size)):
            return
        body = bytearray(sum(wire.HEADER.unpack(header)))
        reader.readinto(body)  # type: ignore[attr-defined]
        reply = executor.handle(read_request(wire.decode(header, body)))
