"""course.toml: points, deadlines, the late policy, extensions, overrides and limits."""

import difflib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, tzinfo
from pathlib import Path
from typing import Any

from grader.errors import GraderError
from grader.files import decode
from grader.limits import MB, Limits


@dataclass(frozen=True)
class AssignmentSettings:
    points: float | None = None
    due: datetime | None = None
    conventions: tuple[str, ...] | None = None  # None accepts all that the spec offers


@dataclass(frozen=True)
class LatePolicy:
    percent_per_day: float = 0.0
    max_percent: float = 100.0
    grace_minutes: float = 0.0
    use_commit_dates: bool = False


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


@dataclass(frozen=True)
class Override:
    student: str
    assignment: str
    score: float
    comment: str


@dataclass(frozen=True)
class Settings:
    time_zone: tzinfo | None = None
    assignments: dict[str, AssignmentSettings] = field(default_factory=dict)
    late: LatePolicy = LatePolicy()
    limits: Limits = Limits()
    extensions: tuple[Extension, ...] = ()
    overrides: dict[tuple[str, str], Override] = field(default_factory=dict)
    submitted: dict[tuple[str, str], Submitted] = field(default_factory=dict)

    def assignment(self, name: str) -> AssignmentSettings:
        return self.assignments.get(name, AssignmentSettings())


def read_settings(path: Path, names: Sequence[str]) -> Settings:
    if not path.is_file():
        return Settings()
    import tomli

    if path.stat().st_size > 4 * MB:
        raise GraderError(f"{path} is past the limit of 4 MB.")
    try:
        return _Reader(names).settings(tomli.loads(decode(path.read_bytes())))
    except (ValueError, RecursionError) as error:
        raise GraderError(f"{path}: {error}") from None


def parse_moment(value: Any, zone: tzinfo | None, where: str) -> datetime:
    """A date and time with its zone. A date alone means the end of that day."""
    moment = _parse_written(value, where) if isinstance(value, str) else value
    if not isinstance(moment, date):
        raise ValueError(f"{where} should be a date and time, such as 2027-01-20 23:59:00")
    if not isinstance(moment, datetime):
        moment = datetime.combine(moment, time(23, 59, 59))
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


class _Reader:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.zone: tzinfo | None = None

    def settings(self, document: dict[str, Any]) -> Settings:
        top = self._table(document, Settings.__annotations__, "the top of the file")
        if "time_zone" in top:
            from zoneinfo import ZoneInfo, available_timezones

            self.zone = ZoneInfo(
                _nearest(str(top["time_zone"]), available_timezones(), "time zone")
            )
        listed = top.get("assignments", {})
        if isinstance(listed, list):
            listed = {str(name): {} for name in listed}
        assignments = {
            name: self._record(AssignmentSettings, table, f"[assignments.{name}]")
            for name, table in self._table(listed, self.names, "[assignments]").items()
        }
        limits = self._record(Limits, top.get("limits", {}), "[limits]")
        if limits.seconds < 0.1 or limits.memory_mb < 32:
            raise ValueError("[limits] needs seconds of at least 0.1 and memory_mb of at least 32")
        return Settings(
            self.zone,
            assignments,
            self._record(LatePolicy, top.get("late", {}), "[late]"),
            limits,
            self._records(Extension, top, "extensions"),
            self._one_each(Override, top, "overrides"),
            self._one_each(Submitted, top, "submitted"),
        )

    def _one_each(self, cls: type, top: dict[str, Any], key: str) -> dict[tuple[str, str], Any]:
        records: dict[tuple[str, str], Any] = {}
        for record in self._records(cls, top, key):
            if records.setdefault((record.student, record.assignment), record) != record:
                raise ValueError(f"{record.student} has two [[{key}]] for {record.assignment}")
        return records

    def _records(self, cls: type, top: dict[str, Any], key: str) -> tuple[Any, ...]:
        tables = top.get(key, [])
        tables = tables if isinstance(tables, list) else [tables]
        return tuple(self._record(cls, t, f"[[{key}]] {n}") for n, t in enumerate(tables, 1))

    def _record(self, cls: type, table: Any, where: str) -> Any:
        kinds = cls.__annotations__
        values = self._table(table, kinds, where)
        if missing := [key for key in kinds if key not in values and not hasattr(cls, key)]:
            raise ValueError(f"{where} needs {' and '.join(missing)}")
        return cls(
            **{k: self._value(k, str(kinds[k]), v, f"{k} in {where}") for k, v in values.items()}
        )

    def _table(self, table: Any, keys: Iterable[str], where: str) -> dict[str, Any]:
        if not isinstance(table, dict):
            raise ValueError(f"{where} should be a table of keys and values")
        known = {_nearest(key, keys, "key", f" in {where}"): value for key, value in table.items()}
        if len(known) < len(table):
            raise ValueError(f"{where} has the same key twice, in different letter case")
        return known

    def _value(self, key: str, kind: str, value: Any, where: str) -> Any:
        if key == "assignment":
            return _nearest(str(value), self.names, "assignment", f" for {where}")
        if "datetime" in kind:
            return parse_moment(value, self.zone, where)
        if "tuple" in kind:
            return tuple(map(str, value if isinstance(value, list) else [value]))
        if "str" in kind:
            if not isinstance(value, str | int) or not str(value).strip():
                raise ValueError(f"{where} should be text in quotes")
            return str(value).strip()
        if "bool" in kind:
            if not isinstance(value, bool):
                raise ValueError(f"{where} should be true or false")
            return value
        if type(value) not in (int, float) or not 0 <= value < math.inf:
            raise ValueError(f"{where} should be a number, 0 or more, without quotes")
        return float(value) if "float" in kind else int(value)


def _nearest(word: str, known: Iterable[str], kind: str, where: str = "") -> str:
    spellings = {option.lower(): option for option in known}
    if (typed := word.strip().lower()) in spellings:
        return spellings[typed]
    nearest = difflib.get_close_matches(typed, spellings, n=1, cutoff=0)[0]
    raise ValueError(
        f"unknown {kind} {word!r}{where}. The nearest known one is {spellings[nearest]}"
    )
