"""Tries the kinds of diagnosis in turn, the most specific first."""

from typing import NamedTuple

from grader.feedback import Cause
from grader.grading.diagnosis import known
from grader.grading.diagnosis.pairs import pair_match
from grader.grading.diagnosis.patterns import SUMMARIES, find_pattern, pattern
from grader.grading.diagnosis.terms import OF_TERMS, fit_terms
from grader.grading.evidence import Evidence, Trial, remembered

MOST_CAUSES = 3  # more would bury the first


class Diagnosis(NamedTuple):
    causes: list[Cause]
    unexplained: tuple[str, ...] = ()  # wrong outputs that the causes would not make so
    # A trial and an output that are evidence for the causes, where not every wrong one is.
    witness: tuple[Trial, str] | None = None


@remembered
def diagnose(evidence: Evidence) -> Diagnosis:
    def listed(*ids: str | None) -> list[Cause]:
        return [known.cause(evidence, id) for id in ids if id]

    returned = [value for trial in evidence.ordinary for value in trial.outputs.values.values()]
    if returned and not evidence.exercise.measure and not any(value.any() for value in returned):
        return Diagnosis([pattern("all_zeros", "Everything that it returns is 0.")])
    if ids := known.whole_match(evidence):
        return Diagnosis(listed(*ids), witness=known.witness(evidence, ids))
    by_output, failures = {}, evidence.failures(evidence.trials)
    for name in failures:
        found = listed(known.output_match(evidence, name)) or fit_terms(evidence, name)
        by_output[name] = found or list(filter(None, [find_pattern(evidence, name)]))
    causes: dict[str, Cause] = {}
    for cause in (cause for found in by_output.values() for cause in found):
        causes.setdefault(cause.text if cause.id in OF_TERMS else cause.id, cause)
    others = tuple(name for name, found in by_output.items() if not found)
    # A pattern says how an output is wrong and not why, so its slip may have spoilt others too.
    only_patterns = all(cause.id in SUMMARIES for cause in causes.values())
    if others and (ids := pair_match(evidence)):
        return Diagnosis(listed(*ids), witness=known.witness(evidence, ids))
    if not causes:
        return Diagnosis(listed(known.exposed(evidence)))
    explained = next(name for name, found in by_output.items() if found)
    return Diagnosis(
        list(causes.values())[:MOST_CAUSES],
        unexplained=() if only_patterns else others,
        witness=(failures[explained], explained) if others else None,
    )
