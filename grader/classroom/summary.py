"""What the instructor is told at the end of a class run."""

from collections import Counter
from collections.abc import Iterator, Sequence

from grader.classroom.class_run import Outcome
from grader.course.settings import Settings
from grader.text import number

MOST_LISTED = 20


def listing(title: str, lines: Sequence[str], most: int = MOST_LISTED) -> Iterator[str]:
    if lines:
        yield f"{title}:"
        yield from ("  " + line.replace("\n", " ") for line in lines[:most])
        yield from [f"  and {len(lines) - most} more"] * (len(lines) > most)


def summary(outcome: Outcome, settings: Settings) -> Iterator[str]:
    rows, rerun = outcome.rows, outcome.rerun
    statuses = Counter(row.status for row in rows).most_common()
    counts = ", ".join(f"{count} {status}" for status, count in statuses)
    yield f"{len(rows)} results: {counts}. {rerun} run now, {len(rows) - rerun} kept."
    moved = sorted(
        f"{row.student} {row.assignment}: {number(score) or status} -> "
        f"{number(row.score) or row.status}"
        for row, status, score in outcome.moved
    )
    yield from listing("Marks that moved", moved, most=len(moved))
    to_review = [f"{r.student} {r.assignment}: {' '.join(r.review)}" for r in rows if r.review]
    yield from listing("To review", to_review)
    yield from _unused_settings(outcome, settings)

    undated = [
        row
        for row in rows
        if row.status == "graded"
        and settings.assignment(row.assignment).due
        and not row.submitted_at
        and (row.student, row.assignment) not in settings.submitted
    ]
    if undated and settings.late.use_commit_dates and any(row.commit for row in undated):
        yield "Lateness rests on commit dates, which students can set."
    elif undated:
        yield (
            f"{len(undated)} results have a deadline but no time of submission, so no penalty "
            "applies."
        )


def _unused_settings(outcome: Outcome, settings: Settings) -> Iterator[str]:
    named = {student for student, _ in (*settings.overrides, *settings.submitted)}
    named |= {extension.student for extension in settings.extensions}
    yield from listing("In course.toml, but in no download", sorted(named - outcome.students))
    too_early = [
        f"{extension.student} {name}"
        for extension in settings.extensions
        for name, listed in settings.assignments.items()
        if extension.assignment == name and extension.due and listed.due
        if extension.due <= listed.due
    ]
    yield from listing("Extensions that end by the deadline, and so change nothing", too_early)
    if settings.assignments:
        unlisted = outcome.handed_in - {
            *settings.assignments,
            *(r.assignment for r in outcome.rows),
        }
        yield from listing("Handed in, but not listed in course.toml", sorted(unlisted))
