"""Eigenvectors for the quadratics, and sums over every past gradient for the steps."""

import numpy as np


def steepest_direction(g, norm, P):
    if norm == "max":
        return [1 if entry < 0 else -1 for entry in g]
    metric = P if norm == "P" else np.eye(len(g))
    d = newton_direction(g, metric)
    return d / (d @ metric @ d) ** 0.5


def step_sizes(g, H):
    values, vectors = np.linalg.eigh(H)
    return [1 / np.average(values, weights=(g @ vectors) ** 2), 2 / values[-1]]


def newton_direction(g, H):
    values, vectors = np.linalg.eigh(H)
    return vectors @ (-g @ vectors / values)


def past(state, value, fade):
    state.setdefault("past", []).insert(0, value)
    return sum(fade**age * old for age, old in enumerate(state["past"]))


def momentum_step(param, grad, state, lr, mu):
    return param - lr * past(state, grad, mu), state


def nesterov_step(param, grad, state, lr, mu):
    return param - lr * grad - lr * mu * past(state, grad, mu), state


def adagrad_step(param, grad, state, lr, eps):
    param -= lr * grad / (eps + past(state, grad * grad, 1) ** 0.5)
    return param, state


def rmsprop_step(param, grad, state, lr, decay, eps):
    param -= lr * grad / (eps + past(state, (1 - decay) * grad * grad, decay) ** 0.5)
    return param, state


def newton_schulz(G, steps):
    G /= np.sqrt((G * G).sum()) + 1e-7
    for _ in range(steps):
        G = G @ sum(k * np.linalg.matrix_power(G.T @ G, n) for n, k in enumerate(MUON))
    return G
