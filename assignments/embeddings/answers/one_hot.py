"""Lookups as products with one-hot rows, and one row at a time in place of chunks."""

import numpy as np


def softmax(z):
    e = np.exp(z - z.max(-1, keepdims=True))
    return e / e.sum(-1, keepdims=True)


def one_hot(ids, n_rows, skipped=None):
    return ((ids[..., None] == np.arange(n_rows)) & (ids != skipped)[..., None]).astype(int)


def embedding_backward(dout, ids, n_rows, padding_idx):
    return np.tensordot(one_hot(ids, n_rows, padding_idx), dout, [range(ids.ndim)] * 2)


def soft_cross_entropy_backward(logits, labels, temperature):
    logits /= temperature
    return (softmax(logits) - labels) / len(labels) / temperature


def tied_backward(table, ids, targets, padding_idx):
    h = one_hot(ids, len(table)).mean(1) @ table
    dlogits = soft_cross_entropy_backward(h @ table.T, one_hot(targets, len(table)), 1)
    return dlogits.T @ h + one_hot(ids, len(table), padding_idx).mean(1).T @ dlogits @ table


def chunked_cross_entropy(h, W, targets, chunk_size):
    losses, dh, dW = [], [], 0
    for row, target in zip(h, targets, strict=True):
        p = softmax(row @ W)
        losses.append(np.logaddexp.reduce(row @ W) - row @ W[:, target])
        p[target] -= 1
        dh.append(W @ p / len(h))
        dW = dW + np.outer(row, p) / len(h)
    return [np.mean(losses), dh, dW]
