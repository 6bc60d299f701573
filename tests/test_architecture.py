"""The rules that keep the engine in order."""

import ast
import re
import shutil
import sys
from graphlib import TopologicalSorter

from helpers import NAMES, ROOT, run

ENGINE = ROOT / "grader"
FILES = [p for p in ENGINE.rglob("*") if p.is_file() and "__pycache__" not in p.parts]
# Each part may import only those before it.
ORDER = """errors records limits files text feedback results shares worker submission suite kinds
grading drills student notebook commands instructor spec testing __main__""".split()  # noqa: SIM905
# Outside a release, a student's commands take their suites from the course itself.
EXCEPTIONS = {"grader.suite.shelf": "instructor", "grader.student.commands.train": "commands"}


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


MODULES = {module_name(path): path for path in FILES if path.suffix == ".py"}


def imported_by(module):
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "grader":
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in MODULES else node.module


def test_imports_point_one_way():
    for module in MODULES.keys() - {"grader"}:
        for part in {other.split(".")[1] for other in imported_by(module) if other != "grader"}:
            is_below = ORDER.index(part) <= ORDER.index(module.split(".")[1])
            assert is_below or EXCEPTIONS.get(module) == part, (module, part)


def test_there_is_no_import_circle():
    graph = {module: set(imported_by(module)) for module in MODULES.keys() - EXCEPTIONS.keys()}
    assert len(list(TopologicalSorter(graph).static_order())) >= len(graph)


def test_a_release_holds_all_of_the_engine_but_the_instructors_folder(released):
    shipped = {p.relative_to(released) for p in (released / "grader").rglob("*") if p.is_file()}
    shipped = {path for path in shipped if not {"_released", "__pycache__"} & set(path.parts)}
    assert shipped == {p.relative_to(ROOT) for p in FILES if ENGINE / "instructor" not in p.parents}


def test_the_engine_knows_no_assignment_by_name():
    pattern = re.compile(rf"\b({'|'.join(NAMES)})\b", re.IGNORECASE)
    assert [(path, found[0]) for path in FILES if (found := pattern.search(path.read_text()))] == []


def test_a_right_answers_check_loads_nothing_that_it_can_do_without(released, tmp_path):
    """Each of these would add some hundredths to its time."""
    shutil.copy(ROOT / "solutions" / "layernorm.py", tmp_path)
    shutil.copy(released / "notebooks" / "layernorm.ipynb", tmp_path)
    code = (
        "import sys; from grader.commands import run; "
        "assert run(['check', 'layernorm', '--dir', sys.argv[1]]) == 0; print(*sys.modules)"
    )
    loaded = set(run(sys.executable, "-c", code, tmp_path, cwd=released).split())
    unneeded = {"rich", "hashlib", "zipfile", "numpy.random"}
    assert not loaded & {*unneeded, "grader.grading.diagnosis", "grader.grading.finding"}
