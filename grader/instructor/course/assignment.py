"""The parts of a spec, other than the exercise kinds."""

import runpy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

from grader.errors import GraderError
from grader.instructor.course.edits import Edit, Functions
from grader.instructor.course.errors import explained
from grader.kinds.function import Function
from grader.suite.inputs import CaseMaker

F = TypeVar("F", bound=Callable[..., Any])


def case(
    tolerance: float | None = None,
    floor: float | None = None,
    memory: int | None = None,
    gradcheck: bool = True,
    weight: float | None = None,
) -> Callable[[F], F]:
    """Give a case its own tolerance, its own floor on an output's norm, or a limit in bytes.

    `gradcheck=False` is for a case whose gradient is by design not that of the forward pass.
    A hard case's `weight` is the share of an output's points that failing it costs.
    """
    if weight is not None and not 0 < weight < 1:
        raise ValueError(f"a case's weight lies between 0 and 1, and {weight} does not")
    return _with_options(
        tolerance=tolerance, floor=floor, memory=memory, gradcheck=gradcheck, weight=weight
    )


def invariant(*on: CaseMaker) -> Callable[[F], F]:
    """Check an invariant on these cases, in place of the exercise's ordinary ones."""
    return _with_options(on=on)


def _with_options(**options: Any) -> Callable[[F], F]:
    def attach(function: F) -> F:
        vars(function).update(options)
        return function

    return attach


class Mistake:
    """A known way to go wrong. Each form is an edit that plants it in the solution.

    `within` names the functions to edit, and every text must be found in each of them.
    With `exposed_by`, it is also named when that case is the first to fail, whatever the values.
    That suits overflow and the like, where no two wrong answers return the same numbers.
    Any two mistakes with `combines` are also recognised when they are made together.
    `share` is what an output earns if this spoils it on ordinary cases, in place of a half.
    """

    def __init__(
        self,
        id: str,
        message: str,
        *forms: Edit,
        within: Functions = (),
        exposed_by: Sequence[CaseMaker] = (),
        combines: bool = False,
        share: float | None = None,
    ) -> None:
        if share is not None and not 0 <= share <= 1:
            raise ValueError(f"the share of {id} should be from 0 to 1")
        self.id, self.message, self.forms, self.within = id, message, forms, within
        self.exposed_by, self.combines, self.share = exposed_by, combines, share


@dataclass
class Convention:
    """Another legitimate definition, which is accepted with a note."""

    id: str
    note: str
    edit: Edit
    within: Functions = ()


@dataclass
class Assignment:
    title: str
    exercises: Sequence[Function]
    mistakes: Sequence[Mistake] = ()
    conventions: Sequence[Convention] = ()
    # Each takes a Matplotlib figure, then the student's functions that its parameters name.
    pictures: Sequence[Callable[..., None]] = ()
    order: int = 1000  # the place in the course


def load_spec(spec_file: str, name: str) -> Any:
    """In a spec, `load_spec(__file__, "other")` is another assignment's spec, to borrow from."""
    return SimpleNamespace(**runpy.run_path(str(Path(spec_file).parents[1] / name / "spec.py")))


def load_assignment(spec: Path) -> Assignment:
    try:
        assignment = runpy.run_path(str(spec)).get("assignment")
    except GraderError:
        raise
    except Exception as error:
        raise GraderError(f"{spec} does not load: {explained(error, spec)}") from error
    if not isinstance(assignment, Assignment):
        raise GraderError(f"{spec} must end with: assignment = Assignment(...)")
    return assignment
