"""A draw of random weights, judged by its statistics.

Each output is a vector of at most 5 statistics, which may miss by RADIUS standard errors in
norm. For a right answer that is a chi-squared tail below 1e-14 an output, which leaves a wide
allowance for the normal approximation under the goal of 1e-9 a submission.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, field
from typing import Any

import numpy as np

from grader.kinds.function import Function, call_with, worst_entry
from grader.records import dataclass
from grader.suite.data import Case, Exercise, Suite, Target
from grader.suite.inputs import Array
from grader.worker.harnesses import Answer, array_like

RADIUS = 9.0
CUTS = (0.5, 1.2)  # in standard deviations
STATISTICS = {
    "spread": "The standard deviation of W is {found:.4g}, and should be about {expected:.4g}",
    "distribution": "The entries of W do not follow the distribution asked for",
    "mean": "The entries of W are not centred on 0",
    "independence": "The entries of W, or two draws from one generator, are not independent",
}
FROM_RNG: dict[tuple[int, ...], str] = {  # by position among the statistics of independence
    (3,): "Two generators in the same state give different weights, so W is not drawn from rng",
    (4,): "Two generators in different states give the same weights, so W is not drawn from rng",
}


@dataclass
class Initialiser(Function):
    """A draw (shape, rng, *settings) -> W, judged by its statistics.

    A case gives `shapes` (two or more; the first is measured), `seed` and the settings.
    """

    _: KW_ONLY
    std: Callable[..., float]  # takes `shape` and the settings by name
    distribution: str = "normal"  # or "uniform"
    returns: Sequence[str] | Mapping[str, float] = field(
        default_factory=lambda: dict(spread=2, distribution=1, mean=1, independence=1)
    )
    noise, is_statistical, is_entrywise = 1.0, True, False
    key_output = "spread"  # any call of the generator gets the rest right
    how_to_read = "spread is the std of W. The other statistics are of W in units of its std."

    def arguments(self, parameters: list[str]) -> list[str]:
        return ["shapes", "seed", *parameters[2:]]

    @staticmethod
    def drive(answer: Answer, shapes: list[Any], seed: int, **settings: Any) -> list[Any]:
        """Draw each shape from one generator, then the last shape from two equal new ones."""
        rng = np.random.default_rng(seed)
        twins = [np.random.default_rng(seed + 1) for _ in range(2)]

        def draw(shape: Any, generator: np.random.Generator) -> np.ndarray:
            weights = answer(tuple(shape), generator, *settings.values())
            # Single precision is ample for statistics, and halves the reply.
            return array_like(weights, np.broadcast_to(0, shape), "W").astype(np.float32)

        return [draw(shape, rng) for shape in shapes] + [draw(shapes[-1], twin) for twin in twins]

    @staticmethod
    def outputs_of(draws: Any, case: Case, exercise: Exercise, suite: Suite) -> dict[str, Array]:
        shapes = case.inputs["shapes"]
        if [weights.shape for weights in draws] != [*map(tuple, shapes), *[tuple(shapes[-1])] * 2]:
            raise ValueError("W does not have the shape that was asked for")
        first, second = draws[0].astype(np.float64), draws[1].ravel().astype(np.float64)
        mean, std = first.mean(), first.std()
        if not 1e-6 * abs(mean) < std < math.inf:
            raise ValueError("W is constant or not finite, and should be random")
        grid = ((first - mean) / std).reshape(len(first), -1)
        z, size = grid.ravel(), grid.size
        squares = z * z
        shared = min(size, second.size)
        # Neighbours along both axes, and the next draw: this finds repeated rows and a fixed seed.
        correlations = [
            np.vdot(grid[1:], grid[:-1]) / size,
            np.vdot(z[1:], z[:-1]) / size,
            np.vdot(z[:shared], second[:shared] - second.mean())
            / (second.std() * math.sqrt(size * shared)),
        ]
        # Each is 1 if the weights do not follow the generator: equal states, then different ones.
        last, twin, other_twin = draws[-3:]
        unfaithful = [not np.array_equal(twin, other_twin), np.array_equal(last, twin)]
        inside = [np.count_nonzero(squares < cut**2) / size for cut in CUTS]
        return dict(
            spread=np.array(std),
            distribution=np.array([squares @ z / size, squares @ squares / size, *inside]),
            mean=np.array(mean / std),
            independence=np.array([*correlations, *unfaithful]),
        )

    def reference(self, case: Case, outputs: Mapping[str, Any]) -> Mapping[str, Any]:
        """The ideal statistics, and not those of the solution's own draw."""
        if self.distribution == "normal":
            shape = [0, 3, *(math.erf(cut / math.sqrt(2)) for cut in CUTS)]
        else:
            shape = [0, 1.8, *(cut / math.sqrt(3) for cut in CUTS)]
        std = call_with(self.std, {**case.inputs, "shape": case.inputs["shapes"][0]})
        return dict(spread=std, distribution=shape, mean=0.0, independence=np.zeros(5))

    def target(self, case: Case, name: str, value: Array) -> Target:
        """The normal distribution's standard errors are no smaller than the uniform's."""
        root_variance: Any = {
            "spread": float(value.ravel()[0]) / math.sqrt(2),
            "distribution": np.sqrt([6, 24, 0.25, 0.25]),
        }.get(name, 1.0)
        return Target(
            value, RADIUS * root_variance / math.sqrt(math.prod(case.inputs["shapes"][0]))
        )

    @staticmethod
    def describe(case: Case, values: Mapping[str, Array], name: str, target: Target) -> str:
        index = worst_entry(np.abs(values[name] - target.value) / target.allowed)
        text = STATISTICS[name].format(found=values[name][index], expected=target.value[index])
        if name == "independence":
            text = FROM_RNG.get(index, text)
        return f"{text}, for {case.description}."

    @staticmethod
    def needs_no_clue(wrong: set[str]) -> bool:
        return "spread" not in wrong
