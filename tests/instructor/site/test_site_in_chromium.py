"""The site as a learner meets it: under a sub-path, from a server that sets no special header."""

import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from drills.answers import LEVEL_1, LEVEL_2
from helpers import RIGHT, ROOT, contents, edited, grader, line_of, marks, solution, starting_with
from playwright.sync_api import expect

from grader.instructor.site.vendor import unzipped

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("site")]
PATIENCE = 120_000  # milliseconds; no test here is timed
SETTINGS = """
[assignments.layernorm.limits]
seconds = 2
[assignments.mlp]
[assignments.drill]
level = 2
"""
RIGHT_LINE, SLIP = "dx = direct + via_mean + via_var", "dx = direct - via_mean + via_var"


class Silent(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site(tmp_path_factory, own_cache):
    top = tmp_path_factory.mktemp("site")
    course, folder = top / "course", top / "www" / "teaching" / "backprop"
    for part in ("assignments", "solutions"):
        shutil.copytree(ROOT / part, course / part)
    (course / "course.toml").write_text(SETTINGS)
    build = partial(grader, "site", folder, "--walkthrough", "layernorm", cwd=course)
    build()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Silent, directory=top / "www")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/teaching/backprop/"
        yield SimpleNamespace(course=course, folder=folder, build=build, url=url)
        server.shutdown()


class Learner:
    """Has a keyboard and no mouse, a tablet's screen, and dark mode."""

    def __init__(self, browser, url):
        screen = dict(viewport=dict(width=768, height=1024), color_scheme="dark")
        self.context = browser.new_context(**screen)
        self.context.set_default_timeout(PATIENCE)
        self.page, self.addresses, self.problems = self.context.new_page(), [], []
        self.context.on("request", lambda request: self.addresses.append(request.url))
        self.context.on(
            "response", lambda reply: reply.status < 400 or self.problems.append(reply.url)
        )
        self.page.on("pageerror", self.problems.append)
        self.page.on(
            "console", lambda said: said.type != "error" or self.problems.append(said.text)
        )
        self.keys = self.page.keyboard
        self.page.goto(url)

    def tab_to(self, selector):
        target = self.page.locator(selector).first
        for _ in range(80):
            if target.evaluate("node => node === document.activeElement"):
                return
            self.keys.press("Escape")  # which lets Tab out of the editor
            self.keys.press("Tab")
        raise AssertionError(f"Tab never reaches {selector}")

    def choose(self, selector):
        self.tab_to(selector)
        self.keys.press("Enter")

    def write(self, code):
        self.tab_to(".cm-content")
        self.keys.press("Control+a")
        self.keys.insert_text(code)

    def sees(self, selector, text):
        expect(self.page.locator(selector)).to_contain_text(text, timeout=PATIENCE)

    def checks(self, code, status):
        self.write(code)
        self.keys.press("Control+Enter")
        self.sees("#status", status)

    def downloads(self, path):
        with self.page.expect_download() as download:
            self.choose("#download")
        download.value.save_as(path)
        return path

    def uploads(self, path):
        with self.page.expect_file_chooser() as chooser:
            self.choose("#upload")
        chooser.value.set_files(path)

    def opens(self, text):
        with self.page.expect_navigation():
            self.choose(f"a:has-text('{text}')")


@pytest.fixture
def learner(browser, site):
    learner = Learner(browser, site.url)
    yield learner
    learner.context.close()
    assert learner.problems == []
    own = (site.url, "blob:", "data:")
    assert [address for address in learner.addresses if not address.startswith(own)] == []


