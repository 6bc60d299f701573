"""One feature at a time, with an explicit Jacobian for each path."""

import numpy as np


def batchnorm_terms(dy, x, gamma, eps):
    n = len(x)
    terms = np.zeros((3, *x.shape))
    for j, column in enumerate(x.T):
        c = column - sum(column) / n
        variance = c @ c / (n - 1) + eps
        paths = np.eye(n), np.full((n, n), -1 / n), -c[:, None] * c / (n - 1) / variance
        terms[:, :, j] = np.array(paths) @ dy[:, j] * gamma[j] / variance**0.5
    return list(terms)


def batchnorm_backward(dy, x, gamma, eps):
    xhat = (x - x.mean(0)) / (x.std(0, ddof=1) ** 2 + eps) ** 0.5
    return sum(batchnorm_terms(dy, x, gamma, eps)), np.einsum("nd,nd->d", dy, xhat), sum(dy)


def update_running(running_mean, running_var, x, momentum):
    for j, column in enumerate(x.T):
        running_mean[j] += momentum * (column.mean() - running_mean[j])
        running_var[j] += momentum * (np.cov(column) - running_var[j])
    return running_mean, running_var
