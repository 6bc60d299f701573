"""A submitted script or notebook, as cells of text."""

import json
import re
import textwrap
import zlib
from importlib.util import decode_source
from typing import Any

from grader import limits
from grader.errors import Unreadable
from grader.records import dataclass

OTHER_FORMATS = {
    b"%PDF": "a PDF export",
    b"<!doctype html": "an HTML page",
    b"<html": "an HTML page",
    b"PK\x03\x04": "a zip archive or a Word document",
    b"{\\rtf": "rich text (RTF)",
    b"version https://git-lfs": "a Git LFS pointer",
}
EXPERIMENT = "grader_experiment"  # in a cell's metadata, the seal of its original text
NOT_UNICODE = re.compile("[\ud800-\udfff]")
COLAB_MARK = "# Commented out IPython magic to ensure Python compatibility."
COMMENTED_MAGIC = re.compile(r"^# %%[a-z].*(\n#.*)*|^# %[a-z].*", re.MULTILINE)
STARTS_AFRESH = re.compile(r"\s*(def|class|import|from|@)\b|\s*[@%!]")


@dataclass(frozen=True)
class Cell:
    number: int | None  # counted from 1 over all of a notebook's cells; None in a script
    text: str
    is_code: bool = True
    is_experiment: bool = False  # a lesson's experiment, just as it was handed out

    @property
    def source(self) -> str:
        """A notebook's cell may be indented as a whole."""
        return textwrap.dedent(self.text) if self.number and _is_indented(self.text) else self.text


def read_cells(name: str, data: bytes) -> list[Cell]:
    start = data[:200].lstrip(b"\xef\xbb\xbf \t\r\n").lower()
    for signature, kind in OTHER_FORMATS.items():
        if start.startswith(signature.lower()):
            raise Unreadable(f"{name} is {kind}. Hand in the .py or .ipynb file itself.")
    try:
        text = data.decode(json.detect_encoding(data), "surrogateescape")
    except UnicodeDecodeError:
        raise Unreadable(f"{name} is cut off, or is not a text file.") from None
    looks_like_notebook = re.match(r'\s*\{\s*"(cells|worksheets|metadata|nbformat)', text)
    if looks_like_notebook or ".ipynb" in name.rpartition("/")[2].lower():
        cells = _notebook_cells(name, text)
    elif "\0" in text.rstrip("\0"):
        raise Unreadable(f"{name} is not a text file.")
    else:
        script = _tidy((_as_declared(data) or text).rstrip("\0"))
        cells = [Cell(None, _without_colab_comments(script))]
    if sum(len(cell.text) + 20 for cell in cells if cell.is_code) > limits.CODE_CHARACTERS:
        raise Unreadable(
            f"{name} holds more than the limit of {limits.CODE_CHARACTERS:,} characters of code."
        )
    return cells


def _as_declared(data: bytes) -> str | None:
    """The text as Python itself reads it, which is by the coding line if there is one."""
    try:
        return None if b"\0" in data else decode_source(data)
    except (SyntaxError, ValueError, LookupError):
        return None


def _without_colab_comments(text: str) -> str:
    """Colab's export comments out each magic, and with a cell magic the whole cell."""
    before, mark, rest = text.partition(COLAB_MARK)
    return before + mark + COMMENTED_MAGIC.sub(lambda m: re.sub("(?m)^# ?", "", m[0]), rest)


def _notebook_cells(name: str, text: str) -> list[Cell]:
    if text.count("[") + text.count("{") > limits.NOTEBOOK_BRACKETS:
        raise Unreadable(f"{name} holds too much stored output. Clear the outputs and save it.")
    try:
        notebook = json.loads(text, strict=False)
    except RecursionError:
        raise Unreadable(f"{name} is nested too deeply to be a notebook.") from None
    except ValueError as error:
        cause = "is cut off or damaged"
        if re.search(r"^<<<<<<< ", text, re.MULTILINE):
            cause = "holds an unresolved git merge conflict"
        elif not text.strip():
            cause = "is empty"
        raise Unreadable(f"{name} {cause}: it is not valid JSON ({error}).") from None

    cells: list[Cell] = []
    try:
        if "cells" not in notebook:
            notebook = _upgraded(text)
        for number, entry in enumerate(notebook["cells"], 1):
            source = _tidy("".join(entry.get("source") or ""))
            is_code, metadata = entry.get("cell_type") == "code", entry.get("metadata")
            seal = metadata.get(EXPERIMENT) if isinstance(metadata, dict) else None
            cells.append(Cell(number, source, is_code, bool(seal) and seal == seal_of(source)))
    except Exception:  # nbformat raises errors of its own for what it cannot convert
        raise Unreadable(f"{name} is JSON, but not a Jupyter notebook.") from None
    return cells


def seal_of(text: str) -> str:
    """It has only to show an edit, and hashlib is slow to import."""
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def _upgraded(text: str) -> Any:
    from nbformat import convert, reader

    return convert(reader.reads(text), 4)


def rejoined(cells: list[Cell]) -> list[Cell]:
    """The code cells, with each function that was split over two of them made whole."""
    joined: list[Cell] = []
    for previous, cell in zip([None, *cells], cells, strict=False):
        follows_code = previous is not None and previous.is_code
        if cell.is_code and follows_code and _continues(cell.text, joined[-1].text):
            joined[-1] = Cell(joined[-1].number, f"{joined[-1].text}\n{cell.text}")
        elif cell.is_code:
            joined.append(cell)
    return joined


def _continues(source: str, previous: str) -> bool:
    """Whether this cell is the rest of a function that was split in two."""
    indented = _is_indented(source) and not STARTS_AFRESH.match(source)
    if not indented or len(previous) > limits.CODE_CHARACTERS:
        return False
    last_line = previous[-500:].rstrip().rpartition("\n")[2]
    unfinished = _is_indented(last_line) or last_line.endswith(":")
    return unfinished and not last_line.startswith("    return ")


def _is_indented(text: str) -> bool:
    return text.lstrip("\n").startswith((" ", "\t"))


def _tidy(text: str) -> str:
    # No-break spaces come with code pasted from a web page or a PDF.
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
    return text if text.isascii() else NOT_UNICODE.sub(_as_letter, text.removeprefix("\ufeff"))


def _as_letter(stray: re.Match[str]) -> str:
    """Only names affect a mark, so a byte of any code page may be any letter that is its own."""
    byte = ord(stray[0]) & 0xFF
    return chr(byte if byte >= 0xC0 and chr(byte).isalpha() else 0x100 + byte)
