"""What `grader site` refuses, and the parts of it that need no browser."""

import shutil

import pytest
import tomli
from helpers import NO_MEAN_TERM, RIGHT, ROOT, notebook, solution, write, zipped

from grader.errors import GraderError
from grader.instructor.course.catalog import Course
from grader.instructor.publishing.engine import template
from grader.instructor.site.build import site_files
from grader.instructor.site.folder import SiteFolder
from grader.instructor.site.lessons import as_html
from grader.instructor.site.vendor import PINS
from grader.student.browser.uploads import uploaded_work

FUNCTIONS = {"layernorm": ["layernorm_backward"], "adam": ["adam_step"]}


def test_formulas_reach_the_page_as_they_were_written(tmp_path):
    text = "Take $a_1 * b_1 < c_*$ and $`d`$, for `$5`.\n\n- So\n\n  ```math\n  x \\\\ y\n  ```"
    page = as_html(text, tmp_path)
    assert '<span class="math inline">a_1 * b_1 &lt; c_*</span>' in page
    assert '<span class="math inline">d</span>' in page and "<code>$5</code>" in page
    assert '<divclass="mathblock">x\\\\y</div></li>' in "".join(page.split())


@pytest.mark.parametrize(
    "image", ["![A](https://example.invalid/a.png)", '<img width=9 src="//example.invalid/a.png">']
)
def test_an_image_on_another_host_is_refused(image, tmp_path):
    with pytest.raises(GraderError, match="example.invalid/a.png is on another host"):
        as_html(image, tmp_path / "handout.md")


@pytest.mark.parametrize("leak", ["solution", "secret"])
@pytest.mark.slow
def test_what_a_release_may_not_give_away_a_site_may_not(leak, tmp_path):
    shutil.copytree(ROOT / "assignments/layernorm", tmp_path / "assignments/layernorm")
    write(tmp_path, {"solutions/layernorm.py": (ROOT / "solutions/layernorm.py").read_text()})
    line = next(line for line in RIGHT.split("\n") if "via_var = " in line)
    with open(tmp_path / "assignments/layernorm/handout.md", "a") as handout:
        handout.write(f"\n{line if leak == 'solution' else 'the secret that the tests use'}\n")
    with pytest.raises(GraderError, match=f"lesson of layernorm would give away the .*{leak}"):
        site_files(Course.open(tmp_path), ["layernorm"], [], "A course", tmp_path / "site")


@pytest.mark.parametrize("file", ["solutions/a.py", ".grader/secret", "grades.csv", "index.html"])
def test_a_folder_with_other_files_is_refused(file, tmp_path):
    with pytest.raises(GraderError, match="holds"):
        SiteFolder(write(tmp_path, {file: ""}))


def test_a_new_build_removes_the_last_ones_files_and_no_others(tmp_path):
    write(tmp_path, {"CNAME": "", ".git/HEAD": ""})
    SiteFolder(tmp_path).write({"index.html": b"1", "release-1/checks/a.zip": b""})
    write(tmp_path, {"syllabus.pdf": ""})
    SiteFolder(tmp_path).write({"index.html": b"2"})
    names = {path.name for path in tmp_path.iterdir()}
    assert names == {"CNAME", ".git", ".site.json", "index.html", "syllabus.pdf"}
    assert (tmp_path / "index.html").read_text() == "2"


def test_nothing_outside_the_folder_is_deleted(tmp_path):
    write(tmp_path, {"site/.site.json": '["../mine.txt"]', "mine.txt": ""})
    with pytest.raises(GraderError, match="leads out of"):
        SiteFolder(tmp_path / "site").write({})
    assert (tmp_path / "mine.txt").exists()


def test_every_package_is_pinned_with_its_licence():
    for package in PINS["npm"]:
        name = package.rpartition("@")[0]
        assert {PINS["modules"][name], f"{name}/LICENSE"} <= PINS["sha256"].keys()


def test_the_workflow_installs_the_projects_own_deno():
    extras = tomli.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    deno = next(line for line in extras["wasm"] if line.startswith("deno"))
    assert deno in template("course/site.yml", kit=".kit").decode()


def test_an_upload_is_read_as_a_submission_is(tmp_path):
    files = {"work/LayerNorm (1).py": RIGHT.replace("\n", "\r\n").encode("utf-16"), "a.txt": ""}
    zipped(tmp_path / "up/my-work.zip", files)
    set_up = "import subprocess\nfrom grader.notebook import check"
    cells = [set_up, solution("adam"), 'check("adam", "adam_step")', "# Stuck?\n# hint()"]
    write(tmp_path / "up", {"Untitled.ipynb": notebook(*cells)})
    work = uploaded_work(FUNCTIONS, tmp_path / "up")
    assert work == {"layernorm.py": RIGHT, "adam.py": solution("adam")}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.py": "x = 1"}, "no file there is an answer"),
        ({"layernorm.ipynb": '{"cells": ['}, "cut off"),
        ({"layernorm.py": RIGHT, "layernorm (2).py": NO_MEAN_TERM}, "different answers"),
    ],
)
def test_an_upload_that_cannot_be_used_says_why(files, cause, tmp_path):
    with pytest.raises(GraderError, match=f"Nothing was changed.*{cause}"):
        uploaded_work(FUNCTIONS, write(tmp_path / "up", files))
