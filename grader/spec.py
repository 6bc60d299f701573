"""Everything that a spec imports. docs/authoring.md explains each name."""

from grader.course.assignment import (
    Array,
    Assignment,
    Convention,
    Inputs,
    Mistake,
    Rng,
    Term,
    case,
    invariant,
    load_spec,
)
from grader.course.inputs import away_from_one, between, sizes, with_spread
from grader.course.kinds import Backward, Function, Initialiser, Optimiser, Stepwise, Training
from grader.course.solution import load_solution

__all__ = [
    "Array",
    "Assignment",
    "Backward",
    "Convention",
    "Function",
    "Initialiser",
    "Inputs",
    "Mistake",
    "Optimiser",
    "Rng",
    "Stepwise",
    "Term",
    "Training",
    "away_from_one",
    "between",
    "case",
    "invariant",
    "load_solution",
    "load_spec",
    "sizes",
    "with_spread",
]
