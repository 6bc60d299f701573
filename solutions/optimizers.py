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
    ### BEGIN SOLUTION
    if norm == "max":
        return -np.sign(g)
    d = g if norm == "l2" else np.linalg.solve(P, g)
    return -d / np.sqrt(g @ d)  # in both cases, g @ d is the square of d's norm
    ### END SOLUTION


def step_sizes(g: Array, H: Array) -> tuple[float, float]:
    """Two learning rates for gradient descent on a quadratic with gradient g and Hessian H.

    H: (n, n) is symmetric and positive definite. Returns the rate that lowers the loss most in
    this one step, and the limit below which a fixed rate converges from every start.
    """
    ### BEGIN SOLUTION
    return g @ g / (g @ H @ g), 2 / np.linalg.eigvalsh(H).max()
    ### END SOLUTION


def newton_direction(g: Array, H: Array) -> Array:
    """The step: (n,) that goes straight to the minimum of that same quadratic."""
    ### BEGIN SOLUTION
    return -np.linalg.solve(H, g)
    ### END SOLUTION


def momentum_step(
    param: Array, grad: Array, state: State, lr: float, mu: float
) -> tuple[Array, State]:
    """PyTorch's form: the velocity keeps mu of itself and gains the whole gradient."""
    ### BEGIN SOLUTION
    velocity = mu * state.get("velocity", 0.0) + grad
    return param - lr * velocity, {"velocity": velocity}
    ### END SOLUTION


def nesterov_step(
    param: Array, grad: Array, state: State, lr: float, mu: float
) -> tuple[Array, State]:
    """Keep the same velocity, but step along what it would next be if this gradient came again."""
    ### BEGIN SOLUTION
    velocity = mu * state.get("velocity", 0.0) + grad
    return param - lr * (grad + mu * velocity), {"velocity": velocity}
    ### END SOLUTION


def adagrad_step(
    param: Array, grad: Array, state: State, lr: float, eps: float
) -> tuple[Array, State]:
    """Divide each entry's gradient by eps plus the root of the sum of its squares so far."""
    ### BEGIN SOLUTION
    squares = state.get("squares", 0.0) + grad**2
    return param - lr * grad / (np.sqrt(squares) + eps), {"squares": squares}
    ### END SOLUTION


def rmsprop_step(
    param: Array, grad: Array, state: State, lr: float, decay: float, eps: float
) -> tuple[Array, State]:
    """AdaGrad with a running average, which keeps `decay` of itself, in place of the sum."""
    ### BEGIN SOLUTION
    squares = decay * state.get("squares", 0.0) + (1 - decay) * grad**2
    return param - lr * grad / (np.sqrt(squares) + eps), {"squares": squares}
    ### END SOLUTION


def newton_schulz(G: Array, steps: int) -> Array:
    """Muon's approximate orthogonalisation of G: (m, n), by matrix products alone.

    Scale G to a Frobenius norm of 1. Then, `steps` times, change each singular value s into
    a * s + b * s^3 + c * s^5, with (a, b, c) = MUON, and leave the singular vectors alone.
    """
    ### BEGIN SOLUTION
    a, b, c = MUON
    X = G / np.linalg.norm(G)
    for _ in range(steps):
        A = X @ X.T  # U S^2 U^T, so each factor of A multiplies the singular values by s^2
        X = a * X + (b * A + c * A @ A) @ X
    return X
    ### END SOLUTION
