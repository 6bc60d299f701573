"""Downloads from each platform, and course.toml."""

import json

import pytest
from helpers import (
    CANVAS,
    MOODLE,
    NO_MEAN_TERM,
    RIGHT,
    commit_all,
    git,
    grades,
    marks,
    notebook,
    solution,
    write,
    zipped,
)

from grader.errors import GraderError
from grader.instructor.course.settings_file import read_settings

GRADESCOPE = {
    "assignment_5_export/submission_9001/layernorm.py": NO_MEAN_TERM,
    "assignment_5_export/submission_9002/layernorm.py": RIGHT,
    "assignment_5_export/submission_metadata.yml": """
submission_9002:
  :submitters:
  - :name: Student A
    :sid: 0042
  :created_at: 2027-01-21 21:05:09.120000000 -08:00
submission_9001:
  :submitters:
  - {':name': Student A, ':sid': '0042'}
  - {':name': Student B, ':email': b@example.test}
  :created_at: 2027-01-20 21:05:09.120000000 Z
  :results:
    score: 17.5
""",
}
NBGRADER = {
    "submitted/s1/ps2/problem1.py": RIGHT,
    "submitted/s1/ps2/timestamp.txt": "2027-01-20 21:05:09.120000 America/Los_Angeles",
    "submitted/s2/ps2/problem1.py": RIGHT,
    "submitted/s2/ps2/timestamp.txt": "2027-01-20 21:05:09.120000 UTC",
    "submitted/s2/ps1/timestamp.txt": "2027-03-01 00:00:00 UTC",
    "submitted/s3/ps2/problem1.py": RIGHT,
    "submitted/s3/ps2/timestamp.txt": "soon",
}
DEADLINE = """
time_zone = "America/New_York"
[assignments.layernorm]
points = 20
due = 2027-01-20 23:59:00
[late]
percent_per_day = 10
"""


