"""`grader canvas`, with the real client and a Canvas of our own on the loopback address."""

import contextlib
import logging
import sys

import pytest
from canvas_server import TOKEN, Canvas
from helpers import NO_MEAN_TERM, RIGHT, contents, grader, grades, marks, write

from grader import commands, limits
from grader.instructor.canvas import client

ON_TIME, A_DAY_LATE = "2026-01-20T10:00:00Z", "2026-01-21T10:00:00Z"
COURSE = "[assignments.layernorm]\ndue = 2026-01-20T12:00:00Z\n[late]\npercent_per_day = 10\n"
THROTTLED = (429, b"Rate Limit Exceeded", {"Retry-After": "0"})


@pytest.fixture
def canvas(monkeypatch):
    monkeypatch.setenv("CANVAS_TOKEN", TOKEN)
    monkeypatch.setattr(client, "PAUSES", (0.0,) * 4)
    with contextlib.closing(Canvas()) as canvas:
        canvas.add_assignment(4, "LayerNorm reading quiz")
        canvas.add_assignment(6, "Essay")
        canvas.add_assignment(5, "HW2: Layer Norm", due_at="2026-01-20T12:00:00Z")
        yield canvas


@pytest.fixture
def run(canvas, capsys, caplog):
    caplog.set_level(logging.DEBUG)

    def run(action, *arguments, address="/courses/1/assignments/5", status=0):
        url = canvas.url + address if address.startswith("/") else address
        given = [url, "--out", "pulled"] if action == "pull" else ["out", url]
        returned = commands.run(["canvas", action, *given, *arguments])
        printed = "".join(capsys.readouterr())
        assert returned == status, printed
        logged = caplog.text.replace(f"Bad: {TOKEN}", "")  # one test has the server say this
        assert TOKEN not in printed + logged
        assert not any(header for server, *_, header in canvas.requests if server == "storage")
        return printed

    return run


@pytest.fixture
def graded(canvas, run):
    canvas.submit(5, [1], ON_TIME, {"layernorm.py": RIGHT})
    canvas.submit(5, [2], A_DAY_LATE, {"layernorm.py": NO_MEAN_TERM}, late=True)
    canvas.enrol(5, 3)
    run("pull")
    grader("grade", "pulled", "--out", "out")


def scores(canvas):
    return {user: submission["score"] for (_, user), submission in canvas.submissions.items()}


def pages(canvas):
    return [len(submission["submission_comments"]) for submission in canvas.submissions.values()]


def count(canvas, *methods):
    return sum(method in methods for _, method, *_ in canvas.requests)


@pytest.mark.slow
def test_a_term_from_pull_to_push(canvas, run, tmp_path, out):
    write(tmp_path, {"course.toml": COURSE})
    canvas.late_deduction = 4
    canvas.submit(5, [1], ON_TIME, {"layernorm.py": RIGHT, "talk.mp4": "long"})
    canvas.submit(5, [1], A_DAY_LATE, {"layernorm-1.py": NO_MEAN_TERM}, late=True)
    canvas.submit(5, [2], A_DAY_LATE, {"../layernorm.py": RIGHT}, late=True)
    canvas.submit(5, [3, 4], ON_TIME, {"layernorm.py": NO_MEAN_TERM}, group=dict(id=7, name="Red"))
    canvas.submit(5, [6], ON_TIME, {"layernorm.py": RIGHT}, excused=True)
    canvas.enrol(5, 7, cached_due_date="2026-01-25T12:00:00Z")

    printed = run("pull", address="/courses/1/")
    assert "Attempts: 6. New files: 5." in printed and "7 (2026-01-25" in printed
    assert "New files: 0." in run("pull")
    assert "a pull from Canvas" in grader("grade", "pulled", "--out", "out")
    assert marks(out) == {"1": "10", "2": "9", "3": "8.25", "4": "8.25", "6": "10", "7": "missing"}
    assert grades(out)["1"]["submitted_at"] == "2026-01-20T10:00:00+00:00"

    printed = run("push", address="/courses/1")
    assert "2: no mark -> 18, with no late penalty of Canvas's, with a new feedback" in printed
    assert "6 is excused" in printed and "7 (missing)" in printed and "Nothing was sent" in printed
    assert count(canvas, "PUT", "POST") == 0

    assert "Sent: 4." in run("push", "--yes")
    assert scores(canvas) == {1: 20, 2: 18, 3: 16.5, 4: 16.5, 6: None, 7: None}
    (page,) = canvas.submissions[5, 3]["submission_comments"][0]["attachments"]
    assert canvas.files[page["id"]] == (out / "feedback/3/layernorm.html").read_bytes()
    changes = count(canvas, "PUT", "POST")
    assert "To change: 0. Already as they should be: 4." in run("push", "--yes")
    assert count(canvas, "PUT", "POST") == changes

    override = "[[overrides]]\nstudent = 3\nassignment = 'layernorm'\nscore = 8\ncomment = 'Oral'"
    write(tmp_path, {"course.toml": COURSE + override})
    grader("grade", "pulled", "--out", "out")
    assert 'individually": 3, 4' in run("push", "--yes")
    canvas.assignments[5]["grade_group_students_individually"] = True
    assert "3: 16.5 -> 16" in run("push", "--yes")
    assert (scores(canvas)[3], scores(canvas)[4], pages(canvas)) == (16, 16.5, [1, 1, 2, 1, 0, 0])
    stored = b"".join(contents(tmp_path).values())
    assert TOKEN.encode() not in stored and b"opens-for-anyone" not in stored


