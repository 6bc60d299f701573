"""A site's HTML: the contents, a page for each assignment, the drills and the licences."""

import base64
import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from grader import limits
from grader.drills import BACKWARD, LEVELS
from grader.drills.outline import outline
from grader.instructor.course.solution import definition
from grader.instructor.publishing.engine import Files
from grader.instructor.site.vendor import Vendor
from grader.student.browser.workspace import PRACTICE
from grader.student.drill_files import SPARE
from grader.suite.data import Suite
from grader.suite.shelf import Listing
from grader.text import number, plural


@dataclass(frozen=True)
class Chapter:
    """What a site shows of one assignment."""

    suite: Suite
    listing: Listing
    lesson: Markup
    walkthroughs: Mapping[str, Markup]  # by exercise
    drill_level: int | None = None  # if it is a drill that the course marks

    @property
    def page(self) -> str:
        return f"lessons/{self.suite.name}.html"

    def summary(self) -> dict[str, Any]:
        """For the scripts of every page."""
        suite = self.suite
        return dict(
            name=suite.name,
            title=suite.title,
            page=self.page,
            exercises=[exercise.name for exercise in suite.exercises],
        )


def _details(suite: Suite, walkthroughs: Mapping[str, Markup]) -> dict[str, Any]:
    """For the scripts of an assignment's own page."""
    exercises = [
        dict(
            name=exercise.name,
            function=exercise.function,
            unit=exercise.unit,
            stub=definition(suite.stub, exercise.function),
            method_stub=exercise.method and definition(suite.stub, exercise.unit),
            has_hints=bool(exercise.hints or exercise.hints_for),
            walkthrough=walkthroughs.get(exercise.name),
        )
        for exercise in suite.exercises
    ]
    return dict(
        name=suite.name,
        file=f"{suite.name}.py",
        stub=suite.stub,
        exercises=exercises,
        steps=suite.training and suite.training.details["steps"],
    )


@dataclass(frozen=True)
class Pages:
    title: str
    chapters: Sequence[Chapter]
    vendor: Vendor
    release_folder: str
    vendor_folder: str

    def files(self) -> Files:
        practice = _details(outline(), {}) | dict(name=PRACTICE, file=SPARE)
        files = {
            "index.html": self._render("index.html", "./"),
            "drills.html": self._render("drills.html", "./", practice, chapter=None),
            "licences.html": self._render("licences.html", "./", notices=self.vendor.notices()),
        }
        around = [None, *self.chapters, None]
        for before, chapter, after in zip(around, self.chapters, around[2:], strict=False):
            values = dict(chapter=chapter, before=before, after=after)
            template = "drills.html" if chapter.drill_level else "lesson.html"
            details = _details(chapter.suite, chapter.walkthroughs)
            files[chapter.page] = self._render(template, "../", details, **values)
        return files

    def _render(
        self, template: str, root: str, assignment: dict[str, Any] | None = None, **values: Any
    ) -> bytes:
        """`root` leads from the page to the top of the site, wherever that is served."""
        release, vendor = f"{root}{self.release_folder}/", f"{root}{self.vendor_folder}/"
        modules = {name: vendor + path for name, path in self.vendor.modules.items()}
        import_map = json.dumps({"imports": modules})
        course = [chapter.summary() for chapter in self.chapters]
        functions = {chapter.suite.name: chapter.suite.functions for chapter in self.chapters}
        page = _environment().get_template(template)
        return page.render(
            title=self.title,
            levels=LEVELS,
            chapters=self.chapters,
            root=root,
            release=release,
            vendor=vendor,
            modules=modules,
            import_map=Markup(import_map),
            import_map_hash=base64.b64encode(hashlib.sha256(import_map.encode()).digest()).decode(),
            site=dict(
                root=root,
                vendor=vendor,
                course=course,
                functions=functions | {PRACTICE: [BACKWARD]},
                assignment=assignment,
                upload_mb=limits.FILE_BYTES // limits.MB,
            ),
            **values,
        ).encode()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, plural=plural)
    return environment
