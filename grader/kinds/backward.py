"""A backward pass, and the central differences that check it."""

import contextlib
import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from grader.errors import GraderError
from grader.kinds.forward import Plan, call_in_order, run_forward
from grader.kinds.function import Function, Solver, Summands, call_with, parameters_of
from grader.records import dataclass
from grader.suite.data import Exercise
from grader.suite.inputs import Array, CaseMaker, Inputs, Rng, rounded
from grader.worker.harnesses import Answer

STEP = 1e-6
STEP_SIZES = np.logspace(-13, -1, 13)
USED_AGAIN = "used_again"  # the case, and its input, in which the forward pass runs a second time
USED_AGAIN_WEIGHT = 0.1


@dataclass
class Backward(Function):
    """A backward pass, also checked against central differences of `forward`.

    Output `dx` is the gradient for input `x`. With `keyed`, outputs are named after the entries
    of a dict input. Unless `forward` returns a loss, `upstream` names its outputs' gradients.
    If no case gives the parameter that `cache` names, it is what the student's own `forward`
    returns last.
    """

    _: KW_ONLY
    forward: Callable[..., Any]
    upstream: str | Sequence[str] | None = None  # by default, read from the solution's parameters
    cache: str = "cache"

    def meet(self, solve: Solver | None, parameters: list[str]) -> None:
        floats = self.add_shaped_cases(self._first_output)
        if floats and self.returns == Function.returns:
            self.returns = [f"d{name}" for name in floats]
        if solve and self.cases and self.cache in parameters and self.cache not in self.sample():
            if self.forward.__module__ != "solution":
                raise GraderError(f"its {self.cache} needs a `forward` that is in the solution.")
            self.partners = [self.forward.__name__]
        self.upstream = self.upstream or self._named_like_gradients(parameters)
        if self.takes_own_cache:
            self.plan = dict(
                name=self.forward.__name__,
                parameters=parameters_of(self.forward),
                outputs=[name.removeprefix("d").removeprefix("grad_") for name in self.upstreams],
                takes=parameters,
                cache=self.cache,
            )
            if not self.is_statistical:
                self.hard = [*self.hard, _used_again(self.cases[0])]

    @property
    def takes_own_cache(self) -> bool:
        return bool(self.partners)

    def _named_like_gradients(self, parameters: list[str]) -> list[str]:
        own = [name for name in parameters if name not in parameters_of(self.forward)]
        names = [name for name in own if name.startswith(("d", "grad"))]
        if names in ([], ["dy"]) or not self.cases:
            return ["dy"]
        outputs = self._forward_outputs(inputs := self.sample())
        is_loss = np.ndim(outputs[0]) == 0 and names[0] in inputs  # and that input is a setting
        return ["dy"] if len(outputs) == 1 and (is_loss or "dy" in names) else names[: len(outputs)]

    @property
    def upstreams(self) -> list[str]:
        """One for each output of the forward pass."""
        return [self.upstream] if isinstance(self.upstream, str) else list(self.upstream or ["dy"])

    def call_forward(self, inputs: Inputs) -> Any:
        return call_with(self.forward, copy.deepcopy(inputs))

    def _first_output(self, inputs: Inputs) -> Any:
        returned = self.call_forward(inputs)
        return returned[0] if isinstance(returned, tuple) else returned

    def _forward_outputs(self, inputs: Inputs) -> Sequence[Any]:
        returned = self.call_forward(inputs)
        if not self.takes_own_cache:
            return returned if isinstance(returned, tuple) else [returned]
        if not isinstance(returned, tuple) or len(returned) < 2:
            raise GraderError(
                f"{self.name} takes {self.cache}, which no case gives, so {self.forward.__name__} "
                "must return it after its outputs."
            )
        return returned[:-1]

    def completed(self, inputs: Inputs, rng: Rng, wanted: Sequence[str]) -> Inputs:
        inputs = super().completed(inputs, rng, wanted)
        if all(name in inputs or name not in wanted for name in self.upstreams):
            return inputs
        outputs = self._forward_outputs(inputs)
        if len(outputs) != len(self.upstreams):
            raise GraderError(
                f"{self.name}: {self.forward.__name__} has {len(outputs)} outputs, so `upstream` "
                f"must name as many gradients. It names {', '.join(self.upstreams)}."
            )
        pairs = zip(self.upstreams, outputs, strict=True)
        drawn = {name: rng.normal(size=np.shape(out) or None) for name, out in pairs}
        return rounded(drawn) | inputs

    def refitted(self, inputs: Inputs) -> Inputs:
        pairs = zip(self.upstreams, self._forward_outputs(inputs), strict=False)
        return inputs | {
            name: np.resize(inputs[name], np.shape(out))
            for name, out in pairs
            if name in inputs and np.shape(inputs[name]) != np.shape(out)
        }

    @property
    def is_driven(self) -> bool:
        return self.takes_own_cache

    def arguments(self, parameters: list[str]) -> list[str]:
        if not self.takes_own_cache:
            return parameters
        return list(dict.fromkeys([*parameters_of(self.forward), *parameters, USED_AGAIN]))

    @staticmethod
    def drive(answer: Answer, forward: Answer, /, _plan: Plan, **inputs: Any) -> Any:
        """The cache goes from one to the other as it is, and never leaves the worker."""
        others = copy.deepcopy(inputs) if inputs.get(USED_AGAIN) else {}
        _, cache = run_forward(forward, _plan, inputs)
        if others:
            rolled = {n: np.roll(a, 1) for n, a in others.items() if isinstance(a, np.ndarray)}
            with contextlib.suppress(Exception):  # it need not take these
                run_forward(forward, _plan, others | rolled)
        return call_in_order(answer, _plan["takes"], inputs | {_plan["cache"]: cache})

    def objective(self, inputs: Inputs, output: str) -> tuple[Array, Summands] | None:
        """The loss, or else each output of forward times its upstream gradient."""
        inputs = copy.deepcopy(inputs)
        if not (place := place_of(output, inputs)):
            raise GraderError(f"{self.name}: the output {output} matches no input of the case.")
        table, key = place
        upstreams = [np.ravel(inputs.get(name, 1.0)) for name in self.upstreams]

        def summands(array: Array) -> Array:
            table[key] = array
            returned = call_with(self.forward, inputs)
            is_split = self.takes_own_cache or len(upstreams) > 1
            pairs = zip(returned if is_split else [returned], upstreams, strict=False)
            return np.concatenate([np.ravel(out) * upstream for out, upstream in pairs])

        return table[key].astype(float), summands

    def differentiate(self, exercise: Exercise) -> dict[str, Array]:
        case = exercise.cases[0]
        objectives = {name: self.objective(case.inputs, name) for name in exercise.weights}
        return {name: _gradient(*found) for name, found in objectives.items() if found}


def place_of(gradient: str, inputs: Inputs) -> tuple[Inputs, str] | None:
    """The dict and the key of the array that a gradient is for."""
    tables = [inputs, *(value for value in inputs.values() if isinstance(value, dict))]
    places = ((table, key) for table in tables for key in (gradient.removeprefix("d"), gradient))
    return next(((t, key) for t, key in places if isinstance(t.get(key), np.ndarray)), None)


def _used_again(maker: CaseMaker) -> CaseMaker:
    """A network uses a layer many times before it goes back, so a global is no cache."""

    def used_again(rng: Rng) -> Inputs:
        """a forward pass that runs again, on other values, before the backward pass"""
        return maker(rng) | {USED_AGAIN: True}

    vars(used_again).update(vars(maker), weight=USED_AGAIN_WEIGHT)
    return used_again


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
