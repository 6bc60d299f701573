"""The terminal. Styled text is written without Rich, whose import would slow `check` by a tenth."""

import os
import shutil
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from time import monotonic
from typing import TYPE_CHECKING

from grader.text import plain_text

if TYPE_CHECKING:
    from rich.console import Console

ANSI_CODES = dict(bold="1", dim="2", red="31", green="32", yellow="33", magenta="35", cyan="36")


def make_console() -> "Console":
    """For tables and Markdown."""
    from rich.console import Console

    # No markup: text that users wrote stays text.
    return Console(markup=False, highlight=False, emoji=False, force_jupyter=False)


def say(*lines: str) -> None:
    if lines:
        print(plain_text("\n".join(lines)), flush=True)


def terminal_width() -> int:
    return shutil.get_terminal_size().columns


def styled(text: str, style: str) -> str:
    """Text that is safe to print, in a style such as "bold red" where the terminal shows one."""
    text = plain_text(text)
    if not (text and style and _shows_styles()):
        return text
    return f"\x1b[{';'.join(ANSI_CODES[word] for word in style.split())}m{text}\x1b[0m"


def _shows_styles() -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    if sys.platform == "win32" and sys.stdout.isatty():
        return _windows_shows_styles()
    return sys.stdout.isatty() or bool(os.environ.get("FORCE_COLOR"))


@cache
def _windows_shows_styles() -> bool:
    """Its older console would print the codes as they are."""
    return not make_console().legacy_windows


def paragraph(text: str, style: str = "", indent: int = 0) -> None:
    """Print text, with its long lines wrapped."""
    width = max(20, terminal_width() - indent)
    for line in plain_text(text).split("\n"):
        for piece in textwrap.wrap(line, width, break_on_hyphens=False) or [""]:
            print(" " * indent + styled(piece, style))


@contextmanager
def commands_stopped() -> Iterator[None]:
    """Within this, GitHub takes nothing in the log for a workflow command."""
    token = os.urandom(16).hex()
    on_github = bool(os.environ.get("GITHUB_ACTIONS"))
    if on_github:
        print(f"::stop-commands::{token}", flush=True)
    try:
        yield
    finally:
        if on_github:
            print(f"::{token}::", flush=True)


@contextmanager
def progress_bar(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields `advance(n)`. It draws without a thread, so the process can still fork safely."""
    if "ipykernel" in sys.modules:
        yield from _progress_line(description, total)
        return
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True, force_terminal=True, force_jupyter=False)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, auto_refresh=False, transient=True) as progress:
        task, drawn = progress.add_task(description, total=total), 0.0

        def advance(amount: int) -> None:
            nonlocal drawn
            progress.advance(task, amount)
            if monotonic() - drawn > 0.1:
                progress.refresh()
                drawn = monotonic()

        yield advance


def _progress_line(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """A notebook cannot erase, but only write over. So this line never gets shorter."""
    done = 0

    def advance(amount: int) -> None:
        nonlocal done
        done += amount
        print(f"\r{description}: {done:,} of {total:,}", end="", flush=True)

    advance(0)
    try:
        yield advance
    finally:
        print()
