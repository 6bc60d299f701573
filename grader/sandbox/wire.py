"""Messages to and from workers: JSON for the structure, then the raw bytes of the arrays.

Decoding builds only None, numbers, strings, lists, tuples, dicts and numeric arrays, so a
forged message can do no more than a returned value could.
"""

import json
import math
import struct
from collections.abc import Iterator, KeysView, Mapping, ValuesView
from dataclasses import dataclass
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from grader import limits

HEADER = struct.Struct("<QQ")  # bytes of JSON, bytes of array data
DTYPES = {name: np.dtype(name) for name in ("<f8", "<f4", "<i8", "|u1", "|b1")}
ALIGNMENT = 16
MOST_ITEMS = 100_000  # taken from a generator, which may be endless


class Malformed(Exception):
    """The bytes are not a message, or the value is past a limit."""


@dataclass(frozen=True)
class Foreign:
    """Stands for an object that is not a plain value."""

    type_name: str


def encode(value: Any) -> bytes:
    blocks: list[Any] = []
    size = 0

    def plain(item: Any, depth: int) -> Any:
        nonlocal size
        if item is None or isinstance(item, bool | int | float | str):
            return item
        if depth > limits.VALUE_DEPTH:
            raise Malformed(f"a value nested more than {limits.VALUE_DEPTH} levels deep")
        if isinstance(item, np.ndarray | np.generic):
            if item.dtype.kind not in "fiub":
                if item.dtype.kind in "OU":
                    return plain(item.tolist(), depth + 1)
                return {"foreign": f"array of {item.dtype}"}
            array = _portable(item)
            tag = {"array": [array.dtype.str, array.shape, size]}
            padding = -array.nbytes % ALIGNMENT
            blocks.extend([array.reshape(-1).data, bytes(padding)])
            size += array.nbytes + padding
            return tag
        if isinstance(item, tuple):
            return {"tuple": [plain(entry, depth + 1) for entry in item]}
        if isinstance(item, Mapping):
            return {"dict": {str(key): plain(entry, depth + 1) for key, entry in item.items()}}
        if isinstance(item, Iterator):
            item = list(islice(item, MOST_ITEMS))
        if isinstance(item, list | set | frozenset | KeysView | ValuesView):
            return [plain(entry, depth + 1) for entry in item]
        if isinstance(item, Real):
            return float(item)
        if type(item).__module__.startswith("torch") and hasattr(item, "detach"):
            return plain(item.detach().numpy(), depth + 1)
        return {"foreign": type(item).__name__}

    text = json.dumps(plain(value, 0), separators=(",", ":")).encode()
    text += b" " * (-len(text) % ALIGNMENT)
    return b"".join([HEADER.pack(len(text), size), text, *blocks])


def _portable(item: Any) -> np.ndarray:
    if item.dtype.str in DTYPES:
        return np.asarray(item, order="C")
    return np.asarray(item, dtype="<f8" if item.dtype.kind == "f" else "<i8", order="C")


def reply_size(header: bytes | bytearray) -> int:
    """The bytes that follow this header in a worker's reply, if they are within the limits."""
    text, data = HEADER.unpack_from(header)
    if text > limits.REPLY_TEXT_BYTES or text + data > limits.REPLY_BYTES:
        raise Malformed(
            f"more than the limit of {limits.REPLY_BYTES // limits.MB} MB in arrays "
            f"or {limits.REPLY_TEXT_BYTES // limits.MB} MB in other values"
        )
    return text + data


def decode(header: bytes | bytearray, body: bytes | bytearray) -> Any:
    """The value of a message. Its arrays are views of `body`."""
    taken = 0

    def build(item: Any, depth: int) -> Any:
        nonlocal taken
        if not isinstance(item, list | dict):
            return item
        if depth > limits.VALUE_DEPTH:
            raise ValueError("nested too deeply")
        if isinstance(item, list):
            return [build(entry, depth + 1) for entry in item]
        ((tag, content),) = item.items()
        if tag == "array":
            dtype, shape, offset = content
            if len(shape) > 16 or any(type(n) is not int or n < 0 for n in shape):
                raise ValueError("not a shape")
            if offset < taken:  # shared bytes would let a small message stand for a huge value
                raise ValueError("arrays overlap")
            array = np.frombuffer(body, DTYPES[dtype], math.prod(shape), text_size + offset)
            taken = offset + array.nbytes
            return array.reshape(shape)
        if tag == "tuple":
            return tuple(build(entry, depth + 1) for entry in content)
        if tag == "dict":
            return {key: build(entry, depth + 1) for key, entry in content.items()}
        return Foreign(str(content)[:40])

    try:
        text_size, _ = HEADER.unpack(header)
        return build(json.loads(body[:text_size].decode()), 0)
    except Exception as error:  # whatever a hostile message provokes, it is only malformed
        raise Malformed("something that is not a value") from error


def loads(message: bytes) -> Any:
    """Decode a whole message, with writable arrays."""
    return decode(message[: HEADER.size], bytearray(memoryview(message)[HEADER.size :]))
