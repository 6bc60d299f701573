"""Downloads from each platform, deadlines, and the way back into the gradebook."""

import csv
import json

import pytest
from helpers import (
    NO_MEAN_TERM,
    RIGHT,
    commit_all,
    git,
    grader,
    grades,
    marks,
    solution,
    write,
    zipped,
)

from grader.course.settings import read_settings
from grader.errors import GraderError

CANVAS = {
    "studenta_1042_88001_layernorm.py": NO_MEAN_TERM,
    "studenta_1042_88009_layernorm-1.py": RIGHT,
    "étudiant_b_LATE_1043_88002_LayerNorm_2_3_.py": NO_MEAN_TERM,
    "LATE_anon_Xy12Z_88003_layernorm.py": RIGHT,
    "studentc_1044_text.html": "<p>Sorry</p>",
}
MOODLE = {
    "Student A_7731_assignsubmission_file/layernorm.py": RIGHT,
    "Student B_7732_assignsubmission_file_/layernorm.py": NO_MEAN_TERM,
    "Participant_7733_assignsubmission_file_layernorm.py": RIGHT,
    "Student C_7734_assignsubmission_onlinetext/onlinetext.html": "<p>Sorry</p>",
}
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


@pytest.mark.parametrize("as_zip", [True, False], ids=["zip", "unzipped"])
@pytest.mark.parametrize(
    ("files", "layout", "expected"),
    [
        (CANVAS, "Canvas", {"1042": "10", "1043": "6.5", "1044": "missing", "Xy12Z": "10"}),
        (MOODLE, "Moodle", {"7731": "10", "7732": "6.5", "7733": "10", "7734": "missing"}),
        (GRADESCOPE, "Gradescope", {"0042": "10", "b@example.test": "6.5"}),
        (NBGRADER, "nbgrader", {"s1": "10", "s2": "10", "s3": "10"}),
        (
            {"s1_layernorm.py": RIGHT, "s2.py": NO_MEAN_TERM},
            "a file for each",
            {"s1": "10", "s2": "6.5"},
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
    assert (grades(out)["s3"]["raw_score"], grades(out)["s3"]["override"]) == ("13", "By hand")
    assert "By hand" in (out / "feedback/s3/layernorm.html").read_text()


def test_a_course_can_refuse_a_convention(grade_class, tmp_path, out):
    files = {"a/adam.py": solution("adam", "+ eps", "+ eps / (1 - beta2**t) ** 0.5")}
    grade_class(files)
    write(tmp_path, {"course.toml": "[assignments.adam]\nconventions = []"})
    assert "a adam: 10 -> 3" in grade_class()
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
    )
    write(tmp_path, {"roster.csv": roster.encode("utf-16"), "course.toml": DEADLINE})

    assert "no time of submission" in grade_class(source="roster.csv")
    assert marks(out) == {"0042": "13", "b": "20", "c": "missing", "d": "grader_error"}
    assert [grades(out)[s]["commit"] for s in ("0042", "b")] == [first, pinned]
    assert "dated after the deadline" in grades(out)["0042"]["review"]
    assert not (tmp_path / "ran").exists()

    write(tmp_path, {"course.toml": DEADLINE + "use_commit_dates = true"})
    (tmp_path / "b").rename(tmp_path / "gone")
    assert "which students can set" in grade_class(source="roster.csv")
    assert (marks(out)["0042"], marks(out)["b"]) == ("10.4", "20")
    assert "from an earlier run" in grades(out)["b"]["review"]


CANVAS_BOOK = """Student,ID,SIS User ID,SIS Login ID,Section,\
HW2: Layer Norm (5501),Quiz (5502),Final Score
,,,,,Manual Posting,,
    Points Possible,,,,,20.00,5.00,(read only)
"Étudiant, A",1042,S001,jd,A1,,4.50,90
=cmd(),1043,1042,ro,A1,1.00,,
"Student, C",1044,S003,sr,A1,3.00,,
"Student, D",1045,S004,ap,A1,EX,,
"""


def table(path, delimiter=","):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def test_canvas_export(grade_class, tmp_path, out):
    grade_class({**CANVAS, "studentd_1045_88005_layernorm.py": RIGHT})
    assert "Marked late" in grades(out)["1043"]["review"]
    write(tmp_path, {"book.csv": CANVAS_BOOK})
    printed = grader("export", "out", "book.csv")
    assert (
        "not in the gradebook: Xy12Z" in printed
        and "1044 (missing)" in printed
        and "excused" in printed
    )
    filled, expected = table("book-filled.csv"), table("book.csv")
    expected[3][5], expected[4][5], expected[4][0] = "20", "13", "'=cmd()"
    assert filled == expected

    saved = "Marks\r\n\r\n" + "\r\n".join(
        ";".join(row).replace(".00", ",00") for row in table("book.csv")
    )
    write(tmp_path, {"saved.csv": saved.encode("cp1252")})
    grader("export", "out", "saved.csv", "--column", "quiz", "--out", "quiz.csv")
    assert [(row[0], row[6]) for row in table("quiz.csv", ";")[3:5]] == [
        ("Étudiant, A", "5"),
        ("'=cmd()", "3,25"),
    ]
    assert "HW2: Layer Norm (5501); Quiz (5502)" in grader(
        "export", "out", "book.csv", "--column", "nope", status=2
    )


def test_a_canvas_gradebook_with_moved_columns_or_no_maximum(grade_class, tmp_path):
    grade_class({"1042/layernorm.py": NO_MEAN_TERM})
    write(tmp_path, {"book.csv": "layernorm (1),ID,Student\r20.00,,Points Possible\r,1042,A\r"})
    grader("export", "out", "book.csv")
    assert table("book-filled.csv")[2] == ["13", "1042", "A"]
    write(tmp_path, {"book.csv": "Student,ID,layernorm (1)\nA,1042,"})
    assert "gives no maximum, so marks are out of 10" in grader("export", "out", "book.csv")


def test_moodle_export(grade_class, tmp_path):
    grade_class(MOODLE)
    header = (
        "Identifier,Full name,Status,Grade,Maximum Grade,Last modified (grade),Feedback comments\n"
    )
    rows = "".join(
        f'Participant {n},Someone,Submitted,,100.00,"Wednesday, 20 January",\n'
        for n in (7731, 7732, 7734)
    )
    write(tmp_path, {"sheet.csv": "\ufeff" + header + rows})
    assert "not in the gradebook: 7733" in grader("export", "out", "sheet.csv")
    filled = table("sheet-filled.csv")
    assert [row[3] for row in filled] == ["Grade", "100", "65", ""]
    assert "path through the mean" in filled[2][6] and filled[2][5] == "Wednesday, 20 January"

    german = (
        "ID,Vollständiger "
        'Name,Status,Bewertung,Bestwertung\nTeilnehmer/in7732,Jemand,Abgegeben,,"30,00"\n'
    )
    write(tmp_path, {"de.csv": german})
    assert "--column" in grader("export", "out", "de.csv", status=2)
    grader("export", "out", "de.csv", "--column", "Bewertung")
    assert table("de-filled.csv")[1][3] == "19,5"


def test_a_result_from_a_newer_grader_is_not_overwritten(grade_class, out):
    grade_class({"a/layernorm.py": RIGHT})
    path = out / "results/a/layernorm.json"
    path.write_text(newer := json.dumps({**json.loads(path.read_text()), "format": 2}))
    assert "Upgrade the grader" in grade_class(status=2)
    assert path.read_text() == newer
