"""grader release"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.errors import GraderError
from grader.files import write_atomically
from grader.instructor.building.blueprint import Blueprint
from grader.instructor.course.catalog import Course


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a new folder, or an earlier release")
    add("--assignment", action="append", metavar="NAME", help="default: all")
    add("--url", default="", help="where Colab can clone the release from (default: it asks)")
    add("--walkthrough", action="append", metavar="NAME", help="give out this one's walkthrough")
    add("--stubs-only", action="store_true", help="write just the stubs, replacing any there")


def run(arguments: Namespace) -> int:
    course, folder = Course.open(arguments.course), arguments.folder
    names = course.select(arguments.assignment)
    if arguments.stubs_only:
        return _write_stubs(course, course.select_authored(names), folder)
    from grader.instructor.publishing.repository import release

    walkthroughs = course.select(arguments.walkthrough) if arguments.walkthrough else []
    names, kept = release(course, names, folder, arguments.url, walkthroughs)
    print(f"Released to {folder}: {', '.join(sorted(names))}")
    if kept:
        print(f"Left alone, having been edited: {', '.join(kept)}")
    return 0


def _write_stubs(course: Course, names: list[str], folder: Path) -> int:
    stubs = {folder / f"{name}.py": Blueprint(course, name).stub for name in names}
    for path in stubs:
        if path.exists() and "# YOUR CODE HERE" not in course.read(path):
            raise GraderError(f"{path} is not a stub, so nothing was written.")
    for path, stub in stubs.items():
        write_atomically(path, stub)
    print(f"Wrote {len(stubs)} stubs to {folder}")
    return 0
