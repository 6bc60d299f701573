"""Weight decay with Adam: as part of the gradient (L2), and apart from it (AdamW)."""

from typing import Any

import numpy as np

Array = np.ndarray
State = dict[str, Any]


def adam_l2_step(
    param: Array,
    grad: Array,
    state: State,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
    weight_decay: float,
) -> tuple[Array, State]:
    """One step of Adam on the loss plus weight_decay / 2 * sum(param ** 2).

    grad is the gradient of the loss alone, and state is {} on the first step.
    Returns the new param and the state for the next step.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def adamw_step(
    param: Array,
    grad: Array,
    state: State,
    lr: float,
    beta1: float,
    beta2: float,
    eps: float,
    weight_decay: float,
) -> tuple[Array, State]:
    """One step of AdamW, in which the decay never enters the running averages.

    Returns the new param and the state for the next step.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def split_decay(params: dict[str, Array]) -> tuple[list[str], list[str]]:
    """The names of the parameters to decay, and the names of those that are exempt.

    Arrays of fewer than 2 dimensions (biases and gains) are exempt. The order is up to you.
    """
    # YOUR CODE HERE
    raise NotImplementedError
