"""A handed-in file, as the blocks that a page shows."""

import base64
import json
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any
from urllib.parse import unquote, urlencode

from markupsafe import Markup

from grader import limits
from grader.errors import GraderError, Unreadable
from grader.files import decode
from grader.instructor.course.catalog import Course
from grader.instructor.course.markdown import around_python, sections
from grader.instructor.course.page import IMAGE_TYPES
from grader.instructor.marks.record import Damaged, Record
from grader.instructor.review.listings import Listing, anchor_of
from grader.instructor.review.prose import INLINE_IMAGE, Prose
from grader.submission.candidates import stem
from grader.submission.cells import read_cells
from grader.text import plain_text, plural

TEXT_SUFFIXES = (".txt", ".tex", ".json", ".csv", ".tsv", ".toml", ".yaml", ".yml", ".ini", ".cfg")
COLOURS = re.compile(r"\x1b\[[\d;]*m")
BLOCK_CHARACTERS = 100  # what a block costs beside its text, so that empty ones count too
Flags = Collection[tuple[str, int | None, int]]  # the wrong lines: a file, a cell and a line


@dataclass(frozen=True)
class Block:
    kind: str  # "code", "prose", "text", "image", "pdf" or "remark"
    content: Listing | Markup | str  # an image's and a PDF's is its address
    is_output: bool = False


@dataclass
class Shown:
    name: str
    address: str  # from which it is downloaded; empty if it is not on record
    blocks: list[Block] = field(default_factory=list)


class Full(Exception):
    """No more of a file is shown."""


def address_of(name: str, digest: str) -> str:
    return f"/file/{digest}?{urlencode({'name': name}, errors='replace')}"


