"""From the exercises' scores to the mark: points, lateness and overrides.

This depends only on a stored result and course.toml, so changing either reruns no code.
"""

import math
from datetime import datetime, timedelta

from grader.course.settings import Settings
from grader.results import Result
from grader.text import number


def apply_policy(result: Result, settings: Settings) -> None:
    # An assignment that has made way for others in course.toml keeps its points and deadline.
    if result.assignment in settings.assignments or not settings.assignments:
        listed = settings.assignment(result.assignment)
        result.points, result.due = listed.points, listed.due.isoformat() if listed.due else None
    result.max_score = result.exercise_points if result.points is None else result.points
    result.raw_score = result.score = result.override = None
    result.penalty, result.lateness = 0.0, ""
    result.review = list(filter(None, [result.warning, result.doubt]))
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
        if override.score > result.max_score:
            result.review = [f"The override is above the maximum of {number(result.max_score)}."]


def deadline(result: Result, settings: Settings) -> datetime | None:
    """With the student's extensions. The listed time has its zone, and so its summer time."""
    kept = datetime.fromisoformat(result.due) if result.due else None
    due = settings.assignment(result.assignment).due or kept
    granted = [
        extension.due or (due and due + timedelta(days=extension.days))
        for extension in settings.extensions
        if extension.student == result.student and extension.assignment in (None, result.assignment)
    ]
    return max(filter(None, [due, *granted]), default=None)


def _late_percent(result: Result, settings: Settings) -> float:
    policy, due = settings.late, deadline(result, settings)
    stated = settings.submitted.get((result.student, result.assignment))
    submitted_at = stated.at.isoformat() if stated else result.submitted_at
    moment = submitted_at or (result.committed_at if policy.use_commit_dates else None)
    if not moment:
        if sign := _sign_of_lateness(result, due):
            result.review.append(f"{sign} No penalty applies until [[submitted]] gives the time.")
        return 0.0
    if not due or not (days := _days_late(moment, due, policy.grace_minutes)):
        return 0.0
    percent = min(days * policy.percent_per_day, policy.max_percent, 100)
    source = "" if submitted_at else ", by the commit's own date"
    result.lateness = f"{days} day{'s' * (days > 1)} late{source}: {number(percent)}% off."
    return percent


def _sign_of_lateness(result: Result, due: datetime | None) -> str:
    if result.marked_late:
        return "Marked late by the platform."
    if due and result.committed_at and _days_late(result.committed_at, due, 0):
        return "The commit is dated after the deadline."
    if due and result.earlier_score is not None and _had_passed(due, result.seen_after):
        return f"Changed since it was graded after the deadline, at {number(result.earlier_score)}."
    return ""


def _had_passed(due: datetime, then: str | None) -> bool:
    return then is not None and due <= datetime.fromisoformat(then)


def _days_late(moment: str, due: datetime, grace_minutes: float) -> int:
    """A day that has begun counts in full."""
    try:
        seconds = (
            datetime.fromisoformat(moment.replace("Z", "+00:00")).timestamp() - due.timestamp()
        )
    except ValueError:  # a commit can claim any date at all
        return 0
    return math.ceil(seconds / 86400) if seconds > 60 * grace_minutes else 0
