"""index.html: how the class did, and a row for each result."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from grader.instructor.copies.pairs import Pair
from grader.instructor.course.settings import Key
from grader.instructor.reports.class_report import Row
from grader.student.html import render

FIRST_MISTAKES = 8  # the rest are folded away
People = Mapping[Key, Sequence[str]]  # where an id is a team's, or lasts for one assignment


def class_page(
    rows: Sequence[Row],
    people: People | None = None,
    pairs: Sequence[Pair] = (),
    left_out: Sequence[str] = (),
    not_compared: Sequence[str] = (),
    is_interim: bool = False,
) -> str:
    people, similar, by_name = people or {}, _similar(pairs), defaultdict(list)
    for row in rows:
        by_name[row.assignment].append(row)
    keyed = ((row, (row.student, row.assignment)) for row in sorted(rows, key=_urgency))
    return render(
        "class.html",
        students=_students(rows, people),
        to_review=sum(bool(row.policy.review) for row in rows),
        pairs=len(pairs),
        is_interim=is_interim,
        left_out=left_out,
        not_compared=sorted(not_compared),
        assignments=[_summary(name, by_name[name], people) for name in sorted(by_name)],
        mistakes=sorted({id for row in rows for id in row.diagnoses}),
        statuses=sorted({row.policy.status for row in rows}),
        rows=[(row, people.get(key), similar.get(key, ())) for row, key in keyed],
        FIRST_MISTAKES=FIRST_MISTAKES,
    )


def _urgency(row: Row) -> tuple[bool, bool, float]:
    return not row.policy.review, row.policy.status == "missing", row.fraction


def _students(rows: Iterable[Row], people: People) -> int:
    whose = (people.get((row.student, row.assignment), [row.student]) for row in rows)
    return len({person for members in whose for person in members})


def _similar(pairs: Sequence[Pair]) -> dict[Key, list[tuple[str, str]]]:
    """Whom each row's work is like, with a link to the pair."""
    similar = defaultdict(list)
    for pair in pairs:
        link, other = pair.link, pair.other if pair.theirs else "the solution"
        similar[pair.student, pair.assignment].append((other, link))
        if pair.theirs:
            similar[pair.other, pair.assignment].append((pair.student, link))
    return similar


def _summary(name: str, rows: Sequence[Row], people: People) -> dict[str, Any]:
    scores = sorted(row.policy.score for row in rows if row.policy.score is not None)
    bars = Counter(_bar(row) for row in rows if row.policy.score is not None)
    attempts = Counter(exercise for row in rows for exercise in row.passed)
    passes = Counter(exercise for row in rows for exercise, passed in row.passed.items() if passed)
    made_by = defaultdict(list)
    for row in rows:
        for id in row.diagnoses:
            made_by[id].append(row)
    mistakes = Counter({id: _students(own, people) for id, own in made_by.items()})
    messages = {id: told for row in rows for id, told in row.diagnoses.items() if told}
    middle = len(scores) // 2
    return dict(
        name=name,
        marked=len(scores),
        unmarked=Counter(r.policy.status for r in rows if r.policy.score is None).most_common(),
        max_score=rows[0].policy.max_score,
        mean=sum(scores) / len(scores) if scores else None,
        median=(scores[middle] + scores[~middle]) / 2 if scores else None,
        histogram=[bars[bar] for bar in range(11)],
        passes=[(exercise, passes[exercise], count) for exercise, count in attempts.items()],
        mistakes=[(id, count, messages.get(id, "")) for id, count in mistakes.most_common()],
    )


def _bar(row: Row) -> int:
    """One for each tenth of the points, and the eleventh for full marks."""
    if (row.policy.score or 0) >= row.policy.max_score:
        return 10
    return min(max(int(10 * row.fraction), 0), 9)
