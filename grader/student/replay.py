"""Runs one case on a student's work as it is now, and shows its values line by line."""

import ast
import contextlib
import textwrap
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from grader.errors import GraderError
from grader.grading.evidence import Evidence, Trial
from grader.grading.grade import Graded
from grader.student.rerun import Rerun
from grader.student.workspace import Workspace
from grader.submission.program import Program
from grader.submission.units import is_untouched, methods
from grader.suite.data import STANDARD, Target
from grader.suite.inputs import Array
from grader.text import known_name, plain_text
from grader.worker.frames import STUDENT_CODE, Place
from grader.worker.tracing import MOST_ENTRIES, MOST_NOTES, Note, grid

WORST_ENTRIES = 5  # of an output that is too big to show
MOST_WRONG = 4  # outputs that are shown in full


def replay(
    name: str,
    exercise: str,
    case: str,
    inputs: dict[str, Any],
    folder: str = ".",
    course: str | None = None,
) -> None:
    """What a script from `grader check --explain` calls."""
    try:
        with Workspace(Path(folder), Path(course) if course else None) as workspace:
            print(replayed(workspace, workspace.check_present(name), exercise, case, inputs))
    except GraderError as error:
        raise SystemExit(plain_text(str(error))) from None


def evidence_for(graded: Graded, exercise: str) -> Evidence:
    found = {evidence.exercise.name: evidence for evidence in graded.evidence}
    if not found:
        raise GraderError(graded.judgement.message)
    return found[known_name(exercise, found, "exercise")]


def replayed(
    workspace: Workspace, graded: Graded, exercise: str, case_name: str, inputs: dict[str, Any]
) -> str:
    evidence = evidence_for(graded, exercise)
    name = evidence.suite.name
    cases = (*workspace.small_cases(name, evidence.exercise.name), *evidence.exercise.cases)
    case = next((case for case in cases if case.name == case_name), None)
    if case is None:
        raise GraderError(f"There is no case called {case_name}. Ask for the script again.")
    changed = {n: value for n, value in inputs.items() if not _same(value, case.inputs.get(n))}
    case = replace(case, inputs=case.inputs | changed)
    with contextlib.closing(Rerun(evidence, workspace.launcher(name))) as rerun:
        trial = rerun.run(case)
        printed, returned = rerun.evidence.printed, rerun.as_returned(trial)
        lines = list(_trace(rerun, trial, _passing(graded, evidence), is_comparable=not changed))
    if printed:
        lines += ["", "It printed:", textwrap.indent(printed.rstrip(), "    ")]
    if trial.fault:
        place = f"At {trial.fault.location}: " if trial.fault.location else ""
        lines += ["", place + trial.fault.message]
    if changed:
        lines += ["", f"You have changed {', '.join(changed)}, so no values are expected."]
        if kept := [n for n in case.arguments if n not in inputs]:
            lines.append(f"These are still as they were: {', '.join(kept)}.")
    else:
        lines += _comparison(evidence, trial, returned)
    return plain_text("\n".join(lines).strip("\n"))


def _same(written: Any, stored: Any) -> bool:
    """Up to the digits that a script leaves out."""
    if isinstance(stored, dict) and isinstance(written, dict):
        return list(written) == list(stored) and _same([*written.values()], [*stored.values()])
    if isinstance(stored, list | tuple) and isinstance(written, list | tuple):
        return len(written) == len(stored) and all(map(_same, written, stored))
    if isinstance(stored, np.ndarray) and isinstance(written, np.ndarray):
        return written.shape == stored.shape and np.allclose(written, stored, 1e-6, 1e-37, True)
    return repr(written) == repr(stored)


def _passing(graded: Graded, evidence: Evidence) -> list[str]:
    """The student's other functions that are right, and so not worth stepping through."""
    passed = {result.name for result in graded.judgement.exercises if result.status == "passed"}
    return sorted(passed - {evidence.exercise.unit})


def _trace(rerun: Rerun, trial: Trial, passing: list[str], is_comparable: bool) -> Iterator[str]:
    program, has_harness = rerun.checked.program, rerun.exercise.harness is not None
    spans = dict(_spans(program, passing, rerun.checked.suite.stub))
    notes: list[Note] = rerun.through(
        "traced",
        trial.case,
        calls=_calls_to_show(rerun, trial, is_comparable) if has_harness else [0],
        statements=[(*start, last) for start, last in spans.items()],
        skipped=[*passing, *(name for _, name in program.unchanged_given())],
        shows_result=has_harness or not is_comparable,
    )
    for depth, sort, name, detail in notes or ():
        margin = "    " * depth
        if sort == "call" and has_harness:
            yield from ("", f"Call {detail} of {rerun.exercise.unit}:")
        elif sort == "line":
            yield textwrap.indent(_source(program, (name, detail), spans[name, detail]), margin)
        elif sort == "later":
            yield f"{margin}... and after the rest of the loop:"
        elif sort == "value":
            start = f"{margin}        {name} = "
            yield start + detail.replace("\n", "\n" + " " * len(start))
    if len(notes or ()) >= MOST_NOTES:
        yield "... and more, which is not shown."


