"""The listed pairs, as the output folder keeps them."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import msgspec

from grader.files import digest

FOLDER = "similarity"
SOLUTION = "solution"


@dataclass(frozen=True)
class Source:
    """Where in a student's ledger the code is, and what its heading says."""

    attempt: str
    file: str
    name: str  # the student's
    submitted_at: datetime | None


@dataclass(frozen=True)
class Pair:
    assignment: str
    student: str
    other: str  # a student, or SOLUTION
    evidence: float
    reason: str
    own: Source
    theirs: Source | None  # None for the solution
    marks: dict[str, str]  # by trait that counted: "rare" or "same"
    page: int = 1

    @property
    def anchor(self) -> str:
        return "pair-" + digest(self.student, self.other, str(bool(self.theirs)))[:12]

    @property
    def link(self) -> str:
        return f"{FOLDER}/{page_name(self.assignment, self.page)}#{self.anchor}"


def page_name(assignment: str, page: int) -> str:
    return f"{assignment}.html" if page == 1 else f"{assignment}.{page}.html"


@dataclass(frozen=True)
class Comparison:
    """Of all the work on one assignment."""

    fingerprint: str  # of all that it depends on
    pairs: list[Pair]  # the strongest first


def stored_comparison(out: Path, assignment: str) -> Comparison | None:
    with suppress(OSError, msgspec.MsgspecError, ValueError):  # the next run makes it again
        data = (out / FOLDER / f"{assignment}.json").read_bytes()
        return msgspec.json.decode(data, type=Comparison)
    return None


def listed_pairs(out: Path) -> list[Pair]:
    """Those of the last run of `grade`, for every assignment."""
    stored = (stored_comparison(out, path.stem) for path in sorted(out.glob(f"{FOLDER}/*.json")))
    return [pair for comparison in stored if comparison for pair in comparison.pairs]
