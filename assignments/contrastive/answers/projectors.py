"""Explicit projection matrices, and loops over the examples."""

import numpy as np


def l2_normalise_backward(dy, x):
    square = np.einsum("...i,...i", x, x)[..., None, None]
    jacobian = (np.eye(x.shape[-1]) - x[..., None] * x[..., None, :] / square) / square**0.5
    return np.einsum("...i,...ij->...j", dy, jacobian)


def info_nce_backward(q, k, temperature):
    dscores = []
    for i, row in enumerate(info_nce_scores(q, k, temperature)):
        p = np.exp(row - max(row))
        dscores.append((p / sum(p) - (np.arange(len(q)) == i)) / len(q))
    dq = l2_normalise_backward(np.dot(dscores, l2_normalise(k)), q) / temperature
    dk = l2_normalise_backward(np.transpose(dscores) @ l2_normalise(q), k) / temperature
    return [dscores, dq, dk]


def sampling_backward(centre, others):
    signs = np.array([-1] + [1] * (others.shape[1] - 1))
    dscores, dcentre, dothers = np.zeros(others.shape[:2]), 0 * centre, 0 * others
    for n in range(len(centre)):
        dscores[n] = signs / (1 + np.exp(-signs * (others[n] @ centre[n]))) / len(centre)
        dcentre[n], dothers[n] = dscores[n] @ others[n], np.outer(dscores[n], centre[n])
    return dscores, dcentre, dothers
