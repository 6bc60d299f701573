"""What course.toml can say. settings_file.py reads it."""

from dataclasses import dataclass, field
from datetime import date, datetime, time, tzinfo
from typing import Any, Literal

from grader.limits import Limits
from grader.text import squashed

AttemptRule = Literal["best", "latest"]
Key = tuple[str, str]  # a student and an assignment
ADJUST = "adjust"  # the item of a hand mark that is added to the score
END_OF_DAY = time(23, 59, 59)
YEARS = range(1970, 9001)  # with room for any extension before Python's dates end


@dataclass(frozen=True)
class LatePolicy:
    percent_per_day: float = 0.0
    percent_per_hour: float = 0.0
    max_percent: float = 100.0
    grace_minutes: float = 0.0
    slip_days: int = 0  # for the term; in one assignment's own policy, the most that it may take
    use_commit_dates: bool = False

    @property
    def costs_marks(self) -> bool:
        return bool((self.percent_per_day or self.percent_per_hour) and self.max_percent)


@dataclass(frozen=True)
class WrittenPart:
    """It is marked by hand, and adds to the assignment's maximum."""

    name: str
    points: float
    markers: tuple[str, ...] = ()  # among whom `grader review` shares the students out


@dataclass(frozen=True)
class AssignmentSettings:
    points: float | None = None
    due: datetime | None = None
    conventions: tuple[str, ...] | None = None  # None accepts all that the spec offers
    drop: tuple[str, ...] = ()  # exercises that count for nobody
    credit: dict[str, float] = field(default_factory=dict)  # a diagnosis -> its share
    weight: float | None = None  # in the term's total; None weighs it by its points
    # Where these are None, the course's own apply.
    attempt: AttemptRule | None = None
    late: LatePolicy | None = None
    limits: Limits | None = None
    written: tuple[WrittenPart, ...] = ()
    level: int | None = None  # only the drill has one

    @property
    def written_points(self) -> float:
        return sum(part.points for part in self.written)

    def counting(self, worth: dict[str, float]) -> dict[str, float]:
        """What each exercise that is not dropped is worth."""
        dropped = set(map(squashed, self.drop))
        return {name: each for name, each in worth.items() if squashed(name) not in dropped}

    def maximum(self, exercise_points: float) -> float:
        return (exercise_points if self.points is None else self.points) + self.written_points


@dataclass(frozen=True)
class TermTotal:
    drop_lowest: int = 0


@dataclass(frozen=True)
class Extension:
    student: str
    assignment: str | None = None  # None extends every assignment
    days: float = 0.0
    due: datetime | None = None


@dataclass(frozen=True)
class Submitted:
    """A time of submission, where the download gives none or a wrong one."""

    student: str
    assignment: str
    at: datetime
    attempt: str | None = None  # its id; None leaves the choice to `policy.stated_times`


@dataclass(frozen=True)
class Withdrawn:
    student: str
    assignment: str
    attempt: str


@dataclass(frozen=True)
class Override:
    student: str
    assignment: str
    score: float
    comment: str


@dataclass(frozen=True)
class Settings:
    time_zone: tzinfo | None = None
    attempt: AttemptRule = "best"
    assignments: dict[str, AssignmentSettings] = field(default_factory=dict)
    late: LatePolicy = LatePolicy()
    limits: Limits = Limits()
    term: TermTotal = TermTotal()
    extensions: dict[str, list[Extension]] = field(default_factory=dict)  # by student
    overrides: dict[Key, Override] = field(default_factory=dict)
    submitted: dict[Key, list[Submitted]] = field(default_factory=dict)
    withdrawn: dict[Key, list[Withdrawn]] = field(default_factory=dict)
    # Those that have made way for others in course.toml, as it last listed them.
    unlisted: dict[str, AssignmentSettings] = field(default_factory=dict)

    def assignment(self, name: str) -> AssignmentSettings:
        return self.assignments.get(name) or self.unlisted.get(name) or AssignmentSettings()

    def limits_for(self, name: str) -> Limits:
        return self.assignment(name).limits or self.limits


def parse_moment(value: Any, zone: tzinfo | None, where: str) -> datetime:
    """A date and time with its zone. A date alone means the end of that day."""
    moment = _parse_written(value, where) if isinstance(value, str) else value
    if not isinstance(moment, date):
        raise ValueError(f"{where} should be a date and time, such as 2027-01-20 23:59:00")
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, END_OF_DAY)
    if moment.year not in YEARS:
        raise ValueError(f"{where} should lie between the years {YEARS[0]} and {YEARS[-1]}")
    if moment.tzinfo is None and zone is None:
        raise ValueError(
            f"{where} has no time zone. Add an offset such as -05:00, or put a line such as "
            'time_zone = "Europe/Paris" at the top of course.toml'
        )
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _parse_written(text: str, where: str) -> datetime:
    import re
    import warnings

    from dateutil import parser

    year_first = bool(re.match(r"\s*\d{4}", text))
    text = re.sub(r"(?i)(UTC|GMT) ?(?=[+-]\d)", "", text)  # dateutil would take UTC+2 for -02:00
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")  # dateutil only warns of a zone that it does not know
            # Under different defaults, a date that lacks a part or could be read two ways differs.
            one = parser.parse(text, default=datetime(2000, 1, 1))
            other = parser.parse(text, default=datetime(2004, 3, 2, 1), dayfirst=not year_first)
    except (ValueError, OverflowError, Warning):
        raise ValueError(f"{where}: write {text!r} as in 2027-01-20 23:59:00-05:00") from None
    if one.date() != other.date():
        raise ValueError(f"{where}: {text!r} could mean two dates. Write it as in 2027-01-20")
    return one if one == other else one.replace(hour=23, minute=59, second=59)
