"""The oracle: PyTorch's own clipping, schedulers, optimisers and checkpoints."""

import numpy as np
import torch
from torch.optim import lr_scheduler

ARRAYS = "torch"


def clip(grads, max_norm):
    params = [torch.zeros_like(grad) for grad in grads]
    for param, grad in zip(params, grads, strict=True):
        param.grad = grad
    norm = torch.nn.utils.get_total_norm(grads)
    # PyTorch adds 1e-6 to the norm, so take that off first.
    torch.nn.utils.clip_grads_with_norm_(params, max_norm, (norm - 1e-6).clamp(min=0))
    return grads, norm


def rate_after(steps, peak, scheduler):
    optimiser = torch.optim.SGD([torch.zeros(1)], peak)
    schedule = scheduler(optimiser)
    for _ in range(steps):
        optimiser.step()
        schedule.step()
    return schedule.get_last_lr()[0]


def cosine(step, peak, floor, warmup, total):
    if step < warmup:
        return rate_after(step, peak, lambda o: lr_scheduler.LinearLR(o, 1 / warmup, 1, warmup - 1))
    if step >= total:
        return floor
    return rate_after(
        step - warmup, peak, lambda o: lr_scheduler.CosineAnnealingLR(o, total - warmup, floor)
    )


def wsd_schedule(step, peak, floor, warmup, total, cooldown):
    if not warmup <= step < total:
        return cosine(step, peak, floor, warmup, total)
    steps = max(0, step - total + cooldown)
    return rate_after(steps, peak, lambda o: lr_scheduler.LinearLR(o, 1, floor / peak, cooldown))


def training_bytes(shapes, optimiser, value_bytes):
    masters = [torch.zeros(shape) for shape in shapes]
    for master in masters:
        master.grad = torch.zeros_like(master)
    kinds = {"sgd": (torch.optim.SGD, {}), "momentum": (torch.optim.SGD, {"momentum": 0.9})}
    kind, settings = kinds.get(optimiser, (torch.optim.Adam, {}))
    (built := kind(masters, **settings)).step()
    held = [a for state in built.state.values() for name, a in state.items() if name != "step"]
    held += masters * (value_bytes < 4)
    return sum(a.nbytes for a in held) + sum(2 * value_bytes * m.numel() for m in masters)


def step(params, grads, state, config):
    grads = [grad / config["loss_scale"] for grad in grads]
    if not torch.cat([grad.flatten() for grad in grads]).isfinite().all():
        return params, state
    optimiser = torch.optim.SGD(params, momentum=config["momentum"])
    if state:
        optimiser.load_state_dict(state["optimiser"])
    optimiser.param_groups[0]["lr"] = cosine(state.get("taken", 0), *config["schedule"])
    for param, grad in zip(params, clip(grads, config["max_norm"])[0], strict=True):
        param.grad = grad
    optimiser.step()
    return params, {"optimiser": optimiser.state_dict(), "taken": state.get("taken", 0) + 1}


def train_until(stop, checkpoint, gradient, config):
    rng = checkpoint.setdefault("rng", np.random.default_rng(checkpoint["seed"]))
    params, state = checkpoint["params"], checkpoint.get("state", {})
    for _ in range(stop - checkpoint.get("drawn", 0)):
        params, state = step(params, gradient(params, rng), state, config)
    return checkpoint | {"params": params, "state": state, "drawn": stop}


def clip_by_global_norm(grads, max_norm):
    return clip(list(grads), max_norm)


cosine_schedule, train_step = cosine, step
