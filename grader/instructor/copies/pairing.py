"""Finds the similar pairs in a class. Each submission is weighed against a few others only."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from grader.instructor.copies import weighing
from grader.instructor.copies.traits import NAME
from grader.instructor.copies.weighing import Census, Likeness, Parts, lines_of

RAREST_TRAITS = 8  # of a submission, through which others like it are looked up
HOLDERS = 12  # that are looked at for each of those
PARTNERS = 5  # that a submission is weighed against


@dataclass(frozen=True)
class Entrant:
    author: int  # the same for a student's attempts, and for the members of a group
    parts: Parts


def similar(
    entrants: Sequence[Entrant], solution: Parts
) -> Iterator[tuple[int, int | None, Likeness]]:
    """Each pair as two positions in `entrants`. In place of the second, None is the solution."""
    census = Census((entrant.author, entrant.parts) for entrant in entrants)
    from_solution = set()
    for position, entrant in enumerate(entrants):
        likeness = census.likeness(entrant.parts, solution, 1 << entrant.author, is_solution=True)
        if likeness.surprise >= weighing.ENOUGH:
            from_solution.add(position)
            yield position, None, likeness
    for first, second in _candidates(entrants):
        one, other = entrants[first], entrants[second]
        if first in from_solution and second in from_solution:
            continue  # that is why they are alike
        authors = 1 << one.author | 1 << other.author
        likeness = census.likeness(one.parts, other.parts, authors, is_solution=False)
        if likeness.surprise >= weighing.ENOUGH:
            yield first, second, likeness


def _candidates(entrants: Sequence[Entrant]) -> list[tuple[int, int]]:
    keys = [list(_keys(entrant.parts)) for entrant in entrants]
    holders: dict[object, list[int]] = defaultdict(list)
    for position, own in enumerate(keys):
        for key in own:
            holders[key].append(position)
    pairs = set()
    for position, entrant in enumerate(entrants):
        votes: Counter[int] = Counter()
        lists = sorted((holders[key] for key in keys[position] if len(holders[key]) > 1), key=len)
        for positions in lists[:RAREST_TRAITS]:
            votes.update(positions[:HOLDERS])
        others = [o for o, _ in votes.most_common() if entrants[o].author != entrant.author]
        pairs |= {(min(position, other), max(position, other)) for other in others[:PARTNERS]}
    return sorted(pairs)


def _keys(parts: Parts) -> Iterator[object]:
    yield lines_of(parts)
    for part, traits in parts.items():
        if part != NAME:
            yield part, traits
            yield from ((part, trait) for trait in sorted(traits))
