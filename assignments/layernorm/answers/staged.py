"""One node of the graph at a time, with parameter gradients of shape (1, d)."""

import numpy as np


def scale_backward(dxhat, v, eps):
    square = np.mean(v**2, -1, keepdims=True)
    inverse = (square + eps) ** -0.5
    dinverse = np.sum(dxhat * v, -1, keepdims=True)
    dsquare = dinverse * -0.5 * inverse / (square + eps)
    return dxhat * inverse + dsquare * 2 * v / v.shape[-1], v * inverse


def over_rows(array):
    return array.reshape(-1, array.shape[-1]).sum(0, keepdims=True)


def layernorm_backward(dy, x, gamma, eps):
    x -= x.mean(-1, keepdims=True)
    dcentred, xhat = scale_backward(dy * gamma, x, eps)
    dmean = -dcentred.sum(-1, keepdims=True)
    return [dcentred + dmean / x.shape[-1], over_rows(dy * xhat), over_rows(dy)]


def layernorm_jacobian(x, eps):
    identity = np.eye(len(x), dtype=x.dtype)
    return layernorm_backward(identity, np.tile(x, (len(x), 1)), np.ones_like(x), eps)[0]


def rmsnorm_backward(dy, x, gamma, eps):
    dx, xhat = scale_backward(dy * gamma, x, eps)
    return dx, over_rows(dy * xhat)
