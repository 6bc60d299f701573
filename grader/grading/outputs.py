"""Turns what an answer returned into named arrays, or into what is wrong with it."""

from dataclasses import field
from typing import Any, Literal, NamedTuple

import numpy as np

from grader.kinds.function import kind_of
from grader.records import dataclass
from grader.suite.data import STANDARD, Case, Exercise, Suite
from grader.worker.harnesses import WrongForm, is_objection
from grader.worker.wire import Foreign


class Problem(NamedTuple):
    """Why an output cannot even be compared."""

    sort: Literal["missing", "not_numbers", "empty", "shape", "not_finite"]
    text: str  # it may quote the answer


MISSING, NOT_FINITE = (
    Problem("missing", "is missing"),
    Problem("not_finite", "holds NaN or infinity"),
)


@dataclass
class Outputs:
    values: dict[str, np.ndarray] = field(default_factory=dict)  # finite, and of the right shape
    problems: dict[str, Problem] = field(default_factory=dict)  # the rest
    misshapen: dict[str, np.ndarray] = field(default_factory=dict)


def named_outputs(suite: Suite, exercise: Exercise, case: Case, value: Any) -> dict[str, Any]:
    """Name the parts of a returned value, or raise WrongForm."""
    names = list(exercise.weights)
    if value is None:
        raise WrongForm(f"it returned None, but should return {_listed(exercise)}")
    if exercise.measure or kind_of(exercise).outputs_of:
        return _measured(suite, exercise, case, value)
    if exercise.keyed:
        if not isinstance(value, dict):
            raise WrongForm(f"it returned {_described(value)}, but should return a dict")
        return {name: value.get(name) for name in names}
    if len(names) == 1:
        return {names[0]: value}
    if isinstance(value, np.ndarray) and _is_stack(value, case):
        value = list(value)
    if not isinstance(value, tuple | list) or len(value) != len(names):
        raise WrongForm(f"it returned {_described(value)}, but should return {_listed(exercise)}")
    return dict(zip(names, value, strict=True))


def _is_stack(array: np.ndarray, case: Case) -> bool:
    """Whether one array unpacks into all the outputs, as a tuple of them would."""
    targets = case.expected.get(STANDARD, {})
    return {(len(targets), *t.value.shape) for t in targets.values() if t} == {array.shape}


def _measured(suite: Suite, exercise: Exercise, case: Case, value: Any) -> dict[str, Any]:
    try:
        if outputs_of := kind_of(exercise).outputs_of:
            return dict(outputs_of(value, case, exercise, suite))
        return dict(getattr(suite.support, str(exercise.measure))(value, case.inputs))
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
        if is_objection(error):
            raise WrongForm(str(error)[:300]) from None
        raise WrongForm(f"it returned {_described(value)}, not in the form asked for") from None


def read_outputs(suite: Suite, exercise: Exercise, case: Case, value: Any) -> Outputs:
    named, outputs = named_outputs(suite, exercise, case, value), Outputs()
    expected = {name: t.value for name, t in case.expected[STANDARD].items() if t is not None}
    for name, wanted in expected.items():
        array = as_numbers(named.get(name))
        if named.get(name) is None:
            outputs.problems[name] = MISSING
        elif array is None:
            outputs.problems[name] = Problem(
                "not_numbers", f"should be numbers, but is {_described(named[name])}"
            )
        elif not has_shape_of(array, wanted):
            text = f"has shape {array.shape}, but should be {_shape(wanted)}"
            outputs.problems[name] = Problem("shape" if array.size else "empty", text)
            if any(array.size == other.size for other in expected.values()):
                outputs.misshapen[name] = array.copy()
        elif not np.isfinite(array).all():
            outputs.problems[name] = NOT_FINITE
        else:
            # A view would keep the whole reply alive, and its sender may have padded it.
            outputs.values[name] = array.reshape(wanted.shape).copy()
    return outputs


def has_shape_of(array: np.ndarray, wanted: np.ndarray) -> bool:
    """A vector may come as a row."""
    return array.shape == wanted.shape or (wanted.ndim == 1 and array.shape == (1, wanted.size))


def as_numbers(value: Any) -> np.ndarray | None:
    if type(value) is np.ndarray and value.dtype == np.float64:
        return value
    if not _is_numeric(value):  # among text, NumPy would widen every entry to the longest
        return None
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, OverflowError):
        return None
    return array.astype(np.float64, copy=False) if array.dtype.kind in "fiub" else None


def _is_numeric(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return all(map(_is_numeric, value))
    return isinstance(value, int | float | np.ndarray | np.generic)


def _shape(array: np.ndarray) -> str:
    return f"of shape {array.shape}" if array.ndim else "a single number"


def _listed(exercise: Exercise) -> str:
    names = list(exercise.weights)
    if exercise.keyed:
        return "a dict"
    if exercise.measure:
        return "what its docstring describes"
    return names[0] if len(names) == 1 else f"{len(names)} values ({', '.join(names)})"


def _described(value: Any) -> str:
    if isinstance(value, Foreign):
        return f"an object of type {value.type_name}"
    if isinstance(value, tuple | list):
        return "1 value" if len(value) == 1 else f"{len(value)} values"
    return "one array" if isinstance(value, np.ndarray) else f"a {type(value).__name__}"
