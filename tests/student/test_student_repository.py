"""A released repository, cloned into a new environment that has nothing of the instructor's."""

import json
import os
import re
import subprocess
import sys
import time

import nbformat
import pytest
from helpers import (
    NAMES,
    NO_MEAN_TERM,
    POINTS,
    RIGHT,
    functions_in,
    git,
    grader,
    marks,
    new_environment,
    on_path,
    pip_install,
    run,
    solution,
    write,
)
from nbclient import NotebookClient

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("student")]


@pytest.fixture(scope="module")
def installed(released):
    """A clone, set up as its README says. STUDENT_PYTHON picks another interpreter."""
    git(released.parent, "clone", "--quiet", released, "clone")
    bin_folder = new_environment(
        released.parent / "venv", os.environ.get("STUDENT_PYTHON", sys.executable)
    )
    pip_install(bin_folder, "-r", "requirements.txt", "ipykernel", cwd=released.parent / "clone")
    return released.parent / "clone", bin_folder


@pytest.fixture
def clone(installed):
    git(installed[0], "checkout", "--quiet", ".")
    git(installed[0], "clean", "--quiet", "-fd")
    return installed[0]


@pytest.fixture
def student(installed, clone):
    def command(name, *arguments, env=None, **options):
        environment = {**on_path(installed[1]), "GRADER_SECRET": "", **(env or {})}
        return run(name, *arguments, **{"cwd": clone, "env": environment, **options})

    return command


def test_stubs_fail_and_answers_pass(student, clone):
    student("python", "-c", "import torch", status=1)
    printed = student("grader", "check", status=1)
    assert "Next: product_backward, in chain_rule.py" in printed and f"{POINTS} hidden" in printed
    assert "88 failed" in student("pytest", "-q", status=1)
    assert "grade " not in student("grader", "--help")

    write(clone, {"layernorm.py": NO_MEAN_TERM})
    assert "[no_mean_term]" in student("grader", "check", "LayerNorm.py", status=1)
    printed = student("pytest", "-v", "-k", "layernorm_backward", status=1)
    assert "test_layernorm[layernorm_backward-values_dx] FAILED" in printed
    assert "values_dgamma] PASSED" in printed and "path through the mean" in printed
    assert "Traceback" not in printed and "items.py" not in printed.partition("FAILURES")[2]
    case = student("grader", "check", "layernorm", "--explain", "layernorm_backward", status=1)
    write(clone, {"case.py": case})
    assert "a small version" in case and "expected dx" in student("python", "case.py")

    write(clone, {f"{name}.py": solution(name) for name in NAMES})
    assert f"{POINTS} of {POINTS}" in student("grader", "check")
    assert "skipped" not in student("pytest", "-q")
    assert "validation" in student("grader", "train", "--steps", "100")
    assert "batchnorm-three_terms.png" in student("grader", "plot", "batchnorm")


def test_hints_come_one_at_a_time(student, clone):
    write(clone, {"layernorm.py": NO_MEAN_TERM})
    for count in (1, 2, 3, 3):
        printed = student("grader", "hint")
        assert printed.startswith("layernorm_backward") and printed.count("Hint ") == count
    assert student("grader", "hint", "adam", "adam_step").count("Hint ") == 1


def test_watch_checks_again_on_save(installed, clone, tmp_path):
    log = tmp_path / "log"

    def wait_for(text):
        deadline = time.monotonic() + 60
        while text not in log.read_text():
            assert time.monotonic() < deadline, log.read_text()
            time.sleep(0.05)

    with log.open("w") as output:
        process = subprocess.Popen(
            [installed[1] / "grader", "check", "layernorm", "--watch"], cwd=clone, stdout=output
        )
    try:
        wait_for("Watching")
        write(clone, {"layernorm.py": RIGHT})
        wait_for("10 of 10")
    finally:
        process.kill()
        process.wait()


