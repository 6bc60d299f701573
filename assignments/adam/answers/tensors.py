"""Tensors, updated in place."""

import torch

ARRAYS = "torch"


def bias_correct(m, v, t, beta1, beta2):
    return m.div(1 - beta1**t), v.div(1 - beta2**t)


def adam_step(param, grad, state, lr, beta1, beta2, eps):
    if not state:
        state.update(step=0, avg=torch.zeros_like(param), avg_sq=torch.zeros_like(param))
    state["step"] += 1
    state["avg"].lerp_(grad, 1 - beta1)
    state["avg_sq"].mul_(beta2).addcmul_(grad, grad, value=1 - beta2)
    m, v = bias_correct(state["avg"], state["avg_sq"], state["step"], beta1, beta2)
    return param.addcdiv_(m, v.sqrt().add_(eps), value=-lr), state
