"""The program that a portable worker runs."""

import faulthandler
import os
import sys
import threading
import time
import tracemalloc

from grader.limits import MB, OUT_OF_MEMORY_EXIT
from grader.worker import wire
from grader.worker.executor import Executor, serve
from grader.worker.house_rules import HouseRules
from grader.worker.runtime import cap_address_space, warm_up

TRACING_SLOWDOWN = 3.0  # what tracemalloc costs a Python loop


def main(torch: bool, libraries: list[str], memory_mb: int) -> None:
    executor = Executor(HouseRules(warm_up(torch, libraries), enforce=True))
    # Move the pipes off descriptors 0 to 2, where the student's code could write by accident.
    reader, writer, trace = open(os.dup(0), "rb"), open(os.dup(1), "wb"), os.dup(2)  # noqa: SIM115
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    faulthandler.enable(trace)
    writer.write(wire.encode(_limit_memory(memory_mb, trace)))

    def arm_watchdog() -> None:
        faulthandler.cancel_dump_traceback_later()
        if seconds := reader.readline():
            faulthandler.dump_traceback_later(float(seconds), exit=True, file=trace)

    executor.move_in()
    serve(reader, writer, executor, arm_watchdog)
    os._exit(0)


def _limit_memory(memory_mb: int, trace: int) -> float:
    """Enforce the memory limit as this system can, and return how much that slows the code."""
    if sys.platform == "linux":
        try:
            cap_address_space(memory_mb)
            return 1.0
        except (ImportError, OSError):
            pass

    def watch() -> None:
        while tracemalloc.get_traced_memory()[0] <= memory_mb * MB:
            time.sleep(0.02)
        faulthandler.dump_traceback(trace)
        os._exit(OUT_OF_MEMORY_EXIT)

    tracemalloc.start()
    threading.Thread(target=watch, daemon=True).start()
    return TRACING_SLOWDOWN
