"""Puts into words why an answer did not run. Nothing that a worker says is taken on trust."""

import builtins
import re
from typing import Any

from grader.feedback import Location
from grader.grading.evidence import Evidence, Fault
from grader.limits import Limits
from grader.submission.program import Program
from grader.suite.data import Case
from grader.text import plain_text
from grader.worker.launching import Stopped
from grader.worker.messages import Raised

ADD_ARRAYS_LINE = (
    "This answer uses PyTorch tensors, but is given NumPy arrays. To be given tensors, add the "
    'line ARRAYS = "torch" at the top of the file.'
)
TENSOR_HABITS = re.compile(
    r"'numpy\.\w+' object has no attribute '(unsqueeze|sqrt|rsqrt|exp|log|pow|clone|detach|softmax"
    r"|log_softmax|logsumexp|permute|contiguous|masked_fill|mul|add|div|abs|norm|numel|dim|float"
    r"|double|gather|square|t|to|tanh|outer|expand|expand_as|clamp|new_\w+|\w+_)'"
    r"|unexpected keyword argument '(dim|keepdim|unbiased)'|must be (a )?Tensor, not numpy"
)
FORBIDDEN = {
    "autograd": "This uses automatic differentiation. The exercise is to derive the gradient "
    "and write it yourself.",
    "routine": "This calls a ready-made routine for the very thing that the exercise asks you "
    "to write.",
    "numerical": "This differentiates numerically. Finite differences are a good way to check a "
    "gradient, but the exercise asks for the formula.",
}
OUR_EXCEPTIONS = ("WrongForm", "NotAvailable", "NoTorch", "Malformed", "TooNarrow", "LeftOut")
REFUSED = {
    "files": "tried to reach a file outside its own folder",
    "library": "tried to import a library or a file that is not here",
    "network": "tried to use the network",
    "processes": "tried to start or signal a process",
    "space": "wrote more than there is room for, so its later files are cut short",
}
ADVICE = {
    "RecursionError": "A function keeps calling itself.",
    "PermissionError": "Answers can use files only in their own folder, and cannot use the "
    "network or start processes.",
    "FileNotFoundError": "An answer can open only small data files that are handed in with it.",
    "NotAvailable": "Answers may use NumPy, the standard library and your own files, if you hand "
    "those in as well.",
    "NotImplementedError": "If this part is finished, remove the `raise` line.",
    "SystemExit": "A function should return its result, and not exit.",
    "EOFError": "There is no keyboard input here.",
}


def _locate(program: Program, place: Any) -> Location | None:
    match place:
        case (str(filename), int(line)):
            return program.locate(filename, int(line))
    return None


def forbidden(report: Any, program: Program) -> Fault:
    reason, place = report
    return Fault("forbidden", FORBIDDEN[reason], _locate(program, place), diagnosis=reason)


def refused(report: Any, program: Program) -> Fault:
    kind, place = report
    return Fault("error", REFUSED[kind], _locate(program, place))


def raised(
    error: Raised, evidence: Evidence, case: Case | None, hidden: bool, limits: Limits
) -> Fault:
    program = evidence.program
    exception, location = error.exception, _locate(program, error.place)
    # Even a class name could spell out a hidden input, so only known names are repeated.
    known = getattr(builtins, exception, None)
    if not (isinstance(known, type) and issubclass(known, BaseException)):
        exception = exception if exception in OUR_EXCEPTIONS else "Exception"
    text = "" if hidden else plain_text(error.text, 300).rstrip(".")
    if exception == "MemoryError":
        return stopped(Stopped("out_of_memory"), evidence, case, 0, limits, location)
    if exception in ("WrongForm", "Malformed"):
        return wrong_form(f"it returned {text}" if exception == "Malformed" else text, case, hidden)
    if TENSOR_HABITS.search(text) and not evidence.uses_tensors:
        return Fault("error", ADD_ARRAYS_LINE, location, exception, "tensors_without_arrays_line")
    if exception == "NoTorch":
        return Fault("error", f"It imports PyTorch {during(case, hidden)}.", location, exception)
    shown = "ImportError" if exception == "NotAvailable" else exception
    said = f"{shown}: {text}" if text else shown
    message = f"It raised {said} {during(case, hidden)}. {ADVICE.get(exception, '')}"
    return Fault("error", message.strip(), location, exception)


def wrong_form(problem: str, case: Case | None, hidden: bool) -> Fault:
    problem = "the result is not as the docstring asks" if hidden else plain_text(problem, 400)
    where = during(case, hidden).strip("()")
    return Fault("failed", f"{where[0].upper()}{where[1:]}, {problem}.", exception="WrongForm")


def stopped(
    stop: Stopped,
    evidence: Evidence,
    case: Case | None,
    seconds: float,
    limits: Limits,
    location: Location | None = None,
) -> Fault:
    places = (evidence.program.locate(*place) for place in stop.places())
    location, when = location or next(filter(None, places), None), during(case, hidden=False)
    if stop.cause == "timeout":
        advice = evidence.kind.if_too_slow
        if case and case.role == "large":
            advice = "Loops over the entries fit in that time; numerical differentiation does not."
        message = f"It ran past the limit of {seconds:.0f} s {when}. {advice}"
        return Fault("timeout", message, location)
    if stop.cause == "out_of_memory":
        message = f"It needed more than the limit of {limits.memory_mb} MB of memory {when}."
        return Fault("out_of_memory", message, location)
    what = {
        "crashed": "It crashed Python",
        "exited": "It ended the Python process",
        "garbled": "It sent the grader something other than a return value",
    }[stop.cause]
    return Fault("error", f"{what} {when}.", location)


def during(case: Case | None, hidden: bool) -> str:
    if case is None:
        return "(while the file was loading)"
    return f"(for {case.description}, on a hidden case)" if hidden else f"(for {case.description})"
