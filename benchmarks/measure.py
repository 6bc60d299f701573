"""Running a command, with its time and the memory of all its processes."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import psutil

GRADER = (sys.executable, "-m", "grader")


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float  # of the whole machine, so keep it otherwise idle
    peak_mb: float
    printed: str


def _busy() -> float:
    times = psutil.cpu_times()
    return times.user + times.system


def measure(
    *command: object,
    cwd: Path | None = None,
    memory: bool = False,
    statuses: tuple[int, ...] = (0,),
) -> Cost:
    """Memory is the peak sum of resident sizes, which counts shared pages in every process."""
    with tempfile.TemporaryFile("w+") as log:
        started, busy, peak = time.perf_counter(), _busy(), 0
        process = subprocess.Popen(list(map(str, command)), cwd=cwd, stdout=log, stderr=log)
        while memory and process.poll() is None:
            with contextlib.suppress(psutil.Error):
                root = psutil.Process(process.pid)
                peak = max(peak, sum(p.memory_info().rss for p in (root, *root.children(True))))
            time.sleep(0.1)
        status, seconds = process.wait(), time.perf_counter() - started
        log.seek(0)
        cost = Cost(seconds, _busy() - busy, peak / 2**20, log.read())
    if status not in statuses:
        raise RuntimeError(f"{command} exited with {status}:\n{cost.printed[-2000:]}")
    return cost


def fastest(*command: object, cwd: Path | None = None, runs: int = 3) -> float:
    return min(measure(*command, cwd=cwd, statuses=(0, 1)).seconds for _ in range(runs))


def chosen(names: Iterable[str]) -> list[str]:
    """All of these assignments, or those that the variable ASSIGNMENTS names."""
    return [name for name in names if name in os.environ.get("ASSIGNMENTS", name).split()]


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")
