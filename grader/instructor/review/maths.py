"""LaTeX as MathML, which a browser draws with no script and no download."""

import html
import re
from functools import lru_cache
from xml.etree.ElementTree import tostring

from latex2mathml.converter import convert_to_element

from grader import limits

MACRO = re.compile(r"\\(def|(re)?new(command|environment)|DeclareMathOperator)(?![a-z])")
ALIGNED = re.compile(r"\\(begin|end)\{(aligned|eqnarray\*?|gather(ed|\*)?)\}")
EQUATION = re.compile(r"\\(begin|end)\{equation\*?\}")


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
