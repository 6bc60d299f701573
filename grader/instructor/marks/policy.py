"""Which attempt counts, and for how much.

This is a pure function of the record, course.toml and the hand marks, so changing the last two
reruns no code.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from grader.instructor.course.settings import AssignmentSettings, AttemptRule, Key, Settings
from grader.instructor.marks.attempts import NO_WORK, Attempt, Ledger
from grader.instructor.marks.hand import Hand, hand_of
from grader.instructor.marks.lateness import Deadline, Lateness
from grader.instructor.marks.review_files import Review
from grader.results import Judgement
from grader.shares import with_shares
from grader.text import number, plural


@dataclass(frozen=True)
class Mark:
    """What one answer in one attempt earns."""

    attempt: Attempt
    judgement: Judgement
    raw_score: float | None
    lateness: Lateness
    moment: datetime | None  # of submission
    by_commit: bool  # the moment is the commit's own date
    late_sign: str  # why it seems late, though no time that we trust says so
    held: bool
    has_rivals: bool  # other answers came with it, and nothing orders them
    by_hand: dict[str, float]  # the exercises whose scores a hand mark replaces

    @property
    def penalty(self) -> float:
        return round((self.raw_score or 0) * self.lateness.percent / 100, 2)

    @property
    def score(self) -> float | None:
        if self.raw_score is None or self.held:
            return None
        return round(self.raw_score - self.penalty, 2)

    @property
    def about_lateness(self) -> str:
        late = self.lateness
        if self.raw_score is None or not late.days:
            return ""
        source = ", by the commit's own date" if self.by_commit else ""
        slip = f", with {plural(late.slip_days, 'slip day')}" if late.slip_days else ""
        return f"{late.span} late{source}{slip}: {number(late.percent)}% off."

    @property
    def order(self) -> float:
        return (self.moment or self.attempt.first_seen).timestamp()


@dataclass(frozen=True)
class Standing:
    """The marks of one ledger's attempts, from the earliest, without those withdrawn."""

    ledger: Ledger
    deadline: Deadline
    rule: AttemptRule
    marks: list[Mark]
    hand: Hand
    hand_score: float | None = None  # with no attempt at all, what the hand marks alone give

    @cached_property
    def contenders(self) -> list[Mark]:
        """Work that only comes again, as with a later assignment, is no newer for it."""
        kept, last = [], None
        for mark in self.marks:
            if not last or last is mark.attempt or last.work != mark.attempt.work:
                kept.append(mark)
                if mark.judgement.worked:
                    last = None if mark.held else mark.attempt
        return kept

    @cached_property
    def counted(self) -> Mark | None:
        return max(self.contenders, key=self._rank, default=None)

    @property
    def waiting(self) -> list[Mark]:
        """The held attempts that could count once they have a time."""
        best = self.counted
        held = [mark for mark in self.contenders if mark.held]
        if best is None or best.score is None:
            return held
        if self.rule == "latest":
            return [mark for mark in held if mark.order >= best.order]
        return [mark for mark in held if (mark.raw_score or 0) > best.score]

    def with_slip_days(self, days: int) -> "Standing":
        marks = [replace(m, lateness=self.deadline.lateness(m.moment, days)) for m in self.marks]
        return replace(self, marks=marks)

    def _rank(self, mark: Mark) -> tuple[object, ...]:
        # Work, even if held, goes before an untouched stub, and that before an unreadable file.
        kind = (mark.judgement.worked, mark.score is not None, mark.held)
        best = (mark.score or 0, -mark.lateness.days, not mark.late_sign, not mark.has_rivals)
        first, then = (best, mark.order) if self.rule == "best" else (mark.order, best)
        return kind, first, then, mark.raw_score or 0, mark.attempt.id


def standings(
    ledgers: Sequence[Ledger],
    settings: Settings,
    review_of: Callable[[str, str], Review] = lambda *_: Review(),
) -> list[Standing]:
    """Of one student's ledgers, which slip days tie together."""
    hands = [
        hand_of(one, settings.assignment(one.assignment), review_of(*one.key)) for one in ledgers
    ]
    # An exercise's hand mark is for the answer that counts by the checks, and for no other.
    found = _standings(ledgers, settings, hands, [None] * len(ledgers))
    if not any(hand.points("exercise") for hand in hands):
        return found
    marked = [each.counted.judgement if each.counted else None for each in found]
    return _standings(ledgers, settings, hands, marked)


def _standings(
    ledgers: Sequence[Ledger],
    settings: Settings,
    hands: Sequence[Hand],
    marked: Sequence[Judgement | None],
) -> list[Standing]:
    found = [_standing(settings, *each) for each in zip(ledgers, hands, marked, strict=True)]
    if not settings.late.slip_days:
        return found
    not_overridden = [each for each in found if each.ledger.key not in settings.overrides]
    spent = _spend_slip_days(not_overridden, settings.late.slip_days)
    return [each.with_slip_days(spent.get(each.ledger.key, 0)) for each in found]


def outcome_of(exercise: str, judgement: Judgement) -> object:
    """Answers with the same outcome are taken for the same answer."""
    found = (each for each in judgement.exercises if each.name == exercise)
    return next(((each.status, each.score, each.wrong_outputs) for each in found), None)


