"""A page's LaTeX as text that can be read in a terminal."""

import re
import unicodedata
from collections import deque

MATHS = re.compile(r"```.*?```|`[^`\n]+`|\$\$(?P<display>.+?)\$\$|\$(?P<inline>[^$\n]+)\$", re.S)
TOKEN = re.compile(r"\\(?:begin|end)\{\w+\*?\}|\\[a-zA-Z]+|\\.|\s+|.", re.S)
SIGNS = dict(
    zip(
        r"""cdot times odot otimes circ top sum prod int partial nabla infty pm le leq ge geq ne neq
        approx sim propto in to rightarrow leftarrow gets mapsto Rightarrow dots ldots cdots vdots
        ddots ell lVert rVert Vert | lvert rvert vert mid lbrace rbrace langle rangle lfloor rfloor
        lceil rceil ll gg perp""".split(),  # noqa: SIM905
        "·×⊙⊗∘ᵀΣΠ∫∂∇∞±≤≤≥≥≠≠≈~∝∈→→←←↦⇒………⋮⋱ℓ‖‖‖‖||||{}⟨⟩⌊⌋⌈⌉≪≫⊥",
        strict=True,
    )
)
SPACING = {"\\": "\n", "quad": "\t", "qquad": "\t", ",": " ", ";": " ", "!": ""}
SIZES = {"left", "right", "big", "Big", "bigg", "Bigg", "displaystyle", "textstyle", "limits"}
FONTS = {
    "text",
    "mathrm",
    "mathbf",
    "mathbb",
    "mathcal",
    "mathtt",
    "texttt",
    "operatorname",
    "mathrel",
}
ACCENTS = {"hat": "\u0302", "tilde": "\u0303", "bar": "\u0304", "dot": "\u0307"}
RAISED = dict(zip("0123456789ᵀ", "⁰¹²³⁴⁵⁶⁷⁸⁹ᵀ", strict=True))
ONE_TERM = re.compile(
    r"[\d.]+|∂? ?[^\W\d_][\u0300-\u036f]?(_\w+)?[⁰¹²³⁴⁵⁶⁷⁸⁹]*|[a-zA-Z]+|\([^()]*\)"
)


def with_plain_maths(page: str) -> str:
    """Formulas become code, so that Markdown leaves their signs alone."""

    def rewrite(match: re.Match[str]) -> str:
        if match["display"]:
            return f"```\n{plain(match['display'])}\n```"
        return f"`{' '.join(plain(match['inline']).split())}`" if match["inline"] else match[0]

    return MATHS.sub(rewrite, page)


def plain(formula: str) -> str:
    text = re.sub(" +", " ", _group(deque(TOKEN.findall(formula))))
    text = re.sub(r"(?<=\() | (?=[),])", "", text)
    lines = (re.sub(r" ?\t ?", "    ", line.strip()) for line in text.split("\n"))
    return "\n".join(filter(None, lines))


def _group(tokens: deque[str]) -> str:
    """Up to the closing brace."""
    parts = []
    while tokens and (token := tokens.popleft()) != "}":
        parts.append(_item(token, tokens))
    return "".join(parts)


def _argument(tokens: deque[str]) -> str:
    while tokens and tokens[0].isspace():
        tokens.popleft()
    return _item(tokens.popleft(), tokens).strip() if tokens else ""


def _bracketed(text: str) -> str:
    return text if ONE_TERM.fullmatch(text) else f"({text})"


def _item(token: str, tokens: deque[str]) -> str:
    if token == "{":
        return _group(tokens)
    if token in "^_":
        script = _argument(tokens)
        if token == "^" and set(script) <= RAISED.keys():
            return "".join(RAISED[sign] for sign in script)
        return token + (script if script.isalnum() else _bracketed(script))
    if token.startswith("\\"):
        return _command(token[1:], tokens)
    return " " if token.isspace() else token.replace("&", "\t")


def _command(name: str, tokens: deque[str]) -> str:
    if name in ("frac", "tfrac", "dfrac"):
        fraction = f"{_bracketed(_argument(tokens))}/{_bracketed(_argument(tokens))}"
        following = next((token for token in tokens if not token.isspace()), "}")
        # Without brackets, 1/s (a + b) would read as a division by the whole product.
        stands_alone = following in r"} + - = , . ; ) & \\ \quad \qquad \approx".split()  # noqa: SIM905
        return fraction if stands_alone else f"({fraction})"
    if name == "sqrt":
        return f"√({_argument(tokens)})"
    if name in ACCENTS:
        return _argument(tokens) + ACCENTS[name]
    if name in FONTS:
        return _item(tokens.popleft(), tokens) if tokens else ""
    if name in SIZES:
        return ""
    if name.startswith(("begin{", "end{")):
        return "\n"
    return SPACING.get(name, SIGNS.get(name, _greek(name)))


def _greek(name: str) -> str:
    """Any other command, such as log, stands for its own name."""
    letter = name.removeprefix("var").upper().replace("LAMBDA", "LAMDA")  # Unicode's spelling
    try:
        return unicodedata.lookup(
            f"GREEK {'CAPITAL' if name.istitle() else 'SMALL'} LETTER {letter}"
        )
    except KeyError:
        return name
