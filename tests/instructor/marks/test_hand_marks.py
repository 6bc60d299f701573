"""Written parts and hand marks, from the markers' files to the gradebook."""

import csv
import json

import pytest
from helpers import contents, write
from terms import DEADLINES, WRITTEN, Term, earning, gradescope, section

from grader.commands import run
from grader.errors import GraderError
from grader.instructor.marks.review_files import MARKS, Line

ON_TIME, LATE = "2020-01-10 12:00:00", "2020-01-12 12:00:00"
HEADER = "student,assignment,item,points,comment"
WORKSHEET = """Identifier,Full name,Grade,Maximum Grade,Feedback comments
Participant 1,,,30.00,
Participant 2,,7.00,30.00,
"""


def code(points):
    return {"layernorm.py": earning(points)}


@pytest.fixture
def term(tmp_path):
    term = Term(tmp_path, WRITTEN)
    term.grade(gradescope(("1", ON_TIME, code(10)), ("2", LATE, code(6))))
    return term


def export(term, capsys):
    write(term.home, {"sheet.csv": WORKSHEET})
    capsys.readouterr()
    status = run(["export", str(term.out), str(term.home / "sheet.csv")])
    printed = "".join(capsys.readouterr())
    return printed, [] if status else term.table("../sheet-filled.csv")


def test_hand_marks_count_before_the_penalty_and_reach_every_output(term, capsys):
    term.mark(
        "ann",
        "1,layernorm,derivation,4.5,=1+1 <b>is</b> neat",
        "2,layernorm,derivation,3,",
        "2,layernorm,layernorm_jacobian,2,Right but for a typo",
        "2,layernorm,adjust,-1,No name",
        "2,layernorm,adjust,+2,Found our error",
    )
    assert term.grade() == {"1": "14.5", "2": "8.8"}  # (5 + 2 + 3 + 1) less 20%
    assert not term.judged and not term.review("2")
    assert [term.rows()["2"][key] for key in ("max_score", "raw_score")] == ["15", "11"]
    cells = term.table("term.csv")[1]
    items = ("layernorm_jacobian", "derivation", "adjust")
    assert [cells[f"layernorm/{item}"] for item in items] == ["2", "3", "1"]
    assert "=1+1 &lt;b&gt;is&lt;/b&gt; neat" in term.page("1") and "4.5 / 5" in term.page("1")
    assert "The checks gave 1." in term.page("2") and "scaled" not in term.page("2")
    result = json.loads((term.out / "results/2/layernorm.json").read_text())
    assert [(m["item"], m["points"]) for m in result["hand_marks"]] == [
        *zip(items, (2, 3, 1), strict=True)
    ]
    _, sheet = export(term, capsys)
    assert [row["Grade"] for row in sheet] == ["29", "17.6"]
    assert sheet[0]["Feedback comments"].startswith("[Autograder: derivation: 4.5 of 5. =1+1 &lt;b")

    before = contents(term.out)
    term.grade()
    assert contents(term.out) == before
    term.configure(WRITTEN.replace("[assignments.layernorm]", "[assignments.layernorm]\npoints=20"))
    assert term.grade() == {"1": "24.5", "2": "14.4"}  # only the exercises are scaled
    assert term.rows()["1"]["max_score"] == "25"


def test_an_unmarked_part_is_never_a_zero(term, capsys):
    term.mark("ann", "1,layernorm,derivation,0,", "2,layernorm,derivation,,Ask about this")
    assert term.grade() == {"1": "10", "2": "unmarked"}
    assert "Hand marks are still needed for 1 result" in capsys.readouterr().out
    assert "Not marked yet: derivation. So far you have 6 of 15" in term.page("2")
    cells = term.table("term.csv")[1]
    assert (cells["total_percent"], cells["pending"]) == ("", "layernorm")
    printed, sheet = export(term, capsys)
    assert [row["Grade"] for row in sheet] == ["20", "7.00"] and "2 (unmarked)" in printed


def test_a_derivation_counts_without_any_code(term):
    files = {"3/scan.pdf": "%PDF", "4/layernorm.py": "", "5/layernorm.py": earning(1), "6/x.c": ""}
    assert [term.grade(files, on_time=True)[id] for id in "346"] == ["unmarked"] * 2 + ["missing"]
    assert [row["pending"] for row in term.table("term.csv")[2:4]] == ["layernorm"] * 2
    term.mark("ann", "3,layernorm,derivation,4,", "4,layernorm,derivation,2,")
    assert [term.grade()[id] for id in "34"] == ["4", "2"]
    assert "No code was handed in" in term.review("3")


