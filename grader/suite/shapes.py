"""Cases made from shapes, such as dict(x="n d", W="d 4*h", y="n < h", stride=[1, 2])."""

import ast
import copy
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from grader.errors import GraderError
from grader.suite.inputs import CaseMaker, Inputs, Rng, arrays_in, sizes

NAME = re.compile(r"[^\W\d][\w']*")
ARITHMETIC = (ast.Constant, ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.FloorDiv, ast.Pow)
LARGE_ENTRIES, MOST_ENTRIES = 20_000, 500_000  # what a large case aims at, and may not pass
# Central differences call the forward pass twice for each entry, so other cases must stay small.
SMALL_ENTRIES = 600
TRIES, COMPARED = 600, 12  # of sizes: those that are drawn, and of the fitting ones, those compared
Sizes = dict[str, int]


@dataclass
class Shape:
    axes: list[str]
    bound: str  # if there is one, the entries are whole numbers from 0 up to it

    @classmethod
    def read(cls, name: str, text: str) -> "Shape":
        tight = re.sub(r"\s*([-+*/<])\s*", r"\1", text.replace(",", " "))
        axes, _, bound = re.sub(r"(?<=\()\s+|\s+(?=\))", "", tight).partition("<")
        shape = cls(axes.split(), bound.strip())
        if not all(map(_is_arithmetic, shape.formulas)):
            raise GraderError(
                f"the shape {name}={text!r} cannot be read. Write its axes with spaces between, in "
                'names, whole numbers, brackets, +, -, * and //, as in "n 4*h".'
            )
        return shape

    @property
    def formulas(self) -> list[str]:
        return [*self.axes, self.bound] if self.bound else self.axes

    def at(self, known: Sizes) -> list[int]:
        return [_value(axis, known) for axis in self.axes]


def _is_arithmetic(formula: str) -> bool:
    try:
        tree = ast.parse(NAME.sub("1", formula), mode="eval").body
    except SyntaxError:
        return False
    return "." not in formula and all(isinstance(node, ARITHMETIC) for node in ast.walk(tree))


def _value(formula: str, known: Sizes) -> int:
    if formula in known:
        return known[formula]
    # The names are replaced first, since one such as `in` is not Python.
    return int(eval(NAME.sub(lambda name: str(known[name[0]]), formula), {}))


@dataclass
class Recipe:
    """What sets one case apart from the others."""

    name: str
    description: str
    settings: Inputs
    ones: Sizes = field(default_factory=dict)  # the sizes that are 1
    scale: float = 1.0  # of the first array
    is_large: bool = False


