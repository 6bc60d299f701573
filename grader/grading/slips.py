"""How many slips one wrong output is from right. Only what holds on every ordinary case counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from grader.grading.diagnosis import known
from grader.grading.diagnosis.likeness import agreeing, misses
from grader.grading.diagnosis.pairs import pair_match
from grader.grading.diagnosis.patterns import SUMMARIES, find_pattern
from grader.grading.diagnosis.terms import OF_TERMS, fit_terms
from grader.grading.evidence import Evidence, Trial
from grader.suite.data import STANDARD, miss
from grader.suite.inputs import float_arrays

MOST_SLIPS = 2
UNNAMED = "slip"
OF_REPAIRS = (UNNAMED, "integer_division", "xor_for_power", "broadcast", "no_effect")
PLACEHOLDERS = ("all_zeros", "same_array")  # patterns that an unwritten output shows too
IN_ANY_EXERCISE = (*OF_REPAIRS, *OF_TERMS, *(id for id in SUMMARIES if id not in PLACEHOLDERS))


@dataclass(frozen=True)
class Slips:
    ids: tuple[str, ...]
    failing: frozenset[str]  # the hard cases that would still fail with these slips mended


def slips_in(evidence: Evidence, name: str, diagnoses: Sequence[str]) -> Slips | None:
    """For an output that is wrong on ordinary cases: the fewest slips, and the most specific."""
    if is_trivial(evidence, name):
        return None
    found = [] if evidence.halt else list(_by_values(evidence, name, diagnoses))
    repaired = by_repair(evidence, name, diagnoses)
    near = [slips for slips in (*found, repaired) if slips and len(slips.ids) <= MOST_SLIPS]
    best = min(near, key=lambda slips: len(slips.ids), default=None)
    if best and repaired and len(best.ids) == len(repaired.ids):
        # The answer's own form of a known mistake may differ from the spec's on a hard case.
        return Slips(best.ids, best.failing & repaired.failing)
    return best


def slips_at_edge(evidence: Evidence, name: str, diagnoses: Sequence[str]) -> Slips:
    """For an output that is wrong only on hard cases. They need have no name."""
    failing = [trial for trial in evidence.trials if name in evidence.failures([trial])]
    mistakes = evidence.exercise.mistakes
    # An overflow gives other numbers in every answer, so where a mistake shows is what counts.
    shows = {
        (id, trial.case.name)
        for trial in failing
        for key, targets in trial.case.mistakes.items()
        if name in targets and key in mistakes and len(mistakes[key].ids) == 1
        for id in mistakes[key].ids
    }
    ids, explained = [], set[str]()
    for id in diagnoses:
        if cases := {case for shown, case in shows if shown == id} - explained:
            ids.append(id)
            explained |= cases
    if not ids and (repaired := by_repair(evidence, name, diagnoses)) and not repaired.failing:
        return repaired
    if explained:  # no mistake is run on the large case
        explained |= {trial.case.name for trial in failing if trial.case.role == "large"}
    return Slips(tuple(ids), frozenset({trial.case.name for trial in failing} - explained))


def is_trivial(evidence: Evidence, name: str) -> bool:
    """Whether an output is one number throughout, or an input handed back."""
    values = [trial.outputs.values.get(name) for trial in evidence.ordinary]
    arrays = [value for value in values if value is not None]
    if not arrays or len(arrays) < len(values):
        return False
    if all((array == arrays[0].flat[0]).all() for array in arrays if array.size):
        return not _is_constant_by_right(evidence, name) or not arrays[0].any()
    return all(map(_is_an_input, evidence.ordinary, arrays))


def _is_constant_by_right(evidence: Evidence, name: str) -> bool:
    targets = [trial.case.expected[STANDARD][name] for trial in evidence.ordinary]
    return len({float(x) for target in targets if target for x in target.value.flat}) == 1


def _is_an_input(trial: Trial, array: np.ndarray) -> bool:
    inputs = {name: trial.case.inputs[name] for name in trial.case.arguments}
    numbers = [value for value in inputs.values() if isinstance(value, int | float)]
    arrays = [value for _, value in float_arrays(inputs)]
    return any(np.array_equal(array, value) for value in (*numbers, *arrays))


def by_repair(evidence: Evidence, name: str, diagnoses: Sequence[str]) -> Slips | None:
    repair = evidence.repair
    if repair is None or name not in repair.outputs:
        return None
    ids = [id for id in diagnoses if id in OF_REPAIRS and id != UNNAMED] + [UNNAMED] * repair.slips
    if repair.is_whole:
        failing = frozenset[str]()
    elif repair.outputs.issuperset(evidence.exercise.weights):  # so it is a hard case that fails
        failing = _broken(evidence, name) or _wrong_on(evidence, name)
    else:
        failing = _broken(evidence, name)
    return Slips(tuple(ids[: repair.slips]), failing)


def _by_values(evidence: Evidence, name: str, diagnoses: Sequence[str]) -> Iterator[Slips]:
    if matches := list(_known_mistakes(evidence, name)):
        yield min(
            matches, key=lambda s: (len(s.ids), not set(s.ids) <= set(diagnoses), len(s.failing))
        )
    if len(diagnoses) == MOST_SLIPS and (pair := pair_match(evidence)):
        yield Slips(tuple(pair), _broken(evidence, name))
    if causes := fit_terms(evidence, name):
        yield Slips(tuple(cause.id for cause in causes), _broken(evidence, name))
    pattern = find_pattern(evidence, name)
    is_swap = pattern and pattern.id == "outputs_swapped"
    if (
        pattern
        and pattern.id not in PLACEHOLDERS
        and (not is_swap or _is_elsewhere(evidence, name))
    ):
        yield Slips((pattern.id,), _broken(evidence, name))


def _known_mistakes(evidence: Evidence, name: str) -> Iterator[Slips]:
    if any(name not in trial.outputs.values for trial in evidence.ordinary):
        return  # any crash agrees with a mistake that crashes
    hard = [trial for trial in evidence.trials if trial.case.role == "hard"]
    for key in agreeing(known.candidates(evidence), evidence.ordinary, [name]):
        apart = (
            t for t in hard if name in t.wrong(evidence.convention) and key not in misses(t, name)
        )
        ids = evidence.exercise.mistakes[key].ids
        yield Slips(tuple(ids), frozenset(trial.case.name for trial in apart))


def _is_elsewhere(evidence: Evidence, name: str) -> bool:
    """Whether the answer worked this output out, and returned it in another's place."""

    def holds(trial: Trial) -> bool:
        target = trial.case.expected[evidence.convention][name]
        returned = [*trial.outputs.values.values(), *trial.outputs.misshapen.values()]
        alike = [array for array in returned if target and array.shape == target.value.shape]
        return any(miss(array, target) <= 1 for array in alike)

    return all(map(holds, evidence.ordinary))


def _broken(evidence: Evidence, name: str) -> frozenset[str]:
    """The hard cases that give no numbers, where the ordinary ones do: that takes another slip."""
    if any(name not in trial.outputs.values for trial in evidence.ordinary):
        return frozenset()
    return frozenset(t.case.name for t in evidence.trials if name not in t.outputs.values)


def _wrong_on(evidence: Evidence, name: str) -> frozenset[str]:
    hard = (trial for trial in evidence.trials if trial.case.role == "hard")
    return frozenset(t.case.name for t in hard if name in t.wrong(evidence.convention))
