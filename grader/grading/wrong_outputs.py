"""A fingerprint that answers share if they are wrong in the same way, whatever their code."""

import math
from collections.abc import Sequence

import numpy as np

from grader.files import digest
from grader.grading.evidence import Evidence, Trial
from grader.suite.data import norm

# Errors are rounded to a thousandth of their size, but never finer than a tenth of the tolerance.
# Rounding in float32 moves an error by about a hundredth of that.
RELATIVE_STEP, FINEST_STEP = 1e-3, 0.1


def wrong_outputs(evidence: Evidence) -> str | None:
    """From public cases only. None if they pass, or if the failing ones returned nothing."""
    failing: dict[str, list[Trial]] = {}
    # The costly public cases are left out, since not every command runs them.
    for trial in (
        t for t in evidence.trials if not t.hidden and t.case.role in ("ordinary", "hard")
    ):
        for name in trial.wrong(evidence.convention):
            failing.setdefault(name, []).append(trial)
    outputs = (trial.outputs for trials in failing.values() for trial in trials)
    if evidence.halt or not any(each.values or each.problems for each in outputs):
        return None
    parts = []
    for name, trials in failing.items():
        # On a hard case, a wrong value may be nothing but rounding.
        telling = [trial for trial in trials if trial.case.role == "ordinary"] or trials[:1]
        how = [(t.case.name, t.outputs.problems.get(name), bool(t.fault)) for t in trials]
        parts.append(f"{name} {how} {_errors(evidence, name, telling)}")
    return digest(evidence.exercise.name, *parts)[:12]


def _errors(evidence: Evidence, name: str, trials: Sequence[Trial]) -> tuple[str, str]:
    """Their size and their direction. Each further number could round either way."""
    size = direction = 0.0
    for trial in trials:
        value, allowed = trial.target(evidence.convention, name)
        if name in trial.outputs.values:
            error = ((trial.outputs.values[name] - value) / allowed).ravel()
        elif name in trial.outputs.misshapen:
            error = trial.outputs.misshapen[name].ravel() / np.max(allowed)
        else:
            continue
        probe = np.sin(np.arange(1, error.size + 1))  # no symmetry of an answer cancels against it
        size += norm(error)
        direction += float(error @ probe)
    return _rounded(size), _rounded(direction)


def _rounded(tolerances: float) -> str:
    steps = math.asinh(tolerances * RELATIVE_STEP / FINEST_STEP) / RELATIVE_STEP
    return str(round(steps)) if math.isfinite(steps) else "overflow"