def _calls_to_show(rerun: Rerun, trial: Trial, is_comparable: bool) -> list[int]:
    """The call that failed or that made the first wrong row of an output, and the one before."""
    if trial.fault and trial.fault.status == "timeout":
        return [0]
    count = rerun.through("count_calls", trial.case) or 1
    last = count - 1 if trial.fault and trial.fault.location else 0
    for name in trial.wrong(rerun.convention) if is_comparable else ():
        found, target = trial.outputs.values.get(name), trial.target(rerun.convention, name)
        if found is not None and found.ndim and count % len(found) == 0:
            errors = (np.abs(found - target.value) / target.allowed).reshape(len(found), -1)
            row = int(np.argmax(errors.max(axis=1) > errors.max() / 100))
            last = row * (count // len(found))
            break
    return [last - 1, last] if last else [0]


def _spans(program: Program, passing: list[str], stub: str) -> Iterator[tuple[Place, int]]:
    """Where each statement starts, and its last line. For a block, that of its header."""
    for statement in program:
        if statement.node and statement.filename.startswith(STUDENT_CODE):
            known = [
                method
                for unit, method in methods(statement.node).items()
                if unit in passing or is_untouched(unit, method, stub)
            ]
            unshown = {node for method in known for node in ast.walk(method)}
            for node in (node for node in ast.walk(statement.node) if node not in unshown):
                if isinstance(node, ast.stmt):
                    body = getattr(node, "body", None)
                    last = body[0].lineno - 1 if body else node.end_lineno or 0
                    yield (statement.filename, node.lineno), max(last, node.lineno)


def _source(program: Program, start: Place, last: int) -> str:
    filename, first = start
    cell = next(d.origins[filename] for d in program.documents.values() if filename in d.origins)
    code = textwrap.dedent("\n".join(cell.text.split("\n")[first - 1 : last])).rstrip()
    label = f"cell {cell.number}, line {first}: " if cell.number else f"line {first}: "
    return label + code.replace("\n", "\n" + " " * len(label))


def _comparison(evidence: Evidence, trial: Trial, returned: dict[str, Array]) -> Iterator[str]:
    wrong = trial.wrong(evidence.convention)
    own = [name for name in wrong if name not in evidence.followed]
    right = [name for name in trial.case.expected[STANDARD] if name not in wrong]
    # Of the outputs that it never got to, the first is enough.
    absent = [name for name in own if name not in returned]
    in_full = ([name for name in own if name not in absent[1:]] or wrong or right)[:MOST_WRONG]
    for name in in_full:
        yield from ("", *side_by_side(evidence, trial, name, returned.get(name)))
    groups = {
        "Right": right,
        "Not right either": [name for name in own if name not in (*in_full, *absent)],
        "Missing too": [name for name in absent if name not in in_full],
        "Wrong only because an earlier step is": [n for n in wrong if n not in (*own, *in_full)],
    }
    yield ""
    for title, names in groups.items():
        if names:
            yield textwrap.fill(f"{title}: {', '.join(names)}.", 100)


def side_by_side(evidence: Evidence, trial: Trial, name: str, found: Array | None) -> list[str]:
    """One output, beside what is expected of it."""
    target, is_comparable = trial.target(evidence.convention, name), name in trial.outputs.values
    is_wrong = name in trial.wrong(evidence.convention) and not trial.fault
    # The worst entry of a readable array is plain to see.
    needs_words = not is_comparable or not evidence.kind.is_entrywise
    lines = textwrap.wrap(evidence.symptom(trial, name), 98) if is_wrong and needs_words else []
    lines += textwrap.wrap(evidence.exercise.legend or evidence.kind.how_to_read, 98)
    if target.value.size > MOST_ENTRIES and found is not None and is_comparable:
        return [*lines, *_worst_entries(name, found, target)]
    left = [f"your {name}", *(["none"] if found is None else grid(found).split("\n"))]
    right = [f"expected {name}", *grid(target.value).split("\n")]
    width = max(map(len, left)) + 4
    return lines + [a.ljust(width) + b for a, b in zip_longest(left, right, fillvalue="")]


def _worst_entries(name: str, found: np.ndarray, target: Target) -> Iterator[str]:
    yield f"{name} has shape {found.shape}. The entries that are furthest out:"
    errors = np.abs(found - target.value) / target.allowed
    for position in np.argsort(-errors, axis=None)[:WORST_ENTRIES]:
        index = tuple(map(int, np.unravel_index(position, found.shape)))
        yield f"{name}{list(index)}: yours {found[index]:.5g}, expected {target.value[index]:.5g}"
