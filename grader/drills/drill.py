"""A drill as data, and the sheet on which a level's recipe writes one."""

import re
from collections.abc import Sequence
from functools import cached_property

from grader.drills.draws import Draws
from grader.records import dataclass

Shape = tuple[str, ...]  # the names of its axes, where "1" is an axis of size 1
LOSS = "loss"
CHOICE = re.compile(r"<([^<>]*)>")  # <2|3> is one of the two
OPERAND = re.compile(r"\{([abc]):([\w ]+)\}")  # {a:tanh} is the first operand, under that rule


@dataclass(frozen=True)
class Step:
    """One line of the forward pass."""

    name: str
    code: str
    reads: dict[str, tuple[str, ...]]  # each value, with the rules on the way back to it

    def __str__(self) -> str:
        return f"{self.name} = {self.code}"


@dataclass(frozen=True)
class Drill:
    level: int
    seed: str
    inputs: tuple[str, ...]
    steps: tuple[Step, ...]
    shapes: dict[str, Shape]  # of every value, in the order in which they first appear

    def __str__(self) -> str:
        return f"level {self.level}, seed {self.seed}"

    @property
    def gradients(self) -> list[str]:
        """In an order in which they can be worked out."""
        return [name for name in reversed(self.shapes) if name != LOSS]

    def readers(self, name: str) -> list[Step]:
        return [step for step in self.steps if name in step.reads]

    def lines_reading(self, name: str) -> str:
        return " and in ".join(f"`{step}`" for step in self.readers(name))

    def rules_for(self, name: str) -> list[str]:
        """What it takes to work out one gradient from those of its readers."""
        readers = self.readers(name)
        rules = [rule for step in readers for rule in step.reads[name]]
        return ["paths", *rules] if len(readers) > 1 else rules

    @cached_property
    def rules(self) -> list[str]:
        """With a rule as many times as it is needed."""
        return [rule for name in self.gradients for rule in self.rules_for(name)]


class Sheet:
    def __init__(self, level: int, seed: str) -> None:
        self.level, self.seed, self.draws = level, seed, Draws("drill", level, seed)
        self.inputs: list[str] = []
        self.steps: list[Step] = []
        self.shapes: dict[str, Shape] = {}

    def input(self, name: str, shape: Shape = ()) -> str:
        self.inputs.append(name)
        self.shapes[name] = shape
        return name

    def step(
        self, name: str, forms: str | Sequence[str], *operands: str, shape: Shape | None = None
    ) -> str:
        """Add a line in one of the forms. Without a `shape`, it works entry by entry."""
        form = forms if isinstance(forms, str) else self.draws.pick(forms)
        form = CHOICE.sub(lambda found: self.draws.pick(found[1].split("|")), form)
        named = dict(zip("abc", operands, strict=False))
        reads = {named[letter]: tuple(rules.split()) for letter, rules in OPERAND.findall(form)}
        if shape is None:
            shape = _broadcast([self.shapes[value] for value in reads])
            for value in (value for value in reads if self.shapes[value] != shape):
                reads[value] = (*reads[value], "broadcast")
        self.steps.append(Step(name, OPERAND.sub(r"{\1}", form).format(**named), reads))
        self.shapes[name] = shape
        return name

    def drill(self) -> Drill:
        return Drill(self.level, self.seed, tuple(self.inputs), tuple(self.steps), self.shapes)


def _broadcast(shapes: list[Shape]) -> Shape:
    rank = max(map(len, shapes))
    padded = [("1",) * (rank - len(shape)) + shape for shape in shapes]
    return tuple(max(axes, key=lambda axis: axis != "1") for axes in zip(*padded, strict=True))
