"""A drill's steps. Its suite comes from `grader.drills`, and not from a spec."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from grader.kinds.stepwise import Stepwise
from grader.suite.data import Case, Exercise, Suite, Target, miss, norm
from grader.suite.inputs import Array
from grader.worker.harnesses import Answer, WrongForm
from grader.worker.solvers import watch_for_solvers
from grader.worker.unfinished import SPELLINGS

# Of what goes into a gradient. Paths may cancel, and a slope near 0 is a difference of numbers near
# 1, so in float32 a small gradient has the rounding error of larger ones.
ROUNDING = 2e-6


class DrillSteps(Stepwise):
    """The answer is given every value of the forward pass, each as an argument of its own."""

    @staticmethod
    def drive(answer: Answer, **values: Any) -> Any:
        """A single number comes as a tensor or as np.float64, which is a float with a shape."""
        arrays = [np.asarray(value) for value in values.values()]
        arguments = arrays if hasattr(answer, "takes_tensors") else [a[()] for a in arrays]
        with watch_for_solvers(values):
            return answer(*arguments)

    @staticmethod
    def outputs_of(returned: Any, case: Case, exercise: Exercise, suite: Suite) -> dict[str, Any]:
        """Keys such as "dx" will do too, so an answer can end with `return locals()`."""
        if not isinstance(returned, dict):
            raise WrongForm("it should return a dict, with a gradient under each value's name")
        outputs = {}
        for name in exercise.weights:
            keys = (spelling.format(name) for spelling in SPELLINGS)
            key = next((key for key in keys if key in returned), name)
            # In `locals()`, the plain name still holds the argument.
            is_argument = key == name and "loss" in returned and _holds(returned, case, name)
            outputs[name] = None if is_argument else returned.get(key)
        return outputs

    @staticmethod
    def shown_as(name: str) -> str:
        return f"d{name}"

    @staticmethod
    def describe(case: Case, values: Mapping[str, Array], name: str, target: Target) -> str:
        return Stepwise.describe(case, {f"d{name}": values[name]}, f"d{name}", target)

    @staticmethod
    def follows(case: Case, values: Mapping[str, Array], name: str) -> bool | None:
        """A step may well come to 0, but zeros from zeros show no work."""
        known, links = {**values, "loss": np.ones(1)}, case.links[name]
        if not known.keys() >= {name, *links}:
            return False
        upstream = {reader: known[reader].ravel() for reader in links}
        target = chained(upstream, links, case.tolerance)
        if target.allowed:
            return miss(known[name].ravel(), target) <= 1
        return False if known[name].any() else None


def chained(upstream: Mapping[str, Array], links: Mapping[str, Array], tolerance: float) -> Target:
    """The chain rule: a gradient from those of its readers, and each reader's Jacobian."""
    value = np.sum([upstream[reader] @ link for reader, link in links.items()], axis=0)
    before_cancelling = sum(norm(abs(upstream[r]) @ abs(link)) for r, link in links.items())
    rounding = ROUNDING * (before_cancelling + sum(norm(upstream[reader]) for reader in links))
    return Target(value, tolerance * norm(value) + rounding)


def _holds(returned: dict[str, Any], case: Case, name: str) -> bool:
    value = returned.get(name)
    return isinstance(value, float | np.ndarray) and np.array_equal(value, case.inputs[name])
