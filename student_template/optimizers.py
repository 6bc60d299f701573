"""Which way to step and how far: from steepest descent to Muon.

Each *_step function takes a state that is {} on the first step, and afterwards whatever you
returned last for that param. It returns the new param and the next state. Every average and sum
starts at 0, and lr may change from step to step.
"""

from typing import Any

import numpy as np

Array = np.ndarray
State = dict[str, Any]
MUON = (3.4445, -4.7750, 2.0315)


def steepest_direction(g: Array, norm: str, P: Array) -> Array:
    """The d of norm 1 that makes g @ d most negative. g: (n,) has no entry of 0.

    norm is "l2", "max" (the largest absolute entry) or "P", for which the norm of d is
    sqrt(d @ P @ d). P: (n, n) is symmetric and positive definite.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def step_sizes(g: Array, H: Array) -> tuple[float, float]:
    """Two learning rates for gradient descent on a quadratic with gradient g and Hessian H.

    H: (n, n) is symmetric and positive definite. Returns the rate that lowers the loss most in
    this one step, and the limit below which a fixed rate converges from every start.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def newton_direction(g: Array, H: Array) -> Array:
    """The step: (n,) that goes straight to the minimum of that same quadratic."""
    # YOUR CODE HERE
    raise NotImplementedError


def momentum_step(
    param: Array, grad: Array, state: State, lr: float, mu: float
) -> tuple[Array, State]:
    """PyTorch's form: the velocity keeps mu of itself and gains the whole gradient."""
    # YOUR CODE HERE
    raise NotImplementedError


def nesterov_step(
    param: Array, grad: Array, state: State, lr: float, mu: float
) -> tuple[Array, State]:
    """Keep the same velocity, but step along what it would next be if this gradient came again."""
    # YOUR CODE HERE
    raise NotImplementedError


def adagrad_step(
    param: Array, grad: Array, state: State, lr: float, eps: float
) -> tuple[Array, State]:
    """Divide each entry's gradient by eps plus the root of the sum of its squares so far."""
    # YOUR CODE HERE
    raise NotImplementedError


def rmsprop_step(
    param: Array, grad: Array, state: State, lr: float, decay: float, eps: float
) -> tuple[Array, State]:
    """AdaGrad with a running average, which keeps `decay` of itself, in place of the sum."""
    # YOUR CODE HERE
    raise NotImplementedError


def newton_schulz(G: Array, steps: int) -> Array:
    """Muon's approximate orthogonalisation of G: (m, n), by matrix products alone.

    Scale G to a Frobenius norm of 1. Then, `steps` times, change each singular value s into
    a * s + b * s^3 + c * s^5, with (a, b, c) = MUON, and leave the singular vectors alone.
    """
    # YOUR CODE HERE
    raise NotImplementedError
