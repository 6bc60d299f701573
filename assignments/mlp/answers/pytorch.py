"""The oracle: loss.backward()."""

import torch

ARRAYS = "torch"


def backward_steps(params, cache, x, y):
    v = {name: value.clone().requires_grad_() for name, value in params.items()}
    n = len(x)
    v["emb"] = v["C"][x]
    v["embcat"] = v["emb"].view(n, -1)
    v["hprebn"] = v["embcat"] @ v["W1"] + v["b1"]
    v["bnmeani"] = v["hprebn"].mean(0)
    v["bndiff"] = v["hprebn"] - v["bnmeani"]
    v["bndiff2"] = v["bndiff"].square()
    v["bnvar"] = v["bndiff2"].sum(0) / (n - 1)
    v["bnvar_inv"] = (v["bnvar"] + 1e-5).rsqrt()
    v["bnraw"] = v["bndiff"] * v["bnvar_inv"]
    v["hpreact"] = v["bngain"] * v["bnraw"] + v["bnbias"]
    v["h"] = v["hpreact"].tanh()
    v["logits"] = v["h"] @ v["W2"] + v["b2"]
    v["logit_maxes"] = v["logits"].max(1, keepdim=True).values
    v["norm_logits"] = v["logits"] - v["logit_maxes"]
    v["counts"] = v["norm_logits"].exp()
    v["counts_sum"] = v["counts"].sum(1, keepdim=True)
    v["counts_sum_inv"] = v["counts_sum"].reciprocal()
    v["probs"] = v["counts"] * v["counts_sum_inv"]
    v["logprobs"] = v["probs"].log()
    for value in v.values():
        value.retain_grad()
    torch.nn.functional.nll_loss(v["logprobs"], y).backward()
    return {name: value.grad for name, value in v.items()}


def backward(params, cache, x, y):
    grads = backward_steps(params, cache, x, y)
    return {name: grads[name] for name in params}
