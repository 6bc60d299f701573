"""Takes the traits of a submission from the trees that grading has parsed."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from grader.feedback import ExerciseResult
from grader.grading.diagnosis.patterns import SUMMARIES
from grader.grading.grade import Graded
from grader.grading.slips import OF_TERMS
from grader.instructor.copies.shapes import Shapes, signatures
from grader.instructor.copies.traits import (
    MARKER,
    Passage,
    comment_trait,
    name_trait,
    packed,
    trait,
    words_in,
    wrong_trait,
)
from grader.instructor.course import solution
from grader.submission.cells import Cell
from grader.submission.document import Document
from grader.submission.program import Program
from grader.submission.statements import Statement
from grader.suite.data import Suite
from grader.worker.modules import MAIN

# Strings are matched first, so that a # inside one starts no comment.
COMMENT_IN_LINE = re.compile(r"""(?:"[^"]*"|'[^']*'|[^#"'])*#(.*)""")
FEWEST_WORDS_IN_TEXT = 3  # a shorter string is a key or an option, and no prose
MOST_TRAITS = 2000  # of one submission, which bounds the cost of comparing it


class Stub(NamedTuple):
    signatures: dict[str, list[str]]
    traits: frozenset[str]


@lru_cache(maxsize=32)
def read_stub(source: str) -> Stub:
    nodes = ast.parse(source).body
    known = dict(pair for node in nodes for pair in signatures(node))
    lines = source.split("\n")
    traits = {found for node in nodes for found, _, _ in _traits(node, known, lines)}
    return Stub(known, frozenset(traits))


def with_traits(graded: Graded, suite: Suite) -> Graded:
    if not graded.slices:
        return graded
    programs = dict(zip((each.function for each in suite.exercises), graded.slices, strict=True))
    try:
        passages = _passages(programs, read_stub(suite.stub))
    except Exception:  # no mark may depend on this. The run tells who could not be compared
        return graded
    first = {passage.function: passage for passage in reversed(passages)}
    for exercise, result in zip(suite.exercises, graded.judgement.exercises, strict=True):
        if exercise.function in first and _is_wrong_in_its_own_way(result, suite):
            is_one_slip = any(len(miss.slips) == 1 for miss in result.near_misses)
            wrong = wrong_trait(result.name, str(result.wrong_outputs), is_one_slip)
            first[exercise.function].traits.append((wrong, 0, 0))
    return replace(graded, judgement=replace(graded.judgement, traits=packed(passages)))


@lru_cache(maxsize=4)
def passages_of_file(name: str, source: str, its_solution: str) -> list[Passage]:
    """For code that is not graded, such as the solution itself."""
    functions, stub = _outline(its_solution)
    document = Document(name, "", [Cell(None, source)])
    slices = ({MAIN: document.needed_by([function])} for function in functions)
    programs = (Program({MAIN: document}, statements, {}) for statements in slices)
    return _passages(dict(zip(functions, programs, strict=True)), stub)


@lru_cache(maxsize=4)
def _outline(source: str) -> tuple[list[str], Stub]:
    return solution.written_functions(source), read_stub(solution.make_stub(source))


def _is_wrong_in_its_own_way(result: ExerciseResult, suite: Suite) -> bool:
    """A mistake has a name because many students make it."""
    is_named = any(id in (*suite.messages, *SUMMARIES, *OF_TERMS) for id in result.diagnoses)
    return bool(result.wrong_outputs) and not is_named and not result.caused_by


def _passages(programs: Mapping[str, Program], stub: Stub) -> list[Passage]:
    passages, room = [], MOST_TRAITS
    lines_of: dict[str, list[str]] = {}
    for function, document, statement in _written(programs, stub):
        assert statement.node
        cell, node = document.origins[statement.filename], statement.node
        if statement.filename not in lines_of:
            lines_of[statement.filename] = cell.text.split("\n")
        traits = _traits(node, stub.signatures, lines_of[statement.filename])
        if own := [each for each in traits if each[0] not in stub.traits][:room]:
            last = node.end_lineno or node.lineno
            passages.append(Passage(function, document.name, cell.number, node.lineno, last, own))
            room -= len(own)
    return passages


def _written(
    programs: Mapping[str, Program], stub: Stub
) -> Iterator[tuple[str, Document, Statement]]:
    """The answers and their helpers. Scratch work and ready-made code are no part of them."""
    seen: set[Statement] = set()
    for function, program in programs.items():
        others = stub.signatures.keys() - {function}
        for module, statements in program.statements.items():
            document = program.documents[module]
            for statement in statements:
                if statement in seen or statement.filename not in document.origins:
                    continue
                is_code = statement.node and not (statement.is_import or statement.is_stub)
                if is_code and others.isdisjoint(statement.names.bound):
                    seen.add(statement)
                    yield function, document, statement


def _traits(
    node: ast.stmt, known: dict[str, list[str]], lines: list[str]
) -> list[tuple[str, int, int]]:
    shapes = Shapes(node, known)
    names = [(name_trait(name), 0, 0) for name in sorted(shapes.names)]
    return [*shapes.lines, *_comments(node, lines), *_prose(shapes.texts), *names]


def _comments(node: ast.stmt, lines: list[str]) -> Iterator[tuple[str, int, int]]:
    for number, line in enumerate(lines[node.lineno - 1 : node.end_lineno], node.lineno):
        if "#" in line and (comment := COMMENT_IN_LINE.match(line)):
            if solution.MARKER.match(line.lstrip()):
                yield trait(MARKER, 0, ""), number, number
            elif words := words_in(comment[1]):
                yield comment_trait(words), number, number


def _prose(texts: Iterable[tuple[str, int, int]]) -> Iterator[tuple[str, int, int]]:
    for text, first, last in texts:
        if " " in text and len(words := words_in(text)) >= FEWEST_WORDS_IN_TEXT:
            yield comment_trait(words), first, last
