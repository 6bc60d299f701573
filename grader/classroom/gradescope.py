"""What the Gradescope zip runs, once for each submission."""

import contextlib
import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from grader.classroom.policy import apply_policy
from grader.course.settings import AssignmentSettings, LatePolicy, Settings
from grader.errors import Unreadable
from grader.files import write_atomically
from grader.grading import grade
from grader.limits import Limits
from grader.loading.folders import collect
from grader.results import ExerciseResult, Result
from grader.sandbox.isolation import isolated_launcher
from grader.suites.model import Suite
from grader.text import number, plain_text


def main(root: Path) -> None:
    """A failure of ours raises and writes nothing: Gradescope then reports an error, not a 0."""
    source, results_path = root / "source", root / "results" / "results.json"
    results_path.unlink(missing_ok=True)
    setup = json.loads((source / "setup.json").read_bytes())
    metadata = json.loads((root / "submission_metadata.json").read_bytes())
    suites = [
        Suite.from_bytes((source / f"{part}.suite").read_bytes()) for part in ("public", "hidden")
    ]
    private = [
        source / "hidden.suite",
        *(root / n for n in ("results", "submission", "submission_metadata.json")),
    ]
    names = tuple(setup["assignments"])

    report: dict[str, Any]
    try:
        files = collect(root / "submission").files
        with contextlib.closing(isolated_launcher(Limits(**setup["limits"]), private)) as launcher:
            public = grade(suites[:1], files, names, launcher).result
            if public.status != "graded":
                raise Unreadable(public.message)
            result = grade(suites, files, names, launcher).result
    except Unreadable as problem:  # Gradescope needs a number; the student can hand in again
        report = {"score": 0, "output": plain_text(f"Nothing was graded. {problem}")}
    else:
        result.submitted_at = metadata["created_at"]
        assignment = AssignmentSettings(setup["points"], _due(metadata))
        apply_policy(
            result,
            Settings(assignments={result.assignment: assignment}, late=LatePolicy(**setup["late"])),
        )
        lines = ["The public checks are shown now. Your mark comes with the hidden ones, later."]
        report = {
            "score": result.score,
            "output": plain_text("\n".join(filter(None, [*lines, *result.notes, result.lateness]))),
            "tests": list(_tests(public, result)),
        }
    formats = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")
    write_atomically(
        results_path,
        json.dumps({**report, **formats, "stdout_visibility": "hidden"}, allow_nan=False),
    )


def _due(metadata: dict[str, Any]) -> datetime | None:
    """A student's own due date, where Gradescope gives one, includes their extension."""
    usual = metadata["assignment"].get("due_date")
    dates = [
        (user.get("assignment") or {}).get("due_date") or usual
        for user in metadata.get("users") or [{}]
    ]
    return max((datetime.fromisoformat(d.replace("Z", "+00:00")) for d in dates if d), default=None)


def _tests(public: Result, hidden: Result) -> Iterator[dict[str, Any]]:
    for exercise in public.exercises:
        points = f"{number(exercise.score)} of {number(exercise.max_score)} points"
        yield _test(replace(exercise, name=f"{exercise.name} (public checks: {points})"), "visible")
    scale = hidden.max_score / hidden.exercise_points
    for exercise in hidden.exercises:
        scores = dict(
            score=round(scale * exercise.score, 2), max_score=round(scale * exercise.max_score, 2)
        )
        yield _test(exercise, "after_published") | scores


def _test(exercise: ExerciseResult, visibility: str) -> dict[str, Any]:
    steps = [f"{step}: {verdict}" for step, verdict in exercise.steps.items() if verdict != "right"]
    lines = [exercise.message, str(exercise.location or ""), *steps, *exercise.notes]
    return {
        "name": exercise.name,
        "status": "passed" if exercise.status == "passed" else "failed",
        "output": plain_text("\n".join(filter(None, lines))),
        "visibility": visibility,
    }


if __name__ == "__main__":
    main(Path(sys.argv[1]))
