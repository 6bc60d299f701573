"""Tensors, updated in place."""

import torch

ARRAYS = "torch"


def steepest_direction(g, norm, P):
    d = {"l2": g, "max": g.sign(), "P": P.inverse() @ g}[norm]
    return -d / {"l2": d.norm(), "max": 1, "P": (d @ P @ d).sqrt()}[norm]


def step_sizes(g, H):
    return g.dot(g) / g.dot(H @ g), 2 / torch.linalg.eigvalsh(H)[-1]


def newton_direction(g, H):
    return torch.linalg.solve(H, -g)


def buffer(state, like):
    return state.setdefault("buffer", torch.zeros_like(like))


def momentum_step(param, grad, state, lr, mu):
    return param.sub_(buffer(state, grad).mul_(mu).add_(grad), alpha=lr), state


def nesterov_step(param, grad, state, lr, mu):
    return param - lr * grad.add(buffer(state, grad).mul_(mu).add_(grad), alpha=mu), state


def adagrad_step(param, grad, state, lr, eps):
    return param - lr * grad / (buffer(state, grad).addcmul_(grad, grad).sqrt() + eps), state


def rmsprop_step(param, grad, state, lr, decay, eps):
    average = buffer(state, grad).lerp_(grad.square(), 1 - decay)
    return param - lr * grad / (average.sqrt() + eps), state


def newton_schulz(G, steps):
    if G.size(0) > G.size(1):
        return newton_schulz(G.T, steps).T
    X = G / G.norm()
    for _ in range(steps):
        cube = X @ X.T @ X
        X = MUON[0] * X + MUON[1] * cube + MUON[2] * X @ X.T @ cube
    return X
