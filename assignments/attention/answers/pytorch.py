"""The oracle: PyTorch's own attention and autograd."""

import torch
import torch.nn.functional as F

ARRAYS = "torch"


def softmax_backward(dp, p):
    s = p.log().requires_grad_()
    return torch.autograd.grad(s.softmax(-1), s, dp)[0]


def attention_backward(dout, q, k, v, mask):
    leaves = [t.requires_grad_() for t in (q, k, v)]
    return torch.autograd.grad(F.scaled_dot_product_attention(*leaves, mask), leaves, dout)


def multihead_backward(dout, x, Wq, Wk, Wv, Wo, n_heads):
    leaves = [t.requires_grad_() for t in (x, Wq, Wk, Wv, Wo)]
    heads = [(x @ W).unflatten(-1, (n_heads, -1)).transpose(1, 2) for W in (Wq, Wk, Wv)]
    out = F.scaled_dot_product_attention(*heads, is_causal=True).transpose(1, 2).flatten(2) @ Wo
    return torch.autograd.grad(out, leaves, dout)
