"""grader init"""

import shutil
from argparse import ArgumentParser, Namespace
from pathlib import Path

from grader.errors import TORCH_INDEX
from grader.files import write_atomically
from grader.instructor.course.catalog import BUILT_IN, Course
from grader.instructor.publishing import engine
from grader.instructor.publishing.engine import CPU_TORCH, template

KIT = ".kit"  # the engine, so that the workflow needs no other repository


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR")


def run(arguments: Namespace) -> int:
    folder = arguments.folder
    is_new = not any(folder.glob("assignments/*/spec.py"))
    sources = [*BUILT_IN.glob("assignments/**/*"), *BUILT_IN.glob("solutions/**/*")]
    files = {
        path.relative_to(BUILT_IN).as_posix(): path.read_bytes()
        for path in sources
        if is_new and path.is_file() and "__pycache__" not in path.parts
    }
    first = next(iter(Course(BUILT_IN, folder).authored), "NAME")
    files |= {
        "course.toml": template("course/course.toml", first=first),
        "roster.csv": b"student,name,repository\n",
        "requirements.txt": template("course/requirements.txt", kit=KIT, torch_index=TORCH_INDEX),
        ".gitignore": b"__pycache__/\n.grader/\n.lock\n.venv/\n",
        ".github/workflows/grade.yml": template("course/grade.yml", cpu_torch=CPU_TORCH),
        ".github/workflows/site.yml": template("course/site.yml", kit=KIT),
    }
    for path, data in files.items():
        if not (folder / path).exists():
            write_atomically(folder / path, data)

    kit = engine.engine_files(for_students=False)
    kit["pyproject.toml"] = engine.project_file("backprop-grader", engine.requirements())
    shutil.rmtree(folder / KIT, ignore_errors=True)
    engine.write_files(folder / KIT, kit)
    if is_new:
        print(f"Made a course in {folder}. It holds the solutions, so keep it private.")
        print(f"Next: cd {folder}, then edit, and run `grader verify` or `grader new NAME`.")
    else:
        print(
            f"{folder} is a course already. Its copy of the engine, in {KIT}/, is now up to date."
        )
    return 0
