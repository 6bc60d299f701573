"""LayerNorm and RMSNorm: gradients through statistics that depend on the input."""

import numpy as np

Array = np.ndarray


def layernorm_forward(x: Array, gamma: Array, beta: Array, eps: float) -> Array:
    """Normalise x: (..., d) over its last axis, then scale and shift by gamma, beta: (d,)."""
    mean = x.mean(axis=-1, keepdims=True)
    var = ((x - mean) ** 2).mean(axis=-1, keepdims=True)
    xhat = (x - mean) / np.sqrt(var + eps)
    return gamma * xhat + beta


def rmsnorm_forward(x: Array, gamma: Array, eps: float) -> Array:
    """Like LayerNorm, but with no mean taken out and no shift."""
    mean_square = (x**2).mean(axis=-1, keepdims=True)
    xhat = x / np.sqrt(mean_square + eps)
    return gamma * xhat


def layernorm_backward(dy: Array, x: Array, gamma: Array, eps: float) -> tuple[Array, Array, Array]:
    """The gradients of layernorm_forward, given dy, the gradient of its output.

    dy, x: (..., d), with any number of leading axes    gamma: (d,)
    Returns dx: (..., d), dgamma: (d,) and dbeta: (d,).
    """
    # YOUR CODE HERE
    raise NotImplementedError


def layernorm_jacobian(x: Array, eps: float) -> Array:
    """The Jacobian of the normalisation of one row x: (d,), before gamma and beta.

    Returns J: (d, d), where J[i, j] is the derivative of xhat[i] with respect to x[j].
    """
    # YOUR CODE HERE
    raise NotImplementedError


def rmsnorm_backward(dy: Array, x: Array, gamma: Array, eps: float) -> tuple[Array, Array]:
    """The gradients of rmsnorm_forward, given dy, the gradient of its output.

    dy, x: (..., d)    gamma: (d,)
    Returns dx: (..., d) and dgamma: (d,).
    """
    # YOUR CODE HERE
    raise NotImplementedError
