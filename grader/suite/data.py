"""A suite: inputs, expected outputs and the outputs of known mistakes."""

import math
import zlib
from dataclasses import field, fields, is_dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from grader.records import dataclass
from grader.text import known_name
from grader.worker import wire
from grader.worker.harnesses import named, run_case, with_partners
from grader.worker.messages import Call, encode_request
from grader.worker.modules import run_source
from grader.worker.objects import Binding, answer_in

STANDARD = ""  # the convention that the solution follows
Role = Literal["ordinary", "hard", "large", "long"]


class Target(NamedTuple):
    """A value, and the norm of the difference that is still accepted."""

    value: np.ndarray
    allowed: Any  # a number, or an array that gives each part its own allowance


Targets = dict[str, Target | None]  # None stands for an error, a wrong shape or a NaN


def norm(array: Any) -> float:
    return math.sqrt(np.vdot(array, array))


def miss(found: np.ndarray | None, target: Target | None) -> float:
    """The error in units of the tolerance: up to 1 passes."""
    if found is None or target is None:
        return 0.0 if found is None and target is None else math.inf
    value, allowed = target
    if isinstance(allowed, float):
        return norm(found - value) / allowed
    return norm((found - value) / allowed)


@dataclass(eq=False)
class Case:
    name: str
    description: str
    role: Role
    inputs: dict[str, Any]
    arguments: list[str]  # the inputs that go to the worker, in order
    tolerance: float
    floor: float  # added to an output's norm, since some true gradients are 0
    memory: int | None = None
    weight: float | None = None  # the share of an output's points that a hard case carries
    exposes: str | None = None  # the mistake to name, if this is the first case to fail
    seconds: float = 0.0  # allowed on top of the course's time limit
    expected: dict[str, Targets] = field(default_factory=dict)  # by convention
    numeric: Targets = field(default_factory=dict)  # from central differences
    mistakes: dict[str, Targets] = field(default_factory=dict)  # where they differ from expected
    terms: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)  # by mistake and output
    links: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)  # step -> Jacobians
    right_values: Any = b""  # what right answers work out on the way, packed; in public only

    @property
    def origin(self) -> str:
        """The name of the public case that this is, or is a small version of."""
        return self.name.partition("/")[0]

    def nudged(self, name: str) -> "Case":
        value = self.inputs[name]
        other = value + 1 if isinstance(value, int) else 0.8 * value + 0.01
        return replace(self, inputs={**self.inputs, name: other})

    def target(self, value: np.ndarray) -> Target:
        """The usual norm-based relative comparison."""
        size = norm(value)
        # A gradient that is exactly 0 is computed as a difference of terms of the inputs' size.
        scale = 10 * self.floor if size < 1e-6 * self.floor else size + self.floor
        return Target(value, self.tolerance * scale)

    def target_by_step(self, value: np.ndarray) -> Target:
        """For values that change from step to step: each step has its own scale."""
        sizes = np.array([norm(step) for step in value])
        sizes += 0.1 * sizes.mean() + 1e-12
        return Target(value, (self.tolerance * sizes).reshape(-1, *[1] * (value.ndim - 1)))


class StoredCase(Case):
    """One that was read from bytes. What only wrong answers need is decoded on first use."""

    LAZY = ("mistakes", "terms", "links", "right_values")
    packed: dict[str, Any]

    @classmethod
    def read(cls, entry: dict[str, Any]) -> "StoredCase":
        case = cls(**entry)
        case.packed = {name: vars(case).pop(name) for name in cls.LAZY}
        _make_targets(case.numeric, *case.expected.values())
        return case

    def _unpacked(self, name: str) -> Any:
        return wire.loads(zlib.decompress(self.packed[name]))

    @cached_property
    def mistakes(self) -> Any:  # type: ignore[override]
        mistakes = self._unpacked("mistakes")
        _make_targets(*mistakes.values())
        return mistakes

    terms = cached_property(lambda case: case._unpacked("terms"))
    links = cached_property(lambda case: case._unpacked("links"))
    right_values = cached_property(lambda case: case._unpacked("right_values"))


def _make_targets(*tables: dict[str, Any]) -> None:
    for targets in tables:
        targets.update({name: pair and Target(*pair) for name, pair in targets.items()})


@dataclass
class Invariant:
    name: str  # of a function in the suite's support code
    description: str
    parameters: list[str]
    outputs: list[str]
    cases: list[str]


@dataclass
class KnownMistake:
    ids: list[str]  # two, for two mistakes at once
    plain: list[str]  # the outputs that it gets wrong on ordinary cases


