"""What each sort of slip is called. A message says what kind of thing is wrong, never the fix."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from grader.feedback import Cause, Excerpt, Location
from grader.grading.evidence import Evidence
from grader.grading.finding.findings import Mismatch
from grader.suite.data import Case

SORTS = {
    "sign": "A sign is wrong in the marked part.",
    "operator": "The marked part combines its values by the wrong operation.",
    "product": "The marked part takes the wrong kind of product. What shape should it have?",
    "comparison": "The marked condition does not pick out the cases that it should.",
    "axis": "The marked part works along the wrong axis. Which entries belong together?",
    "keepdims": "The marked result has lost or kept an axis, so it lines up wrongly later on.",
    "default": "A default of the marked call is not what the forward pass uses.",
    "transpose": "The axes are the wrong way round in the marked part. Write down each shape.",
    "index": "The marked index does not pick the entries that you mean.",
    "order": "Two things have changed places in the marked part.",
    "bracket": "The marked part does not group as the formula does. What is worked out first?",
    "constant": "The marked number is not the one that the derivation gives.",
    "literal": "The marked number is fixed, where it should depend on the inputs.",
    "size": "The marked count is not the one that belongs here. What exactly is being counted?",
    "value": "The marked value is not the one that belongs here.",
    "function": "The marked call is to the wrong function.",
    "lookup": "The marked entry is not there yet on the first call.",
    "key": "The marked key is not the one under which the value is kept.",
    "jump": "The marked line skips more than it should.",
    "extra": "The marked part does something that does not belong here.",
    "factor": "A factor is missing from the marked part.",
    "power": "The marked part is on the wrong scale: compare its units with what it should be.",
    "sum": "In the marked part, contributions that should add up are still apart.",
    "spread": "The marked part does not have the shape of the value that it is the gradient for.",
    "missing": "Something is left out of the marked part.",
    "overwrites": "Should the marked line replace what is there, or build on it?",
    "in_place": "The marked line shares or changes an array that is still needed as it was.",
    "repeats": "Where an index repeats, the marked line takes effect only once.",
    "copy": "The marked line changes a copy that the first index makes, and not the array.",
    "unused": "The marked line works something out, and then throws it away.",
    "tuple": "The marked line returns a bare value, where a tuple of one is wanted.",
    "direction": "The marked loop runs the wrong way round.",
    "no_return": "The marked line's value never leaves the function.",
    "returned": "The function ends at the marked line, without the result that is asked for.",
    "indent": "The marked line does not run as often as it should.",
    "sequence": "The marked line runs at the wrong moment.",
    "formula": "Everything that goes into the marked part is right, and what comes out is not.",
    "not_finite": "The marked part is the first to give an infinity or a NaN.",
    "integer_division": "The marked part divides with //, which rounds down to a whole number.",
    "xor_for_power": "The marked part uses ^, which in Python is not a power.",
}
WITH_THEIR_OWN_ID = ("integer_division", "xor_for_power")
VERBS = {"+": "plus", "-": "minus", "*": "times", "/": "divided by", "@": "@"}
SHAPES = re.compile(r"((?:\w+(?:, | and ))*\w+): \(([^()]*)\)")  # as in "dy, x: (n, d)"


class Spot(NamedTuple):
    location: Location
    excerpt: Excerpt
    within: str  # the function
    sort: str


def slip(spots: Sequence[Spot]) -> Cause:
    """The first is the one that is marked."""
    sort, text = spots[0].sort, SORTS[spots[0].sort]
    if twins := [spot for spot in spots if spot.location != spots[0].location]:
        text += f" The same slip is on {_lines(twins)}."
    if sort in WITH_THEIR_OWN_ID:
        return Cause(sort, SORTS[sort].replace("The marked part", "A line"), text)
    return Cause("slip", "A small slip that has no name, on a line that was found.", text)


def one_of(spots: Sequence[Spot]) -> Cause:
    """Where a change on any of several lines would do, none is marked."""
    text = f"It is one small slip from right. Look at how {_lines(spots)} work together."
    return replace(slip(spots), text=text)


def no_effect(name: str) -> Cause:
    text = f"{name} has no effect on your result, though it should. Where does it belong?"
    return Cause("no_effect", "An argument has no effect on the result.", text)


def mismatch(
    found: Mismatch, at: Spot, odd_one: Spot | None, evidence: Evidence, case: Case
) -> Cause:
    names = _axis_names(evidence, case)
    left, right = ([int(size) for size in shape[:8]] for shape in found.shapes)
    operation = f"{_shape(left, names)} {VERBS.get(found.operator, 'with')} {_shape(right, names)}"
    if at.sort == "broadcast":
        square = _shape([max(*left, *right)] * 2, names)
        text = f"On {_lines([at])}, {operation} gives {square}: each entry meets every other."
        return Cause("broadcast", "A column and a row are broadcast into a square.", text)
    text = f"On {_lines([at])}, the shapes do not fit: {operation}."
    if odd_one and odd_one.location != at.location:
        text += f" The odd one comes from {_lines([odd_one])}."
    return Cause("shapes_clash", "Two arrays' shapes do not fit.", text)


def _lines(spots: Sequence[Spot]) -> str:
    numbers = [str(line) for line in sorted({spot.location.line for spot in spots})]
    return (
        f"line {numbers[0]}"
        if len(numbers) == 1
        else f"lines {', '.join(numbers[:-1])} and {numbers[-1]}"
    )


def _shape(sizes: Sequence[int], names: dict[int, str]) -> str:
    axes = ", ".join(names.get(size, str(size)) for size in sizes)
    return f"({axes},)" if len(sizes) == 1 else f"({axes})" if sizes else "a single number"


def _axis_names(evidence: Evidence, case: Case) -> dict[int, str]:
    """By size, from the shapes in the stub's docstrings. A size that two axes share has none."""
    tree = ast.parse(evidence.suite.stub)
    nodes = [tree, *(n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.ClassDef))]
    own = evidence.exercise.method or evidence.exercise.function
    nodes.sort(key=lambda node: getattr(node, "name", "") != own)
    tables = [case.inputs, *(value for value in case.inputs.values() if isinstance(value, dict))]
    arrays = {name: value for table in tables for name, value in table.items()}
    names: dict[int, set[str]] = {}
    for node in nodes:
        for listed, axes in SHAPES.findall(ast.get_docstring(node) or ""):
            labels = [label.strip() for label in axes.split(",") if label.strip()]
            for name in re.split(", | and ", listed):
                shape = (
                    np.shape(arrays.pop(name)) if isinstance(arrays.get(name), np.ndarray) else ()
                )
                leading = "batch" if len(shape) == len(labels) else "..."
                for size, label in zip(shape[::-1], labels[::-1], strict=False):
                    names.setdefault(size, set()).add(label.replace("...", leading))
    return {
        size: min(own)
        for size, own in names.items()
        if len(own) == 1 and size > 1 and own != {"..."}
    }
