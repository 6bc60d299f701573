"""Answers written with PyTorch tensors: conversion both ways, and the run-time autograd guard."""

import re
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from grader.sandbox.watch import student_frame

DIFFERENTIATES = re.compile(r"backward|^grad$|jvp|vjp|make_dual")


def _convert(value: Any, kind: type, change: Callable[[Any], Any]) -> Any:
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
    return lambda *arguments: to_arrays(function(*to_tensors(arguments)))


def taking_tensors(function: Callable[..., Any]) -> Callable[..., Any]:
    """One of the stub's NumPy functions, as one that takes and returns tensors."""

    def wrapped(*arguments: Any, **named: Any) -> Any:
        return to_tensors(function(*to_arrays(arguments), **to_arrays(named)))

    return wrapped


class Guard(TorchFunctionMode):
    """Refuses any operation that differentiates, and notes the largest tensor made."""

    def __init__(self, found: list[Any], forbidden: list[str]) -> None:
        super().__init__()
        self.found = found
        self.routines = {name.rpartition(".")[2] for name in forbidden}
        self.largest = 0

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "")
        if DIFFERENTIATES.search(name):
            refuse(self.found, "autograd")
        if name in self.routines:
            refuse(self.found, "routine")
        try:
            result = func(*args, **(kwargs or {}))
        except RuntimeError:
            # Unlike NumPy, PyTorch will not multiply a default float32 matrix by our float64 one.
            result = func(*_in_one_precision(name, args), **(kwargs or {}))
        if isinstance(result, torch.Tensor):
            self.largest = max(self.largest, result.numel() * result.element_size())
        return result


def _in_one_precision(name: str, args: Any) -> Any:
    in_place = name == "__setitem__" or (name.endswith("_") and not name.endswith("__"))
    dtype = args[0].dtype if in_place else torch.float64
    return _convert(args, torch.Tensor, lambda t: t.to(dtype) if t.is_floating_point() else t)


def refuse(found: list[Any], reason: str) -> None:
    # The record outlives an `except` around the call.
    found.append((reason, student_frame(sys._getframe())))
    raise RuntimeError("this exercise is to be written by hand")


def disable_autograd(found: list[Any]) -> None:
    """Put a refusal in place of the autograd engine and the optimisers, for this process."""

    class Engine:
        def run_backward(self, *arguments: Any, **named: Any) -> None:
            refuse(found, "autograd")

    torch.autograd.Variable._execution_engine = Engine()
    for name in ("grad", "grad_and_value", "vjp", "jvp", "jacrev", "jacfwd", "hessian"):
        setattr(torch.func, name, lambda *_, **__: refuse(found, "autograd"))
    torch.optim.Optimizer.__init__ = lambda *_, **__: refuse(found, "routine")


def warm_up() -> None:
    """Do PyTorch's lazy set-up once, before any worker forks."""
    torch.set_num_threads(1)
    torch.manual_seed(0)
    square = torch.ones(64, 64, dtype=torch.float64)
    str((square @ square).softmax(-1).var(0).sum())
    torch.einsum("ij,jk->ik", square.float(), square.float()).tanh().numpy()
