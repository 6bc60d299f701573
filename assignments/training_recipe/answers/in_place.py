"""In-place updates, interpolation, a checkpoint of plain values, and other repairs."""

import numpy as np


def clip_by_global_norm(grads, max_norm):
    grads = [*grads]
    norm = np.linalg.norm([np.linalg.norm(grad) for grad in grads])
    if norm > max_norm:
        for grad in grads:
            grad *= max_norm / (norm + 1e-6)
    return [grads, norm]


def cosine_schedule(step, peak, floor, warmup, total):
    if warmup <= step < total:
        return floor + (peak - floor) * np.cos(np.pi / 2 * (step - warmup) / (total - warmup)) ** 2
    return floor if step >= total else (step + 1) / warmup * peak


def wsd_schedule(step, peak, floor, warmup, total, cooldown):
    if warmup <= step < total:
        return np.interp(step, [total - cooldown, total], [peak, floor])
    return cosine_schedule(step, peak, floor, warmup, total)


def training_bytes(shapes, optimiser, value_bytes):
    extra = 4 * ["sgd", "momentum", "adam"].index(optimiser) + (4 if value_bytes < 4 else 0)
    return sum(np.empty(shape).size for shape in shapes) * (value_bytes + value_bytes + extra)


def train_step(params, grads, state, config):
    grads, norm = clip_by_global_norm((g / config["loss_scale"] for g in grads), config["max_norm"])
    if np.isfinite(norm):
        state["t"] = state.get("t", -1) + 1
        for i, param in enumerate(params):
            state[i] = state.get(i, 0) * config["momentum"] + grads[i]
            param -= cosine_schedule(state["t"], *config["schedule"]) * state[i]
    return params, state


def train_until(stop, checkpoint, gradient, config):
    rng, params = np.random.default_rng(checkpoint["seed"]), checkpoint["params"]
    rng.bit_generator.state = checkpoint.get("bits", rng.bit_generator.state)
    while checkpoint.setdefault("count", 0) < stop:
        state = checkpoint.get("state", {})
        params, checkpoint["state"] = train_step(params, gradient(params, rng), state, config)
        checkpoint["count"] += 1
    checkpoint["params"], checkpoint["bits"] = params, rng.bit_generator.state
    return checkpoint


def repair_nan(config):
    config["loss_scale"] = 1
    return config


def repair_divergence(config):
    return dict(config, lr=np.float32(0.01))


def repair_flat(config):
    return config | {"init_scale": 0.01}


def repair_oscillation(config):
    return dict(config, momentum=0)


def repair_overfitting(config):
    return dict(config, weight_decay=0.3)
