"""What is known of the drill assignment before any file has been read."""

from grader.drills import BACKWARD, KIND_MODULE, NAME
from grader.files import digest
from grader.suite.data import Exercise, Suite

POINTS = 10.0
PRACTICE_SECRET = "practice"
KIND = f"{KIND_MODULE}:DrillSteps"
PATH_MISSING = "path_missing"
MESSAGES = {PATH_MISSING: "A value is read more than once, and a path is left out."}


def outline(level: int | None = None, secret: str | None = None) -> Suite:
    """A suite without cases: `grade` has them made for each file. With a secret, it is hidden."""
    key = "public" if secret is None else digest("hidden drills", secret)
    exercise = Exercise(
        name=BACKWARD,
        function=BACKWARD,
        kind=KIND,
        points=POINTS,
        weights={},
        keyed=True,
        harness=f"{KIND}.drive",
        helpers=[],
        measure=None,
        legend="",
        forbids=[],
        numerical=False,
        is_run=False,
        watched=True,
        hints=["Go up the forward pass one line at a time, and check after every few gradients."],
        hints_for={},
        terms={},
        invariants=[],
        details=dict(least_level=level or 1, key=key),
    )
    return Suite(
        name=NAME,
        title=f"A drill of level {level}" if level else "A drill",
        order=10_000,  # after the course's own assignments
        hidden=secret is not None,
        stub="",
        given="import numpy as np\n",
        worker_support="",
        judge_support="",
        messages=MESSAGES,
        notes={},
        pictures=[],
        exercises=[exercise],
        setter="grader.drills.setting:set_drill",
    )


def least_level(general: Suite) -> int:
    """The lowest level that earns marks."""
    return int(general.exercises[0].details["least_level"])
