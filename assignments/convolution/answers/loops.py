"""One number at a time, with no padded copy. The first of tied entries wins."""

from itertools import product

import numpy as np


def meetings(x, w, out, stride, pad):
    """Each entry of out, with each pair of entries that it multiplies."""
    for n, f, i, j in np.ndindex(out.shape):
        for c, u, v in product(*map(range, w.shape[1:])):
            row, column = i * stride + u - pad, j * stride + v - pad
            if 0 <= row < x.shape[2] and 0 <= column < x.shape[3]:
                yield (n, f, i, j), (n, c, row, column), (f, c, u, v)


def conv_forward(x, w, b, stride, pad):
    counts = [len(range(0, x.shape[a] + 2 * pad - w.shape[a] + 1, stride)) for a in (2, 3)]
    out = np.zeros((len(x), len(w), *counts)) + b[:, None, None]
    for at_out, at_x, at_w in meetings(x, w, out, stride, pad):
        out[at_out] += x[at_x] * w[at_w]
    return out, dict(x=x, w=w, stride=stride, pad=pad)


def conv_backward(dout, cache):
    x, w = cache["x"], cache["w"]
    dx, dw = np.zeros(x.shape), np.zeros(w.shape)
    for at_out, at_x, at_w in meetings(x, w, dout, cache["stride"], cache["pad"]):
        dx[at_x] += dout[at_out] * w[at_w]
        dw[at_w] += dout[at_out] * x[at_x]
    return dx, dw, [dout[:, f].sum() for f in range(len(w))]


def max_pool_forward(x, size, stride):
    out = np.zeros((*x.shape[:2], *((side - size) // stride + 1 for side in x.shape[2:])))
    winners = {}
    for n, c, i, j in np.ndindex(out.shape):
        window = [(n, c, i * stride + u, j * stride + v) for v in range(size) for u in range(size)]
        winners[n, c, i, j] = max(window, key=lambda place: x[place])
        out[n, c, i, j] = x[winners[n, c, i, j]]
    return out, (x.shape, winners)


def max_pool_backward(dout, cache):
    dx = np.zeros(cache[0])
    for at_out, at_x in cache[1].items():
        dx[at_x] += dout[at_out]
    return dx


def dropout_forward(x, p, training, rng):
    factors = [1.0] * x.size
    if training:
        factors = [0.0 if rng.random() < p else 1 / (1 - p) for _ in factors]
    return x * np.reshape(factors, x.shape), factors


def dropout_backward(dout, cache):
    return dout * np.reshape(cache, dout.shape)
