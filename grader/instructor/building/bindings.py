"""What an exercise's checks are handed of the student's work: a function, or classes and more."""

import ast
import inspect
import re
from typing import Any

import numpy as np

from grader.instructor.building.proofreading.inputs import required_by
from grader.instructor.building.versions import Version
from grader.instructor.course.solution import make_stub, top_level, written_functions
from grader.kinds.function import Function
from grader.submission.cells import Cell
from grader.submission.document import Document
from grader.submission.statements import Statement
from grader.suite.data import Exercise
from grader.worker.objects import Binding, answer_in


def binding_of(spec: Function, solution: Version, shipped: str = "") -> Binding | None:
    """None for a plain function, which is called as it is. `shipped` is the harness's code."""
    name, _, method = spec.answered_by.partition(".")
    own = getattr(solution.module, name)
    if spec.harness:
        others = _definitions_taken(spec, solution)
        others += _borrowed(shipped, solution.source, bool(others) or inspect.isclass(own))
        others = list(dict.fromkeys(others))
        return Binding(spec.harness.__name__, others) if others or inspect.isclass(own) else None
    if not method:
        return None
    called_with = _parameters(solution, spec.answered_by, getattr(own, method))
    if isinstance(inspect.getattr_static(own, method), staticmethod | classmethod):
        return Binding(method=method, called_with=called_with)
    made_with = _parameters(solution, "", own)
    binding = Binding(made_with=made_with, method=method, called_with=called_with[1:])
    forward = getattr(getattr(spec, "forward", None), "binding", None)
    if forward and hasattr(own, forward.method):
        return binding._replace(forward=forward.method, forward_with=forward.called_with)
    return binding


def as_plain_function(forward: Any, solution: Version) -> Any:
    """`solution.Layer.forward` as a function of the constructor's inputs and its own."""
    unit = getattr(forward, "__qualname__", "")
    if getattr(forward, "__module__", "") != "solution" or unit.count(".") != 1:
        return forward
    binding = binding_of(Function(unit), solution)
    assert binding
    bound = answer_in(vars(solution.module), unit.partition(".")[0], binding, None)

    def call(inputs: dict[str, Any]) -> Any:
        return bound({name: value for name, value in inputs.items() if value is not ...})

    # The kinds read which inputs a function takes from its code, so it must have real parameters.
    required = required_by(solution.source, unit)
    parameters = [name for name in binding.inputs if name in required]
    parameters += [f"{name}=..." for name in binding.inputs if name not in required]
    function = eval(f"lambda {', '.join(parameters)}: _call(locals())", {"_call": call})
    function.__name__, function.binding = unit, binding
    return function


def _definitions_taken(spec: Function, solution: Version) -> list[str]:
    """The harness's further parameters that name a definition of the solution, and no input."""
    assert spec.harness
    defined = {block.name for block in top_level(solution.source)}
    names = [n for n in list(inspect.signature(spec.harness).parameters)[1:] if n in defined]
    if names and spec.cases:
        inputs = spec.cases[0](np.random.default_rng(0))
        return [name for name in names if name not in inputs]
    return names


def _borrowed(shipped: str, source: str, has_objects: bool) -> list[str]:
    """What the harness takes from `solution`, and would not work with the answer as it is given.

    That is whatever rests on code that students write and, among objects, on any class.
    """
    if not (names := sorted(set(re.findall(r"\bsolution\.(\w+)", shipped)))):
        return []
    document, written = Document("", "", [Cell(None, source)]), written_functions(source)

    def is_theirs(statement: Statement) -> bool:
        is_class = isinstance(statement.node, ast.ClassDef)
        return (is_class and has_objects) or not statement.names.bound.isdisjoint(written)

    stub = Document("", "", [Cell(None, make_stub(source))])
    return [n for n in names if stub.definition(n) and any(map(is_theirs, document.needed_by([n])))]


def plain_function(spec: Function, solution: Version) -> tuple[Any, list[str]]:
    """The solution's function, unless it takes a harness or an instance, and the inputs wanted."""
    if spec.harness:
        return None, list(inspect.signature(spec.harness).parameters)[1:]
    if binding := binding_of(spec, solution):
        return None, binding.inputs
    function = getattr(solution.module, spec.answered_by)
    parameters = _parameters(solution, spec.answered_by, function)
    return lambda inputs: function(*(inputs[n] for n in parameters if n in inputs)), parameters


def inputs_taken(solution: Version, exercise: Exercise) -> list[str]:
    """The answer's parameters."""
    if exercise.binding:
        return Binding(*exercise.binding).inputs
    return _parameters(solution, exercise.unit, getattr(solution.module, exercise.function))


def _parameters(solution: Version, unit: str, function: Any) -> list[str]:
    """A decorator may leave nothing but `*args` to be seen, and then the `def` tells."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (ValueError, TypeError):
        parameters = []
    is_hidden = not parameters or any(p.kind is p.VAR_POSITIONAL for p in parameters)
    if is_hidden and (code := solution.code_of(unit)):
        return list(code.co_varnames[: code.co_argcount])
    return [parameter.name for parameter in parameters]
