"""grader check"""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from grader.drills import NAME as DRILL
from grader.errors import GraderError
from grader.student.console import commands_stopped, make_console, paragraph
from grader.student.workspace import Workspace
from grader.text import known_name

if TYPE_CHECKING:
    from grader.results import Judgement


def add_workspace_arguments(parser: ArgumentParser, default: str) -> None:
    add = parser.add_argument
    add("name", nargs="?", metavar="NAME", help=f"an assignment (default: {default})")
    add("--dir", type=Path, default=Path(), help="where your work is (default: here)")


def add_arguments(parser: ArgumentParser) -> None:
    add_workspace_arguments(parser, "show progress through the course")
    add = parser.add_argument
    add("--json", action="store_true", help="print the result as JSON")
    add(
        "--hidden", action="store_true", help="in self-study, run the hidden checks too, for a mark"
    )
    add("--watch", action="store_true", help="check again whenever you save")
    add("--explain", metavar="EXERCISE", help="print the smallest failing case, as a script")
    add("--ci", action="store_true", help="report for CI, where work not yet started is no failure")
    add("--junit", type=Path, metavar="FILE", help="also write JUnit XML")
    add("--classroom50", action="store_true", help="also write Classroom 50's result.json")


def run(arguments: Namespace) -> int:
    with Workspace(arguments.dir, arguments.course) as workspace:
        names = workspace.in_order(arguments.name)
        if arguments.explain and arguments.hidden:
            raise GraderError("--explain shows public cases only. Leave out --hidden.")
        if arguments.explain:
            return _explain(workspace, names, arguments.explain)
        if arguments.watch:
            return _watch(workspace, names, arguments)
        return _check(workspace, names, arguments)


def _check(workspace: Workspace, names: list[str], arguments: Namespace) -> int:
    from grader.student.advice import Advice
    from grader.student.terminal import show_progress, show_result

    files = workspace.files()
    results = [workspace.check(name, files, arguments.hidden).judgement for name in names]
    advice = Advice(workspace, hidden=arguments.hidden)
    if arguments.junit:
        from grader.student.ci import junit

        arguments.junit.write_bytes(junit(results))
    if arguments.ci or arguments.classroom50:
        return _report_to_ci(workspace, results, arguments.classroom50)
    if arguments.json:
        records = ", ".join(result.to_json() for result in results)
        print(records if arguments.name else f"[{records}]")
    elif all(result.status == "missing" for result in results):
        raise workspace.no_work(names[0])
    elif arguments.name or workspace.shelf.is_for_practice:
        show_result(results[0], advice)
    else:
        show_progress(results, advice)
        if workspace.has_practice_drill:
            _show_practice(workspace)
    if all(result.status != "graded" for result in results):
        return 2
    present = [result for result in results if result.status != "missing"]
    return int(any(result.score != result.max_score for result in present))


def _show_practice(course: Workspace) -> None:
    """It counts for nothing, so it is in no total and leaves the exit status alone."""
    from grader.student.advice import Advice
    from grader.student.terminal import show_result

    with Workspace(course.folder, course.course) as workspace:
        print()
        show_result(workspace.check(DRILL).judgement, Advice(workspace))


def _report_to_ci(workspace: Workspace, results: "list[Judgement]", classroom50: bool) -> int:
    from grader.student import ci
    from grader.student.advice import Advice
    from grader.student.terminal import show_progress, show_result

    advice = Advice(workspace)
    with commands_stopped():
        for result in filter(ci.turns_red, results):
            show_result(result, advice)
            print()
        show_progress(results, advice)
    if os.environ.get("GITHUB_ACTIONS"):
        print(*ci.annotations(results, workspace.folder), sep="\n")
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(path, "a", encoding="utf-8") as file:
            file.write(ci.summary(results))
    if classroom50:  # there, any other exit status means that the grader broke
        Path("result.json").write_text(ci.classroom50(results), "utf-8")
        return 0
    return int(any(map(ci.turns_red, results)))


def _explain(workspace: Workspace, names: list[str], wanted: str) -> int:
    from grader.student.explain import explanation

    owners = {e.name: name for name in reversed(names) for e in workspace.suite(name).exercises}
    exercise = known_name(wanted, owners, "exercise")
    graded = workspace.check_present(owners[exercise])
    position = [result.name for result in graded.judgement.exercises].index(exercise)
    print(explanation(workspace, graded, exercise, "terminal"))
    return int(graded.judgement.exercises[position].status != "passed")


def _watch(workspace: Workspace, names: list[str], arguments: Namespace) -> int:
    from watchfiles import PythonFilter, watch

    console, saved = make_console(), PythonFilter(extra_extensions=[".ipynb"])
    # The first turn of the loop is a timeout, once the watch is in place: no save is missed.
    changes = watch(
        workspace.folder, watch_filter=saved, step=20, rust_timeout=100, yield_on_timeout=True
    )
    for turn, changed in enumerate(changes):
        if changed or turn == 0:
            console.clear()
            try:
                _check(workspace, names, arguments)
            except GraderError as error:
                paragraph(str(error))
            paragraph("\nWatching for changes. Ctrl-C stops.", "dim")
            sys.stdout.flush()
            workspace.launcher(names[0]).prepare()
    return 0
