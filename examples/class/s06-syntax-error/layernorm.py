import numpy as np


def layernorm_backward(dy, x, gamma, eps):
    r = 1 / np.sqrt(x.var(-1, keepdims=True) + eps)
    xhat = r * (x - x.mean(-1, keepdims=True))
    g = dy * gamma
    dx = r * (g - g.mean(-1, keepdims=True) - xhat * (g * xhat).mean(-1, keepdims=True))
    rows = tuple(range(x.ndim - 1))
    return dx, (dy * xhat).sum(rows), dy.sum(rows)


def layernorm_jacobian(x, eps):
    return np.array([layernorm_backward(row, x, 1, eps)[0] for row in np.eye(len(x))])


def rmsnorm_backward(dy, x, gamma, eps):
    r = ((x * x).mean(-1, keepdims=True) + eps ** -0.5
    dx = r * dy * gamma - r**3 * x * (dy * gamma * x).mean(-1, keepdims=True)
    return dx, (dy * x * r).sum(tuple(range(x.ndim - 1)))
