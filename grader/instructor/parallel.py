"""Pools of trusted processes, and the launcher that each of them keeps."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from grader.worker.launching import Launcher

MOST_ON_WINDOWS = 61  # processes in a pool, since it can wait on no more
_launchers: dict[tuple[Any, ...], Launcher] = {}


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def process_pool(jobs: int | None) -> ProcessPoolExecutor:
    # A fork starts with the modules already imported. Workers never fork from these processes.
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    jobs = jobs or usable_cores()
    if sys.platform == "win32":
        jobs = min(jobs, MOST_ON_WINDOWS)
    return ProcessPoolExecutor(jobs, context, initializer=_end_with_parent)


def _end_with_parent() -> None:
    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    threading.Thread(target=wait, daemon=True).start()


def kept_launcher(make: Callable[..., Launcher], *arguments: Any) -> Launcher:
    """This thread's own `make(*arguments)`, made on first use."""
    key = (os.getpid(), threading.get_ident(), make, *arguments)
    if key not in _launchers:
        _launchers[key] = make(*arguments)
    return _launchers[key]
