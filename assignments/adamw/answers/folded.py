"""The paper's folded form with decay after the update, in place, and sets of names."""

import math


def adam(param, grad, state, lr, beta1, beta2, eps):
    state["power1"] = state.get("power1", 1) * beta1
    state["power2"] = state.get("power2", 1) * beta2
    state["m"] = beta1 * state.get("m", 0) + (1 - beta1) * grad
    state["v"] = beta2 * state.get("v", 0) + (1 - beta2) * grad * grad
    rate = lr * math.sqrt(1 - state["power2"]) / (1 - state["power1"])
    param -= rate * state["m"] / (state["v"] ** 0.5 + eps)


def adam_l2_step(param, grad, state, lr, beta1, beta2, eps, weight_decay):
    grad += weight_decay * param
    adam(param, grad, state, lr, beta1, beta2, eps)
    return param, state


def adamw_step(param, grad, state, lr, beta1, beta2, eps, weight_decay):
    adam(param, grad, state, lr, beta1, beta2, eps)
    param -= lr * weight_decay * param
    return param, state


def split_decay(params):
    exempt = {name for name in params if len(params[name].shape) < 2}
    return params.keys() - exempt, exempt
