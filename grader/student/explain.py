"""The smallest case that an answer fails, as a script."""

import contextlib
import json
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from grader.feedback import FrontEnd, Location
from grader.grading.evidence import Evidence, Fault, Trial
from grader.grading.grade import Graded
from grader.student.replay import evidence_for, side_by_side
from grader.student.rerun import Rerun, never_ran
from grader.student.workspace import Workspace
from grader.suite.data import Case
from grader.suite.inputs import Array, arrays_in, entries
from grader.text import plain_text

MOST_ENTRIES = 200  # of one input that is written out
MOST_LONG_NUMBERS = 24  # where they have not been rounded
WIDTH = 100
REPLAY_FROM = {"terminal": "grader.student.replay", "notebook": "grader.notebook"}
HOW_TO_RUN = {
    "terminal": "save this as case.py, and run: python case.py",
    "notebook": "paste this into a cell, and run it.",
}


class Example(NamedTuple):
    """The smallest case that an answer fails."""

    evidence: Evidence
    trial: Trial
    returned: dict[str, Array]
    remarks: list[str]  # which case it is, and where to start

    @property
    def written(self) -> dict[str, Any]:
        """The inputs that are short enough to read."""
        case = self.trial.case
        return {n: case.inputs[n] for n in case.arguments if _is_readable(case.inputs[n])}


def smallest_example(workspace: Workspace, graded: Graded, exercise: str) -> Example:
    exercise = evidence_for(graded, exercise).exercise.name
    evidence = _to_explain(graded, exercise)
    name, function = evidence.suite.name, evidence.exercise.name
    small = workspace.small_cases(name, function)
    with contextlib.closing(Rerun(evidence, workspace.launcher(name))) as rerun:
        trial = smallest_failure(evidence, small, rerun)
        returned = rerun.as_returned(trial)
    case, is_small = trial.case, trial.case in small
    source = f"{'a small version of ' if is_small else ''}the check for {case.description}"
    remarks = [f"{function}, on {source}."]
    if function != exercise:
        remarks.append(f"{exercise} calls it, so start here.")
    elif upstream := graded.judgement.exercises[graded.evidence.index(evidence)].caused_by:
        remarks.append(f"It relies on {upstream}, which does not pass either. Start there.")
    return Example(evidence, trial, returned, remarks)


def explanation(workspace: Workspace, graded: Graded, exercise: str, front_end: FrontEnd) -> str:
    evidence, trial, returned, remarks = example = smallest_example(workspace, graded, exercise)
    name, function = evidence.suite.name, evidence.exercise.name
    case, written = trial.case, example.written
    if left_out := [n for n in case.arguments if n not in written]:
        remarks.append(f"Too long to write out, and supplied by replay: {', '.join(left_out)}.")
    remarks.append(f"To see your values line by line, {HOW_TO_RUN[front_end]}")

    arguments = [f'"{text}"' for text in (name, function, case.name)] + ["inputs"]
    if front_end == "terminal":
        arguments += [
            f"{key}={json.dumps(str(path), ensure_ascii=False)}"
            for key, path in workspace.elsewhere().items()
        ]
    lines = [
        *_comment(line for remark in remarks for line in textwrap.wrap(remark, WIDTH - 2)),
        "import numpy as np",
        f"from {REPLAY_FROM[front_end]} import replay",
        "",
        f"inputs = {literal(written, 0, 9)}",
        f"replay({', '.join(arguments)})",
        "",
        *_comment(_outcome(evidence, trial, returned)),
    ]
    return plain_text("\n".join(lines))


def _to_explain(graded: Graded, exercise: str) -> Evidence:
    """A training run says little. If the function that it calls fails alone, that says more."""
    evidence = evidence_for(graded, exercise)
    failing = [result.name for result in graded.judgement.exercises if result.status != "passed"]
    function = evidence.exercise.unit
    return evidence_for(graded, function) if function in failing else evidence


def smallest_failure(evidence: Evidence, small: list[Case], rerun: Rerun) -> Trial:
    """A small case counts only if it fails as the public case that it was cut from does."""
    failed = {trial.case.name: trial for trial in _failed(evidence)}
    if not failed:
        first = evidence.exercise.cases[0]
        versions = [case for case in small if case.origin == first.name]
        return rerun.run(min(versions or [first], key=_size))
    versions = [case for case in small if case.origin in failed]
    # Short numbers come before few numbers.
    for case in sorted(versions, key=lambda case: (_has_long_numbers(case), _size(case))):
        trial = rerun.run(case)
        if _fails_alike(evidence, trial, failed[case.origin]):
            return trial
    return min(failed.values(), key=lambda trial: _size(trial.case))


