"""How many copies and independent answers are listed: python -m benchmarks.copies"""

import ast
import random
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from benchmarks.habits import drawn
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


def line(title: str, name: str, answers: Sequence[str], size: int) -> str:
    rng, counts = random.Random(0), Counter[tuple[str, bool]]()
    for _ in range(max(1, FEWEST_STUDENTS // size)):
        counts.update(tally(name, rng.sample(answers, size), rng))
    sorts = ("independent", "disguised", "pasted", "retouched")
    cells = [
        f"{counts[sort, True]} of {counts[sort, True] + counts[sort, False]}" for sort in sorts
    ]
    return " | ".join(["", title, str(size), *cells, ""]).strip()


def main() -> None:
    print("| Answers | Class | Independent | Disguised | Solution | Retouched |")
    for name in sorted(path.stem for path in ANSWERS.glob("*.txt")):
        answers = written(name)
        for size in (4, len(answers)):
            print(line(f"{name}, written", name, answers, size))
    for name in ("adam", "layernorm"):
        answers = drawn(name, 3000, seed=7)
        for size in (30, 300, 3000):
            print(line(f"{name}, drawn", name, answers, size))
        print(line(f"{name}, drawn steeply", name, drawn(name, 300, seed=7, steepness=2), 300))
    for size in (300, 3000):
        started = time.process_time()
        pairs_among(name, {f"s{number}": answers[number] for number in range(size)})
        print(f"Comparing {size}: {1000 * (time.process_time() - started) / size:.2f} ms a student")


if __name__ == "__main__":
    main()
