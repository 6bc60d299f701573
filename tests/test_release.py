"""`release` never overwrites a student's work, and never gives an answer away."""

import pytest
from helpers import (
    RIGHT,
    contents,
    edited,
    grader,
    stub,
    write,
)


def test_releasing_again_adds_and_never_overwrites(tmp_path):
    grader("release", "repo", "--assignment", "layernorm")
    first = contents(tmp_path / "repo")
    grader("release", "repo", "--assignment", "layernorm")
    assert contents(tmp_path / "repo") == first and "adam.py" not in first

    own = {
        "layernorm.py": RIGHT,
        "notebooks/layernorm.ipynb": "{}",
        "README.md": "Mine",
        "adam.py": "# early",
    }
    write(tmp_path / "repo", own)
    for _ in range(2):
        grader("release", "repo", "--assignment", "adam")
        assert {name: (tmp_path / "repo" / name).read_text() for name in own} == own
    assert (tmp_path / "repo/notebooks/adam.ipynb").exists()
    assert "10 of 10" in grader("check", "layernorm", cwd=tmp_path / "repo")


@pytest.mark.parametrize(
    ("path", "old", "new", "what"),
    [
        (
            "handout.md",
            "## Invariants",
            "via_mean = -u.mean(axis=-1, keepdims=True) / s",
            "the solution to layernorm",
        ),
        (
            "spec.py",
            "Draw the graph beside",
            "via_mean=-u.mean(axis=-1,keepdims=True)/s",
            "the solution to layernorm",
        ),
        (
            "handout.md",
            "## Invariants",
            "xhat = centred / np.sqrt(s**2 - eps)",
            "the mistake eps_dropped",
        ),
        ("handout.md", "## Invariants", "the secret that the tests use", "the course secret"),
    ],
)
def test_release_refuses_to_leak(tmp_path, path, old, new, what):
    grader("init", "course")
    file = tmp_path / "course/assignments/layernorm" / path
    file.write_text(edited(file.read_text(), old, new))
    assert what in grader(
        "--course", "course", "release", "repo", "--assignment", "layernorm", status=2
    )
    assert not (tmp_path / "repo").exists()
    assert "instructor's files" in grader("release", "course", status=2)


@pytest.mark.parametrize(
    ("begin", "end", "words"),
    [
        ("### BEGIN SOLUTION", "", "no ### END SOLUTION closes"),
        ("### BEGIN SOLUTOIN", "### END SOLUTION", "no ### BEGIN SOLUTION comes before"),
        ("", "", "needs a function bias_correct, with its answer between"),
        ("pass  ### BEGIN SOLUTION", "### END SOLUTION", "on a line alone"),
        ("## begin solution ##", "#End_Solution ", None),
    ],
)
def test_a_mistyped_marker_never_releases_the_answer(tmp_path, begin, end, words):
    grader("init", "course")
    file = tmp_path / "course/solutions/adam.py"
    source = file.read_text().replace("### END SOLUTION", "@@", 1)
    file.write_text(source.replace("### BEGIN SOLUTION", begin, 1).replace("@@", end))
    command = ("--course", "course", "release", "repo", "--assignment", "adam")
    if words:
        assert words in grader(*command, status=2) and not (tmp_path / "repo").exists()
    else:
        grader(*command)
        assert (tmp_path / "repo/adam.py").read_text() == stub("adam")
