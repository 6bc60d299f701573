"""A syntax error in one method spoils only that method, as one in a function spoils only that."""

import ast
import re
from collections.abc import Callable

METHOD = re.compile(r"([ \t]+)def +(\w+)")


def with_broken_methods_raising(text: str, problem_of: Callable[[SyntaxError], str]) -> str:
    """A class in which each method that does not parse raises its error, on the same line."""
    lines = text.split("\n")
    heads = {n: found for n, line in enumerate(lines) if (found := METHOD.match(line))}
    if not heads:
        return text
    indent = heads[min(heads)][1]
    starts = [number for number, found in heads.items() if found[1] == indent]
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        while lines[end - 1].startswith(f"{indent}@"):  # it belongs to the next method
            end -= 1
        try:
            ast.parse("\n".join(["class _:", *lines[start:end]]))
        except SyntaxError as error:
            head = f"{indent}def {heads[start][2]}(*arguments, **named):"
            lines[start:end] = [head, *[""] * (end - start - 1)]
            place = min(max(start, start + (error.lineno or 0) - 2), end - 1)
            lines[place] += f"{indent} raise SyntaxError({problem_of(error)!r})"
    return "\n".join(lines)
