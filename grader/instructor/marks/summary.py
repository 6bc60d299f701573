"""What the instructor is told at the end of a class run."""

from collections import Counter
from collections.abc import Iterator, Sequence

from grader.instructor.course.settings import Settings
from grader.instructor.marks.class_run import Outcome
from grader.text import number, plural


def listing(title: str, lines: Sequence[str], most: int | None = 20) -> Iterator[str]:
    if lines:
        yield f"{title}:"
        yield from ("  " + line.replace("\n", " ") for line in lines[:most])
        if most and len(lines) > most:
            yield f"  and {len(lines) - most} more"


def summary(outcome: Outcome, settings: Settings, handed_in: set[str]) -> Iterator[str]:
    rows, rerun = outcome.rows, outcome.rerun
    statuses = Counter(row.policy.status for row in rows).most_common()
    counts = ", ".join(f"{count} {status}" for status, count in statuses)
    yield f"{len(rows)} results: {counts}. {rerun} run now, {len(rows) - rerun} kept."
    moved = sorted(
        f"{row.student} {row.assignment}: {number(then.score) or then.status} -> "
        f"{number(row.policy.score) or row.policy.status}"
        for row, then in outcome.moved
    )
    yield from listing("Marks that moved", moved, most=None)
    yield from listing("Damaged, and rebuilt from the record", outcome.repaired)
    afresh = "Started afresh, since the result was deleted (to undo that, put back an empty file)"
    yield from listing(afresh, outcome.afresh, most=None)
    yield from listing("Removed with their overrides", outcome.removed, most=None)
    flagged = (row for row in rows if row.policy.review)
    to_review = [f"{r.student} {r.assignment}: {' '.join(r.policy.review)}" for r in flagged]
    yield from listing("To review", to_review)
    yield from listing("Hand marks that differ", sorted(outcome.disputes), most=None)
    yield from listing("Hand marks that cannot be used", outcome.faults, most=None)
    yield from _unused_settings(outcome, settings, handed_in)
    yield from _advice(outcome)
    graded = (row for row in rows if row.policy.status in ("graded", "unmarked"))
    undated = [row for row in graded if row.policy.due and not row.origin.submitted_at]
    undated = [row for row in undated if (row.student, row.assignment) not in settings.submitted]
    undated = [row for row in undated if (row.student, row.assignment) not in outcome.dated]
    if undated and settings.late.use_commit_dates and any(row.origin.commit for row in undated):
        yield "Lateness rests on commit dates, which students can set."
    elif undated:
        lack = "have a deadline but no time of submission"
        yield f"{len(undated)} results {lack}, so no penalty applies."


def _advice(outcome: Outcome) -> Iterator[str]:
    if held := sum(bool(row.policy.held) for row in outcome.rows):
        yield (
            f"Held work waits for a time in {plural(held, 'result')}. Give the times with --times "
            "FILE or, if a whole download met its deadline, grade it again with --on-time."
        )
    if unmarked := sum(bool(row.policy.unmarked) for row in outcome.rows):
        yield (
            f"Hand marks are still needed for {plural(unmarked, 'result')}. Give them with "
            "`grader review`, or in a CSV file in reviews/."
        )
    if outcome.outdated:
        yield (
            f"The checks have changed since they judged {plural(outcome.outdated, 'result')}. "
            "To regrade the whole term, run grade with no download."
        )
    if outcome.without_files:
        yield (
            f"The record lacks files for {plural(outcome.without_files, 'result')}. Those marks "
            "stand, and can be regraded once you have graded their download again."
        )


def _unused_settings(outcome: Outcome, settings: Settings, handed_in: set[str]) -> Iterator[str]:
    keys = (*settings.overrides, *settings.submitted, *settings.withdrawn)
    named = {student for student, _ in keys} | set(settings.extensions)
    yield from listing("In course.toml, but in no download", sorted(named - outcome.students))
    too_early = [
        f"{student} {name}"
        for student, extensions in settings.extensions.items()
        for extension in extensions
        for name, listed in settings.assignments.items()
        if extension.assignment == name and extension.due and listed.due
        if extension.due <= listed.due
    ]
    yield from listing("Extensions that end by the deadline, and so change nothing", too_early)
    if settings.assignments:
        unlisted = handed_in - {*settings.assignments, *(row.assignment for row in outcome.rows)}
        yield from listing("Handed in, but not listed in course.toml", sorted(unlisted))
