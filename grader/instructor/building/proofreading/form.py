"""What can be seen without running anything: each argument's type, and the names that it uses."""

import ast
import inspect
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any

from grader.instructor.building.proofreading.problems import SpecProblem, described, listed, nearest
from grader.instructor.course.assignment import Assignment, Convention, Mistake
from grader.instructor.course.edits import changes
from grader.instructor.course.solution import nodes_by_unit, pieces, written_functions
from grader.kinds.backward import Backward
from grader.kinds.function import Function, Term, parameters_of
from grader.kinds.stepwise import Stepwise

Test = Callable[[Any], bool]


def _list_of(test: Test) -> Test:
    return lambda value: isinstance(value, list | tuple) and all(map(test, value))


def _dict_of(test: Test) -> Test:
    return lambda value: isinstance(value, Mapping) and all(map(test, value.values()))


def _a(*types: type) -> Test:
    return lambda value: isinstance(value, types)


def _either(*tests: Test) -> Test:
    return lambda value: any(test(value) for test in tests)


def _is_amount(value: Any) -> bool:
    return isinstance(value, Real) and 0 <= float(value) < math.inf


def _are_outputs(value: Any) -> bool:
    if isinstance(value, Mapping):
        return all(map(_is_amount, value.values())) and sum(value.values()) > 0
    names = [value] if isinstance(value, str) else value
    return bool(TEXTS(names) and names) and not any("," in name for name in names)


TEXTS = _list_of(_a(str))
A_FUNCTION = (_either(callable, _a(type(None))), "a function, with no quotes and no call")
CASES = (_list_of(callable), "a list of functions that each take rng, as in [batch]")
OF_AN_EXERCISE: dict[str, tuple[Test, str]] = {
    "points": (_is_amount, "a number, 0 or more"),
    "returns": (_are_outputs, 'a list such as ["dx", "dW"], or a dict of their shares'),
    "cases": CASES,
    "hard": CASES,
    "large": (A_FUNCTION[0], "one function that takes rng"),
    "shapes": (_a(Mapping, type(None)), 'a dict such as dict(x="n d")'),
    "invariants": (_list_of(callable), "a list of functions"),
    "terms": (_dict_of(_list_of(_a(Term))), "a dict from an output to a list of Term"),
    "hints": (TEXTS, "a list of sentences"),
    "hints_for": (_dict_of(_either(TEXTS, _a(str))), "a dict from an output or a case to hints"),
    "tolerance": (lambda value: _is_amount(value) and value > 0, "a number above 0"),
    "legend": (_a(str), "a sentence"),
    "forbids": (TEXTS, 'a list of dotted names, such as ["numpy.gradient"]'),
    "upstream": (_either(TEXTS, _a(str, type(None))), "a parameter's name, or a list of them"),
    "cache": (_a(str), "a parameter's name"),
    "distribution": (lambda value: value in ("normal", "uniform"), '"normal" or "uniform"'),
    **dict.fromkeys(("derive", "harness", "measure", "forward", "std"), A_FUNCTION),
}
OF_THE_ASSIGNMENT: dict[str, tuple[Test, str]] = {
    "title": (_a(str), "some text"),
    "exercises": (
        lambda value: bool(_list_of(_a(Function))(value) and value),
        'a list of one or more exercises, as in [Function("name", ...)]',
    ),
    "mistakes": (_list_of(_a(Mistake)), "a list of Mistake"),
    "conventions": (_list_of(_a(Convention)), "a list of Convention"),
    "pictures": (_list_of(callable), "a list of functions"),
    "order": (_a(Real), "a number"),
}


def _check_types(owner: Any, rules: Mapping[str, tuple[Test, str]]) -> None:
    for name, (test, wanted) in rules.items():
        if hasattr(owner, name) and not test(value := getattr(owner, name)):
            found = described(value)
            if isinstance(value, list | tuple):
                found += f" of {listed(dict.fromkeys(map(described, value[:3])))}"
            raise SpecProblem(f"`{name}` should be {wanted}. It is {found}.")


def check_assignment(assignment: Assignment) -> None:
    _check_types(assignment, OF_THE_ASSIGNMENT)
    for spec in assignment.exercises:
        if not isinstance(spec.name, str):
            raise SpecProblem(
                f"An exercise is given {described(spec.name)}. Give its name, in quotes."
            )
    if name := _repeated(spec.name for spec in assignment.exercises):
        raise SpecProblem(f"Two exercises are called {name}. Put all of its cases into one.")


def check_mistakes_and_pictures(assignment: Assignment, source: str) -> None:
    """After the exercises, since a function that has lost its markers would fail here too."""
    units = {piece.unit for piece in pieces(source) if piece.is_answer and piece.unit}
    units |= {unit.partition(".")[0] for unit in units}
    for mistake in assignment.mistakes:
        _check_edits(mistake.id, mistake.message, mistake.forms, mistake.within, units)
        _check_types(mistake, dict(exposed_by=CASES))
    for other in assignment.conventions:
        _check_edits(other.id, other.note, [other.edit], other.within, units)
    if id := _repeated(id for id, _ in {(m.id, m.message) for m in assignment.mistakes}):
        raise SpecProblem(f"Two mistakes are called {id}. One mistake may have several forms.")
    graded = {name for spec in assignment.exercises for name in (spec.name, _top(spec))}
    for picture in assignment.pictures:
        for name in (name for name in parameters_of(picture)[1:] if name not in graded):
            raise SpecProblem(
                f"The picture {picture.__name__} takes {name}, which is no exercise. "
                f"{nearest(name, sorted(graded))}"
            )


