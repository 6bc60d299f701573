"""Softmax and cross-entropy: the loss, its gradient, and the linear head before it."""

import numpy as np

Array = np.ndarray


def cross_entropy(logits: Array, targets: Array, ignore_index: int = -100) -> float:
    """The mean of -log softmax(logits)[target], over the rows that are not ignored.

    logits:  (N, V)
    targets: (N,) integers. A row whose target is ignore_index is left out; at least one is not.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def cross_entropy_backward(logits: Array, targets: Array, ignore_index: int = -100) -> Array:
    """The gradient of cross_entropy with respect to logits.

    Returns dlogits: (N, V).
    """
    # YOUR CODE HERE
    raise NotImplementedError


def head_backward(h: Array, W: Array, targets: Array) -> tuple[Array, Array]:
    """The gradients of cross_entropy(h @ W, targets).

    h: (N, d)    W: (d, V)    targets: (N,), with no row ignored
    Returns dh: (N, d) and dW: (d, V).
    """
    # YOUR CODE HERE
    raise NotImplementedError
