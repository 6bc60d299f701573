"""Traits: the things that two answers can have in common, as a judgement keeps them."""

import json
import re
import zlib
from typing import NamedTuple

# A trait is a short text, whose first letter tells its sort.
LINE, COMMENT, MARKER, NAME, WRONG = "LCMNW"
WORD = re.compile(r"[^\W\d_]{3,}")  # a formula has none, and anyone might write it


class Passage(NamedTuple):
    """A top-level definition that a student wrote, in the lines of one cell."""

    function: str  # the first exercise's function that needs it
    file: str
    cell: int | None
    first: int
    last: int
    traits: list[tuple[str, int, int]]  # each with its first and last line, or with zeros


def trait(sort: str, size: int, text: str) -> str:
    """`size` tells how much there was to choose: a line's nodes, or a comment's words."""
    return f"{sort}{min(size, 99):02}{zlib.crc32(text.encode(errors='replace')):08x}"


def words_in(text: str) -> list[str]:
    return WORD.findall(text.lower())


def comment_trait(words: list[str]) -> str:
    return trait(COMMENT, len(words), " ".join(words))


def name_trait(name: str) -> str:
    return f"{NAME}{min(len(name), 99):02}{name[:99]}"


def wrong_trait(exercise: str, fingerprint: str, is_one_slip: bool) -> str:
    """Its size is the fewest slips that lead to it."""
    return f"{WRONG}{1 if is_one_slip else 2:02}{exercise} {fingerprint}"


def size_of(trait: str) -> int:
    return int(trait[1:3])


def name_in(trait: str) -> str:
    return trait[3:].partition(" ")[0]


def packed(passages: list[Passage]) -> str:
    """As one text, so that a regrade can tell that nothing has changed without reading it."""
    return json.dumps(passages, separators=(",", ":")) if passages else ""


def unpacked(text: str) -> list[Passage]:
    return [Passage(*fields) for fields in json.loads(text or "[]")]
