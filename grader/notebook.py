"""For notebooks: checks, hints, pictures and training on the functions as they are now.

What the cells held when each was last run makes up the submission, and goes through the same
loader and the same worker as a saved file. So an endless loop cannot hang the kernel.
"""

import atexit
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import cache, lru_cache
from numbers import Integral
from pathlib import Path
from typing import Any

from IPython import get_ipython
from IPython.display import Image, Markdown, display

from grader.errors import GraderError
from grader.feedback import ExerciseResult
from grader.files import write_atomically
from grader.grading.grade import Graded
from grader.results import Judgement, Result
from grader.student.advice import Advice
from grader.student.cell_output import Shown, in_one_line, show, with_cells_to_run
from grader.student.explain import explanation
from grader.student.live_cells import LiveCells, as_notebook, files_beside
from grader.student.replay import replayed
from grader.student.walkthroughs import hints_then_walkthrough, open_walkthrough
from grader.student.workspace import Workspace
from grader.submission.candidates import SubmittedFile, assignment_of, relevant_files
from grader.submission.statements import parse_statements
from grader.suite.data import Exercise, Suite
from grader.text import known_name

_cells = LiveCells(get_ipython())


@cache
def _workspace() -> Workspace:
    workspace = Workspace(Path())
    atexit.register(workspace.close)
    return workspace


def _live_files(name: str, sources: list[str]) -> list[SubmittedFile]:
    """These cells as a notebook, and the saved files that they reach."""
    names, code = _workspace().shelf.all_names, "\n".join(sources)
    saved = [
        file
        for folder in dict.fromkeys([Path.cwd(), _workspace().home.resolve()])
        for file in files_beside(folder, code)
        if assignment_of(file.name, names) != name
    ]
    return relevant_files(saved, [as_notebook(name, sources)])


def _assignment(name: str) -> str:
    (name,) = _workspace().shelf.select([_quoted(name)])
    return name


def _exercise(name: str, exercise: str) -> tuple[Suite, Exercise]:
    suite = _workspace().suite(_assignment(name))
    return suite, suite.exercise(_quoted(exercise))


def _quoted(name: object) -> str:
    if not isinstance(name, str):
        example = getattr(name, "__name__", "name")
        raise GraderError(f'Put the name in quotes, as in "{example}".')
    return name


def _graded(name: str, hidden: bool = False) -> Graded:
    workspace = _workspace()
    sources = _cells.sources(workspace.suite(name).functions)
    graded = workspace.check(name, _live_files(name, sources), hidden)
    workspace.launcher(name).prepare()  # for the next check
    return graded


def _find(result: Judgement, exercise: str) -> ExerciseResult:
    found = {entry.name: entry for entry in result.exercises}
    if not found:
        raise GraderError(result.message)
    return found[known_name(exercise, found, "exercise")]


@in_one_line
def check(name: str, exercise: str | None = None, hidden: bool = False) -> Shown:
    """Run the public checks on one exercise, or on the whole assignment.

    In a folder for self-study, `hidden=True` runs the hidden checks too, for a mark.
    """
    name, advice = _assignment(name), Advice(_workspace(), "notebook", hidden)
    wanted = _exercise(name, exercise)[1].name if exercise else None
    result = with_cells_to_run(_graded(name, hidden).judgement, _workspace().suite(name))
    if not wanted:
        return show(result, advice.closing(result), advice.corrections(result))
    found = _find(result, wanted)
    offer = advice.walkthrough(name, wanted) if found.status == "passed" else ""
    return show(replace(result, exercises=[found]), [offer], advice.corrections(result))


@in_one_line
def check_saved(name: str, hidden: bool = False) -> Shown:
    """Run the checks on the notebook as it is saved, which is what gets marked."""
    name, workspace = _assignment(name), _workspace()
    if colab := sys.modules.get("google.colab._message"):  # there, no file is on the disk
        cells = colab.blocking_request("get_ipynb", timeout_sec=60)["ipynb"]["cells"]
        sources = ["".join(c["source"]) if c["cell_type"] == "code" else "" for c in cells]
        files = _live_files(name, sources)
    else:
        files = Workspace(workspace.home).files()
    result = workspace.check(name, files, hidden).judgement
    advice = Advice(workspace, "notebook", hidden)
    saved = "This is your work as it was last saved. After a change, save and run this again."
    return show(result, [saved, *advice.closing(result)], advice.corrections(result))


