"""grader gradescope"""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict, replace
from pathlib import Path

from grader.commands import positive
from grader.files import write_zip
from grader.instructor.building.shelf import CourseShelf
from grader.instructor.commands.grade import refuse_unknown_names
from grader.instructor.course.catalog import Course
from grader.instructor.publishing import engine

NEEDED = (*engine.FOR_LOADING, "landlock", "pyseccomp", "tzdata")
SCRIPTS = ("setup.sh", "run_autograder")
WORKER_MB = 256  # with the grader and PyTorch beside it, this fits Gradescope's 768 MB
CPU_SHARE = 0.4  # of the time limit: half a core, less what the other cases take


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("name", metavar="NAME", help="the assignment")
    add("--out", type=Path, metavar="FILE", help="default: NAME-autograder.zip")
    add("--no-torch", action="store_true", help="a smaller image, which cannot grade tensors")
    add("--minutes", type=positive, default=10, metavar="N", help="the timeout set on Gradescope")


def run(arguments: Namespace) -> int:
    course = Course.open(arguments.course)
    (name,) = course.select([arguments.name])
    shelf, settings = CourseShelf(course), course.settings
    hidden = shelf.hidden(name)
    for case in (case for exercise in hidden.exercises for case in exercise.cases):
        case.seconds = min(case.seconds, CPU_SHARE * 60 * arguments.minutes)
    refuse_unknown_names(course, [name])
    listed, limits = settings.assignment(name), settings.limits_for(name)
    setup = dict(
        assignments=course.all_names,
        points=listed.points,
        drop=listed.drop,
        credit=listed.credit,
        time_zone=settings.time_zone and str(settings.time_zone),
        late=asdict(listed.late or settings.late),
        limits=asdict(replace(limits, memory_mb=min(limits.memory_mb, WORKER_MB))),
    )
    packages = [*engine.requirements(NEEDED), *limits.libraries]
    if not arguments.no_torch:
        packages.append("torch")
    files = {
        **{s: engine.template(f"gradescope/{s}", cpu_torch=engine.CPU_TORCH) for s in SCRIPTS},
        **engine.engine_files(for_students=False),
        "requirements.txt": "\n".join([*packages, ""]).encode(),
        "setup.json": json.dumps(setup, indent=1).encode(),
        "public.suite": shelf.public(name).to_bytes(),
        "hidden.suite": hidden.to_bytes(),
    }
    out = arguments.out or Path(f"{name}-autograder.zip")
    write_zip(out, files, 0o600, SCRIPTS)
    print(f"Wrote {out}. It holds the hidden checks, so upload it only to Gradescope.")
    if listed.written:
        print("It leaves out the written parts. Mark those on Gradescope, or grade its export.")
    if settings.late.slip_days:
        print("Its scores spend no slip days. For those, run `grader grade` on its export.")
    return 0
