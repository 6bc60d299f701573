"""Tensors, without autograd."""

import torch

ARRAYS = "torch"


def cross_entropy(logits, targets, ignore_index=-100):
    keep = targets != ignore_index
    return -logits[keep].log_softmax(dim=1).gather(1, targets[keep].unsqueeze(1)).mean()


def cross_entropy_backward(logits, targets, ignore_index=-100):
    keep = targets != ignore_index
    one_hot = torch.nn.functional.one_hot(targets.clamp(min=0), logits.size(1))
    return (logits.softmax(dim=1) - one_hot) * keep.unsqueeze(1) / keep.sum()


def head_backward(h, W, targets):
    dlogits = cross_entropy_backward(h.mm(W), targets)
    return dlogits.mm(W.t()), h.t().mm(dlogits)
