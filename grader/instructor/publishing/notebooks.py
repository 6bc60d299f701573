"""Notebooks, for students and for nbgrader, from the handout and the solution."""

import ast
import re
import sys
import textwrap
from collections.abc import Collection
from typing import Any

from nbformat import v4, writes

from grader.instructor.course.catalog import Course
from grader.instructor.course.markdown import around_python, sections
from grader.instructor.course.solution import REGION, given_code, make_stub, unfinished, waiting
from grader.instructor.publishing.engine import template
from grader.submission.cells import EXPERIMENT, Cell, seal_of
from grader.submission.document import Document
from grader.submission.names import scan
from grader.suite.data import Exercise, Suite

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
nb: Any = v4  # its constructors have no annotations


def student_notebook(course: Course, suite: Suite, url: str, is_for_study: bool = False) -> bytes:
    """It holds no points or date of course.toml's: those change, and an edited notebook stays."""
    setup = template("student/setup_cell.py.in", url=repr(url), names=_calls(suite))
    lesson, experiment = _lesson(course, suite)
    source = course.solution(suite.name)
    cells = [*lesson, *_opening(source, setup.decode().strip())]
    to_write = _to_write(source, suite)
    for exercise in suite.exercises:
        arguments = f'"{suite.name}", "{exercise.name}"'
        cells.append(_heading(exercise, to_write[exercise.name]))
        for text in to_write[exercise.name].values():
            cells.append(nb.new_code_cell(make_stub(text).rstrip()))
        cells.append(nb.new_code_cell(f"check({arguments})"))
        # As a comment, so that running every cell uses up no hint.
        stuck = "# Stuck? Remove the # below, and run this cell once for each hint."
        cells.append(nb.new_code_cell(f"{stuck}\n# hint({arguments})"))
        if exercise.is_run:
            cells.append(nb.new_code_cell(f'train("{suite.name}")'))
    cells += experiment
    cells.append(nb.new_markdown_cell("## Pictures\n\nThese are drawn from your functions."))
    cells.append(nb.new_code_cell(f'plot("{suite.name}")'))
    return _notebook([*cells, *(_own_mark(suite) if is_for_study else _closing(suite))])


def nbgrader_notebook(course: Course, suite: Suite) -> bytes:
    """The source notebook. Its test cells hold no expected value and no formula."""
    setup = f"from grader.notebook import {_calls(suite, 'hidden_marks', 'marks')}"
    lesson, experiment = _lesson(course, suite)
    source = course.solution(suite.name)
    cells, to_write = [*lesson, *_opening(source, setup)], _to_write(source, suite)
    helpers = "".join(region["body"] for region in REGION.finditer(source) if not region["indent"])
    helper_names = scan(ast.parse(helpers).body).bound

    def with_helpers(region: re.Match[str]) -> str:
        begin, rest = region[0].split("\n", 1)
        return f"{begin}\n{textwrap.indent(helpers, region['indent'])}{rest}"

    for exercise in suite.exercises:
        name, arguments = exercise.name, f'"{suite.name}", "{exercise.name}"'
        cells.append(_heading(exercise, to_write[name]))
        for defined, answer in to_write[name].items():
            # nbgrader would turn a top-level region into a bare `raise`, so nest the helpers.
            if helper_names & scan(ast.parse(answer).body).used_later:
                answer = REGION.sub(with_helpers, answer)
            role = _role(f"{defined}_answer", solution=True)
            cells.append(nb.new_code_cell(answer, metadata=role))
        test = (
            f"score = marks({arguments})\n### BEGIN HIDDEN TESTS\n"
            f"score = hidden_marks({arguments}, {sys.executable!r}, {str(course.home)!r})\n"
            "### END HIDDEN TESTS\nscore"
        )
        role = _role(name.replace(".", "-"), grade=True, locked=True, points=exercise.points)
        cells.append(nb.new_code_cell(test, metadata=role))
    return _notebook([*cells, *experiment, *_closing(suite)])


