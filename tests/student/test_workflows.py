"""The CI files that grade a student's push."""

import json
import os
import shutil
import sys

import pytest
import yaml
from helpers import (
    POINTS,
    RIGHT,
    ROOT,
    commit_all,
    git,
    grader,
    line_of,
    on_path,
    run,
    starting_with,
    write,
)
from junitparser import JUnitXml

pytestmark = pytest.mark.slow


def steps_of(folder):
    workflow = yaml.safe_load((folder / ".github/workflows/checks.yml").read_text())
    return [step["run"] for step in workflow["jobs"]["check"]["steps"] if "run" in step]


def test_the_workflows_own_steps_on_each_push(released, tmp_path):
    git(tmp_path, "clone", "--quiet", "--bare", released, "remote.git")
    git(tmp_path, "clone", "--quiet", "remote.git", "work")
    run(sys.executable, "-m", "venv", "runner")
    summary, checkout = tmp_path / "summary.md", tmp_path / "checkout"
    env = {
        **on_path(tmp_path / "runner/bin"),
        "GITHUB_ACTIONS": "true",
        "GITHUB_STEP_SUMMARY": str(summary),
    }

    def push(files, status):
        commit_all(write(tmp_path / "work", files))
        git(tmp_path / "work", "push", "--quiet")
        shutil.rmtree(checkout, ignore_errors=True)
        git(tmp_path, "clone", "--quiet", "remote.git", checkout)
        summary.write_text("")
        return run(
            "bash", "-e", "-c", "\n".join(steps_of(checkout)), cwd=checkout, env=env, status=status
        )

    assert "::error" not in push({"layernorm.py": RIGHT}, status=0)
    assert "| Assignment | Exercise | Result | Points |" in summary.read_text()
    assert "| layernorm | `layernorm_backward` | passed | 5 / 5 |" in summary.read_text()
    assert "| adam | | not started | 0 / 10 |" in summary.read_text()

    hostile = starting_with(
        "import os\nprint('::error::forged', 'GITHUB_STEP_SUMMARY' in os.environ)\n"
        "raise ValueError('\\n::add-mask::x\\r::error::y ##[error]z\\n```\\n<img> \\x1b[31m')"
    )
    lines = push({"layernorm.py": hostile}, status=1).splitlines()
    end = lines.index(f"::{lines[0].removeprefix('::stop-commands::')}::")
    assert "::error::forged False" in "\n".join(lines[:end])
    (annotation,) = filter(None, lines[end + 1 :])
    assert annotation.startswith(
        f"::error file=layernorm.py,title=layernorm_backward,line={line_of(hostile, 'raise Val')}::"
    )
    assert "##[" not in annotation and "````text" in summary.read_text()

    gitlab = yaml.safe_load((checkout / ".gitlab-ci.yml").read_text())["check"]
    env |= {"GITHUB_ACTIONS": "", "GITHUB_STEP_SUMMARY": ""}
    run("bash", "-e", "-c", "\n".join(gitlab["script"]), cwd=checkout, env=env, status=1)
    report = JUnitXml.fromfile(str(checkout / gitlab["artifacts"]["reports"]["junit"]))
    cases = {(case.classname, case.name): case for suite in report for case in suite}
    assert len(cases) == 88 and cases["adam", "adam_step"].is_skipped
    assert cases["layernorm", "rmsnorm_backward"].is_passed
    assert "ValueError" in cases["layernorm", "layernorm_backward"].result[0].text

    env |= dict(
        CLASSROOM="ml1",
        ASSIGNMENT="hw",
        OWNER="s01",
        SUBMISSION_TAG="submit/x",
        COMMIT_URL="https://example.test/c",
        RELEASE_URL="https://example.test/r",
    )
    run("python", ".ci/classroom50/autograder.py", cwd=checkout, env=env)
    result = json.loads((checkout / "result.json").read_text())
    keys = (
        "schema classroom assignment assignment_type owner submission commit release review "
        "datetime score max-score tests"
    )
    assert set(result) == set(keys.split()) and all(result.values())
    assert (result["score"], result["max-score"]) == (500, 100 * POINTS)
    assert {type(test["score"]) for test in result["tests"]} == {int}


def test_the_workflows_pass_actionlint(released, tmp_path):
    if not shutil.which("actionlint"):
        assert not os.environ.get("CI"), "CI must have actionlint"
        pytest.skip("actionlint is not on the PATH")
    grader("init", "course")
    workflows = [
        w
        for folder in (released, tmp_path / "course", ROOT)
        for w in folder.glob(".github/workflows/*")
    ]
    assert len(workflows) == 4
    assert run("actionlint", *workflows) == ""
