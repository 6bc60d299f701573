"""Changes to a solution's regions, found by their tokens, whatever the spacing and comments."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from grader.instructor.course.solution import is_within, pieces

Edit = Mapping[Any, str]  # text in the solution, or a key from `only_in` -> what replaces it
Functions = str | Sequence[str]

# Python's own tokenizer refuses a piece such as `+ eps)`, which is what an edit usually holds.
TOKEN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w*|\w+|(?:\*\*|//|[-+*/%@&|<>=!])=?|\S")
STRING = re.compile(r"""("{3}|'{3})(?:\\.|[^\\])*?\1|(["'])(?:\\.|[^\\\n])*?\2""", re.DOTALL)
# A comment, a backslash that joins two lines, or the comma that a formatter puts after a last item.
LAYOUT = re.compile(rf"{STRING.pattern}|(#.*|\\\n|,(?= *(?:#.*)?\n\s*[)\]}}]))")


class Change(NamedTuple):
    old: str
    new: str
    functions: tuple[str, ...]  # none stands for wherever the text is


class NoMatch(Exception):
    """The text to change is not there."""


def only_in(functions: Functions, edit: Edit) -> dict[Any, str]:
    """Place an edit in other functions than its mistake's `within`. Join several with `|`."""
    return {(old, own): new for old, new, own in changes(edit, functions)}


def changes(edit: Edit, within: Functions) -> list[Change]:
    functions = (within,) if isinstance(within, str) else tuple(within)
    return [
        Change(key, new, functions) if isinstance(key, str) else Change(key[0], new, key[1])
        for key, new in edit.items()
    ]


def edited(source: str, edit: Sequence[Change], in_each: bool) -> str:
    """The changes are made in turn. Each must match in some, or `in_each`, of its functions."""
    parts = pieces(source)
    texts = [part.text for part in parts]
    for change in edit:
        matched = set()
        for index, part in enumerate(parts):
            named = [name for name in change.functions if is_within(part.unit, name)]
            is_chosen = part.is_answer and (named or not change.functions)
            if is_chosen and (text := _replaced(texts[index], change)) is not None:
                texts[index] = text
                matched.update([part.unit, *named])
        missed = [function for function in change.functions if function not in matched]
        if not matched or (in_each and missed):
            where = " or ".join(missed) or "the solution"
            raise NoMatch(f"edits text that is in no region of {where}: {change.old!r}")
    return "".join(texts).removesuffix("\n")


def following(change: Change, solution: str, variant: str) -> Change:
    """The change, extended to any function into which an earlier edit has brought its text."""
    if not change.functions or variant == solution:
        return change
    before, after = (
        {p.unit for p in pieces(source) if p.is_answer and any(_matches(p.text, change.old))}
        for source in (solution, variant)
    )
    return change._replace(functions=(*change.functions, *sorted(after - before)))


def _replaced(text: str, change: Change) -> str | None:
    old, new, functions = change
    # An edit that names no function also matches letter for letter, in a name or a comment too.
    exact = [] if functions else [found.span() for found in re.finditer(re.escape(old), text)]
    spans = list(exact)
    if functions or "#" not in old:
        for start, end in _matches(text, old):
            if all(end <= first or last <= start for first, last in spans):
                spans.append((start, end))
    for start, end in sorted(spans, reverse=True):
        before, middle, after = text[:start], new, text[end:]
        if functions and "\n" in new:
            middle = new.replace("\n", "\n" + _indentation(before))
        if (start, end) in exact:
            text = before + middle + after
        elif _is_blank(before.rpartition("\n")[2]):  # the line keeps its own indentation
            text = before + _joined(middle.lstrip(), after).lstrip(" ")
        else:
            text = _joined(_joined(before, middle), after)
    return text if spans else None


def _joined(left: str, right: str) -> str:
    """Words are kept apart, as when `x` replaces the call in `f(x)if`."""
    return f"{left} {right}" if re.fullmatch(r"\w\w", left[-1:] + right[:1]) else left + right


def _matches(text: str, old: str) -> Iterator[tuple[int, int]]:
    """Indentation before `old` ties it to a line's start, and a line break after it to the end."""
    wanted = _tokens(old)[0]
    words, spans = _tokens(text)
    starts_line, ends_line = old.startswith(("  ", "\n")), old.rstrip(" ").endswith("\n")
    for index, word in enumerate(words if wanted else ()):
        if word == wanted[0] and words[index : index + len(wanted)] == wanted:
            start, end = spans[index][0], spans[index + len(wanted) - 1][1]
            left, right = text[:start].rpartition("\n")[2], text[end:].partition("\n")[0]
            if (_is_blank(left) or not starts_line) and (_is_blank(right) or not ends_line):
                yield start, end


@lru_cache(maxsize=512)
def _tokens(text: str) -> tuple[list[str], list[tuple[int, int]]]:
    """The tokens, with either kind of quote as one, and where each stands."""
    found = list(TOKEN.finditer(_without_layout(text).replace("'", '"')))
    return [token[0] for token in found], [token.span() for token in found]


def _without_layout(text: str) -> str:
    return LAYOUT.sub(lambda found: " " * len(found[0]) if found[3] else found[0], text)


def _is_blank(text: str) -> bool:
    return not text.partition("#")[0].strip()


def _indentation(before: str) -> str:
    """That of the statement in which this text ends, which may have begun some lines above."""
    indentation, depth = "", 0
    for line in STRING.sub('""', _without_layout(before)).split("\n"):
        if depth == 0:
            indentation = line.removesuffix(line.lstrip(" "))
        depth += sum(map(line.count, "([{")) - sum(map(line.count, ")]}"))
    return indentation
