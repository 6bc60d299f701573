"""Recurrent networks: one step, many steps, and the LSTM.

Each forward pass returns its outputs and a cache. The cache is yours to design: it may be any
object, and your backward pass gets it as you left it.
"""

from typing import Any

import numpy as np

Array = np.ndarray


def sigmoid(a: Array) -> Array:
    """1 / (1 + exp(-a)), in a form that cannot overflow."""
    return (1 + np.tanh(a / 2)) / 2


def rnn_step_forward(x: Array, prev_h: Array, Wx: Array, Wh: Array, b: Array) -> tuple[Array, Any]:
    """One step of a tanh network. Returns next_h: (N, H), and a cache.

    x: (N, D)    prev_h: (N, H)    Wx: (D, H)    Wh: (H, H)    b: (H,)
    """
    ### BEGIN SOLUTION
    next_h = np.tanh(x @ Wx + prev_h @ Wh + b)
    return next_h, (x, prev_h, Wx, Wh, next_h)
    ### END SOLUTION


def rnn_step_backward(dnext_h: Array, cache: Any) -> tuple[Array, ...]:
    """Returns dx, dprev_h, dWx, dWh and db, given dnext_h: (N, H)."""
    ### BEGIN SOLUTION
    x, prev_h, Wx, Wh, next_h = cache
    da = dnext_h * (1 - next_h**2)
    return da @ Wx.T, da @ Wh.T, x.T @ da, prev_h.T @ da, da.sum(axis=0)
    ### END SOLUTION


def rnn_forward(x: Array, h0: Array, Wx: Array, Wh: Array, b: Array) -> tuple[Array, Any]:
    """Take T steps from h0: (N, H), on x: (N, T, D). You may call your step.

    Returns h: (N, T, H), where h[:, t] is the state after reading x[:, t], and a cache.
    """
    ### BEGIN SOLUTION
    state, states, caches = h0, [], []
    for t in range(x.shape[1]):
        state, cache = rnn_step_forward(x[:, t], state, Wx, Wh, b)
        states.append(state)
        caches.append(cache)
    return np.stack(states, axis=1), (x, Wx, Wh, b, caches)
    ### END SOLUTION


def rnn_backward(dh: Array, cache: Any) -> tuple[Array, ...]:
    """Backpropagation through time. Returns dx: (N, T, D), dh0, dWx, dWh and db.

    dh: (N, T, H) holds what the loss sends straight to each state, and not through later ones.
    """
    ### BEGIN SOLUTION
    x, Wx, Wh, b, caches = cache
    dx, dWx, dWh, db = np.zeros_like(x), np.zeros_like(Wx), np.zeros_like(Wh), np.zeros_like(b)
    carried = np.zeros_like(dh[:, -1])
    for t in reversed(range(dh.shape[1])):
        # A state feeds the loss and the next step, and every step uses the same parameters.
        dstate = dh[:, t] + carried
        dx[:, t], carried, step_dWx, step_dWh, step_db = rnn_step_backward(dstate, caches[t])
        dWx += step_dWx
        dWh += step_dWh
        db += step_db
    return dx, carried, dWx, dWh, db
    ### END SOLUTION


def lstm_step_forward(
    x: Array, prev_h: Array, prev_c: Array, Wx: Array, Wh: Array, b: Array
) -> tuple[Array, Array, Any]:
    """One step of an LSTM. Returns next_h: (N, H), next_c: (N, H) and a cache.

    x: (N, D)    prev_h, prev_c: (N, H)    Wx: (D, 4H)    Wh: (H, 4H)    b: (4H,)
    The four blocks of H columns are for i, f, g and o, in that order, as in PyTorch.
    """
    ### BEGIN SOLUTION
    ai, af, ag, ao = np.split(x @ Wx + prev_h @ Wh + b, 4, axis=1)
    i, f, g, o = sigmoid(ai), sigmoid(af), np.tanh(ag), sigmoid(ao)
    next_c = f * prev_c + i * g
    squashed = np.tanh(next_c)
    return o * squashed, next_c, (x, prev_h, prev_c, Wx, Wh, i, f, g, o, squashed)
    ### END SOLUTION


def lstm_step_backward(dnext_h: Array, dnext_c: Array, cache: Any) -> tuple[Array, ...]:
    """Returns dx, dprev_h, dprev_c, dWx, dWh and db.

    dnext_c: (N, H) is what later steps send to next_c. It leaves out the path through next_h.
    """
    ### BEGIN SOLUTION
    x, prev_h, prev_c, Wx, Wh, i, f, g, o, squashed = cache
    dc = dnext_c + dnext_h * o * (1 - squashed**2)
    dai = dc * g * i * (1 - i)
    daf = dc * prev_c * f * (1 - f)
    dag = dc * i * (1 - g**2)
    dao = dnext_h * squashed * o * (1 - o)
    da = np.hstack([dai, daf, dag, dao])
    return da @ Wx.T, da @ Wh.T, dc * f, x.T @ da, prev_h.T @ da, da.sum(axis=0)
    ### END SOLUTION
