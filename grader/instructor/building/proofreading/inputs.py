"""Whether each case gives what the solution and the spec's own functions take."""

import ast
import inspect
from collections.abc import Callable, Collection, Iterator
from typing import Any

import numpy as np

from grader.instructor.building.proofreading.problems import SpecProblem, described, listed
from grader.instructor.course.solution import nodes_by_unit
from grader.kinds.backward import Backward
from grader.kinds.function import Function, call_with, parameters_of
from grader.suite.data import Case, Exercise
from grader.suite.inputs import CaseMaker, Inputs
from grader.worker import wire


def check_makers(spec: Function, source: str) -> None:
    """Before the kind draws on the cases, and would trip over them."""
    forward = None if spec.is_run else getattr(spec, "forward", None)
    for maker in filter(None, (*spec.cases, *spec.hard, spec.large)):
        inputs, giver = _drawn(maker), f"the case {maker.__name__}"
        if spec.derive:
            _check_given(spec.derive.__name__, _required(spec.derive), inputs, giver, spec)
            if not isinstance(derived := call_with(spec.derive, inputs), dict):
                raise SpecProblem(f"`derive` should return a dict. It gives {described(derived)}.")
            inputs = inputs | derived
        if forward:
            _check_given(forward.__name__, _required(forward), inputs, giver, spec)
    if spec.shapes and (first := spec.derive or forward):
        _check_given(first.__name__, _required(first), spec.shapes, "`shapes`", spec)
    elif spec.shapes and not spec.harness:
        _check_given(spec.name, required_by(source, spec.name), spec.shapes, "`shapes`", spec)


def _drawn(maker: CaseMaker) -> Inputs:
    try:
        inspect.signature(maker).bind(None)
    except TypeError:
        name = maker.__name__
        raise SpecProblem(f"a case takes one random generator: def {name}(rng).") from None
    inputs = maker(np.random.default_rng(0))
    if not isinstance(inputs, dict):
        raise SpecProblem(
            f"the case {maker.__name__} should return a dict of inputs by name, such as "
            f"dict(x=...). It returns {described(inputs)}."
        )
    return inputs


def check_case(spec: Function, exercise: Exercise, case: Case, source: str, own: list[str]) -> None:
    """`own` are the answer's parameters. The kind has by now added what it draws itself."""
    if spec.harness:
        taker, needed = f"the harness {spec.harness.__name__}", _required(spec.harness)[1:]
        needed = [name for name in needed if name not in exercise.needs]
    else:
        required = required_by(source, exercise.unit)
        required += _required(spec.drive) if spec.drive else []
        taker, needed = "it", [name for name in spec.arguments(own) if name in required]
        needed = [name for name in needed if not (spec.partners and name == spec.plan["cache"])]
        _check_positions(spec.arguments(own), case, exercise.unit, source)
    _check_given(taker, needed, case.inputs, f"the case {case.name}", spec)
    if isinstance(spec, Backward) and case.role == "ordinary" and not spec.is_statistical:
        _check_upstreams(spec, case)
    for name in case.arguments:
        for part in _foreign(case.inputs[name]):
            raise SpecProblem(
                f"the case {case.name} gives {described(part)} in {name}. Only numbers, text, "
                "arrays, lists, tuples and dicts can be sent. Make anything else in a `harness`."
            )


def _check_upstreams(spec: Backward, case: Case) -> None:
    returned = spec.call_forward(case.inputs)
    outputs = returned if isinstance(returned, tuple) else [returned]
    for name, output in zip(spec.upstreams, outputs, strict=False):
        given = case.inputs.get(name, 1.0)
        if (
            np.ndim(given)
            and np.ndim(output)
            and np.squeeze(given).shape != np.squeeze(output).shape
        ):
            raise SpecProblem(
                f"in the case {case.name}, {name} has shape {np.shape(given)}, but the output of "
                f"{spec.forward.__name__} has {np.shape(output)}. Without it, one is drawn."
            )


def _check_given(
    taker: str, needed: list[str], given: Collection[str], giver: str, spec: Function
) -> None:
    missing = [n for n in needed if n not in given and not (n == "rng" and spec.is_statistical)]
    if not missing:
        return
    text = (
        f"{taker} takes {listed(missing)}, which {giver} does not give. It gives {listed(given)}."
    )
    is_own = isinstance(spec, Backward) and missing[0] not in parameters_of(spec.forward)
    if is_own and taker.startswith(("it", "the harness")):
        text += f' If that is the upstream gradient, say upstream="{missing[0]}".'
        text += "" if spec.harness else f' If it is the cache, say cache="{missing[0]}".'
    if "rng" in missing:
        text += " For a layer that draws at random, use a RandomForward or a RandomBackward."
    raise SpecProblem(text)


def _check_positions(wanted: list[str], case: Case, unit: str, source: str) -> None:
    """Arguments go by position, so one that is left out would shift those after it."""
    node = nodes_by_unit(source)[unit]
    assert isinstance(node, ast.FunctionDef)
    for argument, default in zip(node.args.kwonlyargs, node.args.kw_defaults, strict=True):
        if default is None or argument.arg in case.arguments:
            raise SpecProblem(f"it is called by position, so {argument.arg} cannot come after a *.")
    optional = [argument.arg for argument in node.args.args[::-1][: len(node.args.defaults)]][::-1]
    absent = [name for name in optional if name in wanted and name not in case.inputs]
    later = optional[optional.index(absent[0]) :] if absent else []
    if given := [name for name in later if name in case.arguments]:
        raise SpecProblem(
            f"the case {case.name} gives {given[0]} but not {absent[0]}, which comes before it. "
            f"Arguments go by position, so give {absent[0]} too."
        )


def _required(function: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    named = (p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    return [parameter.name for parameter in named if parameter.default is parameter.empty]


def required_by(source: str, unit: str) -> list[str]:
    """From the text, which no decorator hides. An instance's method needs its constructor's too."""
    nodes, names = nodes_by_unit(source), []
    node = nodes[unit]
    decorators = set(map(ast.unparse, getattr(node, "decorator_list", ())))
    has_instance = "." in unit and decorators.isdisjoint(("staticmethod", "classmethod"))
    for each in (nodes.get(f"{unit.partition('.')[0]}.__init__") if has_instance else None, node):
        if isinstance(each, ast.FunctionDef):
            arguments = [argument.arg for argument in (*each.args.posonlyargs, *each.args.args)]
            first = int("." in unit and "staticmethod" not in decorators)
            names += arguments[first : len(arguments) - len(each.args.defaults)]
    return names


def _foreign(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _foreign(item)
    elif not isinstance(value, np.ndarray) and type(wire.loads(wire.encode(value))) is wire.Foreign:
        yield value


def unrepeatable(spec: Function) -> Iterator[str]:
    """The cases that differ from one draw to the next, though their generators are equal."""
    for maker in filter(None, (*spec.cases, *spec.hard, spec.large)):
        if wire.encode(_drawn(maker)) != wire.encode(_drawn(maker)):
            yield (
                f"{spec.name}: the case {maker.__name__} draws from something other than its rng, "
                "such as np.random, so a regrade would use other inputs."
            )
