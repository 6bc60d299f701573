"""A backward pass, and the central differences that check it."""

import copy
import math
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from grader.errors import GraderError
from grader.kinds.function import Function, Summands, call_with
from grader.records import dataclass
from grader.suite.data import Exercise
from grader.suite.inputs import Array, Inputs, Rng, cases_from_shapes

STEP = 1e-6
STEP_SIZES = np.logspace(-13, -1, 13)


@dataclass
class Backward(Function):
    """A backward pass, also checked against central differences of `forward`.

    Output `dx` is the gradient for input `x`. With `keyed`, outputs are named after the entries
    of a dict input. Unless `forward` returns a loss, the input `upstream` is its output's gradient.
    `shapes`, such as {"x": "n d"}, stands in for `cases`, `hard`, `large` and `returns`.
    """

    _: KW_ONLY
    forward: Callable[..., Any]
    upstream: str = "dy"
    shapes: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        if self.shapes:
            ordinary, hard, large = cases_from_shapes(self.shapes, self._random_upstream)
            self.cases, self.hard = [*ordinary, *self.cases], [*hard, *self.hard]
            self.large = self.large or large
            if self.returns == Function.returns:
                self.returns = [f"d{name}" for name in self.shapes]

    def _random_upstream(self, rng: Rng, inputs: Inputs) -> Inputs:
        shape = np.shape(call_with(self.forward, inputs))
        return {self.upstream: rng.normal(size=shape)} if shape else {}

    def objective(self, inputs: Inputs, output: str) -> tuple[Array, Summands]:
        """The loss, or else forward * upstream."""
        inputs = copy.deepcopy(inputs)
        tables = [inputs, *(value for value in inputs.values() if isinstance(value, dict))]
        places = ((table, key) for table in tables for key in (output.removeprefix("d"), output))
        table, key = next((p for p in places if isinstance(p[0].get(p[1]), np.ndarray)), ({}, ""))
        if not table:
            raise GraderError(f"{self.name}: the output {output} matches no input of the case.")

        def summands(array: Array) -> Array:
            table[key] = array
            upstream = inputs.get(self.upstream, 1.0)
            return np.ravel(call_with(self.forward, inputs)) * np.ravel(upstream)

        return table[key].astype(float), summands

    def differentiate(self, exercise: Exercise) -> dict[str, Array]:
        case = exercise.cases[0]
        objectives = {name: self.objective(case.inputs, name) for name in exercise.weights}
        return {name: _gradient(*objective) for name, objective in objectives.items()}


def _gradient(point: Array, summands: Summands) -> Array:
    return jacobian(lambda: summands(point).sum(), point)


def direction(shape: tuple[int, ...]) -> Array:
    """A fixed direction with no pattern to it."""
    return np.cos(1 + np.arange(math.prod(shape)) ** 2).reshape(shape)


def slopes(point: Array, summands: Summands) -> Array:
    """Central differences along that direction, at step sizes from far too small to too big."""
    nudges = (step * direction(point.shape) for step in STEP_SIZES)
    rises = [summands(point + nudge).sum() - summands(point - nudge).sum() for nudge in nudges]
    return np.array(rises) / (2 * STEP_SIZES)


def jacobian(evaluate: Callable[[], Any], array: np.ndarray) -> np.ndarray:
    """(outputs, entries): how `evaluate()` responds to each entry of the array that it reads."""
    columns = []
    for index in np.ndindex(array.shape):
        original = array[index]
        array[index] = original + STEP
        above = np.array(evaluate()).ravel()
        array[index] = original - STEP
        columns.append((above - np.ravel(evaluate())) / (2 * STEP))
        array[index] = original
    return np.stack(columns, axis=1)
