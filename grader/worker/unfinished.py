"""The steps that a stepwise answer had worked out when it raised."""

import traceback
from collections.abc import Iterator
from typing import Any

import numpy as np

from grader.worker.frames import STUDENT_CODE
from grader.worker.messages import Call

SPELLINGS = ("d{}", "d_{}", "grad_{}", "{}_grad", "g_{}", "g{}", "dL_d{}", "dloss_d{}")


def finished_steps(error: BaseException, call: Call) -> dict[str, np.ndarray]:
    """From a dict that is filled along the way, or else from variables such as `dlogits`."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    scopes = [dict(f.f_locals) for f in frames if f.f_code.co_filename.startswith(STUDENT_CODE)]
    given = [call.inputs, *(value for value in call.inputs.values() if isinstance(value, dict))]
    tables = [value for scope in scopes for value in scope.values() if isinstance(value, dict)]
    # The forward pass's values go by the same names as their gradients.
    tables = [table for table in tables if not _holds_inputs(table, given)]
    found = {step: next(_candidates(step, tables, scopes), None) for step in call.steps}
    return {step: array for step, array in found.items() if array is not None}


def _holds_inputs(table: dict[Any, Any], given: list[dict[str, Any]]) -> bool:
    pairs = ((_array(table.get(k)), _array(value)) for each in given for k, value in each.items())
    return any(
        a is not None and b is not None and a.any() and np.array_equal(a, b) for a, b in pairs
    )


def _candidates(
    step: str, tables: list[dict[Any, Any]], scopes: list[dict[str, Any]]
) -> Iterator[np.ndarray]:
    names = [spelling.format(step) for spelling in SPELLINGS]
    values = [table.get(step) for table in tables]
    values += [place.get(name) for place in (*scopes, *tables) for name in names]
    arrays = [array for array in map(_array, values) if array is not None]
    # A dict may have been filled with zeros beforehand.
    return iter(sorted(arrays, key=lambda array: not array.any()))


def _array(value: Any) -> np.ndarray | None:
    if type(value).__module__ == "torch" and hasattr(value, "detach"):
        value = value.detach().numpy()
    is_numeric = isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "fiu"
    return np.asarray(value) if is_numeric or type(value) in (int, float) else None
