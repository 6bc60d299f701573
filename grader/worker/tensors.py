"""Answers written with PyTorch tensors: conversion both ways, and the run-time autograd guard."""

import inspect
import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from grader.worker.guard import guard

DIFFERENTIATES = re.compile(r"backward|^grad$|jvp|vjp|make_dual")
DIFFERENTIATORS = [
    *(f"torch.autograd.{name}" for name in ("grad", "backward", "functional", "gradcheck")),
    *(f"torch.func.{name}" for name in ("grad", "grad_and_value", "vjp", "jvp", "linearize")),
    *(f"torch.func.{name}" for name in ("jacrev", "jacfwd", "hessian")),
    "torch.nn.grad",
]
ROUTINES = ("torch.optim", "torch.nn.init")
# Base classes that hold no formula, and fillers whose scale the student has worked out.
BUILDING_BLOCKS = """
    Optimizer ParamsT LRScheduler _LRScheduler LambdaLR normal_ uniform_ zeros_ ones_ constant_
""".split()  # noqa: SIM905


class _Sealed:
    """A student's cache, on its way from their forward pass to their backward pass."""

    def __init__(self, cache: Any) -> None:
        self.cache = cache


def _convert(value: Any, kind: type, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, _Sealed):
        return value.cache if kind is np.ndarray else value
    if isinstance(value, kind):
        return change(value)
    if type(value) is dict:
        return {key: _convert(item, kind, change) for key, item in value.items()}
    if isinstance(value, Iterator):
        return (_convert(item, kind, change) for item in value)
    if type(value) in (list, tuple):
        return type(value)(_convert(item, kind, change) for item in value)
    return value


def to_tensors(value: Any) -> Any:
    return _convert(value, np.ndarray, torch.from_numpy)


def to_arrays(value: Any) -> Any:
    return _convert(value, torch.Tensor, lambda tensor: tensor.detach().numpy())


def taking_arrays(function: Callable[..., Any]) -> Callable[..., Any]:
    """A tensor function, as one that takes and returns arrays."""

    def wrapped(*arguments: Any) -> Any:
        return to_arrays(function(*to_tensors(arguments)))

    vars(wrapped)["takes_tensors"] = True
    return wrapped


def sealing_cache(forward: Callable[..., Any]) -> Callable[..., Any]:
    """Like `taking_arrays`, but its last result reaches the next function unconverted."""

    def sealed(*arguments: Any) -> Any:
        returned = forward(*arguments)
        if isinstance(returned, tuple | list) and returned:
            return (*returned[:-1], _Sealed(returned[-1]))
        return returned

    return taking_arrays(sealed)


def taking_tensors(function: Callable[..., Any]) -> Callable[..., Any]:
    """One of the stub's NumPy functions, as one that takes and returns tensors."""

    def wrapped(*arguments: Any, **named: Any) -> Any:
        return to_tensors(function(*to_arrays(arguments), **to_arrays(named)))

    return wrapped


class Inspection(TorchFunctionMode):
    """Refuses any operation that differentiates, and notes the largest tensor made."""

    def __init__(self) -> None:
        super().__init__()
        self.routines = {name.rpartition(".")[2] for name in guard.forbids}
        self.largest = 0

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "")
        if DIFFERENTIATES.search(name):
            guard.catch("autograd")
        if name in self.routines:
            guard.catch("routine")
        try:
            result = func(*args, **(kwargs or {}))
        except RuntimeError:
            # Unlike NumPy, PyTorch will not multiply a default float32 matrix by our float64 one.
            result = func(*_in_one_precision(name, args), **(kwargs or {}))
        if isinstance(result, torch.Tensor):
            self.largest = max(self.largest, result.numel() * result.element_size())
        elif isinstance(result, torch.autograd.graph.Node):  # y.grad_fn(dy) needs no engine
            return _WatchedNode(result)
        return result


class _WatchedNode:
    def __init__(self, node: Any) -> None:
        self.node = node

    def __call__(self, *_: Any) -> None:
        guard.catch("autograd")

    apply = __call__

    def __getattr__(self, name: str) -> Any:
        return getattr(self.node, name)


def _in_one_precision(name: str, args: Any) -> Any:
    in_place = name == "__setitem__" or (name.endswith("_") and not name.endswith("__"))
    dtype = args[0].dtype if in_place else torch.float64
    return _convert(args, torch.Tensor, lambda t: t.to(dtype) if t.is_floating_point() else t)


def watch_pytorch() -> None:
    """Put the guard before the autograd engine and the ready-made routines, in this process."""
    engine = torch.autograd.Variable._execution_engine

    class Engine:
        def run_backward(self, *arguments: Any, **named: Any) -> Any:
            guard.catch("autograd")
            return engine.run_backward(*arguments, **named)

        def __getattr__(self, name: str) -> Any:
            return getattr(engine, name)

    torch.autograd.Variable._execution_engine = Engine()
    for name in DIFFERENTIATORS:
        guard.watch(name, "autograd", always=True)
    for name in ROUTINES:
        guard.watch(name, "routine", always=True, but=BUILDING_BLOCKS)


def warm_up() -> None:
    """Do PyTorch's lazy set-up once, before any worker forks."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    square = torch.ones(64, 64, dtype=torch.float64)
    str((square @ square).softmax(-1).var(0).sum())
    torch.einsum("ij,jk->ik", square.float(), square.float()).tanh().numpy()

    # What follows would start threads, load the compiler, or open files behind Python's back.
    torch.set_num_threads = torch.set_num_interop_threads = lambda count: None
    for name in ("add_param_group", "zero_grad", "state_dict", "load_state_dict"):
        setattr(torch.optim.Optimizer, name, inspect.unwrap(getattr(torch.optim.Optimizer, name)))
    real_save = torch.save

    def save(value: Any, to: Any, *arguments: Any, **named: Any) -> None:
        with open(to, "wb") if isinstance(to, str | os.PathLike) else nullcontext(to) as file:
            real_save(value, file, *arguments, **named)

    save(square, io.BytesIO())
    torch.save = save
