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
from grader.grading.slips import OF_REPAIRS
from grader.suite.data import STANDARD, norm

MOST_HINTS = 3
# A step that leaves out its own rule equals the step before it, and that is no mix-up.
MIX_UPS = ("same_array", "outputs_swapped")


class Blame(NamedTuple):
    """What is known of why one gradient is wrong."""

    readers: list[Step]  # the paths that may be at fault
    rules: list[str]
    is_dropped: bool = False  # those paths are left out, and the others are right
    is_cut_short: bool = False  # a crash came while its paths were being added up


def explain(drill: Drill, result: ExerciseResult, evidence: Evidence) -> ExerciseResult:
    if result.status == "passed" or not (name := _first_failing(result, evidence)):
        return result
    blame, feedback = _blame(drill, evidence, name), result.feedback
    lines = drill.lines_reading(name)
    hints = tuple(f"Hint: {hint}" for hint in hints_on(blame.rules)[:MOST_HINTS])
    if result.steps[name] == "missing" or blame.is_cut_short:
        if evidence.first_fault:
            clues = (f"It got as far as `{name}`, which is read in {lines}.", *hints)
            return replace(result, feedback=replace(feedback, clues=clues))
        symptom = f"The next step is `{name}`, which is read in {lines}."
        return replace(result, feedback=Feedback(symptom))

    trial = evidence.failures(evidence.trials)[name]
    symptom, causes = evidence.symptom(replace(trial, fault=None), name), feedback.causes
    line = line_of(evidence.program, name, blame.readers, blame.is_dropped)
    found = evidence.lead and evidence.lead.location
    if trial.fault and line and found != line[0]:
        # The search went after the crash, which may be only what this step has led to.
        found, causes = None, tuple(cause for cause in causes if cause.id not in OF_REPAIRS)
    if line and not found:
        result = replace(result, location=line[0], excerpt=line[1])
    if trial.fault:
        symptom += f"\n{trial.fault.message}"

    opening = _opening(drill, name, blame)
    if causes := _causes(causes, blame):
        causes = (replace(causes[0], text=f"{opening}\n{causes[0].text}".strip()), *causes[1:])
    else:
        symptom = f"{opening}\n{symptom}"
    return replace(result, feedback=Feedback(symptom, causes, clues=hints))


def _opening(drill: Drill, name: str, blame: Blame) -> str:
    opening = f"The first wrong step is `{name}`, which is read in {drill.lines_reading(name)}."
    paths = " and ".join(f"`{step.name}`" for step in blame.readers)
    if blame.is_dropped:
        return f"{opening} Your gradient leaves out the path through {paths}."
    if len(blame.readers) < len(drill.readers(name)):
        return f"{opening} The fault is in the path through {paths}."
    return opening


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
            absent = [step for step in readers if step.name in dropped]
            later = drill.gradients[drill.gradients.index(name) + 1 :]
            if trials[0].fault and trials[0].outputs.values.keys().isdisjoint(later):
                rules = in_order(rule for step in absent for rule in step.reads[name])
                return Blame(absent, rules, is_cut_short=True)
            return Blame(absent, ["paths"], is_dropped=True)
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
