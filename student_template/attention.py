"""Attention, backwards: the softmax, one head, and causal multi-head self-attention."""

import numpy as np

Array = np.ndarray


def softmax(s: Array) -> Array:
    """Over the last axis."""
    weights = np.exp(s - np.amax(s, -1, keepdims=True))
    return weights / np.sum(weights, -1, keepdims=True)


def attention_forward(q: Array, k: Array, v: Array, mask: Array | None) -> Array:
    """q: (..., Tq, d)    k: (..., Tk, d)    v: (..., Tk, dv)    mask: None or (Tq, Tk)

    mask is True where attention is allowed, and every row allows at least one key.
    """
    scores = q @ k.swapaxes(-1, -2) / q.shape[-1] ** 0.5
    if mask is not None:
        scores = np.where(mask, scores, -np.inf)
    return softmax(scores) @ v


def split_heads(x: Array, n_heads: int) -> Array:
    """(B, T, D) -> (B, n_heads, T, D / n_heads). Head i takes the i-th block of columns."""
    B, T, _ = x.shape
    return x.reshape(B, T, n_heads, -1).swapaxes(1, 2)


def merge_heads(x: Array) -> Array:
    """The inverse of split_heads."""
    B, _, T, _ = x.shape
    return x.swapaxes(1, 2).reshape(B, T, -1)


def multihead_forward(x: Array, Wq: Array, Wk: Array, Wv: Array, Wo: Array, n_heads: int) -> Array:
    """Causal self-attention. x: (B, T, D), and each weight is (D, D)."""
    q, k, v = (split_heads(x @ W, n_heads) for W in (Wq, Wk, Wv))
    causal = np.tri(x.shape[1], dtype=bool)
    return merge_heads(attention_forward(q, k, v, causal)) @ Wo


def softmax_backward(dp: Array, p: Array) -> Array:
    """The gradient of s, given p = softmax(s) and its gradient dp. All are (..., T)."""
    # YOUR CODE HERE
    raise NotImplementedError


def attention_backward(
    dout: Array, q: Array, k: Array, v: Array, mask: Array | None
) -> tuple[Array, Array, Array]:
    """The gradients of attention_forward, given dout: (..., Tq, dv).

    Returns dq, dk and dv, shaped like q, k and v.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def multihead_backward(
    dout: Array, x: Array, Wq: Array, Wk: Array, Wv: Array, Wo: Array, n_heads: int
) -> tuple[Array, Array, Array, Array, Array]:
    """The gradients of multihead_forward, given dout: (B, T, D).

    Returns dx: (B, T, D), then dWq, dWk, dWv and dWo: (D, D).
    """

    # YOUR CODE HERE
    raise NotImplementedError
