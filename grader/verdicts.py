"""Puts the marks and the diagnosis for one exercise together, as the student reads them."""

import math

from grader.checks.evidence import Evidence, Trial
from grader.checks.marking import mark
from grader.diagnosis.explain import diagnose
from grader.loading.document import Document
from grader.results import ExerciseResult
from grader.suites.outputs import MISSING, NOT_FINITE


def judge(evidence: Evidence, document: Document) -> ExerciseResult:
    exercise, checks = evidence.exercise, mark(evidence)
    result = ExerciseResult(exercise.name, "passed", exercise.points, exercise.points)
    result.checks, result.notes, result.printed = checks, evidence.notes, evidence.printed
    if not evidence.halt:
        conventions = filter(None, evidence.convention.split("+"))
        result.steps = _steps(evidence)
        if not evidence.failures(evidence.ordinary):
            result.notes += [evidence.suite.notes[convention] for convention in conventions]
    if all(check.status == "passed" for check in checks):
        if exercise.kind == "training" and not evidence.trials[-1].hidden:
            result.notes.append(
                f"The long run of {exercise.model['steps']:,} steps is still to come. "
                f"Try it with: grader train {evidence.suite.name}"
            )
        return result

    # Rounded down, so that a wrong answer never shows full marks.
    result.score = math.floor(100 * sum(check.score for check in checks) + 0.01) / 100
    first = next((t for t in evidence.trials if evidence.failures([t])), None)
    fault = evidence.halt or next(
        (t.fault for t in (*evidence.ordinary, first) if t and t.fault), None
    )
    result.status = fault.status if fault and checks[0].status == "failed" else "failed"
    definition = document.definition(exercise.function)
    own_line = document.locate(definition.filename, definition.line) if definition else None
    result.location = (fault and fault.location) or own_line

    failed = [check for check in checks if check.status == "failed"]
    # Of a partly filled dict, the first wrong entry matters more than the first absent one.
    symptom = min(failed, key=lambda check: MISSING in check.message).message
    if fault and (evidence.halt or fault.diagnosis):
        result.message = fault.message
        result.diagnoses = [fault.diagnosis] if fault.diagnosis else []
    elif causes := diagnose(evidence):
        result.diagnoses = list(dict.fromkeys(cause.id for cause in causes))
        result.message = "\n".join([*(cause.message for cause in causes), symptom])
    else:
        result.message = "\n".join([symptom, *_clues(evidence, result, first)])
    result.diagnosis = next(iter(result.diagnoses), None)
    return result


def _clues(evidence: Evidence, result: ExerciseResult, first: Trial | None) -> list[str]:
    """What is worth saying when the mistake has no name."""
    if first is None or first.fault or evidence.exercise.kind == "training":
        return []
    wrong = set(evidence.failures([first]))
    if NOT_FINITE in (first.outputs.problems.get(name) for name in wrong):
        return ["Look for a division by 0, a root or log of a negative number, or a huge exp."]
    if not wrong & set(first.outputs.values):
        return []
    if evidence.exercise.kind == "initialiser" and "spread" not in wrong:
        return []  # the statistic that is off says what is wrong
    if first.hidden:
        return [
            "Cause unknown. The public cases pass, so look for anything that depends on their "
            "particular sizes or values."
        ]
    invariants = {invariant.name for invariant in evidence.exercise.invariants}
    broken = [c.message for c in result.checks if c.name in invariants and c.status == "failed"]
    command = f"grader check {evidence.suite.name} --explain {evidence.exercise.name}"
    return [*broken[:1], f"Cause unknown. To see the whole case, run: {command}"]


def _steps(evidence: Evidence) -> dict[str, str]:
    if evidence.exercise.kind != "stepwise":
        return {}
    verdicts = dict.fromkeys(evidence.exercise.weights, "right")
    verdicts.update(dict.fromkeys(evidence.followed, "follows"))
    for name, trial in evidence.failures(evidence.trials).items():
        absent = trial.fault or trial.outputs.problems.get(name) == MISSING
        first = "first wrong" not in verdicts.values()
        verdicts[name] = "missing" if absent else "first wrong" if first else "wrong"
    return verdicts


def point_to_first_causes(results: list[ExerciseResult], answers: list[Evidence]) -> None:
    """Where a failing function relies on another one that fails, send the student there."""
    failing = {result.name: result for result in results if result.status != "passed"}
    for result, evidence in zip(results, answers, strict=True):
        if result.status in ("passed", "not_started") or not evidence.program:
            continue
        own = evidence.program.statements[evidence.program.main]
        reached = {name for statement in own for name in statement.names.bound} - {result.name}
        cause = next((other for name, other in failing.items() if name in reached), None)
        if cause is None or cause.caused_by == result.name:
            continue
        result.caused_by = cause.caused_by or cause.name
        state = "is not written yet" if cause.status == "not_started" else "fails its own checks"
        kept = [line for line in result.message.split("\n") if "Cause unknown" not in line]
        # Statistics are too coarse to find a second mistake behind a first.
        if set(result.diagnoses) <= set(cause.diagnoses) or evidence.exercise.kind == "initialiser":
            kept = kept[-1:] if result.diagnoses else kept[:1]
            result.diagnoses, result.diagnosis = cause.diagnoses, cause.diagnosis
        lead = f"This relies on {cause.name}, which {state}. Start there."
        result.message = "\n".join([lead, *kept])
