"""Everything that a spec imports. docs/authoring.md explains each name."""

from numpy.random import Generator as Rng

from grader.instructor.course.assignment import (
    Assignment,
    Convention,
    Mistake,
    case,
    invariant,
    load_spec,
)
from grader.instructor.course.edits import only_in
from grader.instructor.course.solution import load_solution
from grader.kinds.backward import Backward
from grader.kinds.forward import Forward
from grader.kinds.function import Function, Hints, Term
from grader.kinds.initialiser import Initialiser
from grader.kinds.optimiser import Optimiser
from grader.kinds.random_layer import RandomBackward, RandomForward
from grader.kinds.stepwise import Stepwise
from grader.kinds.training import Training
from grader.suite.inputs import Array, Inputs, away_from_one, between, sizes, with_spread

__all__ = [
    "Array",
    "Assignment",
    "Backward",
    "Convention",
    "Forward",
    "Function",
    "Hints",
    "Initialiser",
    "Inputs",
    "Mistake",
    "Optimiser",
    "RandomBackward",
    "RandomForward",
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
    "only_in",
    "sizes",
    "with_spread",
]
