"""Puts the marks and the diagnosis for one exercise together."""

from dataclasses import replace

from grader.feedback import Cause, Check, ExerciseResult, Feedback, Location, NextStep, Upstream
from grader.grading.evidence import Evidence, Fault, Lead, Repair, Trial
from grader.grading.marking import mark
from grader.grading.outputs import MISSING, NOT_FINITE
from grader.grading.wrong_outputs import wrong_outputs
from grader.shares import rounded_down
from grader.submission.document import Document
from grader.submission.units import methods
from grader.suite.data import Exercise

# Which wrong output says the most. Of a partly filled dict, an absent entry says the least.
TELLING = dict(shape=0, empty=0, not_numbers=0, not_finite=1, missing=3)
# These can look like a mistake in the maths, and are none.
OF_THE_LANGUAGE = ("integer_division", "xor_for_power", "broadcast")


def judge(evidence: Evidence, document: Document) -> ExerciseResult:
    exercise, checks = evidence.exercise, mark(evidence)
    result = ExerciseResult(exercise.name, "passed", exercise.points, exercise.points)
    result.checks, result.notes, result.printed = checks, evidence.notes, evidence.printed
    if not evidence.halt:
        conventions = filter(None, evidence.convention.split("+"))
        result.steps = _steps(evidence) if evidence.kind.has_steps else {}
        if not evidence.failures(evidence.ordinary):
            result.notes += [evidence.suite.notes[convention] for convention in conventions]
    if all(check.status == "passed" for check in checks):
        if exercise.is_run and not evidence.trials[-1].hidden:
            result.feedback = Feedback(
                next_step=NextStep(
                    "train", evidence.suite.name, exercise.name, exercise.details["steps"]
                )
            )
        return result

    result.score = rounded_down(sum(check.score for check in checks))
    result.wrong_outputs = wrong_outputs(evidence)
    first = next((t for t in evidence.trials if evidence.failures([t])), None)
    fault = evidence.halt or next(
        (t.fault for t in (*evidence.ordinary, first) if t and t.fault), None
    )
    result.status = fault.status if fault and checks[0].status == "failed" else "failed"
    result.location = (fault and fault.location) or _own_line(exercise, document)
    result.feedback = _feedback(evidence, checks, first, fault)
    if fault and fault.location:
        result.excerpt = evidence.program.whole_line(fault.location)
    if evidence.lead:
        _add_lead(result, evidence.lead, evidence.repair)
    return result


def _own_line(exercise: Exercise, document: Document) -> Location | None:
    if not (definition := document.definition(exercise.function)):
        return None
    method = methods(definition.node).get(exercise.unit)
    return document.locate(definition.filename, method.lineno if method else definition.line)


def _add_lead(result: ExerciseResult, lead: Lead, repair: Repair | None) -> None:
    """A named mistake says more than a sort of slip, unless the slip is one of the language."""
    if lead.location:
        result.location, result.excerpt = lead.location, lead.excerpt
    named = result.feedback.causes
    if named and not any(cause.id in OF_THE_LANGUAGE for cause in lead.causes):
        clues = tuple(cause.text for cause in lead.causes if cause.id != "no_effect")
        is_all = repair and repair.is_whole and repair.slips == 1
        unexplained = "" if is_all else result.feedback.unexplained
        result.feedback = replace(result.feedback, clues=clues, unexplained=unexplained)
    else:
        result.feedback = Feedback(
            result.feedback.symptom, lead.causes, next_step=result.feedback.next_step
        )


def _feedback(
    evidence: Evidence, checks: list[Check], first: Trial | None, fault: Fault | None
) -> Feedback:
    if fault and fault.diagnosis:
        return Feedback(fault.message, (Cause(fault.diagnosis, fault.message, ""),))
    if evidence.halt:
        return Feedback(evidence.halt.message)
    from grader.grading.diagnosis.diagnose import diagnose  # a right answer never needs it

    causes, unexplained, witness = diagnose(evidence)
    trials = evidence.failures(evidence.trials)
    if witness and checks[0].status != "failed":  # the numbers must be evidence for the cause
        symptom = evidence.symptom(*witness)
    else:
        symptom = _symptom(evidence, checks, first)
    if evidence.exercise.legend and first and not first.hidden and not first.fault:
        symptom = f"{symptom} {evidence.exercise.legend}"
    if not causes:
        return _with_clues(Feedback(symptom), evidence, checks, first)
    rest = (name for name in unexplained if name in trials[name].outputs.values)
    return Feedback(symptom, tuple(causes), unexplained=next(rest, ""))


