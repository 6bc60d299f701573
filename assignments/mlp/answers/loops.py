"""Float64 throughout, a loop over the examples, and results of shape (1, H)."""

import numpy as np


def backward_steps(params, cache, x, y):
    v, n = {**params, **cache}, len(y)
    g = {name: np.zeros(np.shape(value)) for name, value in v.items()}
    for i in range(n):
        g["logprobs"][i, y[i]] -= 1 / n
        g["probs"][i] += g["logprobs"][i] / v["probs"][i]
        g["counts_sum_inv"][i] += g["probs"][i] @ v["counts"][i]
        g["counts_sum"][i] -= g["counts_sum_inv"][i] * v["counts_sum_inv"][i] ** 2
        g["counts"][i] += g["counts_sum"][i] + g["probs"][i] / v["counts_sum"][i]
        g["logits"][i] = g["norm_logits"][i] = g["counts"][i] * v["counts"][i]
        g["h"][i] = v["W2"] @ g["logits"][i]
        g["W2"] += np.outer(v["h"][i], g["logits"][i])
        g["b2"] += g["logits"][i]
    g["hpreact"] = g["h"] / np.cosh(v["hpreact"]) ** 2
    g["bngain"], g["bnbias"] = sum(g["hpreact"] * v["bnraw"]), sum(g["hpreact"])
    g["bnraw"] = v["bngain"] * g["hpreact"]
    g["bnvar_inv"] = (v["bndiff"] * g["bnraw"]).sum(0, keepdims=True)
    g["bnvar"] = -(v["bnvar_inv"] ** 3) / 2 * g["bnvar_inv"]
    g["bndiff2"] += g["bnvar"] / (n - 1)
    g["bndiff"] = v["bnvar_inv"] * g["bnraw"] + 2 * v["bndiff"] * g["bndiff2"]
    g["bnmeani"] = -g["bndiff"].sum(0, keepdims=True)
    g["hprebn"] = g["bndiff"] + g["bnmeani"] / n
    g["embcat"], g["W1"] = g["hprebn"] @ v["W1"].T, v["embcat"].T @ g["hprebn"]
    g["emb"] = g["embcat"].reshape(*x.shape, -1)
    for position in np.ndindex(x.shape):
        g["C"][x[position]] += g["emb"][position]
    return g


def backward(params, cache, x, y):
    v, n = {name: np.float64(value) for name, value in {**params, **cache}.items()}, len(y)
    dlogits = np.exp(v["logits"] - np.logaddexp.reduce(v["logits"], 1, keepdims=True)) / n
    for i in range(n):
        dlogits[i, y[i]] -= 1 / n
    dpre = (1 - v["h"] ** 2) * np.einsum("nv,hv->nh", dlogits, v["W2"], optimize=False)
    draw = dpre * v["bngain"]
    projection = v["bnraw"] * (draw * v["bnraw"]).sum(0)
    dhidden = v["bnvar_inv"] / n * (n * draw - draw.sum(0) - n / (n - 1) * projection)
    dC = np.zeros_like(v["C"])
    for symbol, row in zip(x.flat, (dhidden @ v["W1"].T).reshape(x.size, -1), strict=True):
        dC[symbol] += row
    return dict(
        C=dC,
        W1=v["embcat"].T @ dhidden,
        b1=dhidden.sum(0, keepdims=True),
        bngain=(dpre * v["bnraw"]).sum(0, keepdims=True),
        bnbias=dpre.sum(0, keepdims=True),
        W2=v["h"].T @ dlogits,
        b2=dlogits.sum(0),
    )
