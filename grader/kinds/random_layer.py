"""Layers that draw at random, such as dropout. Any right way of drawing passes.

The answer is called many times on the same inputs, and `draws` compares what comes out with the
solution's. A backward pass must also be the gradient of the student's own forward pass, with the
generator held in one state.
"""

import copy
import random
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, replace
from typing import Any

import numpy as np
from numpy.random import default_rng

from grader.errors import GraderError
from grader.kinds import draws
from grader.kinds.backward import Backward, direction, place_of
from grader.kinds.forward import Forward, Plan, call_in_order, run_forward
from grader.kinds.function import Function, Solver, Summands, worst_entry
from grader.records import dataclass
from grader.suite.data import Case, Exercise, Suite, Target, norm
from grader.suite.inputs import Array, Inputs, Rng, arrays_in
from grader.worker.harnesses import Answer, WrongForm, array_like

GENERATOR = "rng"  # a case holds a seed under this name, and the answer gets a generator
SAMPLES, FEWEST_CALLS, MOST_CALLS = 12_000, 40, 400  # entries in all, and the calls to get them
DIRECTIONS = 4  # along which a gradient is compared with the student's forward pass
STEPS = (1e-6, 1e-3)  # the first crosses no kink, and the second suits single precision
AGREEMENT = 0.01  # the relative error allowed between the two
NOT_FROM_RNG = "Two generators in the same state give different results, so it does not use rng"


