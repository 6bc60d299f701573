"""Contrastive losses: unit vectors, InfoNCE, and skip-gram with negative sampling."""

import numpy as np

Array = np.ndarray


def l2_normalise(x: Array) -> Array:
    """Scale each row of x: (..., d) to length 1. No row is 0."""
    return x / np.linalg.norm(x, axis=-1, keepdims=True)


def info_nce_scores(q: Array, k: Array, temperature: float) -> Array:
    """(N, N) scores from q, k: (N, d). k[i] is the match for q[i], and the rest are negatives."""
    return l2_normalise(q) @ l2_normalise(k).T / temperature


def info_nce_loss(scores: Array) -> float:
    """The mean cross-entropy of each row, whose target is on the diagonal."""
    return np.mean(np.logaddexp.reduce(scores, axis=1) - np.diag(scores))


def sampling_scores(centre: Array, others: Array) -> Array:
    """(N, 1 + K) scores from centre: (N, d) and others: (N, 1 + K, d).

    others[n, 0] is a word that was seen near centre[n]. The other K were drawn at random.
    """
    return np.einsum("nd,nkd->nk", centre, others)


def sampling_loss(scores: Array) -> float:
    """The mean over rows of -log sigmoid(the first score) - sum(log sigmoid(-each other one))."""
    return np.mean(np.logaddexp(0, -scores[:, 0]) + np.logaddexp(0, scores[:, 1:]).sum(axis=1))


def l2_normalise_backward(dy: Array, x: Array) -> Array:
    """The gradient of x: (..., d), given dy, the gradient of l2_normalise(x)."""
    # YOUR CODE HERE
    raise NotImplementedError


def info_nce_backward(q: Array, k: Array, temperature: float) -> tuple[Array, Array, Array]:
    """The gradients of info_nce_loss(info_nce_scores(q, k, temperature)).

    Returns dscores: (N, N), dq: (N, d) and dk: (N, d).
    """
    # YOUR CODE HERE
    raise NotImplementedError


def sampling_backward(centre: Array, others: Array) -> tuple[Array, Array, Array]:
    """The gradients of sampling_loss(sampling_scores(centre, others)).

    Returns dscores: (N, 1 + K), dcentre: (N, d) and dothers: (N, 1 + K, d).
    """
    # YOUR CODE HERE
    raise NotImplementedError
