"""Class runs in the WebAssembly sandbox, against the native one."""

import os
from pathlib import Path

from benchmarks.classes import write_class
from benchmarks.measure import GRADER, heading, measure, row
from benchmarks.throughput import CLASS, scores
from grader.instructor.sandbox.wasm.fetching import runtime_folder


def _children_cpu() -> float:
    times = os.times()
    return times.children_user + times.children_system


def _in_both(scratch: Path, name: str, count: int) -> None:
    """The native run includes building the suites, and the other making the snapshot."""
    runtime_folder()  # the download is not timed
    submissions = write_class(scratch / name, name, count)
    heading(f"{count} of {name}", "Sandbox", "Seconds", "CPU seconds", "CPU s each", "Marks")
    for sandbox in ("native", "wasm"):
        out, before = scratch / sandbox, _children_cpu()
        cost = measure(*GRADER, "grade", submissions, "--out", out, "--sandbox", sandbox)
        cpu = _children_cpu() - before
        same = "same" if scores(out) == scores(scratch / "native") else "DIFFERENT"
        row(sandbox, f"{cost.seconds:.1f}", f"{cpu:.1f}", f"{cpu / count:.2f}", same)


def a_class(scratch: Path) -> None:
    _in_both(scratch, "layernorm", int(os.environ.get("NOTEBOOKS", CLASS)))


def the_capstone(scratch: Path) -> None:
    _in_both(scratch, "mlp", 1)
