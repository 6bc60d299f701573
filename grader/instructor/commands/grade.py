"""grader grade"""

import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import datetime, timezone
from functools import partial
from pathlib import Path

from grader.commands import positive
from grader.errors import GraderError
from grader.files import engine_digest
from grader.instructor.copies.report import report_copies
from grader.instructor.course.catalog import Course
from grader.instructor.intake.arrivals import Intake
from grader.instructor.intake.download import Layout, open_download
from grader.instructor.intake.layouts import recognise
from grader.instructor.intake.times import Times, read_times
from grader.instructor.marks.class_outputs import write_class_page, write_tables
from grader.instructor.marks.class_run import ClassRun, Outcome
from grader.instructor.marks.entering import Clerk
from grader.instructor.marks.interim import InterimReports
from grader.instructor.marks.store import Store
from grader.instructor.marks.summary import listing, summary
from grader.instructor.parallel import usable_cores
from grader.instructor.running.long_runs import LongRunsLast
from grader.instructor.running.tasks import Runner, RunSetup, Task
from grader.results import Judgement
from grader.student.console import commands_stopped, progress_bar, say
from grader.text import known_name, plural, squashed


@dataclass(frozen=True)
class Options:
    submissions: Path | None
    out: Path
    assignment: list[str] | None = None
    times: Path | None = None
    on_time: bool = False
    jobs: int | None = None
    scheduler: str | None = None
    sandbox: str = "auto"
    trust_submissions: bool = False


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    work = "a folder, a file, an archive or a CSV roster (default: regrade what is on record)"
    add("submissions", type=Path, nargs="?", metavar="SUBMISSIONS", help=work)
    add("--out", type=Path, required=True, metavar="DIR", help="for results, feedback and reports")
    add("--assignment", action="append", metavar="NAME", help="default: all that were handed in")
    add("--times", type=Path, metavar="FILE", help="times of submission: a CSV or Moodle worksheet")
    add("--on-time", action="store_true", help="the download's undated work met its deadline")
    add("--jobs", type=positive, metavar="N", help="processes (default: all cores)")
    add("--scheduler", metavar="ADDRESS", help="grade on this Dask cluster")
    add = parser.add_mutually_exclusive_group().add_argument
    sandbox = "default: native where it works, and else wasm"
    add("--sandbox", choices=("auto", "native", "wasm"), default="auto", help=sandbox)
    add("--trust-submissions", action="store_true", help="run students' code with no sandbox")


def run(arguments: Namespace) -> int:
    course = Course.open(arguments.course, beside=arguments.submissions)
    options = Options(**{name: getattr(arguments, name) for name in Options.__annotations__})
    with commands_stopped():
        grade_class(course, options)
    return 0


def grade_class(course: Course, options: Options, runner: Runner | None = None) -> Outcome:
    """By default, the `runner` is this machine's cores or the cluster that the options name."""
    store, now = Store(options.out), datetime.now(timezone.utc)
    chosen = course.select(options.assignment) if options.assignment else None
    refuse_unknown_names(course, course.select(None))
    times = _read_times(course, options, store)
    with ExitStack() as stack:
        layout = None
        if options.submissions:
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            layout = _find_work(course, options.submissions, options.out, scratch)
            students = plural(len(layout.students), "student")
            say(f"Reading {options.submissions} as {layout.description}: {students}.")
            say(*listing("Left out, as no student's", layout.ignored))
        elif options.on_time:
            raise GraderError("--on-time is about a download. Name the download too.")
        elif not (options.out / "results").is_dir():
            raise GraderError(f"{options.out} holds no results to regrade. Name a download too.")
        stack.enter_context(store.locked())
        facts = store.claim_for(course.home)
        course = replace(course, given_settings=facts.completing(course.settings))
        facts.listed = course.settings.unlisted | course.settings.assignments
        facts.emails |= times.emails if times else {}
        store.record.save_facts(facts)

        intake = Intake(course, course.select(chosen), store.record.keep_file, now)
        if layout:
            with progress_bar("Reading", len(layout.hand_ins)) as advance:
                for hand_in in layout.hand_ins:
                    intake.read(hand_in)
                    advance(1)
        clerk = Clerk(store.record, facts, course.settings, now, times, options.on_time)
        class_run = ClassRun(course, store, clerk, intake.arrivals if layout else None, chosen)
        runner = runner or partial(_run_tasks, course, options)
        processes = None if options.scheduler else options.jobs or usable_cores()
        report = InterimReports(class_run).write
        with progress_bar("Grading", len(class_run.people)) as advance:
            outcome = class_run.run(
                LongRunsLast(runner, course, store.record, processes, report), advance
            )
        write_tables(store, outcome, course.settings, now)
        pairs = report_copies(store, course, outcome.submissions)
        write_class_page(store, outcome, pairs, layout.ignored if layout else [])
    say(*store.remarks, *summary(outcome, course.settings, intake.handed_in))
    shared = [
        f"{p.student} and {p.other}. {p.reason}" for p in pairs if course.drill_level(p.assignment)
    ]
    say(*listing("Shared seeds", shared))
    if pairs:
        say(f"Similar work: {plural(len(pairs), 'pair')}, in {options.out / 'similarity.csv'}")
    if times:
        say(*listing(f"In {options.times}, but with no undated work", times.unused()))
    say(f"Marks: {options.out / 'grades.csv'}", f"Report: {options.out / 'index.html'}")
    return outcome


