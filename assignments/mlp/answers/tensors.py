"""Tensors, without autograd. The fused pass edits its arguments."""

import torch

ARRAYS = "torch"


def first_layer(params, cache, x, dhprebn):
    dembcat = dhprebn @ params["W1"].T
    demb = dembcat.view(*x.shape, -1)
    dC = torch.zeros_like(params["C"]).index_add_(0, x.flatten(), demb.flatten(0, 1))
    return dict(embcat=dembcat, emb=demb, C=dC, W1=cache["embcat"].T @ dhprebn, b1=dhprebn.sum(0))


def second_layer(params, cache, dlogits):
    dh = dlogits @ params["W2"].T
    dpre = dh * (1 - cache["h"].square())
    return dict(
        h=dh,
        W2=cache["h"].T @ dlogits,
        b2=dlogits.sum(dim=0),
        hpreact=dpre,
        bngain=(dpre * cache["bnraw"]).sum(dim=0),
        bnbias=dpre.sum(dim=0),
        bnraw=dpre * params["bngain"],
    )


def backward_steps(params, cache, x, y):
    n, g = len(y), {}
    g["logprobs"] = torch.zeros_like(cache["probs"]).scatter_(1, y[:, None], -1 / n)
    g["probs"] = g["logprobs"] / cache["probs"]
    g["counts_sum_inv"] = -cache["counts_sum"] / n
    g["counts_sum"] = cache["counts_sum_inv"] / n
    g["counts"] = g["logprobs"] / cache["counts"] + g["counts_sum"]
    g["logits"] = g["norm_logits"] = g["logprobs"] + cache["probs"] / n
    g["logit_maxes"] = torch.zeros(n, 1)
    g |= second_layer(params, cache, g["logits"])
    g["bnvar_inv"] = (g["bnraw"] * cache["bndiff"]).sum(dim=0)
    g["bnvar"] = g["bnvar_inv"] * cache["bnvar_inv"].pow(3) / -2
    g["bndiff2"] = g["bnvar"].expand(n, -1) / (n - 1)
    g["bndiff"] = g["bnraw"] * cache["bnvar_inv"] + 2 * g["bndiff2"] * cache["bndiff"]
    g["bnmeani"] = -g["bndiff"].sum(dim=0)
    g["hprebn"] = g["bndiff"] - g["bndiff"].mean(dim=0)
    return g | first_layer(params, cache, x, g["hprebn"])


def backward(params, cache, x, y):
    n = len(y)
    dlogits = cache["logits"].softmax(dim=1)
    dlogits[torch.arange(n), y] -= 1
    g = second_layer(params, cache, dlogits / n)
    inner = g["hpreact"] - g["bnbias"] / n - cache["bnraw"] * g["bngain"] / (n - 1)
    g |= first_layer(params, cache, x, params["bngain"].mul_(cache["bnvar_inv"]) * inner)
    return {name: g[name] for name in params}
