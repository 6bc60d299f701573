"""Why a pair is listed, in words."""

from collections.abc import Iterator

from grader.instructor.copies.traits import COMMENT, LINE, MARKER, NAME, WRONG, name_in
from grader.instructor.copies.weighing import Likeness, Parts
from grader.text import plural

SHOWN_NAMES = 4


def reason(likeness: Likeness, one: Parts, other: Parts) -> str:
    return " ".join(_sentences(likeness, one, other))


def _sentences(likeness: Likeness, one: Parts, other: Parts) -> Iterator[str]:
    shared = likeness.shared
    if MARKER in shared:
        yield "The solution's BEGIN and END markers are still in it."
    if parts := [part for part in shared if part[0] == LINE]:
        holders = [count for part in parts for count in shared[part].values()]
        most = sum(max(len(one[part]), len(other[part])) for part in parts)
        lines = "every line is" if len(holders) == most else f"{len(holders)} of {most} lines are"
        functions = _joined([part[1:] for part in parts])
        yield f"In {functions}, {lines} the same, apart from names, order and layout."
        if rare := [count for count in holders if likeness.is_rare(count)]:
            yield f"{_who(max(rare))} {len(rare)} of these {plural(len(holders), 'line')}."
    if comments := shared.get(COMMENT):
        yield f"Both have the same {plural(len(comments), 'comment').removeprefix('1 ')}."
    if wrong := shared.get(WRONG):
        functions = _joined(sorted({name_in(trait) for trait in wrong}))
        yield f"Both give the same wrong values in {functions}, which no known mistake explains."
    odd = [name_in(name) for name, count in shared.get(NAME, {}).items() if likeness.is_rare(count)]
    if odd:
        shown = sorted(odd, key=lambda name: (-len(name), name))[:SHOWN_NAMES]
        yield f"Both use rare names, such as {_joined(shown)}."


def _who(others: int) -> str:
    if not others:
        return "No other student has"
    return f"At most {plural(others, 'other student')} also wrote each of"


def _joined(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
