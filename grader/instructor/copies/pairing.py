"""Finds the similar pairs in a class. Each submission is weighed against a few others only."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from statistics import quantiles

from grader.instructor.copies.traits import NAME, size_of
from grader.instructor.copies.weighing import Census, Entrant, Likeness

Weighed = dict[tuple[int, int], Likeness]  # by positions among the entrants

RAREST_TRAITS = 8  # of a submission, through which others like it are looked up
HOLDERS = 12  # that are looked at for each of those
TWINS, PARTNERS = 5, 3  # that a submission is weighed against
SHORT_ANSWER = 10  # lines
SMALLEST_TWINS = 25  # nodes: about two formulas. Less code than that is often the same by chance
# The surprise that a pair needs. Where two are given, it rises as the class's answers converge.
FOR_SOLUTION = 8.5
FOR_TWINS = 3.8, 7.2
FOR_OTHERS = 13.0, 22.0
FOR_EACH_PERCENT = 0.5  # of the class that are twins by chance
FEWEST_FOR_QUARTILES = 8


def similar(
    entrants: Sequence[Entrant], census: Census
) -> Iterator[tuple[int, int | None, Likeness]]:
    """Each pair as two positions in `entrants`. In place of the second, None is the solution."""
    twins: Weighed = {}
    others: Weighed = {}
    for first, second in _candidates(entrants):
        one, other = entrants[first], entrants[second]
        likeness = census.between(one, other)
        if _are_twins(one, other):
            twins[first, second] = _for_its_length(likeness, one)
        else:
            others[first, second] = likeness
    for_twins, from_solution = _bar_for_twins(twins, len(entrants)), set()
    for position, entrant in enumerate(entrants):
        likeness = census.with_solution(entrant)
        is_twin = _are_twins(entrant, census.solution)
        if likeness.surprise >= (for_twins if is_twin else FOR_SOLUTION):
            from_solution.add(position)
            yield position, None, likeness
    for weighed, bar in ((twins, for_twins), (others, _bar_for_others(others))):
        for pair, likeness in weighed.items():
            # Two who have both copied the solution need not have met.
            if likeness.surprise >= bar and not from_solution.issuperset(pair):
                yield *pair, likeness


def _are_twins(one: Entrant, other: Entrant) -> bool:
    sizes = (size_of(line) for _, lines in one.lines for line in lines)
    return one.lines == other.lines and sum(sizes) >= SMALLEST_TWINS


def _for_its_length(likeness: Likeness, twin: Entrant) -> Likeness:
    """In a long answer, one habit of style shows in many lines, and is counted again in each."""
    length = sum(len(lines) for _, lines in twin.lines) / SHORT_ANSWER
    return replace(likeness, surprise=likeness.surprise / math.sqrt(max(length, 1)))


def _bar_for_twins(twins: Weighed, entrants: int) -> float:
    """Twins with only common lines are chance. The more of them, the more of the rest are too."""
    lowest, highest = FOR_TWINS
    by_chance = sum(surprise < lowest for surprise in _best_of_each(twins))
    share = max(0, by_chance - 2) / (entrants or 1)  # a single pair shows no trend
    return min(lowest + FOR_EACH_PERCENT * 100 * share, highest)


def _bar_for_others(others: Weighed) -> float:
    """Tukey's outer fence, on how alike students usually are to their nearest classmates."""
    lowest, highest = FOR_OTHERS
    usual = [surprise for surprise in _best_of_each(others) if surprise < lowest]
    if len(usual) < FEWEST_FOR_QUARTILES:
        return lowest
    low, _, high = quantiles(usual, method="inclusive")
    return min(max(high + 3 * (high - low), lowest), highest)


def _best_of_each(weighed: Weighed) -> list[float]:
    best: dict[int, float] = {}
    for pair, likeness in weighed.items():
        for position in pair:
            best[position] = max(likeness.surprise, best.get(position, likeness.surprise))
    return list(best.values())


def _candidates(entrants: Sequence[Entrant]) -> list[tuple[int, int]]:
    holders: dict[object, list[int]] = defaultdict(list)
    lists = [[holders[key] for key in _keys(entrant)] for entrant in entrants]
    for position, entrant in enumerate(entrants):
        for positions in (holders[entrant.lines], *lists[position]):
            positions.append(position)
    pairs = set()
    for position, entrant in enumerate(entrants):
        rarest = sorted((each for each in lists[position] if len(each) > 1), key=len)
        votes = Counter(other for each in rarest[:RAREST_TRAITS] for other in each[:HOLDERS])
        partners = (other for other, _ in votes.most_common())
        partners = (other for other in partners if entrants[other].lines != entrant.lines)
        for found, most in ((holders[entrant.lines], TWINS), (partners, PARTNERS)):
            of_others = (other for other in found if entrants[other].author != entrant.author)
            pairs |= {
                (min(position, other), max(position, other)) for other in islice(of_others, most)
            }
    return sorted(pairs)


def _keys(entrant: Entrant) -> Iterator[object]:
    for part, traits in entrant.parts.items():
        if part != NAME:
            yield part, traits
            yield from ((part, trait) for trait in sorted(traits))
