"""One node of the graph at a time, with results of shape (1, d)."""

import numpy as np


def statistics(x):
    mean = x.sum(0, keepdims=True) / len(x)
    return mean, np.square(x - mean).sum(0, keepdims=True) / (len(x) - 1)


def batchnorm_terms(dy, x, gamma, eps):
    mean, var = statistics(x)
    dxhat = dy * gamma
    dvar = (dxhat * (x - mean)).sum(0) * -0.5 * (var + eps) ** -1.5
    dmean = -(dxhat * (var + eps) ** -0.5).sum(0) - dvar * 2 * (x - mean).sum(0) / (len(x) - 1)
    via_mean = np.repeat(dmean / len(x), len(x), axis=0)
    return dxhat / np.sqrt(var + eps), via_mean, dvar * 2 * (x - mean) / (len(x) - 1)


def batchnorm_backward(dy, x, gamma, eps):
    mean, var = statistics(x)
    dgamma = (dy * (x - mean)).sum(0, keepdims=True) / np.sqrt(var + eps)
    return [np.sum(batchnorm_terms(dy, x, gamma, eps), 0), dgamma, dy.sum(0, keepdims=True)]


def update_running(running_mean, running_var, x, momentum):
    pairs = zip((running_mean, running_var), statistics(x), strict=True)
    return [old + momentum * (new - old) for old, new in pairs]
