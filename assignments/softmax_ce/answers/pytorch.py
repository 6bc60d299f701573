"""The oracle: PyTorch's own loss and autograd."""

import torch
import torch.nn.functional as F

ARRAYS = "torch"


def cross_entropy(logits, targets, ignore_index=-100):
    return F.cross_entropy(logits, targets, ignore_index=ignore_index)


def cross_entropy_backward(logits, targets, ignore_index=-100):
    F.cross_entropy(logits.requires_grad_(), targets, ignore_index=ignore_index).backward()
    return logits.grad


def head_backward(h, W, targets):
    loss = F.cross_entropy(h.requires_grad_() @ W.requires_grad_(), targets)
    return torch.autograd.grad(loss, (h, W))
