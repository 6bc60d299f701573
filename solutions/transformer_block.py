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
    ### BEGIN SOLUTION
    gradient = np.empty_like(x)
    for index in np.ndindex(x.shape):
        nudge = np.zeros_like(x)
        nudge[index] = h
        gradient[index] = (f(x + nudge) - f(x - nudge)) / (2 * h)
    return gradient
    ### END SOLUTION


def linear_backward(dy: Array, x: Array, W: Array) -> tuple[Array, Array, Array]:
    """The gradients of x @ W + b, with x: (..., m), W: (m, n) and b: (n,). Returns dx, dW, db."""
    ### BEGIN SOLUTION
    rows = dy.reshape(-1, W.shape[1])  # W and b are shared by all of batch and time
    return dy @ W.T, x.reshape(len(rows), -1).T @ rows, rows.sum(axis=0)
    ### END SOLUTION


def gelu_backward(dy: Array, a: Array) -> Array:
    """The gradient of a, given dy, the gradient of the exact gelu(a)."""
    ### BEGIN SOLUTION
    via_input = dy * normal_cdf(a)
    via_gate = dy * a * np.exp(-(a**2) / 2) / math.sqrt(2 * math.pi)
    return via_input + via_gate
    ### END SOLUTION


def residual_backward(dy: Array, x: Array, W: Array) -> tuple[Array, Array]:
    """The gradients of x + gelu(x @ W), with x: (..., D) and W: (D, D). Returns dx and dW."""
    ### BEGIN SOLUTION
    via_branch, dW, _ = linear_backward(gelu_backward(dy, x @ W), x, W)
    return dy + via_branch, dW
    ### END SOLUTION


### BEGIN SOLUTION
# Each helper returns the gradient of its input, and puts those of its parameters in `grads`.


def norm_backward(dy: Array, x: Array, params: Arrays, grads: Arrays, which: str) -> Array:
    s = np.sqrt(x.var(axis=-1, keepdims=True) + EPS)
    xhat = (x - x.mean(axis=-1, keepdims=True)) / s
    grads["gain" + which] = (dy * xhat).sum(axis=(0, 1))
    grads["bias" + which] = dy.sum(axis=(0, 1))
    u = dy * params["gain" + which]
    return (u - u.mean(axis=-1, keepdims=True) - xhat * (u * xhat).mean(axis=-1, keepdims=True)) / s


def attend_backward(dy: Array, x: Array, params: Arrays, grads: Arrays) -> Array:
    q, k, v = (x @ params[name] for name in ("Wq", "Wk", "Wv"))
    p = causal_weights(q, k)
    dmixed, grads["Wo"], _ = linear_backward(dy, p @ v, params["Wo"])
    dp = dmixed @ v.mT
    ds = p * (dp - (dp * p).sum(axis=-1, keepdims=True)) / math.sqrt(x.shape[-1])
    via_q, grads["Wq"], _ = linear_backward(ds @ k, x, params["Wq"])
    via_k, grads["Wk"], _ = linear_backward(ds.mT @ q, x, params["Wk"])
    via_v, grads["Wv"], _ = linear_backward(p.mT @ dmixed, x, params["Wv"])
    return via_q + via_k + via_v


def feed_forward_backward(dy: Array, x: Array, params: Arrays, grads: Arrays) -> Array:
    a = x @ params["W1"] + params["b1"]
    dhidden, grads["W2"], grads["b2"] = linear_backward(dy, gelu(a), params["W2"])
    dx, grads["W1"], grads["b1"] = linear_backward(gelu_backward(dhidden, a), x, params["W1"])
    return dx


### END SOLUTION


def pre_ln_backward(dy: Array, x: Array, params: Arrays) -> Arrays:
    """The gradients of pre_ln_block, in a dict: "x", and the name of each of the 12 parameters."""
    ### BEGIN SOLUTION
    first = layernorm(x, params["gain1"], params["bias1"])
    middle = x + attend(first, params)
    second = layernorm(middle, params["gain2"], params["bias2"])

    grads: Arrays = {}
    dsecond = feed_forward_backward(dy, second, params, grads)
    dmiddle = dy + norm_backward(dsecond, middle, params, grads, "2")
    dfirst = attend_backward(dmiddle, first, params, grads)
    grads["x"] = dmiddle + norm_backward(dfirst, x, params, grads, "1")
    return grads
    ### END SOLUTION


def post_ln_backward(dy: Array, x: Array, params: Arrays) -> Arrays:
    """The gradients of post_ln_block, in a dict like that of pre_ln_backward."""
    ### BEGIN SOLUTION
    first_sum = x + attend(x, params)
    middle = layernorm(first_sum, params["gain1"], params["bias1"])
    second_sum = middle + feed_forward(middle, params)

    grads: Arrays = {}
    dsum2 = norm_backward(dy, second_sum, params, grads, "2")
    dmiddle = dsum2 + feed_forward_backward(dsum2, middle, params, grads)
    dsum1 = norm_backward(dmiddle, first_sum, params, grads, "1")
    grads["x"] = dsum1 + attend_backward(dsum1, x, params, grads)
    return grads
    ### END SOLUTION


def model_backward(params: Arrays, cache: Arrays, x: Array, y: Array) -> Arrays:
    """The gradient of the model's loss for each entry of params, given the targets y: (B,).

    cache is what model_forward returns. Training calls this at every step.
    """
    ### BEGIN SOLUTION
    p = np.exp(cache["logits"] - cache["logits"].max(axis=1, keepdims=True))
    p /= p.sum(axis=1, keepdims=True)
    p[np.arange(len(y)), y] -= 1

    dout = np.zeros_like(cache["stream"])  # only the last position reaches the loss
    dout[:, -1], dhead, _ = linear_backward(p / len(y), cache["last"], params["head"])
    grads = pre_ln_backward(dout, cache["stream"], params)
    dstream, dC = grads.pop("x"), np.zeros_like(params["C"])
    np.add.at(dC, x, dstream)
    return grads | {"C": dC, "positions": dstream.sum(axis=0), "head": dhead}
    ### END SOLUTION
