"""The oracle: PyTorch's own layers and autograd."""

import torch
import torch.nn.functional as F

ARRAYS = "torch"


def layernorm_backward(dy, x, gamma, eps):
    leaves = [t.requires_grad_() for t in (x, gamma, torch.zeros_like(gamma))]
    return torch.autograd.grad(F.layer_norm(x, gamma.shape, *leaves[1:], eps), leaves, dy)


def layernorm_jacobian(x, eps):
    return torch.autograd.functional.jacobian(lambda row: F.layer_norm(row, x.shape, eps=eps), x)


def rmsnorm_backward(dy, x, gamma, eps):
    y = F.rms_norm(x.requires_grad_(), gamma.shape, gamma.requires_grad_(), eps)
    return torch.autograd.grad(y, (x, gamma), dy)
