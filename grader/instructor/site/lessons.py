"""Markdown as HTML. Formulas stay TeX, for the page to typeset."""

import html
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader.errors import GraderError
from grader.instructor.course.markdown import with_dollar_maths

IMAGE_ELSEWHERE = re.compile(r"""<(?:img|source)\b[^>]*?["'=,\s]((?:https?:)?//[^"'\s>]*)""", re.I)


def _formula(_: Any, tokens: Sequence[Token], position: int, *__: Any) -> str:
    tex = tokens[position].content.strip("`")  # GitHub also reads $`x`$
    return f'<span class="math inline">{html.escape(tex)}</span>'


@cache
def _reader() -> MarkdownIt:
    reader = MarkdownIt().enable(["table", "strikethrough"]).use(anchors_plugin, max_level=3)
    reader.use(dollarmath_plugin, allow_labels=False, allow_space=False, double_inline=True)
    reader.add_render_rule("math_inline", _formula)
    return reader


def as_html(text: str, path: Path) -> Markup:
    """The course's author wrote it, so its HTML is kept. The page's policy lets no script run."""
    page = _reader().render(with_dollar_maths(text))
    if image := IMAGE_ELSEWHERE.search(page):
        raise GraderError(
            f"{path}: the image {image[1]} is on another host, and a site loads nothing from "
            f"elsewhere. Copy it into {path.parent}."
        )
    return Markup(page)
