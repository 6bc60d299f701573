"""A handout or a walkthrough, with the images that must travel with it."""

import base64
import html
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from grader import limits
from grader.errors import GraderError
from grader.instructor.course import markdown

IMAGE_TYPES = {
    ".gif": "image/gif",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".webp": "image/webp",
}
ELSEWHERE = re.compile(r"(https?:)?//|data:", re.I)
# Code spans, comments and escapes are matched so that nothing in them is taken for an image.
IMAGE = re.compile(
    r"""(?<!`)(?P<ticks>`+)(?!`)(?:(?!\n\n).)+?(?<!`)(?P=ticks)(?!`) | <!--.*?--> | \\.
    | !\[ (?P<alt>(?:[^][]|\[[^][]*\])*) \]
      (?: \( \s* (?P<target><[^<>\n]*>|(?:[^()\n]|\([^()\n]*\))*?)
             (?P<title>\s+(?:"[^"]*"|'[^']*'))? \s* \)
        | \[ (?P<label>[^][]*) \] )?
    | (?P<tag><(?:img|source)\s(?:"[^"]*"|'[^']*'|[^<>"'])*>)""",
    re.X | re.S | re.I,
)
ATTRIBUTE = re.compile(r"""([\w-]+)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+?(?=\s|/?>))""")
Address = Callable[[Path], str]  # where a reader will find an image


@dataclass(frozen=True)
class Page:
    text: str
    path: Path
    root: Path  # the course's

    def self_contained(self) -> str:
        """For notebooks. Images become data URLs, since Colab shows no file and no attachment."""

        def data_url(image: Path) -> str:
            data = base64.b64encode(image.read_bytes()).decode()
            return f"data:{IMAGE_TYPES[image.suffix.lower()]};base64,{data}"

        return markdown.with_dollar_maths(self._readdressed(data_url))

    def by_heading(self) -> dict[str, str]:
        """Each `## ` section, self-contained."""
        sections = markdown.sections(self.self_contained())
        # Without backticks, the underscores of a method's name would make it bold.
        return {title.strip("`"): text for title, text in sections if title}

    def with_images_in(self, folder: str) -> tuple[str, dict[str, bytes]]:
        """The text, and its images by the paths that it now gives for them."""
        images = {}

        def copied(image: Path) -> str:
            name = image.relative_to(self.root).as_posix().removeprefix("assignments/")
            images[f"{folder}/{name}"] = image.read_bytes()
            return quote(f"{folder}/{name}")

        return self._readdressed(copied), images

    def _readdressed(self, address: Address) -> str:
        found: dict[str, Any] = {"references": {}}
        markdown.parse(self.text, found)
        room = limits.PAGE_IMAGE_BYTES

        def moved(target: str) -> str:
            nonlocal room
            if ELSEWHERE.match(target):
                return target
            image = self._image(target)
            if (room := room - image.stat().st_size) < 0:
                most = limits.PAGE_IMAGE_BYTES // limits.MB
                raise GraderError(f"{self.path}: its images are past the limit of {most} MB.")
            return address(image)

        def rewrite(match: re.Match[str]) -> str:
            if match["tag"]:
                return ATTRIBUTE.sub(lambda pair: _attribute(pair, moved), match[0])
            if match["alt"] is None:
                return match[0]
            return _markdown_image(match, found["references"], moved)

        lines, start, pieces = self.text.split("\n"), 0, []
        for first, end in [*markdown.code_lines(self.text), (len(lines), len(lines))]:
            if first > start:
                pieces.append(IMAGE.sub(rewrite, "\n".join(lines[start:first])))
            pieces += lines[first:end]
            start = end
        return "\n".join(pieces)

    def _image(self, target: str) -> Path:
        def refuse(problem: str) -> GraderError:
            return GraderError(f"{self.path}: the image {target} {problem}")

        name = unquote(re.split("[?#]", target)[0]).replace("\\", "/")
        image = Path(os.path.normpath(self.path.parent / name))
        if name.startswith("/") and (self.root / name[1:]).is_file():  # as GitHub reads it
            image = Path(os.path.normpath(self.root / name[1:]))
        homes = (self.root, self.path.parent)  # an assignment's folder may itself be a link
        is_inside = any(image.resolve().is_relative_to(home.resolve()) for home in homes)
        if not (is_inside and image.is_relative_to(self.root)) or re.match(r"\w+:/", name):
            raise refuse(f"is outside the course. Copy it into {self.path.parent}.")
        if not image.is_file():
            raise refuse("is missing.")
        if not {image.suffix.lower(), image.resolve().suffix.lower()} <= IMAGE_TYPES.keys():
            raise refuse(f"is of no kind that browsers show. Use {', '.join(IMAGE_TYPES)}.")
        return image


def _markdown_image(
    match: re.Match[str], references: dict[str, Any], moved: Callable[[str], str]
) -> str:
    """In the inline form, since a notebook's cell cannot see a definition in another."""
    from markdown_it.common.utils import normalizeReference

    if match["target"] is not None:
        target = re.sub(r"\\([() ])", r"\1", match["target"].strip("<>"))
    elif definition := references.get(normalizeReference(match["label"] or match["alt"])):
        target = definition["href"]
    else:
        return match[0]
    if ELSEWHERE.match(target) and match["target"]:
        return match[0]
    address, alt = moved(target), match["alt"]
    if address.startswith("data:image/svg"):  # some readers of Markdown take this only as HTML
        return f'<img src="{address}" alt="{html.escape(alt)}">'
    return f"![{alt}]({address}{match['title'] or ''})"


def _attribute(pair: re.Match[str], moved: Callable[[str], str]) -> str:
    name, value = pair[1].lower(), html.unescape(pair[2].strip("\"'")).strip()
    if name not in ("src", "srcset") or value.startswith("data:"):
        return pair[0]
    if name == "src":
        return f'src="{html.escape(moved(value))}"'
    choices = (choice.strip().partition(" ") for choice in value.split(","))
    listed = ", ".join(moved(target) + gap + size for target, gap, size in choices)
    return f'srcset="{html.escape(listed)}"'
