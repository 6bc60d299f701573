"""The reports, in a real browser."""

from pathlib import Path

import pytest
from helpers import (
    NO_MEAN_TERM,
    RIGHT,
    edited,
    grader,
    line_of,
    notebook,
    solution,
    starting_with,
    write,
)

from grader.instructor.reports.class_page import class_page
from grader.instructor.reports.class_report import Row
from grader.results import Origin, Policy

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]
MARKUP = "<img src=x onerror=document.title=1>"
LOW_CONTRAST = (Path(__file__).parent / "low_contrast.js").read_text()
WITH_EVERY_TONE = """for (const tone of ["follows", "not_started", "passed", "failed"])
    document.body.insertAdjacentHTML("beforeend", `<p class="exercise status ${tone}">A</p>`)"""
RAISING = starting_with(f"wide = '{'w' * 300}'\nraise ValueError")


@pytest.fixture(scope="module")
def report(tmp_path_factory, own_cache):
    folder = tmp_path_factory.mktemp("report")
    no_gamma = solution("layernorm", "u = dy * gamma", "u = dy")
    answers = [RIGHT, NO_MEAN_TERM, RIGHT, no_gamma, NO_MEAN_TERM]
    files = {f"s{n}/layernorm.py": answers[n % 5] for n in range(40)}
    files[f"{MARKUP}/{MARKUP} layernorm.py"] = starting_with(
        f"print({MARKUP!r})\nraise ValueError('</pre>{MARKUP}')"
    )
    files |= {"zz #?/layernorm.ipynb": "{", "s0/adam.py": solution("adam")}
    files |= {"élève/layernorm.py": "from mine import *\n", "élève/mine.py": RAISING}
    files["élève/diary.py"] = "# not imported"
    start, rest = edited(RAISING, "    raise V", "SPLIT    raise V").split("\nSPLIT")
    files["split/layernorm.ipynb"] = notebook(start, rest[: rest.index("\n\n\n")])
    write(folder / "class", files)
    grader("grade", "class", "--out", "out", cwd=folder)
    return folder / "out"


