"""Plays a term in this process: downloads are graded in turn into one folder."""

import csv
import re
from itertools import count

from helpers import ROOT, grades, write

from grader.feedback import ExerciseResult
from grader.instructor.commands.grade import Options, grade_class
from grader.instructor.course.catalog import Course
from grader.results import Judgement

DEADLINES = """
time_zone = "UTC"
[assignments.layernorm]
due = 2020-01-10 23:59:00
[assignments.softmax_ce]
due = 2020-01-29 23:59:00
[late]
percent_per_day = 10
max_percent = 50
"""
WRITTEN = (
    DEADLINES
    + """
[[assignments.layernorm.written]]
name = "derivation"
points = 5
"""
)
WORTH = {"layernorm_backward": 5.0, "layernorm_jacobian": 2.0, "rmsnorm_backward": 3.0}


def earning(points):
    """A file to which `by_its_word` gives this many of 10 points."""
    return f"# earns {points}\n"


def by_its_word(task):
    """In place of the checks, for tests of all that follows them."""
    if not task.files:
        status = "grader_error" if task.failure else "missing"
        return [Judgement(status, WORTH, [], task.failure, [], None, [], "")]
    file, exercises = task.files[0], []
    claim = re.search(rb"earns (\d+)", file.data)
    left = int(claim[1]) if claim else 0
    for name, points in WORTH.items():
        status = "passed" if left >= points else "failed"
        score, left = min(left, points), max(0, left - points)
        exercises.append(ExerciseResult(name, status if claim else "not_started", score, points))
    doubt = "A doubt." if b"doubt" in file.data else ""
    code = [(None, file.data.decode())]
    return [Judgement("graded", WORTH, exercises, "", [], file.name, code, doubt)]


def gradescope(*submissions):
    """An export of (student, time, files). A student may be a tuple of a group's members."""
    export = {"submission_metadata.yml": ""}
    for n, (members, time, files) in enumerate(submissions):
        members = members if isinstance(members, tuple) else [members]
        submitters = "".join(f"  - {{':sid': {id}, ':email': {id}@x.test}}\n" for id in members)
        record = f"submission_{n}:\n  :created_at: {time} Z\n  :submitters:\n{submitters}"
        export["submission_metadata.yml"] += record
        export |= {f"submission_{n}/{name}": text for name, text in files.items()}
    return export


def section(name, **values):
    return f"\n[[{name}]]\n" + "".join(f"{key} = {value!r}\n" for key, value in values.items())


class Term:
    def __init__(self, home, settings=DEADLINES, judge=by_its_word):
        self.home, self.out, self.judge = home, home / "out", judge
        self.numbers, self.judged = count(), []
        self.configure(settings)

    def configure(self, settings):
        write(self.home, {"course.toml": settings})

    def grade(self, files=None, times=None, **options):
        """With no files, there is no download."""
        download = files and write(self.home / f"d{next(self.numbers)}", files)
        if times:
            options["times"] = write(self.home, {"times.csv": times}) / "times.csv"
        self.judged = []
        grade_class(Course(ROOT, self.home), Options(download, self.out, **options), self._run)
        return self.marks()

    def _run(self, tasks):
        for task in tasks:
            self.judged.append(task)
            yield task, self.judge(task)

    def rows(self, name="layernorm"):
        rows = grades(self.out).values()
        return {row["student"]: row for row in rows if row["assignment"] == name}

    def marks(self, name="layernorm"):
        return {id: row["score"] or row["status"] for id, row in self.rows(name).items()}

    def review(self, student):
        return self.rows()[student]["review"]

    def table(self, name):
        with open(self.out / name, encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def attempt(self, state):
        (id,) = {row["attempt"] for row in self.table("attempts.csv") if row["state"] == state}
        return id

    def mark(self, marker, *rows):
        """Writes a marker's file. Each row is its text."""
        text = "\n".join(["student,assignment,item,points,comment", *rows, ""])
        write(self.out, {f"reviews/{marker}.csv": text})

    def page(self, student):
        return (self.out / "feedback" / student / "layernorm.html").read_text("utf-8")
