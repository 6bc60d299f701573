"""Each platform's gradebook, filled in from given marks: the right cell, or a named cause."""

import csv
import io
import zipfile

import pytest
from helpers import NO_MEAN_TERM, RIGHT, grader, write

from grader.errors import GraderError
from grader.instructor.gradebooks import fill
from grader.instructor.gradebooks.matching import Links
from grader.instructor.reports.class_report import Row
from grader.results import Judgement, Origin, Policy, Result

CANVAS = """Student,ID,SIS User ID,Section,layernorm (501),Quiz (502),Final Score
    Points Possible,,,,{},5,(read only)
"Alpha, A",51,1001,S1,{},4,80
"Beta, B",52,1002,S1,,4,80
"Gamma, C",53,1003,S1,,4,80
"""
TEAMS = """Identifier,Full name,Status,Group,Grade,Maximum Grade,Grade can be changed
Participant {}1,Student A,Submitted,Team Red,,10.00,Yes
Participant {}2,Student B,Submitted,Falcons,,10.00,Yes
Participant {}3,Student C,Submitted,Team Red,,10.00,Yes
Participant {}4,Student D,Submitted,Falcons,,10.00,Yes
"""
BLACKBOARD = """"Last Name","First Name","Username","Student ID","Last Access",\
"HW2 LayerNorm [Total Pts: 100 Score] |409586",{}
"Alpha","A","s_01","1001","","Needs Grading","","","See me.",""
"Beta","B","s_02","1002","","","","","",""
"""
BRIGHTSPACE = """OrgDefinedId,Username,Last Name,First Name,\
LayerNorm Points Grade <{} MaxPoints:20 Weight:10 Category:Weekly work>,\
Quiz Points Grade <Numeric MaxPoints:5>,End-of-Line Indicator
#1001,#s01,Alpha,A,,4,#
#1002,#s02,Beta,B,,4,#
"""


def mark(student, score=6.5, name="", **fields):
    status = "missing" if score is None else "graded"
    policy = Policy(status, score, 10, 10, **{"raw_score": score, **fields})
    return Row.of(Result(student, "layernorm", Judgement(status, {}), Origin(name), policy), "")


@pytest.fixture
def export(tmp_path):
    def export(book, *marks, column=None, ids=None, groups=None):
        tables = {"book.csv": book, "ids.csv": ids or "", "groups.csv": groups or ""}
        write(tmp_path, tables)
        links = Links.read(ids and tmp_path / "ids.csv", groups and tmp_path / "groups.csv")
        filled = fill(tmp_path / "book.csv", {"layernorm": list(marks)}, column, links)
        return list(csv.reader(io.StringIO(filled.text))), "\n".join(filled.remarks)

    return export


def column(rows, position=4):
    return [row[position] for row in rows[1:]]


@pytest.mark.parametrize(
    ("maximum", "expected", "remark"),
    [
        ('"1,000.00"', "650", ""),
        ('"1.250,00"', "812,5", ""),
        ('"1\u00a0250,00"', "812,5", ""),
        ("0.00", "6.5", "worth 0 points, so marks are out of 10"),
    ],
)
def test_maximums(export, maximum, expected, remark):
    rows, remarks = export(CANVAS.format(maximum, ""), mark("51"))
    assert rows[0] == ["Student", "ID", "SIS User ID", "Section", "layernorm (501)"]
    assert column(rows) == [maximum.strip('"'), expected, "", ""] and remark in remarks


