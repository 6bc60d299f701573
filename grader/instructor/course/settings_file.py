"""Reads course.toml. msgspec checks the types; the spellings and the messages are ours."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from datetime import tzinfo
from inspect import signature
from pathlib import Path
from typing import Any, TypeVar, get_args

import msgspec
import tomli

from grader.drills import LEVELS
from grader.drills import NAME as DRILL
from grader.errors import GraderError
from grader.files import decode
from grader.instructor.course.settings import (
    ADJUST,
    AssignmentSettings,
    AttemptRule,
    Extension,
    Key,
    LatePolicy,
    Override,
    Settings,
    Submitted,
    TermTotal,
    Withdrawn,
    WrittenPart,
    parse_moment,
)
from grader.limits import MB, Limits
from grader.text import squashed

Section = TypeVar("Section")
OfStudent = TypeVar("OfStudent", Override, Submitted, Withdrawn)

TOP_KEYS = [field.name for field in fields(Settings) if field.name != "unlisted"]
RATES = ("percent_per_day", "percent_per_hour")
LARGEST = 1_000_000
LARGEST_BY_KEY = {"days": 3650, "slip_days": 3650}
WANTED = {  # by msgspec's name for the type
    "float": "a number, 0 or more, without quotes",
    "int": "a whole number, 0 or more, without quotes",
    "bool": "true or false",
    "str": "text in quotes",
}


def read_settings(path: Path, names: Sequence[str]) -> Settings:
    if path.stat().st_size > 4 * MB:
        raise GraderError(f"{path} is past the limit of 4 MB.")
    try:
        return _Reader(names).settings(tomli.loads(decode(path.read_bytes())))
    except (ValueError, RecursionError) as error:
        raise GraderError(f"{path}: {error}") from None


class _Reader:
    def __init__(self, names: Sequence[str]) -> None:
        self.names, self.authored = list(dict.fromkeys([*names, DRILL])), names
        self.zone: tzinfo | None = None

    def settings(self, document: dict[str, Any]) -> Settings:
        top = _table(document, TOP_KEYS, "the top of the file")
        if "time_zone" in top:
            self.zone = _zone(str(top["time_zone"]))
        late = self._late(top.get("late", {}), LatePolicy(), "[late]")
        limits = self._limits(top.get("limits", {}), Limits(), "[limits]")
        extensions = defaultdict(list)
        for extension in self._sections(Extension, top, "extensions"):
            extensions[extension.student].append(extension)
        overrides = self._by_key(Override, top, "overrides")
        return Settings(
            self.zone,
            _rule(top.get("attempt", "best"), "attempt"),
            self._assignments(top.get("assignments", {}), late, limits),
            late,
            limits,
            self._section(TermTotal, top.get("term", {}), "[term]"),
            dict(extensions),
            {key: override for key, (override,) in overrides.items()},
            self._by_key(Submitted, top, "submitted"),
            self._by_key(Withdrawn, top, "withdrawn"),
        )

    def _assignments(
        self, listed: Any, late: LatePolicy, limits: Limits
    ) -> dict[str, AssignmentSettings]:
        if isinstance(listed, list):
            listed = {str(name): {} for name in listed}
        assignments = {}
        for name, table in _table(listed, self.names, "[assignments]").items():
            where = f"[assignments.{name}]"
            values = _table(table, AssignmentSettings.__annotations__, where)
            if "attempt" in values:
                values["attempt"] = _rule(values["attempt"], f"attempt in {where}")
            if "credit" in values:
                values["credit"] = _shares(values["credit"], f"[assignments.{name}.credit]")
            if "late" in values:
                values["late"] = self._late(values["late"], late, f"[assignments.{name}.late]")
            if "limits" in values:
                section = f"[assignments.{name}.limits]"
                values["limits"] = self._limits(values["limits"], limits, section)
            if "written" in values:
                values["written"] = self._written(values["written"], f"assignments.{name}.written")
            assignments[name] = self._section(AssignmentSettings, values, where)
            if name in self.authored and "level" in values:
                raise ValueError(f"{where} takes no level. Only the built-in {DRILL} has one")
            if name not in self.authored and assignments[name].level not in LEVELS:
                raise ValueError(f"{where} needs a level from 1 to {max(LEVELS)}, as in level = 3")
        unweighted = [name for name, own in assignments.items() if own.weight is None]
        if unweighted and any(own.weight for own in assignments.values()):
            raise ValueError(f"[assignments.{unweighted[0]}] needs a weight, since others have one")
        return assignments

    def _written(self, tables: Any, name: str) -> list[WrittenPart]:
        parts = self._sections(WrittenPart, {name: tables}, name)
        spellings = [squashed(part.name) for part in parts]
        for part, spelling in zip(parts, spellings, strict=True):
            if spelling in ("", ADJUST) or spellings.count(spelling) > 1:
                raise ValueError(f"[[{name}]] needs a name of its own in place of {part.name!r}")
        return parts

    def _late(self, table: Any, usual: LatePolicy, where: str) -> LatePolicy:
        own, inherited = _table(table, LatePolicy.__annotations__, where), asdict(usual)
        if any(rate in own for rate in RATES):
            inherited |= dict.fromkeys(RATES, 0)
        late = self._section(LatePolicy, inherited | own, where)
        if late.percent_per_day and late.percent_per_hour:
            raise ValueError(f"{where} takes percent_per_day or percent_per_hour, but not both")
        return late

    def _limits(self, table: Any, usual: Limits, where: str) -> Limits:
        own = _table(table, Limits.__annotations__, where)
        limits = self._section(Limits, asdict(usual) | own, where)
        if limits.seconds < 0.1 or limits.memory_mb < 32:
            raise ValueError(f"{where} needs seconds of at least 0.1 and memory_mb of at least 32")
        return limits

    def _by_key(
        self, cls: type[OfStudent], top: dict[str, Any], name: str
    ) -> dict[Key, list[OfStudent]]:
        """A student has one for an assignment, or else one for each attempt."""
        found: dict[Key, dict[str | None, OfStudent]] = defaultdict(dict)
        for section in self._sections(cls, top, name):
            by_attempt = found[section.student, section.assignment]
            if by_attempt.setdefault(getattr(section, "attempt", None), section) != section:
                raise ValueError(f"{section.student} has two [[{name}]] for {section.assignment}")
        return {key: list(by_attempt.values()) for key, by_attempt in found.items()}

    def _sections(self, cls: type[Section], top: dict[str, Any], name: str) -> list[Section]:
        tables = _as_list(top.get(name, []))
        return [self._section(cls, table, f"[[{name}]] {n}") for n, table in enumerate(tables, 1)]

    def _section(self, cls: type[Section], table: Any, where: str) -> Section:
        values = _table(table, cls.__annotations__, where)
        values = {key: self._value(key, v, f"{key} in {where}") for key, v in values.items()}
        try:
            return msgspec.convert(values, cls)
        except msgspec.ValidationError as error:
            required = (k for k, p in signature(cls).parameters.items() if p.default is p.empty)
            if missing := [key for key in required if key not in values]:
                raise ValueError(f"{where} needs {' and '.join(missing)}") from None
            if (found := re.match(r"Expected `(\w+).*`\$\.(\w+)", str(error))) is None:
                raise ValueError(f"{where}: {error}") from None
            raise ValueError(f"{found[2]} in {where} should be {WANTED[found[1]]}") from None

    def _value(self, key: str, value: Any, where: str) -> Any:
        """What was typed, in the one spelling that msgspec takes."""
        if key == "assignment":
            return _nearest(str(value), self.names, "assignment", f" for {where}")
        if key in ("due", "at"):
            return parse_moment(value, self.zone, where)
        if key in ("conventions", "drop", "libraries", "markers"):
            return [str(name) for name in _as_list(value)]
        if key in ("student", "comment", "attempt", "name") and isinstance(value, str | int):
            if not str(value).strip():
                raise ValueError(f"{where} should be {WANTED['str']}")
            return str(value).strip()
        if type(value) in (int, float):
            largest = LARGEST_BY_KEY.get(key, LARGEST)
            if not 0 <= value <= largest:
                raise ValueError(f"{where} should be a number from 0 to {largest:,}")
            return int(value) if value == int(value) else value
        return value


def _as_list(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [value]


def _rule(value: Any, where: str) -> Any:
    if (rule := str(value).strip().lower()) not in get_args(AttemptRule):
        raise ValueError(f'{where} should be "best" or "latest"')
    return rule


def _shares(table: Any, where: str) -> dict[str, float]:
    """Only a suite knows the diagnoses, so `CourseShelf.shares` checks the keys."""
    if not isinstance(table, dict):
        raise ValueError(f"{where} should be a table of keys and values")
    if len(set(map(squashed, table))) < len(table):
        raise ValueError(f"{where} has the same key twice, in different spellings")
    for key, share in table.items():
        if type(share) not in (int, float) or not 0 <= share <= 1:
            raise ValueError(f"{key} in {where} should be a number from 0 to 1, such as 0.5")
    return {key: float(share) for key, share in table.items()}


def _zone(name: str) -> tzinfo:
    from zoneinfo import ZoneInfo, available_timezones

    try:
        return ZoneInfo(name)
    except (LookupError, ValueError, OSError):  # only now, since listing them opens every one
        return ZoneInfo(_nearest(name, available_timezones(), "time zone"))


def _table(table: Any, keys: Iterable[str], where: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise ValueError(f"{where} should be a table of keys and values")
    known = {_nearest(key, keys, "key", f" in {where}"): value for key, value in table.items()}
    if len(known) < len(table):
        raise ValueError(f"{where} has the same key twice, in different letter case")
    return known


def _nearest(word: str, known: Iterable[str], kind: str, where: str = "") -> str:
    spellings = {option.lower(): option for option in known}
    if (typed := word.strip().lower()) in spellings:
        return spellings[typed]
    nearest = difflib.get_close_matches(typed, spellings, n=1, cutoff=0)[0]
    raise ValueError(
        f"unknown {kind} {word!r}{where}. The nearest known one is {spellings[nearest]}"
    )
