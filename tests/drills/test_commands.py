"""Drills through the commands: for a learner alone, in a self-study folder and in a course."""

import csv
import json
import shutil
import sys
from pathlib import Path

import pytest
from answers import LEVEL_1, LEVEL_2
from helpers import edited, grader, grades, marks, run, stub, write

from grader import commands
from grader.drills.file import drill_file, read_drill
from grader.drills.levels import make_drill
from grader.instructor import gradescope

USUAL, SPARE = Path("drill.py"), Path("practice.py")
NO_PATH = edited(LEVEL_2, 'd["act"] += d["pooled"] / len(act)', "")


@pytest.fixture
def say(capsys):
    """Runs a command in this process, and gives what it printed."""

    def say(*arguments, status=0):
        found, printed = commands.run(arguments), capsys.readouterr()
        assert found == status, printed
        return " ".join((printed.out + printed.err).split())

    return say


def held_by(path):
    return read_drill(path.name, path.read_bytes())


def kept():
    return {path.read_text() for path in Path(".grader/drills").glob("*.py")}


def test_a_level_and_a_seed_fix_the_file_and_an_untouched_one_makes_way(say):
    say("drill")
    assert held_by(USUAL).level == 1
    say("drill", "--level", "4", "--seed", "s01")
    assert USUAL.read_text() == drill_file(make_drill(4, "s01")) and not kept()


@pytest.mark.parametrize("work", [drill_file(make_drill(2, "a")) + "# dout first\n", "x = 1\n"])
def test_unfinished_work_is_never_overwritten(say, work):
    USUAL.write_text(work)
    assert "Nothing was written" in say("drill", "--level", "3", status=1)
    assert USUAL.read_text() == work
    say("drill", "--level", "3", "--skip")
    assert held_by(USUAL).level == 3 and kept() == {work}


@pytest.mark.slow
def test_a_learner_goes_from_a_slip_to_the_next_drill(say):
    assert "run: grader drill" in say("check", "drill", status=2)
    say("drill", "--level", "2", "--seed", "a")
    assert "not started" in say("drill", status=1)
    USUAL.write_text(NO_PATH)
    assert "The first wrong step is `act`" in say("check", status=1)
    assert "`act` is read in" in say("hint")
    assert "replay(" in say("check", "drill", "--explain", "drill_backward", status=1)
    assert "error_map" in say("plot", "drill")
    USUAL.write_text(LEVEL_2)
    assert "passed" in say("drill", "--level", "2", "--seed", "a") and not kept()
    assert "missed lately: values that are read more than once" in say("drill")
    assert kept() == {LEVEL_2} and held_by(USUAL).level == 2 and held_by(USUAL).seed != "a"


@pytest.mark.parametrize("record", ["{", "[1]", '[{"level": 9, "seed": "a"}]', "null"])
def test_a_damaged_record_stops_nothing(say, record):
    write(Path(), {".grader/drills.json": record})
    say("drill")
    assert json.loads(Path(".grader/drills.json").read_text()) == []


@pytest.mark.slow
def test_practice_is_shown_beside_a_course_and_counts_for_nothing(say, monkeypatch):
    write(Path(), {"course.toml": 'assignments = ["layernorm"]'})
    say("start", "mine")
    monkeypatch.chdir("mine")
    USUAL.write_text(LEVEL_1)
    printed = say("check", status=1)
    assert "Public checks: 0 of" in printed and "passed drill_backward 10/10" in printed
    assert [each["assignment"] for each in json.loads(say("check", "--json", status=1))] == [
        "layernorm"
    ]
    say("check", "drill", "--hidden")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('assignments = ["drill"]', "needs a level from 1 to 5"),
        ("[assignments.drill]\nlevel = 6", "needs a level from 1 to 5"),
        ('[assignments.drill]\nlevel = "2"', "should be a whole number"),
        ("[assignments.layernorm]\nlevel = 2", "takes no level"),
        ("", "lists no drill"),
    ],
)
def test_course_toml_must_give_the_drill_its_level(say, settings, message):
    write(Path(), {"course.toml": settings})
    assert message in say("release", "students", "--assignment", "drill", status=2)


@pytest.mark.slow
def test_a_students_repository_keeps_the_drill_for_marks_apart_from_practice(tmp_path):
    write(tmp_path, {"course.toml": "[assignments.layernorm]\n[assignments.drill]\nlevel = 2"})
    grader("release", "students")
    students = tmp_path / "students"
    assert not (students / USUAL).exists() and (students / "handouts/drill.md").is_file()
    assert "A drill of level 2" in (students / "README.md").read_text()
    assert "run: grader drill" in grader("check", cwd=students, status=1)
    grader("drill", cwd=students)
    assert held_by(students / USUAL).level == 2

    write(students, {"drill.py": LEVEL_1})
    assert "asks for level 2" in grader("check", "drill", cwd=students, status=1)
    assert "Your course marks a drill of level 2" in grader("drill", cwd=students)

    write(students, {"drill.py": LEVEL_2})
    assert "Wrote practice.py" in grader("drill", cwd=students)
    write(students, {"practice.py": edited(LEVEL_1, "ds = -dt", "ds = dt")})
    assert "practice.py, line" in grader("drill", cwd=students, status=1)
    assert (students / USUAL).read_text() == LEVEL_2
    assert "10 of 10 points" in grader("check", "drill", cwd=students)
    assert "1 passed" in run(sys.executable, "-m", "pytest", "-k", "drill", cwd=students)


@pytest.mark.slow
def test_grade_marks_each_students_own_and_lists_shared_seeds(grade_class, tmp_path, out):
    settings = "[assignments.drill]\nlevel = 2\npoints = 20\n"
    write(tmp_path, {"course.toml": settings})
    printed = grade_class(
        {
            "s01/drill.py": LEVEL_2,
            "s01/practice.py": LEVEL_1,
            "s02/drill.py": NO_PATH,
            "s03/drill.py": LEVEL_1,
            "s04/drill.py": drill_file(make_drill(2, "s04")),
            "s05/drill.py": edited(LEVEL_2, 'SEED = "a"', 'SEED = "s05"'),
            "s06/layernorm.py": stub("layernorm"),
        }
    )
    assert marks(out) == dict(s01="20", s02="19", s03="0", s04="0", s05="0", s06="missing")
    assert "asks for level 2" in grades(out)["s03"]["review"]
    assert "s01 and s02. They have the same drill: level 2, seed a." in printed
    with open(out / "similarity.csv") as file:
        assert [(row["student"], row["other"]) for row in csv.DictReader(file)] == [("s01", "s02")]

    write(tmp_path, {"course.toml": settings + "credit.path_missing = 0"})
    printed = grader("grade", "--out", "out")
    assert "0 run now" in printed and "s01 and s02" in printed and marks(out)["s02"] == "18"
    write(tmp_path, {"course.toml": edited(settings, "level = 2", "level = 1")})
    grader("grade", "--out", "out")
    assert marks(out)["s03"] == "20"


@pytest.mark.slow
def test_gradescopes_zip_marks_a_drill(say, tmp_path):
    metadata = json.dumps({"created_at": "2027-01-20T10:00:00Z", "assignment": {}})
    files = {"submission/drill.py": NO_PATH, "submission_metadata.json": metadata, "results/x": ""}
    write(tmp_path, {"course.toml": "[assignments.drill]\nlevel = 2", **files})
    say("gradescope", "drill", "--no-torch")
    shutil.unpack_archive("drill-autograder.zip", "source")
    gradescope.main(tmp_path)
    assert json.loads(Path("results/results.json").read_text())["score"] == 9.5
