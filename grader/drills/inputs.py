"""The inputs of a drill's cases, and its forward pass on them."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from grader.drills.draws import Draws
from grader.drills.drill import Drill, Step

Values = dict[str, np.ndarray]
SIZES = (3, 4, 5, 6)  # no two axes get the same one, so that a wrong axis cannot pass unnoticed
MARGIN = 1 / 32  # from a kink


def draw_values(drill: Drill, key: str, number: int) -> Values:
    """Every value of the forward pass, for one case. `key` is what sets a hidden suite apart.

    Only exact numbers are compared, so every platform accepts the same draw.
    """
    draws = Draws("inputs", key, number, drill.level, drill.seed)
    # The same order for all cases, turned by one place each time: every size then changes.
    order = Draws("sizes", key, drill.level, drill.seed).shuffled(SIZES)
    sizes = {axis: order[(n + number) % len(SIZES)] for n, axis in enumerate("ndhm")} | {"1": 1}
    kinks = [name for step in drill.steps for name, rules in step.reads.items() if "kink" in rules]
    while True:
        values = {
            name: _array(draws, [sizes[axis] for axis in drill.shapes[name]], name[0].isupper())
            for name in drill.inputs
        }
        for step in drill.steps:
            values[step.name] = np.array(evaluate(step, values))
        if all(_suits_a_kink(values[name], number) for name in kinks):
            return values


def _array(draws: Draws, shape: list[int], is_weight_matrix: bool) -> np.ndarray:
    """Of either sign, from 0.375 to 1.375 in steps of 1/256. A weight matrix has half of that."""
    numbers = (divmod(draws.below(512), 2) for _ in range(math.prod(shape)))
    entries = [-(96 + size) if is_negative else 96 + size for size, is_negative in numbers]
    return np.array(np.reshape(entries, shape) / (512 if is_weight_matrix else 256))


def _suits_a_kink(value: np.ndarray, number: int) -> bool:
    """Clear of it, and on both of its sides: within an array, or else case by case."""
    if np.abs(value).min() < MARGIN:
        return False
    return bool(value.min() < 0 < value.max() if value.ndim else (value > 0) == (number % 2 == 0))


def evaluate(step: Step, values: Values) -> Any:
    return eval(_compiled(step.code), {"np": np}, values)


@lru_cache(maxsize=256)
def _compiled(code: str) -> Any:
    return compile(code, "<drill>", "eval")
