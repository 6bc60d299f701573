"""grader site"""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.errors import GraderError
from grader.instructor.course.catalog import Course
from grader.limits import MB


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="a new folder, or an earlier site")
    add("--assignment", action="append", metavar="NAME", help="default: all")
    add("--walkthrough", action="append", metavar="NAME", help="give out this one's walkthrough")
    add("--all-walkthroughs", action="store_true", help="for self-study, give out every one")
    add("--title", default="Backpropagation by hand", metavar="TEXT", help="the course's name")


def run(arguments: Namespace) -> int:
    from grader.instructor.site.build import site_files
    from grader.instructor.site.folder import SiteFolder

    course, folder = Course.open(arguments.course), SiteFolder(arguments.folder)
    names = course.select(arguments.assignment)
    walkthroughs = course.select(arguments.walkthrough) if arguments.walkthrough else []
    if absent := [name for name in walkthroughs if name not in names]:
        raise GraderError(f"For its walkthrough, include {absent[0]} too, with --assignment.")
    if arguments.all_walkthroughs:
        walkthroughs += [name for name in names if course.walkthrough(name)]
    files = site_files(course, names, walkthroughs, arguments.title, folder.path)
    folder.write(files)

    size = sum(map(len, files.values())) // MB
    print(f"Wrote a site of {size} MB to {folder.path}: {', '.join(sorted(names))}")
    libraries = {each for name in names for each in course.settings.limits_for(name).libraries}
    if libraries:
        print(f"Answers there have NumPy alone, and not {' or '.join(sorted(libraries))}.")
    serve = f"python -m http.server --bind 127.0.0.1 --directory {shlex.quote(str(folder.path))}"
    print(f"To try it, run this and open http://127.0.0.1:8000/\n\n    {serve}")
    return 0
