"""Students' Markdown, maths and HTML, made inert: no script, style, link, form or outside image."""

import html
import re
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import Any
from urllib.parse import unquote

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.rules_core import StateCore
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.dollarmath.index import math_block_dollar

from grader.instructor.review.maths import mathml

TEXT_TAGS = """p br hr h1 h2 h3 h4 h5 h6 b i u s em strong del sub sup code pre blockquote ul ol li
dl dt dd table thead tbody tr th td div span img details summary""".split()  # noqa: SIM905
MATHS_TAGS = """math mrow mi mn mo mtext mspace mfrac msqrt mroot msub msup msubsup munder mover
munderover mtable mtr mtd mstyle mpadded mphantom menclose""".split()  # noqa: SIM905
MATHS_ATTRIBUTES = """display displaystyle mathvariant stretchy fence form accent movablelimits
linethickness columnalign notation width minsize maxsize""".split()  # noqa: SIM905
ATTRIBUTES = {
    **{tag: set(MATHS_ATTRIBUTES) for tag in MATHS_TAGS},
    "img": {"src", "alt", "width"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
    "ol": {"start"},
}
INLINE_IMAGE = re.compile(r"data:image/(?:png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=]+")
Locate = Callable[[str], str | None]  # from an image's address to ours, if it was handed in
MOST_USES = 5  # of one image in one text, since each may repeat megabytes
SWELLING = 10
FORMULA_LINES = 100


class TooMany(Exception):
    """Tables whose rows lack most of their cells can make millions of tokens."""


class Tokens(list[Token]):
    def __init__(self, most: int) -> None:
        self.most = most

    def append(self, token: Token) -> None:
        if len(self) == self.most:
            raise TooMany
        super().append(token)


class Prose:
    """Renders one file's text. Inline images are set aside, so that they cost no parsing."""

    def __init__(self, locate: Locate) -> None:
        self.locate, self.images = locate, dict[str, str]()
        self.uses: Counter[str] = Counter()

    def without_images(self, text: str) -> str:
        def set_aside(match: re.Match[str]) -> str:
            self.images[name := f"inline-image-{len(self.images)}"] = match[0]
            return name

        return INLINE_IMAGE.sub(set_aside, text)

    def markdown(self, text: str) -> Markup:
        """Text that would swell far beyond its own length is shown as typed."""
        parser, room = _parser(), SWELLING * len(text) + 100
        try:
            tokens = parser.parse(text, {"most_tokens": 2 * len(text) + 100})
        except TooMany:
            return Markup("<pre>{}</pre>").format(text)
        inline = (child for token in tokens for child in token.children or ())
        if sum(len(str(value)) for child in inline for value in child.attrs.values()) > room:
            return Markup("<pre>{}</pre>").format(text)  # one long address, referred to often
        return self.html(parser.renderer.render(tokens, parser.options, {}))

    def html(self, text: str) -> Markup:
        def checked(tag: str, attribute: str, value: str) -> str | None:
            if attribute != "src":
                return value
            self.uses[unquote(value)] += 1
            if self.uses[unquote(value)] > MOST_USES:
                return None
            return self.images.get(value) or self.locate(value)

        tags = {*TEXT_TAGS, *MATHS_TAGS}
        cleaner = nh3.Cleaner(
            tags,
            attributes=ATTRIBUTES,
            attribute_filter=checked,
            url_schemes={"data", "attachment"},
        )
        return Markup(cleaner.clean(text))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.use(dollarmath_plugin, allow_labels=False, double_inline=True, renderer=_dollars)
    parser.use(amsmath_plugin, renderer=lambda latex: mathml(latex, True))
    display = math_block_dollar(allow_labels=False)

    def nearby_display(state: StateBlock, start: int, end: int, silent: bool) -> bool:
        """Or each $$ that is not closed would be followed to the end of the text."""
        return display(state, start, min(end, start + FORMULA_LINES), silent)

    def count_tokens(state: StateCore) -> None:
        state.tokens = Tokens(state.env["most_tokens"])

    parser.block.ruler.at("math_block", nearby_display)
    parser.core.ruler.before("block", "count_tokens", count_tokens)
    fence = parser.renderer.rules["fence"]  # type: ignore[attr-defined]

    def maths_or_code(_: Any, tokens: Any, at: int, options: Any, env: Any) -> str:
        if tokens[at].info.strip() == "math":
            return mathml(tokens[at].content, True)
        return str(fence(tokens, at, options, env))

    def address(_: Any, tokens: Any, at: int, *__: Any) -> str:
        """A link cannot be followed, so its address is spelt out."""
        opening = next(
            t for t in map(tokens.__getitem__, range(at, -1, -1)) if t.type == "link_open"
        )
        return "" if opening.markup == "autolink" else html.escape(f" ({opening.attrs['href']})")

    parser.add_render_rule("fence", maths_or_code)
    parser.add_render_rule("link_close", address)
    return parser


def _dollars(latex: str, options: dict[str, Any]) -> str:
    return mathml(latex, options["display_mode"])
