"""One output folder through a whole term: later weeks must not spoil earlier marks."""

import pytest
from helpers import NO_MEAN_TERM, RIGHT, commit_all, grader, grades, marks, solution, stub, write

WEEK_1 = "[assignments.layernorm]\npoints = 20\ndue = 2020-01-10T12:00:00Z\n"
WEEK_2 = "[assignments.adam]\ndue = 2020-01-17T12:00:00Z\n"
LATE = "[late]\npercent_per_day = 10\n"
ADAM = solution("adam")


@pytest.fixture(autouse=True)
def settings(tmp_path):
    return write(tmp_path, {"course.toml": WEEK_1 + WEEK_2 + LATE}) / "course.toml"


def roster(tmp_path, submitted_at=""):
    write(tmp_path, {"roster.csv": f"student,repository,submitted_at\na,a,{submitted_at}"})
    return dict(source="roster.csv")


@pytest.mark.slow
def test_the_next_download_may_hold_the_last_assignment_again(grade_class, out):
    grade_class({"a/layernorm.py": RIGHT, "b/layernorm.py": NO_MEAN_TERM, "c/layernorm.py": RIGHT})
    again = {"a/layernorm.py": stub("layernorm"), "b/layernorm.py": RIGHT}
    for _ in range(2):
        grade_class(again | {f"{student}/adam.py": ADAM for student in "abc"})
        a, b, c = (grades(out)[student, "layernorm"] for student in "abc")
        assert a["score"] == "20" and not a["review"]
        assert b["score"] == "16.5" and "earns 20 before any penalty, and is held" in b["review"]
        assert not c["review"]


@pytest.mark.slow
def test_unchanged_work_does_not_become_late(grade_class, tmp_path, out):
    commit_all(write(tmp_path / "a", {"layernorm.py": RIGHT}))
    grade_class(**roster(tmp_path, "2020-01-10T10:00:00Z"))
    commit_all(write(tmp_path / "a", {"adam.py": ADAM}))
    grade_class(**roster(tmp_path, "2020-01-18T10:00:00Z"))
    assert marks(out) == {("a", "layernorm"): "20", ("a", "adam"): "9"}


@pytest.mark.slow
def test_each_assignment_is_dated_by_its_own_last_commit(grade_class, tmp_path, out, settings):
    def commit(day, files):
        date = {"GIT_COMMITTER_DATE": f"2020-01-{day}T10:00:00Z"}
        commit_all(write(tmp_path / "a", files), env=date)

    commit(10, {"layernorm.py": "from tools import np\n" + RIGHT, "tools.py": "import numpy as np"})
    commit(18, {"adam.py": ADAM})
    grade_class(**roster(tmp_path))
    assert [bool(row["review"]) for row in grades(out).values()] == [True, False]
    settings.write_text(settings.read_text() + "use_commit_dates = true")
    grade_class(**roster(tmp_path))
    assert marks(out) == {("a", "layernorm"): "20", ("a", "adam"): "9"}
    commit(19, {"tools.py": "import numpy as np\n"})
    assert "moved" not in grade_class(**roster(tmp_path))
    assert ",passed over,2,20,18," in (out / "attempts.csv").read_text()


@pytest.mark.slow
def test_an_assignment_that_is_no_longer_listed_keeps_its_terms(
    grade_class, tmp_path, settings, out
):
    commit_all(write(tmp_path / "a", {"layernorm.py": RIGHT}))
    grade_class(**roster(tmp_path, "2020-01-11T10:00:00Z"))
    settings.write_text(WEEK_2 + LATE)
    assert "moved" not in grade_class({"a/adam.py": ADAM})
    assert marks(out) == {("a", "layernorm"): "18", ("a", "adam"): "10"}


@pytest.mark.slow
def test_a_run_from_the_wrong_folder_is_refused(grade_class, tmp_path, out):
    grade_class({"a/layernorm.py": RIGHT})
    (elsewhere := tmp_path / "elsewhere").mkdir()
    command = ("grade", "../class", "--out", "../out")
    assert f"--course {tmp_path}" in grader(*command, cwd=elsewhere, status=2)
    assert "0 run now" in grader(*command, "--course", tmp_path, cwd=elsewhere)
    assert marks(out) == {"a": "20"}


@pytest.mark.slow
def test_an_override_needs_no_submission(grade_class, settings, out):
    override = "[[overrides]]\nstudent = 'b'\nassignment = 'layernorm'\nscore = 180\ncomment = 'x'"
    settings.write_text(WEEK_1 + override)
    assert "in no download:\n  b" in grade_class({"a/layernorm.py": RIGHT})
    assert marks(out) == {"a": "20", "b": "180"}
    assert "above the maximum of 20" in grades(out)["b"]["review"]
    settings.write_text(WEEK_1)
    grade_class()
    assert marks(out) == {"a": "20"} and not list(out.glob("*/b/*"))
