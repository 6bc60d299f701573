"""One drill's suite. Every gradient is by central differences, so there is no solution to leak."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from grader.drills import LEVELS
from grader.drills.drill import LOSS, Drill
from grader.drills.file import drill_file, forward_source
from grader.drills.inputs import Values, draw_values, evaluate
from grader.drills.outline import PATH_MISSING, outline
from grader.drills.rules import hints_on
from grader.grading.finding.tracing import fingerprint
from grader.kinds.backward import jacobian
from grader.kinds.drill import chained
from grader.suite.data import STANDARD, Case, KnownMistake, Suite, Target
from grader.worker import wire

TOLERANCE = 1e-4
FLOOR = 1e-4  # behind a maximum, a gradient can be exactly 0
# One number shows less than an array does, and may sit where a slope is nearly 0.
CASES_OF_ARRAYS, CASES_OF_SCALARS = 2, 6
Paths = dict[str, dict[str, np.ndarray]]  # by value and reader: that path's part of the gradient


def suite_for(drill: Drill, general: Suite | None = None) -> Suite:
    """`general` is a public or a hidden outline, and by default the public one."""
    general = general or outline()
    count = CASES_OF_ARRAYS if any(drill.shapes.values()) else CASES_OF_SCALARS
    key = general.exercises[0].details["key"]
    exercise = replace(
        general.exercises[0],
        weights=dict.fromkeys(drill.gradients, 1 / len(drill.gradients)),
        hints=[*general.exercises[0].hints, *_hints(drill, drill.gradients[0])],
        hints_for={name: _hints(drill, name) for name in drill.gradients},
        details={},
        cases=[_case(drill, key, number, general.hidden) for number in range(count)],
        mistakes={
            mistake_key(name, dropped): KnownMistake([PATH_MISSING], [name])
            for name in drill.gradients
            for dropped in ways_to_drop(drill, name)
        },
    )
    return replace(
        general,
        title=f"A drill on {LEVELS[drill.level]}",
        stub=drill_file(drill),
        given=f"{general.given}\n\n{forward_source(drill)}\n",
        exercises=[exercise],
        setter="",
    )


def ways_to_drop(drill: Drill, name: str) -> list[tuple[str, ...]]:
    """Some of a value's readers, but not all."""
    readers = [step.name for step in drill.readers(name)]
    return [some for count in range(1, len(readers)) for some in combinations(readers, count)]


def mistake_key(name: str, dropped: tuple[str, ...]) -> str:
    return f"{name} without {' '.join(dropped)}"


def _hints(drill: Drill, name: str) -> list[str]:
    return [f"`{name}` is read in {drill.lines_reading(name)}.", *hints_on(drill.rules_for(name))]


def _case(drill: Drill, key: str, number: int, is_hidden: bool) -> Case:
    values = draw_values(drill, key, number)
    description = "other random inputs" if number else "random inputs"
    case = Case(f"random{number}", description, "ordinary", values, list(values), TOLERANCE, FLOOR)
    case.links = {name: _links(drill, values, name) for name in drill.gradients}
    gradients: Values = {LOSS: np.ones(1)}
    paths: Paths = {}
    targets = case.expected.setdefault(STANDARD, {})
    for name, links in case.links.items():
        paths[name] = {reader: gradients[reader] @ link for reader, link in links.items()}
        gradients[name], allowed = chained(gradients, links, TOLERANCE)
        allowed += TOLERANCE * FLOOR
        shape = values[name].shape
        targets[name] = Target(gradients[name].reshape(shape), allowed)
        for dropped in ways_to_drop(drill, name):
            rest = gradients[name] - sum(paths[name][reader] for reader in dropped)
            case.mistakes[mistake_key(name, dropped)] = {name: Target(rest.reshape(shape), allowed)}
    if not is_hidden:
        case.right_values = _right_values(values, gradients, paths)
    return case


def _links(drill: Drill, values: Values, name: str) -> dict[str, np.ndarray]:
    """The Jacobian of each line that reads a value."""
    readers = drill.readers(name)
    return {s.name: jacobian(lambda: evaluate(s, values), values[name]) for s in readers}  # noqa: B023


def _right_values(values: Values, gradients: Values, paths: Paths) -> bytes:
    """What the search for a line can take as right. It knows no answer's further working."""
    parts = (part for own in paths.values() for part in own.values())
    known = [fingerprint(array) for array in (*values.values(), *gradients.values(), *parts)]
    return wire.encode(dict(fingerprints=np.array(known), values={}, matter=[]))
