"""The oracle: torch.optim, and PyTorch's own decompositions."""

import torch

ARRAYS = "torch"


def steepest_direction(g, norm, P):
    if norm == "max":
        return -g / g.abs()
    whiten = torch.linalg.cholesky(P if norm == "P" else torch.eye(len(g), dtype=g.dtype)).inverse()
    return -whiten.T @ torch.nn.functional.normalize(whiten @ g, dim=0)


def step_sizes(g, H):
    return g.square().sum() / g.dot(H.mv(g)), 2 / torch.linalg.matrix_norm(H, 2)


def newton_direction(g, H):
    return -H.inverse() @ g


def step_with(kind, param, grad, state, **settings):
    optimiser = state or kind([param], **settings)
    (weight,) = optimiser.param_groups[0]["params"]
    weight.grad, optimiser.param_groups[0]["lr"] = grad, settings["lr"]
    optimiser.step()
    return weight, optimiser


def momentum_step(param, grad, state, lr, mu):
    return step_with(torch.optim.SGD, param, grad, state, lr=lr, momentum=mu)


def nesterov_step(param, grad, state, lr, mu):
    return step_with(torch.optim.SGD, param, grad, state, lr=lr, momentum=mu, nesterov=mu > 0)


def adagrad_step(param, grad, state, lr, eps):
    return step_with(torch.optim.Adagrad, param, grad, state, lr=lr, eps=eps)


def rmsprop_step(param, grad, state, lr, decay, eps):
    return step_with(torch.optim.RMSprop, param, grad, state, lr=lr, alpha=decay, eps=eps)


def newton_schulz(G, steps):
    U, s, Vh = torch.linalg.svd(G / G.norm(), full_matrices=False)
    for _ in range(steps):
        s = 3.4445 * s - 4.7750 * s**3 + 2.0315 * s**5
    return U * s @ Vh
