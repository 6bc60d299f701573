"""A function whose outputs are compared by value. Every other kind overrides parts of this one."""

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from grader.errors import GraderError
from grader.records import dataclass
from grader.suite.data import Case, Exercise, Role, Target
from grader.suite.inputs import Array, CaseMaker, Inputs, Rng, rounded, usual_floor
from grader.worker.harnesses import named

Solver = Callable[[Inputs], Any]  # calls a function of the solution on a case's inputs
Reshaper = Callable[[Any, Rng], Any]
# The terms whose sum is being differentiated, as a function of one array.
Summands = Callable[[Array], Array]
# By the name of an output or a case, or a tuple of names: the hints for when that is what fails.
Hints = Mapping[str | tuple[str, ...], Sequence[str]]


@dataclass
class Term:
    """One of the summands of an output, held in a local variable of the solution."""

    variable: str
    meaning: str
    missing: str | None = None  # the id of the mistake that leaves it out


@dataclass
class Function:
    """A function of the solution, whose outputs are compared by value."""

    name: str
    _: KW_ONLY
    points: float = 1.0
    returns: Sequence[str] | Mapping[str, float] = ("result",)  # with their shares of the points
    cases: Sequence[CaseMaker] = ()  # an output earns nothing unless it is right on all of these
    hard: Sequence[CaseMaker] = ()
    large: CaseMaker | None = None  # too large for numerical differentiation
    shapes: Mapping[str, Any] | None = None  # such as dict(x="n d", stride=2), to make cases from
    # Each takes inputs and outputs by name, and returns two things that should be equal.
    invariants: Sequence[Callable[..., Any]] = ()
    terms: Mapping[str, Sequence[Term]] = field(default_factory=dict)  # by output
    hints: Sequence[str] = ()
    hints_for: Hints = field(default_factory=dict)
    tolerance: float = 1e-4
    keyed: bool = False  # the outputs come as a dict
    derive: Callable[..., Inputs] | None = None  # inputs that follow from others, such as a cache
    harness: Callable[..., Any] | None = None  # calls the answer, inside the worker
    measure: Callable[..., Mapping[str, Any]] | None = None  # turns what came back into outputs
    legend: str = ""  # how to read outputs that a harness or a measure has rearranged
    forbids: Sequence[str] = ()  # dotted names of ready-made routines
    numerical: bool = False  # numerical differentiation is the task

    # Set by `meet`. `drive` gets these other functions of the student's, and then this as `_plan`.
    partners: list[str] = field(default_factory=list, init=False)
    plan: dict[str, Any] = field(default_factory=dict, init=False)
    has_its_shapes: Callable[[Inputs], bool] | None = field(default=None, init=False)

    # How the kind is driven and measured. Its `drive` runs in the worker, and only collects values.
    drive: ClassVar[Callable[..., Any] | None] = None
    outputs_of: ClassVar[Callable[..., Any] | None] = None  # (returned, case, exercise, suite)
    noise: ClassVar[float] = 1e-4  # how far two exact answers can differ, in tolerances
    is_statistical: ClassVar[bool] = False  # the tolerance is a confidence bound
    is_entrywise: ClassVar[bool] = True  # a student can tell what each entry of an output is
    has_rows: ClassVar[bool] = True  # and an output's first axis is not time
    has_steps: ClassVar[bool] = False  # its outputs build on one another
    key_output: ClassVar[str | None] = None  # the others earn nothing where this one is wrong
    is_run: ClassVar[bool] = False  # a long run, which is all or nothing
    public_details: ClassVar[Sequence[str]] = ()  # the details that a hidden suite does without
    how_to_read: ClassVar[str] = ""  # the legend for outputs that `drive` has made
    if_too_slow: ClassVar[str] = "Look for a loop that never ends, or a wait."

    @property
    def weights(self) -> dict[str, float]:
        named = [self.returns] if isinstance(self.returns, str) else self.returns
        shares = dict(named) if isinstance(named, Mapping) else dict.fromkeys(named, 1.0)
        return {name: share / sum(shares.values()) for name, share in shares.items()}

    # Building a suite, with the spec at hand.

    @property
    def answered_by(self) -> str:
        """The function that students write."""
        return self.name

    def meet(self, solve: Solver | None, parameters: list[str]) -> None:
        """Work out what the spec leaves to be read from the solution. This comes first of all.

        `solve` is None if the solution is no plain function, but needs a harness or an instance.
        """
        self.add_shaped_cases(lambda inputs: solve and self.without_cache(solve(inputs)))

    def add_shaped_cases(self, outputs: Solver) -> list[str]:
        """With sizes for which there are outputs. Returns the names of the arrays of floats."""
        if not self.shapes:
            return []
        from grader.suite.shapes import ShapedCases  # only a builder needs it

        shaped = ShapedCases(self.shapes, lambda inputs: outputs(self.with_derived(inputs)))
        self.cases, self.hard = [*shaped.ordinary(), *self.cases], [*shaped.hard(), *self.hard]
        self.large = self.large or shaped.large()
        self.has_its_shapes = shaped.describes
        return shaped.floats

    def with_derived(self, inputs: Inputs) -> Inputs:
        return inputs | call_with(self.derive, inputs) if self.derive else inputs

    def sample(self) -> Inputs:
        """Some inputs of the first case."""
        return self.with_derived(self.cases[0](np.random.default_rng(0)))

    @property
    def is_driven(self) -> bool:
        return self.drive is not None

    def shipped(self) -> tuple[list[Any], list[Any]]:
        """The spec's functions that `drive` is handed, and others that the trusted side needs."""
        return [], []

    def details(self, read: Callable[[Path], str]) -> dict[str, Any]:
        """Plain values that the suite keeps for this kind."""
        return {}

    def arguments(self, parameters: list[str]) -> list[str]:
        """The inputs that go to the worker, given the answer's parameters."""
        return parameters

    def draw_cases(
        self,
        exercise: Exercise,
        parameters: list[str],
        generator: Callable[..., Rng],
        reshape: Reshaper | None,
    ) -> Iterator[Case]:
        """`reshape` may alter the inputs before anything is derived from them."""
        roles: list[tuple[Role, Any]] = [("ordinary", maker) for maker in self.cases]
        roles += [("hard", maker) for maker in self.hard]
        roles += [("large", self.large)] if self.large else []
        wanted = parameters_of(self.harness)[1:] if self.harness else self.arguments(parameters)
        for number, (role, maker) in enumerate(roles):
            rng = generator(str(number))
            inputs = rounded(reshape(maker(rng), rng) if reshape else maker(rng))
            floor = getattr(maker, "floor", None) or usual_floor(inputs)
            inputs = self.completed(self.with_derived(inputs), rng, wanted)
            yield Case(
                name=maker.__name__,
                description=sentence(maker),
                role=role,
                inputs=inputs,
                arguments=[name for name in wanted if name in inputs],
                tolerance=getattr(maker, "tolerance", None) or self.tolerance,
                floor=floor,
                memory=getattr(maker, "memory", None),
                weight=getattr(maker, "weight", None),
            )

    def completed(self, inputs: Inputs, rng: Rng, wanted: Sequence[str]) -> Inputs:
        """With any of the wanted inputs that this kind draws for itself."""
        if any(isinstance(inputs.get(name), np.random.Generator) for name in wanted):
            raise GraderError(
                f"{self.name} takes a generator, so right answers differ in their values. Make it "
                "a RandomForward or a RandomBackward, and call the generator rng."
            )
        return inputs

    def refitted(self, inputs: Inputs) -> Inputs:
        """After some axes have been cut, with what this kind drew made to fit again."""
        return inputs

    def calibrate(self, case: Case, solve: Callable[[Case], Any]) -> None:
        """Learn from the solution whatever it takes to measure an answer on this case."""

    def length(self, case: Case) -> int:
        """How many steps a case takes. A long case's time allowance is in proportion."""
        return 1

    def reference(self, case: Case, outputs: Mapping[str, Any]) -> Mapping[str, Any]:
        """What to expect, given the solution's outputs."""
        return outputs

    def target(self, case: Case, name: str, value: Array) -> Target:
        return case.target(value)

    def differentiate(self, exercise: Exercise) -> dict[str, Array]:
        """The first case's outputs by central differences, if they are gradients."""
        return {}

    def objective(self, inputs: Inputs, output: str) -> tuple[Array, Summands] | None:
        """The array that an output is the gradient for, and what is being differentiated."""
        return None

    # Marking and describing, with only the suite at hand.

    @staticmethod
    def shortened(case: Case) -> Case:
        """The start of a case that calls the answer many times."""
        return case

    @staticmethod
    def without_cache(returned: Any) -> Any:
        """Of what an answer returns, the part that is marked."""
        return returned

    @staticmethod
    def follows(case: Case, values: Mapping[str, Array], name: str) -> bool | None:
        """Whether a wrong output follows rightly from the others. None: this case cannot tell."""
        return False

    @staticmethod
    def shown_as(name: str) -> str:
        """An output's name, as the student knows it."""
        return name

    @staticmethod
    def describe(case: Case, values: Mapping[str, Array], name: str, target: Target) -> str:
        """How an output is wrong on a public case."""
        index = worst_entry(np.abs(values[name] - target.value) / target.allowed)
        return should_be(case, f"{name}{list(index) or ''} is", values[name], target, index)

    @staticmethod
    def needs_no_clue(wrong: set[str]) -> bool:
        """Whether the description of these wrong outputs says all there is to say."""
        return False


def kind_of(exercise: Exercise) -> type[Function]:
    return named(exercise.kind)


def worst_entry(errors: Array) -> tuple[int, ...]:
    return tuple(int(i) for i in np.unravel_index(np.argmax(errors), errors.shape))


def should_be(case: Case, entry: str, found: Array, target: Target, index: tuple[int, ...]) -> str:
    expected = target.value[index]
    return f"For {case.description}, {entry} {found[index]:.5g}, and should be {expected:.5g}."


def sentence(function: Callable[..., Any]) -> str:
    """What the student reads about a case or an invariant: its docstring's first paragraph."""
    text = inspect.getdoc(function) or function.__name__.replace("_", " ")
    return " ".join(text.split("\n\n")[0].split())


def parameters_of(function: Callable[..., Any]) -> list[str]:
    return list(inspect.signature(function).parameters)


def call_with(function: Callable[..., Any], inputs: Mapping[str, Any]) -> Any:
    """Call a function with those of the inputs that it has parameters for."""
    code = inspect.unwrap(function).__code__
    names = code.co_varnames[: code.co_argcount]
    return function(**{name: inputs[name] for name in names if name in inputs})
