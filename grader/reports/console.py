"""The terminal."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console


def make_console() -> "Console":
    from rich.console import Console

    # No markup: text that users wrote stays text.
    return Console(markup=False, highlight=False, emoji=False)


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
    if not sys.stderr.isatty() and "ipykernel" not in sys.modules:
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=Console(stderr=True), auto_refresh=False, transient=True
    ) as progress:
        task, drawn = progress.add_task(description, total=total), 0.0

        def advance(amount: int) -> None:
            nonlocal drawn
            progress.advance(task, amount)
            if monotonic() - drawn > 0.1:
                progress.refresh()
                drawn = monotonic()

        yield advance
