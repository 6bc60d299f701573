"""Random inputs for cases."""

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np

from grader.suite.data import norm

Array = np.ndarray
Rng: TypeAlias = "np.random.Generator"  # in quotes, so that `check` need not load numpy.random
Inputs = dict[str, Any]
CaseMaker = Callable[[Rng], Inputs]  # its docstring is the kind of input, as the student reads it


def between(rng: Rng, low: int, high: int) -> int:
    """A whole number from low up to, but not including, high."""
    return int(rng.integers(low, high))


def sizes(rng: Rng, count: int, low: int = 3) -> list[int]:
    """Small sizes, all different, so that a wrong axis cannot pass unnoticed."""
    return [int(size) for size in rng.permutation(np.arange(low, low + count + 2))[:count]]


def away_from_one(rng: Rng, *shape: int) -> Array:
    """Gains of both signs and uneven sizes: near 0 or 1, they would hide a forgotten factor."""
    size = int(np.prod(shape))
    magnitudes = np.resize([1.7, 0.55, 2.3], size) * rng.uniform(0.85, 1.15, size)
    return rng.permutation(magnitudes * np.resize([1, -1], size)).reshape(shape)


def with_spread(rng: Rng, shape: tuple[int, ...], axis: int, std: float) -> Array:
    """Values whose standard deviation along an axis is near `std`, never small by chance."""
    values = rng.normal(size=shape)
    values -= values.mean(axis, keepdims=True)
    values /= values.std(axis, keepdims=True)
    groups = values.sum(axis, keepdims=True).shape
    return std * (values * rng.uniform(0.8, 1.6, groups) + rng.uniform(-1, 1, groups))


def rounded(value: Any) -> Any:
    """Inputs that float32 holds exactly, so that an answer loses nothing by converting them."""
    if isinstance(value, np.ndarray) and value.dtype == np.float64:
        return value.astype(np.float32, order="C").astype(np.float64)
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(rounded, value))
    return value.item() if isinstance(value, np.generic) else value


def float_arrays(value: Any, name: str = "") -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        yield name, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from float_arrays(item, key)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from float_arrays(item, name)


def arrays_in(value: Any) -> Iterator[Array]:
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(item)


def entries(value: Any) -> int:
    """How many numbers its arrays hold."""
    return sum(array.size for array in arrays_in(value))


def usual_floor(inputs: dict[str, Any]) -> float:
    """A tenth of a typical entry of the smallest input, and at most 0.1."""
    scales = [norm(a) / a.size**0.5 for _, a in float_arrays(inputs) if a.any()]
    return 0.1 * min(1.0, *scales) if scales else 1e-9
