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
    ### BEGIN SOLUTION
    d = x.shape[-1]
    centred = x - x.mean(axis=-1, keepdims=True)
    s = np.sqrt((centred**2).sum(axis=-1, keepdims=True) / d + eps)
    xhat = centred / s
    u = dy * gamma  # the gradient of xhat

    # x reaches xhat in three ways: directly, through the mean and through the variance.
    direct = u / s
    via_mean = -u.mean(axis=-1, keepdims=True) / s
    via_var = -xhat * (u * xhat).sum(axis=-1, keepdims=True) / d / s
    dx = direct + via_mean + via_var
    return dx, (dy * xhat).reshape(-1, d).sum(axis=0), dy.reshape(-1, d).sum(axis=0)
    ### END SOLUTION


def layernorm_jacobian(x: Array, eps: float) -> Array:
    """The Jacobian of the normalisation of one row x: (d,), before gamma and beta.

    Returns J: (d, d), where J[i, j] is the derivative of xhat[i] with respect to x[j].
    """
    ### BEGIN SOLUTION
    d = len(x)
    centred = x - x.mean()
    s = np.sqrt((centred**2).sum() / d + eps)
    xhat = centred / s

    direct = np.eye(d) / s
    via_mean = -np.ones((d, d)) / d / s
    via_var = -np.outer(xhat, xhat) / d / s
    return direct + via_mean + via_var
    ### END SOLUTION


def rmsnorm_backward(dy: Array, x: Array, gamma: Array, eps: float) -> tuple[Array, Array]:
    """The gradients of rmsnorm_forward, given dy, the gradient of its output.

    dy, x: (..., d)    gamma: (d,)
    Returns dx: (..., d) and dgamma: (d,).
    """
    ### BEGIN SOLUTION
    d = x.shape[-1]
    s = np.sqrt((x**2).sum(axis=-1, keepdims=True) / d + eps)
    xhat = x / s
    u = dy * gamma

    # No mean is taken out, so there is no path through one.
    direct = u / s
    via_var = -xhat * (u * xhat).sum(axis=-1, keepdims=True) / d / s
    dx = direct + via_var
    return dx, (dy * xhat).reshape(-1, d).sum(axis=0)
    ### END SOLUTION
