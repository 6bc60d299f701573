"""What every page and action needs from its request."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from urllib.parse import quote, unquote, urlencode

from flask import abort, current_app, render_template, request

from grader.instructor.review.desk import Desk
from grader.instructor.review.entries import Entry
from grader.instructor.review.guard import cookie_name
from grader.instructor.review.written import Pile, pile_of
from grader.text import plain_text

Item = TypeVar("Item")


def the_desk() -> Desk:
    desk: Desk = current_app.config["DESK"]
    return desk


def the_marker() -> str:
    return unquote(request.cookies.get(cookie_name("marker"), "")) or current_app.config["MARKER"]


def marker_cookie(marker: str) -> tuple[str, str]:
    return cookie_name("marker"), quote(marker)


def the_entry(key: str = "student") -> Entry:
    student, assignment = request.values.get(key, ""), request.values.get("assignment", "")
    return the_desk().find(student, assignment) or abort(404, f"{student} has no such result.")


def piles() -> list[Pile]:
    desk = the_desk()
    listed = {
        name: desk.settings.assignment(name) for name in desk.roll.names if desk.of_assignment(name)
    }
    return [
        pile_of(desk.of_assignment(name), part) for name in listed for part in listed[name].written
    ]


def the_pile() -> Pile:
    desk, name = the_desk(), request.values.get("assignment", "")
    for part in desk.settings.assignment(name).written:
        if part.name == request.values.get("item") and desk.of_assignment(name):
            return pile_of(desk.of_assignment(name), part)
    abort(404, "course.toml lists no such written part.")


def page(template: str, **values: Any) -> str:
    values |= dict(marker=the_marker(), trouble=the_desk().trouble)
    return plain_text(render_template(template, **values))


def here(**changed: object) -> str:
    """This page's address, with some of its state changed."""
    state = request.args.to_dict() | changed
    return f"{request.path}?{urlencode({key: value for key, value in state.items() if value})}"


@dataclass(frozen=True)
class Leaf(Generic[Item]):
    """One page of a long list."""

    items: Sequence[Item]
    number: int
    last: int
    first_item: int
    total: int

    @classmethod
    def of(cls, items: Sequence[Item], size: int = 50) -> "Leaf[Item]":
        last = max(1, -(-len(items) // size))
        number = min(max(1, request.args.get("page", 1, int)), last)
        start = (number - 1) * size
        return cls(items[start : start + size], number, last, start + 1, len(items))
