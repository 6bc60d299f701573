"""`release` never overwrites a student's work, and never gives an answer away."""

from pathlib import Path

import pytest
from helpers import (
    RIGHT,
    contents,
    edited,
    grader,
    stub,
    write,
)

from grader.errors import GraderError
from grader.instructor.course.handout import without_answers


@pytest.mark.slow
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
    write(tmp_path / "repo", own | {"grader/of_an_earlier_engine.html": ""})
    for _ in range(2):
        grader("release", "repo", "--assignment", "adam")
        assert {name: (tmp_path / "repo" / name).read_text() for name in own} == own
    assert (tmp_path / "repo/notebooks/adam.ipynb").exists()
    assert not (tmp_path / "repo/grader/of_an_earlier_engine.html").exists()
    assert "10 of 10" in grader("check", "layernorm", cwd=tmp_path / "repo")


@pytest.mark.slow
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


@pytest.mark.slow(but_one_in=5)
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


@pytest.mark.parametrize(
    ("begin", "end"),
    [
        ("### BEGIN SOLUTION", "### END SOLUTION"),
        ("<!-- BEGIN SOLUTION -->", "<!-- END SOLUTION -->"),
        ("  <!--### begin solution ###-->", "<!--end-solution-->  "),
        ("<!-- BEGIN SOLUTION", "END SOLUTION -->"),
        ("> **Begin solution:**", "> _End of solution._"),
        ("=== SOLUTION START ===", "=== SOLUTION END ==="),
        ("[//]: # (BEGIN_SOLUTION)", "[//]: # (END_SOLUTION)"),
        (r"\begin{solution}", r"\end{solution}"),
        ("%% BEGIN HIDDEN ANSWERS", "%% END HIDDEN ANSWERS"),
    ],
)
def test_a_handout_loses_what_lies_between_markers(begin, end):
    region = f"{begin}\nIt is 42.\n\n## Why\n{end}\n"
    assert without_answers(f"One\n{region}Two\n{region}".strip(), Path("h.md")) == "One\nTwo\n"


def test_comments_mark_part_of_a_line_and_prose_marks_nothing():
    text = "It is <!-- BEGIN SOLUTION -->42<!--\nEND SOLUTION\n-->, you see.\n"
    assert without_answers(text, Path("h.md")) == "It is , you see.\n"
    prose = "## Solution\nThe end solution is short. Start answers at `### BEGIN SOLUTION`.\n"
    assert without_answers(prose, Path("h.md")) == prose


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a\n<!-- BEGIN SOLUTION -->\n42", "line 2: no END SOLUTION closes"),
        ("# BEGIN SOLUTION\n1\n# BEGIN SOLUTION\n2\n# END SOLUTION", "line 1: no END SOLUTION"),
        ("### BEGIN SOLUTOIN\n42\n### END SOLUTION", "line 3: no BEGIN SOLUTION comes before"),
        ("x = 1  # begin solution\n42\ny = 2  # end solution", "line 1: put the solution marker"),
        ("**Begin solution** to a\n42\n**End solution** to a", "line 1: put the solution marker"),
    ],
)
def test_a_handout_with_a_doubtful_marker_is_refused(text, words):
    with pytest.raises(GraderError, match=f"h.md, {words}"):
        without_answers(text, Path("h.md"))


@pytest.mark.slow
def test_no_copy_of_a_handout_holds_its_answers(tmp_path):
    grader("init", "course")
    file = tmp_path / "course/assignments/adam/handout.md"
    answer = "<!-- BEGIN SOLUTION -->\nThe weights sum to a walrus.\n<!-- END SOLUTION -->\n"
    file.write_text(f"{file.read_text()}{answer}Last words.\n", "utf-16", newline="\r\n")
    for command in ("release", "nbgrader"):
        grader("--course", "course", command, f"out/{command}", "--assignment", "adam")
    files = contents(tmp_path / "out")
    assert len([path for path, data in files.items() if b"Last words." in data]) == 3
    assert not [path for path, data in files.items() if b"walrus" in data]