def test_a_learners_whole_journey(learner, site, tmp_path):
    page, keys = learner.page, learner.keys
    learner.opens("Start the first lesson")
    learner.sees("h1", "LayerNorm")
    assert page.locator(".katex").count() > 20 and not page.locator(".katex-error").count()
    assert (
        page.locator("#lesson img").evaluate_all("all => all.map(i => i.naturalWidth > 0)")
        == [True] * 2
    )
    assert (
        max(
            map(
                int,
                re.findall(
                    r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor")
                ),
            )
        )
        < 50
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 768

    # A slip: its line, a hint, a small case, and the mending of one character.
    learner.choose("#skip")
    learner.checks(edited(RIGHT, RIGHT_LINE, SLIP), "Not yet right: layernorm_backward")
    learner.sees(".cm-line:has(.cm-lintRange-error)", SLIP)
    learner.sees(".card", "the path through the mean has the wrong sign")
    learner.choose("#hint")
    learner.sees(".hints", "Hint 1 of")
    assert not page.locator("#walkthrough").count()
    learner.choose("#step")
    learner.sees("#step_through-reply", "expected dx")
    learner.choose(f"text=Go to line {line_of(RIGHT, RIGHT_LINE)}")
    for key in [*["ArrowRight"] * len("direct "), "Delete", "+", "Control+Enter"]:
        keys.press(key)
    learner.sees("#status", "3 of 3 exercises pass")
    learner.choose("#walkthrough")
    assert page.locator("#walkthrough-text .katex").count()

    # An exercise that the file lacks gets its stub back.
    learner.checks(RIGHT.partition("def rmsnorm_backward")[0], "2 of 3")
    learner.choose("#chip-rmsnorm_backward")
    learner.choose("#write")
    keys.type("return 0")
    keys.press("Control+Enter")
    learner.sees("#status", "Not yet right: rmsnorm_backward")

    # An endless loop: the page still takes typing, and the checker names the line.
    learner.checks(starting_with("while x.size: x = x + 1"), "Checking")
    keys.type("# still here")
    learner.sees(".cm-content", "# still here")
    learner.sees("#status", "Too slow: layernorm_backward. 2 of 3")
    learner.sees(".excerpt", "while x.size")

    # Neither a spoilt NumPy nor what an answer prints outlasts its check.
    spoiling = "np.sqrt = np.abs = None\nprint('<img src=x>')\nnp.sqrt(x)"
    learner.checks(starting_with(spoiling), "0 of 3 exercises pass")
    learner.choose("#chip-layernorm_backward")
    learner.sees(".card", "<img src=x>")
    learner.checks(RIGHT, "3 of 3 exercises pass")

    # The work outlasts a reload, and a release that corrects its given code.
    keys.type("# the last thing typed")
    path = site.course / "solutions" / "layernorm.py"
    path.write_text(edited(path.read_text(), "gamma * xhat + beta", "beta + gamma * xhat"))
    site.build()
    assert len(list(site.folder.glob("release-*"))) == 1
    page.reload()
    learner.choose("#skip")
    keys.press("Control+Enter")
    learner.sees("#checks", "The course has corrected the given code of layernorm_forward")
    assert learner.downloads(tmp_path / "one.py").read_text() == RIGHT + "# the last thing typed"

    learner.opens("Backpropagation by hand")
    learner.sees("#standing", "3 of 7 exercises passed")
    download = learner.downloads(tmp_path / "class" / "s01.zip")
    options = ("--out", "out", "--assignment", "layernorm", "--course", site.course)
    grader("grade", download.parent, *options)
    assert marks(tmp_path / "out") == {"s01": "10"}

    # In another browser, the download brings back the work and the progress.
    page.evaluate("localStorage.clear()")
    page.reload()
    learner.sees("#standing", "0 of 7")
    learner.uploads(download)
    learner.sees("#status", "Uploaded layernorm.py")
    learner.sees("#standing", "3 of 7")
    (other := tmp_path / "layernorm.py").write_text(edited(RIGHT, RIGHT_LINE, SLIP))
    learner.uploads(other)
    learner.choose("dialog[open] #question-no")
    learner.sees("#status", "Nothing was changed")


def test_a_loop_that_no_signal_ends_still_gets_the_checkers_verdict(learner):
    learner.opens("LayerNorm")
    learner.choose("#skip")
    endless = starting_with("import itertools\nsum(itertools.count())")
    learner.checks(endless, "Checking")
    learner.choose("#stop")
    learner.sees("#status", "Stopped")
    learner.write(f"{RIGHT}print(np.prod([70_000, 70_000]))\n1 / 0")
    learner.choose("#run")
    learner.sees("#output", "4900000000")  # past 32 bits
    learner.sees(
        "#output", f"ZeroDivisionError: division by zero Go to line {RIGHT.count(chr(10)) + 2}"
    )
    learner.checks(endless, "Too slow: layernorm_backward. 2 of 3")


def test_the_capstones_curve_grows_as_it_trains(learner):
    learner.opens("trains a model")
    learner.choose("#skip")
    learner.write(solution("mlp"))
    learner.choose("[data-tab=training]")
    learner.page.evaluate("""() => {
        document.getElementById("steps").add(new Option("", 500, true, true));
        const curve = document.getElementById("curve");
        window.drawings = 0;
        new MutationObserver(() => window.drawings++).observe(curve, { childList: true });
    }""")
    learner.choose("#train")
    learner.sees("#status", "Your model is trained")
    assert learner.page.evaluate("drawings") > 10
    assert (
        2
        < float(re.search(r"([\d.]+) in validation", learner.page.inner_text("#trained"))[1])
        < 2.8
    )
    assert learner.page.locator(".samples li").count() == 12


def test_drills_for_practice_leave_the_marked_one_alone(learner, tmp_path):
    learner.opens("A drill")
    learner.choose("#skip")
    learner.sees("#status", "A new drill on broadcasting")
    learner.checks(LEVEL_2, "It passes")
    learner.sees("#forward", "pooled = act.mean(axis=0)")

    learner.opens("Backpropagation by hand")
    learner.opens("Differentiate a random")
    learner.choose("#skip")
    learner.sees("#status", "A new drill on chains of scalars")
    learner.checks(edited(LEVEL_1, "dp = dt + dq", "dp = dq"), "Not yet right")
    learner.sees(".card", "The first wrong step is p")
    learner.choose("#hint")
    learner.sees(".hints", "p is read in")
    learner.checks(LEVEL_1, "It passes")
    learner.choose("#next-drill")
    learner.sees("#status", "It practises values that are read more than once")

    learner.opens("Backpropagation by hand")
    learner.sees("#standing", "1 of 7")
    learner.sees("#drills", "1 passed")
    files = unzipped(learner.downloads(tmp_path / "work.zip").read_bytes())
    assert files["drill.py"].decode() == LEVEL_2
    assert b"LEVEL = 1" in files["practice.py"] and b'SEED = "a"' not in files["practice.py"]


def test_the_site_holds_no_answer_and_nothing_of_the_instructors(site):
    files = contents(site.folder)
    for name in [name for name in files if name.endswith(".zip") and name.startswith("release")]:
        files |= unzipped(files[name])
    assert "grader/grading/grade.py" in files and "grader/_released/mlp.suite" in files
    assert not [name for name in files if "instructor" in name or "batchnorm" in name]
    assert not [name for name, data in files.items() if RIGHT_LINE.encode() in data]
    assert b'"walkthrough": "' not in files["lessons/mlp.html"]
    for words in (b"Mozilla Public License", b"PYTHON SOFTWARE FOUNDATION", b"NumPy Developers"):
        assert words in files["licences.html"]