def _check_edits(id: str, text: Any, forms: Sequence[Any], within: Any, units: set[str]) -> None:
    if not isinstance(text, str):
        raise SpecProblem(f"{id} needs a sentence for the student after its id.")
    if not forms or not all(_dict_of(_a(str))(form) and form for form in forms):
        raise SpecProblem(f'{id} needs an edit, which is a dict: {{"old code": "new code"}}.')
    if not _either(TEXTS, _a(str))(within):
        raise SpecProblem(f"{id}: `within` should be a function's name, or a list of them.")
    named = (name for form in forms for c in changes(form, within) for name in c.functions)
    for name in (name for name in named if name not in units):
        raise SpecProblem(
            f"{id} is within {name}, but nothing of that name has a region. "
            f"{nearest(name, sorted(units))}"
        )


def check_exercise(spec: Function, source: str) -> None:
    _check_types(spec, OF_AN_EXERCISE)
    _check_name(spec, source)
    for function in (*spec.cases, *spec.hard, spec.large, *spec.invariants):
        if getattr(function, "__qualname__", "").startswith("_with_options"):
            raise SpecProblem("@case or @invariant lacks its brackets, as in @case(weight=0.2).")
    hard = [maker.__name__ for maker in filter(None, (*spec.hard, spec.large))]
    if name := _repeated([*{maker.__name__ for maker in spec.cases}, *hard]):
        raise SpecProblem(f"two of its cases are called {name}. Give each its own def and name.")
    if not isinstance(spec.returns, str) and (name := _repeated(spec.returns)):
        raise SpecProblem(f"`returns` names {name} twice.")
    for name, shape in (spec.shapes or {}).items():
        if isinstance(shape, tuple) and TEXTS(shape) and shape:
            raise SpecProblem(f'write the shape of {name} as one text: "{" ".join(shape)}".')
    is_unnamed = spec.returns == Function.returns and not spec.shapes
    if is_unnamed and isinstance(spec, Backward | Stepwise):
        raise SpecProblem('it needs `returns`, to name its gradients, as in returns=["dx", "dW"].')


def _check_name(spec: Function, source: str) -> None:
    name, nodes = spec.answered_by, nodes_by_unit(source)
    if name not in nodes:
        raise SpecProblem(f"the solution does not define {name}. {nearest(name, nodes)}")
    has_region = any(piece.is_answer and piece.unit == name for piece in pieces(source))
    if _top(spec) not in written_functions(source) or ("." in name and not has_region):
        raise SpecProblem(
            f"the solution needs a function {name}, with its answer between the lines "
            "### BEGIN SOLUTION and ### END SOLUTION. Both go inside it, below its `def`."
        )
    if spec.harness and not parameters_of(spec.harness):
        raise SpecProblem("its harness must take the student's function or class first.")
    if not spec.harness and isinstance(nodes[name], ast.ClassDef):
        raise SpecProblem(
            f"it is a class, so it needs a `harness` that makes an instance and uses it. Or "
            f"name one method: {listed(unit for unit in nodes if unit.startswith(f'{name}.'))}."
        )
    if not spec.harness and "." in name and spec.is_driven:
        raise SpecProblem(
            f"the kind {type(spec).__name__} calls a plain function. For a method, use a Function "
            "with a `harness`."
        )
    if spec.measure and len(inspect.signature(spec.measure).parameters) < 2:
        raise SpecProblem("its measure must take two things: what came back, and the inputs.")


def check_outputs_named(spec: Function, source: str) -> None:
    """Once the outputs are known, which `shapes` may decide."""
    body = ast.walk(nodes_by_unit(source)[spec.answered_by])
    variables = sorted({n.id for n in body if isinstance(n, ast.Name) and type(n.ctx) is ast.Store})
    for output, terms in spec.terms.items():
        if output not in spec.weights:
            raise SpecProblem(
                f"`terms` is for {output}, which is no output. {nearest(output, spec.weights)}"
            )
        for name in (term.variable for term in terms if term.variable not in variables):
            raise SpecProblem(
                f"the term {name} is no variable of the solution. {nearest(name, variables)}"
            )


def check_exposing_cases(assignment: Assignment) -> None:
    makers = (m for spec in assignment.exercises for m in (*spec.cases, *spec.hard, spec.large))
    names = {maker.__name__ for maker in makers if maker}
    for mistake in assignment.mistakes:
        if mistake.exposed_by and names.isdisjoint(m.__name__ for m in mistake.exposed_by):
            case = mistake.exposed_by[0].__name__
            raise SpecProblem(
                f"{mistake.id} is exposed by {case}, which no exercise has as a case."
            )


def _top(spec: Function) -> str:
    return spec.answered_by.partition(".")[0]


def _repeated(names: Iterable[str]) -> str | None:
    return next((name for name, count in Counter(list(names)).items() if count > 1), None)
