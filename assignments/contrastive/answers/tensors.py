"""Tensors, without autograd."""

import torch

ARRAYS = "torch"


def l2_normalise_backward(dy, x):
    r = x.norm(dim=-1, keepdim=True).reciprocal()
    return r * dy - r**3 * x * (x * dy).sum(dim=-1, keepdim=True)


def info_nce_backward(q, k, temperature):
    dscores = (info_nce_scores(q, k, temperature).softmax(dim=1) - torch.eye(len(q))) / len(q)
    dq = l2_normalise_backward(dscores @ l2_normalise(k) / temperature, q)
    return dscores, dq, l2_normalise_backward(dscores.T @ l2_normalise(q) / temperature, k)


def sampling_backward(centre, others):
    labels = (torch.arange(others.size(1)) == 0).double()
    dscores = (sampling_scores(centre, others).sigmoid() - labels) / len(centre)
    column = dscores.unsqueeze(-1)
    return dscores, (column * others).sum(dim=1), column * centre.unsqueeze(1)
