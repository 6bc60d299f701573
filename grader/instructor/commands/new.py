"""grader new"""

import keyword
import re
from argparse import ArgumentParser, Namespace

from grader.drills import NAME as DRILL
from grader.errors import GraderError
from grader.files import write_atomically
from grader.instructor.course.catalog import Course
from grader.instructor.publishing.engine import template
from grader.submission.program import LIBRARIES


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="lower case, as for a Python module")


def run(arguments: Namespace) -> int:
    course, name = Course.open(arguments.course), arguments.name
    if course.root != course.home:
        raise GraderError("This is not a course of your own. Run `grader init DIR`, then go there.")
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or keyword.iskeyword(name):
        raise GraderError(
            f"{name} is not a name for a module. Use lower-case letters, digits and _."
        )
    if name in (*LIBRARIES, "grader", "pytest", DRILL) or name.split("_")[0] == "test":
        raise GraderError(
            f"A student's {name}.py would be taken for something else. Choose another name."
        )
    files = {
        course.solution_path(name): "new/solution.py.in",
        course.folder(name) / "spec.py": "new/spec.py.in",
        course.folder(name) / "handout.md": "new/handout.md",
    }
    if existing := [path for path in files if path.exists()]:
        raise GraderError(f"{existing[0]} exists already.")
    title = name.replace("_", " ").capitalize()
    for path, source in files.items():
        write_atomically(path, template(source, name=name, title=title))
        print(f"Wrote {path}")
    if course.settings.assignments:
        print(f"course.toml lists the assignments, so add [assignments.{name}] there.")
    print(f"It works as it is. Edit it, then run: grader verify {name}")
    return 0
