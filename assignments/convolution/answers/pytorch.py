"""The oracle: PyTorch's own layers and autograd."""

import torch
import torch.nn.functional as F

ARRAYS = "torch"


def recorded(layer, leaves, *settings):
    out = layer(*(leaf.requires_grad_() for leaf in leaves), *settings)
    return out, lambda dout: torch.autograd.grad(out, leaves, dout)


def conv_forward(x, w, b, stride, pad):
    return recorded(F.conv2d, (x, w, b), stride, pad)


def conv_backward(dout, cache):
    return cache(dout)


def max_pool_forward(x, size, stride):
    return recorded(F.max_pool2d, (x,), size, stride)


def max_pool_backward(dout, cache):
    return cache(dout)[0]


def dropout_forward(x, p, training, rng):
    torch.default_generator.manual_seed(int(rng.integers(2**31)))
    return recorded(F.dropout, (x,), p, training)


def dropout_backward(dout, cache):
    return cache(dout)[0]
