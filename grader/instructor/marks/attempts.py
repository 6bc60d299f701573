"""The facts behind a mark: what was handed in and when, and what the checks found in it."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from grader.files import digest
from grader.results import Judgement

NO_WORK = ""  # a student with no attempt is judged too, which gives their row its maximum


@dataclass(frozen=True)
class Judged:
    """The last run of the checks on some work."""

    fingerprint: str  # of all that the judgements depend on; empty if the next run must try again
    judgements: list[Judgement]  # one for each different answer
    failure: str = ""  # why a newer run did not replace them


@dataclass(frozen=True)
class Attempt:
    """Where and when some work came from."""

    id: str
    work: str  # a digest of `files`
    files: dict[str, str]  # each one's digest, by name; none if only a result told of the attempt
    upload: str  # a digest of all that came with it, other assignments' files too
    first_seen: datetime
    absent_at: datetime | None = None  # when the last download that lacked it was graded
    submitted_at: datetime | None = None  # by the download
    listed_at: datetime | None = None  # by a table of times
    marked_late: bool = False  # by a platform that gives no time
    commit: str | None = None
    committed_at: datetime | None = None  # by the student's own clock
    group: str = ""
    warning: str = ""  # from reading the download
    never_held: bool = False  # it had its mark before there was a record

    @property
    def time(self) -> datetime | None:
        return self.submitted_at or self.listed_at

    def could_date_from(self, time: datetime, now: datetime) -> bool:
        """Not if we had it before then. A time still to come says nothing, as a clock is wrong."""
        return not self.first_seen < time <= now


def attempt_id(work: str, time: datetime | None, commit: str | None) -> str:
    # The first letter keeps a spreadsheet from reading it as a number.
    return "a" + digest(work, str(time and time.timestamp()), commit or "")[:7]


@dataclass(frozen=True)
class Absence:
    """Why the last download that should have held an attempt did not."""

    refusal: str = ""  # why the files cannot be read
    failure: str = ""  # why we could not get them
    strays: tuple[str, ...] = ()  # what was handed in, if none of it is an answer


@dataclass(frozen=True)
class Overridden:
    """An override, and the mark that it replaced when we first saw it."""

    score: float
    comment: str
    replaced: float | None


@dataclass(frozen=True)
class KeptDocument:
    """A file that no answer needs, and that a marker may want to read."""

    name: str
    digest: str  # empty if it is past a limit, or could not be read
    submitted_at: datetime | None = None
    marked_late: bool = False
    is_shared: bool = False  # it came with several assignments, and names none


@dataclass(frozen=True)
class HandMarked:
    """A hand mark, and the version of the work when we first saw it."""

    points: float
    comment: str
    version: str


@dataclass
class Ledger:
    """All that is on record for one student and one assignment."""

    student: str
    assignment: str
    name: str = ""
    group: str = ""
    members: tuple[str, ...] = ()  # of a Moodle team, by email address
    in_download: bool = False  # else only an override names the student
    attempts: list[Attempt] = field(default_factory=list)  # in the order first seen
    judged: dict[str, Judged] = field(default_factory=dict)  # by work
    absence: Absence = Absence()
    # The time in a [[submitted]], and how many attempts there were when we first saw it.
    stated: tuple[float, int] | None = None
    overridden: Overridden | None = None
    documents: tuple[KeptDocument, ...] = ()  # in the order first seen
    hand_marked: dict[str, HandMarked] = field(default_factory=dict)  # by item

    @property
    def key(self) -> tuple[str, str]:
        return self.student, self.assignment

    @property
    def is_whole(self) -> bool:
        works = [attempt.work for attempt in self.attempts] or [NO_WORK]
        return all(work in self.judged and self.judged[work].judgements for work in works)

    @property
    def worth(self) -> dict[str, float]:
        """Each exercise's points, once any work is judged."""
        work = self.attempts[-1].work if self.attempts else NO_WORK
        return self.judged[work].judgements[0].worth if work in self.judged else {}

    def version(self, with_documents: bool = True) -> str:
        """It changes with new work, and not when the same files come again."""
        parts = {attempt.work for attempt in self.attempts}
        if with_documents:
            parts |= {document.digest for document in self.documents if not document.is_shared}
        return digest(*sorted(parts))[:8]

    def must_judge(self, work: str) -> bool:
        return work not in self.judged or not self.judged[work].fingerprint

    def add(self, new: Attempt, corrects_times: bool = False) -> Attempt:
        """Put an attempt on record, unless it is there already. Returns the one on record."""
        if any(old.listed_at == new.listed_at and old.work != new.work for old in self.attempts):
            new = replace(new, listed_at=None)  # that row of the table is about the earlier work
        if old := self._same_as(new, corrects_times):
            return self.amend(old, _seen_again(old, new))
        if twin := next((old for old in self.attempts if old.upload == new.upload), None):
            new = replace(new, absent_at=twin.absent_at)  # we had these files, and read fewer
        self.attempts.append(new)
        return new

    def amend(self, old: Attempt, new: Attempt) -> Attempt:
        self.attempts[self.attempts.index(old)] = new
        return new

    def _same_as(self, new: Attempt, corrects_times: bool) -> Attempt | None:
        alike = [old for old in reversed(self.attempts) if old.work == new.work]
        if new.time is None:
            is_new_commit = new.commit and all(old.commit != new.commit for old in alike)
            reverts = alike and is_new_commit and alike[0] is not self.attempts[-1]
            return alike[0] if alike and not reverts else None
        lacking_this_time = (
            old
            for old in alike
            if old.upload == new.upload and not old.submitted_at
            if corrects_times or not old.listed_at
            if old.could_date_from(new.time, new.first_seen)
        )
        at_this_time = (old for old in alike if old.time == new.time)
        return next(at_this_time, None) or next(lacking_this_time, None)


def _seen_again(old: Attempt, new: Attempt) -> Attempt:
    if new.committed_at and not old.committed_at:
        old = replace(old, committed_at=new.committed_at)
    if old.upload != new.upload:  # it came along with other work, and the rest is about that
        return old
    return replace(
        old,
        submitted_at=old.submitted_at or new.submitted_at,
        listed_at=new.listed_at or old.listed_at,
        marked_late=old.marked_late and new.marked_late,
        group=new.group or old.group,
        warning=new.warning,
    )
