"""Independent answers to measure copy detection on, and disguised copies of them."""

import ast
import random
import re
import textwrap
from pathlib import Path

from grader.instructor.course.catalog import BUILT_IN

ANSWERS = Path(__file__).parent / "independent"
PLACEHOLDER = "    # YOUR CODE HERE\n    raise NotImplementedError\n"
FUNCTION = re.compile(r"^@(\w+)\n", re.MULTILINE)


def written(name: str) -> list[str]:
    """The model-written answers to an assignment. In their file, --- parts them."""
    return [filled(name, text) for text in (ANSWERS / f"{name}.txt").read_text().split("---\n")]


def filled(name: str, answer: str) -> str:
    """The stub, filled in. An answer has its helpers, then `@function` and a body for each."""
    source = (BUILT_IN / "student_template" / f"{name}.py").read_text()
    helpers, *rest = FUNCTION.split(answer)
    for function, body in zip(rest[::2], rest[1::2], strict=True):
        start = source.index(f"def {function}(")
        source = source[:start] + source[start:].replace(
            PLACEHOLDER, textwrap.indent(body, "    "), 1
        )
    return f"{source}\n\n{helpers}"


def disguised(source: str, kept: set[str], rng: random.Random) -> str:
    """With new names for variables, parameters and helpers, lines reordered, and no comments.

    `kept` are the functions that must keep their names.
    """
    tree = ast.parse(source)
    functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
    helpers = {node.name for node in tree.body if isinstance(node, ast.FunctionDef)} - kept
    by_keyword = {node.arg for node in ast.walk(tree) if isinstance(node, ast.keyword)}
    new = {name: _new_name(rng) for name in sorted(helpers)}
    for function in functions:
        if ast.get_docstring(function) and len(function.body) > 1:
            del function.body[0]
        _reorder(function.body, rng)
    for top in tree.body:
        own = new
        if isinstance(top, ast.FunctionDef):
            local = {node.arg for node in ast.walk(top) if isinstance(node, ast.arg)}
            local |= _names(top, ast.Store)
            own = new | {name: _new_name(rng) for name in sorted(local - by_keyword)}
            top.name = new.get(top.name, top.name)
        for node in ast.walk(top):
            if isinstance(node, ast.Name):
                node.id = own.get(node.id, node.id)
            elif isinstance(node, ast.arg):
                node.arg = own.get(node.arg, node.arg)
    return ast.unparse(tree) + "\n"


def _new_name(rng: random.Random) -> str:
    return f"{rng.choice(['tmp', 'val', 'arr', 'res'])}_{rng.randrange(10**6)}"


def _names(node: ast.AST, context: type) -> set[str]:
    return {n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, context)}


def _reorder(lines: list[ast.stmt], rng: random.Random) -> None:
    """Swap neighbouring assignments of which neither needs the other."""
    for _ in range(3 * (len(lines) - 1)):
        at = rng.randrange(len(lines) - 1)
        one, other = lines[at : at + 2]
        if _may_pass(one, other) and _may_pass(other, one):
            lines[at : at + 2] = other, one


def _may_pass(line: ast.stmt, other: ast.stmt) -> bool:
    is_plain = isinstance(line, ast.Assign) and isinstance(line.targets[0], ast.Name)
    return is_plain and _names(line, ast.Store).isdisjoint(_names(other, ast.expr_context))


def retouched(source: str, function_names: list[str], rng: random.Random) -> str:
    """With two lines of the answers written another way, as someone who hides a copy would."""
    tree = ast.parse(source)
    answers = [node for node in tree.body if getattr(node, "name", "") in function_names]
    lines = [line for node in answers for line in ast.walk(node) if isinstance(line, ast.Assign)]
    sums = [line for line in lines if isinstance(line.value, ast.BinOp)]
    for line in rng.sample(sums, min(2, len(sums))):
        line.value = ast.BinOp(ast.Constant(1), ast.Mult(), line.value)
    return ast.unparse(tree) + "\n"
