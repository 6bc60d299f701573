"""Self-contained HTML. Templates escape everything, so users' text stays text."""

from functools import cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from grader.feedback import FOLLOWS
from grader.files import PACKAGE
from grader.shares import account
from grader.text import number, plain_text, plural


@cache
def _environment() -> Environment:
    folders = [PACKAGE / "student/templates", PACKAGE / "instructor/reports/templates"]
    environment = Environment(
        loader=FileSystemLoader(folders),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(number=number, plural=plural, account=account)
    environment.globals["FOLLOWS"] = FOLLOWS
    return environment


def render(template: str, **values: Any) -> str:
    return plain_text(_environment().get_template(template).render(**values))
