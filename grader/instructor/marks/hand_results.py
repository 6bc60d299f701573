"""What hand marks change in a result, beside its score."""

from collections.abc import Iterator
from dataclasses import replace

from grader.feedback import Check, ExerciseResult
from grader.instructor.marks.attempts import Ledger
from grader.instructor.marks.hand import Hand
from grader.instructor.marks.policy import Standing
from grader.instructor.marks.review_files import Review
from grader.shares import BY_HAND
from grader.text import number


def marked_by_hand(exercise: ExerciseResult, hand: Hand) -> ExerciseResult:
    """The change is a check of its own, so that the checks still add up."""
    if (points := hand.points("exercise").get(exercise.name)) is None:
        return exercise
    check = Check(BY_HAND, "Changed by hand.", "passed", round(points - exercise.score, 6))
    note = f"This was marked by hand. The checks gave {number(exercise.score)}."
    checks, notes = [*exercise.checks, check], [*exercise.notes, note]
    return replace(exercise, score=points, checks=checks, notes=notes)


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
        yield f"New work came after the hand mark for {', '.join(changed)}, which still counts."
    if not mark:
        if standing.hand_score is not None:
            yield "No code was handed in, so only the hand marks count, with no late penalty."
        return
    if mark.raw_score is None:
        yield "Its hand marks count only once every exercise has one, as the checks gave no score."
    elif mark.raw_score > round(max_score, 2):
        yield f"With its hand marks, the score is above the maximum of {number(max_score)}."
    if any(hand.points("written").values()) and (later := list(_later_work(standing))):
        yield (
            f"The written parts have the penalty of attempt {mark.attempt.id}, but this came "
            f"later and is late: {', '.join(later)}."
        )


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


def matter_of(reason: str, *ledgers: Ledger) -> str:
    """A reason for review, tied to the work as it is. Settling it holds until that changes."""
    return f"{reason} [{' '.join(ledger.version() for ledger in ledgers)}]"


def is_settled(reason: str, ledger: Ledger, review: Review) -> bool:
    return bool(review.decisions and review.decided(matter_of(reason, ledger)))
