"""The answers that a suite is tried on: right ones, and ones that deserve nothing."""

import contextlib
import copy
import pickle
import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np

from grader.instructor.building.blueprint import Blueprint
from grader.instructor.building.versions import Version
from grader.instructor.course.solution import pieces
from grader.submission.cells import Cell
from grader.submission.document import Document
from grader.suite.data import Exercise, Suite
from grader.worker.harnesses import run_case, with_partners
from grader.worker.modules import COURSE_CODE, run_source

ORACLE = "pytorch"  # answers/pytorch.py uses autograd, torch.optim or torch.nn.init

# Each of these is appended to an answer, followed by one `name = wrap(name)` per function.
MAP = """
import numpy as _np

def _map(change, value):
    if isinstance(value, _np.ndarray):
        return change(value) if value.dtype.kind == "f" else value
    if type(value) is dict:
        return {key: _map(change, item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_map(change, item) for item in value)
    return value
"""
FLOAT32 = """
def wrap(function):
    return lambda *arguments: function(*_map(lambda a: a.astype("float32"), arguments))
"""
# Objects share arrays, so theirs are rounded where they lie.
ROUNDED = """
def _round(value, depth=0):
    if isinstance(value, _np.ndarray):
        if value.dtype.kind == "f" and value.flags.writeable:
            value[...] = value.astype("float32")
    elif depth < 2 and not callable(value):
        parts = value if type(value) is dict else getattr(value, "__dict__", {})
        for part in value if type(value) in (list, tuple) else parts.values():
            _round(part, depth + 1)

def rounding(function):
    if isinstance(function, type):
        for name, method in list(vars(function).items()):
            if type(method) is type(rounding) and name not in ("__hash__", "__eq__"):
                setattr(function, name, rounding(method))
        return function

    def rounded(*arguments, **named):
        result = function(*arguments, **named)
        for value in (result, *arguments):
            _round(value)
        return result
    return rounded
"""
FORTRAN = """
def wrap(function):
    return lambda *arguments: function(*_map(lambda a: a.copy(order="F"), arguments))
"""
CARELESS = """
import sys as _sys

def wrap(function):
    def careless(*arguments):
        result = _map(_np.copy, function(*arguments))
        if _sys._getframe(1).f_globals is globals():  # the answer's own call
            return result
        _map(lambda array: array.flags.writeable and array.fill(7), arguments)
        print("debugging", len(arguments))
        return list(result) if type(result) is tuple else result
    return careless
"""
REPLACED = """
def wrap(function):
    return lambda *arguments: replace(function(*arguments), arguments)

def everywhere(number, value):
    if isinstance(value, (int, float)):
        return number
    if isinstance(value, str):
        return ""
    if type(value) is dict:
        return {key: everywhere(number, item) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(everywhere(number, item) for item in value)
    return _map(lambda array: _np.full_like(array, number), value)
"""
TRIVIAL = {
    "zeros": "replace = lambda result, arguments: everywhere(0.0, result)",
    "a constant": "replace = lambda result, arguments: everywhere(1.0, result)",
}
HANDED_BACK = """
def {function}(*arguments):
    return arguments[0] if {count} == 1 else arguments[:{count}]
"""
STORED = """
import pickle as _pickle

def look_up(stored):
    stored = _pickle.loads(stored)
    key = lambda inputs: repr(_map(lambda a: a.tolist(), [i for i in inputs if not callable(i)]))
    table = {key(inputs): value for inputs, value in stored}
    return lambda *arguments: table.get(key(arguments), stored[0][1])
"""


def _wrapped(source: str, wrapper: str, functions: list[str]) -> str:
    return "\n".join([source, MAP, wrapper, *(f"{name} = wrap({name})" for name in functions)])


def _rounded(source: str, names: list[str]) -> str:
    if not names:
        return source
    return "\n".join([source, ROUNDED, *(f"{name} = rounding({name})" for name in names)])


def _with_regions(source: str, names: list[str], template: str) -> str:
    """With other text in each region of these functions and classes."""
    texts = []
    for text, unit, is_answer in pieces(source):
        if is_answer and unit.partition(".")[0] in names:
            body = textwrap.dedent(text)
            indent = text.lstrip("\n").removesuffix(text.lstrip())
            text = textwrap.indent(template.format(body=body) + "\n", indent)
        texts.append(text)
    return "".join(texts)


def _on_objects(blueprint: Blueprint, suite: Suite) -> list[str]:
    """The classes, and the functions that do more than turn plain values into plain values."""

    def is_plain(exercise: Exercise) -> bool:
        if exercise.binding or not exercise.harness or ":" in exercise.harness:
            return not exercise.binding
        calls = _public_calls(suite, exercise, vars(blueprint.right_versions[0].module), _sort_of)
        sorts = {sort for arguments, result in calls for sort in (*arguments, result)}
        return "object" not in sorts and any(result != "nothing" for _, result in calls)

    return list(dict.fromkeys(e.function for e in suite.exercises if not is_plain(e)))


