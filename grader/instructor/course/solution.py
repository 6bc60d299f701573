"""A solution file, and what is derived from it: the stub and the given code."""

import ast
import re
import sys
from functools import lru_cache
from itertools import groupby, takewhile
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from grader.errors import GraderError
from grader.files import decode
from grader.submission.names import scan
from grader.submission.units import methods

REGION = re.compile(
    r"^(?P<indent> *)### BEGIN SOLUTION\n(?P<body>.*?)^ *### END SOLUTION(?:\n|\Z)",
    re.MULTILINE | re.DOTALL,
)
MARKER = re.compile(r"#[#\s]*(BEGIN|END)[\s_-]*SOLUTION\b[#\s]*(.*)", re.IGNORECASE)


def read_solution(path: Path) -> str:
    """The source, with its markers spelt one way. One that has no partner would leak the answer."""
    if not path.is_file():
        raise GraderError(f"{path} is missing.")
    lines, opened = decode(path.read_bytes()).expandtabs(4).split("\n"), 0
    for number, line in enumerate(lines, 1):
        if not (marker := MARKER.search(line)):
            continue
        indent, word = line[: marker.start()], marker[1].upper()
        if indent.strip() or marker[2]:
            raise GraderError(f"{path}, line {number}: put ### {word} SOLUTION on a line alone.")
        if word == "END" and not opened:
            raise GraderError(f"{path}, line {number}: no ### BEGIN SOLUTION comes before this.")
        if word == "BEGIN" and opened:
            break
        if word == "BEGIN":  # its indentation decides what the stub gets, so the code's counts
            region = takewhile(lambda text: not MARKER.search(text), lines[number:])
            code = next((text for text in region if text.partition("#")[0].strip()), line)
            indent = code.removesuffix(code.lstrip())
        lines[number - 1] = f"{indent}### {word} SOLUTION"
        opened = number if word == "BEGIN" else 0
    if opened:
        raise GraderError(f"{path}, line {opened}: no ### END SOLUTION closes this region.")
    return "\n".join(lines)


class Piece(NamedTuple):
    text: str
    unit: str  # the function, class or method that it is part of, if any
    is_answer: bool  # it lies between markers


class Block(NamedTuple):
    """A top-level statement, or a method."""

    name: str  # as in `Tensor.backward`; empty unless it is a definition
    lines: range  # from its first decorator to any closing marker
    node: ast.stmt


@lru_cache(maxsize=64)
def _blocks(source: str) -> list[Block]:
    """A class's methods come after it."""
    answer, blocks = region_lines(source), []
    for top in ast.parse(source).body:
        name = top.name if isinstance(top, ast.FunctionDef | ast.ClassDef) else ""
        for unit, node in [(name, top), *methods(top).items()]:
            first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            last = node.end_lineno or first
            while last in answer and first not in answer:
                last += 1
            blocks.append(Block(unit, range(first, last + 1), node))
    return blocks


def top_level(source: str) -> list[Block]:
    return [block for block in _blocks(source) if "." not in block.name]


def nodes_by_unit(source: str) -> dict[str, ast.stmt]:
    return {block.name: block.node for block in _blocks(source) if block.name}


def units_by_line(source: str) -> dict[int, str]:
    return {number: block.name for block in _blocks(source) for number in block.lines}


@lru_cache(maxsize=64)
def pieces(source: str) -> list[Piece]:
    """The source, cut wherever a region or a unit starts or ends."""
    units, answer = units_by_line(source), region_lines(source)
    lines = enumerate(source.split("\n"), 1)
    runs = groupby(lines, lambda line: (units.get(line[0], ""), line[0] in answer))
    return [Piece("".join(f"{text}\n" for _, text in run), *place) for place, run in runs]


def is_within(unit: str, name: str) -> bool:
    """A class's name covers its methods."""
    return name in (unit, unit.partition(".")[0])


def definition(source: str, name: str) -> str:
    """The text of a function, a class or a method, or none."""
    return "".join(piece.text for piece in pieces(source) if is_within(piece.unit, name)).rstrip()


def unfinished(source: str) -> list[Block]:
    """The statements that hold a region. A helper is not one, since it lies inside a region."""
    answer = region_lines(source)
    outside = (block for block in top_level(source) if block.lines[0] not in answer)
    return [block for block in outside if answer.intersection(block.lines)]


def written_functions(source: str) -> list[str]:
    """The functions and classes that students write."""
    return [block.name for block in unfinished(source) if block.name]


def load_solution(spec_file: str) -> Any:
    """In a spec, `load_solution(__file__)` is the module solutions/<name>.py."""
    folder = Path(spec_file).resolve().parent
    path = folder.parents[1] / "solutions" / f"{folder.name}.py"
    return as_module(read_solution(path), str(path))


def as_module(source: str, filename: str = "<solution>") -> ModuleType:
    module, code = ModuleType("solution"), compile(source, filename, "exec")
    vars(module).update(__source__=source, __compiled__=code)
    is_lent = sys.modules.setdefault("solution", module) is module  # a dataclass looks it up
    try:
        exec(code, vars(module))
    finally:
        if is_lent:
            del sys.modules["solution"]
    return module


def make_stub(source: str) -> str:
    """A region in a function or a class becomes a placeholder. One at the top level goes."""
    answer = region_lines(source)
    given_heads = [block for block in _blocks(source) if block.lines[0] not in answer]

    def blank(region: re.Match[str]) -> str:
        indent, line = region["indent"], source.count("\n", 0, region.start()) + 1
        holders = [block.node for block in given_heads if line in block.lines]
        if not indent:
            return ""
        # A class that raised as it was defined would take its other methods with it.
        is_in_class = holders and isinstance(holders[-1], ast.ClassDef)
        filler = "pass" if is_in_class else "raise NotImplementedError"
        return f"{indent}# YOUR CODE HERE\n{indent}{filler}\n"

    return re.sub(r"\n{4,}", "\n\n\n", REGION.sub(blank, source)).rstrip() + "\n"


def given_code(source: str, annotations: bool = False) -> str:
    """The stub without what students complete, and without what cannot be run before that."""
    gone = {number for block in waiting(source, annotations) for number in block.lines}
    lines = enumerate(source.split("\n"), 1)
    return make_stub("\n".join(line for number, line in lines if number not in gone))


def waiting(source: str, annotations: bool) -> list[Block]:
    """What students complete, and what names that as it is defined, as a subclass does.

    A notebook also evaluates `annotations`.
    """
    blocks, names, answer = [], set[str](), region_lines(source)
    with_regions, calling = unfinished(source), set[str]()
    for block in (block for block in top_level(source) if block.lines[0] not in answer):
        its = scan([block.node])
        used = its.used | (_annotated(block.node) if annotations else set())
        if block in with_regions or used & names or (not block.name and used & calling):
            blocks.append(block)
            names |= its.bound
        elif its.used_later & (names | calling):
            calling |= its.bound
    return blocks


def _annotated(statement: ast.stmt) -> set[str]:
    nodes = (
        getattr(n, key, None) for n in ast.walk(statement) for key in ("annotation", "returns")
    )
    return scan(filter(None, nodes)).used


def region_lines(source: str) -> set[int]:
    """The numbers of the lines that students write."""
    numbers: set[int] = set()
    for region in REGION.finditer(source):
        first = source.count("\n", 0, region.start("body")) + 1
        numbers.update(range(first, first + region["body"].count("\n")))
    return numbers
