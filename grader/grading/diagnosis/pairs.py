"""Recognises any two known mistakes at once, from the outputs of each alone.

Errors on separate paths add up, and errors along one path multiply. So a suite need not hold
outputs for every pair. Pairs that mix in other ways are for a spec to mark with `combines`.
"""

from collections.abc import Callable
from itertools import permutations

import numpy as np

from grader.grading.diagnosis import known
from grader.grading.diagnosis.likeness import lengths, table_of
from grader.grading.evidence import Evidence, Trial, remembered
from grader.suite.data import STANDARD, norm
from grader.suite.inputs import Array

# Takes the right values, and for each pair a row with one mistake and a row with the other.
Mixing = Callable[[Array, Array, Array], Array]
Output = tuple[Trial, str]
Pair = tuple[str, str]


def _added(right: Array, one: Array, other: Array) -> Array:
    """A factor on the whole output is on every path, so it scales the other error too."""
    both = one + other - right
    for scaled, rest in ((other, one), (one, other)):
        factor = _factor(right, scaled)
        is_multiple = lengths(scaled - factor * right) <= 1e-6 * lengths(scaled)
        both = np.where(is_multiple[:, None], factor * rest, both)
    return both


def _multiplied(right: Array, one: Array, other: Array) -> Array:
    """Where the right value is 0, the second mistake's factor is taken from the other entries."""
    return one * np.where(right != 0, other / right, _factor(right, other))


def _factor(right: Array, wrong: Array) -> Array:
    return wrong @ right[:, None] / (right @ right or 1)


@remembered
def pair_match(evidence: Evidence) -> list[str]:
    """The ids of the one pair whose outputs together equal the answer's on every case."""
    outputs = [(t, name) for t in known.comparable(evidence) for name in t.outputs.values]
    # The wrong ones rule a pair out soonest.
    outputs.sort(key=lambda output: output[1] not in output[0].wrong(STANDARD))
    names = evidence.exercise.weights
    is_complete = all(name in t.outputs.values for t in evidence.ordinary for name in names)
    if not is_complete or evidence.kind.is_statistical or not evidence.failures(evidence.ordinary):
        return []
    mistakes = evidence.exercise.mistakes
    ids = {k: mistakes[k].ids[0] for k in known.candidates(evidence) if len(mistakes[k].ids) == 1}
    # A mistake that is the whole story has no need of a partner.
    if _agreeing(outputs, [(key, STANDARD) for key in ids], _added):
        return []
    plain = [key for key in ids if mistakes[key].plain]
    pairs = [(one, other) for one, other in permutations(plain, 2) if ids[one] != ids[other]]
    found = {
        frozenset((ids[one], ids[other]))
        for mixing in (_added, _multiplied)
        for one, other in _agreeing(outputs, pairs, mixing)
    }
    if len(found) != 1:
        return []
    return sorted(found.pop(), key=list(ids.values()).index)


def _agreeing(outputs: list[Output], pairs: list[Pair], mixing: Mixing) -> list[Pair]:
    for trial, name in outputs:
        if not pairs:
            break
        rows, values, allowed = table_of(trial, name)
        right = values[-1]
        one, other = (values[[rows[key] for key in keys]] for keys in zip(*pairs, strict=True))
        both = mixing(right, one, other)
        # The tolerance is relative, and a mistake may scale an output up a great deal.
        growth = lengths(both)[:, None] / (norm(right) or np.inf)
        agrees = (
            lengths((trial.outputs.values[name].ravel() - both) / (allowed[-1] * (1 + growth))) <= 1
        )
        if trial.case.role != "ordinary":  # there, a mistake with no numbers rules nothing out
            agrees |= np.isnan(one + other).any(axis=1)
        pairs = [pairs[row] for row in np.flatnonzero(agrees)]
    return pairs
