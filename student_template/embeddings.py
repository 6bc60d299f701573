"""Both ends of a language model: the lookup, a tied head, soft labels, and a loss in chunks."""

import numpy as np

Array = np.ndarray


def log_softmax(logits: Array) -> Array:
    """Over the last axis."""
    logits = logits - np.amax(logits, -1, keepdims=True)
    return logits - np.log(np.sum(np.exp(logits), -1, keepdims=True))


def tied_loss(table: Array, ids: Array, targets: Array) -> float:
    """A model whose head is its own table: (V, d). ids: (N, T) and targets: (N,)."""
    h = table[ids].mean(axis=1)
    return -log_softmax(h @ table.T)[np.arange(len(ids)), targets].mean()


def soft_cross_entropy(logits: Array, labels: Array, temperature: float) -> float:
    """logits and labels are (N, V). Each row of labels is a distribution."""
    return -(labels * log_softmax(logits / temperature)).sum(axis=1).mean()


def embedding_backward(dout: Array, ids: Array, n_rows: int, padding_idx: int | None) -> Array:
    """The gradient of table: (n_rows, d), given dout: (..., d), the gradient of table[ids].

    The row padding_idx gets no gradient from the lookup. None means that there is no such row.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def tied_backward(table: Array, ids: Array, targets: Array, padding_idx: int | None) -> Array:
    """The gradient of tied_loss for table: (V, d). padding_idx applies to the lookup only."""
    # YOUR CODE HERE
    raise NotImplementedError


def soft_cross_entropy_backward(logits: Array, labels: Array, temperature: float) -> Array:
    """The gradient of soft_cross_entropy for logits: (N, V)."""
    # YOUR CODE HERE
    raise NotImplementedError


def chunked_cross_entropy(
    h: Array, W: Array, targets: Array, chunk_size: int
) -> tuple[float, Array, Array]:
    """The mean cross-entropy of h @ W and its gradients, without ever holding all the logits.

    h: (N, d)    W: (d, V)    targets: (N,)
    Work on chunk_size rows at a time. Returns the loss, dh: (N, d) and dW: (d, V).
    """
    # YOUR CODE HERE
    raise NotImplementedError
