"""Whether what the solution returns is what the spec says of it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from grader.grading.outputs import as_numbers
from grader.instructor.building.proofreading.problems import SpecProblem, described, listed, nearest
from grader.kinds.backward import Backward, place_of
from grader.kinds.function import Function
from grader.suite.data import STANDARD, Case, Exercise, Suite, Target, miss
from grader.suite.inputs import Array, float_arrays


def check_returned(spec: Function, suite: Suite, case: Case, value: Any) -> None:
    maker = f"the harness {spec.harness.__name__}" if spec.harness else "the solution"
    names = list(spec.weights)
    if value is None:
        raise SpecProblem(f"{maker} returns None. Is its `return` missing?")
    if spec.measure:
        maker = f"the measure {spec.measure.__name__}"
        value = getattr(suite.support, spec.measure.__name__)(value, case.inputs)
    elif spec.outputs_of:
        return
    if spec.measure or spec.keyed:
        if not isinstance(value, Mapping):
            raise SpecProblem(f"{maker} should return a dict, but returns {described(value)}.")
        for name in (name for name in names if name not in value):
            raise SpecProblem(f"`returns` names {name}, but {maker} gives {listed(value)}.")
    elif isinstance(value, dict):
        raise SpecProblem(f"{maker} returns a dict. Add keyed=True and returns={list(value)}.")
    else:
        # Arrays of one shape can count as one output, but never as one gradient.
        is_one = len(names) == 1 and as_numbers(value) is not None
        is_one = is_one and not (isinstance(spec, Backward) and isinstance(value, tuple))
        count = len(value) if isinstance(value, tuple | list) and not is_one else 1
        if count != len(names):
            said = "has no `returns`" if names == ["result"] else f"names {listed(names)}"
            raise SpecProblem(
                f"{maker} returns {count} value{'' if count == 1 else 's'}, but the spec {said}. "
                "In `returns`, give a name to each value, in order. If the last is a cache, make "
                "the exercise a Forward."
            )


def checked_output(case: Case, name: str, part: Any) -> Array:
    if (array := as_numbers(part)) is None:
        if isinstance(part, list | tuple):
            part = next((item for item in part if as_numbers(item) is None), part)
        raise SpecProblem(
            f"{name} should be a number or one array, but is or holds {described(part)}. A "
            "`harness` or a `measure` can take the numbers out of it."
        )
    if not np.isfinite(array).all():
        raise SpecProblem(f"the solution's {name} is not finite for {case.description}.")
    return array


def check_gradient_shapes(spec: Function, case: Case) -> None:
    if not isinstance(spec, Backward) or spec.outputs_of:
        return
    for name, target in case.expected[STANDARD].items():
        if not (place := place_of(name, case.inputs)):
            arrays = [
                f"d{key}" for key, _ in float_arrays(case.inputs) if key not in spec.upstreams
            ]
            raise SpecProblem(
                f"the output {name} matches no input of the case. The gradient for an array x is "
                f"called dx. {nearest(name, arrays)}"
            )
        if target and target.value.size != (point := place[0][place[1]]).size:
            raise SpecProblem(
                f"{name} has shape {target.value.shape}, but {place[1]} has shape {point.shape}. "
                "Is `returns` in the solution's order, and is no sum missing there?"
            )


def disagreement(spec: Function, case: Case, name: str, numeric: Mapping[str, Array]) -> str:
    """Why the solution's gradient may differ from central differences."""
    text = f"the solution's {name} disagrees with central differences of the forward pass."
    target = case.expected[STANDARD][name]
    assert target is not None
    alike = {key: each for key, each in numeric.items() if each.size == target.value.size}
    for key, each in alike.items():
        if miss(target.value.ravel(), Target(each.ravel(), target.allowed)) <= 1 and key != name:
            return f"{text} It agrees with those for {key}, so `returns` is in the wrong order."
    if isinstance(spec, Backward) and case.inputs.keys().isdisjoint(spec.upstreams):
        output = spec.call_forward(case.inputs)
        if np.ndim(output[0] if isinstance(output, tuple) else output):
            return f'{text} Which input is the upstream gradient? Name it, as in upstream="g".'
    return text


def check_invariants(suite: Suite, exercise: Exercise, case: Case, returned: Any) -> None:
    """One that cannot be worked out would otherwise stop a student's check."""
    values = {name: target.value for name, target in case.expected[STANDARD].items() if target}
    known = {**case.inputs, **values, "returned": returned}
    for invariant in (each for each in exercise.invariants if case.name in each.cases):
        for name in (name for name in invariant.parameters if name not in known):
            raise SpecProblem(
                f"the invariant {invariant.name} takes {name}, which is no input or output. "
                f"{nearest(name, known)}"
            )
        sides = getattr(suite.support, invariant.name)(*map(known.get, invariant.parameters))
        if not isinstance(sides, tuple | list) or len(sides) not in (2, 3):
            raise SpecProblem(
                f"the invariant {invariant.name} should return the two things that are equal, as "
                "in `return dx.sum(), 0`, and not compare them."
            )
