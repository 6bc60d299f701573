"""grader grade"""

import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.classroom.class_run import ClassRun, Outcome
from grader.classroom.download import open_download
from grader.classroom.layouts import Layout, recognise
from grader.classroom.store import Store
from grader.classroom.summary import listing, summary
from grader.classroom.tasks import Task, Terms
from grader.commands import positive
from grader.course.catalog import Course
from grader.errors import GraderError
from grader.files import engine_digest
from grader.reports.console import commands_stopped, progress_bar
from grader.results import Result
from grader.text import plain_text


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "submissions",
        type=Path,
        metavar="SUBMISSIONS",
        help="a folder, a file, a zip or a CSV roster",
    )
    add("--out", type=Path, required=True, metavar="DIR", help="for results, feedback and reports")
    add("--assignment", action="append", metavar="NAME", help="default: all that were handed in")
    add("--jobs", type=positive, metavar="N", help="processes (default: all cores)")
    add("--scheduler", metavar="ADDRESS", help="grade on this Dask cluster")
    add("--trust-submissions", action="store_true", help="run students' code with no sandbox")


def run(arguments: Namespace) -> int:
    course = Course.open(arguments.course, beside=arguments.submissions)
    with commands_stopped():
        grade_class(
            course,
            arguments.submissions,
            arguments.out,
            arguments.assignment,
            arguments.jobs,
            arguments.trust_submissions,
            arguments.scheduler,
        )
    return 0


def grade_class(
    course: Course,
    submissions: Path,
    out: Path,
    assignments: list[str] | None = None,
    jobs: int | None = None,
    trusted: bool = False,
    scheduler: str | None = None,
) -> Outcome:
    names, store = course.select(assignments), Store(out)
    private = (*course.private_paths(), submissions.resolve(), out.resolve())
    terms = Terms(course.all_names, course.settings.limits, trusted, private, engine_digest())

    def runner(tasks: Iterable[Task]) -> Iterator[tuple[Task, Result]]:
        if scheduler:
            from grader.classroom.cluster import run_on_cluster

            return run_on_cluster(course, terms, scheduler, tasks)
        from grader.classroom.local import run_locally

        return run_locally(course, terms, jobs, tasks)

    with tempfile.TemporaryDirectory() as scratch:
        layout = _find_work(course, submissions, out, Path(scratch))
        count = len(layout.hand_ins)
        _say(
            f"Reading {submissions} as {layout.description}: {count} student{'s' * (count != 1)}.",
            *listing("Left out, as no student's", layout.ignored),
        )
        with store.locked(), progress_bar("Grading", count * len(names)) as advance:
            outcome = ClassRun(course, store, advance).run(layout, names, bool(assignments), runner)
    _say(
        *summary(outcome, course.settings),
        f"Marks: {out / 'grades.csv'}",
        f"Report: {out / 'index.html'}",
    )
    return outcome


def _find_work(course: Course, submissions: Path, out: Path, scratch: Path) -> Layout:
    is_roster = (
        submissions.suffix.lower() in (".csv", ".tsv", ".txt") and ".py" not in submissions.name
    )
    if submissions.is_file() and is_roster:
        from grader.classroom.roster import fetch_all, read_roster

        entries = read_roster(submissions, course.settings.time_zone)
        with progress_bar("Fetching", len(entries)) as advance:
            has_deadlines = any(listed.due for listed in course.settings.assignments.values())
            layout = fetch_all(entries, scratch, has_deadlines, advance)
    else:
        if (
            out.resolve().is_relative_to(submissions.resolve())
            and out.resolve().parent != submissions.resolve()
        ):
            raise GraderError(
                f"--out {out} lies among the submissions. Give it a folder of its own."
            )
        layout = recognise(open_download(submissions, out), course.all_names)
    if not layout.hand_ins:
        raise GraderError(
            f"{submissions} holds no submissions. The plainest layout is "
            f"{submissions / 'STUDENT' / course.all_names[0]}.py"
        )
    return layout


def _say(*lines: str) -> None:
    print(plain_text("\n".join(lines)), flush=True)
