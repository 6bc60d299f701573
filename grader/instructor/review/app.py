"""Puts the app together, and gives it a socket on loopback."""

import logging
from collections.abc import Sequence
from typing import Any

from flask import Flask, Response, jsonify, request
from jinja2 import ChoiceLoader, FileSystemLoader, StrictUndefined
from waitress.server import create_server
from werkzeug.exceptions import HTTPException

from grader.errors import GraderError
from grader.feedback import FOLLOWS
from grader.files import PACKAGE
from grader.instructor.marks.lateness import Deadline
from grader.instructor.review.actions import actions
from grader.instructor.review.alike import own_opinion
from grader.instructor.review.context import here, page
from grader.instructor.review.desk import Desk
from grader.instructor.review.guard import guard
from grader.instructor.review.listings import line_link
from grader.instructor.review.lists import lists
from grader.instructor.review.matters import KINDS
from grader.instructor.review.saving import Overtaken, Refused
from grader.instructor.review.work import work
from grader.instructor.review.written import Leases
from grader.limits import MB
from grader.shares import account
from grader.text import number, plural

SHARED_TEMPLATES = [PACKAGE / "student/templates", PACKAGE / "instructor/reports/templates"]
SHARED_STYLES = ("shared.css", "code.css", "pair.css")
FORM_BYTES = 4 * MB  # a group's form names every member


def create_app(desk: Desk, token: str, marker: str) -> Flask:
    app = Flask(__name__)
    app.config.update(DESK=desk, MARKER=marker, LEASES=Leases())
    app.config.update(MAX_CONTENT_LENGTH=FORM_BYTES, MAX_FORM_MEMORY_SIZE=FORM_BYTES)
    guard(app, token)
    for blueprint in (lists, work, actions):
        app.register_blueprint(blueprint)
    _set_up_templates(app, desk)

    @app.before_request
    def catch_up() -> None:
        if request.endpoint not in ("static", "shared_style", "work.file", "work.pdf"):
            desk.refresh()

    @app.get("/shared.css")
    def shared_style() -> Response:
        styles = (app.jinja_env.get_template(name).render() for name in SHARED_STYLES)
        return Response("\n".join(styles), mimetype="text/css")

    for kind in (GraderError, OSError, HTTPException):
        app.register_error_handler(kind, _explain)
    return app


def _set_up_templates(app: Flask, desk: Desk) -> None:
    jinja = app.jinja_env
    assert jinja.loader
    jinja.loader = ChoiceLoader([jinja.loader, FileSystemLoader(SHARED_TEMPLATES)])
    jinja.undefined, jinja.trim_blocks, jinja.lstrip_blocks = StrictUndefined, True, True
    jinja.filters.update(number=number, account=account, plural=plural)
    jinja.globals.update(
        FOLLOWS=FOLLOWS,
        KINDS=KINDS,
        here=here,
        line_link=line_link,
        own_opinion=own_opinion,
        due_of=lambda entry: Deadline.of(entry.student, entry.assignment, desk.settings).due,
    )


def _explain(error: Exception) -> tuple[Response | str, int]:
    status, message = 400 if isinstance(error, Refused) else 503, str(error)
    if isinstance(error, HTTPException):
        status, message = error.code or 500, error.description or ""
    if isinstance(error, Overtaken):
        return jsonify(message=message, seen=error.seen), 409
    if request.method == "POST":
        return jsonify(message=message), status
    return page("error.html", message=message), status


def listen(app: Flask, ports: Sequence[int]) -> Any:
    """On the first port that is free."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns of every short wait
    for port in ports:
        try:
            return create_server(
                app, host="127.0.0.1", port=port, threads=8, max_request_body_size=FORM_BYTES
            )
        except OSError as error:
            cause = error.strerror
    raise GraderError(f"Port {ports[-1]} cannot be used: {cause}. Choose another with --port.")
