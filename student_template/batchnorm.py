"""BatchNorm: the three paths from x to the output, and the running statistics."""

import numpy as np

Array = np.ndarray


def batchnorm_forward(x: Array, gamma: Array, beta: Array, eps: float) -> Array:
    """Normalise x: (n, d) over the batch, then scale and shift by gamma, beta: (d,)."""
    n = len(x)
    mean = x.mean(axis=0)
    var = ((x - mean) ** 2).sum(axis=0) / (n - 1)  # n - 1, not n
    xhat = (x - mean) / np.sqrt(var + eps)
    return gamma * xhat + beta


def batchnorm_terms(dy: Array, x: Array, gamma: Array, eps: float) -> tuple[Array, Array, Array]:
    """The gradient of x, split by the path that it takes. The three add up to dx.

    dy, x: (n, d)    gamma: (d,)
    Returns direct, via_mean and via_var: each (n, d), with its sign.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def batchnorm_backward(dy: Array, x: Array, gamma: Array, eps: float) -> tuple[Array, Array, Array]:
    """The gradients of batchnorm_forward, given dy, the gradient of its output.

    dy, x: (n, d)    gamma: (d,)
    Returns dx: (n, d), dgamma: (d,) and dbeta: (d,).
    """
    # YOUR CODE HERE
    raise NotImplementedError


def update_running(
    running_mean: Array, running_var: Array, x: Array, momentum: float
) -> tuple[Array, Array]:
    """Move the running statistics a fraction `momentum` of the way to this batch's.

    running_mean, running_var: (d,)    x: (n, d), whose variance divides by n - 1
    Returns the new mean: (d,) and variance: (d,).
    """
    # YOUR CODE HERE
    raise NotImplementedError
