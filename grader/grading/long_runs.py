"""When a long run need not be repeated: the same program has passed it on the same inputs.

Only passes count, so a run that failed, perhaps on a busy machine, is never held against anyone.
"""

import posixpath
from collections.abc import Collection

from grader.files import digest, engine_digest
from grader.grading.evidence import Evidence, Trial
from grader.grading.outputs import Outputs
from grader.submission.program import Program
from grader.suite.data import STANDARD, Case, Exercise
from grader.worker import wire
from grader.worker.frames import GIVEN_CODE
from grader.worker.launching import Launcher
from grader.worker.messages import Load, encode_request


class LongRuns:
    """Those of one grading of one submission, each known by its `run_key`.

    If `is_provisional`, none is run and each counts as passed. The caller must then use the
    judgement only once it knows that all in `passed` have done so.
    """

    def __init__(self, known: Collection[str] = (), is_provisional: bool = False) -> None:
        self.known, self.is_provisional = known, is_provisional
        self.passed: list[str] = []

    def may_skip(self, key: str) -> bool:
        return self.is_provisional or key in self.known


def run_key(
    evidence: Evidence, exercise: Exercise, case: Case, load: Load, launcher: Launcher
) -> str:
    """A digest of all that a new worker is sent for this run, and all that judges its reply."""
    judged_by = [case.inputs, case.expected, exercise.details, evidence.best_convention()]
    return digest(
        engine_digest(),
        f"{type(launcher).__name__} {launcher.limits} {case.seconds}",
        encode_request(load._replace(modules=_meaning(evidence.program))),
        encode_request(exercise.call(case)),
        wire.encode([*judged_by, evidence.suite.judge_support]),
    )


def _meaning(program: Program) -> bytes:
    """Its statements and the files that it may open, whatever its comments and layout.

    Of a file's name, only its folder and its type count, since platforms rename a resubmission.
    """
    modules = []
    for module, statements in program.statements.items():
        path = program.documents[module].name
        try:
            code = [(each.filename == GIVEN_CODE, each.structure) for each in statements]
        except RecursionError:  # too deep to describe, so its layout counts too
            return program.packed
        modules.append([module, posixpath.dirname(path), ".ipynb" in path, code])
    return wire.encode([modules, program.files])


def passing_trial(evidence: Evidence, exercise: Exercise, case: Case, hidden: bool) -> Trial:
    """Stands for a run that is not repeated."""
    targets = case.expected.get(evidence.best_convention(), case.expected[STANDARD])
    values = {name: target.value for name, target in targets.items() if target}
    return Trial(case, exercise, hidden, Outputs(values))
