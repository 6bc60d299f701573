"""Tensors, without autograd."""

import torch

ARRAYS = "torch"


def rnn_step_forward(x, prev_h, Wx, Wh, b):
    h = torch.addmm(torch.addmm(b, x, Wx), prev_h, Wh).tanh()
    return h, (h, x, prev_h, Wx, Wh)


def linear_backward(da, x, prev_h, Wx, Wh):
    return da @ Wx.T, da @ Wh.T, x.T @ da, prev_h.T @ da, da.sum(dim=0)


def rnn_step_backward(dnext_h, cache):
    return linear_backward(dnext_h * (1 - cache[0].square()), *cache[1:])


def rnn_forward(x, h, Wx, Wh, b):
    caches = []
    for column in x.unbind(dim=1):
        h, cache = rnn_step_forward(column, h, Wx, Wh, b)
        caches.append(cache)
    return torch.stack([cache[0] for cache in caches], dim=1), caches


def rnn_backward(dh, caches):
    steps = []
    while caches:
        later = steps[0][1] if steps else 0
        steps.insert(0, rnn_step_backward(dh[:, len(caches) - 1] + later, caches.pop()))
    dx, dprev_h, *parameters = zip(*steps, strict=True)
    return torch.stack(dx, dim=1), dprev_h[0], *map(sum, parameters)


def lstm_step_forward(x, prev_h, prev_c, Wx, Wh, b):
    i, f, g, o = (x @ Wx + prev_h @ Wh + b).chunk(4, dim=1)
    i, f, g, o = i.sigmoid(), f.sigmoid(), g.tanh(), o.sigmoid()
    c = f * prev_c + i * g
    return o * c.tanh(), c, (i, f, g, o, prev_c, c.tanh(), x, prev_h, Wx, Wh)


def lstm_step_backward(dh, dc, cache):
    i, f, g, o, prev_c, t, *inputs = cache
    dc = dc + dh * o * (1 - t * t)
    da = [
        dc * g * i * (1 - i),
        dc * prev_c * f * (1 - f),
        dc * i * (1 - g * g),
        dh * t * o * (1 - o),
    ]
    dx, dprev_h, *parameters = linear_backward(torch.cat(da, dim=1), *inputs)
    return dx, dprev_h, dc * f, *parameters
