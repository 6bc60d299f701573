"""The rules that keep the engine in order."""

import ast
import re

from helpers import NAMES, ROOT

# Each part may import only those before it.
ORDER = """errors limits files text results sandbox parallel loading course spec suites checks
diagnosis verdicts grading reports student notebook testing verify
classroom publishing commands __main__""".split()  # noqa: SIM905
FILES = [
    path
    for path in (ROOT / "grader").rglob("*")
    if path.is_file() and "__pycache__" not in path.parts
]


def test_imports_point_one_way():
    for path in (
        path for path in FILES if path.suffix == ".py" and path != ROOT / "grader/__init__.py"
    ):
        own = path.relative_to(ROOT / "grader").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "grader":
                part = [*node.module.split("."), node.names[0].name][1]
                assert part == "__version__" or ORDER.index(part) <= ORDER.index(own), (path, part)


def test_the_engine_knows_no_assignment_by_name():
    pattern = re.compile(rf"\b({'|'.join(NAMES)})\b", re.IGNORECASE)
    assert [(path, found[0]) for path in FILES if (found := pattern.search(path.read_text()))] == []
