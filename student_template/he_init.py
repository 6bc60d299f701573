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
    # YOUR CODE HERE
    raise NotImplementedError


def he_normal(shape: Shape, rng: np.random.Generator, mode: str, negative_slope: float) -> Array:
    """Normally distributed weights with mean 0 and He's standard deviation, drawn from rng."""
    # YOUR CODE HERE
    raise NotImplementedError


def he_uniform(shape: Shape, rng: np.random.Generator, mode: str, negative_slope: float) -> Array:
    """Uniformly distributed weights with mean 0 and He's standard deviation, drawn from rng."""
    # YOUR CODE HERE
    raise NotImplementedError


def residual_std(base_std: float, n_layers: int) -> float:
    """The standard deviation for the last matrix of each residual branch.

    Each of the n_layers adds two branches to the stream. Together they should add as much
    variance as a single branch would at base_std.
    """
    # YOUR CODE HERE
    raise NotImplementedError