def _failed(evidence: Evidence) -> list[Trial]:
    """The trials that the feedback is about: an edge matters once the ordinary cases pass."""
    exercise = evidence.exercise
    if never_ran(evidence):
        return []
    if evidence.halt:  # on the case after the last that ended
        case = exercise.cases[min(len(evidence.trials), len(exercise.cases) - 1)]
        return [Trial(case, exercise, False, fault=evidence.halt)]
    failed = [trial for trial in evidence.trials if evidence.failures([trial])]
    return [trial for trial in failed if trial.case.role == "ordinary"] or failed[:1]


def _fails_alike(evidence: Evidence, small: Trial, public: Trial) -> bool:
    if small.fault or public.fault:
        ways = [
            t.fault and (t.fault.status, t.fault.exception, _place(t.fault))
            for t in (small, public)
        ]
        return ways[0] == ways[1]
    name = next(iter(evidence.failures([public])))
    problems = [t.outputs.problems.get(name) for t in (small, public)]
    sorts = [problem and problem.sort for problem in problems]
    return name in small.wrong(evidence.convention) and sorts[0] == sorts[1]


def _place(fault: Fault) -> Location | None:
    """A timeout comes at whichever line is running."""
    return fault.location if fault.exception else None


def _size(case: Case) -> int:
    return entries([case.inputs[name] for name in case.arguments])


def _has_long_numbers(case: Case) -> bool:
    return all(_is_long(a) for a in arrays_in(case.inputs) if a.dtype.kind == "f" and a.any())


def _is_long(array: np.ndarray) -> bool:
    return any(len(_number(entry).strip("-0.")) > 6 for entry in array.flat)


def _is_readable(value: Any) -> bool:
    if entries(value) > MOST_ENTRIES:
        return False
    return entries([array for array in arrays_in(value) if _is_long(array)]) <= MOST_LONG_NUMBERS


def _outcome(evidence: Evidence, trial: Trial, returned: dict[str, Array]) -> list[str]:
    if trial.fault:
        return textwrap.wrap(trial.fault.message, WIDTH - 2)
    if not (wrong := evidence.failures([trial])):
        return ["It is right on this case, as on every public one."]
    name = next(iter(wrong))
    return side_by_side(evidence, trial, name, returned.get(name))


def _comment(lines: Iterator[str] | list[str]) -> list[str]:
    return [f"# {part}".rstrip() for line in lines for part in line.splitlines()]


def literal(value: Any, indent: int, column: int) -> str:
    """Python for a value that starts at this column, in a line with this indent."""
    if isinstance(value, np.ndarray):
        return _array(value, column)
    if isinstance(value, dict):
        items, brackets = [(f"{json.dumps(key)}: ", v) for key, v in value.items()], "{}"
    elif isinstance(value, list | tuple) and next(arrays_in(value), None) is not None:
        items, brackets = [("", item) for item in value], "[]" if isinstance(value, list) else "()"
    else:
        return f'float("{value}")' if isinstance(value, float) and value - value else repr(value)
    inner = indent + 4
    parts = [key + literal(item, inner, inner + len(key)) for key, item in items]
    lines = "".join(f"{' ' * inner}{part},\n" for part in parts)
    return f"{brackets[0]}\n{lines}{' ' * indent}{brackets[1]}" if parts else brackets


def _array(array: np.ndarray, column: int) -> str:
    if not array.size:
        return f"np.zeros({array.shape}, {str(array.dtype)!r})"
    width = max(len(_number(entry)) for entry in array.flat)
    aligned: Any = {"all": lambda entry: _number(entry).rjust(width)}
    start = " " * column + "np.array("
    text = np.array2string(array, WIDTH, separator=", ", prefix=start, formatter=aligned)
    dtype = "" if array.dtype in (np.float64, np.int64, bool) else f", {str(array.dtype)!r}"
    return f"np.array({text}{dtype})".replace("\n\n", "\n")


def _number(entry: Any) -> str:
    """A number that has not been rounded was drawn to fit float32, whose digits are fewer."""
    text = str(entry)
    if isinstance(entry, np.floating) and len(text) > 12:
        text = str(np.float32(entry))
    return text.replace("inf", "np.inf").replace("nan", "np.nan")