class _Random(Function):
    """What the forward and the backward pass share."""

    noise, is_statistical, is_entrywise = 1.0, True, False

    def add_shaped_cases(self, outputs: Solver) -> list[str]:
        large = self.large
        floats = super().add_shaped_cases(lambda inputs: outputs(_seeded(inputs, 0)))
        self.large = large  # hundreds of draws of a large array would take too long
        return floats

    def completed(self, inputs: Inputs, rng: Rng, wanted: Sequence[str]) -> Inputs:
        size = max((array.size for array in arrays_in(inputs)), default=1)
        calls = min(max(SAMPLES // size, FEWEST_CALLS), MOST_CALLS)
        own = {GENERATOR: int(rng.integers(2**31)), "calls": calls}
        return super().completed(inputs | own, rng, wanted)

    def arguments(self, parameters: list[str]) -> list[str]:
        return list(dict.fromkeys([*super().arguments(parameters), GENERATOR, "calls"]))

    def calibrate(self, case: Case, solve: Callable[[Case], Any]) -> None:
        """The laws go among the inputs that the worker is not sent."""
        many = {GENERATOR: case.inputs[GENERATOR] + 2**31, "calls": draws.TO_LEARN}
        stacks = solve(replace(case, inputs=case.inputs | many))["stacks"]
        case.inputs["laws"] = {
            name: draws.learn(stack.astype(float), case.inputs["calls"])
            for name, stack in stacks.items()
        }


@dataclass
class RandomForward(_Random, Forward):
    """(*inputs, rng) -> out, or (out, cache). With no `rng`, it uses the global generators."""

    _: KW_ONLY
    returns: Sequence[str] | Mapping[str, float] = ("out", "independence")
    key_output = "out"  # noise of any sort is independent
    how_to_read = (
        f"For out, {draws.HOW_TO_READ} For independence, they are the correlation from call to "
        "call and along each axis, and 1 if rng is ignored."
    )

    def meet(self, solve: Solver | None, parameters: list[str]) -> None:
        super().meet(solve, parameters)
        if set(self.weights) != {"out", "independence"}:
            raise GraderError("`returns` can only share the points between out and independence.")
        returned = solve(_seeded(self.sample(), 0)) if solve and self.cases else None
        self.plan |= dict(outputs=["out"], has_cache=isinstance(returned, tuple))

    @staticmethod
    def drive(answer: Answer, /, _plan: Plan, **inputs: Any) -> Any:
        def draw(seeded: Inputs) -> Any:
            if _plan["has_cache"]:
                return run_forward(answer, _plan, _fresh(seeded))[0][0]
            return call_in_order(answer, _plan["parameters"], _fresh(seeded))

        seed, twins = inputs[GENERATOR], []
        # With equal generators, the global ones must make no difference.
        for other in (1, 2) if GENERATOR in _plan["parameters"] else (1, 1):
            seeded = _seeded(inputs, seed + other) | {GENERATOR: default_rng(seed)}
            twins.append([_single(draw(seeded), "out") for _ in range(8)])
        seeded = _seeded(inputs, seed)
        outs = [_single(draw(seeded), "out") for _ in range(inputs["calls"])]
        return dict(
            stacks=dict(out=_stack(outs, "out")), repeats=np.array_equal(twins[0], twins[1])
        )

    @staticmethod
    def outputs_of(returned: Any, case: Case, exercise: Exercise, suite: Suite) -> dict[str, Array]:
        values, links = _measured(returned, case, "out")
        return dict(out=values, independence=np.append(links, not returned["repeats"]))

    def reference(self, case: Case, outputs: Mapping[str, Any]) -> Mapping[str, Any]:
        """What many draws of the solution give, and not those of this one run."""
        law = case.inputs["laws"]["out"]
        return dict(out=law["values"], independence=np.append(law["links"], 0))

    def target(self, case: Case, name: str, value: Array) -> Target:
        law = case.inputs["laws"]["out"]
        if name == "out":
            return Target(value, draws.values_allowed(value, law, case.inputs["calls"]))
        return Target(value, np.append(law["links_allowed"], 0.01))

    @staticmethod
    def describe(case: Case, values: Mapping[str, Array], name: str, target: Target) -> str:
        (index,) = worst_entry(np.abs(values[name] - target.value) / target.allowed)
        if name == "out":
            text = draws.describe_values(name, values[name], target)
        elif index == 0:
            text = "One call's draw is not independent of the last one's"
        elif index == len(target.value) - 1:
            text = NOT_FROM_RNG
        else:
            amount = "more" if values[name][index] > target.value[index] else "less"
            text = f"Along axis {index - 1}, the draws are {amount} alike than they should be"
        return f"{text}, for {case.description}."

    @staticmethod
    def needs_no_clue(wrong: set[str]) -> bool:
        return True


@dataclass
class RandomBackward(_Random, Backward):
    """The backward pass of a `RandomForward`, which takes its cache.

    Each output holds the statistics of a gradient, then how it compares with the slopes of the
    student's forward pass, and last whether they could not be compared.
    """

    how_to_read = (
        f"Here {draws.HOW_TO_READ} Then come the ratio to your forward pass's slopes (0 if there "
        "is none), and 1 if those could not be taken."
    )

    def meet(self, solve: Solver | None, parameters: list[str]) -> None:
        super().meet(solve, parameters)
        if self.cases and (not self.takes_own_cache or self.keyed):
            raise GraderError(
                f"a RandomBackward takes its forward pass's {self.cache}, and returns no dict."
            )
        for name in self.weights if self.cases else ():
            if not place_of(name, self.sample()):
                raise GraderError(f"the output {name} matches no input of the case.")
        self.plan |= dict(gradients=list(self.weights), upstreams=self.upstreams)

    def call_forward(self, inputs: Inputs) -> Any:
        return super().call_forward(_seeded(inputs, 0))

    def objective(self, inputs: Inputs, output: str) -> tuple[Array, Summands] | None:
        return None  # `drive` takes the central differences, of each answer's own forward pass

    @staticmethod
    def drive(answer: Answer, forward: Answer, /, _plan: Plan, **inputs: Any) -> Any:
        names, seed = _plan["gradients"], inputs[GENERATOR]
        seeded, losses = _seeded(inputs, seed), []
        stacks: dict[str, list[Array]] = {name: [] for name in names}
        for _ in range(inputs["calls"]):
            fresh = _fresh(seeded)
            outputs, cache = run_forward(forward, _plan, fresh)
            losses.append(_weighted(outputs, _plan, inputs))
            returned = call_in_order(answer, _plan["takes"], fresh | {_plan["cache"]: cache})
            gradients = [returned] if len(names) == 1 else returned
            if not isinstance(gradients, tuple | list) or len(gradients) != len(names):
                raise WrongForm(f"it should return {len(names)} values ({', '.join(names)})")
            for name, gradient in zip(names, gradients, strict=True):
                like = _array_for(name, inputs)
                stacks[name].append(array_like(gradient, like, name).astype(np.float32))

        def loss(name: str, nudge: Any) -> float:
            """On the draw that the first of those calls made."""
            moved = _fresh(_seeded(inputs, seed))
            _array_for(name, moved)[...] += nudge
            return _weighted(run_forward(forward, _plan, moved)[0], _plan, inputs)

        def slopes(name: str, step: float) -> list[float]:
            nudges = step * direction((DIRECTIONS, *stacks[name][0].shape))
            return [(loss(name, nudge) - loss(name, -nudge)) / (2 * step) for nudge in nudges]

        return dict(
            stacks={name: np.array(stack) for name, stack in stacks.items()},
            slopes={name: np.array([slopes(name, step) for step in STEPS]) for name in names},
            losses=np.array(losses),
            repeats=all(loss(names[0], 0.0) == losses[0] for _ in range(3)),
        )

    @staticmethod
    def outputs_of(returned: Any, case: Case, exercise: Exercise, suite: Suite) -> dict[str, Array]:
        outputs = {}
        for name in exercise.weights:
            values, _ = _measured(returned, case, name)
            stack = returned["stacks"][name].reshape(case.inputs["calls"], -1)
            if returned["repeats"]:
                claimed = direction((DIRECTIONS, stack.shape[1])) @ stack[0]
                factor = _factor(claimed, returned["slopes"][name], norm(stack[0]))
            else:
                # The forward pass is charged for that. If it is linear, as dropout is, then the
                # slope along the input itself is the loss, and needs no second call.
                claimed = stack @ _array_for(name, case.inputs).ravel()
                factor = _factor(claimed, [returned["losses"]], 0)
            outputs[name] = np.append(values, [factor, not (factor or returned["repeats"])])
        return outputs

    def reference(self, case: Case, outputs: Mapping[str, Any]) -> Mapping[str, Any]:
        for name, found in outputs.items():
            if not abs(found[-2] - 1) < AGREEMENT:
                raise GraderError(
                    f"{self.name}: for {case.description}, the solution's {name} disagrees with "
                    "central differences of the forward pass."
                )
        return {name: np.append(law["values"], [1, 0]) for name, law in case.inputs["laws"].items()}

    def target(self, case: Case, name: str, value: Array) -> Target:
        allowed = draws.values_allowed(value, case.inputs["laws"][name], case.inputs["calls"])
        return Target(value, np.append(allowed, [2 * AGREEMENT, 0.01]))

    @staticmethod
    def describe(case: Case, values: Mapping[str, Array], name: str, target: Target) -> str:
        factor, is_erratic = values[name][-2:]
        gradient = "the gradient of your own forward pass, on the same draw"
        if is_erratic:
            text = f"{name} cannot be checked until your forward pass draws from rng alone"
        elif factor == 0:
            text = f"{name} is not {gradient}"
        elif abs(factor - 1) > AGREEMENT:
            text = f"{name} is {factor:.3g} times {gradient}"
        else:
            text = draws.describe_values(name, values[name], target)
        return f"{text}, for {case.description}."

    @staticmethod
    def needs_no_clue(wrong: set[str]) -> bool:
        return True


def _seeded(inputs: Inputs, seed: int) -> Inputs:
    """With a new generator. The global ones are reset too, for layers that draw from those."""
    random.seed(seed)
    np.random.seed(seed % 2**32)
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(seed)
    return inputs | {GENERATOR: default_rng(seed)}


def _fresh(inputs: Inputs) -> Inputs:
    """A call may change its arguments. The generator alone carries on."""
    return {name: v if name == GENERATOR else _copied(v) for name, v in inputs.items()}


def _copied(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.copy()
    return copy.deepcopy(value) if isinstance(value, dict | list | tuple) else value


def _array_for(gradient: str, inputs: Inputs) -> Array:
    place = place_of(gradient, inputs)
    assert place  # the builder has seen to it
    return place[0][place[1]]


def _single(value: Any, name: str) -> Array:
    """Single precision is ample for statistics, and halves the reply."""
    return array_like(value, np.asarray(value), name).astype(np.float32)


def _stack(arrays: list[Array], name: str) -> Array:
    if len({array.shape for array in arrays}) > 1:
        raise WrongForm(f"{name} changes its shape from one call to the next")
    return np.array(arrays)


def _measured(returned: Any, case: Case, name: str) -> tuple[Array, Array]:
    stack, law = returned["stacks"][name].astype(float), case.inputs["laws"][name]
    if stack.shape != (case.inputs["calls"], *law["mean"].shape):
        raise ValueError(f"{name} has shape {stack.shape[1:]}, and not {law['mean'].shape}")
    if not np.isfinite(stack).all():
        raise ValueError(f"{name} holds NaN or infinity")
    return draws.measured(stack, law)


def _weighted(outputs: Sequence[Any], plan: Plan, inputs: Inputs) -> float:
    """The loss whose gradients the upstream ones are."""
    pairs = zip(outputs, plan["upstreams"], strict=True)
    return sum(float(np.sum(out * np.asarray(inputs.get(name, 1.0)))) for out, name in pairs)


def _factor(claimed: Array, slopes: Sequence[Array], floor: float) -> float:
    """How many times one of the lists of slopes it is, or 0 if it is a multiple of none."""
    allowed = AGREEMENT * max(norm(claimed), floor)
    if any(norm(claimed - found) <= allowed for found in slopes):
        return 1.0
    factors = ((claimed @ found / (found @ found), found) for found in slopes if found.any())
    return next((float(f) for f, found in factors if norm(claimed - f * found) <= allowed), 0.0)