@dataclass
class Viewer:
    record: Record
    files: Mapping[str, str]  # the digests, by name, of all that an image's address may mean
    flags: Flags = ()
    lesson: Collection[str] = ()  # cells that we handed out, and so leave out

    def show(self, name: str, digest: str) -> Shown:
        if not digest:
            cause = "It is not on record: it is past a limit of size, or could not be read."
            return Shown(name, "", [Block("remark", cause)])
        shown = Shown(name, address_of(name, digest))
        self.room = limits.SHOWN_CHARACTERS
        try:
            for block in self._blocks(name, digest):
                shown.blocks.append(block)
        except (Unreadable, Damaged) as problem:
            shown.blocks.append(Block("remark", str(problem)))
        except Full:
            shown.blocks.append(Block("remark", "The rest is too long to show. Download the file."))
        return shown

    def _blocks(self, name: str, digest: str) -> Iterator[Block]:
        suffix, prose = posixpath.splitext(name)[1].lower(), Prose(self._locator(name, {}))
        if suffix in IMAGE_TYPES:
            yield Block("image", address_of(name, digest))
        elif suffix == ".pdf":
            yield Block("pdf", f"/pdf/{digest}")
        elif stem(name):
            yield from self._cells(name, self.record.file(digest))
        elif suffix in (".md", ".markdown", ".html", ".htm"):
            text = prose.without_images(self._text(digest))
            yield from self._cut("prose", text, prose.html if "ht" in suffix else prose.markdown)
        elif suffix in TEXT_SUFFIXES:
            yield from self._cut("text", self._text(digest), str)
        else:
            yield Block("remark", "This kind of file is not shown. Download it.")

    def _text(self, digest: str) -> str:
        return decode(self.record.file(digest))

    def _cut(
        self, kind: str, text: str, render: Callable[[str], Any], is_output: bool = False
    ) -> Iterator[Block]:
        room, self.room = self.room, self.room - len(text) - BLOCK_CHARACTERS
        yield Block(kind, render(plain_text(text, max(0, room))), is_output)
        if self.room < 0:
            raise Full

    def _cells(self, name: str, data: bytes) -> Iterator[Block]:
        cells, left_out = read_cells(name, data), 0
        stored = _stored_cells(data) if cells and cells[0].number else {}
        for cell in (cell for cell in cells if cell.text.strip()):
            entry = stored.get(cell.number, {})
            if cell.text.strip() in self.lesson:
                left_out += 1
                continue
            if left_out:
                yield _about_lesson(left_out)
                left_out = 0
            prose = Prose(self._locator(name, _mapping(entry.get("attachments"))))
            if not cell.is_code:
                yield from self._cut("prose", prose.without_images(cell.text), prose.markdown)
                continue
            wrong = {line for file, at, line in self.flags if (file, at) == (name, cell.number)}
            anchor = anchor_of(name, cell.number)
            listed = partial(Listing.of, cell=cell.number, wrong=wrong, anchor=anchor)
            yield from self._cut("code", cell.text, listed)
            outputs = entry.get("outputs")
            for output in outputs if isinstance(outputs, list) else ():
                yield from self._output(_mapping(output), prose)
        if left_out:
            yield _about_lesson(left_out)

    def _output(self, output: dict[str, Any], prose: Prose) -> Iterator[Block]:
        """In its richest form that is no program. One long output hides none of the later cells."""
        bundle, most = _mapping(output.get("data")), limits.SHOWN_OUTPUT_CHARACTERS
        rich = [
            (kind, _joined(bundle.get(f"text/{kind}"))) for kind in ("markdown", "latex", "html")
        ]
        kind, text = next(((k, prose.without_images(t)) for k, t in rich if t), ("", ""))
        if image := _image(bundle):
            yield from self._cut("image", "", lambda _: image, True)
        elif text and len(text) <= most:
            yield from self._cut(
                "prose", text, prose.html if kind == "html" else prose.markdown, True
            )
        else:
            error = ": ".join(filter(None, (_joined(output.get(k)) for k in ("ename", "evalue"))))
            text = COLOURS.sub("", _joined(bundle.get("text/plain") or output.get("text")) or error)
            more = f"\n[and {len(text) - most:,} more characters]" if len(text) > most else ""
            yield from self._cut("text", text[:most] + more, str, True)

    def _locator(self, file: str, attachments: dict[str, Any]) -> Callable[[str], str | None]:
        def locate(address: str) -> str | None:
            if (path := unquote(address)).startswith("attachment:"):
                return _image(_mapping(attachments.get(path.removeprefix("attachment:"))))
            beside = posixpath.normpath(posixpath.join(posixpath.dirname(file), path))
            # Most platforms keep no folders.
            alike = (n for n in self.files if posixpath.basename(n) == posixpath.basename(path))
            name = beside if beside in self.files else next(alike, "")
            return address_of(name, self.files[name]) if self.files.get(name) else None

        return locate


@lru_cache(maxsize=64)
def lesson_cells(course: Course, name: str) -> frozenset[str]:
    """The text of each cell that a released notebook takes from the handout."""
    try:
        texts = [text for _, text in sections(course.handout(name).self_contained())]
    except GraderError:
        return frozenset()
    return frozenset([*texts, *(piece for text in texts for _, piece in around_python(text))])


def _about_lesson(count: int) -> Block:
    return Block("remark", f"Left out: {plural(count, 'cell')} of the lesson, as handed out.")


def _stored_cells(data: bytes) -> dict[int | None, dict[str, Any]]:
    with suppress(ValueError, LookupError, TypeError):  # an old format's outputs are not shown
        return dict(enumerate(map(_mapping, json.loads(data, strict=False)["cells"]), 1))
    return {}


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _joined(value: Any) -> str:
    parts = value if isinstance(value, list) else [value]
    return "".join(part for part in parts if isinstance(part, str))


def _image(bundle: dict[str, Any]) -> str | None:
    """As a data URL. In an <img>, even an SVG runs no script and loads nothing."""
    for kind in IMAGE_TYPES.values():
        data = _joined(bundle.get(kind))
        if kind == "image/svg+xml" and "<" in data:
            data = base64.b64encode(data.encode(errors="replace")).decode()
        if INLINE_IMAGE.fullmatch(url := f"data:{kind};base64,{''.join(data.split())}"):
            return url
    return None