def test_our_own_failure_is_no_zero_beside_a_hand_mark(term):
    term.grade({"3/layernorm.py": earning(5)}, on_time=True)
    for path in ("results/3/layernorm.json", "record/attempts/3/layernorm.json"):
        write(term.out, {path: "{"})
    term.mark("ann", "3,layernorm,derivation,4,")
    assert term.grade()["3"] == "grader_error"


def test_markers_who_disagree_are_listed(term, capsys):
    term.mark("ann", "1,layernorm,derivation,4,Good", "2,layernorm,derivation,3,Thin")
    term.mark("bob", "2,layernorm,derivation,5,Full", "1,layernorm,derivation,4.0,Clear")
    assert term.grade() == {"1": "14", "2": "unmarked"}
    listed = "derivation: 3 (reviews/ann.csv, line 3) and 5 (reviews/bob.csv, line 2)"
    assert listed in capsys.readouterr().out and listed in term.review("2")
    assert listed in export(term, capsys)[0]
    assert "Good\nClear" in term.page("1")
    assert "ann.csv" not in term.page("2") and "Full" not in term.page("2")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("9,layernorm,derivation,4,", "nobody has the id 9."),
        ("01,layernorm,derivation,4,", "nobody has the id 01. A spreadsheet may have changed 1."),
        (",layernorm,derivation,4,", "it names no student."),
        ("1,layrnorm,derivation,4,", "There is no graded assignment called layrnorm. Did you"),
        ("1,layernorm,derivaton,4,", "There is no item called derivaton. Did you mean derivation"),
        ("1,layernorm,derivation,5.5,", "5.5 is over the maximum of 5 for derivation."),
        ("1,layernorm,rmsnorm_backward,4,", "4 is over the maximum of 3"),
        ("1,layernorm,adjust,16,", "16 is over the maximum of 15"),
        ("1,layernorm,derivation,-1,", "derivation cannot have less than 0"),
        ("1,layernorm,derivation,nan,", "the points for derivation, 'nan', should be a number"),
        ("1,layernorm,derivation,4/10,", "derivation is out of 5, and not 10."),
        ("1,layernorm,derivation,4,5", "4,5 may be points, or points and a comment."),
        ("1,layernorm,derivation,4,5,Good", "it has more cells than the header."),
        ('1,layernorm,derivation,4,"Good\n2,layernorm,adjust,1,Private', "a quote is not closed"),
    ],
)
def test_a_bad_row_is_named_and_gives_no_mark(term, capsys, row, message):
    term.mark("ann", '2,layernorm,derivation,5,"Two\nlines"', "", row)
    assert term.grade() == {"1": "unmarked", "2": "8.8"}
    assert f"reviews/ann.csv, line 5: {message}" in capsys.readouterr().out
    assert "Private" not in term.page("1")


SAVED = {
    "title": f'Marks, week 2\n\n{HEADER}\n,,,,\n1,layernorm,derivation,4.5,"Très bien, merci"\n',
    "german": "Student;Assignment;Item;Points;Comment\r\n"
    "1;LayerNorm;Derivation;4,5;Très bien, merci",
    "typed": f"{HEADER}\n 1 , layernorm , derivation , 4.5/5 , Très bien, merci\n",
    "tabs": "name\tcomment\titem\tpoints\tassignment\tstudent\n"
    "A\tTrès bien, merci\tderivation\t4.50\tlayernorm\t1\nB\t\tderivation\t\tlayernorm\t2\n",
}


