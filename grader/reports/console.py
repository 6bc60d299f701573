"""The terminal."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from rich.console import Console


def make_console() -> Console:
    # No markup: text that users wrote stays text.
    return Console(markup=False, highlight=False, emoji=False)


@contextmanager
def progress_bar(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yields `advance(n)`. It draws without a thread, so the process can still fork safely."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda _: None
        return
    from rich.progress import MofNCompleteColumn, Progress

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
