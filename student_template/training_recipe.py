"""What surrounds the optimiser: clipping, schedules, memory, checkpoints and sick runs."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

Array = np.ndarray
Config = dict[str, Any]

SETTINGS = ("lr", "momentum", "init_scale", "weight_decay", "loss_scale", "examples", "noise")
SICK: dict[str, Config] = {
    symptom: dict(zip(SETTINGS, values, strict=True))
    for symptom, values in {
        "nan": (0.04, 0.7, 0.9, 0.0, 2.0**22, 200, 0.3),
        "divergence": (0.9, 0.6, 1.2, 0.001, 2.0**4, 120, 0.3),
        "flat": (0.02, 0.85, 0.0, 0.002, 2.0**10, 240, 0.3),
        "oscillation": (0.03, 0.98, 1.0, 0.0, 2.0**8, 160, 0.3),
        "overfitting": (0.03, 0.8, 1.0, 0.0, 2.0**6, 16, 1.0),
    }.items()
}


def run(config: Config) -> tuple[Array, Array]:
    """Fit a two-layer linear network for 80 steps. Returns its train and validation losses.

    Gradients pass through float16, as in mixed-precision training. In a healthy run, the validation
    loss stays below 2 * noise^2 for the last 20 steps. noise belongs to the data: it is no setting.
    """
    rng = np.random.RandomState(0)
    truth, noise = rng.randn(12) / 3, config["noise"]
    W, w = config["init_scale"] * rng.randn(12, 4) / 3, config["init_scale"] * rng.randn(4) / 2
    x = rng.randn(config["examples"], 12)
    y = x @ truth + noise * rng.randn(len(x))
    weights, velocity, losses = np.append(W, w), np.zeros(52), []
    with np.errstate(all="ignore"):
        for _ in range(80):
            W, w = weights[:48].reshape(12, 4), weights[48:]
            errors, miss = x @ (W @ w) - y, W @ w - truth
            losses.append((errors @ errors / len(x), miss @ miss + noise**2))
            pull = errors @ x * (2 * config["loss_scale"] / len(x))
            scaled = np.append(pull[:, None] * w, pull @ W).astype(np.float16)
            gradient = (
                scaled.astype(float) / config["loss_scale"] + config["weight_decay"] * weights
            )
            velocity = config["momentum"] * velocity + gradient
            weights = weights - config["lr"] * velocity
    train, validation = np.transpose(losses)
    return train, validation


def clip_by_global_norm(grads: Iterable[Array], max_norm: float) -> tuple[list[Array], float]:
    """Shrink all the gradients by one factor, if their joint L2 norm is above max_norm.

    grads may be a generator. Returns a list of the gradients, and the norm before clipping.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def cosine_schedule(step: int, peak: float, floor: float, warmup: int, total: int) -> float:
    """The learning rate at a step, counted from 0. 0 <= warmup <= total.

    During the first `warmup` steps it is peak * (step + 1) / warmup. Then half a cosine wave
    takes it from peak, at step `warmup`, to floor, at step `total`. From there on it is floor.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def wsd_schedule(
    step: int, peak: float, floor: float, warmup: int, total: int, cooldown: int
) -> float:
    """Warm-up, stable, decay. The warm-up and the end are as above. warmup + cooldown <= total.

    The rate stays at peak until step total - cooldown, and from there falls in a straight line.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def training_bytes(shapes: list[tuple[int, ...]], optimiser: str, value_bytes: int) -> int:
    """The memory for parameters of these shapes, their gradients and the optimiser's arrays.

    optimiser is "sgd", "momentum" or "adam". Parameters and gradients take value_bytes an entry.
    The optimiser's arrays are float32, and when value_bytes is below 4 it also keeps a float32
    copy of the parameters.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def train_step(
    params: list[Array], grads: list[Array], state: Config, config: Config
) -> tuple[list[Array], Config]:
    """One whole step. Returns the new params and the next state; state starts as {}.

    grads are those of the loss times config["loss_scale"]. If any entry is not finite, skip the
    step: nothing changes, and the schedule does not advance. Otherwise clip the true gradients to
    config["max_norm"] and take a step of PyTorch-style momentum, config["momentum"], at the rate
    cosine_schedule(steps taken so far, *config["schedule"]).
    """
    # YOUR CODE HERE
    raise NotImplementedError


def train_until(
    stop: int, checkpoint: Config, gradient: Callable[..., list[Array]], config: Config
) -> Config:
    """Train from a checkpoint until `stop` batches have been drawn in all, and return a new one.

    The first checkpoint is {"params": [...], "seed": n}; later ones are what you returned. Keep
    the parameters under "params", and beside them whatever a run needs to go on as if unbroken.
    gradient(params, rng) draws one batch from np.random.default_rng(seed) and returns its grads.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def repair_nan(config: Config) -> Config:
    """The loss is NaN after one step. config holds SICK["nan"] and a name for the run.

    Return it with one setting changed, so that the run is healthy.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def repair_divergence(config: Config) -> Config:
    """The loss grows for a few steps and then blows up. Change one setting."""
    # YOUR CODE HERE
    raise NotImplementedError


def repair_flat(config: Config) -> Config:
    """The loss never moves. Change one setting."""
    # YOUR CODE HERE
    raise NotImplementedError


def repair_oscillation(config: Config) -> Config:
    """The loss swings up and down without settling. Change one setting."""
    # YOUR CODE HERE
    raise NotImplementedError


def repair_overfitting(config: Config) -> Config:
    """The training loss falls, and the validation loss stays high. Change one setting."""
    # YOUR CODE HERE
    raise NotImplementedError
