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
    ### BEGIN SOLUTION
    length = np.linalg.norm(x, axis=-1, keepdims=True)
    y = x / length
    direct = dy / length
    via_length = -y * (dy * y).sum(axis=-1, keepdims=True) / length
    return direct + via_length
    ### END SOLUTION


def info_nce_backward(q: Array, k: Array, temperature: float) -> tuple[Array, Array, Array]:
    """The gradients of info_nce_loss(info_nce_scores(q, k, temperature)).

    Returns dscores: (N, N), dq: (N, d) and dk: (N, d).
    """
    ### BEGIN SOLUTION
    scores = info_nce_scores(q, k, temperature)
    p = np.exp(scores - scores.max(axis=1, keepdims=True))
    dscores = (p / p.sum(axis=1, keepdims=True) - np.eye(len(q))) / len(q)

    dcosines = dscores / temperature
    dq = l2_normalise_backward(dcosines @ l2_normalise(k), q)
    dk = l2_normalise_backward(dcosines.T @ l2_normalise(q), k)
    return dscores, dq, dk
    ### END SOLUTION


def sampling_backward(centre: Array, others: Array) -> tuple[Array, Array, Array]:
    """The gradients of sampling_loss(sampling_scores(centre, others)).

    Returns dscores: (N, 1 + K), dcentre: (N, d) and dothers: (N, 1 + K, d).
    """
    ### BEGIN SOLUTION
    z = sampling_scores(centre, others)
    dscores = (1 + np.tanh(z / 2)) / 2  # the sigmoid, in a form that cannot overflow
    dscores[:, 0] -= 1
    dscores /= len(centre)
    return (
        dscores,
        np.einsum("nk,nkd->nd", dscores, others),
        np.einsum("nk,nd->nkd", dscores, centre),
    )
    ### END SOLUTION
