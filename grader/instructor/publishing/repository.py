"""The students' repository."""

import json
import shlex
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from grader.errors import INSTALL_TORCH, GraderError
from grader.instructor.building.shelf import CourseShelf
from grader.instructor.course.catalog import Course
from grader.instructor.publishing.earlier import RELEASED, WRITTEN, EarlierRelease
from grader.instructor.publishing.engine import (
    CPU_TORCH,
    FOR_LOADING,
    Files,
    engine_files,
    project_file,
    requirements,
    template,
    write_files,
)
from grader.instructor.publishing.handing_out import (
    assignment_files,
    contents_table,
    fingerprints,
    sparing_edits,
)
from grader.instructor.publishing.leaks import refuse_leaks
from grader.suite.data import Suite, Target
from grader.suite.shelf import WALKTHROUGH

PULL = ("git", "pull", "--no-rebase", "--no-edit", "-X", "ours")
# Merging a notebook line by line can break its JSON.
GIT_ATTRIBUTES = b"*.suite binary\n*.sh text eol=lf\n*.ipynb merge=binary\n"
FOR_CHECKS, FOR_COMFORT = (*FOR_LOADING, "rich"), ("chardet", "matplotlib", "watchfiles")


def checker_files(course: Course, suites: Sequence[Suite], earlier: EarlierRelease) -> Files:
    """The part of the engine that runs the public checks, and those checks."""
    shelf, names = CourseShelf(course), [suite.name for suite in suites]
    manifest = dict(
        assignments=names,
        limits={name: asdict(shelf.limits(name)) for name in names},
        credit={name: shelf.shares(name) for name in names},
        listings={name: asdict(earlier.listing(course, name)) for name in names},
        corrected={suite.name: earlier.corrected(suite) for suite in suites},
    )
    return {
        **engine_files(for_students=True),
        f"{RELEASED}/course.json": json.dumps(manifest, indent=1).encode(),
        **{f"{RELEASED}/{suite.name}.suite": _compact(suite) for suite in suites},
        **{f"{RELEASED}/small/{name}.suite": shelf.small(name).to_bytes(1) for name in names},
    }


def _compact(suite: Suite) -> bytes:
    """Large cases' outputs keep float32's digits, which is ample and halves them in git."""
    suite = Suite.from_bytes(suite.to_bytes())
    for case in (case for exercise in suite.exercises for case in exercise.cases):
        for targets in case.expected.values() if case.role == "large" else ():
            for name, target in targets.items():
                targets[name] = target and Target(
                    target.value.astype(np.float32).astype(float), target.allowed
                )
    return suite.to_bytes(lazy_compression=1)


def repository_files(
    course: Course, names: Sequence[str], url: str, earlier: EarlierRelease
) -> Files:
    shelf = CourseShelf(course)
    suites = sorted(map(shelf.public, names), key=lambda suite: (suite.order, suite.name))
    listings = {name: earlier.listing(course, name) for name in names}
    tests = [f'test_{s.name} = public_checks("{s.name}", __file__)' for s in suites]
    libraries = (library for suite in suites for library in shelf.limits(suite.name).libraries)
    packages = [*requirements(FOR_CHECKS), *dict.fromkeys(libraries)]
    files = {
        **checker_files(course, suites, earlier),
        "README.md": template(
            "student/README.md",
            assignments=contents_table(suites, listings),
            first=suites[0].name,
            rules=template("student/rules.md", install_torch=INSTALL_TORCH).decode().strip(),
            pull=shlex.join([*PULL, url] if url else PULL),
        ),
        "requirements.txt": "\n".join(["-e .", *requirements(FOR_COMFORT), ""]).encode(),
        "pyproject.toml": project_file(
            "backprop-course",
            [*packages, *requirements(["jinja2", "pytest"])],
            '\n[tool.pytest.ini_options]\ntestpaths = ["test_course.py"]\naddopts = "-rN"',
        ),
        "test_course.py": "\n".join(
            ["from grader.testing.items import public_checks", "", *tests, ""]
        ).encode(),
        ".gitignore": template("student/gitignore"),
        ".gitattributes": GIT_ATTRIBUTES,
        ".github/workflows/checks.yml": template("student/github.yml"),
        ".gitlab-ci.yml": template("student/gitlab.yml"),
        ".ci/install.sh": template(
            "student/install.sh", packages=shlex.join(packages), cpu_torch=CPU_TORCH
        ),
        ".ci/classroom50/autograder.py": template("student/classroom50.py.in"),
    }
    for suite in suites:
        files |= assignment_files(course, suite, url)
    return files


def walkthrough_file(course: Course, name: str) -> bytes:
    if not (page := course.walkthrough(name)):
        raise GraderError(f"{course.folder(name) / 'walkthrough.md'} is missing.")
    exercises = [exercise.name for exercise in CourseShelf(course).public(name).exercises]
    sections = page.by_heading()
    if not sections or not sections.keys() <= set(exercises):
        raise GraderError(
            f"{page.path}: each `## ` heading must be an exercise's name: {', '.join(exercises)}."
        )
    return json.dumps(sections, indent=1).encode()


def refuse_private_folder(folder: Path) -> None:
    is_release = (folder / RELEASED).is_dir()
    private = [
        *folder.glob("solutions"),
        *folder.glob("assignments/*/spec.py"),
        *folder.glob(".grader/secret"),
    ]
    if private or ((folder / "grader").exists() and not is_release):
        raise GraderError(
            f"{folder} holds the instructor's files. Release into a folder of its own."
        )


def release(
    course: Course, names: Sequence[str], folder: Path, url: str, walkthroughs: Sequence[str] = ()
) -> tuple[list[str], list[str]]:
    """Write or update the repository. Returns its assignments, and the edited files left alone."""
    refuse_private_folder(folder)
    earlier = EarlierRelease(folder)
    names = list(dict.fromkeys([*names, *(n for n in earlier.names if n in course.all_names)]))
    if unreleased := [name for name in walkthroughs if name not in names]:
        raise GraderError(f"For its walkthrough, release {unreleased[0]} too, with --assignment.")
    files = repository_files(course, names, url, earlier)
    for name in sorted(names):
        if name in walkthroughs or (earlier.has_walkthrough(name) and course.walkthrough(name)):
            files[f"{RELEASED}/{name}{WALKTHROUGH}"] = walkthrough_file(course, name)
    refuse_leaks(course, names, files)

    files[WRITTEN] = json.dumps(fingerprints(files), indent=1).encode()
    files, kept = sparing_edits(folder, files, earlier.written)
    write_files(folder, files)
    return names, kept