@pytest.mark.slow(but_one_in=6)
@pytest.mark.parametrize("as_zip", [True, False], ids=["zip", "unzipped"])
@pytest.mark.parametrize(
    ("files", "layout", "expected"),
    [
        (CANVAS, "Canvas", {"1042": "10", "1043": "8.25", "1044": "missing", "Xy12Z": "10"}),
        (MOODLE, "Moodle", {"7731": "10", "7732": "8.25", "7733": "10", "7734": "missing"}),
        (GRADESCOPE, "Gradescope", {"0042": "10", "b@example.test": "8.25"}),
        (NBGRADER, "nbgrader", {"s1": "10", "s2": "10", "s3": "10"}),
        (
            {"s1_layernorm.py": RIGHT, "s2.py": NO_MEAN_TERM},
            "a file for each",
            {"s1": "10", "s2": "8.25"},
        ),
        (
            {"layernorm.py": RIGHT, "notebooks/x.py": "", "data/x.txt": ""},
            "one student",
            {"class": "10"},
        ),
        (
            {f"{s}_2027_01_layernorm.py": RIGHT for s in "ab"},
            "a file for each",
            {"a_2027_01": "10", "b_2027_01": "10"},
        ),
        (
            {f"{s}/layernorm.py": RIGHT for s in ("mon/a", "mon/b", "tue/c", "tue/d")},
            "within mon, tue",
            dict.fromkeys("abcd", "10"),
        ),
        (
            {f"{s}/{copy}/layernorm.py": RIGHT for s in "ab" for copy in ("old", "new")}
            | {"c.tar.gz": "packed"},
            "a folder for each student: 3",
            {"a": "10", "b": "10", "c": "missing"},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_layouts_are_recognised(grade_class, tmp_path, out, files, layout, expected, as_zip):
    zipped(tmp_path / "class.zip", files)
    assert layout in grade_class(files, source="class.zip" if as_zip else "class")
    assert marks(out) == expected


def test_a_single_file(grade_class, out):
    assert "a single file" in grade_class({"layernorm.py": RIGHT}, source="class/layernorm.py")
    assert list(marks(out).values()) == ["10"]


@pytest.mark.slow
def test_deadlines_extensions_and_overrides(grade_class, tmp_path, out):
    settings = tmp_path / "course.toml"
    settings.write_text(DEADLINE)
    grade_class(NBGRADER)
    assert marks(out) == {"s1": "18", "s2": "20", "s3": "20"}
    assert (grades(out)["s1"]["raw_score"], grades(out)["s1"]["penalty"]) == ("20", "2")
    assert "timestamp.txt" in grades(out)["s3"]["review"]

    override = (
        '[[overrides]]\nstudent = "s3"\nassignment = "layernorm"\nscore = 7\ncomment = "By hand"\n'
    )
    settings.write_text(
        DEADLINE.replace("01-20", "01-18") + override + '[[extensions]]\nstudent = "s2"\ndays = 2\n'
    )
    printed = grade_class()
    assert (
        "0 run now" in printed
        and "s1 layernorm: 18 -> 14" in printed
        and "s2 layernorm" not in printed
    )
    grade_class({"submitted/s3/ps2/problem1.py": NO_MEAN_TERM})
    assert marks(out) == {"s1": "14", "s2": "20", "s3": "7"}
    assert (grades(out)["s3"]["raw_score"], grades(out)["s3"]["override"]) == ("20", "By hand")
    assert "By hand" in (out / "feedback/s3/layernorm.html").read_text()


@pytest.mark.slow
def test_a_course_can_refuse_a_convention(grade_class, tmp_path, out):
    files = {"a/adam.py": solution("adam", "+ eps", "+ eps / (1 - beta2**t) ** 0.5")}
    grade_class(files)
    write(tmp_path, {"course.toml": "[assignments.adam]\nconventions = []"})
    assert "a adam: 10 -> 6.5" in grade_class()
    assert grades(out)["a"]["diagnoses"] == "folded"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[late]\npercent_per_dya = 1", "nearest known one is percent_per_day"),
        ("[assignments.layernrom]", "nearest known one is layernorm"),
        ("timezone = 'UTC'", "nearest known one is time_zone"),
        ("time_zone = 'Europe/Pariss'", "Europe/Paris"),
        ("[assignments.layernorm]\ndue = 2027-01-20 10:00:00", "no time zone"),
        ("time_zone = 'UTC'\n[assignments.layernorm]\ndue = '01/02/2027'", "two dates"),
        ("[assignments.layernorm]\npoints = '20'", "should be a number"),
        ("[[overrides]]\nstudent = 'a'\nassignment = 'layernorm'\nscore = 1", "needs comment"),
        ("[late", "line 1|end of document"),
    ],
)
def test_mistakes_in_course_toml_are_named(tmp_path, text, words):
    with pytest.raises(GraderError, match=words):
        read_settings(write(tmp_path, {"course.toml": text}) / "course.toml", ["layernorm"])


@pytest.mark.parametrize(
    "due", ["2027-01-20", "'20 Jan 2027'", "'2027-01-21T04:59:59Z'", "'1/20/2027 11:59:59 PM'"]
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_spellings_of_a_deadline(tmp_path, due, encoding):
    text = f"Time_Zone = 'america/new_york'\r\n[assignments.LayerNorm]\r\ndue = {due}\r\n"
    settings = read_settings(write(tmp_path, {"c": text.encode(encoding)}) / "c", ["layernorm"])
    assert settings.assignment("layernorm").due.timestamp() == 1800507599


@pytest.mark.slow
def test_a_roster_of_repositories(grade_class, tmp_path, out):
    after = {"GIT_COMMITTER_DATE": "2027-01-22T10:00:00Z"}
    first = commit_all(write(tmp_path / "a", {"layernorm.py": NO_MEAN_TERM}), env=after)
    pinned = commit_all(
        write(tmp_path / "b", {"work/layernorm.py": RIGHT}),
        env={"GIT_COMMITTER_DATE": "2027-01-01T10:00:00Z"},
    )
    git(tmp_path / "b", "tag", "final")
    commit_all(write(tmp_path / "b", {"work/layernorm.py": ""}))
    git(tmp_path, "init", "--quiet", "--bare", "empty")
    roster = (
        "Autumn class\n\nName;Student "
        f"ID;Repo;Ref\nA;0042;a;\nB;b;file://{tmp_path}/b;final\n"
        "C;c;empty;\nD;d;--upload-pack=touch ran;\n"
        f"E;e;b;{pinned[:7]}\n"
    )
    write(tmp_path, {"roster.csv": roster.encode("utf-16"), "course.toml": DEADLINE})

    assert "no time of submission" in grade_class(source="roster.csv")
    failed = dict.fromkeys("de", "grader_error")
    assert marks(out) == {"0042": "16.5", "b": "20", "c": "missing", **failed}
    assert "full hash" in grades(out)["e"]["review"]
    assert [grades(out)[s]["commit"] for s in ("0042", "b")] == [first, pinned]
    assert "dated after the deadline" in grades(out)["0042"]["review"]
    assert not (tmp_path / "ran").exists()

    write(tmp_path, {"course.toml": DEADLINE + "use_commit_dates = true"})
    (tmp_path / "b").rename(tmp_path / "gone")
    assert "which students can set" in grade_class(source="roster.csv")
    assert (marks(out)["0042"], marks(out)["b"]) == ("13.2", "20")
    assert "from an earlier run" in grades(out)["b"]["review"]


def test_a_roster_with_no_students(grade_class, tmp_path):
    write(tmp_path, {"roster.csv": "student,repository\n"})
    assert "no students below it" in grade_class(source="roster.csv", status=2)


@pytest.mark.slow
def test_a_result_from_a_newer_grader_is_not_overwritten(grade_class, out):
    grade_class({"a/layernorm.py": RIGHT})
    path = out / "results/a/layernorm.json"
    path.write_text(newer := json.dumps({**json.loads(path.read_text()), "format": 2}))
    assert "Upgrade the grader" in grade_class(status=2)
    assert path.read_text() == newer


def test_students_who_share_a_gradescope_sid_stay_apart(grade_class, out):
    record = "submission_{0}:\n  :created_at: 2027-01-2{0} 10:00:00 Z\n  :submitters:\n"
    record += "  - {{':sid': N/A, ':email': s{0}@example.test}}\n"
    grade_class(
        {
            "submission_1/layernorm.py": RIGHT,
            "submission_2/layernorm.py": NO_MEAN_TERM,
            "submission_metadata.yml": record.format(1) + record.format(2),
        }
    )
    assert marks(out) == {"s1@example.test": "10", "s2@example.test": "8.25"}
    assert "SID N/A" in grades(out)["s1@example.test"]["review"]


@pytest.mark.slow
def test_a_canvas_file_alone_and_a_late_one_given_its_time(grade_class, tmp_path, out):
    name = "group_1_LATE_1042_88001_layernorm.py"
    write(tmp_path, {"course.toml": DEADLINE})
    assert "Canvas" in grade_class({name: RIGHT}, source=f"class/{name}")
    assert "[[submitted]]" in grades(out)["1042"]["review"]
    stated = "[[submitted]]\nstudent = 1042\nassignment = 'layernorm'\nat = 2027-01-22 09:30:00"
    write(tmp_path, {"course.toml": DEADLINE + stated})
    assert "1042 layernorm: held -> 16" in grade_class()
    assert not grades(out)["1042"]["review"]


def test_doubtful_files_are_listed_for_review(grade_class, out):
    grade_class(
        {
            "a_1042_88001_layernorm.py": RIGHT,
            "a_1042_88002_layernorm.ipynb": notebook(NO_MEAN_TERM),
            "group_2_1043_88003_layernorm.py": solution("batchnorm"),
            "marks.xlsx": "",
        }
    )
    assert "Nothing orders" in grades(out)["1042"]["review"]
    assert "none of this assignment's functions" in grades(out)["1043"]["review"]
    assert "marks.xlsx" in (out / "index.html").read_text()


@pytest.mark.slow
def test_settings_that_have_no_effect_are_reported(grade_class, tmp_path):
    extension = "[[extensions]]\nstudent = 'a'\nassignment = 'layernorm'\ndue = 2026-01-25\n"
    write(tmp_path, {"course.toml": DEADLINE + extension})
    printed = grade_class({"a/layernorm.py": RIGHT, "a/adam.py": solution("adam")})
    assert "change nothing:\n  a layernorm" in printed and "course.toml:\n  adam" in printed
    write(tmp_path, {"course.toml": "[limits]\nlibraries = ['no_such_library']"})
    assert "no_such_library, which is not installed" in grade_class(status=2)
