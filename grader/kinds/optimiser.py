"""An optimiser's step, compared by how far it moves the parameter."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, replace
from typing import Any

import numpy as np

from grader.kinds.function import Function, should_be, worst_entry
from grader.records import dataclass
from grader.suite.data import Case, Target
from grader.suite.inputs import Array
from grader.worker.harnesses import Answer, WrongForm, array_like

FIRST_STEPS = 3


@dataclass
class Optimiser(Function):
    """A step (param, grad, state, *settings) -> (param, state), compared at every step.

    A case gives `param`, `grads` (one per step) and the settings, each a number or an array with
    one value per step. `other_grads` drives a second parameter in between, which shows any state
    that is kept elsewhere. The output `steps` holds each step's displacement.
    """

    _: KW_ONLY
    returns: Sequence[str] | Mapping[str, float] = ("steps",)
    tolerance: float = 1e-3  # a small step is a difference of two parameters, so it loses digits
    has_rows = False
    how_to_read = "steps[i] is how far step i + 1 moves param."

    def arguments(self, parameters: list[str]) -> list[str]:
        return ["param", "grads", "other_grads", *parameters[3:]]

    @staticmethod
    def drive(
        answer: Answer,
        param: np.ndarray,
        grads: np.ndarray,
        other_grads: np.ndarray | None = None,
        **settings: Any,
    ) -> np.ndarray:
        """Step through the gradients from an empty state, and return each step's displacement.

        With `other_grads`, a second parameter with its own state takes a step after each of those.
        """
        moves = _moves(answer, param, grads, settings)
        if other_grads is None:
            return np.array(list(moves))
        others = _moves(answer, -param, other_grads, settings)
        return np.array([move for move, _ in zip(moves, others, strict=True)])

    def target(self, case: Case, name: str, value: Array) -> Target:
        return case.target_by_step(value)

    @staticmethod
    def shortened(case: Case) -> Case:
        cut = {
            n: case.inputs[n][:FIRST_STEPS] for n in ("grads", "other_grads") if n in case.inputs
        }
        expected = {
            convention: {
                name: target and Target(*(part[:FIRST_STEPS] for part in target))
                for name, target in targets.items()
            }
            for convention, targets in case.expected.items()
        }
        return replace(case, inputs=case.inputs | cut, expected=expected)

    @staticmethod
    def shown_as(name: str) -> str:
        return "param"

    @staticmethod
    def describe(case: Case, values: Mapping[str, Array], name: str, target: Target) -> str:
        """The first wrong step says the most."""
        errors = np.abs(values[name] - target.value) / target.allowed
        first = np.argmax(errors.reshape(len(errors), -1).max(axis=1) > errors.max() / 100)
        index = worst_entry(errors[: first + 1])
        entry = f"step {index[0] + 1} moves param{list(index[1:]) or ''} by"
        return should_be(case, entry, values[name], target, index)


def _moves(
    answer: Answer, param: np.ndarray, grads: np.ndarray, settings: dict[str, Any]
) -> Iterator[np.ndarray]:
    state: Any = {}
    for step, grad in enumerate(grads):
        now = [s[step].item() if isinstance(s, np.ndarray) else s for s in settings.values()]
        returned = answer(param.copy(), grad.copy(), state, *now)
        if not isinstance(returned, tuple | list) or len(returned) != 2:
            raise WrongForm("it should return two values, (param, state)")
        moved = array_like(returned[0], param, "param").copy()
        yield moved - param
        param, state = moved, returned[1]