def _to_write(source: str, suite: Suite) -> dict[str, dict[str, str]]:
    """By exercise, the definitions that come under its heading. A class comes at its first use."""
    lines, with_regions, texts = source.split("\n"), unfinished(source), dict[str, str]()
    name = ""
    for block in waiting(source, annotations=True):
        # Given code that is built on a definition has to be run again with it.
        name = block.name if block in with_regions else name
        text = "\n".join(lines[block.lines.start - 1 : block.lines.stop - 1])
        texts[name] = f"{texts[name]}\n\n\n{text}" if name in texts else text
    solution = Document("", "", [Cell(None, source)])
    own_heading = {
        b.name for b in with_regions if isinstance(b.node, ast.FunctionDef)
    } & suite.units
    found: dict[str, dict[str, str]] = {}
    for exercise in suite.exercises:
        needed = {name for s in solution.needed_by(exercise.needs) for name in s.names.bound}
        due = (needed - own_heading) | {exercise.function}
        if exercise is suite.exercises[-1]:
            due |= set(texts)
        found[exercise.name] = {name: texts.pop(name) for name in list(texts) if name in due}
    return found


def _heading(exercise: Exercise, definitions: Collection[str]) -> Any:
    text = f"### `{exercise.name}` ({_points(exercise.points)})"
    if exercise.name == exercise.unit and exercise.function not in definitions:
        text += (
            f"\n\nWrite it above, in the cell of `{exercise.function}`, and run that cell again."
        )
    return nb.new_markdown_cell(text)


def _calls(suite: Suite, *more: str) -> str:
    """Every call that our advice may name."""
    names = ["check", "check_saved", "explain", "hint", "plot", "walkthrough", *more]
    return ", ".join(sorted([*names, "train"] if suite.training else names))


def _lesson(course: Course, suite: Suite) -> tuple[list[Any], list[Any]]:
    """The cells to read first, and those of the experiment, which needs the student's functions."""
    lesson, experiment = [], []
    for title, text in sections(course.handout(suite.name).self_contained()):
        pieces = around_python(text) if title.lower() == "experiment" else []
        if any(is_code for is_code, _ in pieces):
            experiment += [_experiment_cell(*piece) for piece in pieces]
        else:
            lesson.append(nb.new_markdown_cell(text))
    return lesson, experiment


def _experiment_cell(is_code: bool, text: str) -> Any:
    if not is_code:
        return nb.new_markdown_cell(text)
    # The tag lets "Run All" go on to the later cells while a function is still a stub.
    return nb.new_code_cell(
        text, metadata={EXPERIMENT: seal_of(text), "tags": ["raises-exception"]}
    )


def _opening(source: str, setup: str) -> list[Any]:
    return [
        nb.new_markdown_cell(
            "## Your turn\n\nRun the next two cells. Then write each function, run its cell, and "
            "run the check below it."
        ),
        nb.new_code_cell(setup),
        nb.new_code_cell(given_code(source, annotations=True).strip()),
    ]


def _closing(suite: Suite) -> list[Any]:
    text = (
        "## Before you hand in\n\nThe checks above see the cells as you ran them. Your mark comes "
        "from the saved file. So save the notebook, and then run this."
    )
    return [nb.new_markdown_cell(text), nb.new_code_cell(f'check_saved("{suite.name}")')]


def _own_mark(suite: Suite) -> list[Any]:
    text = "## Your mark\n\nSave the notebook, and then run the hidden checks on it."
    check = f'check_saved("{suite.name}", hidden=True)'
    return [nb.new_markdown_cell(text), nb.new_code_cell(check)]


def _points(points: float) -> str:
    return "1 point" if points == 1 else f"{points:g} points"


def _role(grade_id: str, **flags: Any) -> dict[str, Any]:
    defaults = dict(schema_version=3, grade=False, solution=False, locked=False, task=False)
    return {"nbgrader": {**defaults, **flags, "grade_id": grade_id}}


def _notebook(cells: list[Any]) -> bytes:
    for number, cell in enumerate(cells):
        cell["id"] = f"cell-{number}"  # not random, so that a second release changes nothing
    notebook = nb.new_notebook(
        cells=cells, metadata={"kernelspec": KERNEL, "language_info": {"name": "python"}}
    )
    return f"{writes(notebook)}\n".encode()