@pytest.mark.parametrize(
    ("form", "encoding"), [*zip(SAVED, ["utf-8-sig", "cp1252", "utf-8", "utf-16"], strict=True)]
)
def test_files_are_read_and_edited_as_people_save_them(term, form, encoding):
    path = term.out / "reviews/Ann.CSV"
    write(term.out, {"reviews/Ann.CSV": SAVED[form].encode(encoding), "reviews/~$Ann.csv": "x"})
    assert term.grade()["1"] == "14.5" and "Très bien, merci" in term.page("1")
    new = Line("2", "layernorm", "derivation", "2.5", '-1 for "signs";\n@all')
    MARKS.edit(MARKS.path_for(term.out, "ann"), lambda line: {"2": "2"}.get(line.student), [new])
    assert term.grade() == {"1": "14.5", "2": "6.8"} and "Très bien, merci" in term.page("1")
    assert MARKS.read(path)[-1].comment == new.comment
    text = path.read_text("utf-8-sig")
    assert "'-1 for" in text and text.startswith(SAVED[form][:20])
    if form == "tabs":
        assert [row[0] for row in csv.reader(text.splitlines(), delimiter="\t")][1:] == ["A", "B"]


def test_a_file_that_cannot_be_read_moves_no_mark(term, capsys):
    write(term.out, {"reviews/bob.xlsx": "PK"})
    term.grade()
    assert "reviews/bob.xlsx is not read. Save it as CSV." in capsys.readouterr().out
    write(term.out, {"reviews/ann.csv": "1,layernorm,derivation,4,\n"})
    with pytest.raises(GraderError, match="ann.csv has no header row with the columns student"):
        term.grade()


def test_hand_marks_outlast_new_work_and_are_listed(term):
    term.mark("ann", "1,layernorm,derivation,4,", "1,layernorm,adjust,-1,")
    term.grade(gradescope(("1", LATE, {**code(10), "derivation.pdf": "%PDF"})))
    assert term.marks()["1"] == "13"
    assert "New work came after the hand mark for derivation, which" in term.review("1")
    assert "this came later and is late: derivation.pdf" in term.review("1")
    term.mark("ann", "1,layernorm,derivation,5,", "1,layernorm,adjust,-1,")
    assert term.grade()["1"] == "14" and "New work" not in term.review("1")


def test_an_exercises_mark_is_for_the_answer_that_was_marked(term):
    term.grade(gradescope(("3", ON_TIME, code(0))))
    term.grade(gradescope(("3", LATE, code(3)), ("2", ON_TIME, code(4))))
    rows = [f"{id},layernorm,derivation,0," for id in "23"]
    term.mark(
        "ann", *rows, "3,layernorm,layernorm_backward,4,", "2,layernorm,layernorm_backward,1,"
    )
    marks = term.grade()
    assert marks["3"] == "3.2"  # the attempt that was on time gains nothing
    assert marks["2"] == "4" and "layernorm_backward is unused" in term.review("2")
    assert "in place of" not in term.page("2")
    term.mark("ann", *rows, "2,layernorm,layernorm_backward,4.5,")
    assert term.grade()["2"] == "4.4" and "may be for another attempt" in term.review("2")


def test_a_damaged_ledger_keeps_no_hand_mark_that_was_taken_back(tmp_path):
    term = Term(tmp_path, DEADLINES)
    term.grade({"1/layernorm.py": earning(6), "2/layernorm.py": earning(6)})
    term.mark("ann", "1,layernorm,rmsnorm_backward,3,")
    assert term.grade()["1"] == "9"
    write(term.out, {"record/attempts/1/layernorm.json": "{"})
    term.mark("ann")
    assert term.grade()["1"] == "6" and "by hand" not in term.page("1")


def test_an_override_is_final_and_export_refuses_marks_that_are_out_of_date(term, capsys):
    override = section("overrides", student="1", assignment="layernorm", score=3, comment="Oral")
    term.configure(WRITTEN + override)
    assert term.grade()["1"] == "3"
    term.mark("ann", "2,layernorm,derivation,4,")
    assert "reviews has changed the mark of 2 layernorm" in export(term, capsys)[0]


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ("name = 'Derivation'\npoints = 1", "needs a name of its own"),
        ("name = 'adjust'\npoints = 1", "needs a name of its own"),
        ("name = 'proof'", "written]] 2 needs points"),
        ("name = 'rmsnorm_backward'\npoints = 1", "is an exercise of layernorm"),
    ],
)
def test_a_written_part_needs_its_own_name_and_points(tmp_path, part, message):
    term = Term(tmp_path, f"{WRITTEN}[[assignments.layernorm.written]]\n{part}")
    with pytest.raises(GraderError, match=message):
        term.grade({"1/layernorm.py": earning(1)})
