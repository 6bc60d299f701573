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
    # YOUR CODE HERE
    raise NotImplementedError


def rnn_step_backward(dnext_h: Array, cache: Any) -> tuple[Array, ...]:
    """Returns dx, dprev_h, dWx, dWh and db, given dnext_h: (N, H)."""
    # YOUR CODE HERE
    raise NotImplementedError


def rnn_forward(x: Array, h0: Array, Wx: Array, Wh: Array, b: Array) -> tuple[Array, Any]:
    """Take T steps from h0: (N, H), on x: (N, T, D). You may call your step.

    Returns h: (N, T, H), where h[:, t] is the state after reading x[:, t], and a cache.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def rnn_backward(dh: Array, cache: Any) -> tuple[Array, ...]:
    """Backpropagation through time. Returns dx: (N, T, D), dh0, dWx, dWh and db.

    dh: (N, T, H) holds what the loss sends straight to each state, and not through later ones.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def lstm_step_forward(
    x: Array, prev_h: Array, prev_c: Array, Wx: Array, Wh: Array, b: Array
) -> tuple[Array, Array, Any]:
    """One step of an LSTM. Returns next_h: (N, H), next_c: (N, H) and a cache.

    x: (N, D)    prev_h, prev_c: (N, H)    Wx: (D, 4H)    Wh: (H, 4H)    b: (4H,)
    The four blocks of H columns are for i, f, g and o, in that order, as in PyTorch.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def lstm_step_backward(dnext_h: Array, dnext_c: Array, cache: Any) -> tuple[Array, ...]:
    """Returns dx, dprev_h, dprev_c, dWx, dWh and db.

    dnext_c: (N, H) is what later steps send to next_c. It leaves out the path through next_h.
    """
    # YOUR CODE HERE
    raise NotImplementedError
