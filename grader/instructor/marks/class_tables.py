"""attempts.csv, which lists the record, and term.csv, which has a row for each student."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from grader.instructor.course.settings import Key, Settings
from grader.instructor.marks.lateness import Deadline
from grader.instructor.marks.policy import Standing
from grader.instructor.reports.class_report import Row, csv_text

ATTEMPT_COLUMNS = """student assignment attempt state score raw_score penalty file submitted_at
first_seen commit""".split()  # noqa: SIM905
CHECKED = ("graded", "unmarked")  # the statuses under which the exercises' scores stand


def attempt_rows(standing: Standing) -> list[list[object]]:
    ledger, counted = standing.ledger, standing.counted
    rows: list[list[object]] = []
    for mark in standing.marks:
        attempt, status = mark.attempt, mark.judgement.status
        state: str = "held" if mark.held else status
        if state == "graded":
            state = "counts" if mark is counted else "passed over"
        points = (mark.score, mark.raw_score, mark.penalty)
        times = (mark.moment and mark.moment.isoformat(), attempt.first_seen.date().isoformat())
        rows.append(
            [*ledger.key, attempt.id, state, *points, mark.judgement.file, *times, attempt.commit]
        )
    marked = {mark.attempt.id for mark in standing.marks}
    for attempt in (attempt for attempt in ledger.attempts if attempt.id not in marked):
        rows.append([*ledger.key, attempt.id, "withdrawn", *[None] * (len(ATTEMPT_COLUMNS) - 4)])
    return rows


def is_ahead(due: datetime | None, rows: Sequence[Row], now: datetime) -> bool:
    """Whether an assignment is still to come. A whole repository carries later weeks' stubs."""
    if due:
        return due > now
    graded = sum(row.policy.status in CHECKED for row in rows)
    return 2 * sum(row.is_blank for row in rows) > graded


@dataclass(frozen=True)
class Share:
    """One assignment in one student's total."""

    name: str
    weight: float
    fraction: float


def term_csv(
    rows: Sequence[Row], people: Mapping[Key, Sequence[str]], settings: Settings, now: datetime
) -> str:
    """`people` tells whose a result is, where its id is a team's or lasts for one assignment."""
    by_name: dict[str, list[Row]] = defaultdict(list)
    by_student: dict[str, dict[str, Row]] = defaultdict(dict)
    for row in rows:
        by_name[row.assignment].append(row)
        for person in people.get((row.student, row.assignment), [row.student]):
            rival = by_student[person].setdefault(row.assignment, row)
            by_student[person][row.assignment] = max(rival, row, key=_merit)
    listed = [*settings.unlisted, *settings.assignments, *sorted(by_name)]
    names = [name for name in dict.fromkeys(listed) if name in by_name]
    exercises = {
        name: list(dict.fromkeys(exercise for row in by_name[name] for exercise in _scores(row)))
        for name in names
    }
    weights = {name: _weight(name, by_name[name], settings) for name in names}
    undated_ahead = {name for name in names if is_ahead(None, by_name[name], now)}

    def cells(student: str, own: dict[str, Row]) -> list[object]:
        origins = (row.origin for row in own.values())
        spellings = (each.name for each in origins if each.name and each.name != each.group)
        line: list[object] = [student, next(spellings, "")]
        shares, pending = [], []
        for name in names:
            row = own.get(name)
            line += [row and _scores(row).get(exercise) for exercise in exercises[name]]
            line.append(row and row.policy.score)
            if not weights[name]:
                continue
            if row is None or row.is_blank or _is_missing(row):
                due = Deadline.of(row.student if row else student, name, settings).due
                if due > now if due else name in undated_ahead:
                    continue
                if row and row.policy.unmarked:  # untouched code may come with a derivation
                    pending.append(name)
                else:
                    shares.append(Share(name, weights[name], 0.0))
            elif row.policy.score is None:
                pending.append(name)
            else:
                fraction = row.policy.score / (row.policy.max_score or 1)
                shares.append(Share(name, weights[name], fraction))
        kept = best_shares(shares, settings.term.drop_lowest)
        has_total = bool(kept) and not pending  # neither held work nor our failure is a zero
        dropped = [share.name for share in shares if has_total and share not in kept]
        slip_days = sum(row.policy.slip_days for row in own.values())
        return [*line, 100 * _mean(kept) if has_total else None, dropped, pending, slip_days]

    marks = []
    for name in names:
        marks += [*(f"{name}/{exercise}" for exercise in exercises[name]), name]
    header = ["student", "name", *marks, "total_percent", "dropped", "pending", "slip_days_used"]
    return csv_text(header, (cells(student, by_student[student]) for student in sorted(by_student)))


def _is_missing(row: Row) -> bool:
    return row.policy.status == "missing" and row.policy.score is None


def _merit(row: Row) -> tuple[float, bool]:
    return row.fraction, row.policy.status != "missing"


def _scores(row: Row) -> dict[str, float | None]:
    """By exercise, and then by the items that only a hand mark gives."""
    checked = row.scores if row.policy.status in CHECKED else {}
    added = (mark for mark in row.policy.hand_marks if mark.kind != "exercise")
    return {**checked, **{mark.item: mark.points for mark in added}}


def best_shares(shares: list[Share], to_drop: int) -> list[Share]:
    """Drop those that leave the highest total, and never the last one.

    With unequal weights, those need not be the lowest. Keeping the shares that most exceed the
    total so far raises it until it is the highest (Dinkelbach's method).
    """
    count = max(1, len(shares) - to_drop)
    kept = shares[:count]
    while count < len(shares):
        total = _mean(kept)
        better = sorted(shares, key=lambda share: share.weight * (total - share.fraction))[:count]
        if _mean(better) <= total + 1e-12:
            break
        kept = better
    return kept


def _mean(shares: Sequence[Share]) -> float:
    earned = sum(share.weight * share.fraction for share in shares)
    return earned / sum(share.weight for share in shares)


def _weight(name: str, rows: Sequence[Row], settings: Settings) -> float:
    weight = settings.assignment(name).weight
    return max(row.policy.max_score for row in rows) if weight is None else weight
