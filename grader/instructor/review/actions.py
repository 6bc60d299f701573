"""What the forms post to. Each answers with what the page is to say."""

from flask import Blueprint, Response, jsonify, request

from grader.instructor.marks.hand import ATTEMPT, WITHDRAWN
from grader.instructor.review import saving
from grader.instructor.review.context import marker_cookie, the_desk, the_entry
from grader.instructor.review.matters import AT_TIME, ON_TIME, matters_of, time_of_submission
from grader.instructor.review.saving import Refused, marker_name
from grader.text import plural

actions = Blueprint("actions", __name__)
YEAR_SECONDS = 365 * 86400


@actions.post("/mark")
def mark() -> Response:
    """The marker's name is the form's, since another tab may have changed the cookie."""
    form = request.form
    pairs = (value.partition(" ") for value in form.getlist("seen"))
    seen = {student: token for token, _, student in pairs}
    marker, item, points = marker_name(form["marker"]), form["item"], form["points"]
    now = saving.save_marks(
        the_desk(), marker, form["assignment"], item, seen, points, form["comment"]
    )
    who = next(iter(seen)) if len(seen) == 1 else plural(len(seen), "student")
    if not (points + form["comment"]).strip():
        return jsonify(message=f"{who} has no mark from you for {item}.", seen=now)
    return jsonify(message=f"Saved for {who}: {item} {points.strip()}".strip(), seen=now)


@actions.post("/settle")
def settle() -> Response:
    desk, entry, form = the_desk(), the_entry(), request.form
    key, decision = form["matter"], form["decision"]
    matters = (
        each for each in matters_of(desk, entry) if each.entry and each.entry.place == entry.place
    )
    matter = next((each for each in matters if each.key and each.key == key), None)
    if not matter:
        raise Refused("This was settled meanwhile, or the work has changed. Reload the page.")
    if matter.kind == "held" and decision in (ON_TIME, AT_TIME):
        typed = form["time"] if decision == AT_TIME else None
        decision = time_of_submission(desk, entry, key.removeprefix(ATTEMPT), typed)
    elif decision not in ([WITHDRAWN] if matter.kind == "held" else matter.choices):
        raise Refused("That is none of the choices.")
    marker, comment = marker_name(form["marker"]), form.get("comment", "")
    saving.save_decision(desk, marker, entry.student, entry.assignment, key, decision, comment)
    return jsonify(message=f"Settled for {entry.student}.")


@actions.post("/reopen")
def reopen() -> Response:
    entry = the_entry()
    saving.reopen(the_desk(), entry.student, entry.assignment, request.form["matter"])
    return jsonify(message=f"Reopened for {entry.student}.")


@actions.post("/marker")
def change_marker() -> Response:
    marker = marker_name(request.form["marker"])
    response = jsonify(message=f"You are marking as {marker}.")
    response.set_cookie(*marker_cookie(marker), YEAR_SECONDS, httponly=True, samesite="Strict")
    return response