@pytest.mark.parametrize(
    ("book", "student", "heading", "cause"),
    [
        (CANVAS.format('"1,000"', ""), "51", None, "plain number"),
        (CANVAS.format(20, "complete"), "52", None, "grades such as 'complete'"),
        (CANVAS.format(20, ""), "51", "Final Score", "Canvas's own"),
        (CANVAS.format(20, ""), "51", "Section", "Canvas's own"),
        (CANVAS.format(20, ""), "01001", None, "leading zeros"),
        (CANVAS.format(20, "").replace("1001", "1.00E+11"), "100000000001", None, "shortened"),
        (CANVAS.format(20, ""), "1001@example.test", None, "up to the @"),
        (CANVAS.format(20, ""), "Xy12Z", None, "anonymous ids"),
        (CANVAS.format(20, ""), "group-12", None, "--groups"),
        (CANVAS.format(20, ""), "s01", None, "ID: 51; SIS User ID: 1001"),
        ("Student,ID,layernorm (1)", "51", None, "lists no students"),
        ("Student,ID,Section\nA,51,S1", "51", None, "no assignments: create the assignment"),
        ('Identifier,Grade,Scale\nParticipant 1,,"Fail\nPass"', "1", None, r"scale \(Fail, Pass"),
        ('ID,Name,Status,Note,Skala\nTeilnehmer 1,A,x,,"1\n2"', "1", "Note", "scale"),
        ("Identifier,Grade,Maximum Grade\nParticipant 1,,0.00", "1", None, "0 points"),
        (TEAMS.format(*"1111").replace("Yes", "No"), "11", None, "locked"),
        (BLACKBOARD.format("a,b,c,d").replace("Score", "Letter"), "s_01", None, "shown as Letter"),
        (BRIGHTSPACE.format("PassFail"), "1001", None, "numeric item"),
    ],
    ids=lambda value: value if value and len(value) < 45 else "",
)
def test_no_false_mark_is_written(export, book, student, heading, cause):
    with pytest.raises(GraderError, match=cause):
        export(book, mark(student), column=heading)


def test_ids_of_two_kinds(export):
    book = CANVAS.format(20, "")
    rows, remarks = export(book, mark("1001"), mark("1002"), mark("53"))
    assert column(rows)[1:] == ["13", "13", ""] and "These are in ID" in remarks
    rows, _ = export(book, mark("1001"), mark("1002"), mark("53", 10), ids="ID;Student\n53;1003")
    assert column(rows)[1:] == ["13", "13", "20"]
    rows, _ = export(book.replace("53", "c@example.test"), mark("1001"), mark("C@example.test"))
    assert column(rows)[1:] == ["13", "", "13"]


def test_a_canvas_groups_mark_reaches_every_member(export):
    book, handed_in = CANVAS.format(20, ""), mark("51", name="group3", penalty=1)
    rows, remarks = export(book, handed_in)
    assert column(rows)[1:] == ["13", "", ""]
    assert "pass --groups: 51 (group3" in remarks and "Canvas's own late policy" in remarks
    groups = "name,canvas_user_id,group_name\nA,51,{0}\nB,52,{0}\nC,53,{0}\nD,54,"
    by_hand = mark("53", 1, raw_score=None, override="Absent")
    for name in ("Group 3", "Renamed"):
        rows, _ = export(book, handed_in, mark("52", None), by_hand, groups=groups.format(name))
        assert column(rows)[1:] == ["13", "13", "2"]
    rows, remarks = export(book, mark("51"), mark("52", 10), groups=groups.format("Both"))
    assert column(rows)[1:] == ["13", "20", ""] and "differ: 53 (51 and 52)" in remarks


@pytest.mark.parametrize("tens", ["1111", "7777"])
@pytest.mark.parametrize("translated", [False, True])
def test_a_moodle_teams_number_is_no_participants(export, tens, translated):
    book = TEAMS.format(*tens)
    if translated:
        book = "Id,Nimi,Tila,Ryhmä,Arvosana,Maksimi,Muokattava\n" + book.partition("\n")[2]
    teams = [mark("group-12", 10, name="Team Red"), mark("13", 2, name="Falcons")]
    renamed = mark("14", 5, name="Owls")
    rows, remarks = export(book, *teams, renamed, column="Arvosana" if translated else None)
    assert column(rows) == ["10", "2", "10", "2"] and ": 14" in remarks


