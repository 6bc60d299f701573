"""The kit installed outside the checkout, and an instructor's own course made from it."""

import re
import shutil
import sys
import zipfile

import pytest
import yaml
from helpers import (
    NO_MEAN_TERM,
    RIGHT,
    ROOT,
    commit_all,
    edited,
    git,
    grader,
    grades,
    marks,
    new_environment,
    on_path,
    pip_install,
    run,
    starting_with,
    write,
)

from grader.instructor.course.solution import definition

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("install")]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the working tree as it is now."""
    folder = tmp_path_factory.mktemp("install") / "source"
    for path in git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split(
        "\0"
    ):
        if (ROOT / path).is_file():
            write(folder, {path: (ROOT / path).read_bytes()})
            shutil.copymode(ROOT / path, folder / path)
    commit_all(folder)
    return folder


@pytest.fixture(scope="module")
def wheel(source):
    run(
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--quiet",
        "--no-deps",
        "--wheel-dir",
        source.parent,
        source,
    )
    return next(source.parent.glob("*.whl"))


@pytest.fixture(scope="module")
def bin_folder(wheel):
    pip_install(folder := new_environment(wheel.parent / "venv"), wheel)
    return folder


def reinstall(bin_folder, target):
    pip_install(bin_folder, "--no-deps", "--force-reinstall", target)


def test_the_wheel_has_one_top_level_package(wheel):
    tops = {name.partition("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"grader"}


@pytest.mark.parametrize("origin", ["git", "wheel"])
def test_demo_and_grade_work_without_torch(origin, source, wheel, bin_folder, tmp_path, out):
    reinstall(bin_folder, wheel if origin == "wheel" else f"git+{source.as_uri()}")
    run(bin_folder / "python", "-c", "import torch", status=1)
    assert re.search(r"s04-bessel +batchnorm +9.5/10 +bessel", run(bin_folder / "grader", "demo"))

    (installed,) = bin_folder.parent.glob(
        "lib/*/site-packages/grader/_course/solutions/layernorm.py"
    )
    files = {
        "right/layernorm.py": RIGHT,
        "reader/layernorm.py": starting_with(f"print(open({str(installed)!r}).read())"),
        "importer/layernorm.py": starting_with(
            "import importlib\nimportlib.import_module('grader._course.solutions.layernorm')"
        ),
        "tensors/layernorm.py": 'ARRAYS = "torch"\n' + RIGHT,
    }
    write(tmp_path / "class", files)
    run(bin_folder / "grader", "grade", "class", "--out", "out")
    assert marks(out) == dict(right="10", reader="5", importer="5", tensors="grader_error")
    assert "pip install torch" in grades(out)["tensors"]["review"]


def test_the_authoring_guide(bin_folder, tmp_path):
    def command(*arguments, **options):
        return run(bin_folder / "grader", *arguments, cwd=tmp_path / "my-course", **options)

    run(bin_folder / "grader", "init", "my-course")
    command("new", "swiglu")
    assert "swiglu is verified" in command("verify", "swiglu")

    guide = (ROOT / "docs/authoring.md").read_text()
    files = dict(re.findall(r"`(\S+\.py)`:\n\n```python\n(.*?)```", guide, re.DOTALL)[:2])
    assert sum(text.count("\n") for text in files.values()) < 60
    write(tmp_path / "my-course", files)
    assert "swiglu is verified" in command("verify", "swiglu")

    command("release", "../students", "--assignment", "swiglu")
    assert "not started" in run(
        bin_folder / "python",
        "-m",
        "grader",
        "check",
        "swiglu",
        cwd=tmp_path / "students",
        status=1,
    )
    right = files["solutions/swiglu.py"]
    write(
        tmp_path / "class",
        {"a/swiglu.py": right, "b/swiglu.py": edited(right, "return dx, ", "return -dx, ")},
    )
    command("grade", "../class", "--out", "../out")
    assert marks(tmp_path / "out") == {"a": "6", "b": "5"}
    assert grades(tmp_path / "out")["b"]["diagnoses"] == "sign_flipped"


def test_the_instructors_workflow(bin_folder, wheel, tmp_path):
    grader("init", "course")
    commit_all(write(tmp_path / "s1", {"layernorm.py": NO_MEAN_TERM}))
    commit_all(
        write(tmp_path / "course", {"roster.csv": f"student,repository\ns1,{tmp_path / 's1'}\n"})
    )
    git(tmp_path, "clone", "--quiet", "--bare", "course", "remote.git")
    workflow = yaml.safe_load((tmp_path / "course/.github/workflows/grade.yml").read_text())
    assert set(workflow[True]) == {"schedule", "workflow_dispatch"}  # YAML reads `on` as true
    install, *steps = [step["run"] for step in workflow["jobs"]["grade"]["steps"] if "run" in step]
    assert install.strip().endswith("-r requirements.txt")

    # All that requirements.txt lists but PyTorch, which is big and which these answers do not use.
    reinstall(
        bin_folder,
        tmp_path / "course" / (tmp_path / "course/requirements.txt").read_text().split()[0],
    )
    for expected in ("1 run now", "0 run now"):
        shutil.rmtree(tmp_path / "checkout", ignore_errors=True)
        git(tmp_path, "clone", "--quiet", "remote.git", "checkout")
        assert expected in "".join(
            run("bash", "-e", "-c", step, cwd="checkout", env=on_path(bin_folder)) for step in steps
        )
    assert "s1,layernorm,graded,8.25" in git(
        tmp_path / "remote.git", "show", "main:grades/grades.csv"
    )
    reinstall(bin_folder, wheel)


def test_the_readmes_command_leads_to_a_first_pass(source, tmp_path):
    """The learner types only what the README and then each command says to."""
    clone = tmp_path / "a clone"
    git(tmp_path, "clone", "--quiet", source, clone)
    command = re.search(r"```sh\n(.*)", (clone / "README.md").read_text())[1]
    printed = run("sh", "-c", command, cwd=clone)
    function, file = re.search(r"(\w+) in (\w+\.py)", printed).groups()
    typed = " && ".join(re.findall(r"^    (.*)", printed, re.M))
    assert f"Next: {function}, in {file}" in run("sh", "-c", typed, cwd=clone, status=1)

    path = clone / "my-work" / file
    answer = definition((clone / "solutions" / file).read_text(), function)
    path.write_text(edited(path.read_text(), definition(path.read_text(), function), answer))
    printed = run("sh", "-c", f"{typed} {file}", cwd=clone, status=1)
    assert re.search(rf"passed +{function}", printed) and "Next: " in printed
    assert git(clone, "status", "--short") == ""
