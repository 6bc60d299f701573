"""Chooses the next drill. It only chooses among seeds, so a level and a seed still fix a drill."""

import secrets
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from grader.drills.drill import Drill
from grader.drills.levels import make_drill
from grader.drills.rules import RULES

CANDIDATES = 24  # more would make the drills after a slip all alike
REMEMBERED = 20  # drills
FADING = 0.5  # what is left of a miss, after each drill in which the rule went right
FORGOTTEN = 0.2
LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that is easily taken for another


@dataclass
class Try:
    """What a learner made of one drill."""

    level: int
    seed: str
    missed: list[str] = field(default_factory=list)  # rules, from every check of it
    passed: bool = False


def new_seed() -> str:
    """One of 8e14, so that two students share one only by copying."""
    return "".join(secrets.choice(LETTERS) for _ in range(10))


def weak_rules(history: Sequence[Try]) -> dict[str, float]:
    """The rules that were missed lately, each with a weight. `history` ends with the latest."""
    weights: dict[str, float] = defaultdict(float)
    for each in history[-REMEMBERED:]:
        used = make_drill(each.level, each.seed).rules if each.passed else ()
        for rule in set(used).difference(each.missed):
            weights[rule] *= FADING
        for rule in each.missed:
            weights[rule] += 1
    return {rule: weights[rule] for rule in RULES if weights[rule] > FORGOTTEN}


def next_drill(level: int, history: Sequence[Try], seeds: Callable[[], str] = new_seed) -> Drill:
    weak = weak_rules(history)

    def practice(drill: Drill) -> float:
        """A rule's first use counts most, so that every weak rule gets its turn."""
        return sum(weight * (1 - 0.5 ** drill.rules.count(rule)) for rule, weight in weak.items())

    return max((make_drill(level, seeds()) for _ in range(CANDIDATES if weak else 1)), key=practice)
