"""Classes, methods and decorated functions as exercises. The course is in objects/."""

import json
from functools import cache
from pathlib import Path

import pytest
from helpers import edited, grader, line_of, marks, notebook, pieces, statuses, write

from grader.instructor.building.shelf import CourseShelf
from grader.instructor.course.catalog import Course
from grader.instructor.course.solution import given_code, make_stub
from grader.instructor.publishing.notebooks import nbgrader_notebook, student_notebook

ROOT = Path(__file__).parent / "objects"
COURSE = Course(ROOT, ROOT)
NAMES = ["micrograd", "needle", "decorated"]
RIGHT = {name: COURSE.solution(name) for name in NAMES}
STUBS = {name: make_stub(source) for name, source in RIGHT.items()}
VALUE = RIGHT["micrograd"]


@pytest.fixture(scope="module")
def grade(kit):
    shelf = CourseShelf(COURSE)
    suites = cache(lambda name: [shelf.public(name), shelf.hidden(name)])
    return lambda files, name="micrograd": kit.run(files, name, suites(name), kit.sandbox)


def scores(result):
    return [exercise.score for exercise in result.exercises]


@pytest.mark.slow
def test_verify_proves_them():
    printed = grader("verify", "--course", ROOT, "--jobs", "1")
    assert all(f"{name} is verified" in printed for name in RIGHT)


@pytest.mark.slow(but_one_in=3)
@pytest.mark.parametrize("name", NAMES)
def test_the_solution_passes_and_the_stub_is_not_started(grade, name):
    right = grade(RIGHT[name], name)
    assert (right.score, right.doubt) == (right.max_score, "")
    assert set(statuses(grade(STUBS[name], name))) == {"not_started"}


def test_a_class_of_the_stub_can_be_defined_and_given_code_waits_for_it():
    exec(STUBS["needle"], {"__name__": __name__})
    assert "class Square:\n    # YOUR CODE HERE\n    pass\n" in STUBS["needle"]
    assert "class Parameter" in STUBS["micrograd"] and "class" not in given_code(VALUE)


def test_each_method_is_started_by_itself(grade):
    stub, right = (source.split("    def tanh") for source in (STUBS["micrograd"], VALUE))
    result = grade("    def tanh".join([right[0], stub[1]]))
    assert statuses(result) == ["error", "not_started", "not_started"]
    assert result.exercises[0].caused_by == "Value.backward"


def test_an_untouched_file_beside_the_worked_notebook_is_passed_over(grade):
    files = {"micrograd.py": STUBS["micrograd"], "micrograd.ipynb": notebook(*pieces(VALUE))}
    assert grade(files).score == 3
    assert grade({"Untitled.ipynb": notebook(*pieces(VALUE))}).score == 3


def test_a_method_may_be_added_afterwards_or_inherited(grade):
    start, end = VALUE.index("    def tanh"), VALUE.index("    def backward")
    without, tanh = VALUE[:start] + VALUE[end:], VALUE[start:end]
    assert "Value has no method called tanh" in grade(without).exercises[1].message
    assert grade(f"{without}\n{tanh.strip()}\nValue.tanh = tanh\n").score == 3
    assert grade(f"class Base:\n{tanh}" + edited(without, "Value:", "Value(Base):")).score == 3


@pytest.mark.parametrize(
    "right, wrong, expected",
    [
        ("self.grad += other.data", "self.grad += self.data", [0.75, 1, 1]),
        ("self.grad = 1.0", "self.grad = 2.0", [1, 1, 0.5]),
        ("(1 - out.data**2)", "(1 + out.data**2)", [1, 0.5, 1]),
    ],
)
def test_a_slip_is_shown_and_charged_once_though_methods_need_each_other(
    grade, right, wrong, expected
):
    source = edited(VALUE, right, wrong)
    result = grade(source)
    (charged,) = (exercise for exercise in result.exercises if exercise.score < 1)
    assert [score < 1 for score in scores(result)] == [score < 1 for score in expected]
    assert charged.score >= 0.5 and charged.location.line == line_of(source, wrong)
    assert charged.excerpt and not charged.caused_by


@pytest.mark.slow
def test_slips_in_two_methods_of_one_class_are_each_charged(grade):
    source = edited(VALUE, "= 1.0", "= 2.0", "(1 - out.data**2)", "(1 + out.data**2)")
    assert scores(grade(source)) == [1, 0.5, 0.5]


def test_a_syntax_error_costs_only_what_runs_its_method(grade):
    broken = edited(VALUE, "(1 - out.data**2)", "(1 - out.data**2")
    result = grade(broken)
    assert scores(result) == [1, 0, 1] and "never closed" in result.exercises[1].message
    assert result.exercises[1].location.line == line_of(broken, "(1 - out")
    assert grade({"micrograd.ipynb": notebook(VALUE, broken)}).score == 3


@pytest.mark.slow
def test_a_slip_in_a_layers_forward_pass_is_charged_there_alone(grade):
    source = edited(RIGHT["needle"], "self.x = x", "self.x = x = x + 1")
    assert scores(grade(source, "needle"))[-2:] == [0.5, 1]


def test_a_known_mistake_in_a_method_is_named(grade):
    assert grade(edited(VALUE, "**2", "")).exercises[1].diagnoses == ["no_square"]


@pytest.mark.slow
def test_a_slip_under_a_decorator_is_shown_its_line(grade):
    source = edited(RIGHT["decorated"], "3 * x", "2 * x", "step + 1", "step - 1")
    lines = [each.location.line for each in grade(source, "decorated").exercises if each.excerpt]
    assert lines == [line_of(source, "2 * x"), line_of(source, "step - 1")]


@pytest.mark.slow(but_one_in=3)
@pytest.mark.parametrize("name", NAMES)
def test_notebooks_hold_each_definition_once_in_an_order_that_runs(grade, name):
    suite = CourseShelf(COURSE).public(name)
    for book, status in (
        (student_notebook(COURSE, suite, ""), "not_started"),
        (nbgrader_notebook(COURSE, suite), "passed"),
    ):
        cells = ["".join(c["source"]) for c in json.loads(book)["cells"] if "outputs" in c]
        code = "\n".join(cell for cell in cells if cell.startswith(('"""', "@", "class", "def")))
        exec(code, {"__name__": __name__})
        assert code.count("def ") in (RIGHT[name].count("def "), STUBS[name].count("def "))
        assert set(statuses(grade({f"{name}.ipynb": book}, name))) == {status}


@pytest.mark.slow
def test_points_that_do_not_round_are_still_full_marks(tmp_path, out):
    write(tmp_path, {"class/s01/decorated.py": RIGHT["decorated"]})
    assert "4.33 of 4.33" in grader("check", "decorated", "--course", ROOT, "--dir", "class/s01")
    grader("grade", "class", "--out", "out", "--course", ROOT, "--assignment", "decorated")
    result = json.loads((out / "results/s01/decorated.json").read_text())
    assert marks(out) == dict(s01="4.33") and result["max_score"] == result["score"]
