"""Tensors, with one function behind both steps."""

from functools import partial

import torch

ARRAYS = "torch"


def step(decoupled, param, grad, state, lr, beta1, beta2, eps, weight_decay):
    t, m, v = state.get("all", (1, torch.zeros_like(grad), torch.zeros_like(grad)))
    if decoupled:
        param.mul_(1 - lr * weight_decay)
    else:
        grad = grad.add(param, alpha=weight_decay)
    m, v = m.lerp(grad, 1 - beta1), v.lerp(grad.square(), 1 - beta2)
    update = m / (1 - beta1**t) / ((v / (1 - beta2**t)).sqrt() + eps)
    return param - lr * update, {"all": (t + 1, m, v)}


adam_l2_step = partial(step, False)
adamw_step = partial(step, True)


def split_decay(params):
    return (n for n in params if params[n].dim() >= 2), (n for n in params if params[n].dim() < 2)