@dataclass(eq=False)
class Exercise:
    name: str
    function: str  # the top-level function or class that students write
    kind: str  # its class, as in "grader.kinds.function:Function"
    points: float
    weights: dict[str, float]  # output -> its share of the points
    keyed: bool
    harness: str | None
    helpers: list[str]
    measure: str | None
    legend: str
    forbids: list[str]
    numerical: bool
    is_run: bool  # it has a long run, which a student can also do for themselves
    watched: bool  # for numerical differentiation
    hints: list[str]
    hints_for: dict[str, list[str]]  # by output or case
    terms: dict[str, list[tuple[str, str | None]]]  # output -> (meaning, mistake if missing)
    invariants: list[Invariant]
    details: dict[str, Any] = field(default_factory=dict)  # whatever its kind needs
    partners: list[str] = field(default_factory=list)  # other functions that its harness calls
    plan: dict[str, Any] = field(default_factory=dict)  # what its harness is told on every case
    cases: list[Case] = field(default_factory=list)
    mistakes: dict[str, KnownMistake] = field(default_factory=dict)
    method: str = ""  # of that class, if the exercise is only one
    binding: Any = None  # a Binding, if the answer works on objects
    reaches: list[str] = field(default_factory=list)  # then, the units that the solution runs

    @property
    def unit(self) -> str:
        return f"{self.function}.{self.method}" if self.method else self.function

    @property
    def needs(self) -> list[str]:
        """The student's definitions that a case is run with."""
        others = Binding(*self.binding).others if self.binding else ()
        return [self.function, *self.partners, *others]

    def run(self, module: Any, support: Any, call: Call) -> Any:
        """Call a trusted module's answer, in this process."""
        answer = answer_in(vars(module), self.function, self.binding, support)
        return run_case(answer, with_partners(support, self.partners, vars(module)), call)

    def call(self, case: Case) -> Call:
        inputs = {name: case.inputs[name] for name in case.arguments}
        return Call(
            self.name,
            inputs | {"_plan": self.plan} if self.plan else inputs,
            self.harness,
            [*(f"partners.{name}" for name in self.partners), *self.helpers],
            watch=self.watched and case is self.cases[0],
            inspect=case.role != "long",
            measure_memory=case.memory is not None,
            steps=list(self.weights) if named(self.kind).has_steps else (),
        )

    @cached_property
    def requests(self) -> list[bytes]:
        """The calls for every case, encoded once for the whole class."""
        return [encode_request(self.call(case)) for case in self.cases]


@dataclass(eq=False)
class Suite:
    name: str
    title: str
    order: int
    hidden: bool
    stub: str
    given: str  # the stub's ready-made code
    worker_support: str  # the spec's harnesses
    judge_support: str  # the spec's invariants, measures and pictures
    messages: dict[str, str]  # by mistake id
    notes: dict[str, str]  # by convention id
    pictures: list[str]
    exercises: list[Exercise]
    shares: dict[str, float] = field(default_factory=dict)  # by mistake id, where the spec has one
    # Where each file has a problem of its own: the function that makes it, as in "module:name".
    setter: str = ""

    @property
    def points(self) -> float:
        return sum(exercise.points for exercise in self.exercises)

    @property
    def functions(self) -> list[str]:
        return list(dict.fromkeys(exercise.function for exercise in self.exercises))

    @property
    def units(self) -> set[str]:
        return {exercise.unit for exercise in self.exercises}

    @property
    def training(self) -> Exercise | None:
        return next((exercise for exercise in self.exercises if exercise.is_run), None)

    @property
    def worker_imports(self) -> list[str]:
        """The modules that its harnesses will have a worker import."""
        harnesses = (exercise.harness or "" for exercise in self.exercises)
        modules = {harness.partition(":")[0] for harness in harnesses if ":" in harness}
        is_drawn = any(named(exercise.kind).is_statistical for exercise in self.exercises)
        if is_drawn or "random" in self.worker_support:
            modules.add("numpy.random")
        return sorted(modules)

    def exercise(self, typed: str) -> Exercise:
        exercises = {exercise.name: exercise for exercise in self.exercises}
        return exercises[known_name(typed, exercises, "exercise")]

    @cached_property
    def support(self) -> Any:
        """The support code, in which `solution` is only what the stub gives."""
        return run_source(self.judge_support, solution=run_source(self.given))

    def __reduce__(self) -> tuple[Any, ...]:
        return Suite.from_bytes, (self.to_bytes(),)

    def to_bytes(self, compression: int = 0, lazy_compression: int = 0) -> bytes:
        """`lazy_compression` is for what only wrong answers need, so it slows no right one."""
        plain = _plain(self)
        for case in (case for exercise in plain["exercises"] for case in exercise["cases"]):
            for name in StoredCase.LAZY:
                case[name] = zlib.compress(wire.encode(case[name]), lazy_compression)
        return zlib.compress(wire.encode(plain), compression)

    @staticmethod
    def from_bytes(data: bytes) -> "Suite":
        suite = Suite(**wire.loads(zlib.decompress(data, bufsize=len(data))))
        suite.exercises = [_exercise(entry) for entry in vars(suite)["exercises"]]
        return suite


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return {part.name: _plain(getattr(value, part.name)) for part in fields(value)}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    return value


def _exercise(entry: dict[str, Any]) -> Exercise:
    entry["invariants"] = [Invariant(**invariant) for invariant in entry["invariants"]]
    entry["mistakes"] = {key: KnownMistake(**known) for key, known in entry["mistakes"].items()}
    entry["cases"] = [StoredCase.read(case) for case in entry["cases"]]
    return Exercise(**entry)
