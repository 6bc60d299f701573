"""An explicit Jacobian for each row, in a loop."""

import numpy as np


def normalise_jacobian(v, eps):
    variance = v @ v / len(v) + eps
    return (np.eye(len(v)) - v[:, None] * v / len(v) / variance) / variance**0.5, v / variance**0.5


def layernorm_jacobian(x, eps):
    return normalise_jacobian(x - x.mean(), eps)[0] @ (np.eye(len(x)) - 1 / len(x))


def by_rows(dy, x, gamma, eps, centring):
    rows, dgamma = [], 0
    for g, row in zip(dy.reshape(-1, len(gamma)), x.reshape(-1, len(gamma)), strict=True):
        jacobian, xhat = normalise_jacobian(centring @ row, eps)
        rows.append((g * gamma) @ jacobian @ centring)
        dgamma = dgamma + g * xhat
    return np.reshape(rows, x.shape), dgamma


def layernorm_backward(dy, x, gamma, eps):
    d = len(gamma)
    return *by_rows(dy, x, gamma, eps, np.eye(d) - 1 / d), sum(dy.reshape(-1, d))


def rmsnorm_backward(dy, x, gamma, eps):
    return by_rows(dy, x, gamma, eps, np.eye(len(gamma)))
