"""Tensors, from a PyTorch generator that is seeded from rng."""

import torch

ARRAYS = "torch"


def he_std(shape, mode, negative_slope):
    fan = torch.Size(shape[2:]).numel() * shape[mode == "fan_in"]
    return torch.tensor(2 / (1 + negative_slope**2) / fan).sqrt()


def seeded(rng):
    return torch.Generator().manual_seed(int(rng.integers(2**31)))


def he_normal(shape, rng, mode, negative_slope):
    return torch.randn(shape, generator=seeded(rng)) * he_std(shape, mode, negative_slope)


def he_uniform(shape, rng, mode, negative_slope):
    width = 12**0.5 * he_std(shape, mode, negative_slope)
    return (torch.rand(shape, generator=seeded(rng)) - 0.5) * width


def residual_std(base_std, n_layers):
    return base_std * (2 * n_layers) ** -0.5
