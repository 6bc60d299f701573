"""Tells whether many draws of an array follow the same law as the solution's, whatever that is.

The builder learns each entry's mean and spread from some of the solution's draws. From the others
it learns how a few statistics of one draw vary. An answer's statistics are means over its own
draws, so their standard errors hold however the entries of one draw depend on one another.
"""

import math
from typing import Any

import numpy as np

from grader.suite.data import Target, miss
from grader.suite.inputs import Array

Law = dict[str, Any]
TO_LEARN = 800  # draws of the solution
RADIUS = 8.0  # standard errors, in norm. For 6 normal statistics, the tail beyond is below 1e-11
FARTHEST = 4.0  # standard deviations at which an entry is cut off, which keeps the tails light
SAME = 1e-4  # relative; single precision is well within it
SEEN = 5  # times in each entry, before a value is taken for one of only two
LEAST_ERROR = 2e-3  # for a statistic that does not vary in the solution's draws
TOGETHER = 0.3  # the correlation beyond which entries count as one
ZEROS, SIZE, STRAYS, SHIFT, SPREAD, SHAPE, FROZEN = range(7)  # among the statistics of values
HOW_TO_READ = (
    "the numbers sum up many calls: the share of zeros, the size (about 1 is right), the share of "
    "impossible values, a shift, a variance, a shape, and 1 if all calls gave the same."
)


def learn(stack: Array, count: int) -> Law:
    """`stack` holds the solution's draws, and an answer will make `count`."""
    first, rest = np.split(stack, 2)
    mean, low, high = first.mean(axis=0), stack.min(axis=0), stack.max(axis=0)
    slack = SAME * (np.maximum(-low, high) + 0.1 * np.abs(stack).mean()) + 1e-300
    scale = first.std(axis=0) + 10 * slack
    at_low, at_high = np.abs(stack - low) <= slack, np.abs(stack - high) <= slack
    is_discrete = (at_low | at_high).all() and min(
        at_low.sum(0).min(), at_high.sum(0).min()
    ) >= SEEN
    # Entries with opposite means that rise and fall together would otherwise cancel.
    is_negative = mean < -4 * scale / math.sqrt(len(first))
    law = dict(mean=mean, scale=np.where(is_negative, -scale, scale), varies=not _is_frozen(stack))
    if is_discrete:
        law |= dict(low=low, high=high, slack=slack)
    widening = math.sqrt(1 / count + 1 / len(rest))  # the solution's own mean is an estimate too
    for name, each in dict(values=_values(rest, law), links=_links(rest, law)).items():
        law[name] = each.mean(axis=1)
        law[f"{name}_allowed"] = RADIUS * np.hypot(widening * _errors(each), LEAST_ERROR)
    law["values_allowed"][STRAYS] = 0.5 / (count * mean.size)  # one is too many
    return law


def _errors(each: Array) -> Array:
    """The spread of each statistic, widened so that those that move together count once in a norm.

    With only two values to an entry, nearly all of them follow the share of zeros.
    """
    centred = each - each.mean(axis=1, keepdims=True)
    spread = centred.std(axis=1)
    units = centred / np.maximum(spread, 1e-12)[:, None]
    return spread * np.sqrt(np.abs(units @ units.T).sum(axis=1) / each.shape[1])


def _is_frozen(stack: Array) -> bool:
    return bool((stack == stack[0]).all())


def _standardised(stack: Array, law: Law) -> Array:
    return np.clip((stack - law["mean"]) / law["scale"], -FARTHEST, FARTHEST)


def _by_draw(array: Array) -> Array:
    return array.reshape(len(array), -1).mean(axis=1)


def _values(stack: Array, law: Law) -> Array:
    """(statistics, draws): what the entries are like, one by one."""
    z, mean = _standardised(stack, law), law["mean"]
    size = stack * mean / (np.mean(mean * mean) + 1e-300)
    strays = np.zeros(stack.shape, bool)
    if "low" in law:
        strays = np.minimum(np.abs(stack - law["low"]), np.abs(stack - law["high"])) > law["slack"]
    shape = np.abs(z) - 0.4 * z * z  # near a normal distribution, the spread has no part in this
    frozen = np.full(len(stack), law["varies"] and _is_frozen(stack))
    return np.array(
        [_by_draw(each) for each in (stack == 0, size, strays, z, z * z, shape, frozen)]
    )


def _links(stack: Array, law: Law) -> Array:
    """(axes, draws): the correlation of neighbours along each axis. Axis 0 runs over the draws."""
    z = _standardised(stack, law)
    z = z - z.mean(axis=0)
    z /= max(z.std(), 0.1)  # rounding errors are not to be magnified
    links = np.array([_by_draw(z * np.roll(z, 1, a)) * (z.shape[a] > 1) for a in range(z.ndim)])
    links[0] += z.var() / (len(z) - 1)  # what taking out each entry's own mean has cost
    return links


def measured(stack: Array, law: Law) -> tuple[Array, Array]:
    """An answer's statistics of values, and of links."""
    values, links = _values(stack, law).mean(axis=1), _links(stack, law).mean(axis=1)
    # Entries that move together make the other statistics noisy, which is no further mistake.
    together = links - law["links"] > np.maximum(TOGETHER, law["links_allowed"])
    together[0] |= bool(values[FROZEN])
    noise = math.sqrt(np.prod(stack.shape, where=together, initial=1))
    calmer = law["values"] + (values - law["values"]) / noise
    calmer[[STRAYS, FROZEN]] = values[[STRAYS, FROZEN]]
    if miss(calmer, Target(law["values"], law["values_allowed"])) > 1:
        return calmer, law["links"]  # under another law, the links' errors are not known
    return calmer, np.where(together, links, law["links"] + (links - law["links"]) / noise)


def values_allowed(found: Array, law: Law, count: int) -> Array:
    """Around a known mistake's statistics, which may vary where the solution's do not."""
    allowed = law["values_allowed"].copy()
    share = min(max(found[STRAYS], 0), 1)
    allowed[STRAYS] += RADIUS * math.sqrt(share * (1 - share) / (count * law["mean"].size))
    return allowed


def describe_values(name: str, found: Array, target: Target) -> str:
    """The plainest of the statistics that are out, or else the one that is furthest out."""
    errors, expected = (np.abs(found - target.value) / target.allowed)[: FROZEN + 1], target.value
    worst = next((i for i in (ZEROS, SIZE, STRAYS, SPREAD) if errors[i] > 1), np.argmax(errors))
    if found[FROZEN]:
        return f"{name} is the same on every call, and should be random"
    if worst == ZEROS:
        shares = f"{found[ZEROS]:.0%} of the entries of {name} are 0"
        return f"{shares}, and about {expected[ZEROS]:.0%} should be"
    if worst == SIZE and abs(expected[SIZE] - 1) < 0.1:  # else the mean is 0, and has no size
        return f"On average, {name} is {found[SIZE]:.2g} times what it should be"
    if worst == STRAYS:
        return f"{found[STRAYS]:.1%} of the entries of {name} have a value that no right draw gives"
    if worst == SPREAD:
        amount = "much" if found[SPREAD] > expected[SPREAD] else "little"
        return f"From one call to the next, {name} varies too {amount}"
    if worst == SHAPE:
        return f"The entries of {name} do not follow the distribution asked for"
    return f"The entries of {name} do not have the right means"
