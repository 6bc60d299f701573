"""The commands on Windows and macOS. On Linux, they run with Windows Python under Wine."""

import os
import shutil
import subprocess
import sys
from functools import partial

import pytest
from helpers import NO_MEAN_TERM, RIGHT, ROOT, edited, line_of, marks, notebook, run, write

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("other systems")]
WINDOWS_PYTHON = ROOT / ".wine" / "python.exe"  # scripts/setup-wine makes it


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    if sys.platform != "linux":
        yield partial(run, sys.executable)
        return
    if not (shutil.which("wine") and WINDOWS_PYTHON.exists()):
        assert not os.environ.get("CI"), "CI must have Wine"
        pytest.skip("install Wine, and run scripts/setup-wine")
    prefix = tmp_path_factory.mktemp("wine")
    env = dict(WINEPREFIX=str(prefix), WINEDEBUG="-all", WINEDLLOVERRIDES="mscoree,mshtml=")
    env |= dict(LC_ALL="C.UTF-8", PYTHONPATH=str(ROOT))
    # Wine's services would otherwise start with each command, and hold its pipes open.
    quietly = partial(subprocess.run, env=os.environ | env, stderr=subprocess.DEVNULL)
    quietly(["wineserver", "--persistent=600"])
    quietly(["wine", "winecfg", "-v", "win10"], stdout=subprocess.DEVNULL, check=True)

    def under_wine(*arguments, cwd=None, status=0):
        return run("wine", WINDOWS_PYTHON, *arguments, cwd=cwd, env=env, status=status)

    assert under_wine("-c", "import sys; print(sys.platform)").split() == ["win32"]
    yield under_wine
    quietly(["wineserver", "--kill"])
    shutil.rmtree(prefix, ignore_errors=True)


@pytest.fixture
def grader(python):
    return partial(python, "-m", "grader")


def as_notepad_saves(source):
    return f"# ∂L/∂x\n{source}".replace("\n", "\r\n").encode("utf-8-sig")


def test_start_and_check(grader, tmp_path):
    work = tmp_path / "Mes études"
    assert "grader check" in grader("start", work.name)
    slip = edited(RIGHT, "+ via_mean +", "* via_mean +")
    write(work, {"layernorm.py": as_notepad_saves(f"{slip}\nprint('γ')")})
    printed = grader("check", "layernorm", cwd=work, status=1)
    assert f"layernorm.py, line {line_of(slip, '* via_mean') + 1}" in printed
    write(work, {"layernorm.py": as_notepad_saves(RIGHT)})
    assert "10 of 10" in grader("check", "layernorm", "--hidden", cwd=work)


def test_a_release_is_the_same_as_on_linux_and_checks_by_itself(python, grader, tmp_path):
    grader("release", "theirs", "--assignment", "layernorm")
    run(sys.executable, "-m", "grader", "release", "ours", "--assignment", "layernorm")

    def texts(folder):
        paths = (path for path in folder.rglob("*") if path.is_file())
        # Another NumPy rounds the expected values in its own way.
        kept = (path for path in paths if not {"_released", "__pycache__"} & set(path.parts))
        return {path.relative_to(folder): path.read_bytes() for path in kept}

    assert texts(tmp_path / "theirs") == texts(tmp_path / "ours")
    write(tmp_path / "theirs", {"layernorm.py": NO_MEAN_TERM})
    printed = python("-E", "-m", "grader", "check", cwd=tmp_path / "theirs", status=1)
    assert "8.25 of 10" in printed


def test_the_demo(grader, tmp_path):
    grader("demo")
    found = {
        s: mark for (s, _), mark in marks(tmp_path / "demo-report").items() if mark != "missing"
    }
    assert list(found.values()) == "10 10 8.25 9.5 4.25 7 0 0 0 unreadable".split()  # noqa: SIM905


def test_grade_takes_any_names(grader, tmp_path, out):
    write(tmp_path / "class", {"Étudiant 学/LayerNorm.ipynb": notebook("%time x = 1", RIGHT)})
    grader("grade", "class", "--out", "out", "--trust-submissions", "--jobs", "1")
    assert list(marks(out).values()) == ["10"]


def test_a_pool_may_be_asked_for_more_processes_than_windows_allows(python):
    python("-c", "from grader.instructor.parallel import *; process_pool(64).shutdown()")
