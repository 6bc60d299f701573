"""Puts a judgement, its attempt and its mark together as a result, with the reasons for review."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from grader.feedback import ExerciseResult
from grader.instructor.course.settings import Settings
from grader.instructor.marks.attempts import NO_WORK, Ledger
from grader.instructor.marks.hand_results import (
    about_hand_marks,
    counting_hand_marks,
    is_settled,
    marked_by_hand,
    why_unmarked,
)
from grader.instructor.marks.policy import Mark, Standing
from grader.results import Judgement, Origin, Policy, Result
from grader.text import number

STOPPED = ("forbidden", "timeout", "out_of_memory")


def compose(standing: Standing, settings: Settings, damage: Sequence[str] = ()) -> Result:
    ledger, mark = standing.ledger, standing.counted
    listed, override = settings.assignment(ledger.assignment), settings.overrides.get(ledger.key)
    judgement = mark.judgement if mark else _no_work(standing)
    hand, worth = standing.hand, listed.counting(judgement.worth)
    exercise_points = round(float(sum(worth.values())), 2)
    max_score = listed.maximum(exercise_points)
    status = "held" if mark and mark.held else judgement.status
    score, raw_score = (mark.score, mark.raw_score) if mark else (standing.hand_score,) * 2
    held = unmarked = ""
    if override:
        score, reasons = override.score, list(_under_override(standing, max_score, settings))
    else:
        held = _why_held(standing)
        reasons = list(_reasons_for_review(standing, mark, judgement, worth))
        reasons += about_hand_marks(standing, max_score)
        if score is not None and (unmarked := why_unmarked(hand)):
            status, score = "unmarked", None
    reasons = [*damage, *reasons, *_unknown_attempts(standing, settings)]
    review = [held, *hand.to_mend, *(r for r in reasons if not is_settled(r, ledger, hand.review))]
    policy = Policy(
        status,
        score,
        max_score,
        exercise_points,
        raw_score=raw_score,
        penalty=mark.penalty if mark else 0.0,
        lateness=mark.about_lateness if mark else "",
        slip_days=mark.lateness.slip_days if mark else 0,
        override=override.comment if override else None,
        points=listed.points,
        due=_text(listed.due),
        review=list(filter(None, review)),
        held=held,
        hand_marks=counting_hand_marks(standing),
        unmarked=unmarked,
    )
    shown = replace(
        judgement,
        worth=worth,
        exercises=[
            marked_by_hand(each, mark) if each.name in worth else _dropped(each)
            for each in judgement.exercises
        ],
        notes=[*judgement.notes, *_about_attempts(standing, mark, bool(held))],
    )
    return Result(*ledger.key, shown, _origin(ledger, mark), policy)


def _origin(ledger: Ledger, mark: Mark | None) -> Origin:
    if not mark:
        return Origin(ledger.name, ledger.group, override_only=not ledger.in_download)
    attempt = mark.attempt
    return Origin(
        ledger.name,
        attempt.group or ledger.group,
        override_only=not ledger.in_download,
        attempt=attempt.id,
        submitted_at=_text(attempt.time),
        marked_late=attempt.marked_late,
        commit=attempt.commit,
        committed_at=_text(attempt.committed_at),
        warning=attempt.warning,
        fingerprint=ledger.judged[attempt.work].fingerprint,
    )


def _text(moment: datetime | None) -> str | None:
    return moment.isoformat() if moment else None


def _no_work(standing: Standing) -> Judgement:
    ledger = standing.ledger
    if ledger.attempts:
        return Judgement("missing", ledger.worth, message="Every attempt was withdrawn.")
    judgement = ledger.judged[NO_WORK].judgements[0]
    if strays := ledger.absence.strays:
        return replace(judgement, notes=[f"Handed in: {', '.join(strays)}."])
    return judgement


def _dropped(exercise: ExerciseResult) -> ExerciseResult:
    checks = [replace(check, score=0.0, max_score=0.0) for check in exercise.checks]
    notes = [*exercise.notes, "This exercise was dropped, and counts for nobody."]
    return replace(exercise, score=0.0, max_score=0.0, checks=checks, notes=notes, near_misses=[])


def _about_attempts(standing: Standing, mark: Mark | None, held: bool) -> Iterator[str]:
    """For the student."""
    if mark and mark.has_rivals:
        yield f"Several files hold different answers. {mark.judgement.file} did best, and counts."
    if (count := len({each.attempt.id for each in standing.contenders})) > 1:
        yield f"Of your {count} attempts, this is the {standing.rule} that counts so far."
    if held:
        yield "Work that seems late is held until your instructor gives its time of submission."


def _why_held(standing: Standing) -> str:
    if not (waiting := standing.waiting):
        return ""
    mark = max(waiting, key=lambda mark: (mark.raw_score, mark.order))
    return (
        f"Attempt {mark.attempt.id} earns {number(mark.raw_score)} before any penalty, and is "
        f"held until --times, [[submitted]] or a review gives its time. {mark.late_sign}"
    )


def _reasons_for_review(
    standing: Standing, mark: Mark | None, judgement: Judgement, worth: dict[str, float]
) -> Iterator[str]:
    ledger = standing.ledger
    yield judgement.doubt
    for exercise in judgement.exercises:
        if exercise.status in STOPPED and exercise.name in worth:
            yield f"{exercise.name}: {exercise.status.replace('_', ' ')}."
    if judgement.status != "graded" and (judgement.status != "missing" or judgement.notes):
        yield " ".join([judgement.message, *judgement.notes])
    if not mark:
        return
    yield mark.attempt.warning
    if mark.late_sign and not mark.held and judgement.worked:
        yield f"{mark.late_sign} No penalty applies until [[submitted]] gives the time."
    tied = [
        f"{each.judgement.file} ({number(each.raw_score)})"
        for each in standing.contenders
        if each.order == mark.order and each.judgement.worked
    ]
    if len(tied) > 1:
        yield f"Nothing orders the different answers in {' and '.join(tied)}. The best counts."
    absence = ledger.absence
    if cause := absence.failure or absence.refusal or ledger.judged[mark.attempt.work].failure:
        yield f"This mark is from an earlier run or attempt. {cause}"
    for other in standing.marks:
        status = other.judgement.status
        could_count = status == "grader_error" or other is standing.marks[-1]
        if status != "graded" and could_count and other is not mark:
            yield f"Attempt {other.attempt.id} has no mark. {other.judgement.message}"


def _under_override(standing: Standing, max_score: float, settings: Settings) -> Iterator[str]:
    """An override is a decision, so only what came after it is left to review."""
    override, then = settings.overrides[standing.ledger.key], standing.ledger.overridden
    if override.score > max_score:
        yield f"The override is above the maximum of {number(max_score)}."
    now = mark_under_override(standing)
    if then and then.replaced != now:
        yield (
            f"The mark under the override moved from {number(then.replaced) or 'none'} to "
            f"{number(now) or 'none'}. To confirm the override, change its score or comment."
        )


def mark_under_override(standing: Standing) -> float | None:
    """Held work counts at its raw score here, so that its arrival is noticed too."""
    counted = standing.counted
    scores = [
        counted.score if counted else standing.hand_score,
        *(mark.raw_score for mark in standing.waiting),
    ]
    return max((score for score in scores if score is not None), default=None)


def _unknown_attempts(standing: Standing, settings: Settings) -> Iterator[str]:
    key, known = standing.ledger.key, {attempt.id for attempt in standing.ledger.attempts}
    named = [entry.attempt for entry in settings.withdrawn.get(key, ())]
    named += [entry.attempt for entry in settings.submitted.get(key, ()) if entry.attempt]
    for id in named:
        if id.lower() not in known:
            yield f"course.toml names the attempt {id}, which attempts.csv does not list."
