"""Tensors, without autograd."""

import torch

ARRAYS = "torch"


def batchnorm_terms(dy, x, gamma, eps):
    r = torch.rsqrt(x.var(dim=0) + eps)
    xhat, g = (x - x.mean(dim=0)) * r, dy * gamma * r
    return g, -g.mean(dim=0).expand_as(x), -xhat * (g * xhat).sum(dim=0) / (x.size(0) - 1)


def batchnorm_backward(dy, x, gamma, eps):
    xhat = (x - x.mean(dim=0)) * torch.rsqrt(x.var(dim=0) + eps)
    dx = torch.stack(batchnorm_terms(dy, x, gamma, eps)).sum(dim=0)
    return dx, (dy * xhat).sum(dim=0), dy.sum(dim=0)


def update_running(running_mean, running_var, x, momentum):
    return running_mean.lerp(x.mean(dim=0), momentum), running_var.lerp(x.var(dim=0), momentum)
