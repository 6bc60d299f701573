"""How near an output is to each known mistake's, worked out for all the mistakes at once."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from grader.grading.evidence import Trial, remembered
from grader.suite.data import STANDARD, Case, Target
from grader.suite.inputs import Array


class Table(NamedTuple):
    """One output on one case, flattened, with a row for each mistake and then the right one."""

    rows: dict[str, int]  # by the mistake's key
    values: Array  # NaN where the mistake gives no numbers
    allowed: Array


_tables: WeakKeyDictionary[Case, dict[str, Table]] = WeakKeyDictionary()  # for the whole class


def table_of(trial: Trial, name: str) -> Table:
    tables = _tables.setdefault(case := trial.case, {})
    if name not in tables:
        right = trial.target(STANDARD, name)
        nothing = Target(np.full_like(right.value, np.nan, float), 1.0)
        own = {key: targets[name] for key, targets in case.mistakes.items() if name in targets}
        values, allowed = np.empty((2, len(own) + 1, *right.value.shape))
        for row, target in enumerate([*own.values(), right]):
            values[row], allowed[row] = target or nothing
        rows = dict.fromkeys([*trial.exercise.mistakes, STANDARD], len(own))
        rows.update((key, row) for row, key in enumerate(own))
        tables[name] = Table(rows, *(a.reshape(len(own) + 1, -1) for a in (values, allowed)))
    return tables[name]


def lengths(rows: Array) -> Array:
    return np.sqrt(np.einsum("...i,...i", rows, rows))


@remembered
def misses(trial: Trial, name: str) -> dict[str, float]:
    """By key, the error in units of the tolerance, of each mistake that the output agrees with."""
    rows, values, allowed = table_of(trial, name)
    if (found := trial.outputs.values.get(name)) is None:
        errors = np.where(np.isnan(values).any(axis=1), 0.0, np.inf).tolist()
    else:
        errors = lengths((found.ravel() - values) / allowed).tolist()
    return {key: errors[row] for key, row in rows.items() if errors[row] <= 1}


def agreeing(keys: list[str], trials: list[Trial], names: list[str]) -> list[str]:
    """Of these mistakes, those that these outputs agree with on every one of the trials."""
    for trial in trials:
        for name in names if keys else ():
            agreed = misses(trial, name)
            keys = [key for key in keys if key in agreed]
    return keys