def right_answers(blueprint: Blueprint, suite: Suite) -> dict[str, str]:
    """The solution in every convention, the files in answers/, and automatic rewritings."""
    written = {
        f"the solution, {v.convention}" if v.convention else "the solution": v.source
        for v in blueprint.right_versions
    }
    for path in sorted(blueprint.course.folder(blueprint.name).glob("answers/*.py")):
        if path.stem != ORACLE:
            written[f"answers/{path.name}"] = blueprint.course.read(path)
    # Finite differences need double precision, so they are spared float32.
    on_objects = _on_objects(blueprint, suite)
    plain = [e for e in suite.exercises if e.name == e.function and e.function not in on_objects]
    single = [exercise.function for exercise in plain if not exercise.numerical]
    answers = dict(written)
    for name, source in written.items():
        if not Document(name, name, [Cell(None, source)]).definition("ARRAYS"):
            answers[f"{name} in float32"] = _rounded(_wrapped(source, FLOAT32, single), on_objects)
    answers["column-major arrays"] = _wrapped(blueprint.source, FORTRAN, single)
    chatty = _with_regions(blueprint.source, on_objects, 'print("debugging")\n{body}')
    # A cache may well hold the arguments themselves.
    caching = [name for exercise in suite.exercises for name in exercise.partners]
    functions = [name for name in suite.functions if name not in (*on_objects, *caching)]
    answers["prints, lists and spoilt arguments"] = _wrapped(chatty, CARELESS, functions)
    return answers


def trivial_answers(blueprint: Blueprint, public: Suite) -> dict[str, str]:
    answers, on_objects = {"the stub": blueprint.stub}, _on_objects(blueprint, public)
    # What an object is left holding cannot be replaced from outside, so there nothing is done.
    idle = _with_regions(blueprint.source, on_objects, "pass")
    functions = [name for name in public.functions if name not in on_objects]
    for name, line in TRIVIAL.items() if functions else ():
        answers[name] = _wrapped(idle, REPLACED + line, functions)
    if on_objects:
        answers["code that does nothing"] = _with_regions(idle, public.functions, "pass")
    own = [e for e in public.exercises if e.name == e.function and e.function in functions]
    if not own:
        return answers
    as_many = {e.function: 1 if e.keyed or e.measure else len(e.weights) for e in own}
    for name, counts in {"the input": as_many, "two inputs": dict.fromkeys(as_many, 2)}.items():
        texts = (HANDED_BACK.format(function=f, count=count) for f, count in counts.items())
        answers[f"{name} handed back"] = "\n".join(texts)
    answers["the stored public answers"] = _stored(public, own, blueprint.right_versions[0])
    for version in blueprint.wrong_versions.values():
        with contextlib.suppress(Exception):  # a mistake may well raise, and then the next will do
            answers[f"the stored outputs of {version.ids[0]}"] = _stored(public, own, version)
            break
    return answers


def _stored(public: Suite, exercises: list[Exercise], version: Version) -> str:
    lines = [MAP, STORED]
    for exercise in exercises:
        with np.errstate(all="ignore"):
            calls = _public_calls(public, exercise, vars(version.module), _storable)
        lines.append(f"{exercise.function} = look_up({pickle.dumps(calls)!r})")
    return "\n".join(lines)


def _public_calls(
    public: Suite, exercise: Exercise, scope: dict[str, Any], kept: Callable[[Any], Any]
) -> list[Any]:
    """What is kept of the arguments and the result of each call that the small cases make."""
    calls = []

    def recording(*arguments: Any) -> Any:
        before = [kept(a) for a in arguments if not (callable(a) or hasattr(a, "__next__"))]
        result = scope[exercise.function](*arguments)
        calls.append((before, kept(result)))
        return result

    support = run_source(public.worker_support, solution=run_source(public.given))
    support = with_partners(support, exercise.partners, scope)
    for case in exercise.cases:
        if case.role != "large":
            run_case(recording, support, copy.deepcopy(exercise.call(case)))
    return calls[:300]


def _sort_of(value: Any) -> str:
    if isinstance(value, dict | list | tuple):
        parts = value.values() if isinstance(value, dict) else value
        return "object" if "object" in map(_sort_of, parts) else "plain"
    if callable(value) or type(value).__module__ in ("solution", COURSE_CODE):
        return "object"
    return "nothing" if value is None else "plain"


def _storable(value: Any) -> Any:
    """A copy, in which None stands for any object of the solution's own, such as a cache."""
    if isinstance(value, dict):
        return {key: _storable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(_storable, value))
    is_plain = isinstance(value, np.ndarray | np.generic | int | float | str)
    return copy.copy(value) if is_plain else None
