"""The capstone: a character model, trained with your backward pass in place of autograd.

With autograd, one step of training would read:

    cache = forward(params, x)
    loss = cross_entropy(cache["logits"], y)    # the mean over the batch
    loss.backward()                             # <- backward(params, cache, x, y) stands here
    for p in params.values():
        p -= rate * p.grad

With V symbols, embeddings of size E, a context of T symbols and H hidden units, params holds
C: (V, E), W1: (T * E, H), b1, bngain, bnbias: (H,), W2: (H, V) and b2: (V,).
x: (n, T) holds the contexts and y: (n,) the symbols that follow them.
"""

import functools

import numpy as np

Array = np.ndarray
Arrays = dict[str, Array]
EPS = 1e-5


def forward_steps(params: Arrays, x: Array, y: Array) -> Arrays:
    """The forward pass in atomic steps. Returns every value in it, by name."""
    C, W1, b1, W2, b2 = (params[name] for name in ("C", "W1", "b1", "W2", "b2"))
    bngain, bnbias, n = params["bngain"], params["bnbias"], len(x)

    emb = C[x]  # (n, T, E)
    embcat = emb.reshape(n, -1)  # (n, T * E)
    hprebn = embcat @ W1 + b1  # (n, H)

    bnmeani = hprebn.sum(0) / n  # (H,)
    bndiff = hprebn - bnmeani
    bndiff2 = bndiff**2
    bnvar = bndiff2.sum(0) / (n - 1)  # (H,)
    bnvar_inv = (bnvar + EPS) ** -0.5
    bnraw = bndiff * bnvar_inv
    hpreact = bngain * bnraw + bnbias

    h = np.tanh(hpreact)
    logits = h @ W2 + b2  # (n, V)

    logit_maxes = logits.max(1, keepdims=True)  # (n, 1)
    norm_logits = logits - logit_maxes
    counts = np.exp(norm_logits)
    counts_sum = counts.sum(1, keepdims=True)  # (n, 1)
    counts_sum_inv = counts_sum**-1
    probs = counts * counts_sum_inv
    logprobs = np.log(probs)
    loss = -logprobs[np.arange(n), y].mean()
    return {
        name: value for name, value in locals().items() if name not in ("params", "x", "y", "n")
    }


def forward(params: Arrays, x: Array) -> Arrays:
    """The same model up to the logits, keeping only what the fused backward pass needs."""
    embcat = params["C"][x].reshape(len(x), -1)
    hprebn = embcat @ params["W1"] + params["b1"]
    bnvar_inv = (hprebn.var(0, ddof=1) + EPS) ** -0.5
    bnraw = (hprebn - hprebn.mean(0)) * bnvar_inv
    h = np.tanh(params["bngain"] * bnraw + params["bnbias"])
    logits = h @ params["W2"] + params["b2"]
    return dict(embcat=embcat, bnraw=bnraw, bnvar_inv=bnvar_inv, h=h, logits=logits)


def backward_steps(params: Arrays, cache: Arrays, x: Array, y: Array) -> Arrays:
    """The gradient of the loss for each of these values, in a dict with these keys:

        logprobs, probs, counts_sum_inv, counts_sum, counts, norm_logits, logit_maxes, logits,
        h, W2, b2, hpreact, bngain, bnbias, bnraw, bnvar_inv, bnvar, bndiff2, bndiff, bnmeani,
        hprebn, embcat, W1, b1, emb, C

    cache is what forward_steps returns, and each gradient has its value's shape.
    Return what you have so far: a partly filled dict earns its part.
    """
    # YOUR CODE HERE
    raise NotImplementedError


def backward(params: Arrays, cache: Arrays, x: Array, y: Array) -> Arrays:
    """The gradient of the loss for each parameter, in a dict with the keys of params.

    cache is what forward returns. Training calls this 200,000 times, so take the cross-entropy
    and BatchNorm each in one go.
    """
    # YOUR CODE HERE
    raise NotImplementedError
