"""An edit of a student's code, and what is known of the step that it is made in."""

import ast
import math
import os
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from grader.grading.finding.listing import Splice, Step
from grader.grading.finding.tracing import Trace, as_array
from grader.worker.objects import fields

SYMBOLS = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.MatMult: "@", ast.Pow: "**",
    ast.FloorDiv: "//", ast.BitXor: "^", ast.Mod: "%", ast.BitAnd: "&", ast.BitOr: "|",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
}  # fmt: skip
REDUCTIONS = (
    "sum",
    "mean",
    "max",
    "min",
    "amax",
    "amin",
    "var",
    "std",
    "norm",
    "prod",
    "logsumexp",
)
MOST_VARIABLES, MOST_SIZES = 12, 8  # tried in one place
LARGE_COUNT = 100
NAME = re.compile(r"[A-Za-z_]\w*")
Change = tuple[str, str]  # the sort of slip, and a node's new text


@dataclass(eq=False)
class Edit:
    step: Step
    node: Any  # what is underlined
    sort: str
    splices: tuple[Splice, ...]
    adds: bool = False  # it puts in what was never written, which could often go elsewhere too
    new: str = ""  # the node's text after it, if it is an expression's

    @cached_property
    def twins(self) -> tuple[str, ...]:
        """Edits that share one of these are also tried all together.

        They change the same text alike, or other text in the same way: mh and vh to m and v.
        """
        if not (new := self.new):
            return ()
        old, parents = self.step.listing.text(self.node), self.step.listing.parents
        if shared := len(os.path.commonprefix([old, new])):
            alike = old[shared:], new[shared:]
        elif self.sort == "axis":  # in calls of one form, such as those that keep the axis
            parent = parents[self.node]
            call = parents[parent] if isinstance(parent, ast.keyword) else parent
            alike = f"{old} {len(getattr(call, 'keywords', ()))}", new
        else:
            alike = NAME.sub("_", old), NAME.sub("_", new)
        exact = f"{self.sort} {old} {new}"
        return (exact,) if alike == ("_", "_") else (exact, f"{self.sort} like {alike}")


class Editor:
    """What the trace saw in one step rules most edits out."""

    def __init__(self, step: Step, trace: Trace, functions: list[str]) -> None:
        self.step, self.trace, self.functions = step, trace, functions
        self.text, self.parents = step.listing.text, step.listing.parents
        self.scope, self.keys = trace.scopes.get(step, {}), step.listing.keys

    def edit(self, node: Any, sort: str, new: str, adds: bool = False) -> Edit:
        splice = (*self.step.listing.span(node), f"({new})")
        return Edit(self.step, node, sort, (splice,), adds, new)

    def bracketed(self, node: Any) -> str:
        return f"({self.text(node)})"

    @cached_property
    def variables(self) -> dict[str, np.ndarray]:
        """The numbers and arrays at hand, by how they are written; the latest first."""
        found: dict[str, Any] = {}
        for name, value in self.scope.items():
            entries = value.items() if type(value) is dict else ()
            parts = {f"{name}[{key!r}]": entry for key, entry in entries}
            parts |= {f"{name}.{key}": field for key, field in fields(value).items()}
            found |= parts or {name: value}
        arrays = ((name, as_array(value, copy=False)) for name, value in reversed(found.items()))
        return {name: array for name, array in arrays if array is not None}

    @cached_property
    def numbers(self) -> dict[str, float]:
        sizes = [array.size for array in self.variables.values() if array.ndim]
        # Tried as an axis, a count that is far beyond the data would make huge arrays.
        most = max([*sizes, LARGE_COUNT]) if sizes else math.inf
        named = (
            name
            for name, value in self.variables.items()
            if not value.ndim
            and (value.dtype.kind == "f" or (value.dtype != bool and value <= most))
        )
        return {name: self.variables[name].item() for name in list(named)[:MOST_VARIABLES]}

    @cached_property
    def scalars(self) -> list[str]:
        """The numbers, and then the sizes of axes and masks."""
        sizes: dict[Any, str] = {}
        for name, array in reversed(self.variables.items()):
            for axis, size in enumerate(array.shape):
                end = -1 if axis and axis == array.ndim - 1 else axis
                sizes.setdefault((end, size), f"{name}.shape[{end}]")
            if array.dtype == bool and array.ndim == 1:
                sizes[name] = f"{name}.sum()"
        sizes |= {name: f"len({name})" for name, value in self.scope.items() if type(value) is list}
        return [*self.numbers, *list(sizes.values())[:MOST_SIZES]]

    def is_term(self, node: ast.expr) -> bool:
        """The step's value, one of its results, a summand, or a branch."""
        parent = self.parents[node]
        is_summand = isinstance(parent, ast.BinOp) and isinstance(parent.op, ast.Add | ast.Sub)
        is_branch = isinstance(parent, ast.IfExp) and node is not parent.test
        return is_summand or is_branch or node is self.step.value or node in self.step.results
