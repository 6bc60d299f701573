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
    ### BEGIN SOLUTION
    dtable = np.zeros((n_rows, dout.shape[-1]))
    np.add.at(dtable, ids, dout)  # dtable[ids] += dout would add a repeated id only once
    if padding_idx is not None:
        dtable[padding_idx] = 0
    return dtable
    ### END SOLUTION


def tied_backward(table: Array, ids: Array, targets: Array, padding_idx: int | None) -> Array:
    """The gradient of tied_loss for table: (V, d). padding_idx applies to the lookup only."""
    ### BEGIN SOLUTION
    h = table[ids].mean(axis=1)
    dlogits = np.exp(log_softmax(h @ table.T))
    dlogits[np.arange(len(ids)), targets] -= 1
    dlogits /= len(ids)

    via_head = dlogits.T @ h
    dout = np.stack([dlogits @ table / ids.shape[1]] * ids.shape[1], axis=1)
    via_lookup = embedding_backward(dout, ids, len(table), padding_idx)
    return via_head + via_lookup
    ### END SOLUTION


def soft_cross_entropy_backward(logits: Array, labels: Array, temperature: float) -> Array:
    """The gradient of soft_cross_entropy for logits: (N, V)."""
    ### BEGIN SOLUTION
    predicted = np.exp(log_softmax(logits / temperature))
    return (predicted - labels) / (temperature * len(logits))
    ### END SOLUTION


def chunked_cross_entropy(
    h: Array, W: Array, targets: Array, chunk_size: int
) -> tuple[float, Array, Array]:
    """The mean cross-entropy of h @ W and its gradients, without ever holding all the logits.

    h: (N, d)    W: (d, V)    targets: (N,)
    Work on chunk_size rows at a time. Returns the loss, dh: (N, d) and dW: (d, V).
    """
    ### BEGIN SOLUTION
    total, dh, dW = 0.0, np.empty_like(h), np.zeros_like(W)
    for start in range(0, len(h), chunk_size):
        rows = slice(start, start + chunk_size)
        logp = log_softmax(h[rows] @ W)
        chosen = np.arange(len(logp)), targets[rows]
        total -= logp[chosen].sum()

        dlogits = np.exp(logp)
        dlogits[chosen] -= 1
        dlogits /= len(h)  # the mean is over all the rows, not over this chunk's
        dh[rows] = dlogits @ W.T
        dW += h[rows].T @ dlogits
    return total / len(h), dh, dW
    ### END SOLUTION
