"""Text that users typed or that their code produced."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from grader.errors import GraderError

NOT_TEXT = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def plain_text(text: Any, limit: int | None = None) -> str:
    """Without the control characters that terminals and XML act on."""
    return NOT_TEXT.sub("?", text[:limit]) if isinstance(text, str) else ""


def squashed(text: str) -> str:
    """For comparing names, whatever their case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", text.lower())


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}".rstrip("0").rstrip(".")


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def known_name(name: str, names: Iterable[str], kind: str = "assignment") -> str:
    """The name as the course spells it. A file name such as `MyTask.py` will do."""
    if name in (names := list(names)):
        return name
    spellings = {squashed(known): known for known in names}
    for typed in (squashed(name), squashed(Path(name).stem)):
        if typed in spellings:
            return spellings[typed]
    from difflib import get_close_matches

    whole = squashed(name)
    methods = [key for key, known in spellings.items() if "." in known and key.endswith(whole)]
    nearest = methods or get_close_matches(whole, spellings, n=1)
    nearest = nearest or get_close_matches(typed, spellings, n=1)
    choices = f"Choose from: {', '.join(spellings.values()) or 'none'}."
    advice = f"Did you mean {spellings[nearest[0]]}?" if nearest else choices
    raise GraderError(f"There is no {kind} called {name}. {advice}")
