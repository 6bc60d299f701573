"""A judgement in words and plain values, which the page only has to lay out."""

from collections.abc import Sequence
from typing import Any

from grader.feedback import FOLLOWS, ExerciseResult
from grader.results import Judgement
from grader.shares import account
from grader.text import number

Json = dict[str, Any]


def presented(judgement: Judgement, corrections: Sequence[tuple[str, str]] = ()) -> Json:
    return dict(
        notes=list(filter(None, [judgement.message, *judgement.notes])),
        problem=judgement.problem,
        corrections=corrections,
        exercises=list(map(_exercise, judgement.exercises)),
    )


def _exercise(exercise: ExerciseResult) -> Json:
    location = exercise.location
    remarks = [FOLLOWS] if "follows" in exercise.steps.values() else []
    return dict(
        name=exercise.name,
        status=exercise.status,
        points=_points(exercise.score, exercise.max_score),
        words=exercise.feedback.words("site"),
        location=location and dict(file=location.file, line=location.line),
        excerpt=exercise.excerpt and exercise.excerpt.parts,
        steps=list(exercise.steps.items()),
        notes=exercise.notes,
        printed=exercise.printed.rstrip(),
        remarks=remarks,
        account=" ".join(account(exercise)),
        checks=[
            dict(
                status=check.status,
                words=f"{check.description} {check.message}".strip(),
                points=_points(check.score, check.max_score) if check.max_score else "",
            )
            for check in exercise.checks
        ],
    )


def _points(score: float, most: float) -> str:
    return f"{number(score)} / {number(most)}"
