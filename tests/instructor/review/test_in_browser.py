"""The real server, a real browser and a class of 300."""

import csv
import re
import shutil
import subprocess
from urllib.parse import quote, urlsplit

import pytest
from desks import ELSEWHERE, NAME, Replaying, class_files, serving
from helpers import GRADER, RIGHT, ROOT, grader, grades, write
from playwright.sync_api import expect

from grader.instructor.commands.grade import Options, grade_class
from grader.instructor.course.catalog import Course

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("browser")]
expect.set_options(timeout=30_000)
FORMULA = '=HYPERLINK("x") is no way to write it'


@pytest.fixture(scope="module")
def graded(tmp_path_factory, own_cache):
    home = tmp_path_factory.mktemp("desk")
    runner = Replaying(home)
    for n, files in enumerate([class_files(300), {"s003/layernorm.py": RIGHT}]):
        grade_class(Course(ROOT, home), Options(write(home / f"d{n}", files), home / "out"), runner)
    return home


@pytest.fixture
def context(browser):
    context = browser.new_context(viewport={"width": 1200, "height": 800})
    yield context
    context.close()


def opened(context, address):
    page = context.new_page()
    page.goto(address)
    return page


def click(page, name, within=None):
    with page.expect_navigation():
        (within or page).get_by_role("button", name=name, exact=True).click()


def student_on(page):
    return page.locator("h1 a").inner_text()


def type_and_go_on(page, *keys):
    student = student_on(page)
    expect(page.locator("[name=points]")).to_be_focused()
    for key in keys[:-1]:
        page.keyboard.press(key) if key == "Tab" else page.keyboard.type(key)
    with page.expect_navigation():
        page.keyboard.press(keys[-1])
    return student


