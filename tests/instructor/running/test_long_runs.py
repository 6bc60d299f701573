"""A class's long runs, with the real checks, on a course whose long run is short."""

import contextlib
import shutil

import pytest
from helpers import ROOT, course_with_short_capstone, grades, solution, write

from grader.files import engine_digest
from grader.grading import running
from grader.instructor.building.shelf import CourseShelf
from grader.instructor.commands.grade import Options, grade_class
from grader.instructor.course.catalog import Course
from grader.instructor.running import long_runs
from grader.instructor.running.tasks import RunSetup, judge_task

pytestmark = pytest.mark.slow
RIGHT = solution("mlp")
LAST_LINE = '    return {\n        "C": dC,'
OTHER = solution("mlp", LAST_LINE, f"    dC = dC + 0\n{LAST_LINE}")
# It is called 200 times in each short run, and some 20 times on other cases.
WRONG_LATE = (
    solution("mlp", LAST_LINE, f"    calls.append(0)\n    dC *= len(calls) < 500\n{LAST_LINE}")
    + "\ncalls = []\n"
)


@pytest.fixture(scope="module")
def short_course(tmp_path_factory):
    return course_with_short_capstone(tmp_path_factory.mktemp("short"))


class Class:
    """Grades in this process, and counts the long runs that a worker is really sent."""

    def __init__(self, root, home, monkeypatch):
        self.root, self.home, self.out = root, home, home / "out"
        self.runs, self.before_run = 0, lambda: None
        run_case = running.Session.run_case

        def counted(session, evidence, exercise, case, request):
            if case.role == "long":
                self.before_run()
                self.runs += 1
            run_case(session, evidence, exercise, case, request)

        monkeypatch.setattr(running.Session, "run_case", counted)

    def grade(self, files=None, settings='attempt = "latest"\n'):
        """The marks, and how many long runs they took."""
        self.runs, course = 0, Course(self.root, write(self.home, {"course.toml": settings}))
        shutil.rmtree(self.home / "class", ignore_errors=True)
        shelf, limits = CourseShelf(course), course.settings.limits
        suites = [shelf.public("mlp"), shelf.hidden("mlp")]
        setup = RunSetup(course.all_names, limits, False, (), engine_digest())
        options = Options(files and write(self.home / "class", files), self.out, jobs=1)
        grade_class(
            course, options, lambda tasks: ((t, judge_task(t, suites, setup)) for t in tasks)
        )
        return self.marks(), self.runs

    def marks(self):
        return {row["student"]: float(row["score"]) for row in grades(self.out).values()}


@pytest.fixture
def a_class(short_course, tmp_path, monkeypatch):
    return Class(short_course, tmp_path, monkeypatch)


def test_a_run_is_repeated_only_if_its_code_or_its_inputs_change(a_class, capsys, monkeypatch):
    first = {"s1/mlp.py": RIGHT, "s2/mlp.py": f"# mine\n\n{RIGHT}", "s3/mlp.py": OTHER}
    assert a_class.grade(first) == (dict(s1=20, s2=20, s3=20), 2)
    assert "2 long training runs to do, which should take about" in capsys.readouterr().out
    same = [(a_class.out / f"results/{id}/mlp.json").read_text() for id in ("s1", "s2")]
    assert len({text[text.index('"exercises"') : text.index('"file"')] for text in same}) == 1

    resubmitted = {
        "s1/mlp (1).py": f"{RIGHT}\nscratch = np.ones(3)\nprint(scratch)\n",
        "s2/mlp.py": solution("mlp", "= -1 / n", "= -1"),  # in another exercise
        "s3/mlp.py": OTHER.replace("    dC = dC + 0", "    # a remark\n    dC = (dC+0)"),
    }
    marks, runs = a_class.grade(resubmitted)
    assert (marks["s1"], marks["s3"], runs) == (20, 20, 0)
    assert 6 < marks["s2"] < 20
    assert a_class.grade(settings="[assignments.mlp]\npoints = 40\n") == (
        dict(s1=40, s2=40, s3=40),
        0,
    )
    assert "long training run" not in capsys.readouterr().out

    assert a_class.grade({"s1/mlp.py": RIGHT.replace("EPS = 1e-5", "EPS = 1.0e-5")})[1] == 0
    assert a_class.grade({"s4/mlp.py": RIGHT}, "[limits]\nseconds = 2\n")[1] == 1
    monkeypatch.setenv("GRADER_SECRET", "another secret for the tests")
    assert a_class.grade({"s5/mlp.py": RIGHT}, "[limits]\nseconds = 2\n")[1] == 1


def test_nobody_gains_or_loses_by_anothers_run(a_class):
    reads = WRONG_LATE.replace("< 500", "< LAST") + "LAST = int(open('last.txt').read())\n"
    files = {"s1/mlp.py": reads, "s1/last.txt": "9999", "s2/mlp.py": reads, "s2/last.txt": "500"}
    files |= {"s3/mlp.py": WRONG_LATE, "s4/mlp.py": f"# mine\n{WRONG_LATE}"}
    assert a_class.grade(files) == (dict(s1=20, s2=14, s3=14, s4=14), 4)


def test_an_interrupted_run_has_its_reports_and_keeps_its_finished_runs(a_class, monkeypatch):
    monkeypatch.setattr(long_runs, "REPORT_SECONDS", 0)
    stub = (ROOT / "student_template/mlp.py").read_text()
    assert a_class.grade({"s3/mlp.py": stub}) == (dict(s3=0), 0)

    def interrupt():
        if a_class.runs:
            raise KeyboardInterrupt

    a_class.before_run = interrupt
    files = {"s1/mlp.py": RIGHT, "s2/mlp.py": OTHER, "s3/mlp.py": OTHER, "s4/mlp.py": stub}
    with contextlib.suppress(KeyboardInterrupt):
        a_class.grade(files)
    assert a_class.marks() == dict(s1=20, s3=0, s4=0)
    assert "has not finished" in (a_class.out / "index.html").read_text()

    a_class.before_run = lambda: None
    assert a_class.grade(files) == (dict(s1=20, s2=20, s3=20, s4=0), 1)
    assert "has not finished" not in (a_class.out / "index.html").read_text()


def test_a_large_class_is_taken_in_rounds(a_class, monkeypatch, capsys):
    monkeypatch.setattr(long_runs, "MOST_WAITING", 1)
    files = {"s1/mlp.py": RIGHT, "s2/mlp.py": OTHER, "s3/mlp.py": f"# mine\n{RIGHT}"}
    assert a_class.grade(files) == (dict(s1=20, s2=20, s3=20), 2)
    assert capsys.readouterr().out.count("1 long training run to do") == 2
