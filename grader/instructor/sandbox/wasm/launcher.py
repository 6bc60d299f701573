"""Workers under Deno, from the trusted side: starting them, watching them and ending them.

Each is a process of its own. Nothing here needs fork, signals or `resource`.
"""

import contextlib
import subprocess
import threading
from typing import Any

import psutil

from grader.instructor.sandbox.wasm.image import Image
from grader.limits import MB, Limits
from grader.worker import wire
from grader.worker.launching import (
    START_SECONDS,
    TRACE_BYTES,
    Launcher,
    Stopped,
    Worker,
    WorkerFailure,
    start_failure,
)

SLOWDOWN = 5.0  # by which time limits grow; docs/limits.md says how it was measured
TICK = 0.05  # seconds between looks at a busy worker
STILL_SECONDS = 10  # with no time at all on the CPU, a worker is asleep and not just kept waiting
ENGINE_BYTES = 512 * MB  # for Deno itself, the snapshot and the compiled code
EXITED, CRASHED = 87, 88  # as in host.mjs


class Meter:
    """Counts a worker's memory and its time, but not its wait for a busy machine."""

    def __init__(self, pid: int, seconds: float, most_bytes: int) -> None:
        self.pid, self.seconds, self.most_bytes = pid, seconds, most_bytes
        self.first_cpu: float | None = None
        self.cpu = self.still = self.waited = 0.0

    def overrun(self) -> Any:
        """Called once a tick: the limit that the worker has passed, if any."""
        try:
            process = psutil.Process(self.pid)
            cpu, size = sum(process.cpu_times()[:2]), process.memory_info().rss
        except psutil.Error:  # it has ended, which its pipe is about to show
            cpu, size = self.cpu, 0
        if self.first_cpu is None:
            self.first_cpu = cpu
        self.cpu, self.still = cpu, self.still + TICK if cpu == self.cpu else 0.0
        self.waited += TICK
        if size > self.most_bytes:
            return "out_of_memory"
        if cpu - self.first_cpu > self.seconds or self.still > max(self.seconds, STILL_SECONDS):
            return "timeout"
        if self.waited > 50 * self.seconds + START_SECONDS:
            raise WorkerFailure("the machine gave a worker almost no time to run")
        return None


class WasmWorker(Worker):
    def __init__(self, image: Image, limits: Limits) -> None:
        self.most_bytes = limits.memory_mb * MB + ENGINE_BYTES
        self.process: Any = image.start_worker(limits.memory_mb)
        self.report = b""  # the latest of where it is, or why it ended
        self.threads = [threading.Thread(target=self._listen, daemon=True)]
        self.threads[0].start()
        try:
            self._exchange(b"", START_SECONDS)  # "ready", and no student code has run
        except (Stopped, WorkerFailure):
            self.close()
            said = self.report.decode(errors="replace")
            raise start_failure(said.partition("\n    at ")[0], self.process.returncode) from None

    def _listen(self) -> None:
        while data := self.process.stderr.read1(TRACE_BYTES):
            self.report = (self.report + data).rpartition(b"\0")[2][:TRACE_BYTES]

    def ask(self, request: bytes, seconds: float) -> Any:
        return self._exchange(request, seconds * SLOWDOWN)

    def _exchange(self, request: bytes, seconds: float) -> Any:
        outcome: list[Any] = []
        # In a thread, since Windows pipes have no timeouts.
        thread = threading.Thread(target=self._talk, args=(request, outcome), daemon=True)
        self.threads[1:] = [thread]
        meter = Meter(self.process.pid, seconds, self.most_bytes)
        thread.start()
        thread.join(TICK)
        while thread.is_alive():
            if cause := meter.overrun():
                raise Stopped(cause, self.report.decode(errors="replace"))
            thread.join(TICK)
        if not outcome:
            raise self._why_ended()
        if isinstance(outcome[0], Stopped):
            raise outcome[0]
        return outcome[0]

    def _talk(self, request: bytes, outcome: list[Any]) -> None:
        """Adds the reply to `outcome`, unless the worker ends first."""
        try:
            self.process.stdin.write(request)
            self.process.stdin.flush()
            header = self.process.stdout.read(wire.HEADER.size)
            if len(header) == wire.HEADER.size:
                body = bytearray(wire.reply_size(header))
                if self.process.stdout.readinto(body) == len(body):
                    outcome.append(wire.decode(header, body))
        except wire.Malformed:
            outcome.append(Stopped("garbled"))
        except OSError:
            pass

    def _why_ended(self) -> Exception:
        try:
            code = self.process.wait(STILL_SECONDS)
        except subprocess.TimeoutExpired:  # it has only closed its pipe
            return Stopped("exited")
        self.threads[0].join()
        said = self.report.decode(errors="replace")
        if code == EXITED:
            return Stopped("exited")
        if code == CRASHED:
            return Stopped("crashed", said)
        if "out of memory" in said:  # JavaScript's own
            return Stopped("out_of_memory")
        return WorkerFailure("the system ended a worker, perhaps for lack of memory")

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        for thread in self.threads:
            thread.join()
        for pipe in (self.process.stdin, self.process.stdout, self.process.stderr):
            with contextlib.suppress(OSError):  # a request may be left unsent
                pipe.close()


class WasmLauncher(Launcher):
    is_webassembly = True

    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self.image = Image()

    def start(self, torch: bool) -> Worker:
        return WasmWorker(self.image, self.limits)

    def close(self) -> None:
        pass
