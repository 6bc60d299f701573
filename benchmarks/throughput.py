"""Class runs: against the peers, for every assignment, and at ten times the size."""

import csv
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.classes import write_class
from benchmarks.measure import GRADER, Cost, chosen, heading, measure, row
from benchmarks.peers import NAME, time_nbgrader, time_otter
from grader.instructor.building.shelf import CourseShelf
from grader.instructor.course.catalog import BUILT_IN, Course
from grader.instructor.parallel import usable_cores

CLASS = 300
NBGRADER_SAMPLE, OTTER_SAMPLE = 30, 6  # both grade one after another, so their rate is steady


def cold_run(submissions: Path, out: Path, memory: bool = False) -> Cost:
    """With no results and an empty cache, so that the suites are built too."""
    cache = tempfile.mkdtemp(dir=out.parent)
    command = ("env", f"XDG_CACHE_HOME={cache}", *GRADER, "grade", submissions, "--out", out)
    return measure(*command, memory=memory)


def scores(out: Path) -> dict[str, str]:
    with open(out / "grades.csv") as file:
        return {entry["student"]: entry["score"] for entry in csv.DictReader(file)}


def against_peers(scratch: Path) -> None:
    nbgrader = time_nbgrader(scratch / "nbgrader", NBGRADER_SAMPLE)
    pace = nbgrader.seconds / NBGRADER_SAMPLE

    def report(label: str, cost: Cost, count: int, *more: str) -> None:
        each = f"{1000 * cost.seconds / count:.1f}", f"{1000 * cost.cpu_seconds / count:.1f}"
        row(
            label,
            count,
            f"{cost.seconds:.2f}",
            *each,
            f"{pace * count / cost.seconds:.1f}x",
            *more or [""],
        )

    heading(
        "Cold class runs",
        "Grader",
        "Notebooks",
        "Seconds",
        "ms each",
        "CPU ms each",
        "Against nbgrader",
        "Unchanged regrade",
    )
    report(f"nbgrader, {NAME}", nbgrader, NBGRADER_SAMPLE)
    if otter := time_otter(scratch / "otter", OTTER_SAMPLE):
        report(f"otter, {NAME}", otter, OTTER_SAMPLE)
    shelf = CourseShelf(Course(BUILT_IN, scratch))
    for name in sorted(
        (n for n in chosen(shelf.all_names) if not shelf.public(n).training),
        key=lambda n: (n != NAME, n),
    ):
        submissions, out = write_class(scratch / name, name, CLASS), scratch / f"{name}-out"
        repeats = [cold_run(submissions, scratch / f"{name}-{n}") for n in (1, 2) if name == NAME]
        costs = sorted([cold_run(submissions, out), *repeats], key=lambda cost: cost.seconds)
        cold, marks = costs[len(costs) // 2], list(scores(out).values())
        assert {float(s) for n, s in enumerate(marks) if n % 3 != 2} == {shelf.public(name).points}
        again = measure(*GRADER, "grade", submissions, "--out", out)
        report(name, cold, CLASS, f"{again.seconds / cold.seconds:.0%} of cold")


def at_scale(scratch: Path) -> None:
    heading(
        "Scale and stress, on LayerNorm",
        "Run",
        "Seconds",
        "Against 300",
        "Peak MB",
        "Others' marks",
    )
    submissions = write_class(scratch / "small", NAME, CLASS)
    small = cold_run(submissions, scratch / "small-out", memory=True)
    expected = scores(scratch / "small-out")

    def report(label: str, folder: Path) -> None:
        out = Path(tempfile.mkdtemp(dir=scratch))
        cost, found = cold_run(folder, out, memory=True), scores(out)
        same = "same" if expected.items() <= found.items() else "DIFFERENT"
        row(
            label,
            f"{cost.seconds:.1f}",
            f"{cost.seconds / small.seconds:.1f}x",
            f"{cost.peak_mb:.0f}",
            same,
        )

    row(f"{CLASS} students", f"{small.seconds:.1f}", "", f"{small.peak_mb:.0f}", "")
    report(f"{10 * CLASS:,} students", write_class(scratch / "big", NAME, 10 * CLASS))
    for student in list(expected)[::20]:
        del expected[student]
        (submissions / student / f"{NAME}.ipynb").unlink()
        (submissions / student / f"{NAME}.py").write_text(
            f"def {NAME}_backward(*_):\n    while True: pass"
        )
    report("5% endless loops", submissions)
    spin = [sys.executable, "-c", f"import os\nwhile os.getppid() == {os.getpid()}: pass"]
    load = [subprocess.Popen(spin) for _ in range(2 * usable_cores())]
    try:
        report("The same, beside two busy processes a core", submissions)
    finally:
        for process in load:
            process.kill()
