"""The gradient of every value in a forward pass, with credit for steps that follow."""

import ast
import copy
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY
from typing import Any

import numpy as np

from grader.kinds.backward import jacobian
from grader.kinds.function import Function, Summands
from grader.records import dataclass
from grader.suite.data import Case, Exercise, norm
from grader.suite.inputs import Array, Inputs


@dataclass
class Stepwise(Function):
    """The gradient of every value in `forward`, a straight run of assignments that ends in `loss`.

    List `returns` in backward order. A step that follows from a wrong one keeps its marks.
    """

    _: KW_ONLY
    forward: Callable[..., Any]
    keyed: bool = True
    has_steps = True

    def differentiate(self, exercise: Exercise) -> dict[str, Array]:
        """By the chain rule over the links."""
        for case in exercise.cases:
            if case.role == "ordinary":
                case.links = self._links(case.inputs)
        gradients = {"loss": np.ones(1)}
        for name, readers in exercise.cases[0].links.items():
            gradients[name] = np.sum([gradients[step] @ j for step, j in readers.items()], axis=0)
        return gradients

    def _links(self, inputs: Inputs) -> dict[str, dict[str, Array]]:
        """For each value, the Jacobian of every step that reads it.

        These let a suite redo one step from the student's own earlier results, with no formula.
        """
        scope = self.forward.__globals__ | copy.deepcopy(inputs)
        links: dict[str, dict[str, Array]] = {name: {} for name in self.weights}
        for statement in self._statements():
            exec(compile(ast.Module([statement], []), "<step>", "exec"), scope)
            step = getattr(statement.targets[0], "id", None)
            if step == "loss" or step in links:
                code = compile(ast.Expression(statement.value), "<step>", "eval")
                for name in sorted(set(code.co_names) & set(links)):
                    links[name][str(step)] = jacobian(lambda: eval(code, scope), scope[name])  # noqa: B023
        return links

    def _statements(self) -> list[ast.Assign]:
        tree = ast.parse(self.forward.__globals__["__source__"])
        (forward,) = [n for n in tree.body if getattr(n, "name", "") == self.forward.__name__]
        assert isinstance(forward, ast.FunctionDef)
        return [statement for statement in forward.body if isinstance(statement, ast.Assign)]

    def objective(self, inputs: Inputs, output: str) -> tuple[Array, Summands]:
        """The loss as a function of one value, through the steps that come after it."""
        scope, steps = self.forward.__globals__ | copy.deepcopy(inputs), self._statements()
        while output not in scope or output in _assigned(steps):
            exec(compile(ast.Module([steps.pop(0)], []), "<step>", "exec"), scope)
        rest = compile(ast.Module([*steps], []), "<steps>", "exec")

        def summands(array: Array) -> Array:
            values = scope | {output: array}
            exec(rest, values)
            return np.ravel(values["loss"])

        return np.array(scope[output], float), summands

    @staticmethod
    def follows(case: Case, values: Mapping[str, Array], name: str) -> bool | None:
        """Whether a step is what the chain rule makes of the student's own earlier steps."""
        links = case.links.get(name, {})
        if name not in values or not links or any(reader not in values for reader in links):
            return False
        parts = [values[reader].ravel() @ link for reader, link in links.items()]
        value, allowed = case.target(np.sum(parts, axis=0))
        allowed += 1e-2 * case.tolerance * sum(map(norm, parts))  # paths may cancel
        found = values[name].ravel()
        return norm(found - value) <= allowed < norm(found)


def _assigned(steps: list[ast.Assign]) -> set[str]:
    nodes = (node for step in steps for node in ast.walk(step.targets[0]))
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
