"""docs/authoring.md: its examples work, and it documents all that a spec can say."""

import inspect
import re

import pytest
from helpers import ROOT, edited, grader, write

from grader import spec
from grader.instructor.building.blueprint import Blueprint
from grader.instructor.building.build import build_suite
from grader.instructor.course.catalog import Course

MANUAL = (ROOT / "docs/authoring.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"(?:`(\S+\.py)`:\n\n)?^```python\n(.*?)^```", MANUAL, re.S | re.M)
EXAMPLES = re.findall(r"`solutions/(\w+)\.py`:", MANUAL)
REFERENCE = MANUAL.partition("\n## Arguments\n")[2].partition("\n## ")[0]
SECTIONS = dict(re.findall(r"^### (.*?)\n(.*?)(?=^###|\Z)", REFERENCE, re.S | re.M))
TYPES = ("Array", "Hints", "Inputs", "Rng")


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    files = {path: code for path, code in BLOCKS if path}
    (mistake,) = (code for path, code in BLOCKS if not path)
    first = "assignments/swiglu/spec.py"
    additions = "    exercises=", f"    mistakes=[{mistake}],\n    exercises="
    files[first] = edited(files[first], *additions, "import ", "import Mistake, ")
    files |= {f"assignments/{name}/handout.md": "# Lesson\n" for name in EXAMPLES}
    folder = write(tmp_path_factory.mktemp("manual"), files)
    return Course(folder, folder)


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_gives_its_solution_full_marks(course, kit, name):
    suite = build_suite(Blueprint(course, name), None, without=["large", "search"])
    result = kit.run(course.solution(name), name, [suite], kit.sandbox)
    assert result.score == result.max_score > 0


@pytest.mark.slow
def test_verify_proves_every_example(course):
    printed = grader("verify", "--course", course.root, "--jobs", "1")
    assert printed.count(" is verified") == len(EXAMPLES) >= 3


def documented(name):
    """The arguments in the first column of the table under a name's heading."""
    text = "".join(text for title, text in SECTIONS.items() if f"`{name}`" in title)
    return set(re.findall(r"`(\w+)`", " ".join(re.findall(r"^\|(.*?)\|", text, re.M))))


@pytest.mark.parametrize("name", [name for name in spec.__all__ if name not in TYPES])
def test_every_argument_is_documented(name):
    offered = getattr(spec, name)
    arguments = list(inspect.signature(offered).parameters)
    if f"| `{name}({', '.join(arguments)})` |" not in SECTIONS["Helpers"]:
        assert documented(name), f"no heading under Arguments names {name}"
        is_kind = inspect.isclass(offered) and issubclass(offered, spec.Function)
        known = documented(name) | (documented("Function") if is_kind else set())
        assert [argument for argument in arguments if argument not in known] == []


def test_no_argument_is_documented_that_is_gone():
    for title in SECTIONS:
        names = re.findall(r"`(\w+)`", title)
        real = {key for name in names for key in inspect.signature(getattr(spec, name)).parameters}
        assert all(documented(name) <= real for name in names), title