def stated_times(ledger: Ledger, deadline: Deadline, settings: Settings) -> dict[str, datetime]:
    """The times in [[submitted]], by the id of the attempt that each is about."""
    statements = settings.submitted.get(ledger.key, [])
    times = {stated.attempt.lower(): stated.at for stated in statements if stated.attempt}
    if (at := next((stated.at for stated in statements if not stated.attempt), None)) is None:
        return times
    # It cannot be about an attempt that came after it was written.
    count = ledger.stated[1] if ledger.stated and ledger.stated[0] == at.timestamp() else None
    known = [attempt for attempt in ledger.attempts[:count] if attempt.id not in times]
    undated = [attempt for attempt in known if not attempt.time]
    seem_late = [attempt for attempt in undated if _late_sign(attempt, deadline)]
    if undated:
        times[(seem_late or undated)[-1].id] = at
    elif known:
        times[min(known, key=lambda attempt: (abs((attempt.time or at) - at), attempt.id)).id] = at
    return times


def _standing(settings: Settings, ledger: Ledger, hand: Hand, marked: Judgement | None) -> Standing:
    listed, deadline = settings.assignment(ledger.assignment), Deadline.of(*ledger.key, settings)
    withdrawn = {entry.attempt.lower() for entry in settings.withdrawn.get(ledger.key, ())}
    withdrawn |= hand.withdrawn
    stated, marks = hand.times | stated_times(ledger, deadline, settings), []
    for attempt in (attempt for attempt in ledger.attempts if attempt.id not in withdrawn):
        trusted = stated.get(attempt.id) or attempt.time
        moment = trusted or (attempt.committed_at if deadline.policy.use_commit_dates else None)
        lateness = deadline.lateness(moment)
        sign = "" if trusted or lateness.days else _late_sign(attempt, deadline)
        holds = bool(sign) and deadline.costs_marks and not moment and not attempt.never_held
        if not moment and not sign and deadline.lateness(attempt.committed_at).days:
            sign = "The commit is dated after the deadline."  # by a clock that we do not trust
        judgements = [with_shares(j, listed.credit) for j in ledger.judged[attempt.work].judgements]
        by_commit, has_rivals = bool(moment and not trusted), len(judgements) > 1
        for judgement in judgements:
            by_hand = {
                name: points
                for name, points in hand.points("exercise").items()
                if marked and outcome_of(name, judgement) == outcome_of(name, marked)
            }
            raw = _raw_score(judgement, listed, by_hand, hand.added)
            held = holds and (judgement.worked or bool(raw and hand.gives_points))
            marks.append(
                Mark(
                    attempt,
                    judgement,
                    raw,
                    lateness,
                    moment,
                    by_commit,
                    sign,
                    held,
                    has_rivals,
                    by_hand,
                )
            )
    marks.sort(key=lambda mark: (mark.order, mark.attempt.id))
    hand_score = None
    if not ledger.attempts and (hand.gives_points or (hand.unmarked and ledger.documents)):
        absent = ledger.judged[NO_WORK].judgements[0]
        hand_score = _raw_score(absent, listed, hand.points("exercise"), hand.added)
    return Standing(ledger, deadline, listed.attempt or settings.attempt, marks, hand, hand_score)


def _raw_score(
    judgement: Judgement, listed: AssignmentSettings, by_hand: dict[str, float], added: float
) -> float | None:
    """With the hand marks so far. Work that has no score needs one for each exercise."""
    worth = listed.counting(judgement.worth)
    is_all_by_hand = bool(worth) and worth.keys() <= by_hand.keys()
    if judgement.status not in ("graded", "missing") and not is_all_by_hand:
        return None
    scores = {exercise.name: exercise.score for exercise in judgement.exercises} | by_hand
    earned = sum(score for name, score in scores.items() if name in worth)
    scale = 1.0 if listed.points is None else listed.points / (sum(worth.values()) or 1)
    return max(0.0, round(earned * scale + added, 2))


def _late_sign(attempt: Attempt, deadline: Deadline) -> str:
    # The platform may not know of an extension, within which we had the work.
    in_time = deadline.extended and not deadline.had_passed(attempt.first_seen)
    if attempt.marked_late and not in_time:
        return "Marked late by the platform."
    if deadline.had_passed(attempt.absent_at):
        return "It was not in a download that was graded after the deadline."
    return ""


def _spend_slip_days(found: list[Standing], budget: int) -> dict[Key, int]:
    """In the order of handing in, so that later work never takes days from earlier work.

    An attempt takes the days that it needs, if they raise its assignment's mark.
    """
    spent = {each.ledger.key: 0 for each in found}
    best = dict.fromkeys(spent, 0.0)
    turns = [
        (mark, each)
        for each in found
        for mark in (each.contenders if each.rule == "best" else [each.counted])
        if mark and mark.score and each.deadline.due
    ]
    # Undated work goes first: it needs no days, and sets a mark to beat.
    turns.sort(
        key=lambda turn: (
            turn[0].order if turn[0].moment else 0,
            turn[1].deadline.due,
            turn[1].ledger.assignment,
            -(turn[0].raw_score or 0),
        )
    )
    for mark, each in turns:
        key, deadline = each.ledger.key, each.deadline
        left = budget - sum(spent.values())
        most = min(mark.lateness.days, spent[key] + left, deadline.policy.slip_days)
        for days in (spent[key], max(spent[key], most)):
            score = replace(mark, lateness=deadline.lateness(mark.moment, days)).score or 0
            if score > best[key]:
                best[key], spent[key] = score, days
    return spent
