"""grader hint"""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from grader.errors import GraderError
from grader.student.commands.check import add_workspace_arguments
from grader.student.console import paragraph
from grader.student.terminal import next_exercise
from grader.student.walkthroughs import hints_then_walkthrough
from grader.student.workspace import Workspace

if TYPE_CHECKING:
    from grader.suite.data import Exercise, Suite


def add_arguments(parser: ArgumentParser) -> None:
    add_workspace_arguments(parser, "the one that you are working on")
    parser.add_argument("exercise", nargs="?", metavar="EXERCISE", help="default: the next to do")


def run(arguments: Namespace) -> int:
    with Workspace(arguments.dir, arguments.course) as workspace:
        if not (chosen := chosen_exercise(workspace, arguments)):
            print("Every public check passes.")
            return 0
        suite, exercise = chosen
        graded = workspace.check(suite.name)
        paragraph(hints_then_walkthrough(workspace, suite, exercise, graded, "terminal"))
    return 0


def chosen_exercise(workspace: Workspace, arguments: Namespace) -> "tuple[Suite, Exercise] | None":
    """The one that is named, else the next to do."""
    names = workspace.in_order(arguments.name)
    if arguments.exercise:
        suite = workspace.suite(names[0])
        return suite, suite.exercise(arguments.exercise)
    files = workspace.files()
    results = [workspace.check(name, files).judgement for name in names]
    if upcoming := next_exercise(results):
        suite = workspace.suite(upcoming[0].assignment)
        return suite, suite.exercise(upcoming[1].name)
    if all(result.status == "missing" for result in results):
        raise workspace.no_work(names[0])
    if problem := next((result for result in results if result.status != "graded"), None):
        raise GraderError(problem.message)
    return None
