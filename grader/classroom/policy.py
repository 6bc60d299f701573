"""From the exercises' scores to the mark: points, lateness and overrides.

This depends only on a stored result and course.toml, so changing either reruns no code.
"""

import math
from datetime import datetime, timedelta

from grader.course.settings import Settings
from grader.results import Result
from grader.text import number


def apply_policy(result: Result, settings: Settings) -> None:
    points = settings.assignment(result.assignment).points
    result.max_score = result.exercise_points if points is None else points
    result.raw_score = result.score = result.override = None
    result.penalty, result.lateness = 0.0, ""
    result.review = [result.warning] if result.warning else []
    if result.status == "graded":
        earned = sum(exercise.score for exercise in result.exercises)
        result.raw_score = round(earned * result.max_score / result.exercise_points, 2)
        result.penalty = round(result.raw_score * _late_percent(result, settings) / 100, 2)
        result.score = round(result.raw_score - result.penalty, 2)
        stopped = [
            e for e in result.exercises if e.status in ("forbidden", "timeout", "out_of_memory")
        ]
        result.review += [f"{e.name}: {e.status.replace('_', ' ')}." for e in stopped]
    elif result.status != "missing" or result.notes:
        result.review.append(" ".join([result.message, *result.notes]))
    if override := settings.overrides.get((result.student, result.assignment)):
        result.score, result.override, result.review = override.score, override.comment, []


def deadline(result: Result, settings: Settings) -> datetime | None:
    due = settings.assignment(result.assignment).due
    granted = [
        extension.due or (due and due + timedelta(days=extension.days))
        for extension in settings.extensions
        if extension.student == result.student and extension.assignment in (None, result.assignment)
    ]
    return max(filter(None, [due, *granted]), default=None)


def _late_percent(result: Result, settings: Settings) -> float:
    policy, due = settings.late, deadline(result, settings)
    moment = result.submitted_at or (result.committed_at if policy.use_commit_dates else None)
    if not moment:
        if result.marked_late:
            result.review.append(
                "Marked late by the platform, which gives no time: no penalty applied."
            )
        elif due and result.committed_at and _days_late(result.committed_at, due, 0):
            result.review.append("The commit is dated after the deadline: no penalty applied.")
        return 0.0
    if not due or not (days := _days_late(moment, due, policy.grace_minutes)):
        return 0.0
    percent = min(days * policy.percent_per_day, policy.max_percent, 100)
    source = "" if result.submitted_at else ", by the commit's own date"
    result.lateness = f"{days} day{'s' * (days > 1)} late{source}: {number(percent)}% off."
    return percent


def _days_late(moment: str, due: datetime, grace_minutes: float) -> int:
    """A day that has begun counts in full."""
    try:
        seconds = (
            datetime.fromisoformat(moment.replace("Z", "+00:00")).timestamp() - due.timestamp()
        )
    except ValueError:  # a commit can claim any date at all
        return 0
    return math.ceil(seconds / 86400) if seconds > 60 * grace_minutes else 0
