"""An explicit softmax Jacobian, einsum, a finite mask value and a loop over the heads."""

import numpy as np


def softmax_backward(dp, p):
    jacobian = p[..., None] * (np.eye(p.shape[-1], dtype=p.dtype) - p[..., None, :])
    return np.einsum("...i,...ij->...j", dp, jacobian)


def weights(q, k, mask):
    s = np.einsum("...qd,...kd->...qk", q, k) / np.sqrt(k.shape[-1])
    if mask is not None:
        s[..., ~mask] = -1e9
    return np.exp(s - np.logaddexp.reduce(s - s.max(), -1, keepdims=True) - s.max())


def attention_backward(dout, q, k, v, mask):
    p = weights(q, k, mask)
    ds = softmax_backward(np.einsum("...qe,...ke->...qk", dout, v), p) / np.sqrt(k.shape[-1])
    over_queries = "...qk,...qd->...kd"
    return [ds @ k, np.einsum(over_queries, ds, q), np.einsum(over_queries, p, dout)]


def multihead_backward(dout, x, Wq, Wk, Wv, Wo, n_heads):
    mask = np.arange(x.shape[1])[:, None] >= np.arange(x.shape[1])
    dx, dW = np.zeros_like(x), np.zeros((4, *Wq.shape))
    for columns in np.split(np.arange(len(Wq)), n_heads):
        slices = [W[:, columns] for W in (Wq, Wk, Wv)]
        q, k, v = (x @ W for W in slices)
        dW[3][columns] = np.tensordot(weights(q, k, mask) @ v, dout, ([0, 1], [0, 1]))
        for i, g in enumerate(attention_backward(dout @ Wo[columns].T, q, k, v, mask)):
            dx += g @ slices[i].T
            dW[i][:, columns] = np.tensordot(x, g, ([0, 1], [0, 1]))
    return dx, *dW
