"""grader drill"""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from grader.drills import LEVELS, NAME
from grader.errors import GraderError
from grader.student.console import paragraph
from grader.student.workspace import Workspace

if TYPE_CHECKING:  # NumPy loads later, while the worker is starting
    from grader.drills.drill import Drill
    from grader.student.drill_files import DrillFile


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    levels = "; ".join(f"{level}: {topic}" for level, topic in LEVELS.items())
    add("--level", type=int, choices=LEVELS, metavar="N", help=f"{levels} (default: as before)")
    add("--seed", metavar="TEXT", help="a level and a seed always give the same drill")
    add("--skip", action="store_true", help="set the unfinished drill aside, and get another")
    add("--dir", type=Path, default=Path(), help="where your work is (default: here)")


def run(arguments: Namespace) -> int:
    if arguments.dir.is_file():
        raise GraderError(f"--dir takes a folder, and {arguments.dir} is a file.")
    with Workspace(arguments.dir, arguments.course) as workspace:
        is_here = workspace.home.resolve() == Path.cwd().resolve()
        workspace.folder = workspace.home = Path() if is_here else workspace.home
        if (workspace.home / f"{NAME}.py").exists():
            workspace.prepare_for_drill()
        least = _course_level(workspace)
        workspace.practise()
        return _check_and_go_on(workspace, arguments, least)


def _course_level(workspace: Workspace) -> int | None:
    if NAME not in workspace.shelf.all_names:
        return None
    from grader.drills.outline import least_level

    if not (suite := workspace.suite(NAME)).setter:
        raise GraderError(f"This course has an assignment of its own called {NAME}.")
    return least_level(suite)


def _check_and_go_on(workspace: Workspace, arguments: Namespace, least: int | None) -> int:
    from grader.student.drill_files import SPARE, USUAL, DrillFile
    from grader.student.practice import read_tries, write_tries

    write_tries(workspace.home, read_tries(workspace.home))  # from now on, checks are noted
    current = target = usual = DrillFile(workspace, USUAL)
    if least and usual.drill and usual.drill.level >= least and usual.holds_work:
        target = DrillFile(workspace, SPARE)
        if target.drill and target.path.stat().st_mtime_ns >= usual.path.stat().st_mtime_ns:
            current = target

    wants_another = _wants_another(arguments, current)
    if current.drill and not wants_another:
        _show(current)
        if not current.is_finished:
            return 1
        if arguments.seed is not None:  # it is this very drill that was asked for
            return 0
        print()
        if target is not current and target.drill and target.holds_work:
            _show(current := target)
            if not current.is_finished:
                return 1
    if target.holds_work and not (arguments.skip or target.is_finished):
        paragraph(
            f"Nothing was written. {target.problem or f'{target.name} holds unfinished work.'} "
            "To set it aside and get a new drill, add --skip."
        )
        return 1

    drill = _choose(workspace, arguments, current.drill, least)
    if kept := target.replace_with(drill):
        paragraph(f"Your last drill is kept in {kept}.", "dim")
    paragraph(f"Wrote {target.path}, on {LEVELS[drill.level]} ({drill}).")
    if target is not usual:
        paragraph(f"It is for practice. {USUAL} stays as it is, since your course marks that one.")
    elif least and drill.level < least:
        paragraph(f"It is for practice. Your course marks a drill of level {least}.", "yellow")
    paragraph("Write its backward pass, and run `grader drill` to check it.")
    return 0


def _wants_another(arguments: Namespace, current: "DrillFile") -> bool:
    if arguments.skip or not current.drill:
        return True
    if not current.holds_work:
        return arguments.level is not None or arguments.seed is not None
    level, seed = current.drill.level, current.drill.seed
    return arguments.level not in (None, level) or arguments.seed not in (None, seed)


def _show(current: "DrillFile") -> None:
    from grader.student.terminal import show_verdicts

    show_verdicts(current.result, "A drill")
    if current.result.untouched:
        paragraph("\nWrite its backward pass. For a different drill, add --level N or --skip.")
    elif not current.is_finished:
        paragraph("\nWhen you have gone on, run `grader drill` again.")


def _choose(
    workspace: Workspace, arguments: Namespace, last: "Drill | None", least: int | None
) -> "Drill":
    from grader.drills.choosing import next_drill, weak_rules
    from grader.drills.levels import make_drill
    from grader.drills.rules import RULES
    from grader.student.practice import read_tries

    tries = read_tries(workspace.home)
    level = arguments.level or (last and last.level) or least or (tries[-1].level if tries else 1)
    if arguments.seed is not None:
        return make_drill(level, arguments.seed)
    drill = next_drill(level, tries)
    if again := [RULES[rule].title for rule in weak_rules(tries) if rule in drill.rules]:
        paragraph(f"The next one practises what you missed lately: {'; '.join(again)}.")
    return drill