def _symptom(evidence: Evidence, checks: list[Check], first: Trial | None) -> str:
    if checks[0].status == "failed" or not first:
        return next(check.message for check in checks if check.status == "failed")
    wrong = evidence.failures(evidence.ordinary) or evidence.failures([first])

    def rank(name: str) -> tuple[int, bool]:
        problem = wrong[name].outputs.problems.get(name)
        return TELLING[problem.sort] if problem else 2, wrong[name].hidden

    name = min(wrong, key=rank)
    return evidence.symptom(wrong[name], name)


def _with_clues(
    feedback: Feedback, evidence: Evidence, checks: list[Check], first: Trial | None
) -> Feedback:
    """What is worth saying when the mistake has no name."""
    if (
        first is None
        or first.fault
        or evidence.kind.needs_no_clue(wrong := set(evidence.failures([first])))
    ):
        return feedback
    if NOT_FINITE in (first.outputs.problems.get(name) for name in wrong):
        clue = "Look for a division by 0, a root or log of a negative number, or a huge exp."
        return replace(feedback, clues=(clue,))
    if not wrong & set(first.outputs.values):
        return feedback
    if first.hidden:
        clue = "The public cases pass, so look for anything that depends on their sizes or values."
        return replace(feedback, clues=(clue,), is_cause_unknown=True)
    invariants = {invariant.name for invariant in evidence.exercise.invariants}
    broken = [c.message for c in checks if c.name in invariants and c.status == "failed"]
    step = NextStep("explain", evidence.suite.name, evidence.exercise.name)
    return replace(feedback, clues=tuple(broken[:1]), is_cause_unknown=True, next_step=step)


def _steps(evidence: Evidence) -> dict[str, str]:
    verdicts = dict.fromkeys(evidence.exercise.weights, "right")
    verdicts.update(dict.fromkeys(evidence.followed, "follows"))
    for name, trial in evidence.failures(evidence.trials).items():
        problem = trial.outputs.problems.get(name)
        if problem == MISSING or not (problem or name in trial.outputs.values):
            verdicts[name] = "missing"
        else:
            verdicts[name] = "wrong" if "first wrong" in verdicts.values() else "first wrong"
    return verdicts


def point_to_first_causes(results: list[ExerciseResult], answers: list[Evidence]) -> None:
    """Where a failing function relies on another one that fails, send the student there."""
    failing = {
        r.name: (r, e) for r, e in zip(results, answers, strict=True) if r.status != "passed"
    }
    for result, evidence in failing.values():
        reached = [name for name in failing if name in evidence.relies_on - {result.name}]
        if result.status == "not_started" or not reached:
            continue
        other, its_evidence = failing[reached[0]]
        if other.caused_by == result.name:
            continue
        result.caused_by, feedback = other.caused_by or other.name, result.feedback
        # Behind a function that is wrong on ordinary inputs, a likeness to some other mistake
        # may be that function's doing. Statistics are too coarse to tell in any case.
        masked = evidence.kind.is_statistical or its_evidence.failures(its_evidence.ordinary)
        if masked or set(result.diagnoses) <= set(other.diagnoses):
            inherited = tuple(replace(cause, text="") for cause in other.feedback.causes)
            if not (evidence.lead and evidence.lead.within == evidence.exercise.unit):
                feedback, result.excerpt = Feedback(feedback.symptom, inherited), None
        is_only_cause = result.score == result.max_score
        upstream = Upstream(other.name, other.status != "not_started", is_only_cause)
        result.feedback = replace(
            feedback, upstream=upstream, is_cause_unknown=False, next_step=None
        )
