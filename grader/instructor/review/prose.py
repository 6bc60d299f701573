"""Students' Markdown, maths and HTML, made inert: no script, style, link, form or outside image."""

import html
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any
from xml.etree.ElementTree import tostring

import nh3
from latex2mathml.converter import convert_to_element
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from grader import limits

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
MACRO = re.compile(r"\\(def|(re)?new(command|environment)|DeclareMathOperator)(?![a-z])")
ALIGNED = re.compile(r"\\(begin|end)\{(aligned|eqnarray\*?|gather(ed|\*)?)\}")
EQUATION = re.compile(r"\\(begin|end)\{equation\*?\}")
Locate = Callable[[str], str | None]  # from an image's address to ours, if it was handed in


class Prose:
    """Renders one file's text. Inline images are set aside, so that they cost no parsing."""

    def __init__(self, locate: Locate) -> None:
        self.locate, self.images = locate, dict[str, str]()

    def without_images(self, text: str) -> str:
        def set_aside(match: re.Match[str]) -> str:
            self.images[name := f"inline-image-{len(self.images)}"] = match[0]
            return name

        return INLINE_IMAGE.sub(set_aside, text)

    def markdown(self, text: str) -> Markup:
        return self.html(_parser().render(text))

    def html(self, text: str) -> Markup:
        def checked(tag: str, attribute: str, value: str) -> str | None:
            return self.images.get(value) or self.locate(value) if attribute == "src" else value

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


@lru_cache(maxsize=2048)
def mathml(latex: str, is_block: bool) -> str:
    """What cannot be converted is shown as typed. So are macros, which can expand without end."""
    as_typed = f"<code>{html.escape(latex)}</code>"
    if len(latex) > limits.FORMULA_CHARACTERS or MACRO.search(latex):
        return as_typed
    known = ALIGNED.sub(r"\\\1{align*}", EQUATION.sub("", latex))
    try:
        tree = convert_to_element(known, display="block" if is_block else "inline")
        for element in tree.iter():  # the converter leaves its text half escaped
            element.text = element.text and html.unescape(element.text)
        return tostring(tree, encoding="unicode", short_empty_elements=False)
    except Exception:  # it has no common class for its errors
        return as_typed
