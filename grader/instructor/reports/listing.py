"""Code as HTML, coloured and with numbered lines. code.css styles it.

One regular expression does the colouring, since a class run makes a listing for every student and
a full lexer takes many times as long. It also copes with code that does not parse.
"""

import re
from collections.abc import Mapping
from functools import lru_cache
from html import escape
from keyword import kwlist

from markupsafe import Markup

# It reads escaped text. A string that is left open runs on, so nothing is scanned twice.
TOKEN = re.compile(
    r"(?P<comment>#.*)"
    r"|(?P<text>'''(?:[^'\\]+|\\[\s\S]?|'(?!''))*(?:''')?"
    r'|"""(?:[^"\\]+|\\[\s\S]?|"(?!""))*(?:""")?'
    r"|'(?:[^'\\\n]+|\\[\s\S]?)*'?"
    r'|"(?:[^"\\\n]+|\\[\s\S]?)*"?)'
    rf"|\b(?:(?P<number>\d[\w.]*(?:(?<=[eE])[-+]\d+)?)|(?P<keyword>{'|'.join(kwlist)})\b)"
)
CACHED_CHARACTERS = 5_000


def listing(
    text: str, anchor: str = "", marks: Mapping[int, str] | None = None, first: int = 1
) -> Markup:
    """`marks` gives a CSS class by line number: wrong, same or rare.

    With an `anchor`, each line has the id ANCHOR-NUMBER.
    """
    text, anchor, marks = text.rstrip(), escape(anchor), marks or {}
    coloured = (_cached if len(text) < CACHED_CHARACTERS else coloured_lines)(text)
    lines = []
    for number, line in enumerate(coloured, first):
        id = f' id="{anchor}-{number}"' if anchor else ""
        mark = f' class="{escape(marks[number])}"' if number in marks else ""
        lines.append(f'<span data-line="{number}"{id}{mark}>{line}\n</span>')
    return Markup(f'<pre class="listing">{"".join(lines)}</pre>')


def coloured_lines(text: str) -> list[str]:
    """The HTML of each line, whole in itself."""
    return TOKEN.sub(_coloured, escape(text, quote=False)).split("\n")


_cached = lru_cache(maxsize=128)(coloured_lines)  # most cells are the same across a class


def _coloured(token: re.Match[str]) -> str:
    start = f'<i class="{token.lastgroup}">'
    return start + token[0].replace("\n", f"</i>\n{start}") + "</i>"
