"""What the markers' rows come to for one result: its hand marks, and what is still open."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from unicodedata import normalize

from grader.errors import GraderError
from grader.instructor.course.settings import ADJUST, AssignmentSettings, parse_moment
from grader.instructor.marks.attempts import Ledger
from grader.instructor.marks.review_files import Line, Review
from grader.results import HandMark
from grader.text import known_name, number, squashed

NUMBER = r"(?:\d{1,9}(?:[.,]\d*)?|[.,]\d+)(?:[eE][+-]?\d\d?)?"
POINTS = re.compile(rf"(?P<points>[+-]?{NUMBER})(?:/(?P<most>{NUMBER}))?")
ATTEMPT, WITHDRAWN = "attempt ", "withdrawn"  # the start of a matter, and a decision about it


@dataclass(frozen=True)
class Opinion:
    """What one marker gives for one item."""

    points: float | None  # None if they only comment
    lines: tuple[Line, ...]

    @property
    def marker(self) -> str:
        return self.lines[0].marker

    @property
    def comment(self) -> str:
        return "\n".join(line.comment for line in self.lines if line.comment)


@dataclass(frozen=True)
class Dispute:
    item: str
    opinions: list[Opinion]

    @property
    def matter(self) -> str:
        """A decision about it holds until one of these points changes."""
        sides = (f"{number(each.points)} from {each.marker}" for each in self.opinions)
        return f"{self.item}: {' or '.join(sides)}"

    def __str__(self) -> str:
        sides = (f"{number(each.points)} ({each.lines[0].where})" for each in self.opinions)
        return f"Markers disagree on {self.item}: {' and '.join(sides)}."


@dataclass
class Hand:
    review: Review = field(default_factory=Review)
    most: dict[str, float] = field(default_factory=dict)  # by item; `adjust` may go either way
    opinions: dict[str, list[Opinion]] = field(default_factory=dict)  # by item
    marks: dict[str, HandMark] = field(default_factory=dict)  # every written part has one
    disputes: list[Dispute] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # rows that cannot be used, and where they are
    times: dict[str, datetime] = field(default_factory=dict)  # by attempt
    withdrawn: set[str] = field(default_factory=set)

    def points(self, kind: str) -> dict[str, float]:
        given = (mark for mark in self.marks.values() if mark.kind == kind)
        return {mark.item: mark.points for mark in given if mark.points is not None}

    @property
    def gives_points(self) -> bool:
        return any(mark.points is not None for mark in self.marks.values())

    @property
    def added(self) -> float:
        return sum(self.points("written").values()) + sum(self.points(ADJUST).values())

    @property
    def unmarked(self) -> list[str]:
        written = (mark for mark in self.marks.values() if mark.kind == "written")
        return [mark.item for mark in written if mark.points is None]

    @property
    def to_mend(self) -> list[str]:
        return [*map(str, self.disputes), *self.faults]


def read_points(text: str, item: str, most: float) -> float | None:
    """Such as `4.5`, `4,5`, `+1` or `4/5`. A ValueError says what is wrong."""
    if not (
        typed := re.sub(r"[\s']", "", normalize("NFKC", text))
        .replace("\u2212", "-")
        .replace("\u2013", "-")
    ):
        return None
    if not (match := POINTS.fullmatch(typed.replace(",", "."))):
        raise ValueError(f"the points for {item}, {text[:40]!r}, should be a number such as 4.5.")
    points = round(float(match["points"]), 2)
    if match["most"] and float(match["most"]) != most:
        raise ValueError(f"{item} is out of {number(most)}, and not {match['most']}.")
    if abs(points) > round(most, 2):
        raise ValueError(f"{number(points)} is over the maximum of {number(most)} for {item}.")
    if points < 0 and item != ADJUST:
        raise ValueError(f"{item} cannot have less than 0. To take points off, use {ADJUST}.")
    return points + 0.0  # never -0


def hand_of(ledger: Ledger, listed: AssignmentSettings, review: Review) -> Hand:
    worth, written = ledger.worth, {part.name: part.points for part in listed.written}
    total = listed.maximum(sum(listed.counting(worth).values()))
    hand = Hand(review, {**worth, **written, ADJUST: total})
    hand.opinions = _opinions(review.marks, hand.most, hand.faults)
    for item in (item for item in hand.most if item in written or item in hand.opinions):
        points, heard = _agreed(item, hand)
        comment = "\n".join(dict.fromkeys(each.comment for each in heard if each.comment))
        kind = "written" if item in written else ADJUST if item == ADJUST else "exercise"
        most = 0.0 if item == ADJUST else hand.most[item]
        hand.marks[item] = HandMark(item, kind, points, most, comment)
    _note_attempts(hand)
    return hand


def _opinions(
    lines: Sequence[Line], most: Mapping[str, float], faults: list[str]
) -> dict[str, list[Opinion]]:
    found: dict[str, list[Opinion]] = defaultdict(list)
    items = {squashed(item): item for item in most if item}
    for line in dict.fromkeys(lines):  # a row that was pasted twice counts once
        try:
            if line.fault or not line.subject:
                raise ValueError(line.fault or "it names no item.")
            if re.fullmatch(r"[+-]?\d+,\d\d?", pair := f"{line.value},{line.comment}"):
                raise ValueError(
                    f"{pair} may be points, or points and a comment. Use a dot or words."
                )
            item = items.get(squashed(line.subject)) or known_name(line.subject, most, "item")
            opinion = Opinion(read_points(line.value, item, most[item]), (line,))
        except (ValueError, GraderError) as error:
            faults.append(f"{line.where}: {error}")
            continue
        last = found[item][-1] if found[item] else None
        if item == ADJUST and last and last.lines[0].file == line.file:  # one marker's add up
            given = [each.points for each in (last, opinion) if each.points is not None]
            found[item][-1] = Opinion(round(sum(given), 2) if given else None, (*last.lines, line))
        else:
            found[item].append(opinion)
    return dict(found)


def _agreed(item: str, hand: Hand) -> tuple[float | None, list[Opinion]]:
    """The points, and the opinions whose comments go with them."""
    opinions = hand.opinions.get(item, [])
    sides = [each for each in opinions if each.points is not None]
    if len({each.points for each in sides}) < 2:
        return (sides[0].points if sides else None), opinions
    dispute = Dispute(item, sides)
    chosen = {line.value.replace(",", ".") for line in hand.review.decided(dispute.matter)}
    if upheld := [each for each in sides if {number(each.points)} == chosen]:
        return upheld[0].points, [each for each in opinions if each in upheld or each not in sides]
    hand.disputes.append(dispute)
    return None, []


def _note_attempts(hand: Hand) -> None:
    """Decisions that give an attempt its time, or withdraw it."""
    first: dict[str, Line] = {}
    for line in hand.review.decisions:
        if not line.subject.startswith(ATTEMPT):
            continue
        id = line.subject.removeprefix(ATTEMPT)
        if first.setdefault(id, line).value != line.value:
            hand.faults.append(f"{line.where}: {first[id].where} decides otherwise about {id}.")
        elif line.value == WITHDRAWN:
            hand.withdrawn.add(id)
        else:
            try:
                hand.times[id] = parse_moment(line.value, None, line.where)
            except ValueError as error:
                hand.faults.append(f"{error}.")
