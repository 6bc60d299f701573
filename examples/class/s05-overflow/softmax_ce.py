import numpy as np


def softmax(z):
    return np.exp(z) / np.exp(z).sum(1, keepdims=True)


def cross_entropy(logits, targets, ignore_index=-100):
    keep = targets != ignore_index
    return -np.log(softmax(logits)[keep, targets[keep]]).mean()


def cross_entropy_backward(logits, targets, ignore_index=-100):
    keep = targets != ignore_index
    p = softmax(logits) * keep[:, None]
    p[keep, targets[keep]] -= 1
    return p / keep.sum()


def head_backward(h, W, targets):
    raise NotImplementedError
