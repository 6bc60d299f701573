"""The solution under each convention, and with each known mistake planted in it."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product
from pathlib import Path
from types import CodeType
from typing import Any

from grader.errors import GraderError
from grader.instructor.course.assignment import Convention, Mistake
from grader.instructor.course.edits import Change, NoMatch, changes, edited, following
from grader.instructor.course.solution import as_module
from grader.suite.data import STANDARD


@dataclass
class Version:
    """The solution under a convention, with mistakes planted in it or not."""

    source: str
    convention: str = STANDARD
    ids: tuple[str, ...] = ()

    @cached_property
    def module(self) -> Any:
        name = "+".join(self.ids) or self.convention or "solution"  # for a syntax error to give
        return as_module(self.source, f"<{name}>")

    def code_of(self, unit: str) -> CodeType | None:
        """That of a function, a class or a method as it is written, whatever decorates it."""
        code = self.module.__compiled__
        for name in unit.split("."):
            code = code and {inner.co_name: inner for inner in _inner(code)}.get(name)
        return code or getattr(vars(self.module).get(unit), "__code__", None)

    def behaviour(self, names: Sequence[str]) -> frozenset[Any]:
        """The code that these definitions can reach: where it is equal, so are the outputs."""
        pending, reached, scope = list(map(self.code_of, names)), set(), vars(self.module)
        while pending:
            if (code := pending.pop()) and code not in reached:
                reached.add(code)
                pending += [*_inner(code), *(self.code_of(n) for n in code.co_names if n in scope)]
        return frozenset(
            (
                code.co_code,
                code.co_names,
                tuple(c for c in code.co_consts if type(c) is not CodeType),
            )
            for code in reached
        )


def _inner(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if type(constant) is CodeType]


def right_versions(spec: Path, solution: str, conventions: Sequence[Convention]) -> list[Version]:
    """The solution under every combination of the conventions. It comes first itself."""
    versions = [Version(solution)]
    for convention in conventions:
        edit = changes(convention.edit, convention.within)
        _required(spec, solution, convention.id, edit)
        versions += [
            Version(source, f"{version.convention}+{convention.id}".lstrip("+"))
            for version in versions
            if (source := _on_top(solution, version.source, edit))
        ]
    return versions


def wrong_versions(
    spec: Path, rights: Sequence[Version], mistakes: Sequence[Mistake]
) -> dict[str, Version]:
    """Each form of each mistake in each right version, and then the pairs that combine."""
    solution, versions = rights[0].source, []
    planted: dict[Mistake, list[tuple[list[Change], str]]] = {m: [] for m in mistakes}
    for mistake in mistakes:
        for form in mistake.forms:
            edit = changes(form, mistake.within)
            planted[mistake].append((edit, _required(spec, solution, mistake.id, edit)))
            for right in rights:
                if source := _on_top(solution, right.source, edit):
                    versions.append(Version(source, right.convention, (mistake.id,)))
    for one, other in combinations([m for m in mistakes if m.combines], 2):
        for (first, with_first), (second, with_second) in product(planted[one], planted[other]):
            forwards = _on_top(solution, with_first, second)
            if source := forwards or _on_top(solution, with_second, first):
                versions.append(Version(source, STANDARD, (one.id, other.id)))
    return {f"{'+'.join(v.ids)}#{number}": v for number, v in enumerate(versions)}


def _required(spec: Path, solution: str, id: str, edit: Sequence[Change]) -> str:
    try:
        source = edited(solution, edit, in_each=True)
        ast.parse(source)
    except NoMatch as problem:
        raise GraderError(f"{spec}: {id} {problem}") from None
    except SyntaxError as error:
        line = (error.text or "").strip()
        raise GraderError(f"{spec}: {id} makes code that is not Python: `{line}`") from None
    return source


def _on_top(solution: str, variant: str, edit: Sequence[Change]) -> str | None:
    """None if a convention or another mistake has taken away the text that this edit needs."""
    try:
        return edited(variant, [following(c, solution, variant) for c in edit], in_each=False)
    except NoMatch:
        return None
