"""The 200,000-step run: all of `grader train` against a plain autograd loop."""

import re
import sys
from pathlib import Path

from benchmarks.measure import GRADER, heading, measure, row
from grader.course.catalog import BUILT_IN


def against_autograd(scratch: Path) -> None:
    heading("Training the capstone", "Run", "Seconds", "Peak MB", "Train", "Validation")
    command = (*GRADER, "train", "mlp", "--dir", BUILT_IN / "solutions")
    measure(*command, "--steps", 1)  # builds the suite, which a student's repository comes with
    ours = measure(*command, memory=True)
    theirs = measure(sys.executable, "-m", "benchmarks.training", cwd=BUILT_IN)
    loop_seconds = float(theirs.printed.split()[-1])
    pattern = r"train (\S+) +validation (\S+)"
    row(
        "`grader train`, start to end",
        f"{ours.seconds:.1f}",
        f"{ours.peak_mb:.0f}",
        *re.findall(pattern, ours.printed)[0],
    )
    row(
        "PyTorch autograd on one thread, the loop alone",
        f"{loop_seconds:.1f}",
        "",
        *re.findall(pattern, theirs.printed)[0],
    )
    row("Ratio", f"{loop_seconds / ours.seconds:.1f}x", "", "", "")


def _autograd_run() -> None:
    """What `grader train --autograd` runs beside the student's: the same seed and batches."""
    from grader.student.training import Run
    from grader.student.workspace import Workspace

    with Workspace(BUILT_IN / "solutions") as workspace:
        evidence = workspace.check("mlp").evidence[-1]
    outcome = Run(evidence, None, None, seed=1).with_autograd(lambda _: None)
    print(f"train {outcome.train:.4f} validation {outcome.validation:.4f} {outcome.seconds}")


if __name__ == "__main__":
    _autograd_run()
