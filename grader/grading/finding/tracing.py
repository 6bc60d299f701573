"""Records the value of every expression as code runs, and knows right values when it sees them."""

import ast
import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from grader.grading.finding.listing import Listing, Step
from grader.worker.objects import is_tensor

KEPT_RUNS = 3  # of an expression that runs many times, the first few values are kept
LARGEST = 5000  # entries, in a value that is kept
SAME = 2e-5  # relative; float32 is within it, and a slip that fails its case is not


def as_array(value: Any, copy: bool = True) -> np.ndarray | None:
    """A number, an array or a tensor, unless it is large."""
    if is_tensor(value):
        value = value.detach().numpy()
    if isinstance(value, np.ndarray | np.generic | int | float) and np.size(value) <= LARGEST:
        array = np.array(value) if copy else np.asarray(value)
        return array if array.dtype.kind in "fiub" else None
    return None


class Trace:
    """Keyed by node. A statement's own entry holds the array that it changed in place."""

    def __init__(self) -> None:
        self.keys: list[Any] = []
        self.clear()

    def clear(self) -> None:
        self.values: dict[Any, list[Any]] = {}  # arrays, or None for anything else
        self.counts: dict[Any, int] = defaultdict(int)
        self.scopes: dict[Step, dict[str, Any]] = {}  # in the order in which steps first ran
        self.last_step: Step | None = None
        self.arrays = self.entries = 0  # of all the values seen, and in all those arrays

    @property
    def hooks(self) -> dict[str, Any]:
        return {"__see__": self._see, "__enter_step__": self._enter}

    def _see(self, number: int, value: Any) -> Any:
        key = self.keys[number]
        self.counts[key] += 1
        if isinstance(shape := getattr(value, "shape", None), tuple):
            self.entries += math.prod(shape)
            self.arrays += bool(shape)
        if self.counts[key] <= KEPT_RUNS:
            self.values.setdefault(key, []).append(as_array(value))
        elif isinstance(key, ast.stmt):  # what a loop has built up, at its end
            self.values[key][KEPT_RUNS:] = [as_array(value)]
        return value

    def _enter(self, number: int, scope: dict[str, Any]) -> None:
        self.last_step = step = self.keys[number]
        if step not in self.scopes:
            self.scopes[step] = {n: dict(v) if type(v) is dict else v for n, v in scope.items()}

    def instrumented(self, listing: Listing) -> str:
        return listing.wrapped(wrap for step in listing.steps for wrap in self._wraps(step))

    def _wraps(self, step: Step) -> Iterator[tuple[Any, str, str]]:
        def number(key: Any) -> int:
            self.keys.append(key)
            return len(self.keys) - 1

        called = {node.func for node in step.nodes if isinstance(node, ast.Call)}
        for node in step.nodes:
            if node not in called and _has_value(node):
                yield node, f"__see__({number(node)}, (", "))"
        yield step.value, f"(__enter_step__({number(step)}, locals()) or (", "))"
        if step.changed:
            changed = step.listing.text(step.changed)
            yield step.statement, "", f"; __see__({number(step.statement)}, {changed})"

    @property
    def turns(self) -> int:
        """How often loops ran the average expression, in one call of the answer."""
        counts = [count for count in self.counts.values() if count] or [1]
        calls = self.counts.get(next(iter(self.counts), None)) or 1
        return max(1, round(sum(counts) / len(counts) / calls))

    def first(self, node: Any) -> Any:
        return self.values[node][0] if node in self.values else None

    def fullest(self, node: Any) -> Any:
        """The first value with the most axes: what starts as 0 may be an array from then on."""
        return max(self.values.get(node, [None]), key=lambda value: getattr(value, "ndim", -1))

    def shape(self, node: Any) -> tuple[int, ...]:
        return getattr(self.first(node), "shape", ())

    def is_number(self, node: Any) -> bool:
        return self.first(node) is not None and not self.shape(node)

    def maker(self, step: Step, node: Any) -> Step | None:
        """The latest step before this one that set a variable."""
        ran, name = list(self.scopes), step.listing.text(node)
        earlier = (s for s in reversed(ran[: ran.index(step)]) if s.listing is step.listing)
        return next((s for s in earlier if name in s.sets), None)


def _has_value(node: ast.expr) -> bool:
    if isinstance(node, ast.Tuple):
        return isinstance(node.ctx, ast.Load) and all(map(_has_value, node.elts))
    is_stored = not isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    return not is_stored and not isinstance(node, ast.Slice | ast.Starred | ast.Constant)


def fingerprint(array: np.ndarray) -> list[float]:
    """The count and three sums, which no reshaping or transposing changes."""
    flat = array.astype(float).ravel()
    size = np.abs(flat)
    if not math.isfinite(total := size.sum()):
        return fingerprint(np.nan_to_num(flat, nan=3, posinf=5, neginf=-7).clip(-1e100, 1e100))
    return [max(1, flat.size), total, flat @ flat, flat @ size]


class RightValues:
    """All that the solution and the other right answers work out on one case."""

    def __init__(self, fingerprints: np.ndarray) -> None:
        self.sums = fingerprints[:, 1:]
        self.means = self.sums / fingerprints[:, :1]

    def __contains__(self, array: np.ndarray) -> bool:
        """Also when it is repeated along an axis, or padded with zeros."""
        count, *sums = fingerprint(array)
        allowed = SAME * np.array([sums[0], sums[1], sums[1]]) + 1e-300
        return bool(
            (np.abs(self.sums - sums) <= allowed).all(axis=1).any()
            or (np.abs(self.means * count - sums) <= allowed).all(axis=1).any()
        )
