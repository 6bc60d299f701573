"""Tensors, with unfold and fold, and without autograd."""

import torch
from torch.nn.functional import fold, unfold

ARRAYS = "torch"


def conv_forward(x, w, b, stride, pad):
    placing = dict(kernel_size=w.shape[2:], stride=stride, padding=pad)
    columns, rows = unfold(x, **placing), (x.shape[2] + 2 * pad - w.shape[2]) // stride + 1
    out = w.flatten(1) @ columns + b[:, None]
    return out.unflatten(2, (rows, -1)), (x.shape, columns, w, placing)


def conv_backward(dout, cache):
    (shape, columns, w, placing), dout = cache, dout.flatten(2)
    dx = fold(w.flatten(1).T @ dout, shape[2:], **placing)
    return dx, (dout @ columns.mT).sum(0).view_as(w), dout.sum(dim=(0, 2))


def max_pool_forward(x, size, stride):
    out, winners = x.unfold(2, size, stride).unfold(3, size, stride).flatten(4).max(dim=4)
    return out, (x.shape, winners.flatten(2)[:, :, None], size, stride)


def max_pool_backward(dout, cache):
    shape, winners, size, stride = cache
    columns = (torch.arange(size * size)[:, None] == winners) * dout.flatten(2)[:, :, None]
    return fold(columns.flatten(1, 2), shape[2:], size, stride=stride)


def dropout_forward(x, p, training, rng):
    if not training:
        return x, 1.0
    mask = torch.from_numpy(rng.choice([0, 1 / (1 - p)], x.shape, p=[p, 1 - p]))
    return x * mask, mask


def dropout_backward(dout, cache):
    return dout * cache
