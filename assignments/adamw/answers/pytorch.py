"""The oracle: torch.optim.Adam and torch.optim.AdamW."""

import torch

ARRAYS = "torch"


def step_with(kind, param, grad, state, lr, beta1, beta2, eps, weight_decay):
    optimiser = state or kind([param], lr, (beta1, beta2), eps, weight_decay)
    (weight,) = optimiser.param_groups[0]["params"]
    weight.grad, optimiser.param_groups[0]["lr"] = grad, lr
    optimiser.step()
    return weight, optimiser


def adam_l2_step(*arguments):
    return step_with(torch.optim.Adam, *arguments)


def adamw_step(*arguments):
    return step_with(torch.optim.AdamW, *arguments)


def split_decay(params):
    return [[name for name, p in params.items() if (p.dim() > 1) == big] for big in (True, False)]