@pytest.fixture
def visit(browser, report):
    """Opens a page, which must load nothing else, run no user's text and fit its window."""
    pages, requested, errors = [], [], []

    def open_page(name="index.html", width=1200, scheme="light"):
        page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
        page.on("request", lambda sent: requested.append(sent.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{report.as_uri()}/{name}")
        pages.append((page, width))
        return page

    yield open_page
    for page, width in pages:
        assert page.evaluate("document.documentElement.scrollWidth") <= width, page.url
        assert page.locator("img").count() == 0 and page.title() != "1"
        page.close()
    assert all(".html" in url for url in requested) and not errors


def column(page, number):
    cells = page.locator(f"tbody tr:not([hidden]) td:nth-child({number})")
    return [text.strip() for text in cells.all_inner_texts()]


def expect_count(page, text):
    page.locator("output", has_text=text).wait_for(timeout=5000)


def test_the_class_page(visit):
    page = visit()
    assert page.inner_text(".counts").startswith("44 students · 88 rows · 1 row to review")
    assert column(page, 1)[0] == "zz #?"
    bars = page.locator(".histogram").last.get_attribute("aria-label")
    assert bars.endswith("With full marks: 16")
    assert page.locator(".rate").nth(2).inner_text() == "layernorm_backward\n16 of 43"
    first = page.locator(".mistakes li").first.inner_text()
    assert first.startswith("no_mean_term 16 students. The path")


def test_a_mistake_filters_and_the_address_keeps_the_view(visit):
    page = visit()
    page.get_by_role("link", name="no_mean_term").click()
    expect_count(page, "16 of 88 rows, for 16 students.")
    page.get_by_label("Search").fill("S3")
    page.get_by_role("button", name="Student").click()
    page.get_by_role("button", name="Student").click()
    expected = ["s39", "s36", "s34", "s31"]
    assert column(page, 1) == expected
    page.get_by_role("link", name="s39").click()
    page.go_back()
    for again in (page, visit(f"index.html#{page.url.partition('#')[2]}")):
        expect_count(again, "4 of 88 rows")
        assert column(again, 1) == expected
        assert again.get_by_label("Search").input_value() == "S3"
        assert again.locator("[name=mistake]").input_value() == "no_mean_term"
    page.get_by_role("link", name="Show all").click()
    expect_count(page, "88 of 88 rows, for 44 students.")
    assert column(page, 1)[0] == "zz #?"
    page.go_back()
    expect_count(page, "4 of 88 rows")


def test_search_the_other_filters_and_sorting(visit):
    page = visit(width=360)
    page.get_by_label("Search").fill("eleve")
    expect_count(page, "2 of 88 rows, for 1 student.")
    page.get_by_label("Search").fill("")
    page.get_by_role("button", name="Score").click()
    page.get_by_role("button", name="Score").click()
    assert column(page, 2)[0] == "10 / 10" and column(page, 2)[-1] == ""
    page.locator("[name=show]").select_option("review")
    assert column(page, 1) == ["zz #?"]
    page.get_by_role("link", name="zz #?").click()
    assert "No mark yet: unreadable" in page.inner_text("body")
    expect_count(visit("index.html#mistake=gone&sort=nonsense&%zz"), "0 of 88 rows")


def test_a_similar_pair_is_a_click_away(visit):
    page = visit("index.html#search=s39&show=similar")
    page.get_by_role("link", name="Similar to the solution").click()
    assert page.locator(":target h2").inner_text() == "s39 and the solution"
    left, right = (side.bounding_box() for side in page.locator(":target .sides > div").all())
    assert left["y"] == right["y"] and left["x"] < right["x"]


def test_no_list_is_cut_off_and_a_team_counts_as_its_members(visit, report):
    def row(number, score):
        policy, mistakes = Policy("graded", score, 10, 10), {f"mistake{number}": ""}
        return Row(f"t{number}", "task", Origin(), policy, "", False, mistakes, {}, {}, "")

    rows, strays = [row(n, 9.99 if n else 10) for n in range(12)], [f"f{n}" for n in range(50)]
    people = {("t0", "task"): ["a@x.test", "b@x.test"]}
    write(report, {"made.html": class_page(rows, people, left_out=strays)})
    page = visit("made.html")
    expect_count(page, "12 of 12 rows, for 13 students.")
    assert page.locator(".histogram").get_attribute("aria-label").endswith("11. With full marks: 1")
    page.get_by_text("4 more mistakes").click()
    page.get_by_text("as no student's: 50").click()
    assert page.locator(".mistakes li:visible").count() == 12 and "f49" in page.inner_text("body")


def test_a_students_page_shows_markup_as_text(visit):
    page = visit(f"index.html#assignment=layernorm&search={MARKUP[:4]}", width=360)
    page.get_by_role("link", name=MARKUP).click()
    page.get_by_text("What it printed").click()
    assert page.locator(".score").inner_text() == "5 / 10"
    assert f"ValueError: </pre>{MARKUP}" in page.locator(".exercise").first.inner_text()
    assert f"print({MARKUP!r})" in page.locator(".listing").inner_text()


@pytest.mark.parametrize(("student", "file"), [("élève", "mine.py"), ("split", "layernorm.ipynb")])
def test_feedback_links_to_the_line(visit, student, file):
    page = visit(f"feedback/{student}/layernorm.html", width=360)
    page.get_by_role("link", name=f"line {line_of(RAISING, 'raise ValueError')}").click()
    line = page.locator(".wrong:target")
    assert line.inner_text().strip() == "raise ValueError" and 0 < line.bounding_box()["y"] < 800
    assert line.locator(".keyword").inner_text() == "raise"
    assert page.locator("h3").last.inner_text() == file and "diary" not in page.content()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_enough_contrast_and_fits_a_phone(visit, scheme):
    names = ["feedback/s1/layernorm.html", "feedback/split/layernorm.html"]
    for name in ("index.html", *names, "similarity/adam.html"):
        page = visit(name, 320, scheme)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        page.evaluate(WITH_EVERY_TONE)
        assert page.evaluate(LOW_CONTRAST) == [], name
    page.add_style_tag(content="h1 { color: #777 }")
    assert len(page.evaluate(LOW_CONTRAST)) == 1
