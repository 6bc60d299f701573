"""Messages to and from workers: JSON for the structure, then the raw bytes of the arrays.

Decoding builds only None, numbers, strings, lists, tuples, dicts and numeric arrays, so a
forged message can do no more than a returned value could.
"""

import json
import struct
from collections.abc import Iterator, KeysView, Mapping, ValuesView
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from grader import limits
from grader.records import dataclass

HEADER = struct.Struct("<QQ")  # bytes of JSON, bytes of array data
DTYPES = {name: np.dtype(name) for name in ("<f8", "<f4", "<i8", "|u1", "|b1")}
ALIGNMENT = 16
MOST_ITEMS = 100_000  # taken from a generator, which may be endless
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Malformed(Exception):
    """The bytes are not a message, or the value is past a limit."""


@dataclass(frozen=True)
class Foreign:
    """Stands for an object that is not a plain value."""

    type_name: str


def encode(value: Any) -> bytes:
    packer = _Packer()
    text = _to_json(packer.plain(value, 0)).encode()
    text += b" " * (-len(text) % ALIGNMENT)
    return b"".join([HEADER.pack(len(text), packer.size), text, *packer.blocks])


class _Packer:
    """Turns a value into what JSON can hold, and sets its arrays' bytes aside."""

    def __init__(self) -> None:
        self.blocks: list[Any] = []
        self.size = 0

    def plain(self, item: Any, depth: int) -> Any:
        if item is None or isinstance(item, (bool, int, float, str)):
            return item
        if (depth := depth + 1) > limits.VALUE_DEPTH:
            raise Malformed(f"a value nested more than {limits.VALUE_DEPTH} levels deep")
        if isinstance(item, (np.ndarray, np.generic)):
            return self._array(item, depth)
        if isinstance(item, bytes):
            return self._array(np.frombuffer(item, np.uint8), depth)
        if isinstance(item, tuple):
            return {"tuple": [self.plain(entry, depth) for entry in item]}
        if isinstance(item, (dict, Mapping)):
            return {"dict": {str(key): self.plain(entry, depth) for key, entry in item.items()}}
        if isinstance(item, (list, set, frozenset, KeysView, ValuesView)):
            return [self.plain(entry, depth) for entry in item]
        if isinstance(item, Iterator):
            return [self.plain(entry, depth) for entry in islice(item, MOST_ITEMS)]
        if isinstance(item, Real):
            return float(item)
        if type(item).__module__.startswith("torch") and hasattr(item, "detach"):
            return self._array(item.detach().numpy(), depth)
        return {"foreign": type(item).__name__}

    def _array(self, item: Any, depth: int) -> Any:
        if item.dtype.kind in "OU":
            return self.plain(item.tolist(), depth)
        if item.dtype.kind not in "fiub":
            return {"foreign": f"array of {item.dtype}"}
        array, offset = _portable(item), self.size
        padding = -array.nbytes % ALIGNMENT
        self.blocks += [array.reshape(-1).data, bytes(padding)]
        self.size += array.nbytes + padding
        return {"array": [array.dtype.str, array.shape, offset]}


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
    try:
        text_size, _ = HEADER.unpack(header)
        return _Unpacker(body, text_size).build(json.loads(body[:text_size].decode()), 0)
    except Exception as error:  # whatever a hostile message provokes, it is only malformed
        raise Malformed("something that is not a value") from error


class _Unpacker:
    def __init__(self, body: bytes | bytearray, start: int) -> None:
        self.body, self.start = body, start
        self.taken = 0

    def build(self, item: Any, depth: int) -> Any:
        if not isinstance(item, (list, dict)):
            return item
        if (depth := depth + 1) > limits.VALUE_DEPTH:
            raise ValueError("nested too deeply")
        if isinstance(item, list):
            return [self.build(entry, depth) for entry in item]
        ((tag, content),) = item.items()
        if tag == "array":
            return self._array(*content)
        if tag == "tuple":
            return tuple([self.build(entry, depth) for entry in content])
        if tag == "dict":
            return {key: self.build(entry, depth) for key, entry in content.items()}
        return Foreign(str(content)[:40])

    def _array(self, dtype: str, shape: list[int], offset: int) -> np.ndarray:
        if not isinstance(shape, list) or len(shape) > 16 or min(shape, default=0) < 0:
            raise ValueError("not a shape")
        if offset < self.taken:  # shared bytes would let a small message stand for a huge value
            raise ValueError("arrays overlap")
        array = np.ndarray(shape, DTYPES[dtype], self.body, self.start + offset)
        self.taken = offset + array.nbytes
        return array


def loads(message: bytes) -> Any:
    """Decode a whole message, with writable arrays."""
    return decode(message[: HEADER.size], bytearray(memoryview(message)[HEADER.size :]))
