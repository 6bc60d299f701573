"""Each window is a column of one matrix. The cache is an object, and the last tied entry wins."""

import numpy as np


class Columns:
    def __init__(self, shape, height, width, stride, pad):
        self.shape = shape
        # Each entry's number, and -1 in the padding, which reads a spare 0 at the end.
        numbers = np.arange(np.prod(shape[1:])).reshape(shape[1:])
        numbers = np.pad(numbers, [(0, 0), (pad, pad), (pad, pad)], constant_values=-1)
        tops = range(0, numbers.shape[1] - height + 1, stride)
        lefts = range(0, numbers.shape[2] - width + 1, stride)
        windows = [numbers[:, t : t + height, s : s + width].ravel() for t in tops for s in lefts]
        self.index, self.grid = np.array(windows).T, (len(tops), len(lefts))

    def gather(self, x):
        return np.pad(x.reshape(len(x), -1), [(0, 0), (0, 1)])[:, self.index]

    def scatter(self, columns):
        flat = np.zeros((len(columns), np.prod(self.shape[1:]) + 1))
        np.add.at(flat, (slice(None), self.index), columns)
        return flat[:, :-1].reshape(self.shape)


def conv_forward(x, w, b, stride, pad):
    layout = Columns(x.shape, *w.shape[2:], stride, pad)
    layout.columns, layout.w = layout.gather(x), w
    out = w.reshape(len(w), -1) @ layout.columns + b[:, None]
    return out.reshape(len(x), len(w), *layout.grid), layout


def conv_backward(dout, layout):
    dout, w = dout.reshape(*dout.shape[:2], -1), layout.w
    dw = (dout @ layout.columns.swapaxes(1, 2)).sum(0).reshape(w.shape)
    return layout.scatter(w.reshape(len(w), -1).T @ dout), dw, dout.sum((0, 2))


def max_pool_forward(x, size, stride):
    planes = x.reshape(-1, 1, *x.shape[2:])
    layout = Columns(planes.shape, size, size, stride, 0)
    columns = layout.gather(planes)
    layout.last = size * size - 1 - columns[:, ::-1].argmax(1)
    return columns.max(1).reshape(*x.shape[:2], *layout.grid), layout


def max_pool_backward(dout, layout):
    is_winner = np.arange(len(layout.index))[:, None] == layout.last[:, None]
    dx = layout.scatter(is_winner * dout.reshape(len(is_winner), 1, -1))
    return dx.reshape(*dout.shape[:2], *dx.shape[2:])


def dropout_forward(x, p, training, rng):
    keep = 1 - p if training else 1.0
    kept = rng.binomial(1, keep, x.shape)
    return x * kept / keep, (kept, keep)


def dropout_backward(dout, cache):
    return dout * cache[0] / cache[1]
