"""einsum on a view of all the windows. Each cache is the backward pass itself, as a closure."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def windows_of(x, shape, stride):
    return sliding_window_view(x, shape, axis=(2, 3))[:, :, ::stride, ::stride]


def added_up(dwindows, shape, stride):
    dx, (rows, columns) = np.zeros(shape), dwindows.shape[2:4]
    for u, v in np.ndindex(dwindows.shape[4:]):
        dx[:, :, u::stride, v::stride][:, :, :rows, :columns] += dwindows[..., u, v]
    return dx


def conv_forward(x, w, b, stride, pad):
    padded = np.pad(x, [(0,), (0,), (pad,), (pad,)])
    windows = windows_of(padded, w.shape[2:], stride)

    def backward(dout):
        dx = added_up(np.einsum("nfij,fcuv->ncijuv", dout, w), padded.shape, stride)
        inside = slice(pad, -pad or None)
        dw = np.einsum("nfij,ncijuv->fcuv", dout, windows)
        return dx[..., inside, inside], dw, np.einsum("nfij->f", dout)

    return np.einsum("ncijuv,fcuv->nfij", windows, w) + b.reshape(-1, 1, 1), backward


def max_pool_forward(x, size, stride):
    windows = windows_of(x, (size, size), stride)
    flat = windows.reshape(*windows.shape[:4], -1)
    first = np.eye(size * size)[flat.argmax(-1)].reshape(windows.shape)
    return flat.max(-1), lambda dout: added_up(first * dout[..., None, None], x.shape, stride)


def dropout_forward(x, p, training, rng):
    """Drops a fixed share of the entries, chosen by lot."""
    if not training:
        return x, lambda dout: dout
    is_dropped = rng.permutation(x.size).reshape(x.shape) < round(p * x.size)

    def apply(array):
        return np.where(is_dropped, 0, array / (1 - p))

    return apply(x), apply


def conv_backward(dout, cache):
    return cache(dout)


def max_pool_backward(dout, cache):
    return cache(dout)


def dropout_backward(dout, cache):
    return cache(dout)
