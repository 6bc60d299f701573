"""Tensors, for the parts that need no attention."""

import torch

ARRAYS = "torch"


def numerical_gradient(f, x, h):
    nudges = h * torch.eye(x.numel(), dtype=x.dtype).view(-1, *x.shape)
    return x.new_tensor([f(x + nudge) - f(x - nudge) for nudge in nudges]).view(x.shape) / (2 * h)


def linear_backward(dy, x, W):
    return dy @ W.T, x.flatten(0, -2).T @ dy.flatten(0, -2), dy.sum_to_size(W.size(1))


def gelu_backward(dy, a):
    return dy * (torch.special.ndtr(a) + a * (-a.square() / 2).exp() / (2 * torch.pi) ** 0.5)


def residual_backward(dy, x, W):
    dx, dW, _ = linear_backward(gelu_backward(dy, x @ W), x, W)
    return dx + dy, dW
