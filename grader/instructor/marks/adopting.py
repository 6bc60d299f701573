"""Makes a ledger from a result: one from before there was a record, or whose ledger is damaged.

A result holds its answer's code, but not the files that it imports. So its judgement stands, and
is not run again, until a download brings the same work.
"""

import json
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timezone

from grader.errors import Unreadable
from grader.feedback import ExerciseResult
from grader.files import digest
from grader.instructor.course.settings import AssignmentSettings, WrittenPart
from grader.instructor.intake.arrivals import moment_of
from grader.instructor.marks.attempts import NO_WORK, Absence, Attempt, Judged, Ledger, attempt_id
from grader.instructor.marks.record import CourseFacts
from grader.results import Judgement, Result
from grader.shares import BY_HAND


def adopt(data: bytes, written: float, facts: CourseFacts) -> Ledger:
    """`data` is a result's JSON. What it says about the course goes into `facts`."""
    result, fields = Result.from_json(data), json.loads(data)
    judgement, origin, policy = result.judgement, result.origin, result.policy
    judgement = replace(judgement, exercises=list(map(_as_checked, judgement.exercises)))
    name, seen_after = result.assignment, moment_of(fields.get("seen_after"))
    parts = (mark for mark in policy.hand_marks if mark.kind == "written")
    written_parts = tuple(WrittenPart(mark.item, mark.max_points) for mark in parts)
    if policy.points is not None or policy.due or written_parts:
        listed = AssignmentSettings(policy.points, moment_of(policy.due), written=written_parts)
        facts.listed.setdefault(name, listed)
    facts.has_settings |= name in facts.listed or bool(policy.override)
    if seen_after:  # a deadline that had passed when it was graded
        facts.graded_at[name] = max(seen_after, facts.graded_at.get(name, seen_after))

    in_download = not origin.override_only
    ledger = Ledger(result.student, name, origin.name, origin.group, in_download=in_download)
    if judgement.status in ("missing", "grader_error"):
        strays = tuple(n.removeprefix("Handed in: ").removesuffix(".") for n in judgement.notes)
        failure = judgement.message if policy.status == "grader_error" else ""
        ledger.absence = Absence(failure=failure, strays=strays)
        ledger.judged[NO_WORK] = Judged("", [judgement])
        return ledger
    held, work = policy.status == "held", digest("result", *(text for _, text in judgement.code))
    submitted_at = moment_of(origin.submitted_at)
    attempt = Attempt(
        origin.attempt or attempt_id(work, submitted_at, origin.commit),
        work,
        files={},
        upload="",
        first_seen=datetime.fromtimestamp(written, timezone.utc),
        absent_at=None if fields.get("earlier_score") is None else seen_after,
        submitted_at=submitted_at,
        marked_late=origin.marked_late or held,
        commit=origin.commit,
        committed_at=moment_of(origin.committed_at),
        group=origin.group,
        warning=origin.warning,
        never_held=not held,
    )
    ledger.attempts.append(attempt)
    ledger.judged[work] = Judged("", [judgement])
    return ledger


def _as_checked(exercise: ExerciseResult) -> ExerciseResult:
    """Without the check and the note that its hand mark added. That stays in the marker's file."""
    if not exercise.checks or exercise.checks[-1].name != BY_HAND:
        return exercise
    score = round(exercise.score - exercise.checks[-1].score, 2)
    return replace(exercise, score=score, checks=exercise.checks[:-1], notes=exercise.notes[:-1])


def lost_ledger(student: str, assignment: str) -> Ledger:
    """For one whose result is damaged too. It has no mark, and so is no zero."""
    absence = Absence(failure="The stored result was damaged.")
    judgement = Judgement("grader_error", {}, message=absence.failure)
    judged = {NO_WORK: Judged("", [judgement])}
    return Ledger(student, assignment, in_download=True, judged=judged, absence=absence)


def supply_files(ledger: Ledger, new: Attempt, read: Callable[[str], bytes]) -> None:
    """If an adopted attempt is this very work, it takes these files, and keeps its own times."""
    for old in ledger.attempts:
        if old.files or (old.time and new.time and old.time != new.time):
            continue
        if _is_same_work(ledger.judged[old.work].judgements[0], new, read):
            ledger.judged.setdefault(new.work, ledger.judged.pop(old.work))
            # A time that only `new` has may be a later assignment's, so it does not date `old`.
            upload = new.upload if old.time == new.time else ""
            ledger.amend(old, replace(old, work=new.work, files=new.files, upload=upload))
            return


def _is_same_work(judgement: Judgement, new: Attempt, read: Callable[[str], bytes]) -> bool:
    from grader.submission.cells import read_cells

    if judgement.file is None:  # nothing was graded, so there is nothing to tell them apart by
        return True
    if judgement.file not in new.files:
        return False
    try:
        cells = read_cells(judgement.file, read(new.files[judgement.file]))
    except Unreadable:
        return False
    return [cell.text for cell in cells if cell.is_code] == [text for _, text in judgement.code]