@in_one_line
def explain(name: str, exercise: str) -> None:
    """Show the smallest failing case, as code for a cell."""
    suite, wanted = _exercise(name, exercise)
    print(explanation(_workspace(), _graded(suite.name), wanted.name, "notebook"))


@in_one_line
def replay(name: str, exercise: str, case: str, inputs: dict[str, Any]) -> None:
    """Run a case from `explain`, and show your values line by line."""
    suite, wanted = _exercise(name, exercise)
    print(replayed(_workspace(), _graded(suite.name), wanted.name, case, inputs))


@in_one_line
def hint(name: str, exercise: str) -> None:
    """Show the next hint for the part that is wrong."""
    suite, wanted = _exercise(name, exercise)
    print(hints_then_walkthrough(_workspace(), suite, wanted, _graded(suite.name), "notebook"))


@in_one_line
def walkthrough(name: str, exercise: str) -> None:
    """Show the full working, after the last hint or once the exercise passes."""
    suite, wanted = _exercise(name, exercise)

    def passes() -> bool:
        return _find(_graded(suite.name).judgement, wanted.name).status == "passed"

    display(Markdown(open_walkthrough(_workspace(), suite, wanted, passes, "notebook")))


@in_one_line
def plot(name: str) -> None:
    """Draw the assignment's pictures from your functions."""
    from grader.student.pictures import pictures

    name, workspace = _assignment(name), _workspace()
    for picture in pictures(workspace.suite(name), _graded(name), workspace.shelf):
        if picture.png:
            display(Image(picture.png))
        else:
            print(f"Not yet {picture.name}: {picture.reason}.")


@in_one_line
def train(name: str, steps: int | None = None, seed: int = 1, autograd: bool = False) -> None:
    """Do the long training run with your backward pass."""
    from grader.student.training import require_torch, train_and_report

    name, workspace = _assignment(name), _workspace()
    if not (run := workspace.suite(name).training):
        raise GraderError(f"{name} has no training run.")
    if steps is not None and not (isinstance(steps, Integral) and steps >= 1):
        raise GraderError(f"steps must be an integer from 1 up, such as 10_000, not {steps!r}.")
    if not (isinstance(seed, Integral) and seed >= 0):
        raise GraderError(f"seed must be an integer from 0 up, not {seed!r}.")
    if autograd:
        require_torch()
    graded = _graded(name)
    result = with_cells_to_run(graded.judgement, workspace.suite(name))
    if _find(result, run.name).status != "passed":
        needed = [_find(result, each) for each in dict.fromkeys([run.function, run.name])]
        advice = f"The long run can start once {run.function} is right."
        show(replace(result, exercises=needed), [advice])
    elif png := train_and_report(graded, workspace.launcher(name), None, steps, seed, autograd):
        display(Image(png))


def marks(name: str, exercise: str) -> float:
    """For nbgrader: show an exercise's feedback, and return its points on the public checks."""
    return float(check(name, exercise).judgement.exercises[0].score)


def hidden_marks(name: str, exercise: str, python: str, home: str) -> float:
    """For nbgrader: an exercise's points from `grader grade`, on the instructor's machine."""
    # Test cells are among those run, but change no answer: grade the notebook once.
    files = _live_files(name, [text for text in _cells.sources(()) if not _is_hidden_test(text)])
    return float(_find(_grade_in_sandbox(name, tuple(files), python, home), exercise).score)


def _is_hidden_test(cell: str) -> bool:
    return any("hidden_marks" in statement.names.used for statement in parse_statements("", cell))


@lru_cache(maxsize=1)
def _grade_in_sandbox(
    name: str, files: tuple[SubmittedFile, ...], python: str, home: str
) -> Judgement:
    with tempfile.TemporaryDirectory() as scratch:
        work, out = Path(scratch, "class", "student"), Path(scratch, "out")
        work.mkdir(parents=True)
        for file in files:
            write_atomically(work / file.name, file.data)
        command = [python, "-I", "-m", "grader", "grade", str(work.parent), "--out", str(out)]
        command += ["--assignment", name]
        done = subprocess.run(command, cwd=home, capture_output=True, text=True)
        if done.returncode:
            raise GraderError(done.stderr)
        stored = out / "results" / "student" / f"{name}.json"
        return Result.from_json(stored.read_bytes()).judgement
