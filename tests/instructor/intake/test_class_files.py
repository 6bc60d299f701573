"""Files and classes as they really arrive, through `grader grade`."""

import io
import json
import os
import signal
import subprocess
import sys
import time
import zipfile

import psutil
import pytest
from helpers import (
    GRADER,
    NO_MEAN_TERM,
    RIGHT,
    contents,
    derived,
    edited,
    grader,
    grades,
    marks,
    notebook,
    pieces,
    run,
    solution,
    starting_with,
    stub,
    write,
    zipped,
)

from grader import limits

WORKED_NOTEBOOK, BLANK_NOTEBOOK = notebook(*pieces(RIGHT)), notebook(*pieces(stub("layernorm")))


def zip_bytes(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


@pytest.mark.slow
def test_the_sole_candidate_is_graded_and_named(grade_class, out):
    inner = zip_bytes({"hw/layernorm.py": RIGHT, "__MACOSX/hw/._layernorm.py": "junk"})
    expected = {
        "a": "LayerNorm (1).ipynb",
        "b": "layernorm-2.py",
        "c": "layernorm.py.txt",
        "d": "week 2/final/Layer_Norm.PY",
        "e": "outer.zip/inner.zip/hw/layernorm.py",
        "f": "Untitled3.ipynb",
        "g": "adam_layernorm.py",
        "h": "Copy of layernorm.ipynb",
    }
    files = {
        f"{s}/{name}": WORKED_NOTEBOOK if "ipynb" in name else RIGHT
        for s, name in expected.items()
        if s != "e"
    }
    files["e/outer.zip"] = zip_bytes({"inner.zip": inner})
    for junk in (".ipynb_checkpoints", "__MACOSX", "env/lib", ".venv"):
        files[f"a/{junk}/layernorm.py"] = NO_MEAN_TERM
    printed = grade_class({**files, "a/env/pyvenv.cfg": "", "b/test_layernorm.py": NO_MEAN_TERM})
    assert "a folder for each student: 8 students" in printed
    assert {s: (row["file"], row["score"]) for s, row in grades(out).items()} == {
        s: (f, "10") for s, f in expected.items()
    }


@pytest.mark.slow
def test_choosing_between_candidates(grade_class, out):
    grade_class(
        {
            "script/layernorm.py": RIGHT,
            "script/layernorm.ipynb": BLANK_NOTEBOOK,
            "book/layernorm.py": stub("layernorm"),
            "book/layernorm.ipynb": WORKED_NOTEBOOK,
            "same/layernorm.py": RIGHT + "\n# a comment\n",
            "same/layernorm.ipynb": WORKED_NOTEBOOK,
            "further/layernorm.py": "\n\n".join(pieces(RIGHT)[:4]),
            "further/layernorm (1).py": RIGHT,
            "two/layernorm.py": NO_MEAN_TERM,
            "two/layernorm.ipynb": WORKED_NOTEBOOK,
            "cut/layernorm.py": stub("layernorm"),
            "cut/layernorm.ipynb": WORKED_NOTEBOOK[:500],
            "blank/layernorm.py": stub("layernorm"),
            "nothing/essay.docx": "words",
        }
    )
    expected = dict(
        script="10",
        book="10",
        same="10",
        further="10",
        two="10",
        cut="unreadable",
        blank="0",
        nothing="missing",
    )
    assert marks(out) == expected
    assert "different answers" in grades(out)["two"]["review"]
    assert "essay.docx" in grades(out)["nothing"]["review"]
    assert json.loads((out / "results/nothing/layernorm.json").read_text())["score"] is None


@pytest.mark.slow
def test_the_result_has_the_documented_form(grade_class, out):
    grade_class(
        {"s01/batchnorm.py": solution("batchnorm", "/ (n - 1)\n    return", "/ n\n    return")}
    )
    result = json.loads((out / "results/s01/batchnorm.json").read_text())
    assert (
        result.items()
        >= dict(
            format=1,
            student="s01",
            assignment="batchnorm",
            status="graded",
            score=9.5,
            max_score=10,
        ).items()
    )
    assert (
        result["exercises"][1].items()
        >= dict(
            name="batchnorm_backward", status="failed", score=5, max_score=5, diagnosis="bessel"
        ).items()
    )
    for exercise in result["exercises"]:
        assert sum(check["score"] for check in exercise["checks"]) == pytest.approx(
            exercise["score"], abs=0.01
        )
    assert (out / "grades.csv").read_text().startswith("student,assignment,status,score,max_score")
    assert "divides by n" in (out / "feedback/s01/batchnorm.html").read_text()


@pytest.mark.slow
def test_refusals_concern_one_student(grade_class, tmp_path, out):
    folder = write(
        tmp_path / "class",
        {"good/layernorm.py": RIGHT, "big/layernorm.py": "", "link/x": "", "pipe/x": ""},
    )
    (folder / "link/layernorm.py").symlink_to(folder / "good/layernorm.py")
    (folder / "linked-folder").symlink_to(folder / "good")
    os.mkfifo(folder / "pipe/layernorm.py")
    os.truncate(folder / "big/layernorm.py", limits.FILE_BYTES + 1)
    zipped(folder / "slip/a.zip", {"../../layernorm.py": RIGHT})
    zipped(folder / "bomb/a.zip", {"layernorm.py": bytes(limits.FILE_BYTES + 1)})
    zipped(folder / "many/a.zip", {f"{n}.txt": "" for n in range(limits.SUBMISSION_FILES + 1)})
    nested = {"layernorm.py": RIGHT}
    for _ in range(limits.ARCHIVE_DEPTH):
        nested = {"a.zip": zip_bytes(nested)}
    zipped(folder / "nested/a.zip", nested)
    write(folder, {"deep/" + "d/" * (limits.FOLDER_DEPTH + 1) + "layernorm.py": RIGHT})
    link = zipfile.ZipInfo("layernorm.py")
    link.external_attr = 0o120777 << 16
    zipped(folder / "zipped-link/a.zip", {link: "../good/layernorm.py"})
    grade_class()
    rows = grades(out)
    assert rows.pop("good")["score"] == "10"
    causes = {
        "big": "128 MB",
        "bomb": "128 MB",
        "link": "link",
        "linked-folder": "link",
        "zipped-link": "link",
        "pipe": "ordinary file",
        "slip": "outside",
        "many": "20,000",
        "nested": "nested",
        "deep": "nested",
    }
    assert rows.keys() == causes.keys()
    for student, cause in causes.items():
        assert rows[student]["status"] == "unreadable" and cause in rows[student]["review"]


def test_ids_stay_as_they_are_and_stay_text(grade_class, out):
    ids = ["0042", "Last, First", "<b>x&y", "=1+1", "a\n::error::b", "é 均"]
    printed = grade_class(
        {f"{id}/layernorm.py": "%PDF" for id in ids}, env={"GITHUB_ACTIONS": "true"}
    )
    stored = [json.loads(path.read_text())["student"] for path in out.glob("results/*/*.json")]
    assert sorted(stored) == sorted(ids)
    assert set(grades(out)) == {*ids, "'=1+1"} - {"=1+1"}
    assert "<b>x" not in (out / "index.html").read_text()
    first, *middle, last = printed.splitlines()
    assert last == f"::{first.removeprefix('::stop-commands::')}::"
    assert not any(line.strip().startswith("::") for line in middle)


@pytest.mark.slow
def test_only_what_changed_is_run_again(grade_class, tmp_path, out):
    grader("init", "course")
    course = ["--course", "course"]
    helper = "from tools import unit\n" + starting_with("dy = dy * unit")
    files = {"a/layernorm.py": helper, "a/tools.py": "unit = 1", "b/layernorm.py": NO_MEAN_TERM}
    files |= {f"{s}/softmax_ce.py": solution("softmax_ce") for s in "ab"}
    assert "4 run now" in grade_class(files, *course)
    times = {path: path.stat().st_mtime_ns for path in out.glob("*/*/*")}
    assert "0 run now" in grade_class({}, *course)
    assert times == {path: path.stat().st_mtime_ns for path in out.glob("*/*/*")}
    # A file that no answer needs is only kept, for review.
    assert "0 run now" in grade_class({"a/notes.py": "x = 1"}, *course)
    changed = {path for path in out.glob("*/*/*") if times.get(path) != path.stat().st_mtime_ns}
    assert {path.relative_to(out).parts[0] for path in changed} == {"record"}

    printed = grade_class({"b/layernorm.py": RIGHT, "a/tools.py": "unit = 2"}, *course)
    assert "2 run now" in printed and "moved:\n  b layernorm: 8.25 -> 10\n" in printed
    assert "2 run now, 4 kept" in grade_class({"late/layernorm.py": RIGHT}, *course)

    spec = tmp_path / "course/assignments/softmax_ce/spec.py"
    spec.write_text(edited(spec.read_text(), "points=4", "points=6"))
    printed = grade_class(None, *course)
    assert (
        "3 run now" in printed
        and "a softmax_ce: 10 -> 12" in printed
        and "layernorm:" not in printed
    )
    assert "6 run now" in grade_class(
        None, *course, env={"GRADER_SECRET": "another secret altogether"}
    )


@pytest.mark.slow
def test_the_output_folder_is_no_student(tmp_path):
    write(tmp_path, {"a/layernorm.py": RIGHT})
    for _ in range(2):
        grader("grade", ".", "--out", "out")
    assert marks(tmp_path / "out") == {"a": "10"}


@pytest.mark.slow
def test_earlier_results_outlive_other_downloads(grade_class, tmp_path, out):
    grade_class({"a/layernorm.py": RIGHT, "b/layernorm.py": RIGHT})
    write(tmp_path, {"second/a/batchnorm.py": solution("batchnorm")})
    grade_class(None, "--assignment", "layernorm", "--assignment", "batchnorm", source="second")
    assert marks(out) == {
        ("a", "layernorm"): "10",
        ("b", "layernorm"): "10",
        ("a", "batchnorm"): "10",
    }


def slow_class(count):
    answers = [
        starting_with("import time; time.sleep(0.004)", source) for source in (RIGHT, NO_MEAN_TERM)
    ]
    return {f"s{n:02}/layernorm.py": answers[n % 2] for n in range(count)}


def start_grading(out):
    process = subprocess.Popen(
        [*GRADER, "grade", "class", "--out", "out"], stdout=subprocess.DEVNULL
    )
    while len(list(out.glob("results/*/*.json"))) < 3:
        assert process.poll() is None
        time.sleep(0.01)
    return process


@pytest.mark.slow
def test_a_killed_run_resumes_and_equals_an_unbroken_one(grade_class, tmp_path, out):
    write(tmp_path / "class", slow_class(40))
    process = start_grading(out)
    family = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    done = [json.loads(path.read_text()) for path in out.glob("results/*/*.json")]
    assert len(done) < 40
    assert f"{40 - len(done)} run now" in grade_class()
    grader("grade", "class", "--out", "unbroken", "--jobs", "1")
    assert derived(out) == derived(tmp_path / "unbroken")
    assert not [p for p in family if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.slow
def test_the_run_outlives_one_of_its_processes(tmp_path, out):
    write(tmp_path / "class", slow_class(30))
    process = start_grading(out)
    psutil.Process(process.pid).children()[0].kill()
    assert process.wait() == 0
    assert list(marks(out).values()) == ["10", "8.25"] * 15


@pytest.mark.slow
def test_two_runs_cannot_share_a_folder(grade_class, tmp_path, out):
    write(tmp_path / "class", slow_class(30))
    process = start_grading(out)
    process.send_signal(signal.SIGSTOP)
    assert "Another run is writing" in grade_class(status=2)
    process.send_signal(signal.SIGCONT)
    assert process.wait() == 0 and len(marks(out)) == 30


@pytest.mark.slow
def test_a_full_disk_leaves_earlier_results_whole(grade_class, tmp_path, out):
    # With the same worker as below, which would otherwise leave its own bytecode cut short.
    grade_class({"a/layernorm.py": NO_MEAN_TERM}, "--trust-submissions")
    before = contents(out)
    write(tmp_path, {"class/a/layernorm.py": RIGHT})
    # Past this size the kernel cuts a write short and then refuses it, as on a full disk.
    program = (
        "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (4096, r.RLIM_INFINITY)); from "
        "grader.__main__ import main; main()"
    )
    assert "File too large" in run(
        sys.executable,
        "-B",
        "-c",
        program,
        "grade",
        "class",
        "--out",
        "out",
        "--trust-submissions",
        status=2,
    )
    assert contents(out).items() >= before.items()
    grade_class()
    assert marks(out) == {"a": "10"}


@pytest.mark.slow
def test_endless_loops_change_nobody_elses_marks(grade_class, tmp_path, out):
    write(tmp_path, {"course.toml": "[limits]\nseconds = 0.3"})
    grade_class(
        slow_class(6)
        | {f"loop{n}/layernorm.py": starting_with("while True: pass") for n in range(2)}
    )
    assert list(marks(out).values()) == ["5", "5", *["10", "8.25"] * 3]


@pytest.mark.slow(but_one_in=5)
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["grade", "nowhere", "--out", "out"], "nowhere does not exist"),
        (["grade", "empty", "--out", "out"], "holds no submissions"),
        (["grade", "broken.zip", "--out", "out"], "damaged"),
        (["grade", "class", "--out", "class/a/out"], "among the submissions"),
        (["grade", "class", "--out", "out", "--assignment", "layrnorm"], "Did you mean layernorm?"),
        (["check", "layernorm", "--dir", "empty"], "There is no layernorm.py"),
        (["check", "--dir", "nowhere"], "does not exist"),
        (["--course", "empty", "verify"], "grader init"),
        (["new", "thing"], "grader init"),
        (["export", "empty", "broken.zip"], "holds no results"),
    ],
)
def test_bad_input_names_its_cause(tmp_path, arguments, words):
    write(tmp_path, {"class/a/layernorm.py": RIGHT, "broken.zip": "PK"})
    (tmp_path / "empty").mkdir()
    assert words in grader(*arguments, status=2)
