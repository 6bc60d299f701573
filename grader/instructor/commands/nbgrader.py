"""grader nbgrader"""

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.files import write_atomically
from grader.instructor.building.shelf import CourseShelf
from grader.instructor.course.catalog import Course
from grader.instructor.publishing.earlier import EarlierRelease
from grader.instructor.publishing.engine import write_files
from grader.instructor.publishing.leaks import refuse_leaks
from grader.instructor.publishing.notebooks import nbgrader_notebook
from grader.instructor.publishing.repository import checker_files

CONFIG = """c = get_config()  # noqa: F821
c.CourseDirectory.course_id = "backprop"
c.ExecutePreprocessor.timeout = 1800  # one test cell may hold a whole training run
"""


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the nbgrader course")
    parser.add_argument("--assignment", action="append", metavar="NAME", help="default: all")


def run(arguments: Namespace) -> int:
    course, folder = Course.open(arguments.course), arguments.folder
    for name in course.select_authored(arguments.assignment):
        suite = CourseShelf(course).public(name)
        source = folder / "source" / name
        files = checker_files(course, [suite], EarlierRelease(source))
        notebook = nbgrader_notebook(course, suite)
        _, images = course.handout(name).with_images_in("images")  # an SVG is text, and can leak
        # What students get: nbgrader releases the helper files, and the notebook less its regions.
        released = re.sub(rb"### BEGIN SOLUTION.*?### END SOLUTION", b"", notebook, flags=re.DOTALL)
        refuse_leaks(course, [name], {**files, **images, f"{name}.ipynb": released})
        write_files(source, {**files, f"{name}.ipynb": notebook})
        print(f"Wrote {source}. Next, in {folder}: nbgrader generate_assignment {name}")
    if not (folder / "nbgrader_config.py").exists():
        write_atomically(folder / "nbgrader_config.py", CONFIG)
    return 0
