"""The way back into Canvas's and Moodle's gradebooks."""

import csv

import pytest
from helpers import CANVAS, MOODLE, NO_MEAN_TERM, RIGHT, grader, grades, solution, stub, write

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


@pytest.mark.slow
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
    assert "column HW2: Layer Norm (5501)" in printed and "1043 had 1.00, now 16.5" in printed
    filled, expected = table("book-filled.csv"), table("book.csv")
    expected[3][5], expected[4][5], expected[4][0] = "20", "16.5", "'=cmd()"
    assert filled == [row[:6] for row in expected]

    saved = "Marks\r\n\r\n" + "\r\n".join(
        ";".join(row).replace(".00", ",00") for row in table("book.csv")
    )
    write(tmp_path, {"saved.csv": saved.encode("cp1252")})
    grader("export", "out", "saved.csv", "--column", "quiz", "--out", "quiz.csv")
    assert [(row[0], row[5]) for row in table("quiz.csv", ";")[3:5]] == [
        ("Étudiant, A", "5"),
        ("'=cmd()", "4,12"),
    ]
    assert "HW2: Layer Norm (5501); Quiz (5502)" in grader(
        "export", "out", "book.csv", "--column", "nope", status=2
    )


@pytest.mark.slow
def test_a_canvas_gradebook_with_moved_columns_or_no_maximum(grade_class, tmp_path):
    grade_class({"1042/layernorm.py": NO_MEAN_TERM})
    write(tmp_path, {"book.csv": "layernorm (1),ID,Student\r20.00,,Points Possible\r,1042,A\r"})
    grader("export", "out", "book.csv")
    assert table("book-filled.csv")[2] == ["16.5", "1042", "A"]
    write(tmp_path, {"book.csv": "Student,ID,layernorm (1)\nA,1042,"})
    assert "gives no maximum, so marks are out of 10" in grader("export", "out", "book.csv")


@pytest.mark.slow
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
    assert [row[3] for row in filled] == ["Grade", "100", "82.5", ""]
    assert "path through the mean" in filled[2][6] and filled[2][5] == "Wednesday, 20 January"

    german = (
        "ID,Vollständiger "
        'Name,Status,Bewertung,Bestwertung\nTeilnehmer/in7732,Jemand,Abgegeben,,"30,00"\n'
    )
    write(tmp_path, {"de.csv": german})
    assert "--column" in grader("export", "out", "de.csv", status=2)
    grader("export", "out", "de.csv", "--column", "Bewertung")
    assert table("de-filled.csv")[1][3] == "24,75"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "words"),
    [([], "Name it with --column"), (["--column", "sis user id"], "cannot hold marks")],
)
def test_marks_never_go_into_a_doubtful_column(grade_class, tmp_path, arguments, words):
    grade_class({"1042/layernorm.py": RIGHT})
    write(tmp_path, {"book.csv": "Student,ID,SIS User ID,LayerNorm reading quiz (1)\nA,1042,S1,3"})
    assert words in grader("export", "out", "book.csv", *arguments, status=2)


@pytest.mark.slow
def test_stubs_of_later_weeks_are_not_exported_as_zeros(grade_class, tmp_path):
    blank = {f"{id}/{name}.py": stub(name) for id in "123" for name in ("layernorm", "adam")}
    grade_class(
        blank | {"1/layernorm.py": RIGHT, "2/layernorm.py": RIGHT, "1/adam.py": solution("adam")}
    )
    write(tmp_path, {"book.csv": "Student,ID,layernorm (1),adam (2)\nA,1,,\nB,2,,\nC,3,,"})
    assert "adam: it seems not to be due" in grader("export", "out", "book.csv", "--out", "class")
    assert [row[2:] for row in table("class/book-filled.csv")[1:]] == [
        ["10", "10"],
        ["10", ""],
        ["0", ""],
    ]
    grader("export", "out", "book.csv", "--assignment", "adam")
    assert [row[2:] for row in table("book-filled.csv")] == [["adam (2)"], ["10"], ["0"], ["0"]]

    dates = "[assignments.layernorm]\ndue = 2999-01-01T00:00:00Z\n"
    write(tmp_path, {"course.toml": dates + "[assignments.adam]\ndue = 2001-01-01T00:00:00Z"})
    grade_class()
    grader("export", "out", "book.csv")
    assert table("book-filled.csv")[3][2:] == ["", "0"]


@pytest.mark.slow
@pytest.mark.parametrize("student", ["1042", "1043"])
def test_export_waits_for_a_regrade_once_course_toml_changes_a_mark(grade_class, tmp_path, student):
    grade_class({"1042/layernorm.py": RIGHT})
    override = (
        f"[[overrides]]\nstudent = {student}\nassignment = 'layernorm'\nscore = 4\ncomment = 'x'"
    )
    write(tmp_path, {"course.toml": override, "book.csv": CANVAS_BOOK})
    export = ("export", tmp_path / "out", tmp_path / "book.csv")
    assert f"the mark of {student} layernorm" in grader(*export, cwd=tmp_path / "class", status=2)
    grade_class()
    grader(*export)
    assert [row[5] for row in table("book-filled.csv") if row[1] == student] == ["8"]


@pytest.mark.slow
def test_moodle_feedback_follows_a_regrade_and_keeps_the_instructors_words(grade_class, tmp_path):
    grade_class({"7731/layernorm.py": NO_MEAN_TERM})
    sheet = "Identifier,Grade,Maximum Grade,Feedback comments\nParticipant 7731,,10,See me."
    write(tmp_path, {"sheet.csv": sheet})
    grader("export", "out", "sheet.csv", "--out", "sheet.csv")
    assert table("sheet.csv")[1][3].startswith("See me. [Autograder: ")
    grade_class({"7731/layernorm.py": RIGHT})
    assert "7731 had 8.25, now 10" in grader("export", "out", "sheet.csv")
    assert table("sheet-filled.csv")[1][1:] == ["10", "10", "See me."]
