"""Calls an answer, directly or through a harness.

A harness takes the student's function and a case's inputs, and runs inside the worker. So it
only collects values: it never sees an expected one and never judges.
"""

import dis
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib import import_module
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

import numpy as np

from grader.worker.messages import Call
from grader.worker.modules import COURSE_CODE

Answer = Callable[..., Any]


class WrongForm(Exception):
    """The answer returned something that the harness cannot go on with."""


def is_objection(error: Exception) -> bool:
    """Whether our code raised this for the student. One from Python or NumPy would mislead."""
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if last is None or not isinstance(error, ValueError):
        return False
    package = last.tb_frame.f_globals.get("__name__", "").partition(".")[0]
    is_raise = dis.opname[last.tb_frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    return is_raise and package in (COURSE_CODE, "grader")


def array_like(value: Any, like: np.ndarray, name: str) -> np.ndarray:
    """A returned value as an array of the same shape as `like`."""
    array = np.asarray(value)
    if array.dtype.kind not in "fiu":
        raise WrongForm(f"{name} should be an array of numbers, but is {type(value).__name__}")
    if array.shape != like.shape and (like.ndim != 1 or array.shape != (1, like.size)):
        raise WrongForm(f"{name} has shape {array.shape}, but should have shape {like.shape}")
    return array.reshape(like.shape)


@cache
def named(path: str) -> Any:
    """What a text such as "package.module:Class.method" names."""
    module, _, rest = path.partition(":")
    return attrgetter(rest)(import_module(module))


def with_partners(support: Any, names: Sequence[str], scope: Mapping[str, Any]) -> Any:
    """The support code, and under `partners` these functions from the answer's own module."""
    if not names:
        return support
    partners = SimpleNamespace(**{name: scope.get(name) or _undefined(name) for name in names})
    return SimpleNamespace(**vars(support), partners=partners)


def _undefined(name: str) -> Answer:
    def complain(*arguments: Any) -> None:
        raise NameError(f"name {name!r} is not defined")

    return complain


def run_case(answer: Answer, support: Any, call: Call) -> Any:
    """Run one case. `support` holds the spec's own harnesses and the functions that they use."""
    if call.harness is None:
        return answer(*call.inputs.values())
    harness = named(call.harness) if ":" in call.harness else getattr(support, call.harness)
    return harness(answer, *(attrgetter(name)(support) for name in call.helpers), **call.inputs)
