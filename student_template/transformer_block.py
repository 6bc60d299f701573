"""A whole transformer block, backwards, and a tiny transformer that trains on nothing else.

A block's params are gain1, bias1, gain2, bias2: (D,) for its two LayerNorms; Wq, Wk, Wv, Wo: (D, D)
for one head of causal attention; and W1: (D, F), b1: (F,), W2: (F, D), b2: (D,) for its
feed-forward network. You may import your answers to earlier assignments, if you hand them in too.
"""

import math
from collections.abc import Callable

import numpy as np

Array = np.ndarray
Arrays = dict[str, Array]
EPS = 1e-5


def normal_cdf(a: Array) -> Array:
    """Phi(a): the chance that a standard normal variable is below a."""
    tails = np.fromiter(map(math.erfc, (np.ravel(a) / -(2**0.5)).tolist()), np.result_type(a))
    return tails.reshape(np.shape(a)) / 2


def gelu(a: Array) -> Array:
    return a * normal_cdf(a)


def layernorm(x: Array, gain: Array, bias: Array) -> Array:
    return gain * (x - x.mean(-1, keepdims=True)) / (x.var(-1, keepdims=True) + EPS) ** 0.5 + bias


def causal_weights(q: Array, k: Array) -> Array:
    """(B, T, T) attention probabilities, from q and k: (B, T, D)."""
    scores = np.where(np.tri(q.shape[1]), q @ k.swapaxes(1, 2) / q.shape[2] ** 0.5, -np.inf)
    weights = np.exp(scores - scores.max(-1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True)


def attend(x: Array, params: Arrays) -> Array:
    return causal_weights(x @ params["Wq"], x @ params["Wk"]) @ x @ params["Wv"] @ params["Wo"]


def feed_forward(x: Array, params: Arrays) -> Array:
    return gelu(x @ params["W1"] + params["b1"]) @ params["W2"] + params["b2"]


def pre_ln_block(x: Array, params: Arrays) -> Array:
    """x: (B, T, D). Each branch reads a normalised copy of the stream."""
    middle = x + attend(layernorm(x, params["gain1"], params["bias1"]), params)
    return middle + feed_forward(layernorm(middle, params["gain2"], params["bias2"]), params)


def post_ln_block(x: Array, params: Arrays) -> Array:
    """x: (B, T, D). The stream itself is normalised after each branch."""
    middle = layernorm(x + attend(x, params), params["gain1"], params["bias1"])
    return layernorm(middle + feed_forward(middle, params), params["gain2"], params["bias2"])


def model_forward(params: Arrays, x: Array) -> Arrays:
    """Predict the symbol after x: (B, T). The loss is the mean cross-entropy of the logits.

    params holds a block's, and also C: (V, D), positions: (T, D) and head: (D, V).
    """
    stream = params["C"][x] + params["positions"]
    last = pre_ln_block(stream, params)[:, -1]
    return dict(stream=stream, last=last, logits=last @ params["head"])


def numerical_gradient(f: Callable[[Array], float], x: Array, h: float) -> Array:
    """The gradient of f at x, by central differences with step h. It has the shape of x."""
    # YOUR CODE HERE
    raise NotImplementedError


def linear_backward(dy: Array, x: Array, W: Array) -> tuple[Array, Array, Array]:
    """The gradients of x @ W + b, with x: (..., m), W: (m, n) and b: (n,). Returns dx, dW, db."""
    # YOUR CODE HERE
    raise NotImplementedError


def gelu_backward(dy: Array, a: Array) -> Array:
    """The gradient of a, given dy, the gradient of the exact gelu(a)."""
    # YOUR CODE HERE
    raise NotImplementedError


def residual_backward(dy: Array, x: Array, W: Array) -> tuple[Array, Array]:
    """The gradients of x + gelu(x @ W), with x: (..., D) and W: (D, D). Returns dx and dW."""
    # YOUR CODE HERE
    raise NotImplementedError


def pre_ln_backward(dy: Array, x: Array, params: Arrays) -> Arrays:
    """The gradients of pre_ln_block, in a dict: "x", and the name of each of the 12 parameters."""
    # YOUR CODE HERE
    raise NotImplementedError


def post_ln_backward(dy: Array, x: Array, params: Arrays) -> Arrays:
    """The gradients of post_ln_block, in a dict like that of pre_ln_backward."""
    # YOUR CODE HERE
    raise NotImplementedError


def model_backward(params: Arrays, cache: Arrays, x: Array, y: Array) -> Arrays:
    """The gradient of the model's loss for each entry of params, given the targets y: (B,).

    cache is what model_forward returns. Training calls this at every step.
    """
    # YOUR CODE HERE
    raise NotImplementedError
