"""Gathers a site's files, under a release's rules on what students may not see."""

import json
from collections.abc import Sequence
from pathlib import Path

from markupsafe import Markup

from grader.errors import GraderError
from grader.files import digest
from grader.instructor.building.shelf import CourseShelf
from grader.instructor.course.catalog import Course
from grader.instructor.publishing.earlier import RELEASED, EarlierRelease
from grader.instructor.publishing.engine import Files
from grader.instructor.publishing.leaks import refuse_leaks
from grader.instructor.publishing.repository import checker_files, walkthrough_file
from grader.instructor.site.bytecode import bytecode
from grader.instructor.site.lessons import as_html
from grader.instructor.site.pages import Chapter, Pages
from grader.instructor.site.vendor import Vendor, zipped
from grader.student.browser.workspace import PRACTICE
from grader.student.console import progress_bar
from grader.suite.data import Suite
from grader.suite.shelf import WALKTHROUGH

STATIC = Path(__file__).with_name("static")


def site_files(
    course: Course, names: Sequence[str], walkthroughs: Sequence[str], title: str, folder: Path
) -> Files:
    if PRACTICE in names:
        raise GraderError(f"A site keeps its drills in {PRACTICE}.py, so rename that assignment.")
    chapters, sources, images = [], Files(), Files()
    for suite in _built_suites(course, names):
        name, listing = suite.name, CourseShelf(course).listing(suite.name)
        if level := course.drill_level(name):
            chapters.append(Chapter(suite, listing, Markup(), {}, level))
            continue
        handout, working = course.handout(name), {}
        text, own_images = handout.with_images_in("images")
        images |= _within("lessons", own_images)
        sources[f"the lesson of {name}"] = text.encode()
        if name in walkthroughs:
            sections = sources[f"{RELEASED}/{name}{WALKTHROUGH}"] = walkthrough_file(course, name)
            path = course.folder(name) / "walkthrough.md"
            working = {key: as_html(part, path) for key, part in json.loads(sections).items()}
        chapters.append(Chapter(suite, listing, as_html(text, handout.path), working))
    suites = [chapter.suite for chapter in chapters]
    checker = checker_files(course, suites, EarlierRelease(folder))
    static = {path.name: path.read_bytes() for path in sorted(STATIC.iterdir())}
    # The pages and the zips are made from these, and would hide a line from the search.
    refuse_leaks(course, names, sources | images | checker | static | {"the title": title.encode()})

    vendor = Vendor()
    vendored, released = _for_browsers(vendor, checker)
    vendor_folder = _named_by_contents("vendor", vendored)
    release_folder = _named_by_contents("release", released | static)
    return {
        ".nojekyll": b"",
        **images,
        **_within(vendor_folder, vendored),
        **_within(release_folder, released | static),
        **Pages(title, chapters, vendor, release_folder, vendor_folder).files(),
    }


def _built_suites(course: Course, names: Sequence[str]) -> list[Suite]:
    suites = []
    with progress_bar("Preparing the checks", len(names)) as advance:
        for name in names:
            suites.append(CourseShelf(course).public(name))
            advance(1)
    return sorted(suites, key=lambda suite: (suite.order, suite.name))


def _for_browsers(vendor: Vendor, checker: Files) -> tuple[Files, Files]:
    """Other people's files, and the course's own. A page fetches only the suites that it needs."""
    suites = {path: data for path, data in checker.items() if path.endswith(".suite")}
    engine = {path: data for path, data in checker.items() if path not in suites}
    libraries = vendor.libraries()
    code = {path: data for path, data in engine.items() if path.endswith(".py")}
    standard, compiled = bytecode(vendor.runtime, libraries | code)
    for path, data in compiled.items():
        (engine if path.startswith("grader/") else libraries)[path] = data
    vendored = {
        **vendor.plain_files(),
        "pyodide/python_stdlib.zip": zipped(vendor.standard_library() | standard),
        "libraries.zip": zipped(libraries),
    }
    released = {
        f"checks{path.removeprefix(RELEASED).removesuffix('.suite')}.zip": zipped({path: data})
        for path, data in suites.items()
    }
    return vendored, released | {"checker.zip": zipped(engine)}


def _named_by_contents(prefix: str, files: Files) -> str:
    """So that no browser's cache can mix the files of two releases."""
    return f"{prefix}-{digest(*files, *files.values())[:10]}"


def _within(folder: str, files: Files) -> Files:
    return {f"{folder}/{path}": data for path, data in files.items()}
