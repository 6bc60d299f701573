"""Adam: two running averages of the gradient, and the correction for starting them at zero."""

from typing import Any

import numpy as np

Array = np.ndarray
State = dict[str, Any]


def bias_correct(m: Array, v: Array, t: int, beta1: float, beta2: float) -> tuple[Array, Array]:
    """Undo the pull towards zero in the running averages m and v, after t steps (t >= 1).

    Returns m_hat and v_hat, shaped like m and v.
    """
    ### BEGIN SOLUTION
    return m / (1 - beta1**t), v / (1 - beta2**t)
    ### END SOLUTION


def adam_step(
    param: Array, grad: Array, state: State, lr: float, beta1: float, beta2: float, eps: float
) -> tuple[Array, State]:
    """One step of Adam. Returns the new param and the state for the next step.

    state is {} on the first step, and afterwards whatever you returned last for this param.
    A model has many parameters, and lr may change from step to step.
    """
    ### BEGIN SOLUTION
    t = state.get("t", 0) + 1
    m = beta1 * state.get("m", 0.0) + (1 - beta1) * grad
    v = beta2 * state.get("v", 0.0) + (1 - beta2) * grad**2
    m_hat, v_hat = bias_correct(m, v, t, beta1, beta2)
    denominator = np.sqrt(v_hat) + eps
    return param - lr * m_hat / denominator, {"t": t, "m": m, "v": v}
    ### END SOLUTION
