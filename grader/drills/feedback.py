"""The first wrong step of a drill: which it is, where the answer works it out, and its rule."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from grader.drills.drill import LOSS, Drill, Step
from grader.drills.lines import line_of
from grader.drills.outline import MESSAGES, PATH_MISSING
from grader.drills.rules import hints_on, in_order
from grader.drills.suites import mistake_key, ways_to_drop
from grader.feedback import Cause, ExerciseResult, Feedback
from grader.grading.diagnosis.likeness import agreeing
from grader.grading.evidence import Evidence, Trial
from grader.grading.grade import Graded
from grader.suite.data import STANDARD, norm

MOST_HINTS = 3
# A step that leaves out its own rule equals the step before it, and that is no mix-up.
MIX_UPS = ("same_array", "outputs_swapped")


class Blame(NamedTuple):
    """What is known of why one gradient is wrong."""

    readers: list[Step]  # the paths that may be at fault
    rules: list[str]
    is_dropped: bool = False  # those paths are left out, and the others are right


def explain(drill: Drill, result: ExerciseResult, evidence: Evidence) -> ExerciseResult:
    if result.status == "passed" or not (name := _first_failing(result, evidence)):
        return result
    blame, feedback = _blame(drill, evidence, name), result.feedback
    lines = _lines(drill.readers(name))
    hints = tuple(f"Hint: {hint}" for hint in hints_on(blame.rules)[:MOST_HINTS])
    if result.steps[name] == "missing":
        if evidence.first_fault:
            clues = (f"It got as far as `{name}`, which is read in {lines}.", *hints)
            return replace(result, feedback=replace(feedback, clues=clues))
        symptom = f"The next step is `{name}`, which is read in {lines}."
        return replace(result, feedback=Feedback(symptom))

    opening = f"The first wrong step is `{name}`, which is read in {lines}."
    if blame.is_dropped:
        opening += f" Your gradient leaves out the path through {_names(blame.readers)}."
    elif len(blame.readers) < len(drill.readers(name)):
        opening += f" The fault is in the path through {_names(blame.readers)}."
    trial = evidence.failures(evidence.trials)[name]
    symptom = evidence.symptom(trial, name)
    causes = _causes(feedback.causes, blame)
    if causes:
        causes = (replace(causes[0], text=f"{opening}\n{causes[0].text}".strip()), *causes[1:])
    else:
        symptom = f"{opening}\n{symptom}"
    result = replace(result, feedback=Feedback(symptom, causes, clues=hints))
    is_found = evidence.lead and evidence.lead.location
    if not is_found and (line := line_of(evidence.program, name, blame.readers, blame.is_dropped)):
        result.location, result.excerpt = line
    return result


def missed_rules(drill: Drill, graded: Graded) -> list[str]:
    """The rules of the first wrong step. A step that is not yet written has missed none."""
    for result, evidence in zip(graded.judgement.exercises, graded.evidence, strict=True):
        name = _first_failing(result, evidence)
        fault = evidence.first_fault
        is_clash = fault and fault.exception == "ValueError"  # how NumPy says that shapes clash
        if name and (result.steps[name] != "missing" or is_clash):
            return _blame(drill, evidence, name).rules
    return []


def _first_failing(result: ExerciseResult, evidence: Evidence) -> str | None:
    """The first wrong step, or else the first that is missing from a dict."""
    if evidence.first_fault and evidence.first_fault.exception == "WrongForm":
        return None
    by_verdict = {verdict: name for name, verdict in reversed(result.steps.items())}
    return by_verdict.get("first wrong") or by_verdict.get("missing")


def _causes(found: tuple[Cause, ...], blame: Blame) -> tuple[Cause, ...]:
    """A missing path is told in the opening, and only for the step at hand."""
    others = tuple(cause for cause in found if cause.id not in (PATH_MISSING, *MIX_UPS))
    if not blame.is_dropped:
        return others
    return (Cause(PATH_MISSING, MESSAGES[PATH_MISSING], ""), *others)


def _blame(drill: Drill, evidence: Evidence, name: str) -> Blame:
    readers = drill.readers(name)
    trials = [trial for trial in evidence.ordinary if name in trial.outputs.values]
    if len(trials) < len(evidence.ordinary):
        rules = drill.rules_for(name)
        problems = (trial.outputs.problems.get(name) for trial in evidence.ordinary)
        is_misshapen = any(problem and problem.sort == "shape" for problem in problems)
        about_shapes = [rule for rule in rules if rule in ("broadcast", "matmul", "mean", "total")]
        return Blame(readers, in_order(about_shapes if is_misshapen and about_shapes else rules))
    for dropped in ways_to_drop(drill, name):
        if agreeing([mistake_key(name, dropped)], trials, [name]):
            return Blame([step for step in readers if step.name in dropped], ["paths"], True)
    scaled = [step for step in readers if all(_is_off_by_a_factor(t, name, step) for t in trials)]
    if len(scaled) == 1 and drill.shapes[name]:
        return Blame(scaled, in_order(scaled[0].reads[name]))
    return Blame(readers, in_order(drill.rules_for(name)))


def _is_off_by_a_factor(trial: Trial, name: str, reader: Step) -> bool:
    """Whether the error is a multiple of one path, as a wrong sign, constant or count makes it."""
    upstream = np.ones(1) if reader.name == LOSS else trial.target(STANDARD, reader.name).value
    path = upstream.ravel() @ trial.case.links[name][reader.name]
    target = trial.target(STANDARD, name)
    error = (trial.outputs.values[name] - target.value).ravel()
    return norm(error - path * (error @ path) / (path @ path or 1)) <= target.allowed


def _lines(steps: list[Step]) -> str:
    return " and in ".join(f"`{step}`" for step in steps)


def _names(steps: list[Step]) -> str:
    return " and ".join(f"`{step.name}`" for step in steps)
