"""How an author's slip is put into words."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

import numpy as np

from grader.worker.wire import Foreign


class SpecProblem(Exception):
    """Its text follows the spec's path and the name of the exercise."""


def listed(names: Iterable[str]) -> str:
    return ", ".join(names) or "none"


def nearest(typed: str, names: Iterable[str]) -> str:
    """A sentence that offers what may have been meant."""
    names = list(names)
    found = [name for name in names if name.endswith(f".{typed}")]
    found = found or get_close_matches(typed, names, n=1)
    return f"Did you mean {found[0]}?" if found else f"Choose from: {listed(names)}."


def described(value: Any) -> str:
    if value is None or isinstance(value, str | bool | int | float):
        return repr(value)
    if isinstance(value, np.ndarray):
        return f"an array of shape {value.shape}"
    if isinstance(value, Foreign):
        return f"an object of type {value.type_name}"
    if callable(value):
        return f"the function {getattr(value, '__name__', value)}"
    return f"a {type(value).__name__}"
