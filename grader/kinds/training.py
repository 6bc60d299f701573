"""A training run on the student's backward pass, compared with the solution's run."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import KW_ONLY
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from grader.kinds.function import Function, Reshaper
from grader.records import dataclass
from grader.suite.corpus import Examples, corpus_of, mean_loss
from grader.suite.data import STANDARD, Case, Exercise, Suite, Target, miss
from grader.suite.inputs import Array, Rng
from grader.worker.harnesses import Answer, WrongForm

CACHE_LINE = 64  # bytes
BLOCK = 1000  # steps whose batches are drawn together
LOSS_TOLERANCE = 2e-3
SHORT_RUN_EXAMPLES = 8192
SHORT_RUN_STOPS = (1, 2, 5, 10, 20, 50, 100)


@dataclass
class Training(Function):
    """A character model trained by SGD with the student's `function(params, cache, x, y)`.

    The run passes if its parameters track the solution's run, and it ends at the same loss.
    """

    _: KW_ONLY
    function: str
    words: Path
    context: int
    initial: Callable[..., Any]  # (rng, number of symbols) -> params
    forward: Callable[..., Any]  # (params, x) -> cache
    predictor: Callable[..., Any]  # (params, training inputs) -> a function from x to logits
    autograd_loss: Callable[..., Any]  # (params, x, y) -> loss, in PyTorch
    steps: int
    rates: tuple[float, float]  # for the first and the second half
    batch: int = 32
    short_steps: int = 200
    evaluation_rows: int | None = None  # None evaluates on every example
    tolerance: float = 1e-5  # on the parameters, in the short run
    long_tolerance: float = 5e-4
    noise, is_entrywise, is_run = 0.1, False, True
    public_details = ("words",)  # for `grader train`
    if_too_slow = (
        "Training calls it at every step, so a Python loop over single entries is too slow here. "
        "Work on whole rows or arrays."
    )

    @property
    def answered_by(self) -> str:
        return self.function

    def shipped(self) -> tuple[list[Any], list[Any]]:
        return [self.forward], [self.initial, self.predictor, self.autograd_loss]

    def details(self, read: Callable[[Path], str]) -> dict[str, Any]:
        functions = {
            n: getattr(self, n).__name__ for n in ("initial", "predictor", "autograd_loss")
        }
        sizes = {n: getattr(self, n) for n in ("context", "steps", "rates", "batch")}
        return dict(words=read(self.words), rows=self.evaluation_rows, **functions, **sizes)

    def draw_cases(
        self,
        exercise: Exercise,
        parameters: list[str],
        generator: Callable[..., Rng],
        reshape: Reshaper | None,
    ) -> Iterator[Case]:
        rng, details = generator(), exercise.details
        data = corpus_of(details["words"], self.context)
        params, seed = self.initial(rng, len(data.symbols)), int(rng.integers(2**32))
        rows = rng.choice(len(data.train[0]), SHORT_RUN_EXAMPLES)
        # Its batches come ready drawn, since a worker is slow to import the random generators.
        rows = rows[_batch_rows(len(rows), seed, self.batch, 0, self.short_steps)].ravel()
        examples = data.train[0][rows], data.train[1][rows]
        short = run_inputs(details, params, examples, None, self.steps)
        short["stops"] = [*(n for n in SHORT_RUN_STOPS if n < self.short_steps), self.short_steps]
        description = f"the first {self.short_steps} steps"
        yield Case("short_run", description, "ordinary", short, list(short), self.tolerance, 0.0)

        long = run_inputs(details, params, data.train, seed, self.steps) | {"stops": [self.steps]}
        inputs, description = {**long, "validation": data.validation}, f"all {self.steps:,} steps"
        yield Case("long_run", description, "long", inputs, list(long), self.long_tolerance, 0.0)

    @staticmethod
    def drive(
        answer: Answer,
        forward: Callable[..., Any],
        params: dict[str, np.ndarray],
        x: np.ndarray,
        y: np.ndarray,
        seed: int | None,
        batch: int,
        rates: list[tuple[int, float]],
        start: int,
        stops: list[int],
    ) -> dict[str, np.ndarray]:
        """Run SGD from step `start`, and return each parameter's value at every one of `stops`.

        `rates` pairs a first step with the learning rate from there on. With no `seed`, the
        examples are taken in their order.
        """
        # With all parameters in one buffer, the update is two NumPy calls in all.
        (flat, own), (lent, lent_params), (gradient, slots) = (_packed(params) for _ in range(3))
        snapshots = {name: np.empty((len(stops), *v.shape), v.dtype) for name, v in params.items()}
        position = {stop: index for index, stop in enumerate(stops)}

        for step, xs, ys, rate in batches(x, y, seed, batch, rates, start, stops[-1]):
            lent[...] = flat  # the answer may edit its arguments
            grads = answer(lent_params.copy(), forward(lent_params, xs), xs, ys)
            for name, slot in slots.items():
                try:
                    slot[...] = grads[name]
                except (KeyError, TypeError, ValueError, IndexError):
                    raise WrongForm(
                        f"it should return a dict whose {name} is {slot.shape}"
                    ) from None
            gradient *= rate
            flat -= gradient
            if step + 1 in position:
                for name, value in own.items():
                    snapshots[name][position[step + 1]] = value
        return snapshots

    @staticmethod
    def outputs_of(snapshots: Any, case: Case, exercise: Exercise, suite: Suite) -> dict[str, Any]:
        """Each parameter at every stop and, after the long run, the final losses."""
        outputs = {name: snapshots[name] for name in case.inputs["params"]}
        if case.role == "long":
            final = {
                name: outputs[name][-1].reshape(start.shape).astype(np.float32)
                for name, start in case.inputs["params"].items()
            }
            predict = getattr(suite.support, exercise.details["predictor"])(final, case.inputs["x"])
            splits = (case.inputs["x"], case.inputs["y"]), case.inputs["validation"]
            outputs["loss"] = [
                mean_loss(predict, part, exercise.details["rows"]) for part in splits
            ]
        return outputs

    def length(self, case: Case) -> int:
        return case.inputs["stops"][-1]

    def target(self, case: Case, name: str, value: Array) -> Target:
        return Target(value, LOSS_TOLERANCE) if name == "loss" else case.target_by_step(value)

    @staticmethod
    def describe(case: Case, values: Mapping[str, Array], name: str, target: Target) -> str:
        """Where the run first left the reference run."""
        targets = {n: t for n, t in case.expected[STANDARD].items() if t and n in values}
        for position, step in enumerate(case.inputs["stops"]):  # noqa: B007
            errors = {
                n: miss(values[n][position], Target(t.value[position], t.allowed[position]))
                for n, t in targets.items()
            }
            if errors[worst := max(errors, key=lambda n: errors[n])] > 1:
                break
        return f"The run parted from the reference run by step {step}, furthest in {worst}."

    @staticmethod
    def needs_no_clue(wrong: set[str]) -> bool:
        return True


def run_inputs(
    details: dict[str, Any], params: Any, examples: Examples, seed: int | None, steps: int
) -> dict[str, Any]:
    """The arguments of `Training.drive`, but for `stops`."""
    rates = [(0, details["rates"][0]), (steps // 2, details["rates"][1])]
    x, y = examples
    return dict(params=params, x=x, y=y, seed=seed, batch=details["batch"], rates=rates, start=0)


def batches(
    x: np.ndarray,
    y: np.ndarray,
    seed: int | None,
    batch: int,
    rates: list[tuple[int, float]],
    start: int,
    stop: int,
) -> Any:
    """Yield (step, inputs, targets, rate). A run is the same however it is cut into pieces."""
    as_arrays = [np.array(rate, np.float32) for _, rate in rates]  # quicker to multiply by
    for first in range(start, stop, BLOCK):
        steps = np.arange(first, min(stop, first + BLOCK))
        rows = _batch_rows(len(x), seed, batch, first, first + len(steps))
        phases = np.searchsorted([step for step, _ in rates], steps, side="right") - 1
        schedule = [as_arrays[phase] for phase in phases.tolist()]
        xs, ys = x.take(rows, axis=0).astype(np.int64), y.take(rows).astype(np.int64)
        yield from zip(steps.tolist(), xs, ys, schedule, strict=True)


def _batch_rows(examples: int, seed: int | None, batch: int, start: int, stop: int) -> np.ndarray:
    """A row of indices for each step."""
    if seed is None:
        return np.arange(start * batch, stop * batch).reshape(-1, batch)
    # RandomState is the generator whose stream NumPy keeps fixed across versions.
    blocks = [
        np.random.RandomState([seed, first]).randint(examples, size=(BLOCK, batch))
        for first in range(start - start % BLOCK, stop, BLOCK)
    ]
    return np.concatenate(blocks)[start % BLOCK :][: stop - start]


def _packed(params: dict[str, np.ndarray]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """A copy of the parameters in one buffer, and a view of it for each.

    Each starts on a cache line, since a vector that straddles two takes longer to load.
    """
    dtype = np.result_type(*params.values())
    line = CACHE_LINE // dtype.itemsize
    sizes = [math.ceil(value.size / line) * line for value in params.values()]
    room = np.zeros(sum(sizes) + line, dtype)
    buffer = room[-room.ctypes.data % CACHE_LINE // dtype.itemsize :][: sum(sizes)]
    views = {}
    for (name, value), start in zip(params.items(), accumulate([0, *sizes]), strict=False):
        views[name] = buffer[start : start + value.size].reshape(value.shape)
        views[name][...] = value
    return buffer, views
