"""What appears under a notebook's cell: a result, or one line that says why there is none."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import wraps
from typing import ParamSpec, TypeVar

from IPython import get_ipython
from IPython.display import display

from grader.errors import INSTALL_TORCH, GraderError
from grader.feedback import FOLLOWS, ExerciseResult, Feedback
from grader.results import Judgement
from grader.shares import account
from grader.student.html import render
from grader.suite.data import Suite
from grader.text import number
from grader.worker.launching import WorkerFailure

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


@dataclass(repr=False)
class Shown:
    judgement: Judgement
    footer: Sequence[str]
    corrections: Sequence[tuple[str, str]]
    shown_in: int | None = None  # the run of a cell

    def _ipython_display_(self) -> None:
        """Once for each run, though a call that ends its cell is also that cell's value."""
        run = get_ipython().execution_count
        if run != self.shown_in:
            self.shown_in = run
            display({"text/html": self._repr_html_(), "text/plain": repr(self)}, raw=True)

    def _repr_html_(self) -> str:
        return render("notebook.html", **vars(self))

    def __repr__(self) -> str:
        lines = [self.judgement.message]
        for each in self.judgement.exercises:
            points = f"{number(each.score)}/{number(each.max_score)}"
            lines.append(f"{each.name}: {each.status}, {points}. {each.feedback.words('notebook')}")
            lines += account(each)
            if "follows" in each.steps.values():
                lines.append(FOLLOWS)
        lines += [line for correction in self.corrections for line in correction]
        return "\n".join(filter(None, [*lines, *self.footer]))


def show(
    result: Judgement, footer: Sequence[str], corrections: Sequence[tuple[str, str]] = ()
) -> Shown:
    """At once, wherever the call stands in its cell."""
    shown = Shown(result, list(filter(None, footer)), corrections)
    display(shown)
    return shown


def with_cells_to_run(result: Judgement, suite: Suite) -> Judgement:
    """A live check sees only the cells that have been run, which is what a beginner forgets."""
    functions = {exercise.name: exercise.unit for exercise in suite.exercises}

    def reworded(exercise: ExerciseResult) -> ExerciseResult:
        if exercise.status != "not_started":
            return exercise
        function = functions[exercise.name]
        advice = f"The check cannot see {function} yet: run the cell above that defines it."
        if exercise.location:  # its stub has been run
            advice = f"Write {function}, run the cell above that holds it, and check again."
        return replace(exercise, feedback=Feedback(advice), location=None)

    return replace(result, exercises=list(map(reworded, result.exercises)))


class CannotRun(GraderError):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of the stack, which would be all our own code."""
        return [str(self)]


def in_one_line(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    signature = inspect.signature(function)

    @wraps(function)
    def guarded(*arguments: Arguments.args, **options: Arguments.kwargs) -> Value:
        try:
            signature.bind(*arguments, **options)
        except TypeError as error:
            usage = f"{function.__name__}({', '.join(signature.parameters)})"
            raise CannotRun(f"In {usage}: {error}.") from None
        try:
            return function(*arguments, **options)
        except (GraderError, WorkerFailure, OSError) as error:
            raise CannotRun(str(error).replace(INSTALL_TORCH, f"%{INSTALL_TORCH}")) from None

    return guarded
