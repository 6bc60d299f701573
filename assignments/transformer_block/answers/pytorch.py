"""The oracle: PyTorch's own layers and autograd."""

import torch
import torch.nn.functional as F

ARRAYS = "torch"


def gradients(function, dy, **leaves):
    output = function(**{name: leaf.requires_grad_() for name, leaf in leaves.items()})
    return dict(zip(leaves, torch.autograd.grad(output, list(leaves.values()), dy), strict=True))


def numerical_gradient(f, x, h):
    nudges = h * torch.eye(x.numel(), dtype=x.dtype).view(-1, *x.shape)
    values = x.new_tensor([[f(x + sign * nudge) for nudge in nudges] for sign in (-1, 0, 1)])
    return torch.gradient(values, spacing=h, dim=0)[0][1].view(x.shape)


def linear_backward(dy, x, W):
    return list(gradients(lambda x, W, b: x @ W + b, dy, x=x, W=W, b=0 * W[0]).values())


def gelu_backward(dy, a):
    return gradients(lambda a: F.gelu(a), dy, a=a)["a"]


def residual_backward(dy, x, W):
    return list(gradients(lambda x, W: x + F.gelu(x @ W), dy, x=x, W=W).values())


def block(x, pre, **p):
    def attend(z):
        qkv = (z @ p[name] for name in ("Wq", "Wk", "Wv"))
        return F.scaled_dot_product_attention(*qkv, is_causal=True) @ p["Wo"]

    def feed(z):
        return F.gelu(z @ p["W1"] + p["b1"]) @ p["W2"] + p["b2"]

    for i, branch in ((1, attend), (2, feed)):
        norm = x.shape[-1:], p[f"gain{i}"], p[f"bias{i}"]
        x = x + branch(F.layer_norm(x, *norm)) if pre else F.layer_norm(x + branch(x), *norm)
    return x


def pre_ln_backward(dy, x, params):
    return gradients(lambda **p: block(pre=True, **p), dy, x=x, **params)


def post_ln_backward(dy, x, params):
    return gradients(lambda **p: block(pre=False, **p), dy, x=x, **params)


def model_backward(params, cache, x, y):
    def loss(C, positions, head, **p):
        logits = block(C[x] + positions, True, **p)[:, -1] @ head
        return F.cross_entropy(logits, y)

    return gradients(loss, None, **params)