@pytest.fixture
def execute(installed, clone, tmp_path, monkeypatch):
    spec = {
        "argv": [str(installed[1] / "python"), "-m", "ipykernel", "-f", "{connection_file}"],
        "display_name": "Student",
        "language": "python",
    }
    write(tmp_path, {"kernels/student/kernel.json": json.dumps(spec)})
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))

    def run_notebook(name, source=None, before=""):
        book = nbformat.read(clone / "notebooks" / f"{name}.ipynb", 4)
        nbformat.validate(book)
        source = source or ""
        for cell in book.cells:
            if "# YOUR CODE HERE" in cell.source and source:
                cell.source = "\n".join(map(functions_in(source).get, functions_in(cell.source)))
            cell.source = cell.source.replace(f'train("{name}")', f'train("{name}", steps=50)')
        helpers = [
            text
            for n, text in functions_in(source).items()
            if not re.search(rf"(def|class) {n}\b", json.dumps(book))
        ]
        given = next(n for n, cell in enumerate(book.cells) if cell.source.startswith('"""'))
        book.cells.insert(given + 1, nbformat.v4.new_code_cell("\n\n".join(helpers)))
        book.cells.insert(0, nbformat.v4.new_code_cell(before))
        NotebookClient(
            book, kernel_name="student", resources={"metadata": {"path": clone / "notebooks"}}
        ).execute()
        return book, [output for cell in book.cells for output in cell.get("outputs", [])]

    return run_notebook


def shown(outputs, kind):
    return [output.data[kind] for output in outputs if kind in output.get("data", {})]


def test_a_notebook_checks_its_live_functions(execute, student, clone):
    _, outputs = execute("layernorm")
    assert ["not started" in html for html in shown(outputs, "text/html")] == [True] * 4
    book, outputs = execute("layernorm", NO_MEAN_TERM)
    assert "path through the mean" in shown(outputs, "text/html")[0]
    assert len(shown(outputs, "image/png")) == 2
    nbformat.write(book, clone / "notebooks/layernorm.ipynb")
    assert "[no_mean_term]" in student("grader", "check", "layernorm", status=1)


@pytest.mark.parametrize("name", NAMES)
def test_every_notebook_passes_with_answers(execute, kit, name):
    _, outputs = execute(name, solution(name))
    *verdicts, saved = [text for text in shown(outputs, "text/plain") if "Image" not in text]
    assert "not_started" in saved and "last saved" in saved  # this run was never saved
    assert [": passed" in text for text in verdicts] == [True] * len(kit.public(name).exercises)
    assert len(shown(outputs, "image/png")) >= max(1, len(kit.public(name).pictures))
    assert "Not yet" not in json.dumps(outputs)


def test_a_student_repository_is_graded_and_exported_whole(released, tmp_path, out):
    quick = [name for name in NAMES if name != "mlp"]  # its long run has a test of its own
    git(tmp_path, "clone", "--quiet", released, "class/7")
    write(tmp_path / "class/7", {f"{name}.py": solution(name) for name in quick})
    grader("grade", "class", "--out", "out")
    scores = marks(out)
    assert (
        len(scores) == len(NAMES)
        and scores["7", "mlp"] == "0"
        and sum(map(float, scores.values())) == POINTS - 20
    )

    columns = ",".join(f"{name} ({n})" for n, name in enumerate(NAMES))
    write(
        tmp_path,
        {
            "canvas.csv": f"Student,ID,{columns}\nA,7\n",
            "moodle.csv": "Identifier,Grade\nParticipant 7,\n",
        },
    )
    said = grader("export", "out", "canvas.csv")
    assert f"{len(quick)} marks" in said and "mlp: it seems not to be due" in said
    every = [f"--assignment={name}" for name in NAMES]
    assert f"{len(NAMES)} marks" in grader("export", "out", "canvas.csv", *every)
    for name in NAMES:
        grader("export", "out", "moodle.csv", "--assignment", name)
        assert (tmp_path / "moodle-filled.csv").read_text().split()[-1] == f"7,{scores['7', name]}"


def test_the_hidden_suite_through_pytest(tmp_path):
    write(tmp_path, {"s01/layernorm.py": NO_MEAN_TERM, "s01/conftest.py": "open('ran', 'w')"})
    printed = run(
        sys.executable,
        "-m",
        "pytest",
        "-v",
        "--pyargs",
        "grader.testing.hidden",
        env={"GRADER_SUBMISSION": "s01"},
        status=1,
    )
    assert (
        "[layernorm_backward-values_dx] FAILED" in printed
        and "[rmsnorm_backward-large] PASSED" in printed
    )
    assert "path through the mean" in printed and not (tmp_path / "ran").exists()
