"""The oracle: torch.optim.Adam."""

import torch

ARRAYS = "torch"


def bias_correct(m, v, t, beta1, beta2):
    def total_weight(beta):  # a running average of ones
        average = torch.zeros((), dtype=m.dtype)
        for _ in range(t):
            average.lerp_(torch.ones_like(average), 1 - beta)
        return average

    return m / total_weight(beta1), v / total_weight(beta2)


def adam_step(param, grad, state, lr, beta1, beta2, eps):
    optimiser = state or torch.optim.Adam([param], lr, (beta1, beta2), eps)
    (weight,) = optimiser.param_groups[0]["params"]
    weight.grad, optimiser.param_groups[0]["lr"] = grad, lr
    optimiser.step()
    return weight, optimiser