def rows_of(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_terms_marking_loses_nothing(graded, context, tmp_path, out):
    shutil.copytree(graded / "out", out)
    shutil.copy(graded / "course.toml", tmp_path)
    checked = {id: float(row["raw_score"] or 0) for id, row in grades(out).items()}
    written = {}
    with serving(out) as (link, server):
        one, base = opened(context, link), link.partition("/?")[0]
        held = one.locator(".matter.held")
        held.locator("[name=time]").fill("2020-01-11T09:00")
        click(one, "Set the time", held)
        expect(held).to_have_count(0)
        checked["s003"] = 10
        click(one, "Settle", one.locator(".matter.work", has_text="s004"))

        pairs = one.get_by_role("link", name="Similar pairs").inner_text()
        one.get_by_role("link", name="Compare").first.click()
        expect(one.locator(".sides h3")).to_have_count(2)
        one.get_by_label("Note for staff").fill("Asked in person")
        click(one, "Followed up")
        pair = one.url

        one.get_by_role("link", name="Groups").click()
        one.locator("tr", has_text="no_mean_term").get_by_role("link").click()
        members = [text.strip() for text in one.locator(".members label").all_inner_texts()]
        assert len(members) == 98 and "s003" not in members
        one.get_by_label("s000").uncheck()
        one.get_by_label("Points").fill("4")
        one.get_by_label("Comment").fill("Only the mean's path is missing.")
        click(one, "Save for those ticked")
        expect(one.get_by_role("status")).to_contain_text("97 students")
        checked |= dict.fromkeys(set(members) - {"s000"}, 9)

        # Two tabs of one marker, while a class run goes on.
        deal = f"{base}/next?assignment=layernorm&item=derivation"
        one.goto(deal)
        two = opened(context, deal)
        with subprocess.Popen([*GRADER, "grade", "--out", out], stdout=subprocess.DEVNULL) as run:
            written[type_and_go_on(one, "2.5", "Tab", FORMULA, "Control+Enter")] = 2.5
            for _ in range(4):
                assert student_on(one) != student_on(two)
                written[type_and_go_on(two, "5", "Enter")] = 5
                written[type_and_go_on(one, "a", "Enter")] = 2.5  # the comment, with its points
        assert run.returncode == 0 and len(written) == 9

        # A second marker, on the very same paper.
        two.goto(one.url)
        two.get_by_label("Marking as").fill("ta2")
        click(two, "Change")
        disputed = type_and_go_on(one, "3", "Enter")
        two.get_by_label("Points").fill("4")
        two.keyboard.press("Enter")
        expect(two.get_by_role("alert")).to_contain_text("It now has: ta1: 3")
        type_and_go_on(two, "Enter")
        two.goto(base)
        click(two, "Give 4")
        written[disputed] = 4

        one.keyboard.type("6\n")
        expect(one.get_by_role("alert")).to_contain_text("6 is over the maximum of 5")
        one.get_by_label("Points").fill("1")
        server.kill()
        server.wait()
        one.keyboard.press("Enter")
        expect(one.get_by_role("alert")).to_contain_text("the server does not answer")

    with serving(out, urlsplit(link).port) as (link, _):
        one.keyboard.press("Enter")
        expect(one.get_by_role("alert")).to_contain_text("open that link in another tab")
        two.goto(link)
        expect(two.locator(".matter.work")).to_have_text([re.compile("s007")])
        expect(two.locator(".matter.held, .matter.marks")).to_have_count(0)
        left = two.get_by_role("link", name="Similar pairs").inner_text()
        assert int(left.split()[-1]) == int(pairs.split()[-1]) - 1
        expect(opened(context, pair).locator(".matter.settled")).to_contain_text("Asked in person")
        written[type_and_go_on(one, "Enter")] = 1

        # The rest come from a spreadsheet, but for one.
        rest = [id for id in checked if id not in written and id != "s298"]
        lines = "".join(f"{id};layernorm;derivation;3,5;\r\n" for id in rest)
        write(out, {"reviews/ta3.csv": "student;assignment;item;points;comment\r\n" + lines})
        written |= dict.fromkeys(rest, 3.5)
        two.reload()
        expect(two.locator(".matter.written")).to_contain_text("1 of 300 are not marked")

    expected = {id: checked[id] + written[id] for id in written if id != "s007"}
    expected["s003"] = round(0.9 * expected["s003"], 2)
    tables = {name: (out / name).read_bytes() for name in ("grades.csv", "term.csv", "index.html")}
    printed = grader("grade", "--out", "out")
    assert "Marks that moved" not in printed and "0 run now" in printed
    assert tables == {name: (out / name).read_bytes() for name in tables}
    scores = {id: float(row["score"]) for id, row in grades(out).items() if row["score"]}
    assert scores == pytest.approx(expected) and len(scores) == 298

    pages = (out / "feedback").glob("*/*.html")
    assert not any(re.search("Asked in person|Similar to", p.read_text("utf-8")) for p in pages)

    book = "Student,ID,Section,layernorm (1)\nPoints Possible,,,15\n"
    write(tmp_path, {"book.csv": book + "".join(f",{id},A,\n" for id in checked)})
    assert "s298 (unmarked)" in grader("export", "out", "book.csv")
    cells = {row["ID"]: row["layernorm (1)"] for row in rows_of("book-filled.csv")[1:]}
    assert {id: float(cell) for id, cell in cells.items() if cell} == scores

    commented = [row for row in rows_of(out / "reviews/ta1.csv") if "HYPER" in row["comment"]]
    assert [row["comment"] for row in commented] == [f"'{FORMULA}"] * 5
    page = (out / "feedback" / commented[-1]["student"] / "layernorm.html").read_text()
    assert "<p>=HYPERLINK(" in page


@pytest.fixture(scope="module")
def link(graded):
    with serving(graded / "out") as (link, _):
        yield link


@pytest.mark.parametrize("bypass_csp", [False, True], ids=["with the policy", "without it"])
def test_what_students_hand_in_is_inert(browser, link, bypass_csp):
    context, seen = browser.new_context(bypass_csp=bypass_csp), []
    context.on("request", lambda request: seen.append(request.url))
    page, base = opened(context, link), link.partition("/?")[0]
    page.on("dialog", lambda dialog: seen.append(ELSEWHERE))
    about = f"assignment=layernorm&student={quote(NAME)}"
    for path in ("students", "groups", f"paper?item=derivation&{about}", f"student?{about}"):
        page.goto(f"{base}/{path}", wait_until="networkidle")
        assert page.evaluate("window.ran") is None and NAME in page.locator("main").inner_text()
        assert page.locator("main :is(script, style, iframe, svg, base, meta)").count() == 0
    attributes = page.locator(".prose:not(.pdf) *").evaluate_all(
        "all => all.flatMap(each => each.getAttributeNames())"
    )
    assert set(attributes) <= {"src", "alt", "display"}
    assert page.locator(".prose :is(a, form, button)").count() == 0
    assert page.locator(".prose", has_text="Still text").count() == 5
    widths = page.locator("img[src]").evaluate_all("all => all.map(img => img.naturalWidth)")
    assert widths.count(120) == 3 and widths.count(1600) == 1  # each SVG, and the PDF's page
    expect(page.locator(".pdf", has_text="This PDF is damaged")).to_have_count(1)

    address = page.locator(".file", has_text="figure.svg").get_by_role("link").get_attribute("href")
    with page.expect_download():
        page.evaluate("address => location.assign(address)", address)
    assert all(url.startswith(base) and ELSEWHERE not in url for url in seen)
    context.close()


def test_a_students_page_shows_their_work(context, link):
    page, base = opened(context, link), link.partition("/?")[0]
    page.goto(f"{base}/student?assignment=layernorm&student=s000")
    assert page.locator("math[display=block] mtr").count() == 2
    top, bottom = (part.bounding_box() for part in page.locator("mfrac >> nth=0 >> xpath=*").all())
    assert top["y"] + top["height"] <= bottom["y"]
    assert page.get_by_alt_text("My graph").evaluate("image => image.naturalWidth") == 400
    page.get_by_role("link", name=re.compile("cell 2, line")).click()
    expect(page.locator(".listing .wrong:target")).to_have_count(1)

    page.goto(f"{base}/student?assignment=layernorm&student=s003")
    page.locator(".attempts").get_by_role("link", name="Compare").click()
    expect(page.locator(".diff .added")).to_have_text(["+ dx = direct + via_var"])


def test_every_page_fits_a_phone(context, link):
    page, base = opened(context, link), link.partition("/?")[0]
    page.set_viewport_size({"width": 360, "height": 700})
    pair = page.get_by_role("link", name="Compare").first.get_attribute("href")
    page.goto(f"{base}/groups")
    group = page.locator("tbody a").first.get_attribute("href")
    about = "assignment=layernorm&item=derivation&student=s000"
    lists = ["/", "/groups", "/written", "/students", "/settled", f"/papers?{about}"]
    for path in (*lists, pair, group, f"/paper?{about}", f"/student?{about}"):
        assert page.goto(base + path).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
