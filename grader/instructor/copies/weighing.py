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

DOUBT = 2.0  # a guess at a probability counts as much as this many classmates do
RARITY = 0.25  # how far a guess leans on the whole class, and not on the trait's size
UNSHARED = {LINE: 0.75, COMMENT: 0.15, NAME: 0.15, WRONG: 0.0, MARKER: 0.0}  # the cost of each
NOT_THE_SAME = 2.0  # on top, for a function's first difference: most copies have none
OWN_FUNCTION = 2.0  # the most that one function can take away, since the rest may be copied
MOST_FOR_NAMES = 3.0
CLOSE = 0.6  # of the solution's lines
TELLING_COMMENT = 5  # words. However many share such a comment, the solution is where it came from


@cache
def _guess(sort_and_size: str) -> float:
    """The probability of meeting a trait again in independent work, going by its size alone."""
    size = size_of(sort_and_size)
    surprise = {
        LINE: min(0.6 + 0.12 * size, 2.4),
        COMMENT: min(max(1.5 * (size - 2), 0.5), 18.0),
        NAME: min(0.1 * size, 1.0),
        WRONG: 4.0 * size,
        MARKER: 10.0,
    }
    return math.exp(-surprise[sort_and_size[0]])


def parts_of(passages: Iterable[Passage]) -> Parts:
    parts = defaultdict(set)
    for passage in passages:
        lines = LINE + passage.function
        for trait, _, _ in passage.traits:
            parts[lines if trait[0] == LINE else trait[0]].add(trait)
    return {part: frozenset(parts[part]) for part in sorted(parts)}


class Entrant:
    """A submission, as it is weighed."""

    def __init__(self, author: int, parts: Parts) -> None:
        self.author = author  # the same for a student's attempts, and for the members of a group
        self.parts = parts
        # Submissions for which this is equal are twins.
        self.lines = frozenset(item for item in parts.items() if item[0][0] == LINE)


@dataclass(frozen=True)
class Likeness:
    surprise: float
    shared: Parts  # those that count
    authors: Authors


class Census:
    """Who has which trait. An author is a student or a group, with all their attempts."""

    def __init__(self, entrants: Iterable[Entrant], solution: Entrant) -> None:
        self.solution = solution
        self._holders: dict[object, list[int]] = defaultdict(list)
        for entrant in entrants:
            self._holders[None].append(entrant.author)
            self._holders[entrant.lines].append(entrant.author)
            if _is_close(entrant, solution):
                self._holders[solution].append(entrant.author)
            for part, traits in entrant.parts.items():
                self._holders[part].append(entrant.author)
                for trait in traits:
                    self._holders[part, trait].append(entrant.author)
        self._width = max(self._holders[None], default=0) // 8 + 1
        self._having = cache(self._as_bits)
        self._have_seen_it = 0
        for trait in (*solution.parts.get(COMMENT, ()), *solution.parts.get(MARKER, ())):
            if trait[0] == MARKER or size_of(trait) >= TELLING_COMMENT:
                self._have_seen_it |= self._having((trait[0], trait))

    def _as_bits(self, key: object) -> Authors:
        bits = bytearray(self._width)
        for author in self._holders.get(key, ()):
            bits[author >> 3] |= 1 << (author & 7)
        return int.from_bytes(bits, "little")

    def others(self, likeness: Likeness, key: tuple[str, str] | None = None) -> int:
        """How many authors beside the pair have a part's trait, or how many there are at all."""
        return (self._having(key) & ~likeness.authors).bit_count()

    def between(self, one: Entrant, other: Entrant) -> Likeness:
        """Twins are no witnesses, or work that is handed round would pass for common."""
        authors = 1 << one.author | 1 << other.author
        twins = (self._having(one.lines) | self._having(other.lines)) & ~authors
        witnesses = self._having(None) & ~(twins | authors)
        surprise, shared, rarest = self._weigh(one.parts, other.parts, witnesses)
        # Each twin, and each witness who has even the rarest trait, was a further chance to match.
        chances = math.log1p(twins.bit_count()) + math.log1p(rarest)
        return Likeness(surprise - chances, shared, authors)

    def with_solution(self, one: Entrant) -> Likeness:
        """Nobody is a witness who has the solution's own words, or most of its lines."""
        authors = 1 << one.author
        rest = self._having(None) & ~(authors | self._have_seen_it)
        close = (self._having(one.lines) | self._having(self.solution)) & rest
        surprise, shared, _ = self._weigh(one.parts, self.solution.parts, rest & ~close)
        return Likeness(surprise - math.log1p(close.bit_count()), shared, authors)

    def _weigh(self, one: Parts, other: Parts, witnesses: Authors) -> tuple[float, Parts, int]:
        """The surprise, the traits that count, and how many witnesses have the rarest of them."""
        of_lines = of_the_rest = 0.0
        shared, counted, fewest = {}, set[str](), []
        for part, traits in one.items():
            if part not in other:
                continue
            sort, common = part[0], traits & other[part]
            differing = len(traits) + len(other[part]) - 2 * len(common)
            pool = witnesses & self._having(part) if sort == LINE else witnesses
            # An idiom is one choice, in however many functions it stands.
            holders = {trait: self._having((part, trait)) & pool for trait in common - counted}
            surprise, rarest = _surprise(holders, pool)
            surprise -= UNSHARED[sort] * differing
            if sort == LINE:
                surprise -= NOT_THE_SAME if differing else 0
                of_lines += max(surprise, -OWN_FUNCTION)
            else:
                of_the_rest += max(0, min(surprise, MOST_FOR_NAMES) if sort == NAME else surprise)
            if surprise > 0 or not differing:
                shared[part] = common
                counted |= common
                if holders and sort != NAME:
                    fewest.append(rarest)
        # Code of one's own does not explain away another's comments or wrong values.
        return max(of_lines, -OWN_FUNCTION) + of_the_rest, shared, min(fewest, default=0)


def _is_close(one: Entrant, solution: Entrant) -> bool:
    shared = sum(len(lines.intersection(one.parts.get(part, ()))) for part, lines in solution.lines)
    return shared >= CLOSE * sum(len(lines) for _, lines in solution.lines)


def _surprise(holders: dict[str, Authors], pool: Authors) -> tuple[float, int]:
    """With the count of the rarest trait's holders.

    Traits come in families, so each is judged among those who have the rarer ones too.
    """
    total, alike, size = 0.0, 0, pool.bit_count()
    counts = sorted([(having.bit_count(), trait) for trait, having in holders.items()])
    for count, trait in counts:
        by_size = _guess(trait[:3])
        guess = (count + DOUBT * by_size) / (size + DOUBT)
        if guess < by_size:
            guess = by_size * (guess / by_size) ** RARITY
        with_it = alike & holders[trait]
        total -= math.log((with_it.bit_count() + DOUBT * guess) / (alike.bit_count() + DOUBT))
        alike = with_it or holders[trait]
    return total, counts[0][0] if counts else 0
