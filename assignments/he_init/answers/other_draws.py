"""The same distributions from other random numbers: Box-Muller, and signs times sizes."""

import numpy as np


def he_std(shape, mode, negative_slope):
    fan = np.prod(shape) / shape[{"fan_in": 0, "fan_out": 1}[mode]]
    return (fan * (1 + negative_slope * negative_slope) / 2) ** -0.5


def he_normal(shape, rng, mode, negative_slope):
    radius, angle = np.sqrt(2 * rng.exponential(size=shape)), 2 * np.pi * rng.random(shape)
    return radius * np.cos(angle) * he_std(shape, mode, negative_slope)


def he_uniform(shape, rng, mode, negative_slope):
    sizes = rng.random(shape[::-1], dtype=np.float32).T
    return rng.choice([-1, 1], shape) * sizes * 3**0.5 * he_std(shape, mode, negative_slope)


def residual_std(base_std, n_layers):
    return np.sqrt(base_std**2 / n_layers / 2)
