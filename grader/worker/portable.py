"""Workers for code that the user trusts: a plain subprocess, on any operating system.

They contain accidents (endless loops, crashes, huge allocations) and not attacks. Nothing here
needs fork, signals or `resource`.
"""

import contextlib
import math
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from typing import Any

from grader.limits import OUT_OF_MEMORY_EXIT, Limits
from grader.worker.launching import (
    START_SECONDS,
    TRACE_BYTES,
    Launcher,
    Stopped,
    Worker,
    python_command,
    scrubbed_environment,
    start_failure,
)

GRACE_SECONDS = 2  # for the worker's own watchdog, which also reports the line
WATCH_SECONDS = 0.1  # between looks at the deadline


class PortableWorker(Worker):
    def __init__(self, torch: bool, limits: Limits) -> None:
        self.scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.trace = tempfile.TemporaryFile()  # noqa: SIM115
        self.process: Any = subprocess.Popen(
            python_command(
                "grader.worker.portable_main",
                torch=torch,
                libraries=limits.libraries,
                memory_mb=limits.memory_mb,
            ),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.trace,
            cwd=self.scratch.name,
            env=scrubbed_environment(),
        )
        self.slowdown = 1.0
        self.garbled = b""  # what came in place of a message
        self.unread = 1  # messages that will come ahead of any reply
        self.deadline, self.timed_out, self.closed = math.inf, False, threading.Event()

    def import_ahead(self, modules: Sequence[str]) -> None:
        """Before it is ready: have it import these while this process does other things."""
        from grader.worker.messages import Import, encode_request

        request = _watchdog_line(START_SECONDS) + encode_request(Import(modules))
        self.unread += 1
        with contextlib.suppress(OSError):  # waiting for it will say why it has ended
            os.write(self.process.stdin.fileno(), request)

    def wait_until_ready(self) -> None:
        threading.Thread(target=self._keep_deadlines, daemon=True).start()
        try:
            self.slowdown = float(self._exchange(START_SECONDS))
            for _ in range(self.unread):
                self._exchange(START_SECONDS)
        except Stopped as stop:
            self.close()
            # Some libraries, such as MKL, give their reason on standard output.
            said = self.garbled.decode(errors="replace") + stop.trace
            raise start_failure(said, self.process.returncode) from None

    def ask(self, request: bytes, seconds: float) -> Any:
        seconds *= self.slowdown
        return self._exchange(seconds + GRACE_SECONDS, _watchdog_line(seconds), request)

    def _exchange(self, seconds: float, *request: bytes) -> Any:
        from grader.worker import wire  # not at the top: a worker starts while NumPy loads here

        self.deadline = time.monotonic() + seconds
        try:
            self.process.stdin.writelines(request)
            self.process.stdin.flush()
            header = self.garbled = self.process.stdout.read(wire.HEADER.size)
            if len(header) == wire.HEADER.size:
                body = self.process.stdout.read(size := wire.reply_size(header))
                if len(body) == size:
                    reply, self.garbled = wire.decode(header, body), b""
                    return reply
        except wire.Malformed:
            raise Stopped("garbled") from None
        except OSError:
            pass
        finally:
            self.deadline = math.inf
        raise self._why_stopped()

    def _keep_deadlines(self) -> None:
        """Windows pipes have no timeouts, but a wait on one ends with the worker."""
        while not self.closed.wait(WATCH_SECONDS):
            if time.monotonic() > self.deadline:
                self.timed_out = True
                self.process.kill()

    def _why_stopped(self) -> Stopped:
        try:
            self.process.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
        self.trace.seek(0)
        trace = self.trace.read(TRACE_BYTES).decode(errors="replace")
        if self.timed_out or trace.startswith("Timeout ("):
            return Stopped("timeout", trace)
        if self.process.wait() == OUT_OF_MEMORY_EXIT:
            return Stopped("out_of_memory", trace)
        return Stopped("crashed" if "fatal" in trace.lower() else "exited", trace)

    def close(self) -> None:
        self.closed.set()
        self.process.kill()
        self.garbled += self.process.stdout.read(TRACE_BYTES)
        self.process.communicate()
        self.trace.close()
        self.scratch.cleanup()


def _watchdog_line(seconds: float) -> bytes:
    """It comes before each request, and sets the worker's own time limit."""
    return f"{seconds}\n".encode()


class PortableLauncher(Launcher):
    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self.spare: PortableWorker | None = None

    def prepare(self, modules: Sequence[str] = ()) -> None:
        """Let the next NumPy worker start up, and import these, while this process goes on."""
        self.spare = self.spare or PortableWorker(False, self.limits)
        if modules:
            self.spare.import_ahead(modules)

    def start(self, torch: bool) -> Worker:
        if self.spare and not torch:
            worker, self.spare = self.spare, None
        else:
            worker = PortableWorker(torch, self.limits)
        worker.wait_until_ready()
        return worker

    def close(self) -> None:
        if self.spare:
            self.spare.close()
            self.spare = None
