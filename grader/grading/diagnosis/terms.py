"""Explains a wrong output as the formula's own terms, with the wrong weights."""

import numpy as np

from grader.feedback import Cause
from grader.grading.diagnosis import known
from grader.grading.evidence import Evidence, remembered
from grader.suite.data import STANDARD, miss

CLOSE = 2e-3  # how near a fitted weight must be to 1, 0 or -1
OF_TERMS = {  # for the class, and for the student
    "term_missing": ("A term is missing.", "is missing"),
    "term_sign": ("A term has the wrong sign.", "has the wrong sign"),
    "term_scale": (
        "A term has the wrong size.",
        "has the right form, but is {:.3g} times its size",
    ),
}


@remembered
def fit_terms(evidence: Evidence, name: str) -> list[Cause]:
    """Fit with the solution's terms, else with those of one known mistake, which is then named."""
    if name not in evidence.exercise.terms:
        return []
    if causes := _causes(evidence, name, STANDARD):
        return causes
    fits = []
    for key in known.candidates(evidence):
        if key in evidence.ordinary[0].case.terms and (causes := _causes(evidence, name, key)):
            id = evidence.exercise.mistakes[key].ids[0]
            fits.append([known.cause(evidence, id), *causes])
    fewest = [fit for fit in fits if len(fit) == min(map(len, fits))]
    return [cause for cause in fewest[0] if all(cause in fit for fit in fewest)] if fits else []


def _causes(evidence: Evidence, name: str, key: str) -> list[Cause]:
    weights = _weights(evidence, name, key)
    if weights is None or np.ptp(weights) < CLOSE:  # one factor on everything is no term's fault
        return []
    causes = []
    for (meaning, missing), weight in zip(evidence.exercise.terms[name], weights, strict=True):
        if abs(weight) < CLOSE and missing:
            causes.append(known.cause(evidence, missing))
        elif abs(weight - 1) >= CLOSE:
            id = (
                "term_missing"
                if abs(weight) < CLOSE
                else "term_sign"
                if abs(weight + 1) < CLOSE
                else "term_scale"
            )
            summary, text = OF_TERMS[id]
            causes.append(Cause(id, summary, f"In {name}, {meaning} {text.format(weight)}."))
    return causes


def _weights(evidence: Evidence, name: str, key: str) -> np.ndarray | None:
    """Least-squares weights from the first case, if they leave no residual on any other."""
    weights = None
    for trial in evidence.ordinary:  # the first is public, so the weights may be shown
        terms, found = trial.case.terms.get(key, {}).get(name), trial.outputs.values.get(name)
        if terms is None or found is None:
            return None
        if weights is None:
            weights, _, rank, _ = np.linalg.lstsq(terms.T, found.ravel(), rcond=1e-9)
            if rank < len(terms):
                return None
        if miss(found.ravel(), trial.case.target(weights @ terms)) > 1:
            return None
    return weights
