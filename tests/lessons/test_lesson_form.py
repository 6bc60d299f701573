"""What every lesson has, and what it needs to render on GitHub as well as in Jupyter."""

import ast
import re

import pytest
from helpers import NAMES, ROOT
from lesson import FENCE, REGION, Lesson, sections
from markdown_it import MarkdownIt

SECTIONS = [
    "Why it matters",
    "Conventions",
    "The graph",
    "Worked example",
    "Derivation",
    "Traps",
    "Invariants",
    "Experiment",
    "Questions",
    "Sources",
]
QUESTION = re.compile(r"<details>\n<summary>[^$`\n]+</summary>\n\n.+?\n\n</details>", re.S)
IMAGE = re.compile(r"!\[(.*?)\]\((.*?)\)", re.S)
INLINE_MATHS = re.compile(r"\$[^$]+\$")


@pytest.fixture(params=NAMES)
def lesson(request):
    return Lesson(request.param)


@pytest.fixture(params=["handout.md", "walkthrough.md"])
def page(request, lesson):
    return (lesson.folder / request.param).read_text(encoding="utf-8")


def test_it_has_the_sections_in_order(lesson):
    assert [title for title in lesson.sections if title in SECTIONS] == SECTIONS
    assert IMAGE.search(lesson.sections["The graph"])


def test_questions_have_folded_answers(lesson):
    assert len(QUESTION.findall(lesson.sections["Questions"])) >= 3
    assert len(QUESTION.findall(lesson.handout)) == lesson.handout.count("<details>")


def test_the_walkthrough_has_a_section_for_each_exercise(lesson):
    walkthrough = (lesson.folder / "walkthrough.md").read_text(encoding="utf-8")
    titles = [title.strip("`") for title in sections(walkthrough)]
    assert titles == [e.name for e in lesson.assignment.exercises]


def test_the_handout_holds_no_line_of_the_solution(lesson):
    handout = lesson.handout.replace(" ", "")
    given = REGION.sub("", lesson.source).replace(" ", "")
    for region in REGION.findall(lesson.source):
        for line in region.replace(" ", "").split("\n"):
            code = line.partition("#")[0]
            assert len(code) < 25 or code in given or code not in handout


def test_the_experiment_calls_the_learners_code_and_replaces_none_of_it(lesson):
    tree, names = ast.parse(lesson.experiment), set(vars(lesson.solution))
    used = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    assert {node.id for node in used} & {e.name for e in lesson.assignment.exercises}
    assert not names & {node.id for node in used if isinstance(node.ctx, ast.Store)}
    assert not names & {node.name for node in tree.body if isinstance(node, ast.FunctionDef)}


def test_its_numbers_and_its_experiment_are_tested(lesson):
    tests = (ROOT / "tests" / "lessons" / f"test_lesson_{lesson.name}.py").read_text()
    for check in ("check_numbers(", "unseen_mistakes(", "run_experiment("):
        assert check in tests


def test_images_are_there_small_and_described(lesson):
    pages = "".join(path.read_text(encoding="utf-8") for path in lesson.folder.glob("*.md"))
    images = IMAGE.findall(pages)
    assert {lesson.folder / path for _, path in images} == set(lesson.folder.glob("figures/*"))
    for description, path in images:
        assert len(description) > 30 and not set(description) & set("$\n")
        assert (lesson.folder / path).stat().st_size < 60_000


def test_display_maths_is_fenced(page):
    assert "$$" not in page
    assert r"\operatorname" not in page, "GitHub refuses it: use \\mathrm or \\text"
    assert not re.search(r"^[ >]+```math", page, re.M), "start the fence at the margin"
    assert not any("```math" in question for question in QUESTION.findall(page))


def test_inline_maths_survives_markdown(page):
    """GitHub reads the Markdown first, so escapes, emphasis and table bars break a formula."""
    prose = FENCE.sub("", page)
    blocks = MarkdownIt().enable("table").parse(prose)
    spans = [span for block in blocks for span in block.children or []]
    texts = [span.content for span in spans if span.type == "text"]
    prose = re.sub(r"`[^`]*`", "code", prose)
    assert prose.count("$") % 2 == 0
    for found in INLINE_MATHS.finditer(prose):
        maths, before, after = found[0], prose[found.start() - 1], prose[found.end()]
        assert any(maths in text for text in texts), f"Markdown alters or splits {maths}"
        assert maths[1] != " " and maths[-2] != " ", maths
        assert before in " \n(" and not after.isalnum(), f"{before}{maths}{after} needs a space"
