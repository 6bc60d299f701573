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
    ### BEGIN SOLUTION
    n, c, d = len(x), cache, {}

    d["logprobs"] = np.zeros_like(c["logprobs"])
    d["logprobs"][np.arange(n), y] = -1 / n
    d["probs"] = d["logprobs"] / c["probs"]
    d["counts_sum_inv"] = (d["probs"] * c["counts"]).sum(axis=1, keepdims=True)
    d["counts_sum"] = -d["counts_sum_inv"] / c["counts_sum"] ** 2
    d["counts"] = d["probs"] * c["counts_sum_inv"] + d["counts_sum"]
    d["norm_logits"] = d["counts"] * c["counts"]
    d["logit_maxes"] = -d["norm_logits"].sum(axis=1, keepdims=True)
    d["logits"] = d["norm_logits"] + d["logit_maxes"] * (c["logits"] == c["logit_maxes"])

    d["h"] = d["logits"] @ params["W2"].T
    d["W2"] = c["h"].T @ d["logits"]
    d["b2"] = d["logits"].sum(axis=0)
    d["hpreact"] = d["h"] * (1 - c["h"] ** 2)

    d["bngain"] = (d["hpreact"] * c["bnraw"]).sum(axis=0)
    d["bnbias"] = d["hpreact"].sum(axis=0)
    d["bnraw"] = d["hpreact"] * params["bngain"]
    d["bnvar_inv"] = (d["bnraw"] * c["bndiff"]).sum(axis=0)
    d["bnvar"] = -0.5 * d["bnvar_inv"] * (c["bnvar"] + EPS) ** -1.5
    d["bndiff2"] = np.tile(d["bnvar"] / (n - 1), (n, 1))
    d["bndiff"] = d["bnraw"] * c["bnvar_inv"] + 2 * c["bndiff"] * d["bndiff2"]
    d["bnmeani"] = -d["bndiff"].sum(axis=0)
    d["hprebn"] = d["bndiff"] + d["bnmeani"] / n

    d["embcat"] = d["hprebn"] @ params["W1"].T
    d["W1"] = c["embcat"].T @ d["hprebn"]
    d["b1"] = d["hprebn"].sum(axis=0)
    d["emb"] = d["embcat"].reshape(c["emb"].shape)
    d["C"] = np.zeros_like(params["C"])
    np.add.at(d["C"], x, d["emb"])
    return d
    ### END SOLUTION


### BEGIN SOLUTION
@functools.cache
def constants(n: int, symbols: int, dtype: np.dtype) -> tuple[Array, Array, Array, Array]:
    return (
        np.arange(n),
        np.eye(symbols, dtype=dtype),
        np.ones(n, dtype),
        np.ones((symbols, 1), dtype),
    )


### END SOLUTION


def backward(params: Arrays, cache: Arrays, x: Array, y: Array) -> Arrays:
    """The gradient of the loss for each parameter, in a dict with the keys of params.

    cache is what forward returns. Training calls this 200,000 times, so take the cross-entropy
    and BatchNorm each in one go.
    """
    ### BEGIN SOLUTION
    # At this size NumPy's overhead is most of the cost. So constants are made once, sums are
    # products with ones, `dot` stands for `@`, and the wide arrays are changed in place.
    n, h, bnraw, logits = len(x), cache["h"], cache["bnraw"], cache["logits"]
    rows, one_hot, over_batch, over_classes = constants(*logits.shape, h.dtype)

    counts = np.exp(logits - logits[rows, logits.argmax(axis=1)][:, None])
    dlogits = (counts / counts.dot(over_classes) - one_hot.take(y, axis=0)) / n

    dhidden = dlogits.dot(params["W2"].T)  # the gradient of h
    dhidden *= 1 - h * h  # now of hpreact
    dbnbias, dbngain = over_batch.dot(dhidden), over_batch.dot(dhidden * bnraw)
    # BatchNorm's paths through the mean and the variance reuse those two sums.
    dhidden -= dbnbias / n
    dhidden -= bnraw * (dbngain / (n - 1))
    dhidden *= params["bngain"] * cache["bnvar_inv"]  # now of hprebn

    # A lookup is a product with one-hot rows, so a symbol that is used twice gets both gradients.
    demb = dhidden.dot(params["W1"].T).reshape(x.size, -1)
    dC = one_hot.take(x.ravel(), axis=0).T.dot(demb)
    return {
        "C": dC,
        "W1": cache["embcat"].T.dot(dhidden),
        "b1": over_batch.dot(dhidden),
        "bngain": dbngain,
        "bnbias": dbnbias,
        "W2": h.T.dot(dlogits),
        "b2": over_batch.dot(dlogits),
    }
    ### END SOLUTION
