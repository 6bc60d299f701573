"""Tries the kinds of diagnosis in turn, the most specific first."""

from grader.checks.evidence import Evidence
from grader.diagnosis import known
from grader.diagnosis.cause import Cause
from grader.diagnosis.patterns import find_pattern
from grader.diagnosis.terms import fit_terms

MOST_CAUSES = 3  # more would bury the first


def diagnose(evidence: Evidence) -> list[Cause]:
    def listed(*ids: str | None) -> list[Cause]:
        return [Cause(id, evidence.suite.messages[id]) for id in ids if id]

    returned = [value for trial in evidence.ordinary for value in trial.outputs.values.values()]
    if returned and not evidence.exercise.measure and not any(value.any() for value in returned):
        return [Cause("all_zeros", "Everything that it returns is 0.")]
    if ids := known.whole_match(evidence):
        return listed(*ids)
    causes: dict[str, Cause] = {}
    for name in evidence.failures(evidence.trials):
        found = listed(known.output_match(evidence, name)) or fit_terms(evidence, name)
        for cause in found or filter(None, [find_pattern(evidence, name)]):
            causes.setdefault(cause.message if cause.id.startswith("term_") else cause.id, cause)
    return list(causes.values())[:MOST_CAUSES] or listed(known.exposed(evidence))
