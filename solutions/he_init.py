"""He initialisation: the scale of weights at which a ReLU network keeps its signal's size."""

import math

import numpy as np

Array = np.ndarray
Shape = tuple[int, ...]


def he_std(shape: Shape, mode: str, negative_slope: float) -> float:
    """The standard deviation for weights of shape (out, in, *kernel).

    mode is "fan_in", to keep the size of activations, or "fan_out", to keep that of gradients.
    negative_slope is that of the leaky ReLU: 0 for a plain one.
    """
    ### BEGIN SOLUTION
    kernel = math.prod(shape[2:])
    fan_out, fan_in = shape[0] * kernel, shape[1] * kernel
    fan = fan_in if mode == "fan_in" else fan_out
    # The activation keeps (1 + slope^2) / 2 of the second moment, and the weights make up for it.
    gain = 2 / (1 + negative_slope**2)
    return math.sqrt(gain / fan)
    ### END SOLUTION


def he_normal(shape: Shape, rng: np.random.Generator, mode: str, negative_slope: float) -> Array:
    """Normally distributed weights with mean 0 and He's standard deviation, drawn from rng."""
    ### BEGIN SOLUTION
    std = he_std(shape, mode, negative_slope)
    return rng.normal(0, std, size=shape)
    ### END SOLUTION


def he_uniform(shape: Shape, rng: np.random.Generator, mode: str, negative_slope: float) -> Array:
    """Uniformly distributed weights with mean 0 and He's standard deviation, drawn from rng."""
    ### BEGIN SOLUTION
    bound = math.sqrt(3) * he_std(shape, mode, negative_slope)  # the variance is bound^2 / 3
    return rng.uniform(-bound, bound, size=shape)
    ### END SOLUTION


def residual_std(base_std: float, n_layers: int) -> float:
    """The standard deviation for the last matrix of each residual branch.

    Each of the n_layers adds two branches to the stream. Together they should add as much
    variance as a single branch would at base_std.
    """
    ### BEGIN SOLUTION
    return base_std / math.sqrt(2 * n_layers)
    ### END SOLUTION
