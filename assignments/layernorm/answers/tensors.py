"""Tensors, without autograd."""

import torch

ARRAYS = "torch"


def layernorm_backward(dy, x, gamma, eps):
    dx, dgamma = rmsnorm_backward(dy, x - x.mean(dim=-1, keepdim=True), gamma, eps)
    return dx - dx.mean(dim=-1, keepdim=True), dgamma, dy.sum_to_size(gamma.shape)


def layernorm_jacobian(x, eps):
    r = torch.rsqrt(x.var(unbiased=False) + eps)
    xhat = (x - x.mean()) * r
    return r * (torch.eye(len(x)) - (1 + xhat.outer(xhat)) / len(x))


def rmsnorm_backward(dy, x, gamma, eps):
    r = torch.rsqrt(x.pow(2).mean(dim=-1, keepdim=True) + eps)
    dx = r * gamma * dy - r**3 * x * (gamma * dy * x).mean(dim=-1, keepdim=True)
    return dx, (dy * x * r).sum_to_size(gamma.shape)
