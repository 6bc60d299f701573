"""One-hot targets, logaddexp and einsum."""

import numpy as np


def parts(logits, targets, ignore_index):
    kept = (targets != ignore_index)[:, None]
    one_hot = (targets[:, None] == np.arange(logits.shape[1])) & kept
    logits -= logits.max(1)[:, None]
    return logits - np.logaddexp.reduce(logits, axis=1)[:, None], one_hot, kept / kept.sum()


def cross_entropy(logits, targets, ignore_index=-100):
    logp, one_hot, weight = parts(logits, targets, ignore_index)
    return float(-(logp * one_hot * weight).sum())


def cross_entropy_backward(logits, targets, ignore_index=-100):
    logp, one_hot, weight = parts(logits, targets, ignore_index)
    return weight * (np.exp(logp) - one_hot)


def head_backward(h, W, targets):
    g = cross_entropy_backward(np.einsum("nd,dv->nv", h, W), targets)
    return np.einsum("nv,dv->nd", g, W), np.einsum("nd,nv->dv", h, g)
