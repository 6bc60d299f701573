"""Adam: two running averages of the gradient, and the correction for starting them at zero."""

from typing import Any

import numpy as np

Array = np.ndarray
State = dict[str, Any]


def bias_correct(m: Array, v: Array, t: int, beta1: float, beta2: float) -> tuple[Array, Array]:
    """Undo the pull towards zero in the running averages m and v, after t steps (t >= 1).

    Returns m_hat and v_hat, shaped like m and v.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def adam_step(
    param: Array, grad: Array, state: State, lr: float, beta1: float, beta2: float, eps: float
) -> tuple[Array, State]:
    """One step of Adam. Returns the new param and the state for the next step.

    state is {} on the first step, and afterwards whatever you returned last for this param.
    A model has many parameters, and lr may change from step to step.
    """
    # YOUR CODE HERE
    raise NotImplementedError
