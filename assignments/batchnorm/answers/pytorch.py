"""The oracle: autograd, with each path cut out in turn, and PyTorch's running statistics."""

import torch

ARRAYS = "torch"


def batchnorm_terms(dy, x, gamma, eps):
    direct, for_mean, for_var = copies = [x.clone().requires_grad_() for _ in range(3)]
    y = gamma * (direct - for_mean.mean(0)) / (for_var.var(0) + eps).sqrt()
    return torch.autograd.grad(y, copies, dy)


def batchnorm_backward(dy, x, gamma, eps):
    leaves = [t.requires_grad_() for t in (x, gamma, torch.zeros_like(gamma))]
    y = gamma * (x - x.mean(0)) / (x.var(0) + eps).sqrt() + leaves[2]
    return torch.autograd.grad(y, leaves, dy)


def update_running(running_mean, running_var, x, momentum):
    torch.nn.functional.batch_norm(x, running_mean, running_var, training=True, momentum=momentum)
    return running_mean, running_var
