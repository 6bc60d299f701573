"""Cuts a case's inputs down to a few short numbers, knowing nothing of what they mean.

Axes of equal size count as one dimension, and are cut alike. Whether the result is still a valid
input is for the caller to find out.
"""

import math
from collections.abc import Callable, Iterator, Set
from itertools import combinations
from typing import Any

import numpy as np

from grader.suite.inputs import Array, Inputs, arrays_in

Sizes = dict[int, int]  # each size among the inputs, and what it becomes
SIZES_TRIED = 5  # for one dimension
SHORT = 6  # characters in a setting such as 0.999, which is left as it is


def cut(inputs: Inputs, sizes: Sizes, pick: int) -> Inputs:
    """The entry that makes a case hard may be anywhere, so each pick keeps different ones.

    Pick 0 keeps both ends of each axis, pick 1 the entries that stand out, and the rest go by lot.
    """
    kept = {}
    for old, new in sizes.items():
        first = [[0, old - 1], _outliers(inputs, old), []][min(pick, 2)]
        order = dict.fromkeys([*first, *np.random.default_rng([pick, old]).permutation(old)])
        kept[old] = np.sort(list(order)[:new])
    indexable = {n for a in arrays_in(inputs) if a.dtype.kind == "f" for n in a.shape}

    def smaller(value: Any) -> Any:
        if not isinstance(value, np.ndarray) or not value.ndim or not value.size:
            return value
        part = value[np.ix_(*(kept[size] for size in value.shape))]
        if value.dtype.kind not in "iu":
            return part
        # Indices must fit whichever axis they are for. Negative ones are marks, and stay.
        axes = [size for size in indexable if size > max(value.max(), 1)]
        if not axes:
            return part
        likeliest = kept[min(axes)]
        moved = np.where(np.isin(part, likeliest), np.searchsorted(likeliest, part), part)
        return np.where(part < 0, part, moved % min(sizes[n] for n in axes)).astype(part.dtype)

    counts = {name: sizes.get(n, n) for name, n in inputs.items() if type(n) is int}
    return _mapped(smaller, inputs) | counts


def _outliers(inputs: Inputs, size: int) -> list[int]:
    """Along axes of this size: where an array has its odd zero or mark, or a huge entry."""
    found: list[int] = []
    for array in (a for a in arrays_in(inputs) if size in a.shape and a.dtype.kind in "fi"):
        magnitudes = np.abs(array)
        odd = array < 0 if array.dtype.kind == "i" else array == 0
        odd |= magnitudes > 20 * np.median(magnitudes)
        for index in np.argwhere(odd)[:1]:
            found += [int(i) for i, n in zip(index, array.shape, strict=True) if n == size]
    return found


def shortened(inputs: Inputs) -> Inputs:
    """With few digits. Each number keeps its sign and its order of magnitude."""

    def shorter(value: Any) -> Any:
        if isinstance(value, float) and math.isfinite(value) and len(repr(value)) > SHORT:
            # A rate just under 1 must stay under it.
            roundings = (_rounded(value, digits) for digits in range(2, 8))
            return next((number for number in roundings if number != 1), value)
        if not isinstance(value, np.ndarray) or value.dtype.kind != "f" or not value.size:
            return value
        for digits in range(1, 5):  # a new tie could make a kink, or hide a wrong index
            short = np.vectorize(_rounded)(value, digits).astype(value.dtype)
            if _ties(short) == _ties(value):
                break
        return short

    return _mapped(shorter, inputs)


def _rounded(number: float, digits: int) -> float:
    """To so many decimals, or significant digits if that is finer."""
    if number == 0 or not math.isfinite(number):
        return number
    return round(float(number), max(digits, digits - 1 - math.floor(math.log10(abs(number)))))


def _ties(array: Array) -> int:
    return int(np.count_nonzero(np.diff(np.sort(np.atleast_1d(array))) == 0))


def _mapped(change: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _mapped(change, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_mapped(change, item) for item in value)
    return change(value)


def traits(inputs: Inputs) -> set[tuple[int, str, int]]:
    """What a cut must keep: probabilities add up to 1, each row of a mask allows something..."""
    return {(n, *trait) for n, array in enumerate(arrays_in(inputs)) for trait in _traits(array)}


def _traits(array: Array) -> Iterator[tuple[str, int]]:
    if array.dtype.kind in "iu" and array.size > 1:
        if np.array_equal(np.sort(array, axis=None), np.arange(array.size)):
            yield "permutation", 0
        return
    for axis in range(array.ndim if array.size else 0):
        if array.dtype.kind == "b":
            if array.any(axis).all() and axis == array.ndim - 1:
                yield "allows something", axis
            continue
        sums, squares = array.sum(axis), (array * array).sum(axis)
        gaps = {"adds to 1": sums - 1, "length 1": squares - 1, "centred": sums / squares**0.5}
        yield from ((trait, axis) for trait, gap in gaps.items() if np.abs(gap).max() < 1e-5)


def ladder(inputs: Inputs, works: Callable[[Sizes], bool]) -> list[Sizes]:
    """Sizes that work, from the least up. Some mistakes need more room than others to show."""
    sizes = sorted({size for array in arrays_in(inputs) for size in array.shape})
    # While a matrix is not square, a trace shows which axis is which.
    sides = {array.shape[-2:] for array in inputs.values() if isinstance(array, np.ndarray)}
    rungs = [
        _least(dict.fromkeys(sizes, 2), sides, works),
        _least(dict.fromkeys(sizes, 3), set(combinations(sizes, 2)), works),
        _least({size: min(max(4, size // 2 + 1), 12) for size in sizes}, sides, works),
    ]
    return [rung for position, rung in enumerate(rungs) if rung not in rungs[:position]]


def _least(lowest: Sizes, apart: Set[tuple[int, ...]], works: Callable[[Sizes], bool]) -> Sizes:
    """Cut one dimension at a time, as far as it will go. The pairs in `apart` stay unequal."""
    sizes = {size: size for size in lowest}
    for old in sorted(sizes, reverse=True):
        taken = {sizes[n] for pair in apart if old in pair for n in pair if n != old}
        free = [new for new in range(lowest[old], sizes[old]) if new not in taken]
        tries = (option for new in free[:SIZES_TRIED] for option in _options(sizes, old, new))
        sizes = next(filter(works, tries), sizes)
    return sizes


def _options(sizes: Sizes, old: int, new: int) -> Iterator[Sizes]:
    """One size changed: alone, and then with those that may be its products or its multiples."""
    changed = sizes | {old: new}
    yield changed
    products = {old * n: new * changed[n] for n in sizes if n > 1 and old * n in sizes}
    if products:
        yield changed | products
    multiples = {n: n // old * new for n in sizes if n > old and n % old == 0 and sizes[n] == n}
    if multiples:  # as the 4 * h columns of a gated layer
        yield changed | multiples
