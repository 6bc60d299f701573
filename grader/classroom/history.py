"""What a result takes from the download, and what it keeps from the result before it."""

from dataclasses import dataclass, replace
from datetime import datetime, timezone

from grader.classroom.download import HandIn, Piece
from grader.classroom.policy import deadline
from grader.course.settings import Settings
from grader.results import Result


@dataclass
class Origin:
    """Where one assignment's files are in a hand-in."""

    hand_in: HandIn
    answers: list[str]  # the files that could be the answer
    imported: list[str]
    other_work: list[str]  # answers to other assignments
    strays: list[str]  # the names of what was handed in, if none of it is an answer


def stands(stored: Result, new: Result, origin: Origin) -> bool:
    """A download of other work, or a failure of ours, never takes an earlier mark away."""
    # A later assignment may come in a fresh copy of the repository, with this one's stub in it.
    blanked = new.untouched and not stored.untouched and bool(origin.other_work)
    lacking = not origin.answers or new.status == "grader_error" or blanked
    return stored.status == "graded" and lacking


def kept(stored: Result, new: Result) -> Result:
    if new.status == "missing":
        return replace(stored)
    cause = f"{new.file} now holds no work." if new.untouched else new.message
    return replace(stored, warning=f"This mark is from an earlier run. {cause}")


def updated(result: Result, stored: Result | None, origin: Origin, settings: Settings) -> Result:
    """A copy that holds what the platform says now about the graded file."""
    hand_in, file = origin.hand_in, result.file or ""
    piece = next((piece for piece in hand_in.pieces if _holds(piece, file)), None)
    dated = hand_in.last_changed if file else None
    result = replace(
        result,
        name=hand_in.name,
        commit=hand_in.commit,
        committed_at=dated([file, *origin.imported]) if dated else None,
        submitted_at=piece.submitted_at if piece else None,
        marked_late=piece.marked_late if piece else False,
        warning=piece.warning if piece else "",
        override_only=hand_in.override_only,
    )
    if stored:
        result.points, result.due = stored.points, stored.due
        result.seen_after, result.earlier_score = stored.seen_after, stored.earlier_score
    if stored and stored.status == "graded":
        if stored.code != result.code:
            if stored.seen_after and stored.earlier_score is None:
                result.earlier_score = stored.raw_score
        elif piece and any(_holds(piece, name) for name in origin.other_work):
            _keep_earlier_time(result, stored)
    due = deadline(result, settings)
    if due and due < datetime.now(timezone.utc) and result.earlier_score is None:
        result.seen_after = due.isoformat()
    return result


def _holds(piece: Piece, file: str) -> bool:
    return not piece.name or f"{file}/".startswith(f"{piece.name}/")


def _keep_earlier_time(result: Result, stored: Result) -> None:
    """Unchanged work does not become late by coming again with a later assignment."""
    result.marked_late &= stored.marked_late
    if result.submitted_at and stored.submitted_at:
        times = (result.submitted_at, stored.submitted_at)
        result.submitted_at = min(times, key=datetime.fromisoformat)
