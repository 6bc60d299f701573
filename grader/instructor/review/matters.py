"""The queue: all that needs a person, and what has been settled."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from grader.instructor.copies.pairs import Pair
from grader.instructor.course.settings import parse_moment
from grader.instructor.marks.hand import ATTEMPT
from grader.instructor.marks.hand_results import matter_of
from grader.instructor.marks.lateness import Deadline
from grader.instructor.marks.review_files import Line
from grader.instructor.review.desk import Desk
from grader.instructor.review.entries import Entry
from grader.instructor.review.saving import Refused
from grader.text import number

KINDS = {
    "held": "Held attempts",
    "marks": "Hand marks to mend",
    "work": "Forbidden, broken or doubtful work",
    "similar": "Similar pairs",
}
SETTLED = {"settled": "Settle"}
ABOUT_PAIR = {"not a copy": "Not a copy", "followed up": "Followed up"}
ON_TIME, AT_TIME = "on time", "at time"  # these two are stored as the time itself


@dataclass(frozen=True, slots=True)
class Matter:
    kind: str
    text: str
    entry: Entry | None = None  # none for a row that names nobody
    key: str = ""  # under which a decision is stored; empty if only an edit settles it
    choices: dict[str, str] = field(default_factory=dict)  # each decision, and its button
    pair: Pair | None = None


def open_matters(desk: Desk) -> list[Matter]:
    strays = [Matter("marks", text) for text in desk.reviews.strays]
    flagged = (entry for entry in desk.entries.values() if entry.row.policy.review)
    own = (matter for entry in flagged for matter in _in_result(entry))
    return [*strays, *own, *similar(desk, desk.pairs)]


def matters_of(desk: Desk, entry: Entry) -> list[Matter]:
    pairs = (pair for pair in desk.pairs if pair.assignment == entry.assignment)
    own = (p for p in pairs if entry.student in (p.student, p.other if p.theirs else None))
    return [*_in_result(entry), *similar(desk, own)]


def similar(desk: Desk, pairs: Iterable[Pair]) -> Iterator[Matter]:
    """Those that are open. A decision is kept under the first student, and reaches no result."""
    for pair in pairs:
        found = matter_of_pair(desk, pair)
        if found and found.entry and not found.entry.hand.review.decided(found.key):
            yield found


def matter_of_pair(desk: Desk, pair: Pair) -> Matter | None:
    if not (entry := desk.find(pair.student, pair.assignment)):
        return None
    other = desk.find(pair.other, pair.assignment) if pair.theirs else entry
    versions = dict.fromkeys(each.code_version for each in (entry, other) if each)
    title = f"Similar to {pair.other if pair.theirs else 'the solution'}."
    key = matter_of(title, *versions)
    return Matter("similar", f"{title} {pair.reason}", entry, key, ABOUT_PAIR, pair)


def _in_result(entry: Entry) -> Iterator[Matter]:
    hand, policy = entry.hand, entry.row.policy
    for held in entry.held:
        earns = f"Attempt {held.attempt} earns {number(held.raw_score)} before any penalty."
        yield Matter("held", f"{earns} {held.sign}", entry, ATTEMPT + held.attempt)
    for dispute in hand.disputes:
        choices = {number(o.points): f"Give {number(o.points)}" for o in dispute.opinions}
        yield Matter("marks", str(dispute), entry, dispute.matter, choices)
    for fault in hand.faults:
        yield Matter("marks", fault, entry)
    for reason in policy.review:
        if reason != policy.held and reason not in hand.to_mend:
            yield Matter("work", reason, entry, matter_of(reason, entry.version), SETTLED)


def settled(entries: Iterable[Entry]) -> list[tuple[Entry, Line, str]]:
    """Each decision, and its matter in words."""
    return [
        (entry, line, re.sub(r" \[work [^][]*\]$", "", line.subject))
        for entry in entries
        for line in entry.hand.review.decisions
    ]


def time_of_submission(desk: Desk, entry: Entry, attempt: str, typed: str | None) -> str:
    """With nothing `typed` it is on time: at the deadline, or when we first saw it if earlier."""
    due = Deadline.of(entry.student, entry.assignment, desk.settings).due
    attempts = desk.in_full(entry).opened.ledger.attempts
    first_seen: datetime | None = next((a.first_seen for a in attempts if a.id == attempt), None)
    if not due or not first_seen:
        raise Refused("That attempt is no longer held.")
    if typed is None:
        return min(due, first_seen).isoformat(timespec="seconds")
    if not typed.strip():
        raise Refused("Give the date and the time at which it was handed in.")
    try:
        moment = parse_moment(typed, due.tzinfo, "The time")
    except ValueError as error:
        raise Refused(f"{error}.") from None
    if moment > first_seen:
        had = first_seen.astimezone(due.tzinfo).strftime("%Y-%m-%d %H:%M")
        raise Refused(f"That cannot be: this work was already on record at {had}.")
    return moment.isoformat(timespec="seconds")
