"""Hints, one at a time, for the part of an exercise that is wrong."""

from pathlib import Path
from typing import NamedTuple

from grader.files import write_atomically
from grader.grading.evidence import Evidence
from grader.grading.grade import Graded
from grader.suite.data import Exercise, Suite
from grader.text import squashed


class Topic(NamedTuple):
    """What a run of hints is about."""

    name: str  # of an output or a case; empty for the exercise as a whole
    words: str = ""


def next_hints(folder: Path, suite: Suite, exercise: Exercise, graded: Graded) -> str:
    """The hints given so far and one more. The count is kept beside the student's work."""
    evidence = next((e for e in graded.evidence if e.exercise.name == exercise.name), None)
    exercise = evidence.exercise if evidence else exercise  # the file may have set its own
    topic = _topic(evidence) if evidence else Topic("")
    hints = _ladders(exercise)[topic.name]
    if not hints:
        return f"{exercise.name} has no hints. The handout has the derivation."
    tally = _tally(folder, suite, exercise, topic.name)
    shown = min(len(hints), _count(tally) + 1)
    write_atomically(tally.parent / ".gitignore", "*\n")
    write_atomically(tally, "|" * shown)
    lines = [f"{exercise.name}, in {suite.name}{topic.words}"]
    for result in graded.judgement.exercises:
        if result.name == exercise.name and result.caused_by:
            lines.append(f"It relies on {result.caused_by}, which does not pass. Start there.")
    lines += [f"Hint {n} of {len(hints)}: {hint}" for n, hint in enumerate(hints[:shown], 1)]
    return "\n".join(lines)


def hints_left(folder: Path, suite: Suite, exercise: Exercise) -> int:
    """0 once the hints are used up, which is when the last on any one topic has been given."""
    ladders = _ladders(exercise)
    counts = {name: _count(_tally(folder, suite, exercise, name)) for name in ladders}
    left = [max(0, len(ladders[name]) - count) for name, count in counts.items() if count]
    return min(left, default=len(exercise.hints))


def _ladders(exercise: Exercise) -> dict[str, list[str]]:
    return {"": exercise.hints, **exercise.hints_for}


def _topic(evidence: Evidence) -> Topic:
    """The case that fails first, or else the first wrong output in the order of the hints."""
    exercise = evidence.exercise
    failing = [trial for trial in evidence.trials if evidence.failures([trial])]
    if evidence.halt or not failing:
        return Topic("")
    case = failing[0].case
    if case.name in exercise.hints_for:
        return Topic(case.name, f": for {case.description}")
    wrong = evidence.failures(evidence.ordinary) or evidence.failures(failing)
    if not any(trial.outputs.values or not trial.fault for trial in wrong.values()):
        return Topic("")  # it raised, so nothing tells its outputs apart
    # A step builds on those before it, so no later step's hints can stand in for its own.
    order = exercise.weights if evidence.kind.has_steps else exercise.hints_for
    name = next((name for name in order if name in wrong), "")
    return Topic(name, f": for {name}") if name in exercise.hints_for else Topic("")


def _tally(folder: Path, suite: Suite, exercise: Exercise, topic: str) -> Path:
    state = (folder if folder.is_dir() else folder.parent) / ".grader"
    # By position too, since a file's name may not tell dW from dw.
    part = f"-{squashed(topic)}{list(exercise.hints_for).index(topic)}" if topic else ""
    return state / f"hints-{suite.name}-{exercise.name}{part}"


def _count(tally: Path) -> int:
    return tally.stat().st_size if tally.exists() else 0