def test_moodle_members_with_their_own_folders_or_overrides(export):
    own = [mark("11", name="Team Red-Student A"), mark("14", 1, override="Absent")]
    rows, remarks = export(
        TEAMS.format(*"1111"), *own, mark("11x", 2, name="Falcons"), mark("13", 11)
    )
    assert column(rows) == ["6.5", "2", "", "1"] and "only 0 to the maximum" in remarks


def test_a_moodle_cell_can_hold_an_essay(export):
    book = f"Identifier,Grade,Maximum Grade,Online text\nParticipant 1,,10,{'word ' * 40_000}"
    assert column(export(book, mark("1"))[0], 1) == ["6.5"]


@pytest.mark.slow
def test_moodles_zip_of_feedback(grade_class, tmp_path, out):
    grade_class(
        {
            "Team Red_12_assignsubmission_file/layernorm.py": RIGHT,
            "Falcons_23_assignsubmission_file/layernorm.py": NO_MEAN_TERM,
        }
    )
    write(tmp_path, {"sheet.csv": TEAMS.format(*"1111").replace("Student A", "A_/../B")})
    assert "both a team's and a participant's: Team Red, participant 12" in grader(
        "export", "out", "sheet.csv"
    )
    red, falcons = ((out / f"feedback/{id}/layernorm.html").read_bytes() for id in ("group-12", 23))
    expected = {"A B_11": red, "Student C_13": red, "Student D_14": falcons, "Falcons_23": falcons}
    with zipfile.ZipFile("sheet-feedback.zip") as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {
            f"{who}_assignsubmission_file_/layernorm-feedback.html": page
            for who, page in expected.items()
        }


def test_blackboard(export):
    comments = "Grading Notes,Notes Format,Feedback to Learner,Feedback Format"
    tabbed = BLACKBOARD.format(comments).replace(",", "\t").encode("utf-16")
    rows, _ = export(tabbed, mark("s_01", lateness="1 day <late>."))
    assert rows[1] == [
        *("Alpha", "A", "s_01", "1001", "65", "", ""),
        *("See me. [Autograder: 1 day &lt;late&gt;.]", "HTML"),
    ]
    others = ",".join(f"Quiz {n} [Total Pts: up to 5 Score] |{n}" for n in range(4))
    rows, _ = export(BLACKBOARD.format(others), mark("1002"))
    assert [row[4:] for row in rows[1:]] == [["Needs Grading"], ["65"]]


def test_brightspace_needs_a_table_for_its_downloads_ids(export):
    book, marks = BRIGHTSPACE.format("Numeric"), [mark("1001", name="B Beta"), mark("77", 10)]
    with pytest.raises(GraderError, match="someone else's here. Pass --ids: 1001"):
        export(book, *marks)
    rows, remarks = export(book, *marks, ids="id,student\n1001,s02\n77,#s01\n77,s09")
    assert rows[1:] == [
        ["#1001", "#s01", "Alpha", "A", "20", "#"],
        ["#1002", "#s02", "Beta", "B", "13", "#"],
    ]
    assert "table of ids, and not in the gradebook: s09" in remarks


def test_a_translated_row_of_maximums(export):
    book = CANVAS.format(20, "").replace("Points Possible", "Mögliche Punkte")
    assert column(export(book, mark("51"))[0]) == ["20", "13", "", ""]


def test_a_groups_name_however_it_is_spelt(export):
    from_a_mac = mark("group-1", name="E\u0301quipe rouge")
    groups = "group,student\nÉquipe Rouge,51\nÉquipe\u00a0Rouge,52"
    rows, _ = export(CANVAS.format(20, ""), from_a_mac, groups=groups)
    assert column(rows)[1:] == ["13", "13", ""]
    book = TEAMS.format(*"1111").replace("Falcons", "Équipe Rouge")
    assert column(export(book, from_a_mac)[0]) == ["", "6.5", "", "6.5"]
