"""One matrix for all the parameters, one product for all the steps, and closures as caches."""

import numpy as np


def linear(x, h, Wx, Wh, b):
    z, W = np.hstack([x, h, np.ones((len(x), 1))]), np.vstack([Wx, Wh, b])
    cuts = [len(Wx), -1]

    def backward(da):
        dWx, dWh, db = np.split(z.T @ da, cuts)
        return *np.split(da @ W.T, cuts, axis=1)[:2], dWx, dWh, db[0]

    return z @ W, backward


def rnn_step_forward(x, prev_h, Wx, Wh, b):
    a, back = linear(x, prev_h, Wx, Wh, b)
    return np.tanh(a), lambda dh: back(dh * (1 - np.tanh(a) ** 2))


def rnn_step_backward(dnext_h, cache):
    return cache(dnext_h)


def rnn_forward(x, h0, Wx, Wh, b):
    states = [h0]
    for drive in np.einsum("ntd,dh->tnh", x, Wx) + b:
        states.append(np.tanh(drive + states[-1] @ Wh))
    return np.stack(states[1:], 1), (x, np.stack(states, 1), Wx, Wh)


def rnn_backward(dh, cache):
    x, states, Wx, Wh = cache
    da, carry = 1 - states[:, 1:] ** 2, 0
    for t in reversed(range(dh.shape[1])):
        da[:, t] *= dh[:, t] + carry
        carry = da[:, t] @ Wh.T
    dWx, dWh = (np.einsum("nti,ntj->ij", inputs, da) for inputs in (x, states[:, :-1]))
    return da @ Wx.T, carry, dWx, dWh, da.sum((0, 1))


def lstm_step_forward(x, prev_h, prev_c, Wx, Wh, b):
    a, back = linear(x, prev_h, Wx, Wh, b)
    half = np.array([0.5, 0.5, 1, 0.5])[:, None, None]  # a sigmoid is a tanh, halved and raised
    t = np.tanh(half * a.reshape(len(a), 4, -1).swapaxes(0, 1))
    i, f, g, o = half * t + 1 - half
    c = f * prev_c + i * g

    def backward(dh, dc):
        dc = dc + dh * o * (1 - np.tanh(c) ** 2)
        da = np.array([dc * g, dc * prev_c, dc * i, dh * np.tanh(c)]) * half**2 * (1 - t * t)
        dx, dprev_h, *parameters = back(np.hstack(list(da)))
        return dx, dprev_h, dc * f, *parameters

    return o * np.tanh(c), c, backward


def lstm_step_backward(dnext_h, dnext_c, cache):
    return cache(dnext_h, dnext_c)
