"""The real nbgrader, from source notebooks to its exported CSV."""

import csv
import re
import sys

import nbformat
import pytest
from helpers import NAMES, functions_in, grader, marks, run, solution, write

pytestmark = pytest.mark.slow

ANSWERS = {
    "right": solution("batchnorm"),
    "partly": solution("batchnorm", "/ (n - 1)\n    return", "/ n\n    return"),
    "blank": "",
}


def nbgrader(*arguments):
    return run(sys.executable, "-m", "nbgrader", *arguments, cwd="nb")


def exported():
    nbgrader("export")
    with open("nb/grades.csv") as file:
        return {(row["student_id"], row["assignment"]): row for row in csv.DictReader(file)}


def test_nbgraders_marks_equal_ours(tmp_path, out):
    grader("nbgrader", "nb", "--assignment", "batchnorm")
    assert "Success" in nbgrader("validate", "source/batchnorm/batchnorm.ipynb")
    nbgrader("generate_assignment", "batchnorm")
    released = tmp_path / "nb/release/batchnorm/batchnorm.ipynb"
    assert not re.search(r"via_var =|def normalise|hidden_marks\(", released.read_text())
    assert "VALIDATION FAILED" in nbgrader("validate", released)

    for student, source in ANSWERS.items():
        book, functions = nbformat.read(released, 4), functions_in(source)
        for cell in book.cells:
            if source and cell.metadata.get("nbgrader", {}).get("solution"):
                cell.source = (
                    functions["normalise"] + "\n" + functions[cell.source[4:].partition("(")[0]]
                )
        write(
            tmp_path / "nb/submitted" / student,
            {
                "batchnorm/batchnorm.ipynb": nbformat.writes(book),
                "batchnorm/timestamp.txt": "2027-01-20 21:05:09 UTC",
            },
        )
    nbgrader("autograde", "batchnorm")
    assert "nbgrader's submitted folder" in grader("grade", "nb/submitted", "--out", "out")
    theirs = {student: float(row["score"]) for (student, _), row in exported().items()}
    assert (
        theirs
        == {s: float(score) for s, score in marks(out).items()}
        == dict(right=10, partly=9.5, blank=0)
    )


def test_our_marks_go_into_its_gradebook_for_every_assignment(tmp_path):
    from nbgrader.apps import NbGraderAPI
    from nbgrader.coursedir import CourseDirectory

    grader("nbgrader", "nb")
    api = NbGraderAPI(CourseDirectory(root=str(tmp_path / "nb"), course_id="backprop"))
    files = {}
    for name in NAMES:
        assert api.generate_assignment(name)["success"]
        blank = (tmp_path / "nb/release" / name / f"{name}.ipynb").read_text()
        files |= {
            f"s1/{name}/{name}.ipynb": blank,
            f"s1/{name}/timestamp.txt": "2027-01-20 21:05:09 UTC",
        }
    files |= {"s1/batchnorm/batchnorm.py": ANSWERS["partly"], "s1/adam/adam.py": solution("adam")}
    settings = "".join(
        f"[assignments.{name}]\n" + "points = 20\ndue = 2027-01-20T12:00:00Z\n" * (name == "adam")
        for name in NAMES
    )
    settings += "[late]\npercent_per_day = 10\n"
    settings += '[[overrides]]\nstudent = "s1"\nassignment = "mlp"\nscore = 3\ncomment = "Oral"'
    settings += '\n[[assignments.adam.written]]\nname = "proof"\npoints = 10'
    by_hand = "student,assignment,item,points\ns1,adam,proof,4\ns1,batchnorm,adjust,-1\n"
    write(tmp_path, {"out/reviews/ta.csv": by_hand})
    write(tmp_path / "nb/submitted", files)
    write(tmp_path, {"course.toml": settings})
    grader("grade", "nb", "--out", "out")
    printed = grader("export", "out", "nb/gradebook.db", *(f"--assignment={n}" for n in NAMES))
    assert f"{len(NAMES)} marks" in printed and "Warning" not in printed
    scores = {name: float(row["score"]) for (_, name), row in exported().items()}
    assert scores == dict.fromkeys(NAMES, 0) | dict(batchnorm=8.5, adam=10.8, mlp=3)
