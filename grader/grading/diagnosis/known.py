"""Recognises the mistakes that a spec lists, by their outputs."""

from grader.feedback import Cause
from grader.grading.diagnosis.likeness import agreeing, misses
from grader.grading.evidence import Evidence, Trial, remembered

ARITHMETIC = {
    "OverflowError",
    "ZeroDivisionError",
    "FloatingPointError",
    "RecursionError",
    "ValueError",
    "OverMemory",
}
NEARER = 5


def cause(evidence: Evidence, id: str) -> Cause:
    return Cause(id, evidence.suite.messages[id], evidence.suite.messages[id])


def comparable(evidence: Evidence) -> list[Trial]:
    return [trial for trial in evidence.trials if trial.case.role in ("ordinary", "hard")]


@remembered
def candidates(evidence: Evidence) -> list[str]:
    """The mistakes that every suite in play has outputs for, single ones first."""
    exercises = {trial.exercise for trial in evidence.trials}
    return [key for key in evidence.exercise.mistakes if all(key in e.mistakes for e in exercises)]


def _shown_by_numbers(evidence: Evidence, key: str, name: str) -> bool:
    """Agreeing on a crash or a NaN proves nothing: the answer must share a wrong number too.

    Just outside the tolerance it may do so by chance, so it must be far nearer wrong than right.
    """
    return any(
        name in trial.outputs.values
        and name in trial.wrong(evidence.convention)
        and key in misses(trial, name)
        and NEARER * misses(trial, name)[key] <= trial.misses(evidence.convention)[name]
        for trial in comparable(evidence)
    )


def whole_match(evidence: Evidence) -> list[str]:
    """The ids of the mistake, or the pair, whose outputs equal the answer's on every case."""
    trials, names = comparable(evidence), list(evidence.exercise.weights)
    failing = list(evidence.failures(trials))
    names.sort(key=lambda name: name not in failing)  # these rule a mistake out soonest
    matches = [
        evidence.exercise.mistakes[key].ids
        for key in agreeing(candidates(evidence), trials, names)
        if any(_shown_by_numbers(evidence, key, name) for name in failing)
    ]
    simplest = [ids for ids in matches if len(ids) == len(matches[0])]
    # Where the cases cannot tell two mistakes apart, name only what they have in common.
    return [id for id in matches[0] if all(id in ids for ids in simplest)] if matches else []


def witness(evidence: Evidence, ids: list[str]) -> tuple[Trial, str] | None:
    """For two mistakes, the first public output in which both show."""
    singles = {key: m.ids[0] for key, m in evidence.exercise.mistakes.items() if len(m.ids) == 1}
    for trial in comparable(evidence) if len(ids) > 1 else ():
        for name in () if trial.hidden else evidence.failures([trial]):
            showing = {id for key, id in singles.items() if name in trial.case.mistakes[key]}
            if name in trial.outputs.values and showing.issuperset(ids):
                return trial, name
    return None


def output_match(evidence: Evidence, name: str) -> str | None:
    """The id of the mistake that explains one output, whatever else is wrong."""
    trials, found = comparable(evidence), []
    # A mistake is still there if a second one makes a hard case overflow or raise.
    needed = [t for t in trials if t.case.role == "ordinary" or name in t.outputs.values]
    wrong = {other for trial in trials for other in trial.wrong(evidence.convention)}
    for key in agreeing(candidates(evidence), needed, [name]):
        known = evidence.exercise.mistakes[key]
        if (
            len(known.ids) == 1
            and wrong.issuperset(known.plain)  # it would have spoilt these outputs too
            and _shown_by_numbers(evidence, key, name)
        ):
            agreement = sum(key in misses(trial, name) for trial in trials)
            found.append((agreement, known.ids[0]))
    best = {id for agreement, id in found if agreement == max(found)[0]}
    return best.pop() if len(best) == 1 else None


def exposed(evidence: Evidence) -> str | None:
    """The mistake that the first failing case was made to expose."""
    for trial in sorted(evidence.trials, key=lambda trial: trial.case.role != "ordinary"):
        if trial.wrong(evidence.convention):
            # An empty result is not among these, since it can be the very symptom.
            misshapen = any(p.sort == "shape" for p in trial.outputs.problems.values())
            if misshapen or (trial.fault and trial.fault.exception not in ARITHMETIC):
                return None
            if trial.case.role == "ordinary" and trial.case.memory and not trial.fault:
                return None
            return trial.case.exposes or _breaks_on_the_same_cases(evidence)
    return None


def _breaks_on_the_same_cases(evidence: Evidence) -> str | None:
    """A mistake whose own case fails later, if it gives no numbers just where the answer does."""
    trials = comparable(evidence)
    failing = [trial for trial in trials if trial.wrong(evidence.convention)]
    found = {
        trial.case.exposes
        for key in agreeing(candidates(evidence), trials, list(evidence.exercise.weights))
        for trial in failing
        if evidence.exercise.mistakes[key].ids == [trial.case.exposes]
    }
    return found.pop() if len(found) == 1 else None