def refuse_unknown_names(course: Course, names: list[str]) -> None:
    """A misspelt exercise would go on counting, and a misspelt diagnosis keep its share."""
    for name in names:
        listed = course.settings.assignment(name)
        for part in listed.written:
            if squashed(part.name) in map(squashed, course.functions(name)):
                raise GraderError(f"{part.name} is an exercise of {name}. Rename the written part.")
        if not (listed.credit or listed.drop):
            continue
        from grader.instructor.building.shelf import CourseShelf

        CourseShelf(course).shares(name)
        if dropped := listed.drop:
            known = [exercise.name for exercise in CourseShelf(course).public(name).exercises]
            if {known_name(each, known, f"exercise in {name}") for each in dropped} == set(known):
                raise GraderError(f"course.toml drops all of {name}. Give it weight = 0 instead.")


def _read_times(course: Course, options: Options, store: Store) -> Times | None:
    if not options.times:
        return None
    times = read_times(options.times, course.all_names, course.settings.time_zone)
    is_plain = options.submissions or options.assignment or times.tells_assignments_apart
    if not is_plain and len({path.stem for path in store.paths()}) > 1:
        raise GraderError(
            f"{options.times} does not say which assignment each time is for. Give it a column "
            "called assignment, or pass --assignment."
        )
    return times


def _run_tasks(
    course: Course, options: Options, tasks: Iterable[Task]
) -> Iterator[tuple[Task, list[Judgement]]]:
    given = [path.resolve() for path in (options.submissions, options.out, options.times) if path]
    private, limits = (*course.private_paths(), *given), course.settings.limits
    setup = RunSetup(
        course.all_names,
        limits,
        options.trust_submissions,
        private,
        engine_digest(),
        options.sandbox,
    )
    # The course travels with every task, so it leaves behind what it says about each student.
    lean = replace(course.settings, extensions={}, overrides={}, submitted={}, withdrawn={})
    course = replace(course, given_settings=lean)
    if options.scheduler:
        from grader.instructor.running.cluster import run_on_cluster

        return run_on_cluster(course, setup, options.scheduler, tasks)
    from grader.instructor.running.local import run_locally

    return run_locally(course, setup, options.jobs, tasks)


def _find_work(course: Course, submissions: Path, out: Path, scratch: Path) -> Layout:
    is_table = submissions.suffix.lower() in (".csv", ".tsv", ".txt")
    if submissions.is_file() and is_table and ".py" not in submissions.name:
        from grader.instructor.intake.roster import fetch_all, read_roster

        entries = read_roster(submissions, course.settings.time_zone)
        with progress_bar("Fetching", len(entries)) as advance:
            has_deadlines = any(listed.due for listed in course.settings.assignments.values())
            layout = fetch_all(entries, scratch, has_deadlines, advance)
    elif submissions.resolve() in (out.resolve(), *out.resolve().parent.parents):
        raise GraderError(f"--out {out} lies among the submissions. Give it a folder of its own.")
    else:
        root = open_download(submissions, out)
        layout = recognise(root, course.all_names, course.settings.time_zone)
    if not layout.hand_ins:
        example = f"{submissions / 'STUDENT' / course.all_names[0]}.py"
        raise GraderError(f"{submissions} holds no submissions. The plainest layout is {example}")
    return layout
