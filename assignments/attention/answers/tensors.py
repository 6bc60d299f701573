"""Tensors, calling the stub's NumPy helpers."""

import torch

ARRAYS = "torch"


def softmax_backward(dp, p):
    return dp * p - p * (dp * p).sum(dim=-1, keepdim=True)


def attention_backward(dout, q, k, v, mask):
    s = q @ k.mT / q.size(-1) ** 0.5
    p = (s if mask is None else s.masked_fill(~mask, float("-inf"))).softmax(dim=-1)
    ds = softmax_backward(dout @ v.mT, p) / q.size(-1) ** 0.5
    return ds @ k, ds.mT @ q, p.mT @ dout


def multihead_backward(dout, x, Wq, Wk, Wv, Wo, n_heads):
    mask = torch.ones(x.size(1), x.size(1), dtype=torch.bool).tril()
    qkv = [split_heads(x @ W, n_heads) for W in (Wq, Wk, Wv)]
    merged = merge_heads(attention_forward(*qkv, mask))
    grads = attention_backward(split_heads(dout @ Wo.T, n_heads), *qkv, mask)
    joined = torch.cat([merge_heads(g) for g in grads], dim=-1)
    dW = (x.mT @ joined).sum(dim=0).chunk(3, dim=1)
    return joined @ torch.cat([Wq, Wk, Wv], dim=1).T, *dW, (merged.mT @ dout).sum(dim=0)
