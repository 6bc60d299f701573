"""What hand marks change in a result, beside its score."""

from collections.abc import Iterator
from dataclasses import replace

from grader.feedback import Check, ExerciseResult
from grader.instructor.marks.attempts import Ledger
from grader.instructor.marks.hand import Hand
from grader.instructor.marks.policy import Mark, Standing, outcome_of
from grader.instructor.marks.review_files import Review
from grader.results import HandMark
from grader.shares import BY_HAND
from grader.text import number


def marked_by_hand(exercise: ExerciseResult, mark: Mark | None) -> ExerciseResult:
    """The change is a check of its own, so that the checks still add up."""
    if not mark or (points := mark.by_hand.get(exercise.name)) is None:
        return exercise
    check = Check(BY_HAND, "Changed by hand.", "passed", round(points - exercise.score, 6))
    note = f"This was marked by hand. The checks gave {number(exercise.score)}."
    checks, notes = [*exercise.checks, check], [*exercise.notes, note]
    return replace(exercise, score=points, checks=checks, notes=notes)


def counting_hand_marks(standing: Standing) -> list[HandMark]:
    """Without those for an answer that another attempt's has beaten."""
    hand, counted = standing.hand, standing.counted
    beaten = hand.points("exercise").keys() - counted.by_hand.keys() if counted else set()
    return [mark for mark in hand.marks.values() if mark.item not in beaten]


def why_unmarked(hand: Hand) -> str:
    """Students see this, so it names no marker and no points."""
    if hand.to_mend:
        return "Its hand marks are not settled yet."
    return f"Not marked yet: {', '.join(hand.unmarked)}." if hand.unmarked else ""


def about_hand_marks(standing: Standing, max_score: float) -> Iterator[str]:
    """Reasons for review."""
    hand, ledger, mark = standing.hand, standing.ledger, standing.counted
    if not hand.gives_points:
        return
    if changed := [item for item in hand.marks if _is_overtaken(item, hand, ledger)]:
        yield f"New work came after the hand mark for {', '.join(changed)}, which stands."
    if not mark:
        if standing.hand_score is not None:
            yield "No code was handed in, so only the hand marks count, with no late penalty."
        return
    for name in hand.points("exercise"):
        if name not in mark.by_hand:
            yield f"The hand mark for {name} is unused, as another attempt does better."
        elif name not in changed and _may_be_for_another(name, mark, standing):
            yield f"{name} passes, but has a lower hand mark. That may be for another attempt."
    if mark.raw_score is None:
        yield "Its hand marks count only once every exercise has one, as the checks gave no score."
    elif mark.raw_score > round(max_score, 2):
        yield f"With its hand marks, the score is above the maximum of {number(max_score)}."
    if any(hand.points("written").values()) and (later := list(_later_work(standing))):
        yield (
            f"The written parts have the penalty of attempt {mark.attempt.id}, but this came "
            f"later and is late: {', '.join(later)}."
        )


def _may_be_for_another(name: str, counted: Mark, standing: Standing) -> bool:
    passing = (e for e in counted.judgement.exercises if e.name == name and e.status == "passed")
    is_lowered = any(counted.by_hand[name] < exercise.score for exercise in passing)
    return is_lowered and len({outcome_of(name, mark.judgement) for mark in standing.marks}) > 1


def _is_overtaken(item: str, hand: Hand, ledger: Ledger) -> bool:
    mark, seen = hand.marks[item], ledger.hand_marked.get(item)
    if not seen or (seen.points, seen.comment) != (mark.points, mark.comment):
        return False
    return seen.version != ledger.version(with_documents=mark.kind == "written")


def _later_work(standing: Standing) -> Iterator[str]:
    counted, deadline = standing.counted, standing.deadline
    if not counted or not deadline.costs_marks:
        return
    for other in standing.contenders:
        if other.lateness.days > counted.lateness.days or (other.held and not counted.held):
            yield f"attempt {other.attempt.id}"
    for document in (each for each in standing.ledger.documents if not each.is_shared):
        is_later = deadline.lateness(document.submitted_at).days > counted.lateness.days
        if is_later or (document.marked_late and not counted.attempt.marked_late):
            yield document.name


def matter_of(reason: str, *versions: str) -> str:
    """A reason for review, tied to the work as it is. Settling it holds until that changes."""
    return f"{reason} [work {' '.join(versions)}]"


def is_settled(reason: str, ledger: Ledger, review: Review) -> bool:
    return bool(review.decisions and review.decided(matter_of(reason, ledger.version())))