class ShapedCases:
    """A text is an array's shape, a list holds a setting's values, and all else is a setting.

    `solve` calls the solution on some inputs. Sizes that it cannot take are drawn again.
    """

    def __init__(self, shapes: Mapping[str, Any], solve: Callable[[Inputs], Any]) -> None:
        self.solve, self.order = solve, list(shapes)
        self.arrays = {n: Shape.read(n, s) for n, s in shapes.items() if isinstance(s, str)}
        self.floats = [name for name, shape in self.arrays.items() if not shape.bound]
        self.choices = {
            name: value if isinstance(value, list) and value else [value]
            for name, value in shapes.items()
            if name not in self.arrays
        }
        formulas = (formula for shape in self.arrays.values() for formula in shape.formulas)
        names = dict.fromkeys(name for formula in formulas for name in NAME.findall(formula))
        self.dimensions = [name for name in names if name not in _whole(self._settings(0))]
        self.rank = max([1, *(len(shape.axes) for shape in self.arrays.values())])

    def _settings(self, turn: int) -> Inputs:
        """The lists are gone through side by side, and a short one starts again."""
        return {name: values[turn % len(values)] for name, values in self.choices.items()}

    def describes(self, inputs: Inputs) -> bool:
        """Whether the arrays have these shapes, as far as their plain names tell."""
        known, pairs = _whole(inputs), list[tuple[str, int]]()
        for name, shape in self.arrays.items():
            pairs += zip(shape.axes, np.shape(inputs.get(name, 0)), strict=False)
        known = {axis: size for axis, size in pairs if axis in self.dimensions} | known
        told = ((axis, size) for axis, size in pairs if {*NAME.findall(axis)} <= {*known})
        return all(_value(axis, known) == size for axis, size in told)

    def ordinary(self) -> list[CaseMaker]:
        turns = max([2, *map(len, self.choices.values())])
        titles = [("random", "random inputs"), ("other_sizes", "inputs of other sizes")]
        titles += [(f"settings_{turn + 1}", "random inputs") for turn in range(2, turns)]
        makers = []
        for turn, (name, description) in enumerate(titles):
            settings = self._settings(turn)
            varied = [f"{n} = {v!r}" for n, v in settings.items() if len(self.choices[n]) > 1]
            if varied:
                description += f" with {', '.join(varied)}"
            makers.append(self._maker(Recipe(name, description, settings)))
        return makers

    def hard(self) -> list[CaseMaker]:
        settings = self._settings(0)
        recipes = [
            Recipe(f"{name}_is_one", f"inputs with {name} = 1", settings, ones={name: 1})
            for name in self.dimensions
        ]
        for name in self.floats[:1]:
            recipes.append(Recipe("small_values", f"small values in {name}", settings, scale=0.05))
            recipes.append(Recipe("big_values", f"big values in {name}", settings, scale=4.0))
        # An image of height 1 may be too small for its filter, say.
        return [self._maker(r) for r in recipes if not r.ones or self._is_possible(r)]

    def large(self) -> CaseMaker | None:
        recipe = Recipe("large", "large inputs", self._settings(0), is_large=True)
        return self._maker(recipe) if self.dimensions else None

    def _is_possible(self, recipe: Recipe) -> bool:
        """On several generators, since the public and the hidden suite have the same cases."""
        try:
            for seed in range(3):
                next(self._fitting(recipe, np.random.default_rng(seed), TRIES // 4))
        except GraderError:
            return False
        return True

    def _maker(self, recipe: Recipe) -> CaseMaker:
        def make(rng: Rng) -> Inputs:
            """An output's axis of size 1 would hide mistakes, such as a stride that is ignored."""
            found = []
            for inputs, outputs in islice(self._fitting(recipe, rng, TRIES), COMPARED):
                ones = sum(array.shape.count(1) for array in outputs)
                if not ones or recipe.ones or recipe.is_large:
                    return inputs
                found.append((ones, inputs))
            return min(found, key=lambda pair: pair[0])[1]

        make.__name__, make.__doc__ = recipe.name, recipe.description
        return make

    def _fitting(self, recipe: Recipe, rng: Rng, tries: int) -> Iterator[tuple[Inputs, list[Any]]]:
        """Inputs that the solution takes, each with the arrays that it returns."""
        problem: str | None = "an axis is always empty"
        for known in self._sizes(recipe, rng, tries):
            inputs = self._inputs(recipe, known, rng)
            try:
                with np.errstate(all="ignore"):
                    outputs = list(arrays_in(self.solve(copy.deepcopy(inputs))))
            except Exception as error:
                problem = problem and f"the solution raises {type(error).__name__}: {error}"
                continue
            if all(0 < array.size <= MOST_ENTRIES for array in outputs):
                problem = None
                yield inputs, outputs
            else:
                problem = problem and "the solution returns an empty array, or a huge one"
        if problem:
            arrays, settings = (", ".join(names) or "none" for names in (self.arrays, self.choices))
            raise GraderError(
                f"no sizes fit its shapes, for {recipe.description}: {problem.rstrip('.')}. "
                f'Arrays: {arrays}. Settings: {settings}. A shape is text, as in "3 4", and a '
                'setting that is text goes in a list, as in ["train"].'
            )

    def _sizes(self, recipe: Recipe, rng: Rng, tries: int) -> Iterator[Sizes]:
        """The best come first. Later ones are bigger, or are less unlike one another."""
        count, fixed = len(self.dimensions), _whole(recipe.settings) | recipe.ones
        is_simple = count <= 4 and self.rank <= 3
        if recipe.is_large and is_simple:
            side = round(LARGE_ENTRIES ** (1 / self.rank))
            big = {name: side + index for index, name in enumerate(self.dimensions)} | fixed
            if 0 < self._entries(big) <= MOST_ENTRIES:
                yield big
        for attempt in range(tries):
            room = 2 ** (8 * attempt / TRIES)
            if is_simple and attempt < COMPARED:
                drawn, most = sizes(rng, count), 4 * SMALL_ENTRIES
            else:
                drawn = rng.integers(2, self.rank + 3 + 2 * room**0.5, count).tolist()
                most = round(room * SMALL_ENTRIES)
            known = dict(zip(self.dimensions, drawn, strict=True)) | fixed
            if 0 < self._entries(known) <= most and self._axes_differ(known):
                yield self._lengthened(known) if recipe.is_large else known

    def _entries(self, known: Sizes) -> int:
        """In all the arrays, or 0 if an axis is empty."""
        try:
            shapes = [shape.at(known) for shape in self.arrays.values()]
        except ZeroDivisionError:
            return 0
        is_valid = all(size > 0 for shape in shapes for size in shape)
        return max(1, sum(map(math.prod, shapes))) if is_valid else 0

    def _axes_differ(self, known: Sizes) -> bool:
        named = ({*shape.axes} & {*self.dimensions} for shape in self.arrays.values())
        return all(len({known[name] for name in names}) == len(names) for names in named)

    def _lengthened(self, known: Sizes) -> Sizes:
        """Along the first dimension, which is usually the batch and so fits any others."""
        first = self.dimensions[0]
        while self._entries(known) < LARGE_ENTRIES // 2 and known[first] < LARGE_ENTRIES:
            known = known | {first: 2 * known[first]}
        return known

    def _inputs(self, recipe: Recipe, known: Sizes, rng: Rng) -> Inputs:
        inputs = copy.deepcopy(recipe.settings)
        for name, shape in self.arrays.items():
            size = shape.at(known)
            if shape.bound:
                inputs[name] = rng.integers(max(1, _value(shape.bound, known)), size=size)
            elif name == self.floats[0]:
                inputs[name] = recipe.scale * rng.normal(size=size)
            elif recipe.is_large and len(size) > 1:  # like weights, so that products stay near 1
                inputs[name] = rng.normal(size=size) / math.sqrt(min(size))
            else:
                inputs[name] = rng.normal(size=size)
        return {name: inputs[name] for name in self.order}


def _whole(settings: Inputs) -> Sizes:
    """The settings that a shape may name, in a dict of settings too."""
    tables = [*(value for value in settings.values() if isinstance(value, dict)), settings]
    return {name: value for table in tables for name, value in table.items() if type(value) is int}
