"""The command line. Each command is a module, imported only when it is the one to run."""

import argparse
import importlib
import io
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from grader import __version__
from grader.errors import GraderError
from grader.files import PACKAGE
from grader.worker.launching import WorkerFailure

COMMANDS = {
    "start": "make a folder in which to take the course by yourself",
    "check": "run the public checks on your work",
    "hint": "get the next hint for an exercise",
    "walkthrough": "see an exercise's full working, after its last hint or once it passes",
    "drill": "get a random forward pass to differentiate, or check the one that you have",
    "plot": "draw an assignment's pictures from your own code",
    "train": "train a model with your own backward pass",
    "demo": "grade a small example class",
    "grade": "grade a class on the hidden checks",
    "review": "review a graded class in a browser, and mark by hand",
    "export": "fill in a Canvas, Moodle, Blackboard, Brightspace or nbgrader gradebook",
    "canvas": "fetch submissions from Canvas, or send it marks and feedback",
    "verify": "prove the suites against PyTorch, right answers, mistakes and mutants",
    "release": "write the students' repository",
    "site": "write the course as a website, which checks answers in the browser",
    "gradescope": "write a Gradescope autograder zip",
    "nbgrader": "write nbgrader source notebooks",
    "init": "make an editable copy of the course",
    "new": "add an assignment to a course",
}
COULD_NOT_RUN = 2


def run(argv: Sequence[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a console need not be UTF-8
            stream.reconfigure(errors="backslashreplace")
    arguments = _parse(argv)
    try:
        return int(arguments.run(arguments))
    except (GraderError, WorkerFailure, OSError) as error:
        print(f"grader: {error}", file=sys.stderr)
        return COULD_NOT_RUN
    except KeyboardInterrupt:
        return 130


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("grader", description="Backpropagation by hand, graded.")
    parser.add_argument("--version", action="version", version=__version__)
    course = dict(type=Path, metavar="DIR", help="your own copy of the course")
    parser.add_argument("--course", **course)  # type: ignore[arg-type]
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    # All are listed only where help, or a mistyped name, may need them.
    for name in argv[:1] if argv and _module_of(argv[0]) else filter(_module_of, COMMANDS):
        command = commands.add_parser(name, help=COMMANDS[name], description=COMMANDS[name])
        command.add_argument("--course", default=argparse.SUPPRESS, **course)  # type: ignore[arg-type]
        if name in argv:
            module = importlib.import_module(_module_of(name))
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv or ["--help"])


def _module_of(command: str) -> str:
    """Empty if there is no such command here. A release has only the students'."""
    for side in ("student", "instructor"):
        if command in COMMANDS and (PACKAGE / side / "commands" / f"{command}.py").exists():
            return f"grader.{side}.commands.{command}"
    return ""


def positive(text: str) -> int:
    with suppress(ValueError):
        if (number := int(text)) >= 1:
            return number
    raise argparse.ArgumentTypeError(f"must be 1 or more, in digits such as 10000, not {text}")
