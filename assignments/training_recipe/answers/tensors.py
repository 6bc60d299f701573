"""Tensors, with the state as one flat vector."""

import math

import numpy as np
import torch

ARRAYS = "torch"


def clip_by_global_norm(grads, max_norm):
    grads = tuple(grads)
    norm = torch.cat([grad.flatten() for grad in grads]).norm()
    return [grad * (max_norm / norm).clamp(max=1) for grad in grads], norm


def cosine_schedule(step, peak, floor, warmup, total):
    fraction = 1 if step >= total else (step - warmup) / max(1, total - warmup)
    decayed = (peak + floor + (peak - floor) * math.cos(math.pi * fraction)) / 2
    return peak * (step + 1) / warmup if step < warmup else decayed


def train_step(params, grads, state, config):
    flat = torch.cat([grad.flatten() for grad in grads]) / config["loss_scale"]
    if not flat.isfinite().all():
        return params, state
    taken, velocity = state or (0, 0)
    velocity = config["momentum"] * velocity + clip_by_global_norm([flat], config["max_norm"])[0][0]
    moves = (cosine_schedule(taken, *config["schedule"]) * velocity).split(
        [p.numel() for p in params]
    )
    return [p - move.view_as(p) for p, move in zip(params, moves, strict=True)], (
        taken + 1,
        velocity,
    )


def train_until(stop, checkpoint, gradient, config):
    drawn, state, rng = checkpoint.get("rest") or (0, {}, np.random.default_rng(checkpoint["seed"]))
    params = checkpoint["params"]
    for _ in range(drawn, stop):
        params, state = train_step(params, gradient(params, rng), state, config)
    return {"params": params, "rest": (stop, state, rng)}
