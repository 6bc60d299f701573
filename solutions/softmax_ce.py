"""Softmax and cross-entropy: the loss, its gradient, and the linear head before it."""

import numpy as np

Array = np.ndarray


### BEGIN SOLUTION
def log_softmax(logits: Array) -> Array:
    # Shifting a row changes no probability. With its largest entry at 0, exp cannot overflow.
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


### END SOLUTION


def cross_entropy(logits: Array, targets: Array, ignore_index: int = -100) -> float:
    """The mean of -log softmax(logits)[target], over the rows that are not ignored.

    logits:  (N, V)
    targets: (N,) integers. A row whose target is ignore_index is left out; at least one is not.
    """
    ### BEGIN SOLUTION
    rows = np.flatnonzero(targets != ignore_index)
    losses = -log_softmax(logits)[rows, targets[rows]]
    return losses.sum() / len(rows)
    ### END SOLUTION


def cross_entropy_backward(logits: Array, targets: Array, ignore_index: int = -100) -> Array:
    """The gradient of cross_entropy with respect to logits.

    Returns dlogits: (N, V).
    """
    ### BEGIN SOLUTION
    rows = np.flatnonzero(targets != ignore_index)
    dlogits = np.zeros_like(logits)
    dlogits[rows] = np.exp(log_softmax(logits[rows]))
    dlogits[rows, targets[rows]] -= 1
    return dlogits / len(rows)
    ### END SOLUTION


def head_backward(h: Array, W: Array, targets: Array) -> tuple[Array, Array]:
    """The gradients of cross_entropy(h @ W, targets).

    h: (N, d)    W: (d, V)    targets: (N,), with no row ignored
    Returns dh: (N, d) and dW: (d, V).
    """
    ### BEGIN SOLUTION
    dlogits = cross_entropy_backward(h @ W, targets)
    return dlogits @ W.T, h.T @ dlogits
    ### END SOLUTION
