"""How surprising it is that two submissions have so much in common.

Surprise is minus the logarithm of a probability, so independent coincidences add up. The
probabilities come from the rest of the class, and from a trait's size where the class is silent.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from grader.instructor.copies.traits import COMMENT, LINE, MARKER, NAME, WRONG, Passage, size_of

Parts = dict[str, frozenset[str]]  # each function's lines, and each other sort of trait
Authors = int  # a set of them, with a bit for each

ENOUGH = 7.0
DOUBT = 2.0  # a guess at a probability counts as much as this many classmates do
RARITY = 0.25  # how far a guess leans on the whole class, and not on the trait's size
UNSHARED = {LINE: 1.5, COMMENT: 0.3, NAME: 0.3, WRONG: 0.0, MARKER: 0.0}  # what each takes away
NOT_THE_SAME = 2.0  # most copies change no line's shape, so the first difference costs more
OWN_FUNCTION = 1.5  # the most that one function can take away, since the rest may be copied
MOST_FOR_NAMES = 3.0
TELLING_COMMENT = 5  # words. However many share such a comment, the solution is where it came from
TWINS = 1.0
RARE = 0.05


@cache
def guessed_surprise(sort_and_size: str) -> float:
    """At meeting a trait again in independent work, going by its size alone."""
    sort, size = sort_and_size[0], size_of(sort_and_size)
    if sort == LINE:
        return min(0.6 + 0.12 * size, 2.4)
    if sort == COMMENT:
        return min(0.8 * size, 6.0)
    if sort == NAME:
        return min(0.1 * size, 1.0)
    return 10.0 if sort == MARKER else 4.0


def parts_of(passages: Iterable[Passage]) -> Parts:
    parts = defaultdict(set)
    for passage in passages:
        for trait, _, _ in passage.traits:
            parts[LINE + passage.function if trait[0] == LINE else trait[0]].add(trait)
    return {part: frozenset(traits) for part, traits in parts.items()}


def lines_of(parts: Parts) -> frozenset[tuple[str, frozenset[str]]]:
    """Submissions for which this is equal are twins."""
    return frozenset((part, traits) for part, traits in parts.items() if part[0] == LINE)


@dataclass(frozen=True)
class Likeness:
    surprise: float
    shared: dict[str, dict[str, int]]  # by part that counts: each trait, and how many else have it
    others: int  # in the class

    def is_rare(self, holders: int) -> bool:
        return holders <= RARE * self.others


class Census:
    """Who has which trait. An author is a student or a group, with all their attempts."""

    def __init__(self, submissions: Iterable[tuple[int, Parts]]) -> None:
        self._holders: dict[object, list[int]] = defaultdict(list)
        for author, parts in submissions:
            self._holders[None].append(author)
            self._holders[lines_of(parts)].append(author)
            for part, traits in parts.items():
                self._holders[part].append(author)
                for trait in traits:
                    self._holders[part, trait].append(author)
        self._width = max(self._holders[None], default=0) // 8 + 1
        self.having = cache(self._having)

    def _having(self, key: object) -> Authors:
        bits = bytearray(self._width)
        for author in self._holders.get(key, ()):
            bits[author >> 3] |= 1 << (author & 7)
        return int.from_bytes(bits, "little")

    def likeness(self, one: Parts, other: Parts, authors: Authors, is_solution: bool) -> Likeness:
        """Twins are no witnesses, or work that is handed round would pass for common."""
        twins = (self.having(lines_of(one)) | self.having(lines_of(other))) & ~authors
        witnesses = self.having(None) & ~twins & ~authors
        total, shared, counted = 0.0, {}, set[str]()
        for part in sorted(one.keys() & other.keys()):
            sort, common = part[0], one[part] & other[part]
            pool = witnesses & self.having(part) if sort == LINE else witnesses
            holders = {trait: self.having((part, trait)) & pool for trait in common - counted}
            if is_solution:
                holders |= {trait: 0 for trait in holders if is_telling(trait)}
            surprise = _surprise(holders, pool) - _differences(sort, one[part], other[part])
            if sort == NAME:
                surprise = min(surprise, MOST_FOR_NAMES)
            total += max(surprise, -OWN_FUNCTION if sort == LINE else 0.0)
            if surprise > 0 or one[part] == other[part]:
                shared[part] = {
                    trait: (self.having((part, trait)) & ~authors).bit_count()
                    for trait in sorted(common)
                }
                counted |= common  # an idiom is one choice, in however many functions it stands
        rarest = min(
            (
                (self.having((part, t)) & witnesses).bit_count()
                for part in shared
                for t in shared[part]
                if part[0] != NAME
            ),
            default=0,
        )
        # Each classmate who has even the rarest of the traits was a further chance to match.
        chances = math.log1p(rarest)
        if not is_solution:
            chances += TWINS * math.log1p(twins.bit_count())
        return Likeness(total - chances, shared, (self.having(None) & ~authors).bit_count())


def is_telling(trait: str) -> bool:
    return trait[0] == MARKER or (trait[0] == COMMENT and size_of(trait) >= TELLING_COMMENT)


def _differences(sort: str, one: frozenset[str], other: frozenset[str]) -> float:
    cost = UNSHARED[sort] * len(one ^ other) / 2
    return cost + NOT_THE_SAME if cost and sort == LINE else cost


def _surprise(holders: dict[str, Authors], pool: Authors) -> float:
    """Traits come in families, so each is judged among those who have the rarer ones too."""
    total, alike, size = 0.0, 0, pool.bit_count()
    for count, trait in sorted((having.bit_count(), trait) for trait, having in holders.items()):
        by_size = math.exp(-guessed_surprise(trait[:3]))
        in_class = (count + DOUBT * by_size) / (size + DOUBT)
        guess = max(in_class, in_class**RARITY * by_size ** (1 - RARITY))
        with_it = alike & holders[trait]
        total -= math.log((with_it.bit_count() + DOUBT * guess) / (alike.bit_count() + DOUBT))
        alike = with_it or holders[trait]
    return total
