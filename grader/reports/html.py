"""Self-contained HTML. Templates escape everything, so users' text stays text."""

from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from grader.files import PACKAGE
from grader.results import Result
from grader.text import number, plain_text


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(PACKAGE / "reports" / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters["number"] = number
    return environment


def render(template: str, **values: Any) -> str:
    return plain_text(_environment().get_template(template).render(**values))


def feedback_page(result: Result) -> str:
    flagged = {
        (exercise.location.cell, exercise.location.line)
        for exercise in result.exercises
        if exercise.location and exercise.location.file == result.file
    }
    code = []
    for cell, text in result.code:
        lines = text.rstrip().split("\n")
        numbers = "\n".join(f"{'> ' * ((cell, n) in flagged)}{n}" for n in range(1, len(lines) + 1))
        code.append((cell, numbers, text.rstrip()))
    return render("feedback.html", result=result, code=code)
