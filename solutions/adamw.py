"""Weight decay with Adam: as part of the gradient (L2), and apart from it (AdamW)."""

from typing import Any

import numpy as np

Array = np.ndarray
State = dict[str, Any]


### BEGIN SOLUTION
def bias_correct(m: Array, v: Array, t: int, beta1: float, beta2: float) -> tuple[Array, Array]:
    return m / (1 - beta1**t), v / (1 - beta2**t)


def direction(
    grad: Array, state: State, beta1: float, beta2: float, eps: float
) -> tuple[Array, State]:
    """Adam's step for a learning rate of 1, and its next state."""
    t = state.get("t", 0) + 1
    m = beta1 * state.get("m", 0.0) + (1 - beta1) * grad
    v = beta2 * state.get("v", 0.0) + (1 - beta2) * grad**2
    m_hat, v_hat = bias_correct(m, v, t, beta1, beta2)
    denominator = np.sqrt(v_hat) + eps
    return m_hat / denominator, {"t": t, "m": m, "v": v}


### END SOLUTION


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
    ### BEGIN SOLUTION
    step, state = direction(grad + weight_decay * param, state, beta1, beta2, eps)
    return param - lr * step, state
    ### END SOLUTION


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
    ### BEGIN SOLUTION
    step, state = direction(grad, state, beta1, beta2, eps)
    keep = 1 - lr * weight_decay
    return keep * param - lr * step, state
    ### END SOLUTION


def split_decay(params: dict[str, Array]) -> tuple[list[str], list[str]]:
    """The names of the parameters to decay, and the names of those that are exempt.

    Arrays of fewer than 2 dimensions (biases and gains) are exempt. The order is up to you.
    """
    ### BEGIN SOLUTION
    decayed = [name for name, value in params.items() if value.ndim >= 2]
    return decayed, [name for name in params if name not in decayed]
    ### END SOLUTION
