"""Slips that look the same in any exercise."""

from collections.abc import Iterator

import numpy as np

from grader.feedback import Cause
from grader.grading.evidence import Evidence, Trial, remembered
from grader.suite.data import Target, miss, norm

SUMMARIES = {
    "same_array": "One array is returned for two results.",
    "outputs_swapped": "The results are in the wrong order.",
    "transposed": "A result is transposed.",
    "all_zeros": "A result is 0 everywhere.",
    "sign_flipped": "A result has the wrong sign.",
    "one_bad_row": "A result is right but for one row.",
    "constant_factor": "A result is off by a constant factor.",
    "size_factor": "A result is off by a factor that is one of the input's sizes.",
}


def pattern(id: str, text: str) -> Cause:
    return Cause(id, SUMMARIES[id], text)


@remembered
def find_pattern(evidence: Evidence, name: str) -> Cause | None:
    """A pattern counts only if it holds on every ordinary case."""
    if not evidence.kind.is_entrywise or evidence.exercise.measure:
        return None
    first, *others = evidence.ordinary
    patterns = dict(_patterns(evidence, first, name))
    for trial in others:
        if patterns:
            seen = {key for key, _ in _patterns(evidence, trial, name)}
            patterns = {key: cause for key, cause in patterns.items() if key in seen}
    return next(iter(patterns.values()), None)  # worded from the first case, which is public


def _patterns(evidence: Evidence, trial: Trial, name: str) -> Iterator[tuple[object, Cause]]:
    targets = trial.case.expected[evidence.convention]
    target, found = targets[name], trial.outputs.values.get(name, trial.outputs.misshapen.get(name))
    if found is None or target is None or name not in trial.wrong(evidence.convention):
        return

    def equals(array: np.ndarray, other: Target | None) -> bool:
        return other is not None and array.shape == other.value.shape and miss(array, other) <= 1

    for other, other_target in targets.items():
        if other != name and found.any() and equals(found, other_target):
            if np.array_equal(found, trial.outputs.values.get(other, [])):
                text = (
                    f"{name} comes back equal to {other}, and only {other} is right. Is one "
                    "array returned twice, or changed in place under a second name?"
                )
                yield (other, "twice"), pattern("same_array", text)
            else:
                text = (
                    f"What you return as {name} is the right {other}. Check which result goes "
                    "where."
                )
                yield other, pattern("outputs_swapped", text)
    if found.ndim > 1 and equals(found.swapaxes(-1, -2), target):
        text = f"{name} is transposed. A gradient has the shape of the thing that it is for."
        yield "transposed", pattern("transposed", text)
    if found.shape != target.value.shape:
        return
    if not found.any():
        if not trial.fault:  # after a crash, they are only waiting to be filled in
            yield "zeros", pattern("all_zeros", f"{name} is 0 everywhere.")
    elif equals(-found, target):
        text = f"{name} has the right size, but the wrong sign. Retrace each minus."
        yield "sign", pattern("sign_flipped", text)
    elif norm(target.value) > 0:
        factor = np.vdot(found, target.value) / norm(target.value) ** 2
        if abs(factor) > 1e-9 and equals(found / factor, target):
            yield from _factor_patterns(evidence, trial, name, float(factor))
    if found.ndim > 1 and evidence.kind.has_rows:
        rows = np.linalg.norm((found - target.value).reshape(-1, found.shape[-1]), axis=1)
        (bad,) = np.nonzero(rows > target.allowed)
        if len(bad) == 1 and len(rows) > 2:
            which = {0: "its first row", len(rows) - 1: "its last row"}.get(bad[0], "one row")
            text = f"{name} is right except in {which}. Check your indices and the ends of loops."
            yield "row", pattern("one_bad_row", text)


def _factor_patterns(
    evidence: Evidence, trial: Trial, name: str, factor: float
) -> Iterator[tuple[object, Cause]]:
    first = evidence.ordinary[0]
    found, target = first.outputs.values.get(name), first.case.expected[evidence.convention][name]
    if (
        found is not None
        and target
        and np.isclose(norm(found), abs(factor) * norm(target.value), 1e-3)
    ):
        text = (
            f"{name} is {factor:.4g} times what it should be, everywhere. Look for a stray factor."
        )
        yield "factor", pattern("constant_factor", text)
    for size in _sizes(trial):
        for power, verb in ((1, "big"), (-1, "small")):
            if size > 1 and np.isclose(factor, float(size) ** power, 1e-3, 0):
                text = (
                    f"{name} is too {verb} by a factor that is one of the input's sizes. "
                    "Look at each sum, mean and broadcast on the way to it."
                )
                yield verb, pattern("size_factor", text)


def _sizes(trial: Trial) -> set[int]:
    shapes = [value.shape for value in trial.case.inputs.values() if isinstance(value, np.ndarray)]
    return {size for shape in shapes for size in (*shape, int(np.prod(shape[:-1])))}
