"""An answer that fails for want of something on our side gets no score, and never a zero."""

from importlib.util import find_spec

from grader.errors import INSTALL_TORCH, GraderError
from grader.grading.evidence import Evidence
from grader.submission.program import Program
from grader.worker.launching import Launcher

ELSEWHERE = (
    "Grade it with --sandbox native on Linux or, once you have read it, with --trust-submissions."
)


class BeyondWebAssembly(GraderError):
    def __init__(self, function: str, need: str) -> None:
        super().__init__(function, need)
        self.lack = f"{function} needs {need}"

    def __str__(self) -> str:
        return f"{self.lack}, which the WebAssembly sandbox does not have. {ELSEWHERE}"


def refuse_if_unfair(evidence: Evidence, sliced: Program, launcher: Launcher) -> None:
    """`sliced` is the code that the answer depends on, whichever reading counted."""
    if launcher.is_webassembly:
        if need := _beyond_webassembly(evidence, sliced, launcher):
            raise BeyondWebAssembly(evidence.exercise.function, need)
    elif (
        (fault := evidence.first_fault) and fault.exception == "NoTorch" and not find_spec("torch")
    ):
        message = f"This answer needs PyTorch, which is not installed. Run: {INSTALL_TORCH}"
        raise GraderError(message)


def _beyond_webassembly(evidence: Evidence, sliced: Program, launcher: Launcher) -> str:
    faults = filter(None, [evidence.halt, *(trial.fault for trial in evidence.trials)])
    raised = {fault.exception for fault in faults if fault.status == "error"} - {"SyntaxError"}
    if not raised:
        return ""
    # Any error may follow from an import that failed, since an `except` can hide the import's own.
    if "NoTorch" in raised or sliced.wants_torch:
        return "PyTorch"
    imported = {entry.top for statement in sliced for entry in statement.names.imports}
    if listed := imported & {name.partition(".")[0] for name in launcher.limits.libraries}:
        return min(listed)
    if "TooNarrow" in raised:
        return "64-bit sizes or indices"
    return "a part of the standard library" if "LeftOut" in raised else ""
