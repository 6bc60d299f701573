"""The paper's folded form, in place, with the state in an object."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Moments:
    first: np.ndarray
    second: np.ndarray
    count: int = 0


def bias_correct(m, v, t, beta1, beta2):
    return [average / -np.expm1(t * np.log(beta)) for average, beta in ((m, beta1), (v, beta2))]


def adam_step(param, grad, state, lr, beta1, beta2, eps):
    moments = state.setdefault("moments", Moments(np.zeros_like(grad), np.zeros_like(grad)))
    moments.count += 1
    moments.first += (1 - beta1) * (grad - moments.first)
    moments.second += (1 - beta2) * (np.square(grad) - moments.second)
    rate = lr * (1 - beta2**moments.count) ** 0.5 / (1 - beta1**moments.count)
    param -= rate * moments.first / (moments.second**0.5 + eps)
    return param, state
