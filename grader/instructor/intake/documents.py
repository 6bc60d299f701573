"""What a student hands in beside their answers, for a person to read: scans, PDFs and notes."""

import contextlib
import stat
from collections.abc import Collection, Iterator
from functools import partial

from grader import limits
from grader.errors import Unreadable
from grader.submission.archives import Entry
from grader.submission.candidates import assignment_of
from grader.submission.folders import Collector

SUFFIXES = tuple(
    """.pdf .png .jpg .jpeg .gif .webp .heic .svg .md .markdown .txt .tex .html .htm .docx .odt
    """.split()  # noqa: SIM905
)


def documents_in(
    collector: Collector, answers: Collection[str]
) -> Iterator[tuple[str, bytes | None]]:
    """By name, without the `answers`. Past a limit there is no content, and nothing is refused."""
    code = (file for file in collector.files if file.name not in answers)
    entries = [Entry(file.name, 0, len(file.data), partial(bytes, file.data)) for file in code]
    entries += [
        entry
        for entry in collector.other_entries
        if entry.path.lower().endswith(SUFFIXES) and entry.path not in answers
        if stat.S_IFMT(entry.mode) in (0, stat.S_IFREG)  # zips made on Windows give no kind
        if "handouts" not in entry.path.split("/")  # those are ours
    ]
    # Those near the top go first, so that a folder of data crowds out no derivation.
    entries.sort(key=lambda entry: (entry.path.count("/"), entry.size, entry.path))
    room = limits.DOCUMENTS_BYTES
    for entry in entries[: limits.DOCUMENTS]:
        data = None
        if entry.size <= min(room, limits.DOCUMENT_BYTES):
            with contextlib.suppress(Unreadable, OSError):
                data, room = entry.read(), room - entry.size
        yield entry.path, data


def named_after(path: str, assignments: tuple[str, ...]) -> str | None:
    """The assignment that a file or, failing that, its nearest folder is named after."""
    parts = reversed(path.split("/"))
    return next(filter(None, (assignment_of(f"{part}.py", assignments) for part in parts)), None)