@pytest.mark.slow
def test_canvas_takes_its_own_penalty_where_the_course_has_none(canvas, run, graded):
    canvas.late_deduction = 4
    run("push", "--yes")
    assert scores(canvas) == {1: 20, 2: 12.5, 3: None}
    assert "To change: 0." in run("push")


@pytest.mark.slow
def test_push_asks_at_a_terminal(canvas, run, graded, monkeypatch):
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    for answer, expected in (("", None), ("y", 20)):
        monkeypatch.setattr("builtins.input", lambda _, answer=answer: answer)
        run("push")
        assert scores(canvas)[1] == expected


@pytest.mark.slow
def test_throttling_and_timeouts_repeat_nothing(canvas, run, graded, monkeypatch):
    monkeypatch.setattr(client, "TIMEOUT_SECONDS", 0.5)
    canvas.faults = [
        ("GET .*page=2", THROTTLED),
        ("GET .*page=2", "lost"),
        ("GET .*page=2", (502, b"", {})),
        ("PUT .*/1 .*posted_grade", (403, b"403 Forbidden (Rate Limit Exceeded)", {})),
        ("POST / ", THROTTLED),
        ("PUT .*/1 .*file_ids", "done, with no answer"),
        ("PUT .*/2 .*file_ids", "lost"),
    ]
    run("push", "--yes")
    assert not canvas.faults
    assert (scores(canvas), pages(canvas)) == ({1: 20, 2: 16.5, 3: None}, [1, 1, 0])


@pytest.mark.slow
def test_a_stopped_push_resumes(canvas, run, graded):
    canvas.faults = [("PUT .*/1 .*file_ids", (403, b"", {})), *[("PUT .*/2 ", (500, b"", {}))] * 4]
    assert "Run the command again" in run("push", "--yes", status=2)
    assert (scores(canvas), pages(canvas)) == ({1: 20, 2: None, 3: None}, [0, 0, 0])
    assert "1: stays 20, with a new feedback page" in run("push", "--yes")
    assert (scores(canvas), pages(canvas)) == ({1: 20, 2: 16.5, 3: None}, [1, 1, 0])


@pytest.mark.slow
def test_marks_under_other_ids_and_columns_that_take_none(canvas, run, grade_class):
    canvas.enrol(5, 1, anonymous_id="Xy12Z")
    canvas.enrol(5, 2, anonymous_id="xY12z")
    grade_class(
        {"anon_Xy12Z_88001_layernorm.py": RIGHT, "anon_xY12z_88002_layernorm.py": NO_MEAN_TERM}
    )
    canvas.assignments[5]["grading_type"] = "pass_fail"
    assert "pass_fail" in run("push", "--yes", status=2)
    canvas.assignments[5]["grading_type"] = "percent"
    canvas.faults = [("PUT .*/1 ", (400, f"Bad: {TOKEN}".encode(), {}))]
    assert "for 1. Canvas says: Bad: (the token)" in run("push", "--yes", status=2)
    assert scores(canvas) == {1: None, 2: 16.5}


@pytest.mark.slow
def test_a_file_that_was_not_fetched_is_never_a_zero(canvas, run, out):
    for user in (1, 2, 3, 4):
        canvas.submit(5, [user], ON_TIME, {"layernorm.py": RIGHT})
    canvas.submissions[5, 4]["attachments"][0]["size"] = limits.FILE_BYTES + 1
    canvas.faults = [("/files/88000", (404, b"", {})), ("/files/88001", (200, b"Sign in", {}))]
    printed = run("pull", status=2)
    assert "layernorm.py for 1" in printed and "came with 7 of" in printed
    grader("grade", "pulled", "--out", "out")
    assert marks(out) == {"1": "grader_error", "2": "grader_error", "3": "10", "4": "unreadable"}
    assert "New files: 2." in run("pull")
    grader("grade", "pulled", "--out", "out")
    assert marks(out) == {"1": "10", "2": "10", "3": "10", "4": "unreadable"}


def test_the_token_goes_to_no_other_host(canvas, run):
    canvas.submit(5, [1], ON_TIME, {"layernorm.py": RIGHT})
    canvas.submissions[5, 1]["attachments"][0]["url"] = f"{canvas.storage_url}/88000"
    assert "New files: 1." in run("pull")
    canvas.faults = [("submissions", (200, [], {"Link": f'<{canvas.storage_url}/2>; rel="next"'}))]
    assert "not as Canvas's API gives it" in run("pull", status=2)
    assert [path for server, _, path, _ in canvas.requests if server == "storage"] == ["/88000"]


@pytest.mark.slow
def test_what_is_wrong_is_named(canvas, run, tmp_path, monkeypatch):
    assert "address of a course" in run("pull", address="/dashboard", status=2)
    assert "no such thing" in run("pull", address="/courses/1/assignments/9", status=2)
    assert "none has its name" in run("pull", "--assignment=adam", address="/courses/1", status=2)
    canvas.faults = [("GET", THROTTLED)] * 5 + [("GET", (200, b"<html>Sign in", {}))]
    assert "slow down" in run("pull", status=2)
    assert "Check that the address" in run("pull", status=2)
    write(tmp_path, {"pulled/notes.txt": ""})
    assert "a folder of its own" in run("pull", status=2)
    monkeypatch.setenv("CANVAS_TOKEN", "expired")
    assert "may have expired" in run("pull", status=2)
    monkeypatch.setenv("CANVAS_TOKEN", f"{TOKEN}\nand more")
    assert "Set CANVAS_TOKEN" in run("pull", status=2)
    monkeypatch.setattr(client, "LOOPBACK", ())
    assert "must start with https" in run("pull", status=2)
    monkeypatch.setitem(sys.modules, "grader.instructor.canvas.client", None)
    assert "pip install canvasapi" in run("pull", status=2)
