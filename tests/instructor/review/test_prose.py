"""Students' Markdown and notebooks, as the review app shows them."""

import json

import pytest
from helpers import ROOT

from grader.instructor.course.catalog import Course
from grader.instructor.marks.record import Record
from grader.instructor.publishing.notebooks import student_notebook
from grader.instructor.review.prose import Prose
from grader.instructor.review.showing import Viewer, lesson_cells


def rendered(text):
    return Prose(lambda address: "data:image/png;base64," + "A" * 10_000).markdown(text)


@pytest.mark.parametrize(
    "text",
    [
        "So $a_1 * b_1 < c_1 * d$.",
        "$$\na_1\n+ b_1\n$$",
        "So $$a_1$$ holds.",
        "```math\na_1\n```",
        "\\begin{equation}\na_1\n\\end{equation}",
        "$$\\begin{aligned} a_1 &= 1 \\\\ b &= 2 \\end{aligned}$$",
    ],
)
def test_maths_is_read_as_students_write_it(text):
    page = rendered(text)
    assert "<msub><mi>a</mi><mn>1</mn></msub>" in page
    assert "<em>" not in page and "<li>" not in page and "&amp;" not in page


def test_what_is_no_formula_stays_as_typed():
    page = rendered(r"$\frac{$ and `$a$`")
    assert page == "<p><span><code>\\frac{</code></span> and <code>$a$</code></p>\n"


@pytest.mark.parametrize(
    "text",
    [
        "[a]: " + "x" * 2000 + "\n\n" + "[a] " * 500,
        "|a" * 200 + "\n" + "|-" * 200 + "\n" + "a\n" * 200,
        "![](a.png)" * 500,
    ],
    ids=["references", "empty cells", "images"],
)
def test_no_text_swells_without_bound(text):
    assert len(rendered(text)) < 20 * len(text)


@pytest.mark.slow
def test_a_released_notebook_shows_what_the_student_added(kit, tmp_path):
    course, record = Course(ROOT, tmp_path), Record(tmp_path, tmp_path)
    book = json.loads(student_notebook(course, kit.public("layernorm"), ""))
    book["cells"][2]["source"].append("\n\nMy own remark.")
    viewer = Viewer(record, {}, lesson=lesson_cells(course, "layernorm"))
    blocks = viewer.show("layernorm.ipynb", record.keep_file(json.dumps(book).encode())).blocks
    assert blocks[0].content == "Left out: 2 cells of the lesson, as handed out."
    assert "My own remark." in blocks[1].content and blocks[2].kind == "remark"
