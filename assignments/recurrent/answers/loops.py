"""Matrix products one number at a time, and a sequence that calls no step."""

import numpy as np


def product(A, B):
    rows, columns = A.tolist(), B.T.tolist()
    return np.array(
        [[sum(a * b for a, b in zip(r, c, strict=True)) for c in columns] for r in rows]
    )


def mixed(x, h, Wx, Wh, b):
    return product(x, Wx) + product(h, Wh) + b


def unmixed(da, x, h, Wx, Wh):
    return product(da, Wx.T), product(da, Wh.T), product(x.T, da), product(h.T, da), sum(da)


def rnn_step_forward(x, prev_h, Wx, Wh, b):
    a = mixed(x, prev_h, Wx, Wh, b)
    return np.tanh(a), dict(a=a, inputs=(x, prev_h, Wx, Wh))


def rnn_step_backward(dnext_h, cache):
    return unmixed(dnext_h / np.cosh(cache["a"]) ** 2, *cache["inputs"])


def rnn_forward(x, h0, Wx, Wh, b):
    h = {-1: h0}
    for t in range(x.shape[1]):
        h[t] = np.tanh(mixed(x[:, t], h[t - 1], Wx, Wh, b))
    return np.array([h[t] for t in range(x.shape[1])]).swapaxes(0, 1), (x, h, Wx, Wh)


def rnn_backward(dh, cache):
    x, h, Wx, Wh = cache
    dx, totals = np.zeros(x.shape), [0, 0, 0]
    for t in range(x.shape[1] - 1, -1, -1):
        da = dh[:, t] * (1 - h[t] * h[t])
        dx[:, t], dprev, *parts = unmixed(da, x[:, t], h[t - 1], Wx, Wh)
        totals = [total + part for total, part in zip(totals, parts, strict=True)]
        if t:
            dh[:, t - 1] += dprev
    return dx, dprev, *totals


def lstm_step_forward(x, prev_h, prev_c, Wx, Wh, b):
    a, H = mixed(x, prev_h, Wx, Wh, b), prev_h.shape[1]
    i, f, o = (1 / (1 + np.exp(-a[:, k * H : (k + 1) * H])) for k in (0, 1, 3))
    g = np.tanh(a[:, 2 * H : 3 * H])
    c = prev_c * f + g * i
    return np.tanh(c) * o, c, ([x, prev_h, Wx, Wh], prev_c, c, i, f, g, o)


def lstm_step_backward(dnext_h, dnext_c, cache):
    inputs, prev_c, c, i, f, g, o = cache
    dnext_c += dnext_h * o / np.cosh(c) ** 2
    dgates = [dnext_c * g, dnext_c * prev_c, dnext_c * i, dnext_h * np.tanh(c)]
    slopes = [i - i * i, f - f * f, 1 - g * g, o - o * o]
    dx, dprev_h, *parameters = unmixed(np.hstack(dgates) * np.hstack(slopes), *inputs)
    return dx, dprev_h, dnext_c * f, *parameters
