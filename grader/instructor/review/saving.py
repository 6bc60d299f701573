"""Writes marks and decisions into the markers' files, one writer at a time."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from filelock import FileLock, Timeout

from grader import limits
from grader.errors import GraderError
from grader.instructor.marks.hand import read_points
from grader.instructor.marks.record import Place
from grader.instructor.marks.review_files import DECISIONS, MARKS, Line, Review
from grader.instructor.review.desk import Desk
from grader.instructor.review.entries import Entry
from grader.text import number, squashed

MARKER_NAME = re.compile(r"\w([\w .@-]{0,38}\w)?")
WAIT_SECONDS = 30


class Refused(GraderError):
    """What was typed cannot be saved."""


class Overtaken(Refused):
    """The form was drawn before a change. With `seen`, sending it again goes through."""

    def __init__(self, message: str, seen: Mapping[str, str]) -> None:
        super().__init__(message)
        self.seen = seen


def marker_name(typed: str) -> str:
    if not MARKER_NAME.fullmatch(name := typed.strip()):
        raise Refused("A marker's name is up to 40 letters and digits, with any of . @ - inside.")
    return name


@contextmanager
def _writing(desk: Desk) -> Iterator[None]:
    """The lock is not the class run's, which never writes in reviews/. So marking goes on."""
    try:
        with FileLock(desk.folder / MARKS.folder / ".lock", timeout=WAIT_SECONDS), desk.lock:
            desk.refresh()
            yield
            desk.refresh()
    except Timeout:
        raise Refused("Another marker's save has not ended. Save again.") from None


def save_marks(
    desk: Desk,
    marker: str,
    name: str,
    item: str,
    seen: Mapping[str, str],
    points: str,
    comment: str,
) -> dict[str, str]:
    """For all the students in `seen`, or for none. With nothing typed, the marker's rows go.

    Returns what a form that has seen this change would send.
    """
    comment = _checked(comment)
    with _writing(desk):
        entries = [_entry(desk, student, name) for student in seen]
        if not entries:
            raise Refused("Choose at least one student.")
        for most in {entry.hand.most.get(item) for entry in entries}:
            if most is None:
                raise Refused(f"{name} has no item called {item}.")
            try:
                value = number(read_points(points, item, most))
            except ValueError as error:
                raise Refused(f"Not saved: {error}") from None
        if changed := [entry for entry in entries if entry.seen(item) != seen[entry.student]]:
            now = {entry.student: entry.seen(item) for entry in entries}
            raise Overtaken(_about_change(changed, item), now)
        students = {entry.place: entry.student for entry in entries}
        new = [Line(id, name, item, value, comment) for id in students.values() if value or comment]

        def owner(line: Line) -> str | None:
            place = desk.roll.find(line.student, line.assignment)
            is_replaced = place in students and squashed(line.subject) == squashed(item)
            return students[place] if is_replaced and not isinstance(place, str) else None

        MARKS.edit(MARKS.path_for(desk.folder, marker), owner, new)
        desk.refresh()
        return {student: _entry(desk, student, name).seen(item) for student in seen}


def save_decision(
    desk: Desk, marker: str, student: str, name: str, matter: str, decision: str, comment: str
) -> None:
    comment = _checked(comment)
    with _writing(desk):
        entry = _entry(desk, student, name)
        for earlier in entry.hand.review.decided(matter):
            if earlier.value.replace(",", ".") != decision:
                raise Refused(
                    f"{earlier.marker} has just settled this: {earlier.value}. To change that, "
                    "reopen it under Settled."
                )
            if earlier.comment == comment or not comment:
                return
        line = Line(entry.student, name, matter, decision, comment)
        DECISIONS.edit(DECISIONS.path_for(desk.folder, marker), lambda _: None, [line])


def reopen(desk: Desk, student: str, name: str, matter: str) -> None:
    with _writing(desk):
        entry = _entry(desk, student, name)
        for file in {line.file for line in entry.hand.review.decided(matter)}:
            DECISIONS.edit(
                desk.folder / file, lambda n: _if_about(n, entry.place, matter, desk), []
            )


def _if_about(line: Line, place: Place, matter: str, desk: Desk) -> str | None:
    is_theirs = desk.roll.find(line.student, line.assignment) == place
    return line.student if is_theirs and Review(decisions=[line]).decided(matter) else None


def _entry(desk: Desk, student: str, name: str) -> Entry:
    if not (entry := desk.find(student, name)):
        raise Refused(f"{student} has no result for {name}.")
    return entry


def _checked(comment: str) -> str:
    if len(comment) > limits.COMMENT_CHARACTERS:
        raise Refused(f"A comment has at most {limits.COMMENT_CHARACTERS:,} characters.")
    return comment.replace("\r\n", "\n").strip()


def _about_change(changed: list[Entry], item: str) -> str:
    first, more = changed[0], f" and {len(changed) - 1} more" if len(changed) > 1 else ""
    opinions = first.hand.opinions.get(item, [])
    said = [f"{o.marker}: {number(o.points) or 'no points'} {o.comment}".strip() for o in opinions]
    return (
        f"Not saved: the work or the marks of {first.student}{more} changed after this page was "
        f"drawn. It now has: {'; '.join(said) or 'no mark'}. Save again to give yours anyway."
    )
