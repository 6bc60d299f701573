import contextlib
import copy
import os
import shutil
from collections import defaultdict
from functools import cache
from itertools import count

import pytest
from helpers import ROOT, commit_all, grader, write

os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["GRADER_SECRET"] = "the secret that the tests use"
os.environ["COLUMNS"] = "200"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command would compile the grader anew
for variable in ("GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY"):  # tests set these themselves
    os.environ.pop(variable, None)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="run the slow tests too")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--all"):
        return
    quick, slow, repeats = [], [], defaultdict(count)
    for item in items:
        marker = item.get_closest_marker("slow")
        one_in = marker.kwargs.get("but_one_in") if marker else 1
        is_quick = one_in and next(repeats[item.path, item.originalname]) % one_in == 0
        (quick if is_quick else slow).append(item)
    config.hook.pytest_deselected(items=slow)
    items[:] = quick


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """One cache of suites for all test processes, apart from the user's."""
    base = tmp_path_factory.getbasetemp()
    os.environ.setdefault("PIP_CACHE_DIR", os.path.expanduser("~/.cache/pip"))
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    os.environ["XDG_CACHE_HOME"] = str(shared / "cache")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Kit:
    """Grades in this process, as `grade` does or as `check` does, with a short time limit."""

    def __init__(self, home):
        from grader.instructor.building.shelf import CourseShelf
        from grader.instructor.course.catalog import Course
        from grader.instructor.sandbox.isolation import isolated_launcher
        from grader.limits import Limits
        from grader.worker.portable import PortableLauncher

        self.course = Course(ROOT, home)
        shelf, limits = CourseShelf(self.course), Limits(seconds=1.0)
        self.public, self.hidden = cache(shelf.public), cache(shelf.hidden)
        self.hidden_but_long = cache(self._hidden_but_long)
        self.sandbox, self.portable = isolated_launcher(limits), PortableLauncher(limits)

    def _hidden_but_long(self, name):
        """For tests that need no long training run, whose reference takes up to half a minute."""
        from grader.instructor.building.blueprint import Blueprint
        from grader.instructor.building.build import build_suite

        if not self.public(name).training:
            return self.hidden(name)
        return build_suite(Blueprint(self.course, name), self.course.secret(), without=["long"])

    def run(self, files, name, suites, launcher):
        from grader.grading.grade import grade
        from grader.submission.candidates import SubmittedFile

        files = files if isinstance(files, dict) else {f"{name}.py": files}
        submitted = [
            SubmittedFile(path, data.encode() if isinstance(data, str) else data)
            for path, data in files.items()
        ]
        return grade(suites, submitted, self.course.all_names, launcher).judgement

    def grade(self, files, name="layernorm"):
        return self.run(files, name, [self.public(name), self.hidden(name)], self.sandbox)

    def check(self, files, name="layernorm"):
        return self.run(files, name, [self.public(name)], self.portable)

    def close(self):
        self.sandbox.close()


@pytest.fixture(scope="session")
def kit(own_cache, tmp_path_factory):
    with contextlib.closing(Kit(tmp_path_factory.mktemp("home"))) as kit:
        yield kit


@pytest.fixture(scope="session")
def wasm(kit):
    """Like `kit`, but it grades in WebAssembly, and without the long training runs."""
    from grader.instructor.sandbox.isolation import isolated_launcher

    other = copy.copy(kit)
    other.sandbox = isolated_launcher(kit.sandbox.limits, sandbox="wasm")
    other.hidden = kit.hidden_but_long
    return other


@pytest.fixture(params=["grade", "check"])
def mark(request, kit):
    """Both commands must give the same verdict."""
    return getattr(kit, request.param)


@pytest.fixture(scope="session")
def released(tmp_path_factory, own_cache):
    folder = tmp_path_factory.mktemp("released") / "course"
    grader("release", folder, cwd=folder.parent)
    commit_all(folder)
    return folder


@pytest.fixture
def grade_class(tmp_path):
    """Write files into class/, run `grader grade` into out/, and return what it printed."""

    def grade(files=None, *arguments, source="class", **options):
        write(tmp_path / "class", files or {})
        return grader("grade", source, "--out", "out", *arguments, **options)

    return grade


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = (
        shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    )
    if not path:
        assert not os.environ.get("CI"), "CI must have Chromium"
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)
