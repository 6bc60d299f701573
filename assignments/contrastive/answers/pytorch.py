"""The oracle: PyTorch's own losses and autograd."""

import torch
import torch.nn.functional as F

ARRAYS = "torch"


def l2_normalise_backward(dy, x):
    return torch.autograd.grad(F.normalize(x.requires_grad_(), dim=-1), x, dy)[0]


def info_nce_backward(q, k, temperature):
    scores = F.normalize(q.requires_grad_()) @ F.normalize(k.requires_grad_()).T / temperature
    return torch.autograd.grad(F.cross_entropy(scores, torch.arange(len(q))), (scores, q, k))


def sampling_backward(centre, others):
    scores = (others.requires_grad_() * centre.requires_grad_()[:, None]).sum(-1)
    loss = -(F.logsigmoid(scores[:, 0]) + F.logsigmoid(-scores[:, 1:]).sum(1)).mean()
    return torch.autograd.grad(loss, (scores, centre, others))
