"""Keeps every gradient, and takes their weighted means afresh."""

import numpy as np


def bias_correct(m, v, t, beta1, beta2):
    ages = np.arange(t)
    return m / np.sum((1 - beta1) * beta1**ages), v / np.sum((1 - beta2) * beta2**ages)


def adam_step(param, grad, state, lr, beta1, beta2, eps):
    history = np.array([grad, *state.get("history", [])])
    ages = np.arange(len(history))
    mean = np.average(history, axis=0, weights=beta1**ages)
    square = np.average(history**2, axis=0, weights=beta2**ages)
    return [param - lr * mean / (np.sqrt(square) + eps), {"history": history}]
