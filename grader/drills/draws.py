"""Random choices that are the same everywhere: they come from SHA-256, in whole numbers."""

import hashlib
from collections.abc import Sequence
from typing import TypeVar

Option = TypeVar("Option")


class Draws:
    def __init__(self, *key: object) -> None:
        self._key = "\n".join(map(str, key)).encode("utf-8", "surrogatepass")
        self._count = 0

    def below(self, limit: int) -> int:
        """For a limit far under 2**256, every whole number under it is as likely as any other."""
        self._count += 1
        block = hashlib.sha256(self._key + self._count.to_bytes(8, "big")).digest()
        return int.from_bytes(block, "big") % limit

    def pick(self, options: Sequence[Option]) -> Option:
        return options[self.below(len(options))]

    def shuffled(self, options: Sequence[Option]) -> list[Option]:
        left = list(options)
        return [left.pop(self.below(len(left))) for _ in options]
