"""The worker's side of the conversation: load an answer, call it, and say what happened."""

import contextlib
import io
import marshal
import sys
import traceback
import tracemalloc
from collections.abc import Callable
from typing import Any, BinaryIO

from grader import limits
from grader.sandbox import wire
from grader.sandbox.harnesses import WrongForm, run_case
from grader.sandbox.modules import STUDENT_CODE, Modules, NotAvailable, run_source
from grader.sandbox.watch import watch_for_nudges


class BoundedText(io.TextIOBase):
    """Keeps the start of what is printed."""

    encoding = "utf-8"
    text = ""

    def write(self, text: str) -> int:
        self.text += text[: max(0, limits.PRINTED_CHARACTERS - len(self.text))]
        return len(text)


class Executor:
    def __init__(self, tensors: bool) -> None:
        self.tensors = tensors
        self.answers: dict[str, tuple[Any, Any, list[str]]] = {}
        self.support: dict[str, Any] = {}
        self.forbidden: list[Any] = []  # (reason, place), filled by the run-time guards

    def handle(self, request: dict[str, Any]) -> bytes:
        """The encoded reply to a `load` or a `call`."""
        printed = BoundedText()
        reply: dict[str, Any]
        self.forbidden.clear()
        try:
            with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
                reply = self._load(request) if "modules" in request else self._call(request)
                if not self.forbidden:
                    message = wire.encode({**reply, "printed": printed.text})
                    wire.reply_size(message)
                    return message
        except BaseException as error:
            reply = {"error": describe(error)}
        if self.forbidden:
            reply = {"forbidden": self.forbidden[0]}
        return wire.encode({**reply, "printed": printed.text})

    def _load(self, request: dict[str, Any]) -> dict[str, Any]:
        modules = Modules(marshal.loads(request["modules"]), request["libraries"])
        names = vars(modules.load(request["main"]))
        support = self._support(request["given"], request["support"])
        answer = names.get(request["function"])
        if self.tensors:
            from grader.sandbox import tensors

            for name in request["unchanged"]:
                names[name] = tensors.taking_tensors(getattr(support.solution, name))
            answer = answer and tensors.taking_arrays(answer)
        self.answers[request["exercise"]] = (answer, support, request["forbids"])
        return {"failures": [describe(e) for e in modules.failures[:5]], "found": callable(answer)}

    def _support(self, given: str, support: str) -> Any:
        if given and support not in self.support:
            self.support[support] = run_source(support, solution=run_source(given))
        return self.support.get(support)

    def _call(self, request: dict[str, Any]) -> dict[str, Any]:
        answer, support, forbids = self.answers[request["exercise"]]
        with contextlib.ExitStack() as stack:
            if request["watch"]:
                stack.enter_context(watch_for_nudges(request["inputs"], self.forbidden))
            guard = None
            if self.tensors and request["guard"]:
                from grader.sandbox.tensors import Guard

                guard = stack.enter_context(Guard(self.forbidden, forbids))
            elif self.tensors:
                # The guard slows a long run, but it is also what lets precisions mix.
                with contextlib.suppress(RuntimeError):
                    return {"value": run_case(answer, support, request)}
                return self._call({**request, "guard": True})
            if not request["measure_memory"]:
                return {"value": run_case(answer, support, request)}
            if not tracemalloc.is_tracing():
                tracemalloc.start()
                stack.callback(tracemalloc.stop)
            tracemalloc.reset_peak()
            before = tracemalloc.get_traced_memory()[0]
            value = run_case(answer, support, request)
            peak = tracemalloc.get_traced_memory()[1] - before
            return {"value": value, "peak": max(peak, guard.largest if guard else 0)}


def describe(error: BaseException) -> dict[str, Any]:
    """An exception as plain values: its built-in kind, its text and the student's last line."""
    places = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_code.co_filename.startswith(STUDENT_CODE)
    ]
    kind = next(
        cls.__name__
        for cls in type(error).__mro__
        if cls.__module__ == "builtins" or cls in (WrongForm, NotAvailable, wire.Malformed)
    )
    try:
        text = str(error)[:300]
    except BaseException:
        text = ""
    if "can't allocate memory" in text:  # how PyTorch says MemoryError
        kind = "MemoryError"
    return {"kind": kind, "text": text, "place": places[-1] if places else None}


def serve(
    reader: BinaryIO, writer: BinaryIO, tensors: bool, before: Callable[[], None] = lambda: None
) -> None:
    """Answer requests until the other side hangs up. `before` runs ahead of each one."""
    executor = Executor(tensors)
    if tensors:
        from grader.sandbox.tensors import disable_autograd

        disable_autograd(executor.forbidden)
    sys.stdin = io.StringIO()
    reply = wire.encode("ready")
    while True:
        writer.write(reply)
        writer.flush()
        before()
        if not (header := reader.read(wire.HEADER.size)):
            return
        body = bytearray(sum(wire.HEADER.unpack(header)))
        reader.readinto(body)  # type: ignore[attr-defined]
        reply = executor.handle(wire.decode(header, body))
