"""A forward pass that returns its outputs, and then a cache of the student's own design."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from typing import Any

from grader.errors import GraderError
from grader.kinds.function import Function, Solver
from grader.records import dataclass
from grader.suite.inputs import Inputs
from grader.worker.harnesses import Answer, WrongForm

# How to call the student's functions: the forward pass's `name`, `parameters` and `outputs`, and
# what the exercise's own function `takes`.
Plan = dict[str, Any]


@dataclass
class Forward(Function):
    """(*inputs) -> (*outputs, cache). The cache may be any object, and is not looked at."""

    _: KW_ONLY
    returns: Sequence[str] | Mapping[str, float] = ("out",)

    def meet(self, solve: Solver | None, parameters: list[str]) -> None:
        if solve is None:
            raise GraderError(f"a {type(self).__name__} is a plain function, with no harness.")
        if "cache" in self.weights:
            raise GraderError("`returns` names only the outputs before the cache.")
        super().meet(solve, parameters)
        self.plan = dict(
            name="it", parameters=parameters, takes=parameters, outputs=list(self.weights)
        )

    @staticmethod
    def without_cache(returned: Any) -> Any:
        return returned[:-1] if isinstance(returned, tuple | list) else returned

    @staticmethod
    def drive(answer: Answer, /, _plan: Plan, **inputs: Any) -> Any:
        outputs, _ = run_forward(answer, _plan, inputs)
        return outputs[0] if len(outputs) == 1 else outputs


def run_forward(forward: Answer, plan: Plan, inputs: Inputs) -> tuple[Sequence[Any], Any]:
    """The outputs, and the cache."""
    returned = call_in_order(forward, plan["parameters"], inputs)
    names = [*plan["outputs"], "cache"]
    if not isinstance(returned, tuple | list) or len(returned) != len(names):
        raise WrongForm(f"{plan['name']} should return {len(names)} values ({', '.join(names)})")
    return returned[:-1], returned[-1]


def call_in_order(function: Answer, parameters: Sequence[str], inputs: Inputs) -> Any:
    """By position, since a student may rename a parameter."""
    return function(*(inputs[name] for name in parameters if name in inputs))
