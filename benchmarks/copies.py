"""How many copies and independent answers are listed, and what that costs."""

import ast
import os
import random
import sys
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from benchmarks.classes import write_class
from benchmarks.habits import drawn
from benchmarks.measure import GRADER, heading, measure, row
from benchmarks.planting import ANSWERS, disguised, retouched, written
from grader.instructor.copies.comparing import compare
from grader.instructor.copies.pairs import SOLUTION, Pair, Source
from grader.instructor.copies.reading import passages_of_file
from grader.instructor.copies.submissions import Submission
from grader.instructor.copies.traits import packed
from grader.instructor.course.catalog import BUILT_IN, Course
from grader.instructor.course.solution import make_stub, written_functions

COPIED = 5  # one answer in so many
FEWEST_STUDENTS = 200  # a smaller class is drawn again until there have been as many
SORTS = ("independent", "disguised", "pasted", "retouched")
WITHOUT = """
import os
from grader.__main__ import ONE_THREAD, main
os.environ.update(ONE_THREAD)
from grader.instructor.copies import reading
reading.with_traits = lambda graded, suite: graded
main()
"""


@cache
def solution(name: str) -> str:
    return Course(BUILT_IN, Path.cwd()).solution(name)


@cache
def traits(name: str, source: str) -> str:
    return packed(passages_of_file("", source, solution(name)))


def pairs_among(name: str, sources: dict[str, str]) -> list[Pair]:
    place, text = Source("", "", "", None), solution(name)
    submissions = [Submission(name, id, (), place, traits(name, sources[id])) for id in sources]
    return compare(submissions, passages_of_file("", text, text), make_stub(text))


def hidden(name: str, source: str, rng: random.Random) -> str:
    given = {getattr(node, "name", "") for node in ast.parse(make_stub(solution(name))).body}
    return disguised(source, given, rng)


def tally(name: str, answers: Sequence[str], rng: random.Random) -> Iterator[tuple[str, bool]]:
    """For one class: each independent answer and each copy, and whether it is listed."""
    own = {f"s{number}": answer for number, answer in enumerate(answers)}
    copies = {SOLUTION: ("pasted", solution(name))}
    first, *others = rng.sample(sorted(own), 1 + max(1, len(own) // COPIED))
    copies |= {id: ("disguised", own[id]) for id in others}
    copies[first] = "retouched", retouched(own[first], written_functions(solution(name)), rng)
    planted = {f"z{id}": hidden(name, source, rng) for id, (_, source) in copies.items()}
    pairs = {frozenset((p.student, p.other)) for p in pairs_among(name, own | planted)}
    true = {id: frozenset((id, f"z{id}")) for id in copies}
    yield from ((sort, true[id] in pairs) for id, (sort, _) in copies.items())
    wrongly = set().union(*(pairs - set(true.values())))
    yield from (("independent", id in wrongly) for id in own)


def _row(title: str, name: str, answers: Sequence[str], size: int) -> None:
    rng, counts = random.Random(0), Counter[tuple[str, bool]]()
    for _ in range(max(1, FEWEST_STUDENTS // size)):
        counts.update(tally(name, rng.sample(answers, size), rng))
    shares = (f"{counts[s, True]} of {counts[s, True] + counts[s, False]}" for s in SORTS)
    row(f"`{name}`, {title}", size, *shares)


def listed_and_cost(scratch: Path) -> None:
    heading("Listed as copies", "Answers", "Class", *(sort.capitalize() for sort in SORTS))
    for name in sorted(path.stem for path in ANSWERS.glob("*.txt")):
        answers = written(name)
        for size in (4, len(answers)):
            _row("written", name, answers, size)
    for name in ("adam", "layernorm"):
        answers = drawn(name, 3000, seed=12)
        for size in (30, 300, 3000):
            _row("drawn", name, answers, size)
        _row("drawn steeply", name, drawn(name, 300, seed=12, steepness=2), 300)
    heading("Comparing", "Students", "CPU ms each")
    for size in (300, 3000):
        started = time.process_time()
        pairs_among(name, {f"s{number}": answers[number] for number in range(size)})
        row(size, f"{1000 * (time.process_time() - started) / size:.2f}")
    share_of_a_cold_run(scratch)


def share_of_a_cold_run(scratch: Path, count: int = 300) -> None:
    """At its dearest: this class is made from the solution, so nearly all of it is listed."""
    folder = write_class(scratch / "class", "layernorm", count)
    heading("A cold run", "Copy detection", "CPU ms each")
    for title, command in (("on", GRADER), ("off", (sys.executable, "-c", WITHOUT))):
        spent = []
        for run in range(2):  # the first may have to build the suites
            before = sum(os.times()[2:4])
            measure(*command, "grade", folder, "--out", scratch / f"{title}{run}", cwd=scratch)
            spent.append(sum(os.times()[2:4]) - before)
        row(title, f"{1000 * min(spent) / count:.1f}")
