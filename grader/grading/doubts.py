"""What an instructor should look at, since the mark may not be the student's due."""

import sys
from collections.abc import Iterator

from grader.feedback import ExerciseResult
from grader.grading.evidence import Evidence
from grader.submission.statements import CONFLICT
from grader.submission.suspects import home_made_autograd
from grader.submission.units import partly_given

REFUSALS = {
    "NotAvailable": "imports a library or a file that is not here",
    "ModuleNotFoundError": "imports a library or a file that is not here",
    "FileNotFoundError": "opens a file that is not here",
    "PermissionError": "was refused something by the sandbox",
}


def raise_doubts(results: list[ExerciseResult], answers: list[Evidence]) -> list[str]:
    """A line for each doubt. A refusal that may have cost marks is also noted for the student."""
    names: dict[str, list[str]] = {}
    for result, evidence in zip(results, answers, strict=True):
        for doubt in _doubts(result, evidence):
            names.setdefault(doubt, []).append(result.name)
    return [f"{', '.join(exercises)}: {doubt}." for doubt, exercises in names.items()]


def _doubts(result: ExerciseResult, evidence: Evidence) -> Iterator[str]:
    asked_for = partly_given(evidence.suite.stub)  # a course may set that very thing
    unasked = (s for s in evidence.program if s.names.bound.isdisjoint(asked_for))
    if result.score and not evidence.exercise.binding and (engine := home_made_autograd(unasked)):
        place = evidence.program.locate(engine.filename, engine.line)
        if place:
            yield f"may rest on an autograd engine, at {place}"
    if result.status == "passed":
        return
    if evidence.search_failed and result.score < result.max_score:
        yield "the search for its slip broke off, so a near miss may be owed credit"
    kinds = {
        fault.exception for fault in (evidence.halt, *(t.fault for t in evidence.trials)) if fault
    }
    if refusal := evidence.refusal:
        what = refusal.message + (f", at {refusal.location}" if refusal.location else "")
        result.notes.append(f"It {what}. That may be why it fails.")
        yield what
    else:
        yield from (REFUSALS[kind] for kind in sorted(kinds & REFUSALS.keys()))
    if "SyntaxError" in kinds and CONFLICT not in result.message:
        version = "{}.{}".format(*sys.version_info)
        yield f"a syntax error at {result.location}, which a Python newer than {version} may accept"
