"""What a search reports. The student's code can forge it, so it only says where to look."""

from collections.abc import Sequence
from typing import NamedTuple


class Mark(NamedTuple):
    listing: int  # which of the statements that were searched
    node: int  # its position in `listing.every_node`
    sort: str  # of slip


class Mismatch(NamedTuple):
    at: Mark
    case: int
    operator: str
    shapes: Sequence[Sequence[int]]
    maker: Mark | None  # of the odd one of the two arrays


class Findings(NamedTuple):
    marks: Sequence[Mark] = ()  # several, where one slip is made several times
    rivals: Sequence[Mark] = ()  # other lines, on which a change does just as well
    repaired: Sequence[tuple[int, str]] = ()  # the source of the statements that were mended
    slips: int = 0
    mismatch: Mismatch | None = None
    inert: Sequence[str] = ()  # inputs that have no effect
