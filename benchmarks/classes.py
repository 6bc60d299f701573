"""Made-up classes. No two files are alike, and a third of the answers are wrong.

Half of those make a mistake that the spec lists. The others are mutants of the solution.
"""

import ast
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from grader.instructor.building.blueprint import Blueprint
from grader.instructor.course.catalog import BUILT_IN, Course
from grader.instructor.publishing.notebooks import student_notebook
from grader.instructor.verify.mutants import mutants

DEFINES = re.compile(r"(?:def|class) (\w+)[(:]")


def answers(name: str, count: int) -> Iterator[str]:
    blueprint, rng = Blueprint(Course(BUILT_IN, Path.cwd()), name), random.Random(0)
    listed = [version.source for version in blueprint.wrong_versions.values()]
    unlisted = [mutant.source for mutant in mutants(blueprint.source)]
    right = [blueprint.source]
    for number in range(count):
        tree = ast.parse(rng.choice((right, right, listed, right, right, unlisted)[number % 6]))
        for node in tree.body:
            # A line of their own in every function that they write, so that no cache can help.
            if (
                isinstance(node, ast.FunctionDef)
                and f"def {node.name}(" not in blueprint.outline().given
            ):
                node.body.insert(1, ast.parse(f"student = {number}").body[0])
        yield ast.unparse(tree)


def functions(source: str) -> dict[str, str]:
    nodes = ast.parse(source).body
    defining = (node for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef))
    return {node.name: ast.unparse(node) for node in defining}


def filled_in(notebook: str | bytes, source: str) -> str:
    """A released notebook, with the answers in place of its stubs."""
    book, written = json.loads(notebook), functions(source)
    everything = "".join("".join(cell["source"]) for cell in book["cells"])
    helpers = [text for name, text in written.items() if name not in DEFINES.findall(everything)]
    for cell in book["cells"]:
        text = "".join(cell["source"])
        if (
            cell["cell_type"] == "code"
            and (defined := DEFINES.match(text))
            and "YOUR CODE HERE" in text
        ):
            cell["source"] = "\n\n".join([*helpers, written[defined[1]]])
            helpers = []
    return json.dumps(book, indent=1)


def write_class(folder: Path, name: str, count: int, suffix: str = "ipynb") -> Path:
    course = Course(BUILT_IN, Path.cwd())
    blank = student_notebook(course, Blueprint(course, name).outline(), "")
    for number, source in enumerate(answers(name, count)):
        path = folder / f"s{number:04}" / f"{name}.{suffix}"
        path.parent.mkdir(parents=True)
        path.write_text(filled_in(blank, source) if suffix == "ipynb" else source)
    return folder
